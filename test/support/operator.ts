import type { ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { OPERATOR_NAMESPACE } from './audit.ts';
import type { Access, ControlPlane } from './control-plane.ts';
import { eventually } from './eventually.ts';
import { binding, manifest, namespace, role } from './manifests.ts';
import { reservePort } from './ports.ts';
import { repoPath } from './repo.ts';
import { isRunning } from './supervisor.ts';

/** Connects as `operator` unless told otherwise. As in a pod, its token is in a file, and `operator` holds a Lease. */
export interface OperatorOptions extends Access {
  /** Added after `run` and the default flags, which they override. */
  readonly args?: readonly string[];
  readonly env?: NodeJS.ProcessEnv;
  /** A path, or false for no `--kubeconfig` flag. */
  readonly kubeconfig?: string | false;
  /** The Node binary; else NCO_TEST_NODE, else the one that runs the tests. */
  readonly node?: string;
  /** The built command; else dist/nco.js. */
  readonly command?: string;
  /** Give `user` the rights for the store in the default namespace; true when absent. */
  readonly store?: boolean;
  /** False to run `operator` without a Lease. */
  readonly elect?: boolean;
  /** Wait for /readyz; true when absent. */
  readonly wait?: boolean;
}

export interface LogEntry {
  readonly level: string;
  readonly msg?: string;
  readonly [field: string]: unknown;
}

const LEVELS: Record<string, string> = { 10: 'trace', 20: 'debug', 30: 'info', 40: 'warn', 50: 'error', 60: 'fatal' };

/** A running `nco run`. */
export class Operator {
  /** Standard output and error, as they came. */
  readonly lines: string[] = [];
  /** The exit code, or null after a signal. */
  readonly exited: Promise<number | null>;

  constructor(
    readonly process: ChildProcess,
    readonly probeUrl: string,
    readonly metricsUrl: string,
    /** It has a Lease to itself, and is not ready until its log says that it leads. */
    readonly leadsAlone = false,
  ) {
    for (const input of [process.stdout, process.stderr]) {
      if (input) createInterface({ input }).on('line', (line) => this.lines.push(line));
    }
    this.exited = once(process, 'close').then(([code]) => code);
  }

  get running(): boolean {
    return isRunning(this.process);
  }

  get output(): string {
    return this.lines.join('\n');
  }

  /** Levels are given by name. A line that is not JSON counts as an error. */
  get logs(): LogEntry[] {
    return this.lines.map((line) => {
      if (!line.startsWith('{"')) return { level: 'error', msg: line };
      const entry = JSON.parse(line);
      return { ...entry, level: LEVELS[entry.level] ?? entry.level };
    });
  }

  get errors(): LogEntry[] {
    return this.logs.filter(({ level }) => level === 'error' || level === 'fatal');
  }

  /** The HTTP status of a probe. */
  async probe(path: '/healthz' | '/readyz'): Promise<number> {
    const response = await fetch(this.probeUrl + path);
    await response.text();
    return response.status;
  }

  async ready(): Promise<void> {
    const isSettled = (): boolean => !this.leadsAlone || this.lines.some((line) => line.includes('"msg":"leading"'));
    await eventually(async () => !this.running || (isSettled() && (await this.probe('/readyz')) === 200)).catch(
      (cause: unknown) => {
        throw new Error(`the operator did not become ready:\n${this.output}`, { cause });
      },
    );
    if (!this.running) throw new Error(`the operator exited with ${await this.exited}:\n${this.output}`);
  }

  async metrics(): Promise<string> {
    return (await fetch(`${this.metricsUrl}/metrics`)).text();
  }

  /** The sum of the series that have these labels, or undefined when there is none. */
  async metric(name: string, labels: Record<string, string> = {}): Promise<number | undefined> {
    const pairs = Object.entries(labels).map(([label, value]) => new RegExp(`[{,]${label}="${value}"`));
    const values = (await this.metrics())
      .split('\n')
      .filter((line) => line.split(/[{ ]/)[0] === name && pairs.every((pair) => pair.test(line)))
      .map((line) => Number(line.split(' ').at(-1)));
    return values.length === 0 ? undefined : values.reduce((sum, value) => sum + value);
  }

  stop(): Promise<number | null> {
    this.process.kill('SIGTERM');
    return this.exited;
  }

  kill(): Promise<number | null> {
    this.process.kill('SIGKILL');
    return this.exited;
  }
}

async function grantStore({ admin }: ControlPlane, user: string): Promise<void> {
  const verbs = ['get', 'list', 'create', 'update', 'delete'];
  const store = role(`${OPERATOR_NAMESPACE}/store`, [{ apiGroups: [''], resources: ['secrets'], verbs }]);
  await admin.applyAll(namespace(OPERATOR_NAMESPACE), store, binding(`${OPERATOR_NAMESPACE}/${user}`, store, user));
}

/** These outlast a test's outages and a busy machine. Tests of the Lease itself pass their own flags. */
const ELECTION = ['--leader-elect', '--leader-elect-lease-duration=5m', '--leader-elect-renew-deadline=4m'];
/** By the control plane's folder: the namespaces whose Lease a running operator holds. */
const leasesInUse = new Map<string, Set<string>>();

/** A free Lease, so that neither a killed operator nor one that runs beside it is waited for. */
async function reserveLease({ admin, directory }: ControlPlane): Promise<{ home: string; release: () => void }> {
  const inUse = leasesInUse.get(directory) ?? new Set();
  leasesInUse.set(directory, inUse);
  // System namespaces, which no config selects. Every cluster has the first.
  let home = 'kube-node-lease';
  for (let index = 2; inUse.has(home); index++) home = `kube-lease-${index}`;
  inUse.add(home);
  await admin.apply(namespace(home));
  await admin.delete(manifest('coordination.k8s.io/v1', 'Lease', `${home}/b0b2f089.redhat.io`));
  return { home, release: () => inUse.delete(home) };
}

function needsLease({
  elect = true,
  user = 'operator',
  token,
  kubeconfig,
  namespace,
  args = [],
}: OperatorOptions): boolean {
  const choosesItsOwn = args.some((arg) => arg.startsWith('--leader-elect'));
  return (
    elect && user === 'operator' && !choosesItsOwn && [token, kubeconfig, namespace].every((each) => each === undefined)
  );
}

/** A kubeconfig whose token is in a file. */
export function podKubeconfig(plane: ControlPlane, access: Access): string {
  if (access.tokenFile) return plane.kubeconfig(access);
  const tokenFile = join(plane.directory, `${randomUUID().slice(0, 8)}.token`);
  writeFileSync(tokenFile, access.token ?? plane.tokens[access.user ?? 'operator'], { mode: 0o600 });
  return plane.kubeconfig({ ...access, tokenFile });
}

export async function startOperator(plane: ControlPlane, options: OperatorOptions = {}): Promise<Operator> {
  const { node = process.env.NCO_TEST_NODE ?? process.execPath, command = repoPath('dist/nco.js') } = options;
  const lease = needsLease(options) ? await reserveLease(plane) : undefined;
  const { kubeconfig = podKubeconfig(plane, { namespace: lease?.home, ...options }) } = options;
  if (options.user && options.user !== 'operator' && options.store !== false) await grantStore(plane, options.user);
  const ports = [await reservePort(), await reservePort()];
  const [probes, metrics] = ports.map(({ port }) => `127.0.0.1:${port}`);
  const flags = [
    ...(kubeconfig ? [`--kubeconfig=${kubeconfig}`] : []),
    ...(lease ? ELECTION : []),
    `--health-probe-bind-address=${probes}`,
    `--metrics-bind-address=${metrics}`,
  ];
  const child = plane.supervisor.spawn(node, [command, 'run', ...flags, ...(options.args ?? [])], {
    env: { PATH: process.env.PATH, HOME: plane.directory, ...options.env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  for (const { release } of [...ports, ...(lease ? [lease] : [])]) child.once('exit', release);
  const isQuiet = options.args?.some((arg) => /^--zap-log-level=(warn|error)/.test(arg));
  const operator = new Operator(child, `http://${probes}`, `http://${metrics}`, lease !== undefined && !isQuiet);
  if (options.wait !== false) await operator.ready();
  return operator;
}

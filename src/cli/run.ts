import { randomUUID } from 'node:crypto';
import { once, setMaxListeners } from 'node:events';
import { hostname } from 'node:os';
import { setFlagsFromString } from 'node:v8';
import pLimit from 'p-limit';
import { type Logger, pino } from 'pino';
import { version } from '../../package.json';
import { InputError } from '../api/errors.ts';
import { Operator } from '../controller/operator.ts';
import { Metrics } from '../controller/report/metrics.ts';
import { MAX_TIMER_MS } from '../kube/backoff.ts';
import { Client, type ClientOptions } from '../kube/client.ts';
import { type ClusterAccess, findClusterAccess } from '../kube/kubeconfig.ts';
import { Election } from '../kube/lease.ts';
import { Transport } from '../kube/transport.ts';
import { createEngines } from '../template/engines.ts';
import { listen, type Page } from './listen.ts';
import { type RunFlags, type RunSettings, readRunSettings } from './run-settings.ts';

/** Upstream's, so that in one namespace the two never run at once. */
const LEASE_NAME = 'b0b2f089.redhat.io';
const DRAIN_MS = 3000;

export async function runCommand(flags: RunFlags, env: NodeJS.ProcessEnv): Promise<never> {
  keepHeapSmall();
  const settings = readRunSettings(flags, env);
  const access = findClusterAccess(flags.kubeconfig, env);
  const log = pino({
    level: settings.logLevel,
    base: undefined,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
  });
  const stop = new AbortController();
  for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => stop.abort());

  const replica = new Replica(settings, access, log, stop.signal);
  const namespace = flags.leaderElectionNamespace || access.namespace;
  if (settings.leaderElect && !namespace)
    throw new InputError('--leader-elect needs --leader-election-namespace outside a pod');
  await replica.serve();
  // Every timer of ours is unreferenced, so this keeps the process alive while the API server is away.
  setInterval(() => {}, MAX_TIMER_MS);
  log.info({ version, server: access.config.getCurrentCluster()?.server, ...settings.scope }, 'starting');
  await (settings.leaderElect && namespace ? replica.runElected(namespace) : replica.runTerm());
  log.info('stopped');
  process.exit(0);
}

/**
 * Left alone, V8 sizes the heap for the machine, and lets it grow to four times what is live. These two are read
 * as the heap grows, so they work from within the process, however it was started.
 */
function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--heap-growing-percent=30');
}

/** One process of the operator: its listeners, and its terms as the one that writes. */
class Replica {
  readonly #settings: RunSettings;
  readonly #access: ClusterAccess;
  readonly #log: Logger;
  readonly #stop: AbortSignal;
  readonly #metrics = new Metrics();
  #operator: Operator | undefined;

  constructor(settings: RunSettings, access: ClusterAccess, log: Logger, stop: AbortSignal) {
    this.#settings = settings;
    this.#access = access;
    this.#log = log;
    this.#stop = stop;
  }

  async serve(): Promise<void> {
    const { probeAddress, metricsAddress, leaderElect } = this.#settings;
    const { registry } = this.#metrics;
    const ready = (): Page => {
      const ok = this.#operator?.loaded ?? leaderElect;
      return { ok, body: ok ? 'ok\n' : 'the configs are not loaded; see the log\n' };
    };
    const probes = new Map([
      ['/healthz', (): Page => ({ ok: true, body: 'ok\n' })],
      ['/readyz', ready],
    ]);
    const scrape = async (): Promise<Page> => ({
      ok: true,
      body: await registry.metrics(),
      contentType: registry.contentType,
    });
    if (probeAddress) await listen(probeAddress, probes);
    if (metricsAddress) await listen(metricsAddress, new Map([['/metrics', scrape]]));
  }

  async runElected(namespace: string): Promise<void> {
    const identity = `${hostname()}_${randomUUID()}`;
    // Its own connections and no abort signal, so that the Lease can be released after all else has stopped.
    const client = new Client(new Transport(this.#access), this.#clientOptions(new AbortController().signal));
    const election = new Election(client, { namespace, name: LEASE_NAME, identity }, this.#log);
    while (!this.#stop.aborted) {
      this.#log.info({ identity }, 'standing by');
      await election.acquire(this.#stop);
      if (this.#stop.aborted) break;
      this.#log.info({ identity }, 'leading');
      await this.runTerm(election);
      if (!this.#stop.aborted) this.#log.warn('lost the Lease, and stopped writing');
    }
    await election.release();
  }

  /** Each term starts from nothing, since another replica may have written in between. */
  async runTerm(election?: Election): Promise<void> {
    const term = new AbortController();
    setMaxListeners(0, term.signal);
    const transport = new Transport(this.#access);
    const engines = createEngines();
    const inTurn = pLimit(this.#settings.concurrency);
    const admitWrite: ClientOptions['admitWrite'] = (send) =>
      inTurn(() => {
        if (election && !election.leading) throw new Error('this replica no longer holds the Lease');
        return send();
      });
    const client = new Client(transport, { ...this.#clientOptions(term.signal), admitWrite });
    const operator = new Operator({
      ...this.#settings,
      client,
      engines,
      metrics: this.#metrics,
      log: this.#log,
      signal: term.signal,
    });
    this.#operator = operator;
    this.#metrics.leader.set(1);

    if (election) await election.hold(this.#stop);
    else if (!this.#stop.aborted) await once(this.#stop, 'abort');
    term.abort();
    if (this.#stop.aborted) await operator.drain(AbortSignal.timeout(DRAIN_MS));
    transport.close();
    engines.close();
    this.#operator = undefined;
    this.#metrics.leader.set(0);
    this.#metrics.queueDepths = () => ({});
  }

  #clientOptions(signal: AbortSignal): ClientOptions {
    return {
      userAgent: `nco/${version}`,
      signal,
      onResponse: (verb, code) => this.#metrics.requests.inc({ verb, code }),
    };
  }
}

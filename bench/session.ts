import type { ChildProcess } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ControlPlane } from '../test/support/control-plane.ts';
import { podKubeconfig } from '../test/support/operator.ts';
import { reservePort } from '../test/support/ports.ts';
import { endProcess, isRunning } from '../test/support/supervisor.ts';
import { cpuSeconds, memoryMiB } from './machine.ts';
import type { Progress } from './progress.ts';
import { isRenewal, isWork, type Request, RequestLog } from './request-log.ts';
import type { Figure, Trial } from './results.ts';
import type { Subject } from './subjects.ts';
import { Wire } from './wire.ts';
import type { Workload } from './workloads.ts';

const PROBE_LIMIT_MS = 10_000;
const QUIET_MS = 2_000;
const SETTLE_LIMIT_MS = 120_000;

/** Ends a trial early. Its message stands in the report in place of the figures that were not reached. */
export class Stopped extends Error {}

/** A subject's process on a control plane, watched for its memory, its probes and its caps. */
export class Session {
  readonly wire: Wire;
  readonly requests: RequestLog;
  /** The `namespace/name` of each NetworkPolicy that the subject made and that no measure has edited yet. */
  readonly untouched: string[] = [];
  readonly #stopping = new AbortController();
  #child: ChildProcess | undefined;
  #sinceStart = (): Request[] => [];
  #monitor: NodeJS.Timeout | undefined;
  readonly #deadline: number;

  constructor(
    readonly plane: ControlPlane,
    readonly subject: Subject,
    readonly workload: Workload,
    readonly trial: Trial,
    readonly progress: Progress,
    /** The API server, or a proxy before it. */
    readonly server: string,
  ) {
    this.wire = new Wire({ ...plane, token: plane.tokens.admin });
    this.requests = new RequestLog(plane.audit.file);
    this.#deadline = Date.now() + (subject.capMinutes + (trial.churnMinutes ?? 0)) * 60_000;
  }

  get signal(): AbortSignal {
    return this.#stopping.signal;
  }

  get pid(): number {
    this.signal.throwIfAborted();
    return this.#child?.pid ?? 0;
  }

  record(figure: Figure, value: number): void {
    this.trial.samples[figure] ??= [];
    this.trial.samples[figure].push(Number(value.toFixed(3)));
  }

  /** Throws when the trial has been stopped. */
  async pause(milliseconds: number): Promise<void> {
    await sleep(milliseconds, undefined, { signal: this.signal }).catch(() => this.signal.throwIfAborted());
  }

  /** Resolves when /readyz is true, or when a subject without probes has its Lease. */
  async start(env: Readonly<Record<string, string>> = {}): Promise<void> {
    const { port, release } = await reservePort();
    const [program = '', ...args] = this.subject.command(port);
    const log = openSync(this.subject.logFile, 'a');
    this.#sinceStart = this.requests.follow();
    const kubeconfig = podKubeconfig(this.plane, { user: 'operator', server: this.server });
    const options = { env: { ...this.subject.env, ...env }, cwd: dirname(this.subject.logFile) };
    const child = this.plane.supervisor.spawn(program, [...args, `--kubeconfig=${kubeconfig}`], {
      ...options,
      stdio: ['ignore', log, log],
    });
    closeSync(log);
    this.#child = child.once('exit', (code, signal) => {
      release();
      if (this.#child === child) this.#halt(`exit with ${code ?? signal}`);
    });
    let isReady = false;
    this.#monitor = setInterval(() => {
      this.#checkCaps();
      if (isReady) void this.#timeProbe(child, port);
    }, 500);
    if (this.subject.onlyCreates) {
      const newRequests = this.requests.follow();
      while (!newRequests().some(isRenewal)) await this.pause(50);
      return;
    }
    while (!(await answers(`http://127.0.0.1:${port}/readyz`))) await this.pause(50);
    isReady = true;
  }

  async stop(): Promise<void> {
    const child = this.#child;
    clearInterval(this.#monitor);
    if (!child) return;
    this.#checkCaps();
    this.#recordLeaseGap();
    this.#child = undefined;
    // Gently at first, so that the Lease is given up and a profile is written.
    const impatience = setTimeout(() => child.kill('SIGKILL'), this.signal.aborted ? 0 : 20_000);
    await endProcess(child, 'SIGTERM');
    clearTimeout(impatience);
  }

  /** Waits until the subject has stopped asking and computing. */
  async settle(): Promise<void> {
    const newRequests = this.requests.follow();
    const limit = Date.now() + SETTLE_LIMIT_MS;
    let cpu = cpuSeconds(this.pid);
    for (let busyAt = Date.now(); Date.now() - busyAt < QUIET_MS && Date.now() < limit; ) {
      await this.pause(250);
      this.progress.show('waiting for it to settle');
      const used = cpuSeconds(this.pid) - cpu;
      cpu += used;
      if (newRequests().some(isWork) || used > 0.05) busyAt = Date.now();
    }
  }

  #halt(cause: string): void {
    this.#stopping.abort(new Stopped(cause));
  }

  #checkCaps(): void {
    if (!this.#child?.pid || !isRunning(this.#child)) return;
    const peak = memoryMiB(this.#child.pid, 'VmHWM');
    this.#recordWorst('peakMiB', peak);
    if (peak > this.subject.capGiB * 1024) this.#halt(`${this.subject.capGiB} GiB cap`);
    if (Date.now() > this.#deadline) this.#halt(`${this.subject.capMinutes} min cap`);
  }

  async #timeProbe(child: ChildProcess, port: number): Promise<void> {
    const start = performance.now();
    const isHealthy = await answers(`http://127.0.0.1:${port}/healthz`);
    if (this.#child === child) this.#recordWorst('probeMs', isHealthy ? performance.now() - start : PROBE_LIMIT_MS);
  }

  #recordLeaseGap(): void {
    const renewals = this.#sinceStart().filter(isRenewal);
    const times = [...renewals.map(({ time }) => time), Date.now()];
    for (const [index, time] of times.slice(1).entries()) {
      this.#recordWorst('leaseGapSeconds', (time - (times[index] ?? time)) / 1000);
    }
  }

  #recordWorst(figure: Figure, value: number): void {
    this.record(figure, Math.max(value, this.trial.samples[figure]?.pop() ?? 0));
  }
}

async function answers(url: string): Promise<boolean> {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(PROBE_LIMIT_MS) });
    await response.text();
    return response.ok;
  } catch {
    return false;
  }
}

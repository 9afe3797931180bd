import { setImmediate } from 'node:timers/promises';
import { lingeringAccess } from './oracle/access.ts';
import { admissionFaults } from './oracle/admission.ts';
import { divergences } from './oracle/convergence.ts';
import { Oracle } from './oracle/oracle.ts';
import { isAllReady, untruths } from './oracle/status.ts';
import { type Call, isWrite } from './runtime/call.ts';
import { describeObject } from './runtime/describe.ts';
import { type Deployment, Fleet } from './runtime/fleet.ts';
import { Network } from './runtime/network.ts';
import { Random } from './runtime/random.ts';
import { Scheduler } from './runtime/scheduler.ts';
import { Trace } from './runtime/trace.ts';
import { type Action, TENANT_FINALIZER } from './world/actions.ts';
import { Cluster } from './world/cluster.ts';
import { CRDS } from './world/installation.ts';
import { keyOfObject } from './world/objects.ts';

export interface Step {
  /** Since the step before. */
  readonly afterMs: number;
  readonly run: (simulation: Simulation) => void;
}

/** Takes the oracle's place in a world that the oracle does not know, such as one with a rollout. */
export interface Judge {
  /** What is still not as it should be, in a cluster that has come to rest. */
  unrest(): string[];
}

export interface Schedule {
  readonly judge?: (simulation: Simulation, fail: (why: string) => void) => Judge;
  readonly seed: number;
  readonly deployment: Deployment;
  /** What is there before the operator starts. */
  readonly given: readonly Action[];
  readonly steps: readonly Step[];
}

export interface Outcome {
  readonly failure: string | undefined;
  readonly trace: readonly string[];
  readonly requests: number;
  readonly deletes: number;
}

/** Longer than the operator's slowest retry, and than any delay in a simulated world. */
const QUIET_MS = 45_000;
const PATIENCE_MS = 4 * 60_000;
/** The time that sources have to be restored, when their CRD is back. */
const RESTORE_GRACE_MS = 10 * 60_000;
const POLL_MS = 5000;
/** Several times what the longest run needs. */
const MAX_REQUESTS = 4000;

/** One run: the real operator, in a world that a schedule acts on, watched by the oracle. */
export class Simulation {
  readonly scheduler = new Scheduler();
  readonly trace: Trace;
  readonly cluster: Cluster;
  readonly network: Network;
  readonly fleet: Fleet;
  readonly oracle: Oracle;
  /** Puts etcd back to the last backup. */
  restore: () => void;
  readonly #schedule: Schedule;
  readonly #judge: Judge | undefined;
  #failure: string | undefined;
  #faultsEndAt = 0;
  #changedAt = 0;
  #wroteAt = 0;
  #requests = 0;
  #deletes = 0;

  constructor(schedule: Schedule, traced: boolean) {
    const { seed, deployment, given } = schedule;
    const random = new Random(seed);
    const fail = (cause: unknown): void => this.#fail(cause);
    this.#schedule = schedule;
    this.trace = new Trace(this.scheduler, traced);
    this.cluster = new Cluster(this.scheduler, random.fork());
    this.network = new Network(this.cluster, this.scheduler, this.trace, random.fork());
    this.fleet = new Fleet(deployment, this.network, random.fork(), fail);
    this.cluster.onChange(({ key, after }) => {
      this.#changedAt = this.scheduler.now;
      this.trace.add('cluster', () => (after ? describeObject(after) : `${key} is gone`));
    });
    this.oracle = new Oracle(this.cluster, this.scheduler, deployment.defaults, schedule.judge ? () => {} : fail);
    this.#judge = schedule.judge?.(this, fail);
    this.network.onCall = (call) => this.#count(call);
    this.trace.add('user', () => `run the operator with ${JSON.stringify(deployment)}`);
    for (const action of given) this.act(action);
    this.restore = this.backUp();
  }

  async run(): Promise<Outcome> {
    const crashed = (cause: unknown): void => this.#fail(cause);
    process.on('unhandledRejection', crashed);
    try {
      this.fleet.scaleTo(1);
      for (const { afterMs, run } of this.#schedule.steps) {
        await this.scheduler.advance(afterMs);
        if (!this.scheduler.halted) run(this);
      }
      await this.#comeToRest();
    } catch (error) {
      crashed(error);
    }
    // Node reports a rejection that nothing handled only on its next turn.
    await setImmediate();
    process.off('unhandledRejection', crashed);
    return { failure: this.#failure, trace: this.trace.lines, requests: this.#requests, deletes: this.#deletes };
  }

  act({ label, run }: Action): void {
    this.trace.add('user', () => label);
    run(this.cluster);
  }

  /** Notes a fault, and what ends it. The cluster is not expected to come to rest before then. */
  fault(label: string, lastsMs = 0, end?: () => void): void {
    this.trace.add('fault', () => label + (lastsMs ? `, for ${lastsMs / 1000} s` : ''));
    this.#faultsEndAt = Math.max(this.#faultsEndAt, this.scheduler.now + lastsMs);
    if (end) this.scheduler.after(lastsMs, end);
  }

  /** Gives what restores it. */
  backUp(): () => void {
    const snapshot = this.cluster.server.snapshot();
    const restoreOracle = this.oracle.backUp();
    return () => {
      this.cluster.restore(snapshot);
      restoreOracle();
    };
  }

  /** Waits until the cluster is as it should be, the statuses say so, and the operator has fallen silent. */
  async #comeToRest(): Promise<void> {
    const { scheduler, oracle } = this;
    const began = scheduler.now;
    while (!scheduler.halted) {
      await scheduler.advance(POLL_MS);
      const calmFor = scheduler.now - Math.max(began, this.#faultsEndAt);
      if (calmFor < 0) continue;
      const lingering = this.#judge ? [] : lingeringAccess(oracle);
      if (lingering.length === 0) this.#letGo();
      this.#tidyUp();
      if (calmFor < QUIET_MS) continue;
      const problems = lingering.length > 0 ? lingering : this.#unrest();
      if (problems.length === 0) return;
      // The stored values of an object that is gone cannot show that it is younger than its source's CRD.
      const mayAwaitSources = oracle.history.crdCameBack || oracle.everReplaced.size > 0;
      if (calmFor > PATIENCE_MS + (mayAwaitSources ? RESTORE_GRACE_MS : 0))
        this.#fail(`no rest: ${problems.join('; ')}`);
    }
  }

  /** Tenants take their finalizers off, but only once access has ended without their help. */
  #letGo(): void {
    for (const { kind, metadata } of this.cluster.everything()) {
      if (!metadata.finalizers?.includes(TENANT_FINALIZER)) continue;
      const key = [kind, metadata.namespace, metadata.name].filter(Boolean).join('/');
      const run = (): void => this.cluster.edit(key, (object) => Object.assign(object.metadata, { finalizers: [] }));
      this.act({ label: `take the finalizer off ${key}`, run });
    }
  }

  /** One replica is left, and a CRD that a restore took away again is installed. */
  #tidyUp(): void {
    for (const crd of CRDS.filter((each) => !this.cluster.get(keyOfObject(each))))
      this.act({ label: `install ${keyOfObject(crd)}`, run: () => this.cluster.create(crd) });
    for (const host of this.fleet.standbys) this.fleet.kill(host);
    this.fleet.scaleTo(1);
  }

  #unrest(): string[] {
    const { scheduler, oracle } = this;
    if (oracle.history.awaitsSources) return ['sources that went with their CRD may still be restored'];
    if (scheduler.now - this.#changedAt < QUIET_MS) return ['the cluster keeps changing'];
    // A write that fails for good is tried again for good, but then a config is not Ready.
    if (scheduler.now - this.#wroteAt < QUIET_MS && isAllReady(oracle)) return ['the operator keeps writing'];
    return this.#judge?.unrest() ?? [...divergences(oracle), ...untruths(oracle), ...admissionFaults(oracle)];
  }

  #count(call: Call): void {
    if (++this.#requests > MAX_REQUESTS) this.#fail('the operator floods the server with requests');
    if (call.resource.endsWith('configs')) this.oracle.term = call.knowledge.term;
    if (call.verb === 'delete') this.#deletes++;
    if (isWrite(call) && call.resource !== 'leases') this.#wroteAt = this.scheduler.now;
  }

  #fail(cause: unknown): void {
    this.#failure ??= cause instanceof Error ? `crash: ${cause.stack}` : String(cause);
    this.trace.add('oracle', () => String(cause));
    this.scheduler.halt();
  }
}

import equal from 'fast-deep-equal';
import type { Logger } from 'pino';
import { groupKind } from '../../api/object.ts';
import type { ConfigStatus } from '../../api/status.ts';
import { backoffMs, MAX_RETRY_MS, pause } from '../../kube/backoff.ts';
import type { Client } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';
import { hasNoSelector } from '../../select/selection.ts';
import type { Engine } from '../engine.ts';
import { configResource } from '../inputs/config-stores.ts';
import type { ConfigState } from '../state/config-state.ts';
import { failed, type Outcome } from '../state/outcome.ts';
import { ConfigClient } from './config-client.ts';
import type { Events } from './events.ts';
import { explain } from './explain.ts';
import { dropUnusedKinds, isFullyPruned, recordClaimedKinds } from './lifecycle.ts';
import type { Metrics } from './metrics.ts';
import { ProblemLog } from './problem-log.ts';
import { buildStatus, type Verdict, verdictOf } from './status.ts';
import { type Summary, summarise } from './summary.ts';

export interface ReporterDependencies {
  readonly client: Client;
  readonly engine: Engine;
  readonly events: Events;
  readonly metrics: Metrics;
  /** Shared by all configs: when one of them may next report mere progress. */
  readonly progress: { notBefore: number };
  readonly log: Logger;
  readonly signal: AbortSignal;
  /** Why the configs themselves cannot be watched. */
  readonly configFailure: () => Error | undefined;
}

const STATUS_INTERVAL_MS = 1000;
const PROGRESS_INTERVAL_MS = 500;
const GATHER_MS = 100;

/** Looks after one config object: its status, its finalizer, and letting it go once it is deleted. */
export class Reporter {
  readonly #config: ConfigState;
  readonly #dependencies: ReporterDependencies;
  readonly #client: ConfigClient;
  readonly #problems: ProblemLog;
  /** The kinds that the stored status is known to list. */
  #recorded: Set<string>;
  #timer: NodeJS.Timeout | undefined;
  #passes: Promise<unknown> = Promise.resolve();
  #clearing: Promise<void> | undefined;
  #notBefore = 0;
  #gatherMs = GATHER_MS;
  #busySince: number | undefined;
  #failures = 0;
  #announced: number | undefined;
  /** Set while the installed CRD drops our status fields, so that the stored status can never equal ours. */
  #dropped: { readonly sent: ConfigStatus; readonly at: number } | undefined;

  constructor(config: ConfigState, dependencies: ReporterDependencies) {
    this.#config = config;
    this.#dependencies = dependencies;
    this.#client = new ConfigClient(dependencies.client, config);
    this.#problems = new ProblemLog(dependencies.log.child({ config: config.key }));
    this.#recorded = new Set(config.kinds.keys());
    this.#announced = config.object.status?.observedGeneration;
  }

  changed(): void {
    this.#timer ??= setTimeout(
      () => {
        this.#timer = undefined;
        this.#pass(false).catch(() => this.changed());
      },
      Math.max(this.#gatherMs, this.#notBefore - performance.now()),
    ).unref();
  }

  clearance(kind: string): Promise<void> | undefined {
    if (this.#recorded.has(kind) && this.#client.hasFinalizer) return undefined;
    this.#clearing ??= this.#clear();
    return this.#clearing;
  }

  async #clear(): Promise<void> {
    const { engine, signal } = this.#dependencies;
    try {
      // A moment for the config's other kinds to turn up, so that one status write records them all.
      const patience = performance.now() + STATUS_INTERVAL_MS;
      do await pause(5, signal);
      while (
        [...engine.ledger.kinds.values()].some(({ starting }) => starting) &&
        performance.now() < patience &&
        !signal.aborted
      );
      await this.#pass(true);
      this.#clearing = undefined;
    } catch (error) {
      // Every object that waits gets this failure for a while, rather than a request of its own.
      setTimeout(() => {
        this.#clearing = undefined;
      }, GATHER_MS * 2).unref();
      throw new Error(`cannot record the kind on the config: ${explain(error).message}`, { cause: error });
    }
  }

  #pass(force: boolean): Promise<void> {
    const pass = this.#passes.then(() => this.#attempt(force));
    this.#passes = pass.catch(() => undefined);
    return pass;
  }

  async #attempt(force: boolean): Promise<void> {
    const { engine, signal } = this.#dependencies;
    if (signal.aborted || engine.configs.get(this.#config.key) !== this.#config) return;
    try {
      await this.#update(force);
      this.#failures = 0;
    } catch (error) {
      this.#notBefore = performance.now() + backoffMs(++this.#failures, MAX_RETRY_MS / 6);
      // The config changed or went under us; the watch is about to say so.
      const lostRace = hasCode(error, 404, 409, 422) && this.#failures < 4;
      if (!lostRace && !signal.aborted) this.#problems.once('cannot write to the config', explain(error).message);
      throw error;
    }
  }

  async #update(force: boolean): Promise<void> {
    const config = this.#config;
    const { engine, metrics, configFailure } = this.#dependencies;
    const problems = config.phase === 'leaving' ? await this.#leave() : [];
    if (problems === 'gone') return;
    if (config.phase === 'deleting') {
      if (!config.finished && isFullyPruned(engine, config)) engine.finishConfig(config);
      if (config.finished) return this.#client.setFinalizer(false);
      // What it waits for may be another config's doing, of which it is not told.
      setTimeout(() => this.changed(), STATUS_INTERVAL_MS).unref();
    }

    const failure = configFailure();
    if (failure)
      problems.push(failed('WatchFailed', `cannot watch configs, so nothing is pruned: ${explain(failure).message}`));
    const summary = summarise(engine, config, problems);
    // Summing up takes time in proportion to the objects, so a large config does it less often.
    this.#gatherMs = Math.min(STATUS_INTERVAL_MS, GATHER_MS + summary.objects / 50);
    const verdict = verdictOf(summary, config.suspended, config.phase !== 'active');
    metrics.summarised(config, summary, verdict.phase === 'ready');
    this.#problems.follow(summary, verdict);
    recordClaimedKinds(config);
    if (verdict.phase === 'ready') dropUnusedKinds(engine, config);
    // Withdrawn before the status goes out, so that nothing is written on the strength of the old one.
    this.#recorded = new Set([...this.#recorded].filter((kind) => config.kinds.has(kind)));
    if (force || !this.#isPassingPhase(summary, verdict)) await this.#writeStatus(summary);
    if (config.phase === 'active') await this.#client.setFinalizer(true);
  }

  /** Deleting the CRD deletes every config. Uninstalling must not cost anyone a namespace. */
  async #leave(): Promise<Outcome[] | 'gone'> {
    const { engine, log } = this.#dependencies;
    const config = this.#config;
    let present: boolean;
    try {
      ({ present } = await engine.guard.check(configResource(config.object.kind)));
    } catch (error) {
      this.#notBefore = performance.now() + 2 * STATUS_INTERVAL_MS;
      this.changed();
      const { reason, message } = explain(error);
      return [
        failed(reason, `cannot tell whether the config's CRD is being deleted, so nothing is pruned: ${message}`),
      ];
    }
    if (present) {
      engine.pruneConfig(config);
      return [];
    }
    await this.#client.setFinalizer(false);
    log.info({ config: config.key }, 'the CRD is being deleted, so the objects of this config stay');
    return 'gone';
  }

  /** Work that is over in a moment, or that only rediscovers the cluster after a restart, is not worth a status. */
  #isPassingPhase({ busy }: Summary, { phase }: Verdict): boolean {
    if (!busy && phase !== 'progressing') {
      this.#busySince = undefined;
      return false;
    }
    const { status, metadata } = this.#client.stored;
    this.#busySince ??= performance.now();
    if (status?.observedGeneration !== metadata.generation || status?.objects === undefined) return false;
    if (performance.now() - this.#busySince < STATUS_INTERVAL_MS) {
      this.changed();
      return true;
    }
    const wasReady = status.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
    if (busy && !this.#config.hasWritten && (phase === 'progressing' || !wasReady)) return true;
    if (phase !== 'progressing' || wasReady) return false;
    // Sixty configs that each count aloud once a second would be a tenth of a rollout's requests.
    const { progress } = this.#dependencies;
    if (performance.now() >= progress.notBefore) {
      progress.notBefore = performance.now() + PROGRESS_INTERVAL_MS;
      return false;
    }
    this.#notBefore = performance.now() + STATUS_INTERVAL_MS;
    this.changed();
    return true;
  }

  async #writeStatus(summary: Summary): Promise<void> {
    const config = this.#config;
    const previous = this.#client.stored.status;
    const generation = config.object.metadata.generation ?? 0;
    const managedKinds = [...config.kinds.values()].sort((a, b) => (groupKind(a) < groupKind(b) ? -1 : 1));
    const { suspended, takenOver, phase } = config;
    const status = buildStatus({
      summary,
      generation,
      suspended,
      takenOver,
      managedKinds,
      previous,
      deleting: phase !== 'active',
      now: new Date(),
    });
    const justDropped =
      this.#dropped && equal(status, this.#dropped.sent) && performance.now() - this.#dropped.at < MAX_RETRY_MS;
    if (!equal(status, previous) && !justDropped) {
      this.#announce(generation);
      this.#notBefore = performance.now() + STATUS_INTERVAL_MS;
      await this.#client.writeStatus(status);
      this.#dropped =
        this.#client.stored.status?.objects === undefined ? { sent: status, at: performance.now() } : undefined;
      if (this.#dropped)
        this.#problems.once(
          'the installed CRD is not ours',
          'apply crds/, or objects of kinds that leave the templates during a restart are never pruned',
        );
    }
    this.#recorded = new Set(managedKinds.map(groupKind));
  }

  #announce(generation: number): void {
    const { object, phase, sourceKind } = this.#config;
    if (this.#announced === generation || phase !== 'active' || !hasNoSelector(object)) return;
    this.#announced = generation;
    const message = `no selector is set, so every ${sourceKind} is selected; if that is not intended, look for a misspelt labelSelector`;
    this.#dependencies.events.raise(object, 'Warning', 'NoSelector', message);
  }
}

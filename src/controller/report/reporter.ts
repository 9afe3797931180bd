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
import { buildStatus, verdictOf } from './status.ts';
import { type ProgressBudget, STATUS_INTERVAL_MS, StatusPace } from './status-pace.ts';
import { type Summary, summarise } from './summary.ts';

export interface ReporterDependencies {
  readonly client: Client;
  readonly engine: Engine;
  readonly events: Events;
  readonly metrics: Metrics;
  readonly progress: ProgressBudget;
  readonly log: Logger;
  readonly signal: AbortSignal;
  /** Why the configs themselves cannot be watched. */
  readonly configFailure: () => Error | undefined;
}

const SHARED_FAILURE_MS = 200;

/** Looks after one config object: its status, its finalizer, and letting it go once it is deleted. */
export class Reporter {
  readonly #config: ConfigState;
  readonly #dependencies: ReporterDependencies;
  readonly #client: ConfigClient;
  readonly #pace: StatusPace;
  readonly #problems: ProblemLog;
  /** The kinds that the stored status is known to list. */
  #recorded: Set<string>;
  #passes: Promise<unknown> = Promise.resolve();
  #clearing: Promise<void> | undefined;
  #failures = 0;
  #announced: number | undefined;
  /** Set while the installed CRD drops our status fields, so that the stored status can never equal ours. */
  #dropped: { readonly sent: ConfigStatus; readonly at: number } | undefined;

  constructor(config: ConfigState, dependencies: ReporterDependencies) {
    this.#config = config;
    this.#dependencies = dependencies;
    this.#client = new ConfigClient(dependencies.client, config);
    this.#pace = new StatusPace(() => void this.#pass(false).catch(() => this.changed()), dependencies.progress);
    this.#problems = new ProblemLog(dependencies.log.child({ config: config.key }));
    this.#recorded = new Set(config.kinds.keys());
    this.#announced = config.object.status?.observedGeneration;
  }

  changed(): void {
    this.#pace.request();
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
      }, SHARED_FAILURE_MS).unref();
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
      this.#pace.holdOff(backoffMs(++this.#failures, MAX_RETRY_MS / 6));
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
    const verdict = verdictOf(summary, config.suspended, config.phase !== 'active');
    metrics.summarised(config, summary, verdict.phase === 'ready');
    this.#problems.follow(summary, verdict);
    recordClaimedKinds(config);
    if (verdict.phase === 'ready') dropUnusedKinds(engine, config);
    // Withdrawn before the status goes out, so that nothing is written on the strength of the old one.
    this.#recorded = new Set([...this.#recorded].filter((kind) => config.kinds.has(kind)));
    const worthWriting = force || this.#pace.isWorthWriting(summary, verdict, this.#client.stored, config.hasWritten);
    if (worthWriting) await this.#writeStatus(summary);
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
      this.#pace.holdOff(2 * STATUS_INTERVAL_MS);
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
      this.#pace.holdOff();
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

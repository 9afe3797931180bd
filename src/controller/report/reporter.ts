import equal from 'fast-deep-equal';
import type { Logger } from 'pino';
import type { ConfigStatus } from '../../api/status.ts';
import type { Clock, Timer } from '../../kube/clock.ts';
import { hasNoSelector } from '../../select/selection.ts';
import { isListing } from '../model/kinds.ts';
import type { ModelView } from '../model/model.ts';
import type { ConfigState } from '../model/rows.ts';
import type { Events } from './events.ts';
import { InterventionEvents } from './intervention-events.ts';
import type { Metrics } from './metrics.ts';
import { ProblemLog } from './problem-log.ts';
import type { PruneTally } from './prune-tally.ts';
import { buildStatus } from './status.ts';
import { type ProgressBudget, STATUS_INTERVAL_MS, StatusPace } from './status-pace.ts';
import { type Summary, summarise } from './summary.ts';
import { type ConfigVerdict, PATIENCE_MS, verdictOf } from './verdict.ts';

export interface StatusStore {
  /** Gives how long to wait before another try, or undefined on success. */
  writeStatus(config: ConfigState, status: ConfigStatus): Promise<number | undefined>;
  /** The stored status is as it should be. */
  keepStatus(config: ConfigState, status: ConfigStatus): void;
}

export interface ReporterDependencies {
  readonly model: ModelView;
  readonly store: StatusStore;
  readonly operatorNamespace: string;
  readonly events: Events;
  readonly metrics: Metrics;
  readonly prunes: PruneTally;
  readonly progress: ProgressBudget;
  readonly clock: Clock;
  readonly log: Logger;
  readonly signal: AbortSignal;
}

/** Keeps one config's status, metrics and log true. */
export class Reporter {
  readonly #config: ConfigState;
  readonly #dependencies: ReporterDependencies;
  readonly #pace: StatusPace;
  readonly #problems: ProblemLog;
  readonly #interventions: InterventionEvents;
  #announced: number | undefined;
  #retrying: { readonly since: number; readonly timer: Timer } | undefined;
  #unrecordedSince: number | undefined;

  constructor(config: ConfigState, dependencies: ReporterDependencies) {
    const { clock, progress, log, events } = dependencies;
    this.#config = config;
    this.#dependencies = dependencies;
    this.#problems = new ProblemLog(log.child({ config: config.key }));
    this.#interventions = new InterventionEvents(config, events, log);
    this.#pace = new StatusPace(clock, progress, () =>
      this.#update().catch((error) => log.error({ problem: String(error) }, 'cannot report')),
    );
    this.#announced = config.object.status?.observedGeneration;
  }

  changed(): void {
    this.#pace.request(this.#hasUnrecordedKinds());
  }

  /** Objects of such a kind are not written until the status lists it, so that status is urgent. */
  #hasUnrecordedKinds(): boolean {
    const { kinds, recordedKinds } = this.#config;
    return kinds.size > (recordedKinds?.size ?? 0);
  }

  async #update(): Promise<void> {
    const config = this.#config;
    const { model, metrics, signal } = this.#dependencies;
    if (signal.aborted || !model.configs.has(config)) return;
    const isUrgent = this.#hasUnrecordedKinds();
    if (isUrgent && this.#moreKindsAreComing()) return this.changed();
    this.#unrecordedSince = undefined;

    const summary = summarise(model, config);
    const verdict = this.#verdictOn(summary);
    metrics.summarised(config, summary, verdict);
    this.#problems.follow(summary, verdict);
    for (const { message } of config.failures.values()) this.#problems.once('cannot write to the config', message);
    // A config that is done is about to go, unless someone else's finalizer holds it.
    if (config.life === 'done') return;
    // `nco pause` waits to see its pause in the status.
    const pausesChanged = this.#interventions.follow(summary);
    const isDue = isUrgent || pausesChanged;
    if (isDue || this.#pace.isWorthWriting(summary, verdict, config.object, config.hasWritten))
      await this.#write(summary, verdict);
  }

  /** A moment for the config's other kinds to turn up, so that one status write records them all. */
  #moreKindsAreComing(): boolean {
    const { model, clock } = this.#dependencies;
    this.#unrecordedSince ??= clock.elapsed();
    return clock.elapsed() - this.#unrecordedSince < STATUS_INTERVAL_MS / 4 && [...model.kinds.all].some(isListing);
  }

  #verdictOn(summary: Summary): ConfigVerdict {
    const { clock, prunes } = this.#dependencies;
    const { plan, life, object } = this.#config;
    const pruned = prunes.latestOf(this.#config);
    const isNews = pruned?.generation === object.metadata.generation;
    const verdict = verdictOf(summary, plan.suspended, life !== 'active', isNews ? pruned : undefined);
    if (verdict.phase !== 'retrying') {
      this.#retrying?.timer.cancel();
      this.#retrying = undefined;
      return verdict;
    }
    this.#retrying ??= { since: clock.elapsed(), timer: clock.after(PATIENCE_MS, () => this.changed()) };
    return clock.elapsed() - this.#retrying.since < PATIENCE_MS ? verdict : { ...verdict, phase: 'stalled' };
  }

  async #write(summary: Summary, verdict: ConfigVerdict): Promise<void> {
    const config = this.#config;
    const { store, clock, prunes, operatorNamespace } = this.#dependencies;
    const { metadata, status: previous } = config.object;
    const generation = metadata.generation ?? 0;
    const managedKinds = [...config.kinds].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, type]) => type);
    const status = buildStatus({
      summary,
      verdict,
      generation,
      takenOver: config.takenOver,
      managedKinds,
      operatorNamespace,
      lastMassPrune: prunes.latestOf(config),
      previous,
      now: new Date(clock.now()),
    });
    if (equal(status, previous) && !config.failures.has('status')) return store.keepStatus(config, status);

    this.#announce(generation);
    this.#pace.holdOff();
    const retryMs = await store.writeStatus(config, status);
    if (retryMs !== undefined) this.#pace.retryAfter(retryMs);
  }

  #announce(generation: number): void {
    const { object, life, sources } = this.#config;
    if (this.#announced === generation || life !== 'active' || !sources.type || !hasNoSelector(object)) return;
    this.#announced = generation;
    const message = `no selector is set, so every ${sources.collections[0].resource.kind} is selected; if that is not intended, look for a misspelt labelSelector`;
    this.#dependencies.events.raise(object, 'Warning', 'NoSelector', message);
  }
}

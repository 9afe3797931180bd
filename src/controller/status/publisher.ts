import equal from 'fast-deep-equal';
import type { ConfigStatus } from '../../api/status.ts';
import { isListing } from '../model/kinds.ts';
import type { ConfigState } from '../model/rows.ts';
import { type ConfigReport, Reporter, type ReporterDependencies } from '../report/reporter.ts';
import { type ProgressBudget, STATUS_INTERVAL_MS, StatusPace } from './pace.ts';

export interface StatusStore {
  /** Gives how long to wait before another try, or undefined on success. */
  writeStatus(config: ConfigState, status: ConfigStatus): Promise<number | undefined>;
  /** Notes that the cluster already has this status, so that the kinds which it lists count as recorded. */
  keepStatus(config: ConfigState, status: ConfigStatus): void;
}

export interface PublisherDependencies extends ReporterDependencies {
  readonly store: StatusStore;
  readonly progress: ProgressBudget;
  readonly signal: AbortSignal;
}

/**
 * Stores one config's status when it is due. The status is more than a report: a later process learns from it which
 * kinds to search for the config's objects. So no object is written until the stored status lists its kind.
 */
export class StatusPublisher {
  readonly #config: ConfigState;
  readonly #dependencies: PublisherDependencies;
  readonly #reporter: Reporter;
  readonly #pace: StatusPace;
  #unrecordedSince: number | undefined;

  constructor(config: ConfigState, dependencies: PublisherDependencies) {
    const { clock, progress, log } = dependencies;
    this.#config = config;
    this.#dependencies = dependencies;
    this.#reporter = new Reporter(config, dependencies, () => this.changed());
    this.#pace = new StatusPace(clock, progress, () =>
      this.#update().catch((error) => log.error({ problem: String(error) }, 'cannot report')),
    );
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
    const { model, signal } = this.#dependencies;
    if (signal.aborted || !model.configs.has(config)) return;
    const isUrgent = this.#hasUnrecordedKinds();
    if (isUrgent && this.#moreKindsAreComing()) return this.changed();
    this.#unrecordedSince = undefined;

    const report = this.#reporter.report();
    if (!report) return;
    // `nco pause` waits to see its pause in the status.
    const isDue = isUrgent || report.pausesChanged;
    if (isDue || this.#pace.isWorthWriting(report.summary, report.verdict, config.object, config.hasWritten))
      await this.#write(report);
  }

  /** Whether to wait a moment for the config's other kinds to turn up, so that one status write records them all. */
  #moreKindsAreComing(): boolean {
    const { model, clock } = this.#dependencies;
    this.#unrecordedSince ??= clock.elapsed();
    return clock.elapsed() - this.#unrecordedSince < STATUS_INTERVAL_MS / 4 && [...model.kinds.all].some(isListing);
  }

  async #write(report: ConfigReport): Promise<void> {
    const config = this.#config;
    const { store } = this.#dependencies;
    const status = this.#reporter.statusOf(report);
    if (equal(status, config.object.status) && !config.failures.has('status')) return store.keepStatus(config, status);

    this.#reporter.warnOfMissingSelector();
    this.#pace.holdOff();
    const retryMs = await store.writeStatus(config, status);
    if (retryMs !== undefined) this.#pace.retryAfter(retryMs);
  }
}

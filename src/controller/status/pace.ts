import type { Config } from '../../api/spec.ts';
import type { Clock, Timer } from '../../kube/clock.ts';
import type { Summary } from '../report/summary.ts';
import type { ConfigVerdict } from '../report/verdict.ts';

export const STATUS_INTERVAL_MS = 1000;
const PROGRESS_INTERVAL_MS = 500;
const GATHER_MS = 100;
const MAX_BUSY_GATHER_MS = 2500;
const URGENT_MS = 10;

/** Shared by all configs: when one of them may next report mere progress. */
export interface ProgressBudget {
  notBefore: number;
}

/** Decides when one config's status is worked out, and whether it is worth writing yet. */
export class StatusPace {
  readonly #clock: Clock;
  readonly #progress: ProgressBudget;
  readonly #run: () => Promise<void>;
  #timer: Timer | undefined;
  #wanted: 'no' | 'soon' | 'urgently' = 'no';
  #running = false;
  #notBefore = 0;
  /** No status is written before this time, not even an urgent one. Set after a failure. */
  #retryAt = 0;
  #gatherMs = GATHER_MS;
  #busySince: number | undefined;

  constructor(clock: Clock, progress: ProgressBudget, run: () => Promise<void>) {
    this.#clock = clock;
    this.#progress = progress;
    this.#run = run;
  }

  request(isUrgent = false): void {
    const wanted = isUrgent ? 'urgently' : 'soon';
    if (this.#wanted === wanted || this.#wanted === 'urgently') return;
    this.#wanted = wanted;
    if (!this.#running) this.#schedule();
  }

  holdOff(): void {
    this.#notBefore = this.#clock.elapsed() + STATUS_INTERVAL_MS;
  }

  retryAfter(ms: number): void {
    this.#retryAt = this.#clock.elapsed() + ms;
    this.request();
  }

  /** Work that is over in a moment, or that only rediscovers the cluster after a restart, is not worth a status. */
  isWorthWriting({ busy, objects }: Summary, { phase }: ConfigVerdict, stored: Config, hasWritten: boolean): boolean {
    const now = this.#clock.elapsed();
    // Summing up takes time in proportion to the objects, so a large config does it less often.
    this.#gatherMs = Math.min(busy ? MAX_BUSY_GATHER_MS : STATUS_INTERVAL_MS, GATHER_MS + objects / 40);
    this.#busySince = busy || phase === 'progressing' ? (this.#busySince ?? now) : undefined;
    const { status, metadata } = stored;
    const describesGeneration = status?.observedGeneration === metadata.generation && status?.objects !== undefined;
    if (this.#busySince === undefined || !describesGeneration) return true;
    if (now - this.#busySince < STATUS_INTERVAL_MS) {
      this.request();
      return false;
    }
    const wasReady = status.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
    if (busy && !hasWritten && (phase === 'progressing' || !wasReady)) return false;
    if (phase !== 'progressing' || wasReady) return true;
    // All configs share one budget for progress. If sixty wrote theirs once a second, that would be a tenth of a
    // rollout's requests.
    if (now >= this.#progress.notBefore) {
      this.#progress.notBefore = now + PROGRESS_INTERVAL_MS;
      return true;
    }
    this.holdOff();
    this.request();
    return false;
  }

  #schedule(): void {
    const now = this.#clock.elapsed();
    const afterMs = this.#wanted === 'urgently' ? URGENT_MS : Math.max(this.#gatherMs, this.#notBefore - now);
    this.#timer?.cancel();
    this.#timer = this.#clock.after(Math.max(afterMs, this.#retryAt - now), () => void this.#fire());
  }

  async #fire(): Promise<void> {
    this.#wanted = 'no';
    this.#running = true;
    await this.#run();
    this.#running = false;
    if (this.#wanted !== 'no') this.#schedule();
  }
}

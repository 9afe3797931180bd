import type { Config } from '../../api/spec.ts';
import type { Verdict } from './status.ts';
import type { Summary } from './summary.ts';

export const STATUS_INTERVAL_MS = 1000;
const PROGRESS_INTERVAL_MS = 500;
const GATHER_MS = 100;

/** Shared by all configs: when one of them may next report mere progress. */
export interface ProgressBudget {
  notBefore: number;
}

/** Decides when one config's status is worked out, and whether it is worth writing yet. */
export class StatusPace {
  readonly #run: () => void;
  readonly #progress: ProgressBudget;
  #timer: NodeJS.Timeout | undefined;
  #notBefore = 0;
  #gatherMs = GATHER_MS;
  #busySince: number | undefined;

  constructor(run: () => void, progress: ProgressBudget) {
    this.#run = run;
    this.#progress = progress;
  }

  request(): void {
    this.#timer ??= this.#runAfter(this.#gatherMs);
  }

  holdOff(ms: number = STATUS_INTERVAL_MS): void {
    this.#notBefore = performance.now() + ms;
  }

  /** Work that is over in a moment, or that only rediscovers the cluster after a restart, is not worth a status. */
  isWorthWriting({ busy, objects }: Summary, { phase }: Verdict, stored: Config, hasWritten: boolean): boolean {
    const now = performance.now();
    // Summing up takes time in proportion to the objects, so a large config does it less often.
    this.#gatherMs = Math.min(STATUS_INTERVAL_MS, GATHER_MS + objects / 50);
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
    // Sixty configs that each count aloud once a second would be a tenth of a rollout's requests.
    if (now >= this.#progress.notBefore) {
      this.#progress.notBefore = now + PROGRESS_INTERVAL_MS;
      return true;
    }
    this.holdOff();
    this.request();
    return false;
  }

  #runAfter(ms: number): NodeJS.Timeout {
    return setTimeout(() => {
      const remaining = this.#notBefore - performance.now();
      this.#timer = remaining > 0 ? this.#runAfter(remaining) : undefined;
      if (remaining <= 0) this.#run();
    }, ms).unref();
  }
}

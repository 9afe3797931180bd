import { MAX_RETRY_MS } from '../../kube/backoff.ts';
import type { Entry } from './rows.ts';

/** A write that is needed this soon after the last continues a fight. */
export const QUIET_MS = 10_000;
const FREE_WRITES = 8;

/** A run of writes to one object, or of one patch, each undone soon after. */
export interface Fight {
  readonly writes: number;
  readonly wroteAt: number;
  /** What keeps going wrong, for the status. */
  readonly symptom: string;
}

/**
 * The table of what has had to be written lately. It outlasts the entries, since two configs that select by each
 * other's output could take turns at removing and writing one object for ever.
 */
export class Fights {
  /** By the entry's identity, the least recently written first. */
  readonly #runs = new Map<string, Fight>();

  /** The fight that a write needed at this time would continue, once it is long enough to be slowed. */
  at(entry: Entry, time: number): Fight | undefined {
    const run = this.#runAt(entry, time);
    return run && run.writes >= FREE_WRITES ? run : undefined;
  }

  wrote(entry: Entry, neededAt: number, wroteAt: number, symptom: string): void {
    const writes = (this.#runAt(entry, neededAt)?.writes ?? 0) + 1;
    this.#runs.delete(entry.identity);
    for (const [identity, run] of this.#runs) {
      if (wroteAt - run.wroteAt < MAX_RETRY_MS + QUIET_MS) break;
      this.#runs.delete(identity);
    }
    this.#runs.set(entry.identity, { writes, wroteAt, symptom });
  }

  #runAt(entry: Entry, time: number): Fight | undefined {
    const run = this.#runs.size > 0 ? this.#runs.get(entry.identity) : undefined;
    return run && time - run.wroteAt < QUIET_MS ? run : undefined;
  }
}

/** The pause after the fight's last write. It doubles each time. */
export function pauseAfter({ writes }: Fight): number {
  return Math.min(MAX_RETRY_MS - 500, 500 * 2 ** (writes - FREE_WRITES));
}

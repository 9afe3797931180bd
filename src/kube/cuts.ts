import type { Clock } from './clock.ts';

/** A connection that dies in silence is noticed within this time, so cuts with one cause are no further apart. */
const DEAD_WATCH_MS = 30_000;
/** A kind whose watches are cut this often, with none running its time, is worth a warning. */
const FLAKY_CUTS = 3;

/**
 * Counts watches that ended before their time. One kind's watches may be cut for a reason of their own. When those of
 * several kinds are cut together, that counts as an outage of the server.
 */
export class Cuts {
  /** How often watches of different kinds were cut together, which says that something has happened to the server. */
  outages = 0;
  readonly #clock: Clock;
  readonly #onFlaky: ((kind: string) => void) | undefined;
  readonly #inARow = new Map<string, number>();
  #last: { readonly kind: string; readonly at: number } | undefined;

  constructor(clock: Clock, onFlaky?: (kind: string) => void) {
    this.#clock = clock;
    this.#onFlaky = onFlaky;
  }

  cut(kind: string): void {
    const at = this.#clock.elapsed();
    if (this.#last && this.#last.kind !== kind && at - this.#last.at < DEAD_WATCH_MS) this.outages++;
    this.#last = { kind, at };
    const count = (this.#inARow.get(kind) ?? 0) + 1;
    this.#inARow.set(kind, count);
    if (count === FLAKY_CUTS) this.#onFlaky?.(kind);
  }

  ranFullTime(kind: string): void {
    this.#inARow.delete(kind);
  }
}

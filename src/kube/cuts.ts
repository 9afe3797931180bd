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
  /** Each is called as an outage begins. A watch that is still open then may be dead, and should not wait to find out. */
  readonly onOutage = new Set<() => void>();
  readonly #clock: Clock;
  readonly #onFlaky: ((kind: string) => void) | undefined;
  readonly #inARow = new Map<string, number>();
  #last: { readonly kind: string; readonly at: number } | undefined;
  #outageAt = Number.NEGATIVE_INFINITY;
  readonly #open = new Set<object>();
  #watchedSince = 0;

  constructor(clock: Clock, onFlaky?: (kind: string) => void) {
    this.#clock = clock;
    this.#onFlaky = onFlaky;
  }

  cut(kind: string): void {
    const at = this.#clock.elapsed();
    if (this.#last && this.#last.kind !== kind && at - this.#last.at < DEAD_WATCH_MS) this.#noteOutage(at);
    this.#last = { kind, at };
    const count = (this.#inARow.get(kind) ?? 0) + 1;
    this.#inARow.set(kind, count);
    if (count === FLAKY_CUTS) this.#onFlaky?.(kind);
  }

  /** Gives the time since which some watch has always been open, and so would have shown an outage. */
  opened(watch: object): number {
    if (this.#open.size === 0) this.#watchedSince = this.#clock.elapsed();
    this.#open.add(watch);
    return this.#watchedSince;
  }

  closed(watch: object): void {
    this.#open.delete(watch);
  }

  ranFullTime(kind: string): void {
    this.#inARow.delete(kind);
  }

  /** Two kinds that are cut again and again are one long outage, or no other watch would ever run its time. */
  #noteOutage(at: number): void {
    const begins = at - this.#outageAt >= DEAD_WATCH_MS;
    this.outages++;
    this.#outageAt = at;
    if (begins) for (const listener of [...this.onOutage]) listener();
  }
}

import type { Clock, Timer } from './clock.ts';

const TICK_MS = 5000;
/** A timer that is this late shows more than a busy process. */
const LATE_MS = 3000;

/** Notices that this process stood still for a while, as when its container or its machine is paused. */
export class StallDetector {
  readonly #clock: Clock;
  readonly #onStall: () => void;
  #timer: Timer | undefined;
  #tickedAt: number;
  #hasStalled = false;

  constructor(clock: Clock, onStall: () => void) {
    this.#onStall = onStall;
    this.#clock = clock;
    this.#tickedAt = clock.elapsed();
    this.#tick();
  }

  /** Also true in the moment of waking, before the overdue timer has run. */
  get hasStalled(): boolean {
    return this.#hasStalled || this.#clock.elapsed() - this.#tickedAt > TICK_MS + LATE_MS;
  }

  stop(): void {
    this.#timer?.cancel();
  }

  #tick(): void {
    this.#hasStalled = this.hasStalled;
    this.#tickedAt = this.#clock.elapsed();
    if (this.#hasStalled) this.#onStall();
    else this.#timer = this.#clock.after(TICK_MS, () => this.#tick());
  }
}

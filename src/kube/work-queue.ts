import type { Clock, Timer } from './clock.ts';

/** A line of waiting keys. Lanes take turns, and urgent lanes get most of them. */
export class Lane<K> {
  readonly urgent: boolean;
  /** The weight of its jobs that are running. */
  running = 0;
  /** How many of those have run for too long. */
  slow = 0;
  #keys: (K | undefined)[] = [];
  #head = 0;

  constructor(urgent: boolean) {
    this.urgent = urgent;
  }

  get empty(): boolean {
    return this.#head === this.#keys.length;
  }

  push(key: K): void {
    this.#keys.push(key);
  }

  shift(): K {
    const key = this.#keys[this.#head] as K;
    this.#keys[this.#head++] = undefined;
    if (this.#head * 2 >= this.#keys.length) {
      this.#keys = this.#keys.slice(this.#head);
      this.#head = 0;
    }
    return key;
  }
}

export interface WorkQueueOptions<K> {
  readonly concurrency: number;
  readonly work: (key: K, lane: Lane<K>) => Promise<unknown>;
  /** How many jobs a key counts as, within its own lane. Other lanes lose only one slot to it. */
  readonly weigh?: (key: K) => number;
  /** Whether something else is under way that matters more than bulk work. */
  readonly mustYield?: () => boolean;
  /** Told when `work` rejects. The queue goes on. */
  readonly onError: (error: unknown) => void;
  readonly onIdle?: () => void;
  readonly clock: Clock;
  readonly signal: AbortSignal;
}

/** Work that never waits still lets sockets, probes and the Lease have their turn this often. */
const SLICE_MS = 8;
/** The shorter slice that bulk work gets while `mustYield` holds. */
const YIELDING_SLICE_MS = 1;
/** A job that takes longer gives up its slot, so that whatever hangs holds up only its own lane. */
const SLOW_MS = 400;
/** A lane starts nothing while this many of its jobs are slow. */
const MAX_SLOW = 8;
/**
 * With this many slow jobs in all, the server itself is slow. A lane then starts nothing while even one of its jobs is
 * slow.
 */
const OVERLOADED = 128;
/** Every so many turns go to bulk work, so that a flood of urgent work does not stop it. */
const BULK_EVERY = 4;

/** Holds keys, not events: duplicates collapse, and a key never runs twice at once. */
export class WorkQueue<K> {
  readonly #options: WorkQueueOptions<K>;
  readonly #waiting = new Map<K, Lane<K>>();
  readonly #running = new Set<K>();
  /** The running jobs that hold a slot, the oldest first. */
  readonly #slots = new Map<K, { readonly lane: Lane<K>; readonly began: number }>();
  readonly #urgentLanes = new Set<Lane<K>>();
  readonly #bulkLanes = new Set<Lane<K>>();
  #slowCheck: Timer | undefined;
  #turns = 0;
  #sliceStart = Number.NEGATIVE_INFINITY;
  #bulkYields = false;
  #scheduled = false;
  #paused = false;

  constructor(options: WorkQueueOptions<K>) {
    this.#options = options;
  }

  get depth(): number {
    return this.#waiting.size;
  }

  get idle(): boolean {
    return this.#waiting.size === 0 && this.#running.size === 0;
  }

  set paused(paused: boolean) {
    this.#paused = paused;
    this.#schedule();
  }

  get running(): number {
    return this.#running.size;
  }

  add(key: K, lane: Lane<K>): void {
    const current = this.#waiting.get(key);
    if (current && (current.urgent || !lane.urgent)) return;
    this.#waiting.set(key, lane);
    if (!this.#running.has(key)) this.#line(key, lane);
  }

  #line(key: K, lane: Lane<K>): void {
    lane.push(key);
    this.#lanesLike(lane).add(lane);
    this.#schedule();
  }

  #lanesLike({ urgent }: Lane<K>): Set<Lane<K>> {
    return urgent ? this.#urgentLanes : this.#bulkLanes;
  }

  #schedule(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    const { clock, mustYield } = this.#options;
    clock.nextTurn(() => {
      this.#scheduled = false;
      this.#bulkYields = mustYield?.() ?? false;
      this.#sliceStart = clock.elapsed();
      this.#fill();
    });
  }

  #fill(): void {
    const { concurrency, clock, signal } = this.#options;
    while (this.#urgentLanes.size + this.#bulkLanes.size > 0 && !this.#paused && !signal.aborted) {
      if (this.#slots.size >= concurrency) {
        this.#slowCheck ??= clock.after(SLOW_MS / 4, () => this.#freeSlowSlots());
        return;
      }
      const yields = this.#bulkYields && this.#urgentLanes.size === 0;
      if (clock.elapsed() - this.#sliceStart > (yields ? YIELDING_SLICE_MS : SLICE_MS)) {
        this.#schedule();
        return;
      }
      this.#takeTurn();
    }
  }

  #takeTurn(): void {
    const isBulkTurn = this.#urgentLanes.size === 0 || (this.#bulkLanes.size > 0 && ++this.#turns % BULK_EVERY === 0);
    const lanes = isBulkTurn ? this.#bulkLanes : this.#urgentLanes;
    const lane = lanes.values().next().value as Lane<K>;
    const slowInAll = this.#running.size - this.#slots.size;
    if (lane.running >= this.#options.concurrency || lane.slow >= (slowInAll < OVERLOADED ? MAX_SLOW : 1)) {
      // The lane leaves the rotation, and comes back when one of its jobs ends.
      lanes.delete(lane);
      return;
    }
    const key = lane.shift();
    if (lane.empty || lanes.size > 1) lanes.delete(lane);
    if (!lane.empty) lanes.add(lane);
    // A key that moved to an urgent lane leaves a stale place behind.
    if (this.#waiting.get(key) === lane && !this.#running.has(key)) void this.#run(key, lane);
  }

  #freeSlowSlots(): void {
    this.#slowCheck = undefined;
    const now = this.#options.clock.elapsed();
    for (const [key, { lane, began }] of this.#slots) {
      if (now - began < SLOW_MS) break;
      this.#slots.delete(key);
      lane.slow++;
    }
    this.#schedule();
  }

  async #run(key: K, lane: Lane<K>): Promise<void> {
    const { work, weigh, onError, onIdle, clock } = this.#options;
    const weight = weigh?.(key) ?? 1;
    this.#waiting.delete(key);
    this.#running.add(key);
    lane.running += weight;
    this.#slots.set(key, { lane, began: clock.elapsed() });
    try {
      await work(key, lane);
    } catch (error) {
      onError(error);
    }
    this.#running.delete(key);
    lane.running -= weight;
    if (!this.#slots.delete(key)) lane.slow--;
    if (!lane.empty) this.#lanesLike(lane).add(lane);
    const again = this.#waiting.get(key);
    if (again) this.#line(key, again);
    if (this.idle) onIdle?.();
    else this.#fill();
  }
}

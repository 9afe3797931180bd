import { MAX_TIMER_MS } from './backoff.ts';

/** A line of waiting keys. Lanes take turns, and urgent lanes go before all others. */
export class Lane<K> {
  readonly urgent: boolean;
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
  /** Must not reject: a worker turns its own failures into `addAfter`. */
  readonly work: (key: K, lane: Lane<K>) => Promise<void>;
  readonly onIdle?: () => void;
  readonly signal: AbortSignal;
}

/** Work that never waits still lets sockets, probes and the Lease have their turn this often. */
const SLICE_MS = 8;

/** Holds keys, not events: duplicates collapse, and a key never runs twice at once. */
export class WorkQueue<K> {
  readonly #options: WorkQueueOptions<K>;
  readonly #waiting = new Map<K, Lane<K>>();
  readonly #running = new Set<K>();
  readonly #timers = new Map<K, NodeJS.Timeout>();
  readonly #urgentLanes = new Set<Lane<K>>();
  readonly #bulkLanes = new Set<Lane<K>>();
  #sliceEnd = 0;
  #scheduled = false;
  #paused = false;

  constructor(options: WorkQueueOptions<K>) {
    this.#options = options;
    options.signal.addEventListener('abort', () => this.#timers.forEach(clearTimeout), { once: true });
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

  /** Replaces the key's earlier timer, if it has one. So does running the key. */
  addAfter(key: K, lane: Lane<K>, ms: number): void {
    this.#cancelTimer(key);
    if (this.#options.signal.aborted) return;
    this.#timers.set(key, setTimeout(() => this.add(key, lane), Math.min(ms, MAX_TIMER_MS)).unref());
  }

  #cancelTimer(key: K): void {
    clearTimeout(this.#timers.get(key));
    this.#timers.delete(key);
  }

  #line(key: K, lane: Lane<K>): void {
    lane.push(key);
    (lane.urgent ? this.#urgentLanes : this.#bulkLanes).add(lane);
    this.#schedule();
  }

  #schedule(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    setImmediate(() => {
      this.#scheduled = false;
      this.#sliceEnd = performance.now() + SLICE_MS;
      this.#fill();
    });
  }

  #fill(): void {
    const { concurrency, signal } = this.#options;
    while (this.#running.size < concurrency && !this.#paused && !signal.aborted) {
      const lanes = this.#urgentLanes.size > 0 ? this.#urgentLanes : this.#bulkLanes;
      const lane = lanes.values().next().value;
      if (!lane) return;
      if (performance.now() > this.#sliceEnd) {
        this.#schedule();
        return;
      }
      const key = lane.shift();
      if (lane.empty || lanes.size > 1) lanes.delete(lane);
      if (!lane.empty) lanes.add(lane);
      // A key that moved to an urgent lane leaves a stale place behind.
      if (this.#waiting.get(key) === lane && !this.#running.has(key)) void this.#run(key, lane);
    }
  }

  async #run(key: K, lane: Lane<K>): Promise<void> {
    this.#waiting.delete(key);
    this.#cancelTimer(key);
    this.#running.add(key);
    await this.#options.work(key, lane);
    this.#running.delete(key);
    const again = this.#waiting.get(key);
    if (again) this.#line(key, again);
    if (this.idle) this.#options.onIdle?.();
    else this.#fill();
  }
}

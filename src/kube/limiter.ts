import type { Clock, Timer } from './clock.ts';

/** Gives a slot back. Call it once. */
export type Release = () => void;

interface Lane {
  readonly name: string;
  readonly waiting: ((release: Release) => void)[];
  /** Slots that are held for a caller who is about to come back. */
  readonly reserved: Release[];
  running: number;
  /** How many it may run at once. Each prompt answer adds one, and a slow one takes it back to the start. */
  window: number;
}

interface Slot {
  readonly lane: Lane;
  readonly began: number;
}

/** A request that takes longer may be hanging. */
const SLOW_MS = 400;
/** How many slow requests may be set aside, for each slot. */
const SLOW_PER_SLOT = 1.5;
/** A lane starts with this many slots at most, so that one whose requests all hang takes no more. */
const FIRST_WINDOW = 8;

/**
 * Bounds the requests under way. Callers name a lane, and the lanes take turns. A slow request is set aside and frees
 * its slot, so that what hangs holds up only its own lane. At most 2.5 times the limit are ever under way.
 */
export class Limiter {
  readonly #limit: number;
  readonly #clock: Clock;
  readonly #lanes = new Map<string, Lane>();
  /** The lanes that have someone waiting, in the order of their turns. */
  readonly #queue = new Set<Lane>();
  /** The oldest first. */
  readonly #slots = new Set<Slot>();
  #setAside = 0;
  #slowCheck: Timer | undefined;

  constructor(limit: number, clock: Clock) {
    this.#limit = limit;
    this.#clock = clock;
  }

  /** Gives a slot if that takes no waiting. */
  tryAcquire(name: string): Release | undefined {
    const lane = this.#lanes.get(name);
    if (lane?.reserved.length) return lane.reserved.shift();
    const hasRoom = this.#slots.size < this.#limit && (!lane || lane.running < lane.window);
    return hasRoom ? this.#take(lane ?? this.#open(name)) : undefined;
  }

  async acquire(name: string): Promise<Release> {
    return this.tryAcquire(name) ?? new Promise((resolve) => this.#wait(name, resolve));
  }

  /** Waits for a slot, and holds it for whoever asks for one in this lane before the event loop's next turn. */
  async reserve(name: string): Promise<void> {
    const release = await this.acquire(name);
    const { reserved } = this.#lanes.get(name) as Lane;
    reserved.push(release);
    this.#clock.nextTurn(() => {
      if (reserved.includes(release)) reserved.splice(reserved.indexOf(release), 1)[0]?.();
    });
  }

  /**
   * The slots that a lane starts with. Once many requests hang, a lane starts small and earns more by getting prompt
   * answers.
   */
  get #firstWindow(): number {
    return this.#setAside < this.#limit / 2 ? Math.min(this.#limit, FIRST_WINDOW) : 1;
  }

  #open(name: string): Lane {
    const lane = { name, waiting: [], reserved: [], running: 0, window: this.#firstWindow };
    this.#lanes.set(name, lane);
    return lane;
  }

  #wait(name: string, resolve: (release: Release) => void): void {
    const lane = this.#lanes.get(name) ?? this.#open(name);
    lane.waiting.push(resolve);
    this.#queue.add(lane);
    this.#checkSoon();
  }

  #take(lane: Lane): Release {
    const slot = { lane, began: this.#clock.elapsed() };
    this.#slots.add(slot);
    lane.running++;
    return () => {
      if (!this.#slots.delete(slot)) this.#setAside--;
      lane.running--;
      lane.window = this.#isSlow(slot) ? this.#firstWindow : Math.min(lane.window + 1, this.#limit);
      if (lane.running === 0 && lane.waiting.length === 0) this.#lanes.delete(lane.name);
      this.#fill();
    };
  }

  #fill(): void {
    for (const lane of this.#queue) {
      if (this.#slots.size >= this.#limit) return;
      if (lane.running >= lane.window) continue;
      lane.waiting.shift()?.(this.#take(lane));
      this.#queue.delete(lane);
      if (lane.waiting.length > 0) this.#queue.add(lane);
    }
  }

  #isSlow({ began }: Slot): boolean {
    return this.#clock.elapsed() - began >= SLOW_MS;
  }

  #checkSoon(): void {
    this.#slowCheck ??= this.#clock.after(SLOW_MS / 4, () => {
      this.#slowCheck = undefined;
      this.#setSlowAside();
      this.#fill();
      if (this.#queue.size > 0) this.#checkSoon();
    });
  }

  #setSlowAside(): void {
    for (const slot of this.#slots) {
      if (!this.#isSlow(slot)) return;
      slot.lane.window = this.#firstWindow;
      if (this.#setAside >= this.#limit * SLOW_PER_SLOT) continue;
      this.#slots.delete(slot);
      this.#setAside++;
    }
  }
}

import { type Clock, sleep } from '../../kube/clock.ts';

export interface Answer<T> {
  readonly value: T;
  readonly endedAt: number;
}

export interface ReadOptions<T> {
  /** The read must begin at this time or later. */
  readonly since: number;
  /** The least pause after the previous read. A slow read is followed by a pause as long as itself. */
  readonly restMs?: number;
  /** Whether later callers may be given this value too. */
  readonly keeps?: (value: T) => boolean;
}

interface Read<T> {
  /**
   * When the read began. It is infinite while the read waits to begin, so that any caller may share it, and negative
   * once nobody may.
   */
  began: number;
  readonly answer: Promise<Answer<T>>;
  readonly rested: Promise<void>;
}

/** How long after its end a read is still shared. */
export const MAX_AGE_MS = 2500;
/** A read that hangs holds up the next one for no longer than this. */
const PATIENCE_MS = 2000;

/** Lets many callers share one read, as long as it is recent and began after what each of them has seen. */
export class SharedReads<T> {
  readonly #reads = new Map<string, Read<T>>();
  readonly #clock: Clock;
  readonly #signal: AbortSignal;

  constructor(clock: Clock, signal: AbortSignal) {
    this.#clock = clock;
    this.#signal = signal;
  }

  get size(): number {
    return this.#reads.size;
  }

  /** Whether `get` would cost no request of its own. */
  covers(key: string, since: number): boolean {
    return (this.#reads.get(key)?.began ?? -1) >= since;
  }

  get(
    key: string,
    { since, restMs = 0, keeps }: ReadOptions<T>,
    load: (began: number) => Promise<T>,
  ): Promise<Answer<T>> {
    const clock = this.#clock;
    const last = this.#reads.get(key);
    if (last && last.began >= since) return last.answer;

    const turn = last ? Promise.race([last.rested, this.#sleep(PATIENCE_MS)]) : Promise.resolve();
    const answer = turn.then(async () => {
      read.began = clock.elapsed();
      return { value: await load(read.began), endedAt: clock.elapsed() };
    });
    const ended = (isKept: boolean): Promise<void> => {
      const tookMs = clock.elapsed() - read.began;
      if (!isKept) read.began = -1;
      clock.after(MAX_AGE_MS, () => this.#reads.get(key) === read && this.#reads.delete(key));
      return restMs > 0 ? this.#sleep(Math.max(restMs, tookMs)) : Promise.resolve();
    };
    const rested = answer.then(
      ({ value }) => ended(keeps?.(value) ?? true),
      () => ended(false),
    );
    const read: Read<T> = { began: Number.POSITIVE_INFINITY, answer, rested };
    this.#reads.set(key, read);
    return answer;
  }

  #sleep(ms: number): Promise<void> {
    return sleep(this.#clock, ms, this.#signal);
  }
}

const MAX_AGE_MS = 1000;

/** Lets many callers share one read, as long as it is recent and began after what each of them has seen. */
export class FreshReads<T> {
  readonly #reads = new Map<string, { readonly began: number; readonly answer: Promise<T> }>();

  /** `since` is by `performance.now()`. */
  get(key: string, since: number, read: () => Promise<T>): Promise<T> {
    const last = this.#reads.get(key);
    if (last && last.began >= since) return last.answer;
    const current = { began: performance.now(), answer: read() };
    this.#reads.set(key, current);
    setTimeout(() => this.#reads.get(key) === current && this.#reads.delete(key), MAX_AGE_MS).unref();
    return current.answer;
  }
}

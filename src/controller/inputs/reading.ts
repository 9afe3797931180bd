import { messageOf } from '../../api/errors.ts';
import { backoffMs } from '../../kube/backoff.ts';
import type { Pair } from '../state/pair.ts';

export interface ReadingOptions<T> {
  /** Returns the previous value itself to say that nothing changed. */
  load(previous: T | undefined): Promise<T>;
  readonly maxRetryMs: number;
  readonly signal: AbortSignal;
  changed(reader: Pair): void;
  closed(): void;
  /** Why the value may be out of date. */
  warning?(): string | undefined;
  /** Text that must stay out of messages about its readers. */
  secrets?(value: T): string[];
}

/** Something read from the cluster that pairs share. They are rendered again when it changes, fails or recovers. */
export class Reading<T> {
  readonly #options: ReadingOptions<T>;
  readonly #readers = new Set<Pair>();
  #value: T | undefined;
  #error: Error | undefined;
  #latest: Promise<void> | undefined;
  #loaded = false;
  #loading = false;
  #outdated = false;
  /** When the latest load that has ended began. */
  #readAt = 0;
  #failures = 0;
  #retry: NodeJS.Timeout | undefined;

  constructor(options: ReadingOptions<T>) {
    this.#options = options;
  }

  get warning(): string | undefined {
    return this.#options.warning?.();
  }

  get secrets(): string[] {
    return (this.#value !== undefined && this.#options.secrets?.(this.#value)) || [];
  }

  /** The value, at once if there is one. Throws, or rejects, while reading it fails. */
  get(reader: Pair): T | Promise<T> {
    this.#readers.add(reader);
    reader.readings = (reader.readings ?? new Set()).add(this as Reading<unknown>);
    if (this.#loaded) return this.#current();
    this.#latest ??= this.#load();
    return this.#latest.then(() => this.#current());
  }

  refresh(): void {
    if (this.#loading) this.#outdated = true;
    else if (this.#readers.size > 0 && !this.#options.signal.aborted) this.#latest = this.#load();
  }

  /** Resolves once the value is no older than `since`. By then any change has queued the readers. */
  async catchUp(since: number): Promise<void> {
    while (this.#readAt < since && this.#readers.size > 0 && !this.#options.signal.aborted) {
      if (!this.#loading) this.refresh();
      await this.#latest;
    }
  }

  leave(reader: Pair): void {
    reader.readings?.delete(this as Reading<unknown>);
    if (!this.#readers.delete(reader) || this.#readers.size > 0) return;
    clearTimeout(this.#retry);
    this.#options.closed();
  }

  #current(): T {
    if (this.#error) throw this.#error;
    return this.#value as T;
  }

  async #load(): Promise<void> {
    const before = { value: this.#value, problem: this.#error?.message };
    clearTimeout(this.#retry);
    const began = performance.now();
    this.#loading = true;
    this.#outdated = false;
    try {
      this.#value = await this.#options.load(this.#value);
      this.#error = undefined;
      this.#failures = 0;
    } catch (error) {
      this.#error = error instanceof Error ? error : new Error(messageOf(error));
      this.#retry = setTimeout(() => this.refresh(), backoffMs(++this.#failures, this.#options.maxRetryMs)).unref();
    }
    this.#loading = false;
    this.#readAt = began;
    const changed = this.#loaded && (this.#value !== before.value || this.#error?.message !== before.problem);
    this.#loaded = true;
    if (changed) for (const reader of this.#readers) this.#options.changed(reader);
    if (this.#outdated) this.refresh();
  }
}

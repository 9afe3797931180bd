import { messageOf } from '../../api/errors.ts';
import { retryDelay } from '../../kube/backoff.ts';
import type { Clock, Timer } from '../../kube/clock.ts';
import type { Input, Pair } from '../model/rows.ts';
import type { ObserverContext } from './context.ts';

/**
 * What a change means for one reader: undefined if the reader could not notice it, and else how many generations of the
 * operator's own output led to it.
 */
export type Effect = (reader: Pair) => number | undefined;

/** Something read from the cluster that pairs share. They are rendered again when it changes, fails or recovers. */
export abstract class Reading<T> implements Input {
  protected readonly context: ObserverContext;
  protected readonly clock: Clock;
  protected value: T | undefined;
  readonly #readers = new Set<Pair>();
  readonly #onClose: () => void;
  #error: Error | undefined;
  #latest: Promise<void> | undefined;
  #loaded = false;
  #loading = false;
  #outdated = false;
  #failures = 0;
  #retry: Timer | undefined;

  constructor(context: ObserverContext, onClose: () => void) {
    this.context = context;
    this.clock = context.client.clock;
    this.#onClose = onClose;
  }

  abstract readonly warning: string | undefined;
  abstract readonly secrets: readonly string[];
  protected abstract readonly maxRetryMs: number;
  /** Returns the previous value itself to say that nothing changed. */
  protected abstract load(previous: T | undefined): Promise<T>;
  protected abstract effectOf(before: T, after: T): Effect;

  protected get isOpen(): boolean {
    return this.#readers.size > 0 && !this.context.signal.aborted;
  }

  get isLoading(): boolean {
    return this.#loading;
  }

  /** The load that is under way, if there is one. When it ends, any change has reached the readers. */
  get pendingLoad(): Promise<void> | undefined {
    return this.#loading ? this.#latest : undefined;
  }

  /** The value, at once if there is one. Throws, or rejects, while reading it fails. */
  get(reader: Pair): T | Promise<T> {
    this.#readers.add(reader);
    if (this.#loaded) return this.#current();
    this.#latest ??= this.#load();
    return this.#latest.then(() => this.#current());
  }

  leave(reader: Pair): void {
    if (this.#readers.delete(reader) && this.#readers.size === 0) this.close();
  }

  protected close(): void {
    this.#retry?.cancel();
    this.#onClose();
  }

  /** Called when the backoff after a failure is over. */
  protected retry(): void {
    this.refresh();
  }

  /** Loads again, after the load that is under way if there is one. Changes that come meanwhile share that one. */
  protected refresh(): void {
    if (this.#loading) this.#outdated = true;
    else if (this.isOpen) this.#latest = this.#load();
  }

  /** Resolves when a load that begins after this call has ended. By then any change has reached the readers. */
  protected async reload(): Promise<void> {
    const wasLoading = this.#loading;
    this.refresh();
    await this.#latest;
    if (wasLoading) await this.#latest;
  }

  #current(): T {
    if (this.#error) throw this.#error;
    return this.value as T;
  }

  async #load(): Promise<void> {
    const [before, problem] = [this.value, this.#error?.message];
    this.#retry?.cancel();
    this.#loading = true;
    this.#outdated = false;
    try {
      this.value = await this.load(before);
      this.#error = undefined;
      this.#failures = 0;
    } catch (error) {
      this.#error = error instanceof Error ? error : new Error(messageOf(error));
      this.#retry = this.clock.after(retryDelay(this.clock, ++this.#failures, this.maxRetryMs), () => this.retry());
    }
    this.#loading = false;
    if (this.#loaded && this.#error?.message !== problem) this.#tell(() => 0);
    else if (before !== undefined && this.value !== before) this.#tell(this.effectOf(before, this.value as T));
    this.#loaded = true;
    if (this.#outdated) this.refresh();
  }

  #tell(effect: Effect): void {
    const urgency = this.#readers.size > 1 ? 'bulk' : 'fresh';
    for (const reader of this.#readers) {
      const lookupDepth = effect(reader);
      if (lookupDepth !== undefined) this.context.model.pairs.invalidate(reader, urgency, lookupDepth);
    }
  }
}

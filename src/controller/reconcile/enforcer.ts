import { Lane, WorkQueue } from '../../kube/work-queue.ts';
import type { Entry } from '../state/entry.ts';
import type { Context, Next } from './context.ts';
import { retryAfterFailure } from './failures.ts';
import { keep } from './keep.ts';
import { ConfigLanes } from './lanes.ts';
import { settleClaims, settleUnwanted } from './outcomes.ts';
import { prune } from './prune.ts';

/** Works through objects: drift first, then those of sources that just changed, then each config's bulk in turn. */
export class Enforcer {
  readonly queue: WorkQueue<Entry>;
  readonly #context: Context;
  readonly #drift = new Lane<Entry>(true);
  readonly #fresh = new Lane<Entry>(true);
  readonly #bulk = new ConfigLanes<Entry>();
  readonly #parked = new Set<Entry>();
  readonly #awaitingNamespace = new Map<string, Map<Entry, Lane<Entry>>>();
  #review: NodeJS.Timeout | undefined;

  constructor(context: Context, concurrency: number, signal: AbortSignal) {
    this.#context = context;
    this.queue = new WorkQueue({ concurrency, work: (entry, lane) => this.#work(entry, lane), signal });
  }

  get idle(): boolean {
    return this.queue.idle && !this.#review;
  }

  add(entry: Entry, urgent = false): void {
    this.queue.add(entry, urgent ? this.#fresh : this.#bulkLane(entry));
  }

  drifted(entry: Entry): void {
    entry.driftAt ??= performance.now();
    if (!entry.writing) this.queue.add(entry, entry.claims.length > 0 ? this.#drift : this.#bulkLane(entry));
  }

  namespaceChanged(name: string): void {
    for (const [entry, lane] of this.#awaitingNamespace.get(name) ?? []) this.queue.add(entry, lane);
    this.#awaitingNamespace.delete(name);
  }

  namespacesResynced(): void {
    for (const name of this.#awaitingNamespace.keys()) this.namespaceChanged(name);
  }

  /** Looks again at whatever waits for other work. The more that waits, the less often, so that the work can proceed. */
  reviewSoon(): void {
    if (this.#review || this.#parked.size === 0) return;
    const review = (): void => {
      this.#review = undefined;
      for (const entry of this.#parked) this.add(entry);
    };
    this.#review = setTimeout(review, 10 + this.#parked.size / 20).unref();
  }

  async #work(entry: Entry, lane: Lane<Entry>): Promise<void> {
    const context = this.#context;
    const { claims, unwanted, version } = entry;
    const outcomeBefore = (claims[0] ?? unwanted)?.outcome;
    this.#unpark(entry);
    let next: Next;
    try {
      next = await (claims.length > 0 ? keep(context, entry) : prune(context, entry));
    } catch (error) {
      next = retryAfterFailure(context, entry, error, (outcome) => {
        if (claims.length > 0) settleClaims(context, claims, outcome);
        else settleUnwanted(context, entry, outcome);
      });
    }
    // An event that came during a write which then failed has not been queued.
    const missedEvent =
      entry.driftAt !== undefined && entry.version !== version && entry.failures === 0 && next === 'done';
    this.#schedule(entry, lane, missedEvent ? 'again' : next);
    context.ledger.forgetIfUnused(entry);
    const left = unwanted?.config && !unwanted.config.unwanted.has(entry);
    if (left && unwanted.config) context.observer.changed(unwanted.config);
    if (left || (claims[0] ?? unwanted)?.outcome !== outcomeBefore) this.reviewSoon();
  }

  #unpark(entry: Entry): void {
    this.#parked.delete(entry);
    const namespace = entry.namespace || entry.name;
    const waiting = this.#awaitingNamespace.get(namespace);
    if (waiting?.delete(entry) && waiting.size === 0) this.#awaitingNamespace.delete(namespace);
  }

  #schedule(entry: Entry, lane: Lane<Entry>, next: Next): void {
    if (next === 'done') return;
    if (next === 'again') {
      this.queue.add(entry, entry.driftAt !== undefined && entry.claims.length > 0 ? this.#drift : lane);
    } else if (next === 'later') {
      this.#parked.add(entry);
    } else if ('afterMs' in next) {
      this.queue.addAfter(entry, entry.failures > 0 ? this.#bulkLane(entry) : lane, next.afterMs);
    } else {
      const waiting = this.#awaitingNamespace.get(next.whenNamespaceChanges) ?? new Map();
      this.#awaitingNamespace.set(next.whenNamespaceChanges, waiting.set(entry, lane));
    }
  }

  #bulkLane({ claims, unwanted }: Entry): Lane<Entry> {
    return this.#bulk.of(claims[0]?.pair.config ?? unwanted?.config);
  }
}

import { groupKind, mayHaveCrd, type TypeName } from '../../api/object.ts';
import { retryDelay } from '../../kube/backoff.ts';
import type { Timer } from '../../kube/clock.ts';
import type { Resource } from '../../kube/resource.ts';
import { Lane, WorkQueue } from '../../kube/work-queue.ts';
import type { LookupQuery } from '../../template/contract.ts';
import type { ObserverContext } from './context.ts';
import { type LookupContext, LookupReading } from './lookup-reading.ts';
import { type Effect, Reading } from './reading.ts';

/** Less than a lane of the limiter starts with, so that a lookup which has just changed does not wait behind these. */
const READS_AT_ONCE = 4;

/** Fails while the kind is not served, and keeps asking. */
export class KindReading extends Reading<Resource> {
  readonly warning = undefined;
  readonly secrets: readonly string[] = [];
  protected readonly maxRetryMs = 5000;
  readonly #type: TypeName;
  #recheck: Timer | undefined;

  constructor(context: ObserverContext, type: TypeName, onClose: () => void) {
    super(context, onClose);
    this.#type = type;
  }

  /** A reader expects another scope or more verbs, so it keeps asking, ever less often. */
  doubt(): void {
    if (!this.#recheck) this.#askAgain(1);
  }

  protected async load(): Promise<Resource> {
    const { discovery, model } = this.context;
    if (!mayHaveCrd(this.#type)) return discovery.resolve(this.#type);
    const resource = await discovery.refresh(this.#type);
    const kind = model.kinds.get(groupKind(resource));
    if (kind) model.kinds.noteScope(kind, resource);
    return resource;
  }

  protected override close(): void {
    this.#recheck?.cancel();
    super.close();
  }

  #askAgain(times: number): void {
    if (!this.isOpen) return;
    this.#recheck = this.clock.after(retryDelay(this.clock, times + 2), () => {
      this.refresh();
      this.#askAgain(times + 1);
    });
  }

  protected effectOf(): Effect {
    return () => 0;
  }
}

/** What rendering reads from the cluster: looked-up objects, and kinds. Each is read once however many pairs ask. */
export class Readings {
  readonly #context: LookupContext;
  readonly #lookups = new Map<string, LookupReading>();
  readonly #kinds = new Map<string, KindReading>();
  /** A resync, a new list or an outage concerns every lookup at once, so those reads take turns, by kind. */
  readonly #later: WorkQueue<LookupReading>;
  readonly #lanes = new Map<string, Lane<LookupReading>>();

  constructor(context: Omit<LookupContext, 'readLater'>) {
    const { client, signal } = context;
    const work = (reading: LookupReading): Promise<void> => reading.readAgain();
    this.#context = { ...context, readLater: (reading) => this.#readLater(reading) };
    // A reading keeps its own error, for its readers.
    this.#later = new WorkQueue({ concurrency: READS_AT_ONCE, work, onError() {}, clock: client.clock, signal });
  }

  get idle(): boolean {
    return this.#later.idle && ![...this.#lookups.values()].some(({ isLoading }) => isLoading);
  }

  ofLookup(query: LookupQuery, user: string | undefined): LookupReading {
    // Keyed by user too, or one config could read what only another may.
    const key = JSON.stringify([user, query.apiVersion, query.kind, query.namespace, query.name, query.selector]);
    return shared(this.#lookups, key, (onClose) => new LookupReading(this.#context, query, user, onClose));
  }

  ofKind({ apiVersion, kind }: TypeName): KindReading {
    return shared(
      this.#kinds,
      `${apiVersion} ${kind}`,
      (onClose) => new KindReading(this.#context, { apiVersion, kind }, onClose),
    );
  }

  readAllAgain(): void {
    for (const reading of this.#lookups.values()) this.#readLater(reading);
  }

  #readLater(reading: LookupReading): void {
    const lane = this.#lanes.get(reading.kind) ?? new Lane(false);
    this.#lanes.set(reading.kind, lane);
    this.#later.add(reading, lane);
  }
}

function shared<R>(open: Map<string, R>, key: string, create: (onClose: () => void) => R): R {
  const reading: R = open.get(key) ?? create(() => open.get(key) === reading && open.delete(key));
  open.set(key, reading);
  return reading;
}

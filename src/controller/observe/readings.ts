import type { TypeName } from '../../api/object.ts';
import type { Resource } from '../../kube/resource.ts';
import { Lane, WorkQueue } from '../../kube/work-queue.ts';
import type { LookupQuery } from '../../template/contract.ts';
import type { ObserverContext } from './context.ts';
import { type LookupContext, LookupReading } from './lookup-reading.ts';
import { type Effect, Reading } from './reading.ts';

/** Less than a lane of the limiter starts with, so that a lookup which has just changed does not wait behind these. */
const READS_AT_ONCE = 4;

/** Fails while the kind is not served, and keeps asking. */
class KindReading extends Reading<Resource> {
  readonly warning = undefined;
  readonly secrets: readonly string[] = [];
  protected readonly maxRetryMs = 5000;
  readonly #type: TypeName;

  constructor(context: ObserverContext, type: TypeName, onClose: () => void) {
    super(context, onClose);
    this.#type = type;
  }

  protected load(): Promise<Resource> {
    return this.context.discovery.resolve(this.#type);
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

  ofLookup(query: LookupQuery, user: string | undefined): LookupReading {
    // Keyed by user too, or one config could read what only another may.
    const key = JSON.stringify([user, query.apiVersion, query.kind, query.namespace, query.name, query.selector]);
    return shared(this.#lookups, key, (onClose) => new LookupReading(this.#context, query, user, onClose));
  }

  ofKind({ apiVersion, kind }: TypeName): Reading<Resource> {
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

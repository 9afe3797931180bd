import { isEditedByOthers } from '../../enforce/records/record.ts';
import { retryDelay } from '../../kube/backoff.ts';
import { type Lane, WorkQueue } from '../../kube/work-queue.ts';
import { causeOf } from '../decide/retry.ts';
import { type Rest, waitFor } from '../decide/step.ts';
import type { Urgency } from '../model/events.ts';
import { isListing } from '../model/kinds.ts';
import { namespaceTopic } from '../model/known.ts';
import { type Outcome, QUEUED } from '../model/outcome.ts';
import { isPatchTable } from '../model/patches.ts';
import type { Entry } from '../model/rows.ts';
import { execute } from './executor.ts';
import { GroupedBackoff } from './grouped-backoff.ts';
import { Lanes } from './lanes.ts';
import type { Tools } from './tools.ts';
import { Waits } from './waits.ts';

/**
 * An object with a transient failure is retried on its own this many times. After that it joins the grouped backoff.
 */
const OWN_RETRIES = 2;
const CHARACTERS_PER_JOB = 100_000;

/**
 * How many jobs an object counts as. A request holds several copies of its object, so large ones go a few at a time.
 * Only the rendered size counts, so a tenant cannot change the weight.
 */
function weigh({ claims }: Entry): number {
  return Math.ceil((claims[0]?.desired.body.length ?? 1) / CHARACTERS_PER_JOB);
}

/**
 * Whether to compare the object early after a start. Those that someone else has written to are the likeliest to
 * differ.
 */
function isSuspect({ baseline, ownership, live, claims, activity, kind }: Entry): boolean {
  const isUncompared = baseline === undefined && claims.length > 0 && !activity.retry && !isPatchTable(kind);
  return isUncompared && ownership !== undefined && live !== undefined && isEditedByOthers(live);
}

/** Says which object the executor works on next, and when each is looked at again. */
export class Scheduler {
  readonly queue: WorkQueue<Entry>;
  readonly #tools: Tools;
  readonly #lanes = new Lanes<Entry>();
  readonly #waits: Waits<Entry>;
  readonly #groupedBackoff: GroupedBackoff<Entry>;
  readonly #executing = new Set<Entry>();

  constructor(tools: Tools, concurrency: number, onError: (error: unknown) => void) {
    const { model, clock, signal } = tools;
    this.#tools = tools;
    const work = (entry: Entry, lane: Lane<Entry>): Promise<void> => this.#work(entry, lane.urgent ? 'fresh' : 'bulk');
    const onIdle = (): void => model.kinds.dropUnused();
    // No object can be repaired before its kind is listed and its source is rendered.
    const mustYield = (): boolean =>
      [...model.kinds.all].some(isListing) || model.configs.all.some(({ rendering }) => rendering.size > 0);
    // Some slots are left for statuses and Events. A write that has to wait for one is decided a second time.
    const workers = concurrency - Math.floor(concurrency / 8);
    this.queue = new WorkQueue({ concurrency: workers, work, weigh, mustYield, onError, onIdle, clock, signal });
    this.#waits = new Waits(model, clock, (entry, urgency) => this.#add(entry, urgency));
    this.#groupedBackoff = new GroupedBackoff(clock, (entry) => this.#add(entry, 'bulk'));
    model.events.on('entry', (entry, urgency) => this.#add(entry, urgency));
    model.events.on('entryForgotten', (entry) => {
      this.#waits.cancel(entry);
      this.#groupedBackoff.leave(entry);
    });
  }

  #add(entry: Entry, urgency: Urgency): void {
    // The executor decides again after every step, and so sees the change by itself.
    if (this.#executing.has(entry)) return;
    const { claims, unwanted, kind } = entry;
    // A deleted config does not wait for objects that it keeps. This one has changed and may not be kept any more, so
    // it counts as undecided again.
    if (unwanted?.config?.life === 'pruning' && unwanted.outcome.state === 'kept')
      this.#tools.model.claims.setOutcome(unwanted, QUEUED);
    const sort = unwanted ? `pruning ${kind.name}` : kind.name;
    const config = unwanted?.config ?? claims[0]?.pair.config;
    this.queue.add(entry, this.#lanes.of(config, sort, urgency === 'bulk' && isSuspect(entry) ? 'fresh' : urgency));
  }

  async #work(entry: Entry, urgency: Urgency): Promise<void> {
    this.#waits.cancel(entry);
    this.#executing.add(entry);
    try {
      await execute(this.#tools, entry, (result) => {
        this.#executing.delete(entry);
        if ('rest' in result) this.#rest(entry, result.rest, result.succeeded, urgency);
        else this.#retry(entry, result.failure, result.retryAfterMs);
      });
    } finally {
      this.#executing.delete(entry);
    }
  }

  #rest(entry: Entry, rest: Rest, succeeded: boolean, urgency: Urgency): void {
    const { model } = this.#tools;
    this.#groupedBackoff.rested(entry, succeeded);
    model.activities.rested(entry, rest.do === 'wait' ? rest.barrier : undefined);
    if (rest.do === 'wait') this.#waits.begin(entry, rest, urgency);
    model.kinds.forgetIfUnused(entry);
  }

  #retry(entry: Entry, failure: Outcome, retryAfterMs = 0): void {
    const failures = entry.activity.retry?.failures ?? 1;
    const isItsOwnAffair =
      failure.state !== 'failed' || retryAfterMs > 0 || (failure.transient && failures <= OWN_RETRIES);
    if (!isItsOwnAffair) {
      this.#groupedBackoff.failed(entry, causeOf(entry, failure));
      return;
    }
    this.#groupedBackoff.leave(entry);
    // The wait also ends by time, because the Namespace's watch may have shown the termination already and then brings
    // nothing more.
    const afterMs = Math.max(retryDelay(this.#tools.clock, failures), retryAfterMs);
    this.#waits.begin(
      entry,
      waitFor(afterMs, ...(failure.state === 'skipped' ? [namespaceTopic(entry.namespace)] : [])),
      'bulk',
    );
  }
}

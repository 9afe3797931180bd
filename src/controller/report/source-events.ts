import { digest } from '../../enforce/records/digest.ts';
import { type Clock, every } from '../../kube/clock.ts';
import { homeOf } from '../../select/source.ts';
import type { ModelView } from '../model/model.ts';
import { isSelected } from '../model/pairs.ts';
import type { Notice, Pair } from '../model/rows.ts';
import type { Events } from './events.ts';

/** The API server keeps an Event for an hour by default, so what still fails is told again that often. */
const PERIOD_MS = 3_600_000;
/** In each period, for one config and one namespace. So no tenant can use up another's share. */
const MAX_PER_TENANT = 20;
/** A faulty edit of a template may fail for thousands of sources at once. */
const PAUSE_MS = 100;

const VERBS: Readonly<Record<Notice['reason'], string>> = { Rejected: 'rejects', RenderFailed: 'fails for' };

/** Tells tenants, by an Event on their source, that a template rejects it or fails for it. */
export class SourceEvents {
  readonly #events: Pick<Events, 'add'>;
  readonly #clock: Clock;
  /** Rejections go first. */
  readonly #waiting: Readonly<Record<Notice['reason'], Set<Pair>>> = { Rejected: new Set(), RenderFailed: new Set() };
  readonly #spent = new Map<string, number>();
  #told = new WeakMap<Pair, string>();
  #isPausing = false;

  constructor(model: ModelView, events: Pick<Events, 'add'>, clock: Clock, signal: AbortSignal) {
    this.#events = events;
    this.#clock = clock;
    every(clock, PERIOD_MS, signal, () => {
      this.#spent.clear();
      this.#told = new WeakMap();
      for (const { failing } of model.configs.all) for (const pair of failing) this.tell(pair);
    });
    signal.addEventListener('abort', () => {
      for (const waiting of Object.values(this.#waiting)) waiting.clear();
    });
  }

  tell(pair: Pair): void {
    const reason = pair.trouble?.notice?.reason;
    if (reason) this.#waiting[reason].add(pair);
    if (!this.#isPausing) this.#raiseNext();
  }

  #raiseNext(): void {
    this.#isPausing = Object.values(this.#waiting).some((waiting) => {
      for (const pair of waiting) if (waiting.delete(pair) && this.#raise(pair)) return true;
      return false;
    });
    if (this.#isPausing) this.#clock.after(PAUSE_MS, () => this.#raiseNext());
  }

  /** False if there is nothing new to tell, as when the source was put right while it waited. */
  #raise(pair: Pair): boolean {
    const { config, trouble } = pair;
    const [{ objects, resource }] = config.sources.collections;
    const metadata = objects.get(pair.source)?.metadata;
    if (!trouble?.notice || !metadata || !isSelected(pair) || config.plan.suspended) return false;
    const { reason } = trouble.notice;
    const message = `${config.key} ${VERBS[reason]} this ${resource.kind}: ${trouble.notice.message}`;
    const tenant = `${config.key} ${homeOf(config.sources.type, metadata) ?? pair.source}`;
    const spent = this.#spent.get(tenant) ?? 0;
    if (this.#told.get(pair) === message || spent >= MAX_PER_TENANT) return false;
    this.#told.set(pair, message);
    this.#spent.set(tenant, spent + 1);
    // A restarted operator comes to the same name, and so does not repeat itself.
    const period = Math.floor(this.#clock.now() / PERIOD_MS);
    const id = digest([metadata.uid, metadata.resourceVersion, period, message].join(' '));
    const subject = { apiVersion: resource.apiVersion, kind: resource.kind, metadata };
    this.#events.add({ subject, type: 'Warning', reason, message, id });
    return true;
  }
}

import { groupKind, type KubeObject, type ObjectMeta } from '../../api/object.ts';
import { every } from '../../kube/clock.ts';
import type { Resource } from '../../kube/resource.ts';
import { Watch, type WatchSink } from '../../kube/watch.ts';
import type { ObserverContext } from './context.ts';

/** Gets the metadata of the object that changed, or nothing when any object may have changed. */
export type ChangeListener = (changed?: ObjectMeta) => void;

export interface Subscription {
  /** A read that starts after this misses no change. */
  readonly ready: Promise<void>;
  readonly watch: Watch;
  cancel(): void;
}

/** How often subscribers are told to look again while their kind cannot be watched. */
const POLL_MS = 25_000;

/** Says when objects change, without keeping any: one metadata-only watch for each kind that is followed. */
export class ChangeFeeds {
  readonly #context: ObserverContext;
  readonly #feeds = new Map<string, Feed>();

  constructor(context: ObserverContext) {
    this.#context = context;
    context.signal.addEventListener('abort', () => {
      for (const feed of this.#feeds.values()) feed.stop();
    });
  }

  /** An empty name follows the whole namespace, and an empty namespace with it the whole kind. */
  subscribe(resource: Resource, namespace: string, name: string, onChange: ChangeListener): Subscription {
    const { model, signal } = this.#context;
    const within = model.settings.scope.namespaces.length > 0 ? namespace : '';
    const feedKey = `${groupKind(resource)} ${resource.apiVersion} ${within}`;
    const feed = this.#feeds.get(feedKey) ?? new Feed(this.#context, resource, within);
    this.#feeds.set(feedKey, feed);
    if (signal.aborted) feed.stop();
    const key = `${namespace}/${name}`;
    const listeners = (feed.listeners.get(key) ?? new Set()).add(onChange);
    feed.listeners.set(key, listeners);
    const cancel = (): void => {
      if (!listeners.delete(onChange) || listeners.size > 0) return;
      feed.listeners.delete(key);
      if (feed.listeners.size > 0) return;
      feed.stop();
      this.#feeds.delete(feedKey);
    };
    return { ready: feed.ready, watch: feed.watch, cancel };
  }
}

class Feed {
  readonly listeners = new Map<string, Set<ChangeListener>>();
  readonly ready: Promise<void>;
  readonly watch: Watch;
  readonly #stop = new AbortController();

  constructor({ client, model }: ObserverContext, resource: Resource, namespace: string) {
    let begin = (): void => {};
    this.ready = new Promise((resolve) => {
      begin = resolve;
    });
    const changed = ({ metadata }: KubeObject): void => {
      const { namespace: within = '', name } = metadata;
      this.#notify(new Set([`${within}/${name}`, `${within}/`, '/']), metadata);
    };
    let wasFailing = false;
    const sink: WatchSink = {
      put: changed,
      remove: changed,
      // Anything may have changed while there was no watch.
      listEnded: () => this.#notifyAllIf(this.watch.synced && !wasFailing),
      stateChanged: (): void => {
        begin();
        this.#notifyAllIf(wasFailing && !this.watch.error);
        wasFailing = this.watch.error !== undefined;
        model.configs.touchAll();
      },
    };
    const { signal } = this.#stop;
    this.watch = new Watch(client, { resolve: () => resource, namespace, changesOnly: true }, sink, signal);
    every(client.clock, POLL_MS, signal, () => this.#notifyAllIf(wasFailing));
    signal.addEventListener('abort', () => begin());
  }

  stop(): void {
    this.#stop.abort();
  }

  #notifyAllIf(condition: boolean): void {
    if (condition) this.#notify(this.listeners.keys());
  }

  #notify(keys: Iterable<string>, changed?: ObjectMeta): void {
    for (const key of keys) for (const listener of this.listeners.get(key) ?? []) listener(changed);
  }
}

import { groupKind, type KubeObject } from '../../api/object.ts';
import type { Client } from '../../kube/client.ts';
import type { Resource } from '../../kube/resource.ts';
import { Watch } from '../../kube/watch.ts';
import type { Scope } from '../../select/scope.ts';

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
  readonly #client: Client;
  readonly #scope: Scope;
  readonly #signal: AbortSignal;
  readonly #onStateChange: () => void;
  readonly #feeds = new Map<string, Feed>();

  constructor(client: Client, scope: Scope, onStateChange: () => void, signal: AbortSignal) {
    this.#client = client;
    this.#scope = scope;
    this.#onStateChange = onStateChange;
    this.#signal = signal;
    signal.addEventListener('abort', () => {
      for (const feed of this.#feeds.values()) feed.stop();
    });
  }

  /** An empty name follows the whole namespace, and an empty namespace with it the whole kind. */
  subscribe(resource: Resource, namespace: string, name: string, onChange: () => void): Subscription {
    const within = this.#scope.namespaces.length > 0 ? namespace : '';
    const feedKey = `${groupKind(resource)} ${resource.apiVersion} ${within}`;
    const feed = this.#feeds.get(feedKey) ?? new Feed(this.#client, resource, within, this.#onStateChange);
    this.#feeds.set(feedKey, feed);
    if (this.#signal.aborted) feed.stop();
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
  readonly listeners = new Map<string, Set<() => void>>();
  readonly ready: Promise<void>;
  readonly watch: Watch;
  readonly #stop = new AbortController();

  constructor(client: Client, resource: Resource, namespace: string, onStateChange: () => void) {
    let begin = (): void => {};
    this.ready = new Promise((resolve) => {
      begin = resolve;
    });
    const changed = ({ metadata }: KubeObject): void => {
      const { namespace: within = '', name } = metadata;
      this.#notify(new Set([`${within}/${name}`, `${within}/`, '/']));
    };
    const sink = {
      put: changed,
      remove: changed,
      // Anything may have changed while there was no watch.
      listEnded: (): void => this.#notify(this.watch.starting ? [] : this.listeners.keys()),
      stateChanged: (): void => {
        begin();
        onStateChange();
      },
    };
    this.watch = new Watch(client, { resolve: () => resource, namespace, changesOnly: true }, sink, this.#stop.signal);
    const poll = setInterval(() => this.#notify(this.watch.error ? this.listeners.keys() : []), POLL_MS).unref();
    this.#stop.signal.addEventListener('abort', () => {
      clearInterval(poll);
      begin();
    });
  }

  stop(): void {
    this.#stop.abort();
  }

  #notify(keys: Iterable<string>): void {
    for (const key of keys) for (const listener of this.listeners.get(key) ?? []) listener();
  }
}

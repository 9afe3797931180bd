import { setMaxListeners } from 'node:events';

/** A signal for each thing that is watched. It aborts when that thing is dropped, or with the parent. */
export class Stops<K> {
  readonly #stops = new Map<K, AbortController>();
  readonly #parent: AbortSignal;

  constructor(parent: AbortSignal) {
    this.#parent = parent;
    parent.addEventListener('abort', () => {
      for (const stop of this.#stops.values()) stop.abort();
    });
  }

  begin(key: K): AbortSignal {
    const stop = new AbortController();
    // Each namespace of WATCH_NAMESPACE has a watch that listens to it.
    setMaxListeners(0, stop.signal);
    this.#stops.set(key, stop);
    if (this.#parent.aborted) stop.abort();
    return stop.signal;
  }

  end(key: K): void {
    this.#stops.get(key)?.abort();
    this.#stops.delete(key);
  }
}

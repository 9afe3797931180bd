const MAX_RECENT = 256;

/**
 * Caches what is worked out from a value that many objects share, such as pooled managedFields. It starts afresh after
 * a number of misses, so that objects that share nothing cost no memory. An LRU cache would keep its keys alive.
 */
export class Recent<K extends object, V> {
  #values = new WeakMap<K, V>();
  #count = 0;

  get(key: K, make: () => V): V {
    let value = this.#values.get(key);
    if (value !== undefined) return value;
    if (++this.#count % MAX_RECENT === 0) this.#values = new WeakMap();
    value = make();
    this.#values.set(key, value);
    return value;
  }
}

const MAX_CHARACTERS = 2 * 1024 * 1024;

/**
 * Shares equal values. Ten thousand copies of one Secret then cost the memory of one.
 * Every object that is read passes through here, and `lru-cache` measured up to a third slower than these two maps.
 */
export class Pool<T> {
  readonly #make: (text: string) => T;
  #values = new Map<string, T>();
  #older = new Map<string, T>();
  #characters = 0;

  constructor(make: (text: string) => T) {
    this.#make = make;
  }

  get(text: string): T {
    let value = this.#values.get(text);
    if (value === undefined) {
      value = this.#older.get(text) ?? this.#make(text);
      // What was not asked for during two generations is dropped, which spares counting references.
      if (this.#characters > MAX_CHARACTERS) {
        this.#older = this.#values;
        this.#values = new Map();
        this.#characters = 0;
      }
      // A pooled text is its own key, or the map would hold a second copy.
      this.#values.set(typeof value === 'string' ? value : text, value);
      this.#characters += text.length + 64;
    }
    return value;
  }
}

const MAX_CHARACTERS = 2 * 1024 * 1024;

/** Shares equal values. Ten thousand copies of one Secret then cost the memory of one. */
export class Pool<T> {
  readonly #make: (text: string) => T;
  readonly #values = new Map<string, T>();
  #characters = 0;

  constructor(make: (text: string) => T) {
    this.#make = make;
  }

  get(text: string): T {
    let value = this.#values.get(text);
    if (value === undefined) {
      // Starting again costs one more copy of what is still in use, and spares counting references.
      if (this.#characters > MAX_CHARACTERS) {
        this.#values.clear();
        this.#characters = 0;
      }
      value = this.#make(text);
      this.#values.set(text, value);
      this.#characters += text.length + 64;
    }
    return value;
  }
}

import { isObject, type JsonObject } from '../api/object.ts';

/** Shorter text turns up in other text by chance. */
export const MIN_SECRET_LENGTH = 4;

/** It repeats the whole Secret. */
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** Functions that only wrap their input, in which it can still be recognised. */
const WRAPPER = /^(n?indent|s?quote|dump|(to|mustTo)(Yaml|Toml|(Pretty|Raw)?Json))$/;

/** Follows the values of Secrets through the functions of one render, to learn each form that must be masked. */
export class SecretTrail {
  /** What functions have made of the values. */
  readonly derived = new Set<string>();
  /** That, the values themselves, and text that wraps either. */
  readonly #known = new Set<string>();
  readonly #read = new Set<JsonObject>();

  /** False, and so free of cost, until a Secret is read. */
  get isInUse(): boolean {
    return this.#known.size > 0;
  }

  /** Takes a source, or the answer to a lookup, of this kind. */
  read(kind: string, answer: JsonObject): void {
    if (kind.toLowerCase() !== 'secret' || this.#read.has(answer)) return;
    this.#read.add(answer);
    for (const { data, stringData, metadata } of (Array.isArray(answer.items) ? answer.items : [answer]).filter(
      isObject,
    )) {
      const applied = isObject(metadata) && isObject(metadata.annotations) && metadata.annotations[LAST_APPLIED];
      const values = [data, stringData].flatMap((map) => (isObject(map) ? Object.values(map) : []));
      for (const value of [...values, applied]) if (typeof value === 'string') this.follow(value);
    }
  }

  is(text: string): boolean {
    return this.#known.has(text);
  }

  /** For an engine that joins strings without calling a function. */
  isIn(text: string): boolean {
    if (this.#known.has(text)) return true;
    for (const known of this.#known) if (known.length >= MIN_SECRET_LENGTH && text.includes(known)) return true;
    return false;
  }

  follow(text: string): void {
    if (text !== '') this.#known.add(text);
  }

  /** The function of this name has made the text of these secret inputs. */
  made(name: string, text: string, inputs: readonly string[]): void {
    this.follow(text);
    const wraps =
      WRAPPER.test(name) || inputs.some((input) => input.length >= MIN_SECRET_LENGTH && text.includes(input));
    if (!wraps && text.length >= MIN_SECRET_LENGTH) this.derived.add(text);
  }
}

import { createHash, randomBytes, randomInt, randomUUID } from 'node:crypto';
import type { Json } from '../api/object.ts';
import { mapStrings, placeholders, type RandomText, type Recipe } from './placeholders.ts';
import { makeSlowValue, type SlowMaker } from './slow-values.ts';

const DIGITS = '0123456789';
const LETTERS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';
const ALPHABETS: Readonly<Record<RandomText, string>> = {
  randAlpha: LETTERS,
  randAlphaNum: LETTERS + DIGITS,
  randAscii: String.fromCharCode(...Array.from({ length: 95 }, (_, i) => 32 + i)),
  randNumeric: DIGITS,
};
/** Masking shorter text would garble a message. */
const MIN_MASKED = 4;

/** The random values of one write. A placeholder gets the same value wherever it stands, and in every attempt. */
export class Filling {
  readonly #values = new Map<string, string>();
  readonly #originals = new Map<string, string>();
  readonly #makeSlow: SlowMaker;

  constructor(makeSlow: SlowMaker = makeSlowValue) {
    this.#makeSlow = makeSlow;
  }

  /** Whether this text needs a key or a hash that has not been made yet. */
  wouldWaitFor(text: string): boolean {
    return placeholders.recipesIn(text).some((recipe) => {
      if (this.#values.has(JSON.stringify(recipe))) return false;
      return (
        recipe.make === 'genPrivateKey' || recipe.make === 'bcrypt' || ('of' in recipe && this.wouldWaitFor(recipe.of))
      );
    });
  }

  /** For when the values are stored in an object. They must not be given to it again if it is made anew. */
  clear(): void {
    this.#values.clear();
    this.#originals.clear();
  }

  async fill<T extends Json>(body: T): Promise<T> {
    await this.#makeAll(JSON.stringify(body));
    return placeholders.substitute(body, (text) => {
      const filled = this.#filled(text);
      this.#originals.set(filled, text);
      return filled;
    });
  }

  /** Puts the placeholders back into the answer to a dry run, whose values mean nothing. */
  unfill<T extends Json>(answer: T): T {
    return mapStrings(answer, (text) => this.#originals.get(text) ?? text) as T;
  }

  /** For the server's refusal, which may quote a value or a line of one. */
  mask<T extends Json>(refusal: T): T {
    const spellings = [...this.#values.values()]
      .flatMap((value) => [value, JSON.stringify(value).slice(1, -1), ...value.split('\n')])
      .filter(({ length }) => length >= MIN_MASKED)
      .sort((a, b) => b.length - a.length);
    const mask = (text: string): string => spellings.reduce((rest, each) => rest.replaceAll(each, '<generated>'), text);
    return mapStrings(refusal, mask) as T;
  }

  async #makeAll(text: string): Promise<void> {
    for (const recipe of placeholders.recipesIn(text)) {
      const key = JSON.stringify(recipe);
      if (this.#values.has(key)) continue;
      const inner = 'of' in recipe ? recipe.of : '';
      await this.#makeAll(inner);
      this.#values.set(key, await make(recipe, Buffer.from(this.#filled(inner), 'latin1'), this.#makeSlow));
    }
  }

  #filled(text: string): string {
    return placeholders.replace(text, (recipe) => this.#values.get(JSON.stringify(recipe)) as string);
  }
}

async function make(recipe: Recipe, input: Buffer, makeSlow: SlowMaker): Promise<string> {
  switch (recipe.make) {
    case 'randBytes':
      return randomBytes(recipe.length).toString('base64');
    case 'randInt':
      return String(randomInt(recipe.min, recipe.max));
    case 'uuidv4':
      return randomUUID();
    case 'genPrivateKey':
      return makeSlow({ make: recipe.make, type: recipe.type });
    case 'bcrypt':
      return makeSlow({ make: recipe.make, password: input.toString() });
    case 'b64enc':
      return input.toString('base64');
    case 'sha256sum':
      return createHash('sha256').update(input).digest('hex');
    case 'number':
      return input.toString();
    default: {
      const alphabet = ALPHABETS[recipe.make];
      return Array.from({ length: recipe.length }, () => alphabet[randomInt(alphabet.length)]).join('');
    }
  }
}

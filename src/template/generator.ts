import type { Placeholders, RandomText, Recipe } from '../generated-values/placeholders.ts';
import { checkSize, TemplateError } from './limits.ts';

export const RANDOM_TEXTS = ['randAlpha', 'randAlphaNum', 'randAscii', 'randNumeric', 'randBytes'] as const;

const KEY_TYPES = ['rsa', 'ecdsa', 'ed25519'];
const MAX_LENGTH = 4096;
const MAX_RANGE = 2 ** 48 - 1;
const MAX_VALUES = 1000;
/** Of keys and hashes, each of which takes up to seconds to make. */
const MAX_COSTLY = 20;

function fail(message: string): never {
  throw new TemplateError('evaluation', message);
}

/** Hands out the placeholders of one run of a template. */
export class Generator {
  readonly #placeholders: Placeholders;
  #count = 0;
  #costly = 0;

  constructor(placeholders: Placeholders) {
    this.#placeholders = placeholders;
  }

  get isInUse(): boolean {
    return this.#count > 0;
  }

  madePartOf(text: string): boolean {
    return this.isInUse && this.#placeholders.areIn(text);
  }

  /** Whatever depends on the characters of a value would be worked out from its placeholder, and so be predictable. */
  refuse(): never {
    return fail(
      'a generated value is not known until its object is created, so it cannot be cut, changed or examined; ' +
        'it can be printed, joined, quoted, and given to b64enc, sha256sum, bcrypt and htpasswd',
    );
  }

  text(make: RandomText | 'randBytes', length: number): string {
    if (!Number.isInteger(length) || length < 1 || length > MAX_LENGTH) {
      fail(`the length must be a whole number from 1 to ${MAX_LENGTH}`);
    }
    return this.#issue({ make, id: this.#next(), length });
  }

  randInt(min: number, max: number): string {
    if (![min, max].every(Number.isSafeInteger) || max <= min || max - min > MAX_RANGE) {
      fail('needs two whole numbers, the second above the first by less than 2^48');
    }
    return this.#issue({ make: 'randInt', id: this.#next(), min, max });
  }

  uuidv4(): string {
    return this.#issue({ make: 'uuidv4', id: this.#next() });
  }

  genPrivateKey(type: string): string {
    if (!KEY_TYPES.includes(type)) fail(`the type must be one of ${KEY_TYPES.join(', ')}`);
    return this.#issue({ make: 'genPrivateKey', id: this.#nextCostly(), type });
  }

  bcrypt(bytes: string): string {
    if (bytes === '') fail('the password is empty');
    return this.#issue({ make: 'bcrypt', id: this.#nextCostly(), of: bytes });
  }

  htpasswd(user: string, bytes: string): string {
    if (/^$|[:\r\n]/.test(user)) fail('the user must not be empty, or hold a colon or a line break');
    return `${user}:${this.bcrypt(bytes)}`;
  }

  /** Puts off a function of a text that holds a placeholder. */
  later(make: 'b64enc' | 'sha256sum', bytes: string): string {
    return this.#issue({ make, of: bytes });
  }

  #issue(recipe: Recipe): string {
    const placeholder = this.#placeholders.of(recipe);
    checkSize(placeholder.length);
    return placeholder;
  }

  #next(): number {
    if (++this.#count > MAX_VALUES) fail(`the template generates more than the limit of ${MAX_VALUES} values`);
    return this.#count;
  }

  #nextCostly(): number {
    if (++this.#costly > MAX_COSTLY) fail(`the template makes more than the limit of ${MAX_COSTLY} keys and hashes`);
    return this.#next();
  }
}

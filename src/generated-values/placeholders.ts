import { randomBytes } from 'node:crypto';
import { isObject, type Json } from '../api/object.ts';

export type RandomText = 'randAlpha' | 'randAlphaNum' | 'randAscii' | 'randNumeric';

/** What a placeholder stands for. An `id` tells two calls apart. `of` is in bytes, and may hold further placeholders. */
export type Recipe =
  | { readonly make: RandomText | 'randBytes'; readonly id: number; readonly length: number }
  | { readonly make: 'randInt'; readonly id: number; readonly min: number; readonly max: number }
  | { readonly make: 'uuidv4'; readonly id: number }
  | { readonly make: 'genPrivateKey'; readonly id: number; readonly type: string }
  | { readonly make: 'bcrypt'; readonly id: number; readonly of: string }
  /** `number` is a randInt that stands unquoted as a whole value. */
  | { readonly make: 'b64enc' | 'sha256sum' | 'number'; readonly of: string };

/**
 * Stands in for random values until they are sent, so that a template gives the same objects each time. A placeholder
 * is one word, which no quoting changes, and spells out its recipe. Its seal keeps a tenant's text from passing for one.
 */
export class Placeholders {
  readonly seal: string;
  readonly #pattern: RegExp;

  constructor(seal: string) {
    this.seal = seal;
    this.#pattern = new RegExp(`${seal}([0-9a-f]+)z`, 'g');
  }

  of(recipe: Recipe): string {
    return `${this.seal}${Buffer.from(JSON.stringify(recipe)).toString('hex')}z`;
  }

  areIn(text: string): boolean {
    return text.includes(this.seal);
  }

  recipesIn(text: string): Recipe[] {
    return Array.from(text.matchAll(this.#pattern), ([, hex = '']) => recipeIn(hex));
  }

  replace(text: string, valueFor: (recipe: Recipe) => string): string {
    return text.replace(this.#pattern, (_, hex: string) => valueFor(recipeIn(hex)));
  }

  /** For messages, which may quote only the start of one. */
  mask(message: string): string {
    return message.replace(new RegExp(`${this.seal}[0-9a-f]*z?`, 'g'), '<generated>');
  }

  /** Base64 that keeps the placeholders in the text alive. */
  base64(text: string): string {
    const bytes = Buffer.from(text);
    return this.areIn(text) ? this.of({ make: 'b64enc', of: bytes.toString('latin1') }) : bytes.toString('base64');
  }

  /** The text as people are shown it, which is the same in every process. */
  shown(text: string): string {
    return this.replace(text, (recipe) => {
      if (recipe.make === 'b64enc') return Buffer.from(this.shown(recipe.of), 'latin1').toString('base64');
      if (recipe.make === 'number') return '0';
      return 'id' in recipe ? `generated-${recipe.make}-${recipe.id}` : `generated-${recipe.make}`;
    });
  }

  /** The value with each string that holds a placeholder changed, and made a number where that is what it stands for. */
  substitute<T extends Json>(value: T, change: (text: string) => string): T {
    return mapStrings(value, (text) => {
      if (!this.areIn(text)) return text;
      return this.recipesIn(text)[0]?.make === 'number' ? Number(change(text)) : change(text);
    }) as T;
  }
}

/** This process's. The seal is never stored, so a placeholder must not be either. */
export const placeholders = new Placeholders(`g${randomBytes(16).toString('hex')}`);

function recipeIn(hex: string): Recipe {
  return JSON.parse(Buffer.from(hex, 'hex').toString());
}

export function mapStrings(value: Json, change: (text: string) => Json): Json {
  if (typeof value === 'string') return change(value);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapStrings(item as Json, change)]));
}

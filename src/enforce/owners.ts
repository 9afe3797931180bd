import { isObject, type Json, type JsonObject, own } from '../api/object.ts';

/** One entry of managedFields. */
export interface Manager {
  readonly manager: string;
  readonly operation?: string | undefined;
  readonly subresource?: string | undefined;
  readonly fields: JsonObject;
}

/** Steps as managedFields writes them: `f:name`, `k:{"name":"web"}` or `v:"value"`. */
export type FieldPath = readonly string[];

export function indexOfApplier(managers: readonly Manager[], name: string): number {
  return managers.findIndex(
    ({ manager, operation, subresource }) => manager === name && operation === 'Apply' && !subresource,
  );
}

/** The key under which a set holds a step. Go escapes the JSON in a key differently. */
export function keyIn(set: JsonObject, step: string): string {
  if (step.startsWith('f:') || Object.hasOwn(set, step)) return step;
  const respelt = (key: string): string => key.slice(0, 2) + JSON.stringify(JSON.parse(key.slice(2)));
  return Object.keys(set).find((key) => key.includes('\\u') && key[0] === step[0] && respelt(key) === step) ?? step;
}

/** Who owns one place in an object, walked alongside it. managedFields also shows how the server merges that place. */
export class Owners {
  readonly #managers: readonly Manager[];
  readonly #ourIndex: number;
  readonly #sets: readonly (JsonObject | undefined)[];

  private constructor(managers: readonly Manager[], ourIndex: number, sets: readonly (JsonObject | undefined)[]) {
    this.#managers = managers;
    this.#ourIndex = ourIndex;
    this.#sets = sets;
  }

  static of(managers: readonly Manager[], ourName: string): Owners {
    const sets = managers.map(({ fields }) => fields);
    return new Owners(managers, indexOfApplier(managers, ourName), sets);
  }

  at(step: string): Owners {
    const sets = this.#sets.map((set) => set && (own(set, keyIn(set, step)) as JsonObject | undefined));
    return new Owners(this.#managers, this.#ourIndex, sets);
  }

  /** We own this place or something in it. */
  get ours(): boolean {
    return this.#sets[this.#ourIndex] !== undefined;
  }

  get others(): string[] {
    return this.#managers.filter((_, i) => i !== this.#ourIndex && this.#sets[i]).map(({ manager }) => manager);
  }

  /** Owned, and never in parts: a scalar, or a map or list that the server replaces whole. */
  get atomic(): boolean {
    return this.#sets.some((set) => set) && this.#sets.every((set) => !set || Object.keys(set).length === 0);
  }

  /** The fields that tell a list's items apart: none for a set of scalars, undefined for a list that is one value. */
  get listKeys(): string[] | undefined {
    const steps = this.#sets.flatMap((set) => Object.keys(set ?? {}));
    const keyed = steps.filter((step) => step.startsWith('k:'));
    if (keyed.length > 0) return [...new Set(keyed.flatMap((step) => Object.keys(JSON.parse(step.slice(2)))))].sort();
    return steps.some((step) => step.startsWith('v:')) ? [] : undefined;
  }
}

export function itemStep(item: Json, listKeys: readonly string[]): string {
  if (listKeys.length === 0 || !isObject(item)) return `v:${JSON.stringify(item)}`;
  return `k:${JSON.stringify(Object.fromEntries(listKeys.map((key) => [key, own(item, key)])))}`;
}

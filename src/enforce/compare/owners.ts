import { isObject, type Json, type JsonObject, own, sameJson } from '../../api/object.ts';
import { Recent } from '../recent.ts';

/** One entry of managedFields. */
export interface Manager {
  readonly manager: string;
  readonly operation?: string | undefined;
  readonly apiVersion?: string | undefined;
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

/** Only for a manager that has never applied. */
export function indexOfPoster(managers: readonly Manager[], name: string): number {
  return managers.findIndex(({ manager, subresource }) => manager === name && !subresource);
}

/** Go escapes the JSON in a key differently. */
export function stepOf(key: string): string {
  return key.startsWith('f:') || !key.includes('\\u')
    ? key
    : key.slice(0, 2) + JSON.stringify(JSON.parse(key.slice(2)));
}

const escapedKeys = new WeakMap<JsonObject, ReadonlyMap<string, string>>();

/** The key under which a set holds a step. The set may lose keys between calls, and gain those that this gives. */
export function keyIn(set: JsonObject, step: string): string {
  if (step.startsWith('f:') || Object.hasOwn(set, step)) return step;
  const escaped =
    escapedKeys.get(set) ??
    new Map(Object.keys(set).flatMap((key) => (stepOf(key) === key ? [] : [[stepOf(key), key]])));
  escapedKeys.set(set, escaped);
  const key = escaped.get(step);
  return key !== undefined && Object.hasOwn(set, key) ? key : step;
}

/** All that either set owns. An empty set owns its own place, which one with parts says by the key `.`. */
export function union(a: JsonObject | undefined, b: JsonObject): JsonObject {
  if (!a || sameJson(a, b)) return b;
  const partsOf = (set: JsonObject): JsonObject => (Object.keys(set).length > 0 ? set : { '.': {} });
  const all = { ...partsOf(a) };
  for (const [key, below] of Object.entries(partsOf(b)))
    all[key] = union(all[key] as JsonObject | undefined, below as JsonObject);
  return all;
}

/** In characters of JSON. Owners take many times that room, and a tenant can add any number of keys. */
const MAX_KEPT = 2048;

/** What one manager owns at a place. */
interface Share {
  readonly manager: string;
  readonly isOurs: boolean;
  readonly set: JsonObject;
}

/** Who owns one place in an object, walked alongside it. managedFields also shows how the server merges that place. */
export class Owners {
  static readonly #NOBODY = new Owners([]);
  /** By the index of our entry. Null for managedFields that are too large to keep. */
  static readonly #recent = new Recent<readonly Manager[], Map<number, Owners> | null>();
  readonly #shares: Share[];
  /** Made in one pass, since an object may have as many managers as keys. */
  #below: Map<string, Owners> | undefined;

  private constructor(shares: Share[]) {
    this.#shares = shares;
  }

  /** Our fields are those that we applied, or else, in an object that we have only `posted`, those that we set. */
  static of(managers: readonly Manager[], ourName: string, posted = false): Owners {
    const ourIndex = posted ? indexOfPoster(managers, ourName) : indexOfApplier(managers, ourName);
    const made = Owners.#recent.get(managers, () => (JSON.stringify(managers).length > MAX_KEPT ? null : new Map()));
    const owners =
      made?.get(ourIndex) ??
      new Owners(managers.map(({ manager, fields }, i) => ({ manager, isOurs: i === ourIndex, set: fields })));
    made?.set(ourIndex, owners);
    return owners;
  }

  at(step: string): Owners {
    this.#below ??= this.#children();
    return this.#below.get(step) ?? Owners.#NOBODY;
  }

  #children(): Map<string, Owners> {
    const children = new Map<string, Owners>();
    for (const { manager, isOurs, set } of this.#shares) {
      for (const key of Object.keys(set)) {
        const step = stepOf(key);
        const share = { manager, isOurs, set: set[key] as JsonObject };
        const child = children.get(step);
        if (child) child.#shares.push(share);
        else children.set(step, new Owners([share]));
      }
    }
    return children;
  }

  /** We own this place or something in it. */
  get ours(): boolean {
    return this.#shares.some(({ isOurs }) => isOurs);
  }

  get others(): string[] {
    return this.#shares.filter(({ isOurs }) => !isOurs).map(({ manager }) => manager);
  }

  /** Owned, and never in parts: a scalar, or a map or list that the server replaces whole. */
  get atomic(): boolean {
    return this.#shares.length > 0 && this.#shares.every(({ set }) => Object.keys(set).length === 0);
  }

  /** The fields that tell a list's items apart: none for a set of scalars, undefined for a list that is one value. */
  get listKeys(): string[] | undefined {
    const steps = this.#shares.flatMap(({ set }) => Object.keys(set));
    const keyed = steps.filter((step) => step.startsWith('k:'));
    if (keyed.length > 0) return [...new Set(keyed.flatMap((step) => Object.keys(JSON.parse(step.slice(2)))))].sort();
    return steps.some((step) => step.startsWith('v:')) ? [] : undefined;
  }
}

export function itemStep(item: Json, listKeys: readonly string[]): string {
  if (listKeys.length === 0 || !isObject(item)) return `v:${JSON.stringify(item)}`;
  return `k:${JSON.stringify(Object.fromEntries(listKeys.map((key) => [key, own(item, key)])))}`;
}

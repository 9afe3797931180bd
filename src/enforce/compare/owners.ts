import type { Json, JsonObject } from '../../api/object.ts';
import { Recent } from '../recent.ts';
import { setKey, unescaped } from './field-sets.ts';
import { storedStep } from './list-items.ts';
import { type Place, type PlaceStep, stepInto } from './places.ts';

/** One entry of managedFields. */
export interface Manager {
  readonly manager: string;
  readonly operation?: string | undefined;
  readonly apiVersion?: string | undefined;
  readonly subresource?: string | undefined;
  readonly fields: JsonObject;
}

export function indexOfApplier(managers: readonly Manager[], name: string): number {
  return managers.findIndex(
    ({ manager, operation, subresource }) => manager === name && operation === 'Apply' && !subresource,
  );
}

/** Only for a manager that has never applied. */
export function indexOfPoster(managers: readonly Manager[], name: string): number {
  return managers.findIndex(({ manager, subresource }) => manager === name && !subresource);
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
  #fields: Map<string, Owners> | undefined;
  #items: Map<string, Owners> | undefined;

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

  /** An item must be named as the server tracks it: see `trackedStep`. */
  at(step: PlaceStep): Owners {
    if (typeof step === 'string') {
      this.#fields ??= this.#children((key) => (key.startsWith('f:') ? key.slice(2) : undefined));
      return this.#fields.get(step) ?? Owners.#NOBODY;
    }
    this.#items ??= this.#children(unescaped);
    return this.#items.get(setKey(step)) ?? Owners.#NOBODY;
  }

  #children(nameOf: (key: string) => string | undefined): Map<string, Owners> {
    const children = new Map<string, Owners>();
    for (const { manager, isOurs, set } of this.#shares) {
      for (const key of Object.keys(set)) {
        const name = nameOf(key);
        if (name === undefined) continue;
        const share = { manager, isOurs, set: set[key] as JsonObject };
        const child = children.get(name);
        if (child) child.#shares.push(share);
        else children.set(name, new Owners([share]));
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

/** An object, and who owns its fields. */
export interface Owned {
  readonly content: JsonObject;
  readonly owners: Owners;
}

/** The step as the server tracks it. That may be by other keys than a declared item is known by. */
export function trackedStep(above: Owners, step: PlaceStep, found: Json | undefined): PlaceStep {
  return typeof step === 'string' ? step : storedStep(found ?? null, above.listKeys ?? []);
}

export function ownersAt(root: Json, owners: Owners, place: Place): Owners {
  let value: Json | undefined = root;
  return place.reduce((above, step) => {
    value = stepInto(value, step);
    return above.at(trackedStep(above, step, value));
  }, owners);
}

/** What the server tracks ownership of for this place: the place itself, or a list or map around it that is owned whole. */
export function ownerOf(
  root: Json,
  rootOwners: Owners,
  place: Place,
): { place: Place; tracked: Place; owners: Owners } {
  const tracked: PlaceStep[] = [];
  let [value, owners]: [Json | undefined, Owners] = [root, rootOwners];
  for (const step of place) {
    if (owners.atomic) break;
    value = stepInto(value, step);
    const next = trackedStep(owners, step, value);
    tracked.push(next);
    owners = owners.at(next);
  }
  return { place: place.slice(0, tracked.length), tracked, owners };
}

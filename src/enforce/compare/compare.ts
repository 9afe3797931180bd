import { FIELD_MANAGER, MARKER_PREFIX, UPSTREAM_FIELD_MANAGER } from '../../api/markers.ts';
import { isObject, type Json, type JsonObject, own, sameJson } from '../../api/object.ts';
import { digest } from '../records/digest.ts';
import { isPostedEmpty } from '../requests/creation.ts';
import { heldValue, keepsExtraItem } from '../requests/held-value.ts';
import { contentOf, type Live } from '../snapshot.ts';
import { isOnlyPosted, ownersOf, type Target } from '../target.ts';
import { matchItems, storedStep } from './list-items.ts';
import { type Owned, type Owners, ownerOf } from './owners.ts';
import type { Path } from './paths.ts';
import { type Place, type PlaceStep, placeId, positionsOf, valueAt } from './places.ts';
import type { Rules } from './rules.ts';
import { isAssignedLater, makesHeadless, voidsObject } from './whole.ts';

type Change =
  | { readonly kind: 'set'; readonly value: Json }
  | { readonly kind: 'remove' }
  /** A keyed list lacks an item or is out of order. */
  | { readonly kind: 'arrange'; readonly items: readonly ({ readonly index: number } | { readonly value: Json })[] }
  /** The value is right but not ours, so dropping it from the template would not remove it. */
  | { readonly kind: 'claim' };

export type Difference = Change & {
  readonly place: Place;
  /** The place in the live object. */
  readonly path: Path;
  readonly found: Json | undefined;
  readonly ours: boolean;
  /** The other field managers that own it. */
  readonly others: readonly string[];
};

/** Where the live object is not as the target holds it. The server's own defaults show too; see `baseline.ts`. */
export function differences(target: Target, live: Live): Difference[] {
  const walk = new Walk(target, live);
  walk.map(target.content, contentOf(live), target.rules, ownersOf(target, live));
  return walk.found;
}

/** A value that is declared for one place. */
export interface DeclaredValue {
  readonly place: Place;
  /** Absent for a frame: a map, a list or a keyed item that is only there to hold other fields. */
  readonly value?: Json | undefined;
}

export type ValueDifference = Difference & { readonly kind: 'set' };

/** As `differences`, for one place alone, which is how a patch holds its fields. Undefined if it is as declared. */
export function differenceAt({ content, owners }: Owned, declared: DeclaredValue): ValueDifference | undefined {
  const { place, value } = declared;
  const found = valueAt(content, place);
  const isMet = needsOnlyPresence(declared) ? found !== undefined : value === undefined || sameJson(found, value);
  if (isMet) return undefined;
  const { others } = ownerOf(content, owners, place).owners;
  return { kind: 'set', value: value ?? {}, place, path: positionsOf(content, place), found, ours: false, others };
}

/** An item, or an empty map such as `emptyDir: {}`, only has to be there. */
export function needsOnlyPresence({ place, value }: DeclaredValue): boolean {
  return typeof place.at(-1) !== 'string' || isObject(value);
}

/** Changes what a user sees, as against our markers and field ownership. */
export function isVisible({ kind, path }: Difference): boolean {
  return kind !== 'claim' && !(path[0] === 'metadata' && String(path[2]).startsWith(MARKER_PREFIX));
}

export function fingerprint(difference: Difference): string {
  const { kind, place, found } = difference;
  const wanted = kind === 'set' ? difference.value : kind === 'arrange' ? difference.items : null;
  return digest(placeId(place) + JSON.stringify([kind, wanted, kind === 'arrange' ? null : found]));
}

/**
 * The server keeps ten updaters, and folds the oldest into one entry with no name. That would be our POST, which a
 * protected object must not lose. An applier is never folded, so well before then the object is applied.
 */
const MANY_MANAGERS = 7;

class Walk {
  readonly found: Difference[] = [];
  readonly #target: Target;
  readonly #ownsDefaults: boolean;
  readonly #mustApply: boolean;
  readonly #manager: string;
  readonly #mayCarryKeys: boolean;
  readonly #path: (string | number)[] = [];
  readonly #place: PlaceStep[] = [];

  constructor(target: Target, live: Live) {
    this.#target = target;
    this.#ownsDefaults = target.posted === 'same fields' && isOnlyPosted(target, live);
    this.#mustApply = live.managers.length >= MANY_MANAGERS && isOnlyPosted(target, live);
    this.#manager = target.manager;
    this.#mayCarryKeys = target.posted === undefined;
  }

  map(desired: JsonObject, live: JsonObject, rules: Rules, owners: Owners): void {
    const undeclared = Object.keys(live).filter((key) => !Object.hasOwn(desired, key));
    for (const key of [...Object.keys(desired), ...undeclared]) {
      const below = rules.at(key);
      if (below.ignored) continue;
      this.#enter(key, key);
      const value = own(desired, key);
      if (value === undefined) this.#undeclared(own(live, key) ?? null, below, owners.at(key));
      else this.#declared(value, own(live, key), below, owners.at(key));
      this.#leave();
    }
  }

  #declared(desired: Json, live: Json | undefined, rules: Rules, owners: Owners): void {
    const listKeys = Array.isArray(desired) && Array.isArray(live) ? owners.listKeys : undefined;
    if (listKeys) {
      this.#keyedList(desired as Json[], live as Json[], listKeys, rules, owners);
    } else if (isObject(desired) && isObject(live) && !this.#isAtomicMap(live, owners)) {
      this.map(desired, live, rules, owners);
    } else {
      const value = heldValue(desired, live, rules, undefined);
      // The server leaves out an empty list.
      if (value === undefined || ((live ?? null) === null && Array.isArray(value) && value.length === 0)) return;
      if (!sameJson(value, live)) this.#note({ kind: 'set', value }, live, owners);
      else if (!owners.ours || this.#mustApply) this.#note({ kind: 'claim' }, live, owners);
    }
  }

  #keyedList(desired: Json[], live: Json[], keys: string[], rules: Rules, owners: Owners): void {
    const matches = matchItems(desired, live, keys, rules);
    const positions = new Map(matches.map((index, position) => [index, position]));
    live.forEach((item, index) => {
      const position = positions.get(index) ?? -1;
      if (position < 0 ? keepsExtraItem(rules, index, desired.length) : rules.at(position).ignored) return;
      const step = storedStep(item, keys);
      this.#enter(index, step);
      if (position < 0) this.#note({ kind: 'remove' }, item, owners.at(step));
      else this.#declared(desired[position] as Json, item, rules.at(position), owners.at(step));
      this.#leave();
    });
    const items = matches.flatMap((index, i): ({ index: number } | { value: Json })[] => {
      if (index >= 0) return [{ index }];
      return rules.at(i).ignored ? [] : [{ value: desired[i] as Json }];
    });
    const present = matches.filter((index) => index >= 0);
    const inOrder = present.every((index, i) => index > (present[i - 1] ?? -1));
    if (items.length > present.length || (!inOrder && !rules.at(desired.length).ignored)) {
      this.#note({ kind: 'arrange', items }, live, owners);
    }
  }

  /** Goes if the template once declared it, which our owning it shows, or if nothing undeclared may stay. */
  #undeclared(live: Json, rules: Rules, owners: Owners): void {
    const purge = rules.verdict === 'absent' || (this.#mayNotStay(live) && rules.verdict === 'enforced');
    const wasDeclared = this.#wasDeclared(owners) && !(owners.atomic && isPostedEmpty(this.#path));
    // Whoever posted the object also owns its defaults, and a part left behind, such as half a probe, is invalid.
    const allOurs = wasDeclared && owners.others.every((manager) => this.#hasPosted(manager));
    const start = this.found.length;
    if (rules.uniform && (purge || allOurs || (wasDeclared && owners.atomic))) {
      this.#note({ kind: 'remove' }, live, owners);
    } else if (isObject(live) && !this.#isAtomicMap(live, owners)) {
      if (wasDeclared || !rules.uniform) this.map({}, live, rules, owners);
      this.#removeIfEmptied(start, live, rules, owners);
    } else if (owners.listKeys && Array.isArray(live)) {
      this.#undeclaredItems(live, owners.listKeys, purge, rules, owners);
      this.#removeIfEmptied(start, live, rules, owners);
    } else if ((purge || wasDeclared) && rules.verdict !== 'excluded') {
      const value = heldValue(undefined, live, rules, undefined);
      if (!sameJson(value, live))
        this.#note(value === undefined ? { kind: 'remove' } : { kind: 'set', value }, live, owners);
    }
  }

  /** A map or a list that has lost all its parts since `start` goes whole, or an apply would leave a null in its place. */
  #removeIfEmptied(start: number, live: Json, rules: Rules, owners: Owners): void {
    if (!rules.uniform || this.#path.length < 2 || this.found.length === start) return;
    const depth = this.#path.length + 1;
    const removed = this.found.slice(start).filter(({ kind, path }) => kind === 'remove' && path.length === depth);
    if (removed.length < Object.keys(live ?? {}).length) return;
    this.found.length = start;
    this.#note({ kind: 'remove' }, live, owners);
  }

  /** Whether an undeclared field must go, whoever wrote it. */
  #mayNotStay(live: Json): boolean {
    const { exact, identity, content } = this.#target;
    if (makesHeadless(this.#path, live) && identity.startsWith('Service/'))
      return (exact || this.#manager === FIELD_MANAGER) && !(isObject(content.spec) && content.spec.clusterIPs);
    return exact ? !isAssignedLater(identity, this.#path) : voidsObject(identity, this.#path, live, content);
  }

  #undeclaredItems(live: Json[], keys: string[], purge: boolean, rules: Rules, owners: Owners): void {
    live.forEach((item, index) => {
      const step = storedStep(item, keys);
      if (keepsExtraItem(rules, index, 0) || !(purge || this.#wasDeclared(owners.at(step)))) return;
      this.#enter(index, step);
      this.#note({ kind: 'remove' }, item, owners.at(step));
      this.#leave();
    });
  }

  /** Of a field that is not declared now. */
  #wasDeclared({ ours }: Owners): boolean {
    return ours && !this.#ownsDefaults;
  }

  /** Whether all that this manager owns here came with the object's creation. A replacement brings others' keys along. */
  #hasPosted(manager: string): boolean {
    const isCarried = this.#mayCarryKeys && (this.#path[0] === 'data' || this.#path[0] === 'binaryData');
    return manager === UPSTREAM_FIELD_MANAGER || (manager === this.#manager && !isCarried);
  }

  /** Labels look atomic while nobody owns any of them. */
  #isAtomicMap(live: JsonObject, owners: Owners): boolean {
    const withinMetadata = this.#path[0] === 'metadata' && this.#path.length <= 2;
    return !withinMetadata && owners.atomic && Object.keys(live).length > 0;
  }

  #enter(position: string | number, step: PlaceStep): void {
    this.#path.push(position);
    this.#place.push(step);
  }

  #leave(): void {
    this.#path.pop();
    this.#place.pop();
  }

  #note(change: Change, found: Json | undefined, { ours, others }: Owners): void {
    this.found.push({ path: this.#path.slice(), place: this.#place.slice(), found, ours, others, ...change });
  }
}

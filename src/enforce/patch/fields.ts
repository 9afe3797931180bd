import { MARKER_PREFIX } from '../../api/markers.ts';
import { isObject, type Json, type JsonObject, own } from '../../api/object.ts';
import { spelling } from '../compare/list-items.ts';
import type { Owners } from '../compare/owners.ts';
import type { Content } from '../snapshot.ts';
import { keysIn, ownersInside, type Place, placeId, stepInto } from './places.ts';

/** One thing that a patch declares. */
export interface Field {
  readonly place: Place;
  readonly id: string;
  /** Absent for a frame: a map, a list or a keyed item that is only there to hold other fields. */
  readonly value?: Json | undefined;
}

export interface Declared {
  /** Each frame comes before what is in it. */
  readonly fields: readonly Field[];
  /** Where the object has a value of another type than the map or list that the patch adds to. */
  readonly misfits: readonly Place[];
}

/** For a list that no field manager owns yet, since only ownership shows a list's keys. */
const USUAL_KEYS: Readonly<Record<string, readonly string[]>> = {
  containers: ['name'],
  initContainers: ['name'],
  env: ['name'],
  volumes: ['name'],
  volumeMounts: ['mountPath'],
};

/** With a name, these tell apart two items that have the same one, such as a User and a Group. */
const IDENTITY = ['name', 'namespace', 'kind', 'apiGroup', 'group'];

/** Takes a rendered patch apart into its fields. The live object only shows how its lists tell items apart. */
export function declaredBy(desired: Content, live: JsonObject, rootOwners: Owners): Declared {
  const fields: Field[] = [];
  const misfits: Place[] = [];
  const add = (place: Place, value?: Json): unknown => fields.push({ place, id: placeId(place), value });

  const enter = (place: Place, step: Place[number], value: Json | undefined, found: Found): void => {
    const below = stepInto(found.value, step) ?? undefined;
    visit([...place, step], value, { value: below, owners: ownersInside(found.owners, step, below) });
  };
  const visit = (place: Place, value: Json | undefined, found: Found): void => {
    const last = place.at(-1);
    if (value === undefined || value === null || isLeftOut(place, value)) return;
    const isFrame = typeof value === 'object' && (Object.keys(value).length > 0 || typeof last !== 'string');
    if (typeof value === 'object' && found.value !== undefined && !isSameType(value, found.value)) misfits.push(place);
    else if (!isFrame) add(place, value);
    else if (Array.isArray(value)) visitList(place, value, found);
    else {
      if (!isAlwaysThere(place)) add(place);
      const keys = keysIn(place);
      for (const key of Object.keys(value)) if (!keys.includes(key)) enter(place, key, own(value, key), found);
    }
  };
  const visitList = (place: Place, items: readonly Json[], found: Found): void => {
    add(place);
    const { listKeys, atomic } = found.owners;
    const name = String(place.at(-1));
    const keys = listKeys ?? (atomic ? undefined : own(USUAL_KEYS, name));
    const itemKeys = keys ? items.map((item) => keyOf(item, keys)) : naturalKeys(name, items);
    for (const [i, item] of items.entries()) {
      const key = itemKeys[i];
      if (key) enter(place, { key }, item, found);
      else add([...place, { item }], item);
    }
  };
  visit([], desired, { value: live, owners: rootOwners });
  return { fields, misfits };
}

interface Found {
  readonly value: Json | undefined;
  readonly owners: Owners;
}

function keyOf(item: Json, keys: readonly string[]): JsonObject | undefined {
  if (!isObject(item) || !keys.some((key) => own(item, key) !== undefined)) return undefined;
  const valueFor = (key: string): Json | undefined => own(item, key) ?? (key === 'protocol' ? 'TCP' : undefined);
  return Object.fromEntries(keys.flatMap((key) => (valueFor(key) === undefined ? [] : [[key, valueFor(key)]])));
}

/** In a list without schema keys, an item is known by its name, and a taint by its key and effect. */
function naturalKeys(list: string, items: readonly Json[]): (JsonObject | undefined)[] {
  if (list === 'taints') return items.map((item) => keyOf(item, ['key', 'effect']));
  // An item that is nothing but a reference, as a subject is, has no fields to hold.
  const isNamed = (item: Json): boolean =>
    isObject(item) && typeof item.name === 'string' && Object.keys(item).some((key) => !IDENTITY.includes(key));
  const keys = items.map((item) => (isNamed(item) ? keyOf(item, IDENTITY) : undefined));
  const names = keys.flatMap((key) => (key ? spelling(key) : []));
  // A template that gives two items one name shows that names are not keys here.
  return new Set(names).size === names.length ? keys : [];
}

function isSameType(value: Json, found: Json): boolean {
  return Array.isArray(value) ? Array.isArray(found) : isObject(found);
}

function isAlwaysThere([first, second, ...rest]: Place): boolean {
  const isMap = second === undefined || second === 'labels' || second === 'annotations';
  return first === undefined || (first === 'metadata' && isMap && rest.length === 0);
}

/** A template that copies all labels of an object copies our markers too. */
function isLeftOut(place: Place, value: Json): boolean {
  const isEmpty = typeof value === 'object' && Object.keys(value ?? {}).length === 0;
  if (place[0] === 'status' || (isEmpty && (Array.isArray(value) || isAlwaysThere(place)))) return true;
  return place[0] === 'metadata' && typeof place[2] === 'string' && place[2].startsWith(MARKER_PREFIX);
}

/** An item, or an empty map such as `emptyDir: {}`, only has to be there. */
export function needsOnlyPresence({ place, value }: Field): boolean {
  return typeof place.at(-1) !== 'string' || isObject(value);
}

import { isObject, type Json, type JsonObject, own, sameJson } from '../../api/object.ts';
import { isStoredAs } from './respelling.ts';
import type { Rules } from './rules.ts';

// Which item of a list is which, for templates and patches alike.

/** Into a list: to the item with these keys, or to the item that is this whole value. */
export type ItemStep = { readonly key: JsonObject } | { readonly item: Json };

/** What managedFields show of a list: see `Owners`. */
interface ListShape {
  readonly listKeys: readonly string[] | undefined;
  readonly atomic: boolean;
}

/** What the server gives a key that an item leaves out. A custom resource's keys may have other defaults. */
const KEY_DEFAULTS: Readonly<Record<string, Json>> = { protocol: 'TCP' };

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

export function itemOf(step: ItemStep): Json {
  return 'key' in step ? step.key : step.item;
}

/** Those of these fields that the item has, in their order. */
export function keyFieldsOf(item: JsonObject, keys: readonly string[]): JsonObject {
  return Object.fromEntries(keys.filter((key) => own(item, key) !== undefined).map((key) => [key, item[key]]));
}

/** The step by which the server tracks a stored item. */
export function storedStep(item: Json, listKeys: readonly string[]): ItemStep {
  return listKeys.length > 0 && isObject(item) ? { key: keyFieldsOf(item, listKeys) } : { item };
}

/** The step to each of the items that are declared for the list of this name. */
export function declaredSteps(list: string, items: readonly Json[], { listKeys, atomic }: ListShape): ItemStep[] {
  const keys = listKeys ?? (atomic ? undefined : own(USUAL_KEYS, list));
  const itemKeys = keys ? items.map((item) => declaredKey(item, keys)) : naturalKeys(list, items);
  return items.map((item, i) => (itemKeys[i] ? { key: itemKeys[i] } : { item }));
}

function declaredKey(item: Json, keys: readonly string[]): JsonObject | undefined {
  if (!isObject(item) || !keys.some((key) => own(item, key) !== undefined)) return undefined;
  const values = keys.map((key) => [key, keyValue(item, key)]);
  return Object.fromEntries(values.filter(([, value]) => value !== undefined));
}

/** In a list without schema keys, an item is known by its name, and a taint by its key and effect. */
function naturalKeys(list: string, items: readonly Json[]): (JsonObject | undefined)[] {
  if (list === 'taints') return items.map((item) => declaredKey(item, ['key', 'effect']));
  // An item that is nothing but a reference, as a subject is, has no fields to hold.
  const isNamed = (item: Json): boolean =>
    isObject(item) && typeof item.name === 'string' && Object.keys(item).some((key) => !IDENTITY.includes(key));
  const keys = items.map((item) => (isNamed(item) ? declaredKey(item, IDENTITY) : undefined));
  const names = keys.flatMap((key) => (key ? spelling(key) : []));
  // A template that gives two items one name shows that names are not keys here.
  return new Set(names).size === names.length ? keys : [];
}

function keyValue(item: JsonObject, key: string): Json | undefined {
  return own(item, key) ?? own(KEY_DEFAULTS, key);
}

export function hasKey(item: Json, key: JsonObject): boolean {
  return isObject(item) && Object.keys(key).every((name) => isStoredAs(key[name], keyValue(item, name)));
}

/** The first with the key. Without one, the smallest that holds all of the item, since the server adds defaults. */
export function indexOfItem(list: readonly Json[], step: ItemStep): number {
  if ('key' in step) return list.findIndex((item) => hasKey(item, step.key));
  const matches = list.flatMap((item, index) => (isStoredAs(step.item, item) ? index : []));
  const size = (index: number): number => JSON.stringify(list[index]).length;
  return matches.reduce((best, index) => (size(index) < size(best) ? index : best), matches[0] ?? -1);
}

/** The declared item that a stored one may have come from, if the server filled in the keys which it leaves out. */
export function itemWithDefaults(declared: readonly Json[], key: JsonObject): Json | undefined {
  const fits = (item: JsonObject, name: string): boolean => sameJson(own(item, name) ?? key[name], key[name]);
  return declared.find((item) => isObject(item) && Object.keys(key).every((name) => fits(item, name)));
}

/** For each declared item, the index of the live item that is the same one, or -1. */
export function matchItems(
  desired: readonly Json[],
  live: readonly Json[],
  keys: readonly string[],
  rules: Rules,
): number[] {
  const taken = new Set<number>();
  const take = (index: number): number => {
    if (index >= 0) taken.add(index);
    return index;
  };
  const candidates = finder(live, keys);
  const byKey = desired.map((item) => {
    const indexes = candidates(item);
    while (taken.has(indexes.at(-1) ?? -1)) indexes.pop();
    return take(indexes.pop() ?? -1);
  });
  // An excluded key may have been changed, and then only the position tells which item it is.
  return byKey.map((found, i) => {
    const keyMayDiffer = (): boolean => rules.at(i).ignored || keys.some((key) => rules.at(i).at(key).ignored);
    return found < 0 && i < live.length && !taken.has(i) && keyMayDiffer() ? take(i) : found;
  });
}

/**
 * Gives the indexes of the live items that a declared one may be, last first. A key left to its default matches
 * anything, so the live items are indexed once for each set of keys that the template declares.
 */
function finder(live: readonly Json[], keys: readonly string[]): (desired: Json) => number[] {
  const indexes = new Map<string, Map<string | undefined, number[]>>();
  return (desired) => {
    const declared =
      keys.length > 0 && isObject(desired) ? keys.filter((key) => own(desired, key) !== undefined) : undefined;
    // A port's default protocol is known to be TCP.
    const isTcp = keys.includes('protocol') && !declared?.includes('protocol');
    const nameOf = (item: Json): string | undefined => {
      if (!declared) return spelling(item);
      if (!isObject(item) || (isTcp && (item.protocol === 'UDP' || item.protocol === 'SCTP'))) return undefined;
      return declared.map((key) => spelling(own(item, key))).join();
    };
    const id = spelling(declared);
    const index = indexes.get(id) ?? indexBy(live, nameOf);
    indexes.set(id, index);
    return index.get(nameOf(desired)) ?? [];
  };
}

function indexBy(
  items: readonly Json[],
  nameOf: (item: Json) => string | undefined,
): Map<string | undefined, number[]> {
  const index = new Map<string | undefined, number[]>();
  for (let i = items.length - 1; i >= 0; i--) {
    const name = nameOf(items[i] as Json);
    if (!index.get(name)?.push(i)) index.set(name, [i]);
  }
  return index;
}

/** Equal for equal values, whatever the order of their keys. */
export function spelling(value: Json | undefined): string {
  if (Array.isArray(value)) return `[${value.map(spelling)}]`;
  if (!isObject(value)) return JSON.stringify(value) ?? '';
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${spelling(value[key])}`)}}`;
}

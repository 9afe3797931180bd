import { isObject, type Json, type JsonObject } from '../../api/object.ts';
import type { ManifestPath } from './manifest-error.ts';
import type { Origins } from './origins.ts';

// A NetworkPolicy's peer whose selector is empty matches everyone, and a port without a number is every port. So an item
// is left out if the template computed what narrows it, and that came out empty.

export type Emptiness = (path: ManifestPath) => ReturnType<Origins['emptiness']>;

const NARROWING = /^(port|(pod|namespace)Selector(\.match(Labels|Expressions))?)$/;

/** Whether this path, from an item of `from`, `to` or `ports`, is that of a field which narrows the item. */
export function narrowsItem(path: ManifestPath): boolean {
  return NARROWING.test(path.join('.'));
}

/** Undefined for an item that is to allow nothing. A null at a narrowing field has been kept as an empty list. */
export function narrowedItem(item: Json, emptiness: Emptiness): Json | undefined {
  if (!isObject(item)) return item === '' && emptiness([]) === 'computed' ? undefined : item;
  let result = item;
  for (const [key, value] of Object.entries(item)) {
    if (!narrowsItem([key])) continue;
    const next = isObject(value)
      ? narrowedSelector(value, (path) => emptiness([key, ...path]))
      : narrowedValue(value, () => emptiness([key]));
    if (next === undefined) return undefined;
    if (next !== value) result = next === null ? without(result, [key]) : { ...result, [key]: next };
  }
  return result;
}

/** Null for one that the template spelt out as null. */
function narrowedValue(value: Json | undefined, emptiness: () => ReturnType<Emptiness>): Json | undefined {
  if (!isEmpty(value)) return value;
  const origin = emptiness();
  if (origin === 'computed') return undefined;
  return origin === 'null' ? null : value;
}

/** A selector that is `{}` as a whole means everyone wherever it came from, as in a policy that is copied. */
function narrowedSelector(selector: JsonObject, emptiness: Emptiness): JsonObject | undefined {
  const keys = Object.keys(selector);
  const origins = new Map(keys.filter((key) => isEmpty(selector[key])).map((key) => [key, emptiness([key])]));
  if (origins.size === keys.length && [...origins.values()].includes('computed')) return undefined;
  const unset = [...origins].flatMap(([key, origin]) => (origin === 'empty' ? [] : key));
  return unset.length > 0 ? without(selector, unset) : selector;
}

function isEmpty(value: Json | undefined): boolean {
  return value === '' || (typeof value === 'object' && Object.keys(value ?? {}).length === 0);
}

export function without(map: JsonObject, keys: readonly string[]): JsonObject {
  return Object.fromEntries(Object.entries(map).filter(([key]) => !keys.includes(key)));
}

import { isObject, type Json, type JsonObject, own, put } from '../../api/object.ts';
import { spelling } from '../compare/list-items.ts';
import { itemStep, type Owners } from '../compare/owners.ts';
import { formatPath } from '../compare/paths.ts';
import { hasKey, isStoredAs } from './items.ts';

/** Into a list: to the item with these keys, or to the item that is this whole value. */
export type ItemStep = { readonly key: JsonObject } | { readonly item: Json };
/** Names a place without an index, so that it stays the same place while others add and remove items. */
export type Place = readonly (string | ItemStep)[];

/** Equal for equal places. That of a place begins with that of each place above it. */
export function placeId(place: Place): string {
  return place.map((step) => `${spelling(step as Json)}/`).join('');
}

/** An item's own content may be secret, so it is left out. */
export function describePlace(place: Place): string {
  return place.map((step) => (typeof step === 'string' ? formatPath([step]) : '[*]')).join('');
}

export function itemOf(step: ItemStep): Json {
  return 'key' in step ? step.key : step.item;
}

/** The server adds defaults to an item, so of those that hold all that the step says, the smallest is the one. */
export function indexIn(list: readonly Json[], step: ItemStep): number {
  const isIt = (item: Json): boolean => ('key' in step ? hasKey(item, step.key) : isStoredAs(step.item, item));
  const matches = list.flatMap((item, index) => (isIt(item) ? index : []));
  const size = (index: number): number => JSON.stringify(list[index]).length;
  return matches.reduce((best, index) => (size(index) < size(best) ? index : best), matches[0] ?? -1);
}

export function stepInto(value: Json | undefined, step: Place[number]): Json | undefined {
  if (typeof step === 'string') return isObject(value) ? own(value, step) : undefined;
  return Array.isArray(value) ? value[indexIn(value, step)] : undefined;
}

export function valueAt(root: Json | undefined, place: Place): Json | undefined {
  return place.reduce(stepInto, root) ?? undefined;
}

/** The keys and indexes that lead to the place, if it exists. */
export function pathTo(root: Json, place: Place): (string | number)[] | undefined {
  let value: Json | undefined = root;
  const path = place.map((step) => {
    const position = typeof step === 'string' ? step : indexIn(Array.isArray(value) ? value : [], step);
    value = stepInto(value, step);
    return position;
  });
  return value === undefined ? undefined : path;
}

export function ownersInside(owners: Owners, step: Place[number], found: Json | undefined): Owners {
  return owners.at(typeof step === 'string' ? `f:${step}` : itemStep(found ?? null, owners.listKeys ?? []));
}

export function ownersAt(root: Json, owners: Owners, place: Place): Owners {
  let value: Json | undefined = root;
  return place.reduce((above, step) => {
    value = stepInto(value, step);
    return ownersInside(above, step, value);
  }, owners);
}

/** Makes whatever is missing on the way. An item is added at the end of its list, and needs no value. */
export function setAt(root: JsonObject, place: Place, value?: Json): void {
  let parent: Json = root;
  for (const [i, step] of place.entries()) {
    const next = place[i + 1];
    let child: Json | undefined = stepInto(parent, step) ?? undefined;
    if (typeof step !== 'string' && child === undefined) {
      child = structuredClone(itemOf(step));
      (parent as Json[]).push(child ?? null);
    } else if (typeof step === 'string' && (child === undefined || next === undefined)) {
      child = next === undefined ? structuredClone(value ?? null) : typeof next === 'string' ? {} : [];
      put(parent as JsonObject, step, child);
    }
    parent = child as Json;
  }
}

export function removeAt(root: JsonObject, place: Place): void {
  const [parent, step] = [valueAt(root, place.slice(0, -1)), place.at(-1) ?? ''];
  if (typeof step === 'string' && isObject(parent)) delete parent[step];
  const index = typeof step !== 'string' && Array.isArray(parent) ? indexIn(parent, step) : -1;
  if (index >= 0) (parent as Json[]).splice(index, 1);
}

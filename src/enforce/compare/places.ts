import { isObject, type Json, type JsonObject, own, put } from '../../api/object.ts';
import { type ItemStep, indexOfItem, itemOf, spelling } from './list-items.ts';
import { formatPath, type Path } from './paths.ts';

/** Into a map by a field's name, or into a list. */
export type PlaceStep = string | ItemStep;
/**
 * Names a part of an object without an index, so that it is the same part in the template, in the live object and in
 * managedFields, whatever items others add or remove. A patch's record stores it as it is.
 */
export type Place = readonly PlaceStep[];

/** Equal for equal places. That of a place begins with that of each place above it. */
export function placeId(place: Place): string {
  let id = '';
  for (const step of place) id += `${typeof step === 'string' ? JSON.stringify(step) : spelling(step as Json)}/`;
  return id;
}

/** An item's own content may be secret, so it is left out. */
export function describePlace(place: Place): string {
  return place.map((step) => (typeof step === 'string' ? formatPath([step]) : '[*]')).join('');
}

/** The fields that name the item at this place, if it is one. */
export function keysIn(place: Place): string[] {
  const last = place.at(-1);
  return typeof last === 'object' ? Object.keys(itemOf(last) ?? {}) : [];
}

/** The item is known by all of its value, for want of a key. */
export function isWholeItem(place: Place): boolean {
  const last = place.at(-1);
  return typeof last === 'object' && 'item' in last;
}

/** The list that has, or is to have, the item at this place. */
export function itemsBeside(root: Json, place: Place): Json[] {
  const list = valueAt(root, place.slice(0, -1));
  return Array.isArray(list) ? list : [];
}

export function stepInto(value: Json | undefined, step: PlaceStep): Json | undefined {
  if (typeof step === 'string') return isObject(value) ? own(value, step) : undefined;
  return Array.isArray(value) ? value[indexOfItem(value, step)] : undefined;
}

export function valueAt(root: Json | undefined, place: Place): Json | undefined {
  return place.reduce(stepInto, root) ?? undefined;
}

/** The keys and indexes that lead to the place, if it exists. */
export function pathTo(root: Json, place: Place): Path | undefined {
  return place.reduce(stepInto, root) === undefined ? undefined : positionsOf(root, place);
}

/** The keys and indexes that lead to the place. An item that is missing would go at the end of its list. */
export function positionsOf(root: Json, place: Place): Path {
  let value: Json | undefined = root;
  return place.map((step) => {
    const list = Array.isArray(value) ? value : [];
    value = stepInto(value, step);
    return typeof step === 'string' ? step : value === undefined ? list.length : indexOfItem(list, step);
  });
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
  const index = typeof step !== 'string' && Array.isArray(parent) ? indexOfItem(parent, step) : -1;
  if (index >= 0) (parent as Json[]).splice(index, 1);
}

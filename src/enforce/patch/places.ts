import { isObject, type Json, type JsonObject, own, put } from '../../api/object.ts';
import { spelling } from '../compare/list-items.ts';
import { type FieldPath, itemStep, type Owners } from '../compare/owners.ts';
import { formatPath, type Path } from '../compare/paths.ts';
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

/** The first with the key. Without one, the smallest that holds all of the item, since the server adds defaults. */
function indexIn(list: readonly Json[], step: ItemStep): number {
  if ('key' in step) return list.findIndex((item) => hasKey(item, step.key));
  const matches = list.flatMap((item, index) => (isStoredAs(step.item, item) ? index : []));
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
export function pathTo(root: Json, place: Place): Path | undefined {
  return place.reduce(stepInto, root) === undefined ? undefined : positionsOf(root, place);
}

/** The keys and indexes that lead to the place. An item that is missing would go at the end of its list. */
export function positionsOf(root: Json, place: Place): Path {
  let value: Json | undefined = root;
  return place.map((step) => {
    const list = Array.isArray(value) ? value : [];
    value = stepInto(value, step);
    return typeof step === 'string' ? step : value === undefined ? list.length : indexIn(list, step);
  });
}

/** The place in the notation of managedFields, whatever the object has there. */
export function fieldPathOf(place: Place): FieldPath {
  return place.map((step) =>
    typeof step === 'string' ? `f:${step}` : `${'key' in step ? 'k' : 'v'}:${spelling(itemOf(step))}`,
  );
}

function ownersStep(owners: Owners, step: Place[number], found: Json | undefined): string {
  return typeof step === 'string' ? `f:${step}` : itemStep(found ?? null, owners.listKeys ?? []);
}

export function ownersInside(owners: Owners, step: Place[number], found: Json | undefined): Owners {
  return owners.at(ownersStep(owners, step, found));
}

export function ownersAt(root: Json, owners: Owners, place: Place): Owners {
  let value: Json | undefined = root;
  return place.reduce((above, step) => {
    value = stepInto(value, step);
    return ownersInside(above, step, value);
  }, owners);
}

/** What the server tracks ownership of for this place: the place itself, or a list or map around it that is owned whole. */
export function ownerOf(
  root: Json,
  rootOwners: Owners,
  place: Place,
): { place: Place; fieldPath: FieldPath; owners: Owners } {
  const fieldPath: string[] = [];
  let [value, owners]: [Json | undefined, Owners] = [root, rootOwners];
  for (const step of place) {
    if (owners.atomic) break;
    value = stepInto(value, step);
    const fieldStep = ownersStep(owners, step, value);
    fieldPath.push(fieldStep);
    owners = owners.at(fieldStep);
  }
  return { place: place.slice(0, fieldPath.length), fieldPath, owners };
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

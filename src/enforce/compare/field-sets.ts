import { isObject, type JsonObject, sameJson } from '../../api/object.ts';
import type { Place, PlaceStep } from './places.ts';

// A field set is what one entry of managedFields owns: a tree whose keys are steps.

/** As a field set writes it: `f:name`, `k:{"name":"web"}` or `v:"value"`. */
export function setKey(step: PlaceStep): string {
  if (typeof step === 'string') return `f:${step}`;
  return 'key' in step ? `k:${JSON.stringify(step.key)}` : `v:${JSON.stringify(step.item)}`;
}

/** Go escapes the JSON in a key differently. */
export function unescaped(key: string): string {
  return key.startsWith('f:') || !key.includes('\\u')
    ? key
    : key.slice(0, 2) + JSON.stringify(JSON.parse(key.slice(2)));
}

const escapedKeys = new WeakMap<JsonObject, ReadonlyMap<string, string>>();

/** The key under which a set holds a step. The set may lose keys between calls, and gain those that this gives. */
export function keyIn(set: JsonObject, step: PlaceStep): string {
  const plain = setKey(step);
  if (typeof step === 'string' || Object.hasOwn(set, plain)) return plain;
  const escaped =
    escapedKeys.get(set) ??
    new Map(Object.keys(set).flatMap((key) => (unescaped(key) === key ? [] : [[unescaped(key), key]])));
  escapedKeys.set(set, escaped);
  const key = escaped.get(plain);
  return key !== undefined && Object.hasOwn(set, key) ? key : plain;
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

/** Makes the set own this place, with these parts. */
export function addPlace(set: JsonObject, place: Place, parts: JsonObject = {}): void {
  let parent = set;
  for (const step of place) {
    const key = keyIn(parent, step);
    parent[key] ??= {};
    parent = parent[key] as JsonObject;
  }
  Object.assign(parent, parts);
}

/** Removes and gives what a set has at this place. An emptied parent goes too, or it would read as owned whole. */
export function takePlace(set: JsonObject, [step, ...rest]: Place): JsonObject | undefined {
  if (step === undefined) return undefined;
  const key = keyIn(set, step);
  const below = set[key];
  if (!isObject(below)) return undefined;
  const taken = rest.length === 0 ? below : takePlace(below, rest);
  if (taken && (rest.length === 0 || Object.keys(below).length === 0)) delete set[key];
  return taken;
}

/** As `takePlace`, but walks each set once for all places, since a tenant can add any number of fields and managers. */
export function removePlaces(sets: readonly JsonObject[], places: readonly Place[]): void {
  const tree = treeOf(places);
  for (const set of sets) removeTree(set, tree);
}

/** Places by their steps. A place ends where no step follows. */
type PlaceTree = Map<string, PlaceTree>;

function treeOf(places: readonly Place[]): PlaceTree {
  const tree: PlaceTree = new Map();
  // The shortest come last, because a place includes every place below it.
  for (const place of places.toSorted((a, b) => b.length - a.length)) {
    let node = tree;
    for (const key of place.map(setKey)) {
      const below: PlaceTree = node.get(key) ?? new Map();
      node.set(key, below);
      node = below;
    }
    node.clear();
  }
  return tree;
}

/** True if that leaves nothing of a set that had parts. What is owned as one value has no parts to give up. */
function removeTree(set: JsonObject, tree: PlaceTree): boolean {
  const keys = Object.keys(set);
  const lost = keys.filter((key) => {
    const below = tree.get(unescaped(key));
    return below && (below.size === 0 || removeTree(set[key] as JsonObject, below));
  });
  for (const key of lost) delete set[key];
  return lost.length > 0 && lost.length === keys.length;
}

import { isObject, type Json, type JsonObject, put } from '../../api/object.ts';
import type { Difference } from '../compare/compare.ts';
import { itemWithDefaults } from '../compare/list-items.ts';
import { type Place, type PlaceStep, stepInto } from '../compare/places.ts';

// What an apply must send back, because the server keeps it or made it.

/**
 * Puts in what is stored wherever the server rewrote our value, since it may do that only when it creates. A dropped
 * field that the server keeps is put in too, so that it stays ours, and is still reported after a restart.
 */
export function keepRewrites(manifest: JsonObject, accepted: readonly Difference[]): void {
  for (const { kind, place, found } of accepted) {
    const last = place.at(-1);
    if ((kind !== 'set' && kind !== 'remove') || found === undefined || typeof last !== 'string') continue;
    const parent = valuesAlong(manifest, place).at(-1);
    if (isObject(parent) && (kind === 'remove' || Object.hasOwn(parent, last))) put(parent, last, found);
  }
}

/** Whether a map or a list that the manifest declares empty has to lose what it holds. */
export function emptiesDeclared(manifest: JsonObject, found: readonly Difference[]): boolean {
  const isEmpty = (value: Json | undefined): boolean =>
    typeof value === 'object' && value !== null && Object.keys(value).length === 0;
  return found.some(({ kind, place }) => kind === 'remove' && valuesAlong(manifest, place).some(isEmpty));
}

/** Puts into each map that is declared empty what the server keeps there all the same, such as a default. */
export function keepDefaults(manifest: JsonObject, all: readonly Difference[], stored: JsonObject): void {
  const kept = all.flatMap(({ kind, place }) => {
    const parent = kind === 'remove' ? valuesAlong(manifest, place).at(-1) : undefined;
    if (!isObject(parent) || Object.keys(parent).length > 0) return [];
    const value = place.reduce<Json | undefined>(stepInto, stored);
    return value === undefined ? [] : [{ parent, key: String(place.at(-1)), value }];
  });
  for (const { parent, key, value } of kept) put(parent, key, value);
}

/** The manifest, and what it has at each step but the last. */
function valuesAlong(manifest: JsonObject, place: Place): (Json | undefined)[] {
  const values: (Json | undefined)[] = [manifest];
  for (const step of place.slice(0, -1)) values.push(stepIntoManifest(values.at(-1), step));
  return values;
}

function stepIntoManifest(parent: Json | undefined, step: PlaceStep): Json | undefined {
  const isKeyed = typeof step !== 'string' && 'key' in step && Array.isArray(parent);
  return isKeyed ? (stepInto(parent, step) ?? itemWithDefaults(parent, step.key)) : stepInto(parent, step);
}

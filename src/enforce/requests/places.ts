import { isObject, type Json, type JsonObject, own, put, sameJson } from '../../api/object.ts';
import type { Difference } from '../compare/compare.ts';
import type { FieldPath } from '../compare/owners.ts';

// A difference counts a list's items as the live object has them. Its field path finds the same place in a manifest.

/**
 * Puts in what is stored wherever the server rewrote our value, since it may do that only when it creates. A dropped
 * field that the server keeps is put in too, so that it stays ours, and is still reported after a restart.
 */
export function keepRewrites(manifest: JsonObject, accepted: readonly Difference[]): void {
  for (const { kind, fieldPath, found } of accepted) {
    const last = fieldPath.at(-1);
    if ((kind !== 'set' && kind !== 'remove') || found === undefined || !last?.startsWith('f:')) continue;
    const parent = valuesAlong(manifest, fieldPath).at(-1);
    if (isObject(parent) && (kind === 'remove' || Object.hasOwn(parent, last.slice(2))))
      put(parent, last.slice(2), found);
  }
}

/** Whether a map or a list that the manifest declares empty has to lose what it holds. */
export function emptiesDeclared(manifest: JsonObject, found: readonly Difference[]): boolean {
  const isEmpty = (value: Json | undefined): boolean =>
    typeof value === 'object' && value !== null && Object.keys(value).length === 0;
  return found.some(({ kind, fieldPath }) => kind === 'remove' && valuesAlong(manifest, fieldPath).some(isEmpty));
}

/** Puts into each map that is declared empty what the server keeps there all the same, such as a default. */
export function keepDefaults(manifest: JsonObject, all: readonly Difference[], stored: JsonObject): void {
  const kept = all.flatMap(({ kind, fieldPath }) => {
    const parent = kind === 'remove' ? valuesAlong(manifest, fieldPath).at(-1) : undefined;
    if (!isObject(parent) || Object.keys(parent).length > 0) return [];
    const value = fieldPath.reduce<Json | undefined>(valueAt, stored);
    return value === undefined ? [] : [{ parent, key: String(fieldPath.at(-1)).slice(2), value }];
  });
  for (const { parent, key, value } of kept) put(parent, key, value);
}

/** The manifest, and what it has at each step but the last. */
function valuesAlong(manifest: JsonObject, fieldPath: FieldPath): (Json | undefined)[] {
  const values: (Json | undefined)[] = [manifest];
  for (const step of fieldPath.slice(0, -1)) values.push(valueAt(values.at(-1), step));
  return values;
}

function valueAt(parent: Json | undefined, step: string): Json | undefined {
  if (step.startsWith('f:')) return isObject(parent) ? own(parent, step.slice(2)) : undefined;
  if (!step.startsWith('k:') || !Array.isArray(parent)) return undefined;
  const keys = Object.entries(JSON.parse(step.slice(2)) as JsonObject);
  const items = parent.filter(isObject);
  // A manifest may leave a key to its default.
  return (
    items.find((item) => keys.every(([key, value]) => sameJson(own(item, key), value))) ??
    items.find((item) => keys.every(([key, value]) => sameJson(own(item, key) ?? value, value)))
  );
}

import { isObject, type Json, type JsonObject, put } from '../../api/object.ts';
import { isLimit } from './empty-lists.ts';
import { isGrantList } from './grant-lists.ts';
import { ManifestError } from './manifest-error.ts';

// Leaving a key out of one of these would lift a limit or widen a selector.
const VALUE_MAPS: ReadonlySet<unknown> = new Set(['labels', 'annotations', 'matchLabels', 'nodeSelector', 'hard']);
const DATA_MAPS: ReadonlySet<unknown> = new Set(['data', 'stringData', 'binaryData']);

/** Drops null fields, and refuses what the server would misread. Parts that need no change are shared. */
export function withoutNulls(manifest: JsonObject): JsonObject {
  return cleanMap(manifest, [], manifest);
}

function clean(value: Json, path: (string | number)[], manifest: JsonObject): Json {
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    throw ManifestError.at(path, 'is a number too large to be kept exact; quote it');
  }
  if (Array.isArray(value)) return cleanList(value, path, manifest);
  return isObject(value) ? cleanMap(value, path, manifest) : value;
}

function cleanList(list: Json[], path: (string | number)[], manifest: JsonObject): Json[] {
  let cleaned = list;
  for (let i = 0; i < list.length; i++) {
    const item = list[i] ?? null;
    path.push(i);
    if (item === null)
      throw ManifestError.at(path, 'is a null list item; leave it out, or write {} or "" if that is meant');
    const next = clean(item, path, manifest);
    path.pop();
    if (next === item) continue;
    if (cleaned === list) cleaned = [...list];
    cleaned[i] = next;
  }
  return cleaned;
}

function cleanMap(map: JsonObject, path: (string | number)[], manifest: JsonObject): JsonObject {
  let cleaned = map;
  for (const key in map) {
    const value = map[key] ?? null;
    if (value === null && needsValues(path, manifest)) {
      throw ManifestError.at([...path, key], 'is null; give it a value, quote it, or leave the key out');
    }
    path.push(key);
    // Whether a limit's null is meant is judged later, with the lists that are empty. A list of grants stays declared, or
    // anyone could add to it.
    const isEmptyList = value === null && (isLimit(manifest, path) || isGrantList(manifest, path));
    const next = isEmptyList ? [] : clean(value, path, manifest);
    path.pop();
    if (next === value && value !== null) continue;
    if (cleaned === map) cleaned = { ...map };
    if (next === null) delete cleaned[key];
    else put(cleaned, key, next);
  }
  return cleaned;
}

function needsValues(path: readonly (string | number)[], { kind }: JsonObject): boolean {
  const field = path.at(-1);
  return (
    VALUE_MAPS.has(field) || (path.length === 1 && DATA_MAPS.has(field)) || (kind === 'Service' && field === 'selector')
  );
}

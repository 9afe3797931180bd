import { isObject, type Json, type JsonObject, type KubeObject, own, put } from '../../api/object.ts';
import { isOurManager, parseOrNothing } from '../../enforce/records/record.ts';
import { LAST_APPLIED } from '../dry-run/masking.ts';

// What applying a file does to an object that exists: it sets the file's fields, and removes those that it has dropped.

/** The field managers of the usual tools that apply files. */
const DEPLOYERS = /^(kubectl|helm|helm-controller|kustomize-controller|argocd-controller)$/;

/** `applied` is what was applied the last time, of which only the keys count. A list is replaced whole. */
export function mergeOver(live: JsonObject, applied: Json | undefined, file: JsonObject): JsonObject {
  const merged: JsonObject = {};
  for (const key of new Set([...Object.keys(live), ...Object.keys(file)])) {
    const value = mergedValue(own(live, key), isObject(applied) ? own(applied, key) : undefined, own(file, key));
    if (value !== undefined) put(merged, key, value);
  }
  return merged;
}

function mergedValue(live: Json | undefined, applied: Json | undefined, file: Json | undefined): Json | undefined {
  if (file === null) return undefined;
  if (isObject(file)) return mergeOver(isObject(live) ? live : {}, applied, file);
  if (file !== undefined) return file;
  if (applied === undefined) return live;
  // Others may have put their own keys into a map that the file has dropped.
  const rest = isObject(live) && isObject(applied) ? mergeOver(live, applied, {}) : {};
  return Object.keys(rest).length > 0 ? rest : undefined;
}

/** The keys that an earlier version of the file has set, by kubectl's annotation or else by managedFields. */
export function lastApplied(live: KubeObject, file: KubeObject): JsonObject {
  const noted = parseOrNothing(live.metadata.annotations?.[LAST_APPLIED]);
  if (isObject(noted)) return withDataKeys(noted);
  const deployers = (live.metadata.managedFields ?? []).filter(
    ({ manager = '', operation, subresource, fieldsV1 }) =>
      !subresource &&
      !isOurManager(manager) &&
      (DEPLOYERS.test(manager) || (operation === 'Apply' && declaresAny(file, keysOf(fieldsV1)))),
  );
  return deployers.reduce(
    (keys: JsonObject, { fieldsV1 }) => mergeOver(keys, undefined, keysOf(fieldsV1) as JsonObject),
    {},
  );
}

/** A Secret's stringData is stored as data. */
function withDataKeys(applied: JsonObject): JsonObject {
  const { kind, data, stringData } = applied;
  return kind === 'Secret' && isObject(stringData)
    ? { ...applied, data: { ...(data as JsonObject), ...stringData } }
    : applied;
}

/** A field that is owned as one value, or is a list, becomes `true`. */
function keysOf(set: Json | undefined): Json {
  const fields = Object.entries(isObject(set) ? set : {}).filter(([step]) => step.startsWith('f:'));
  return fields.length === 0 || Object.fromEntries(fields.map(([step, below]) => [step.slice(2), keysOf(below)]));
}

function declaresAny(file: Json | undefined, keys: Json | undefined): boolean {
  if (file === undefined || !isObject(keys)) return file !== undefined;
  return isObject(file) && Object.entries(keys).some(([key, below]) => declaresAny(own(file, key), below));
}

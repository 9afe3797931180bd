import {
  isObject,
  type Json,
  type JsonObject,
  type KubeObject,
  type ManagedFieldsEntry,
  own,
  sameJson,
} from '../../api/object.ts';

// managedFields for the objects that a preview makes up. The decisions read them to tell our fields from those of
// others. Without the server's schemas, every list counts as one value.

/** After an apply: the manager owns all that it declares, and the others lose what has changed. */
export function afterApply(
  before: KubeObject | undefined,
  after: KubeObject,
  manager: string,
  declared: JsonObject,
): ManagedFieldsEntry[] {
  const others = (before?.metadata.managedFields ?? []).filter((each) => each.manager !== manager || each.subresource);
  const entry = entryOf(after, manager, 'Apply', fieldsOf(ownable(declared)));
  return before && others.length > 0 ? [...dispossessed(others, changesIn(before, after)), entry] : [entry];
}

/** After any other write: what has changed passes to the manager. The write may have edited managedFields itself. */
export function afterUpdate(before: KubeObject, after: KubeObject, manager: string): ManagedFieldsEntry[] {
  const changed = changesIn(before, after);
  const entries = dispossessed(after.metadata.managedFields ?? [], changed);
  const isOwn = (each: ManagedFieldsEntry): boolean => each.manager === manager && each.operation === 'Update';
  const fields = within(union(entries.find(isOwn)?.fieldsV1 ?? {}, changed), fieldsOf(ownable(after)));
  const others = entries.filter((each) => !isOwn(each));
  return isEmpty(fields) ? others : [...others, entryOf(after, manager, 'Update', fields)];
}

function entryOf(
  { apiVersion }: KubeObject,
  manager: string,
  operation: string,
  fieldsV1: JsonObject,
): ManagedFieldsEntry {
  return { manager, operation, apiVersion, fieldsType: 'FieldsV1', fieldsV1 };
}

function ownable({ apiVersion: _version, kind: _kind, status: _status, metadata, ...body }: JsonObject): JsonObject {
  const { labels, annotations, finalizers, ownerReferences } = metadata as JsonObject;
  const declared = Object.entries({ labels, annotations, finalizers, ownerReferences });
  body.metadata = Object.fromEntries(declared.filter(([, value]) => value && !isEmpty(value)));
  return body;
}

function fieldsOf(value: Json | undefined): JsonObject {
  const set: JsonObject = {};
  if (isObject(value)) for (const key of Object.keys(value)) set[`f:${key}`] = fieldsOf(value[key]);
  return set;
}

function changesIn(before: KubeObject, after: KubeObject): JsonObject {
  return changedFields(ownable(before), ownable(after));
}

function changedFields(before: JsonObject, after: JsonObject): JsonObject {
  const set: JsonObject = {};
  for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) {
    const [from, to] = [own(before, key), own(after, key)];
    if (!sameJson(from, to)) set[`f:${key}`] = isObject(from) && isObject(to) ? changedFields(from, to) : fieldsOf(to);
  }
  return set;
}

function dispossessed(entries: readonly ManagedFieldsEntry[], changed: JsonObject): ManagedFieldsEntry[] {
  return entries
    .map((entry) => ({ ...entry, fieldsV1: without(entry.fieldsV1 ?? {}, changed) }))
    .filter(({ fieldsV1 }) => !isEmpty(fieldsV1));
}

function without(set: JsonObject, taken: JsonObject): JsonObject {
  const rest = partsOf(set).flatMap(([step, part]) => {
    const below = taken[step] as JsonObject | undefined;
    if (!below) return [[step, part]];
    const left = isEmpty(below) ? {} : without(part, below);
    return isEmpty(left) ? [] : [[step, left]];
  });
  return Object.fromEntries(rest);
}

function union(a: JsonObject, b: JsonObject): JsonObject {
  return {
    ...a,
    ...Object.fromEntries(partsOf(b).map(([step, part]) => [step, union((a[step] ?? {}) as JsonObject, part)])),
  };
}

function within(set: JsonObject, present: JsonObject): JsonObject {
  const kept = partsOf(set).flatMap(([step, part]) => {
    const left = present[step] && within(part, present[step] as JsonObject);
    return left && (isEmpty(part) || !isEmpty(left)) ? [[step, left]] : [];
  });
  return Object.fromEntries(kept);
}

function partsOf(set: JsonObject): [string, JsonObject][] {
  return Object.entries(set) as [string, JsonObject][];
}

function isEmpty(value: Json): boolean {
  return Object.keys(value ?? {}).length === 0;
}

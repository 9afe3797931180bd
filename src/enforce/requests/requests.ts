import {
  MANAGED_LABEL,
  ORPHANED_ANNOTATION,
  PROTECTION_LABELS,
  RECORD_ANNOTATION,
  RETAINED_LABEL,
} from '../../api/markers.ts';
import {
  isObject,
  type Json,
  type JsonObject,
  type KubeObject,
  own,
  put,
  type StringMap,
  sameJson,
} from '../../api/object.ts';
import type { PatchOperation } from '../../kube/client.ts';
import type { ObjectRef } from '../../kube/resource.ts';
import type { Difference } from '../compare/compare.ts';
import { type Path, toPointer } from '../compare/paths.ts';
import { isOurManager, recordOf } from '../records/record.ts';
import { type Content, contentOf, type Live } from '../snapshot.ts';
import { ownersOf, type Target } from '../target.ts';
import { withAliases } from './aliases.ts';
import { heldValue } from './held-value.ts';
import { keepRewrites } from './kept-values.ts';

// The requests that bring an object to its target. Each fails with a conflict if the object has changed since `live`.

export interface Replacement {
  readonly content: Content;
  /** Then it must not be created by an apply, which would make those keys ours to drop. */
  readonly carriesOthers: boolean;
}

export function manifestOf({ resource, namespace, name }: ObjectRef, content: Content): KubeObject {
  const { labels, annotations, ...rest } = content.metadata ?? {};
  const filled = Object.entries({ labels, annotations }).filter(([, map]) => Object.keys(map ?? {}).length > 0);
  const metadata = { name, ...(namespace && { namespace }), ...Object.fromEntries(filled), ...rest };
  const { metadata: _metadata, ...body } = content;
  return { apiVersion: resource.apiVersion, kind: resource.kind, metadata, ...body };
}

/** No stored object has version 1, so this apply can only create: one request, and never a blind overwrite. */
export function createOnly(manifest: KubeObject): KubeObject {
  return { ...manifest, metadata: { ...manifest.metadata, resourceVersion: '1' } };
}

/** `accepted` are the differences that are the server's own doing, and that the apply is to leave as they are. */
export function update(ref: ObjectRef, target: Target, live: Live, accepted: readonly Difference[] = []): KubeObject {
  const held = heldValue(target.content, contentOf(live), target.rules, ownersOf(target, live)) as Content;
  const manifest = manifestOf(ref, structuredClone(held));
  keepRewrites(manifest, accepted);
  // The UID stops the apply from creating the object if it has just been deleted.
  Object.assign(manifest.metadata, { uid: live.uid, resourceVersion: live.resourceVersion });
  return manifest;
}

/** A new object in place of `live`, with every excluded value carried over, and the keys that others put in its data. */
export function replacement(target: Target, live: Live): Replacement {
  const existing = contentOf(live);
  const { status: _status, ...content } = heldValue(target.content, existing, target.rules, undefined) as Content;
  const owners = ownersOf(target, live);
  let carriesOthers = false;
  for (const field of target.exact ? [] : ['data', 'binaryData']) {
    const isTheirs = (key: string): boolean =>
      !owners.at(field).at(key).ours &&
      ![content.data, content.binaryData].some((map) => isObject(map) && Object.hasOwn(map, key));
    const theirs = Object.entries(isObject(existing[field]) ? existing[field] : {}).filter(([key]) => isTheirs(key));
    if (theirs.length === 0) continue;
    content[field] = { ...(content[field] as JsonObject | undefined), ...Object.fromEntries(theirs) };
    carriesOthers = true;
  }
  const metadata = { ...content.metadata, finalizers: target.content.metadata.finalizers };
  return { content: { ...content, metadata }, carriesOthers };
}

/** Whether the replacement would differ from the object that the template alone makes. */
export function carriesValues(target: Target, live: Live): boolean {
  const stored = (content: Content): Json => JSON.parse(JSON.stringify(content));
  return !sameJson(stored(replacement(target, live).content), stored(target.content));
}

/** The object as the server sent it, as far as a snapshot keeps it. */
export function objectOf(ref: ObjectRef, live: Live): KubeObject {
  const object = manifestOf(ref, contentOf(live));
  const { apiVersion } = live;
  const managedFields = live.managers.map(({ fields, ...entry }) => ({
    ...entry,
    apiVersion,
    fieldsType: 'FieldsV1',
    fieldsV1: fields,
  }));
  Object.assign(object.metadata, { uid: live.uid, resourceVersion: live.resourceVersion, managedFields });
  return { ...object, apiVersion };
}

/** Undoes the differences without an apply. Only ever sent as a dry run, to see what the server makes of the result. */
export function undoing(live: Live, found: readonly Difference[]): PatchOperation[] {
  const [before, after] = [contentOf(live), undone(live, found)];
  const patch = (parent: Path, from: JsonObject, to: JsonObject): PatchOperation[] =>
    [...new Set([...Object.keys(from), ...Object.keys(to)])]
      .filter((key) => key !== 'metadata' && !sameJson(own(from, key), own(to, key)))
      .map((key) => {
        const [path, value] = [toPointer([...parent, key]), own(to, key)];
        return value === undefined ? { op: 'remove', path } : { op: 'add', path, value };
      });
  return [unchangedSince(live), ...patch([], before, after), ...patch(['metadata'], before.metadata, after.metadata)];
}

/** The object without these differences. */
export function undone(live: Live, found: readonly Difference[]): Content {
  const changed = contentOf(live);
  for (const difference of withAliases(live, found)) undo(changed, difference);
  return JSON.parse(
    JSON.stringify(changed, (_, value) => (Array.isArray(value) ? value.filter((item) => item !== undefined) : value)),
  );
}

/** Removed items leave holes, so that the indexes of later differences still hold. */
function undo(content: Content, difference: Difference): void {
  type Container = Record<string, Json | undefined>;
  const parent = difference.path
    .slice(0, -1)
    .reduce((place: Container | undefined, step) => place?.[step] as Container | undefined, content);
  // It has gone with something around it.
  if (!parent) return;
  const key = String(difference.path.at(-1));
  if (difference.kind === 'set') put(parent, key, difference.value);
  if (difference.kind === 'remove') delete parent[key];
  if (difference.kind === 'arrange') {
    const list = parent[key] as Json[];
    const placed = difference.items.map((item) => ('index' in item ? (list[item.index] as Json) : item.value));
    const isPlaced = new Set(placed);
    put(parent, key, [...placed, ...list.filter((item) => !isPlaced.has(item))]);
  }
}

/** Takes off our markers and our field ownership, and changes nothing else. An Orphan gets its mark instead. */
export function release(live: Live, orphanMark?: string): PatchOperation[] {
  const { labels, annotations } = contentOf(live).metadata;
  const ours = live.managers.flatMap(({ manager }, i) => (isOurManager(manager) ? [i] : []));
  const paths: Path[] = [];
  for (const label of [MANAGED_LABEL, RETAINED_LABEL, ...PROTECTION_LABELS])
    if (label in labels) paths.push(['metadata', 'labels', label]);
  if (RECORD_ANNOTATION in annotations) paths.push(['metadata', 'annotations', RECORD_ANNOTATION]);
  if (orphanMark === undefined && ORPHANED_ANNOTATION in annotations)
    paths.push(['metadata', 'annotations', ORPHANED_ANNOTATION]);
  const operations: PatchOperation[] = [unchangedSince(live)];
  if (orphanMark !== undefined) operations.push(setting('annotations', annotations, ORPHANED_ANNOTATION, orphanMark));
  // The server reads an empty list as no change, and a list of one empty entry as none.
  if (ours.length === live.managers.length)
    operations.push({ op: 'add', path: '/metadata/managedFields', value: [{}] });
  else paths.push(...ours.reverse().map((i) => ['metadata', 'managedFields', i]));
  return [...operations, ...paths.map((path): PatchOperation => ({ op: 'remove', path: toPointer(path) }))];
}

/** Writes the markers alone. */
export function marking(live: Live, record: string): PatchOperation[] {
  const { labels, annotations } = contentOf(live).metadata;
  const operations = [
    unchangedSince(live),
    setting('labels', labels, MANAGED_LABEL, 'true'),
    setting('annotations', annotations, RECORD_ANNOTATION, record),
  ];
  const path = toPointer(['metadata', 'labels', RETAINED_LABEL]);
  if (recordOf({ record }).retained !== undefined) operations.push({ op: 'add', path, value: 'true' });
  else if (RETAINED_LABEL in labels) operations.push({ op: 'remove', path });
  return operations;
}

function setting(field: 'labels' | 'annotations', map: StringMap, key: string, value: string): PatchOperation {
  return Object.keys(map).length > 0
    ? { op: 'add', path: toPointer(['metadata', field, key]), value }
    : { op: 'add', path: toPointer(['metadata', field]), value: { [key]: value } };
}

export function isMarked(live: Live, record: string): boolean {
  if (live.record !== record || !live.isSealed) return false;
  const { labels } = JSON.parse(live.metadata);
  const retained = recordOf({ record }).retained === undefined ? undefined : 'true';
  return labels[MANAGED_LABEL] === 'true' && labels[RETAINED_LABEL] === retained;
}

/** Without a version, it only has to be the same object. */
export function unchangedSince({ uid, resourceVersion }: Live): PatchOperation {
  if (!resourceVersion) return { op: 'replace', path: '/metadata/uid', value: uid };
  return { op: 'replace', path: '/metadata/resourceVersion', value: resourceVersion };
}

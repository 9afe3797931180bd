import { PATCH_MANAGER_PREFIX, PATCH_MARKER_PREFIX, PATCHED_LABEL } from '../../api/markers.ts';
import { isObject, type JsonObject, type KubeObject } from '../../api/object.ts';
import { Owners } from '../compare/owners.ts';
import { isOurManager } from '../records/record.ts';
import type { Seals } from '../records/seals.ts';
import { locate } from './compare.ts';
import { ownersAt, placeId, removeAt, setAt, valueAt } from './places.ts';
import {
  digestOfValue,
  type HeldField,
  type Patcher,
  patchManager,
  patchMarker,
  patchRecordOf,
  storedPatch,
} from './record.ts';

/** The object that fields are withdrawn from. */
export interface PatchTarget {
  /** Is changed. */
  readonly content: JsonObject;
  readonly uid: string;
  readonly owners: Owners;
  /** The field managers that use server-side apply on it. */
  readonly appliers?: ReadonlySet<string>;
  readonly manager: string;
  readonly seals: Pick<Seals, 'encrypt' | 'decrypt'>;
}

/** The server tracks no writes to an object without managedFields. The first apply files them all under this name. */
const UNTRACKED = 'before-first-apply';

/** What a command without the key shows in place of a Secret's former value. */
const UNKNOWN_VALUE = Buffer.from('its former value').toString('base64');

/** Gives each field back its former value, or removes it. `held` are the ids of the fields that patches still hold. */
export function undo(target: PatchTarget, fields: readonly HeldField[], held: Iterable<string>): void {
  const staying = fields.length > 0 ? [...held] : [];
  for (const field of fields)
    if (field.is !== undefined && !undoValue(target, field)) staying.push(placeId(field.path));
  const frames = fields.filter(({ is, orphan }) => is === undefined && !orphan);
  for (const { path } of frames.sort((a, b) => b.path.length - a.path.length)) {
    const id = placeId(path);
    if (!staying.some((other) => other.startsWith(id)) && isHollow(target, path)) removeAt(target.content, path);
  }
}

/** True if nothing is left in its place. */
function undoValue(target: PatchTarget, field: HeldField): boolean {
  const { content, uid, seals } = target;
  const { hidden, had, orphan, displaced = [] } = field;
  const path = locate(content, uid, field);
  const isThere = valueAt(content, path) !== undefined;
  if (!isThere && !isHeldAtZero(target, field)) return true;
  if (had || orphan || (isThere && !isStillOurs(target, field))) return !isThere;
  const was = hidden === undefined ? field.was : (seals.decrypt(hidden) ?? UNKNOWN_VALUE);
  if (was === undefined) removeAt(content, path);
  else setAt(content, path, was);
  for (const other of displaced) if (valueAt(content, other.path) === undefined) setAt(content, other.path, other.was);
  return was === undefined;
}

/** The server leaves out most fields whose value is `false`, `0` or empty, so such a field can be held and absent. */
function isHeldAtZero({ content, uid }: PatchTarget, { path, is }: HeldField): boolean {
  const hasItsItem = path.every((step, i) => typeof step === 'string' || valueAt(content, path.slice(0, i + 1)));
  return hasItsItem && [false, 0, ''].some((zero) => digestOfValue(uid, zero) === is);
}

/** The field has the value that the patch gave it, as it was declared or as the server stores it. */
export function isAsHeld({ content, uid }: PatchTarget, { path, is, stored }: HeldField): boolean {
  return [is, stored].includes(digestOfValue(uid, valueAt(content, path)));
}

/** A value that someone has set since is theirs, even the same one: an old record can be put back on the object. */
export function isStillOurs(target: PatchTarget, field: HeldField): boolean {
  const { content, owners } = target;
  const { path } = field;
  if (typeof path.at(-1) !== 'string') return true;
  if (isObject(valueAt(content, path))) return isAsHeld(target, field);
  const writers = ownersAt(content, owners, path).others;
  // The server may have spelt our value differently, and the record may not say so yet.
  if (writers.some((name) => name.startsWith(PATCH_MANAGER_PREFIX))) return true;
  return isAsHeld(target, field) && writers.every((name) => isOurManager(name) || name === UNTRACKED);
}

/** A frame that we made goes with the defaults that the server put in it, but not with what others have added. */
function isHollow({ content, owners, manager, appliers }: PatchTarget, path: HeldField['path']): boolean {
  const found = valueAt(content, path);
  const { others, atomic } = ownersAt(content, owners, path);
  // An item goes whole, unless the owner has come to apply it too.
  if (typeof path.at(-1) !== 'string') return !others.some((name) => appliers?.has(name) && !isOurManager(name));
  if (typeof found !== 'object' || found === null) return false;
  if (Object.values(found).every((value) => value === null)) return true;
  return (
    isObject(found) && !atomic && others.length > 0 && others.every((name) => name === manager || name === UNTRACKED)
  );
}

/** A source as it would be without this config's patch. Seen that way, a patch cannot change what it depends on. */
export function withoutOwnPatch(source: KubeObject, config: Patcher): KubeObject {
  const { annotations, uid = '' } = source.metadata;
  if (!annotations || !Object.keys(annotations).some((key) => key.startsWith(PATCH_MARKER_PREFIX))) return source;
  const record = storedPatch(annotations, uid, config)?.record;
  if (record === undefined) return source;
  const content = structuredClone(source);
  const held = patchRecordOf({ record }).parts.flatMap((part) => part.fields);
  // A template that merges into a Secret's value would otherwise see none, and write its own part alone.
  const fields = held
    .filter(({ replaced, hidden }) => !replaced && hidden === undefined)
    .map((field) => ({ ...field, orphan: undefined }));
  const target = { content, uid, owners: Owners.of([], ''), manager: patchManager(config.key), seals: config.seals };
  undo(target, fields, []);
  for (const map of ['labels', 'annotations']) removeAt(content, ['metadata', map, patchMarker(config.key)]);
  if (!Object.keys(content.metadata.labels ?? {}).some((key) => key.startsWith(PATCH_MARKER_PREFIX)))
    removeAt(content, ['metadata', 'labels', PATCHED_LABEL]);
  return content;
}

import { PATCH_MANAGER_PREFIX, PATCH_MARKER_PREFIX, PATCHED_LABEL } from '../../api/markers.ts';
import { isObject, type JsonObject, type KubeObject } from '../../api/object.ts';
import { Owners } from '../compare/owners.ts';
import { isOurManager } from '../records/record.ts';
import type { Seals } from '../records/seals.ts';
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
  readonly manager: string;
  readonly seals: Pick<Seals, 'encrypt' | 'decrypt'>;
}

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
  const { content, seals } = target;
  const { path, hidden, had, orphan } = field;
  if (valueAt(content, path) === undefined) return true;
  if (had || orphan || !isStillOurs(target, field)) return false;
  const was = hidden === undefined ? field.was : (seals.decrypt(hidden) ?? UNKNOWN_VALUE);
  if (was === undefined) removeAt(content, path);
  else setAt(content, path, was);
  return was === undefined;
}

/** A value that someone has set since is theirs, even the same one: an old record can be put back on the object. */
export function isStillOurs({ content, uid, owners }: PatchTarget, { path, is }: HeldField): boolean {
  if (typeof path.at(-1) !== 'string') return true;
  const found = valueAt(content, path);
  const isAsHeld = digestOfValue(uid, found) === is;
  if (isObject(found)) return isAsHeld;
  const writers = ownersAt(content, owners, path).others;
  // The server may have spelt our value differently.
  if (writers.some((name) => name.startsWith(PATCH_MANAGER_PREFIX))) return true;
  return isAsHeld && writers.every(isOurManager);
}

/** A frame that we made goes with the defaults that the server put in it, but not with what others have added. */
function isHollow({ content, owners, manager }: PatchTarget, path: HeldField['path']): boolean {
  const found = valueAt(content, path);
  if (typeof path.at(-1) !== 'string') return true;
  if (typeof found !== 'object' || found === null) return false;
  if (Object.keys(found).length === 0) return true;
  const { others, atomic } = ownersAt(content, owners, path);
  return isObject(found) && !atomic && others.length > 0 && others.every((name) => name === manager);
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

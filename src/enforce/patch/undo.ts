import { PATCH_MANAGER_PREFIX, PATCH_MARKER_PREFIX, PATCHED_LABEL } from '../../api/markers.ts';
import { isObject, type JsonObject, type KubeObject } from '../../api/object.ts';
import { Owners, ownersAt } from '../compare/owners.ts';
import { placeId, removeAt, setAt, valueAt } from '../compare/places.ts';
import { isOurManager } from '../records/record.ts';
import type { Seals } from '../records/seals.ts';
import { UNTRACKED } from './ownership.ts';
import {
  digestOfValue,
  type HeldField,
  locate,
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

/** What a command without the key shows in place of a Secret's former value. */
const UNKNOWN_VALUE = Buffer.from('its former value').toString('base64');

/** What a revision has taken off the object. */
export interface Withdrawal {
  readonly undone: readonly HeldField[];
  /** The ids of the fields that stay, because a patch holds them or they have become someone else's. */
  readonly staying: readonly string[];
}

/**
 * Gives each field back its former value, or removes it. `held` are the ids of the fields that patches still hold.
 * Gives the ids of those that it leaves as they are.
 */
export function undo(target: PatchTarget, fields: readonly HeldField[], held: Iterable<string>): string[] {
  if (fields.length === 0) return [];
  const left = fields.filter((field) => !isFrame(target, field) && !undoValue(target, field));
  const ids = left.map(({ path }) => placeId(path));
  removeFrames(target, { undone: fields, staying: [...held, ...ids] });
  return ids;
}

/** An empty map that a patch declared is a frame too, since the server may fill it with defaults. */
export function isFrame({ uid }: PatchTarget, { path, is, had, was, orphan }: HeldField): boolean {
  if (is === undefined) return true;
  return !had && !orphan && was === undefined && typeof path.at(-1) === 'string' && is === digestOfValue(uid, {});
}

/** Removes the frames that have nothing left to hold. A value that has been given back keeps its frames. */
export function removeFrames(target: PatchTarget, { undone, staying }: Withdrawal): void {
  const { content } = target;
  const restored = undone.filter(
    (field) => (field.was !== undefined || field.hidden !== undefined) && valueAt(content, field.path) !== undefined,
  );
  const ids = [...staying, ...restored.map(({ path }) => placeId(path))];
  const frames = undone.filter((field) => isFrame(target, field) && !field.orphan);
  const filled: string[] = [];
  for (const frame of frames.sort((a, b) => b.path.length - a.path.length)) {
    const id = placeId(frame.path);
    const isInside = (other: string): boolean => other.startsWith(id);
    if (ids.some(isInside) || valueAt(content, frame.path) === undefined) continue;
    if (!isHollow(target, frame.path) || (typeof frame.path.at(-1) === 'string' && filled.some(isInside)))
      filled.push(id);
    else {
      removeAt(content, frame.path);
      restoreDisplaced(content, frame);
    }
  }
}

/** False if the value stays. */
function undoValue(target: PatchTarget, field: HeldField): boolean {
  const { content, uid, seals } = target;
  const { hidden, had, orphan } = field;
  const path = locate(content, uid, field);
  const isThere = valueAt(content, path) !== undefined;
  if (!isThere && !isHeldAtZero(target, field)) return true;
  if (had || orphan || (isThere && !isStillOurs(target, field))) return !isThere;
  const was = hidden === undefined ? field.was : (seals.decrypt(hidden) ?? UNKNOWN_VALUE);
  if (was === undefined) removeAt(content, path);
  else setAt(content, path, was);
  restoreDisplaced(content, field);
  return true;
}

function restoreDisplaced(content: JsonObject, { displaced = [] }: HeldField): void {
  for (const { path, was } of displaced) if (valueAt(content, path) === undefined) setAt(content, path, was);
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

/** A frame that we made goes with the defaults that our writes put in it, but not with what may be someone else's. */
function isHollow(target: PatchTarget, path: HeldField['path']): boolean {
  const { content, owners, appliers } = target;
  const found = valueAt(content, path);
  // An item goes whole, unless the owner has come to apply it too.
  if (typeof path.at(-1) !== 'string')
    return !ownersAt(content, owners, path).others.some((name) => appliers?.has(name) && !isOurManager(name));
  if (typeof found !== 'object' || found === null) return false;
  return Object.entries(found).every(([key, value]) => value === null || isOnlyPatched(target, [...path, key]));
}

/** Only this patch has written there. */
export function isOnlyPatched({ content, owners, manager }: PatchTarget, path: HeldField['path']): boolean {
  const { others } = ownersAt(content, owners, path);
  return others.length > 0 && others.every((name) => name === manager);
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

import { isObject, type JsonObject, sameJson } from '../../api/object.ts';
import type { PatchOperation } from '../../kube/client.ts';
import { addPlace, takePlace } from '../compare/field-sets.ts';
import type { Owned } from '../compare/owners.ts';
import { indexOfApplier, Owners, ownerOf } from '../compare/owners.ts';
import { type Place, placeId, valueAt } from '../compare/places.ts';
import { isOurManager } from '../records/record.ts';
import { type Content, contentOf, type Live } from '../snapshot.ts';
import type { HeldField, PatchPart, Restored } from './record.ts';

// The server gives a field to whoever changed it last, and so to the patch that restores it. A second write, which
// changes no value, gives it back. In between, the record lists it as `restored`, so a restart loses nothing.

/** A tenant can apply under any number of names. */
const MAX_APPLIERS = 4;

/** The server tracks no writes to an object without managedFields. The first apply files them all under this name. */
export const UNTRACKED = 'before-first-apply';

/** Elsewhere, the server may put a default or a null in place of a removed field, and counts that as our write. */
export const WITHOUT_DEFAULTS = ['metadata', 'data', 'binaryData', 'secrets', 'imagePullSecrets', 'subjects'];

/** The field managers that use server-side apply on the object. */
export function appliersOf({ managers }: Live): Set<string> {
  return new Set(
    managers.flatMap(({ manager, operation, subresource }) => (operation === 'Apply' && !subresource ? manager : [])),
  );
}

/** Those of the object's appliers that own this place, if any do. */
export function appliersAt(
  { content, owners, appliers }: Owned & { readonly appliers?: ReadonlySet<string> },
  place: Place,
): string[] | undefined {
  if (!appliers?.size) return undefined;
  const names = new Set(ownerOf(content, owners, place).owners.others.filter((name) => appliers.has(name)));
  return names.size > 0 ? [...names].sort().slice(0, MAX_APPLIERS) : undefined;
}

/** This very field, and not a list around it. That also shows an apply of the patch's own value, or of a zero. */
export function isAppliedByOwner(target: Parameters<typeof appliersAt>[0], place: Place): boolean {
  const appliers = appliersAt(target, place) ?? [];
  return (
    appliers.some((name) => !isOurManager(name)) &&
    ownerOf(target.content, target.owners, place).place.length === place.length
  );
}

/** One write of a config's patch: the content that it sends, and the record's parts before and after. */
export interface Transition {
  readonly live: Live;
  readonly content: Content;
  readonly before: readonly PatchPart[];
  readonly after: readonly PatchPart[];
}

export interface Handback {
  /** What to record: `after`, with the places that this write restores and the next must give back. */
  readonly parts: readonly PatchPart[];
  /** The changes to managedFields. */
  readonly operations: readonly PatchOperation[];
}

/** `others` are the parts of other configs' patches. What they still hold goes back when they are withdrawn. */
export function handBack(transition: Transition, manager: string, others: readonly PatchPart[]): Handback {
  const { live, before, after } = transition;
  const staying = [
    ...after.flatMap(({ fields }) => fields),
    ...others.flatMap(({ fields }) => fields.filter(({ free }) => !free)),
  ];
  const held = new Set(staying.map(({ path }) => placeId(path)));
  // A map would take the fields that are held in it along, and their values would then pass for the owner's.
  const isHeld = ({ path }: HeldField): boolean => {
    const id = placeId(path);
    return (
      held.has(id) || (isObject(valueAt(transition.content, path)) && [...held].some((other) => other.startsWith(id)))
    );
  };
  const parts = new Map(after.map((part) => [part.source, part]));
  const target = { content: contentOf(live), owners: Owners.of(live.managers, ''), appliers: appliersOf(live) };
  const due: Restored[] = [];
  for (const { source, fields, restored = [], unwantedSince } of before) {
    const part = parts.get(source);
    if (part?.restored && part.fields.length === 0) parts.delete(source);
    else if (part?.restored) parts.set(source, { ...part, restored: undefined });

    const dropped = placesOf(
      target,
      fields.filter((field) => !isHeld(field)),
    );
    const isWritten = ({ path }: Restored): boolean => {
      const value = valueAt(transition.content, path);
      const mayRemain = value !== undefined || !WITHOUT_DEFAULTS.includes(String(path[0]));
      return live.managers.length > 0 && mayRemain && !sameJson(value, valueAt(target.content, path));
    };
    const written = dropped.filter(isWritten);
    if (written.length > 0) parts.set(source, { source, fields: [], unwantedSince, ...part, restored: written });
    due.push(...restored, ...dropped.filter((each) => !isWritten(each)));
  }
  const moves = due.map(({ path, appliers = [] }): Move => {
    const { tracked } = ownerOf(target.content, target.owners, path);
    // The owner may have applied it so lately that the record does not say so.
    return { tracked, appliers, isApplied: appliers.length > 0 || isAppliedByOwner(target, path) };
  });
  const sorted = [...parts.values()].sort((a, b) => (a.source < b.source ? -1 : 1));
  return { parts: sorted, operations: reassign(live, manager, moves, sorted.length === 0) };
}

/** The places that the server tracks for these fields. Frames count only as part of a list that is owned whole. */
function placesOf({ content, owners }: Owned, fields: readonly HeldField[]): Restored[] {
  const places = new Map<string, Restored>();
  for (const field of fields) {
    const pasts: Pick<HeldField, 'path' | 'appliers' | 'within'>[] = [field, ...(field.displaced ?? [])];
    for (const { path, appliers, within = path.length } of pasts) {
      const { place, owners: here } = ownerOf(content, owners, path);
      if (field.is === undefined && path === field.path && !here.atomic) continue;
      const known = places.get(placeId(place))?.appliers;
      // A map that was applied empty looks atomic. If it has shown parts since, its appliers never had the default in it.
      places.set(placeId(place), { path: place, appliers: known ?? (place.length > within ? undefined : appliers) });
    }
  }
  return [...places.values()];
}

interface Move {
  readonly tracked: Place;
  readonly appliers: readonly string[];
  /** Someone applies it, or is about to get it back. */
  readonly isApplied: boolean;
}

/** Takes these places from the patch's manager, or all that it has if `isLast`, and gives them to their appliers. */
function reassign(live: Live, manager: string, moves: readonly Move[], isLast: boolean): PatchOperation[] {
  if (moves.length === 0 && !isLast) return [];
  const managers = live.managers.map((entry) => ({ ...entry, fields: structuredClone(entry.fields) }));
  const ours = managers.filter((entry) => entry.manager === manager);
  // It has our writes too, and would keep a field on the object that its applier drops.
  const untracked = managers.filter((entry) => entry.manager === UNTRACKED);
  const setOf = (name: string): JsonObject => {
    const index = indexOfApplier(managers, name);
    const entry = managers[index] ?? { manager: name, operation: 'Apply', fields: {} };
    // The server drops an entry that has lost its last field. One of the operator's is gone because it let the object go.
    if (index < 0 && !isOurManager(name)) managers.push(entry);
    return entry.fields;
  };
  for (const { tracked, appliers, isApplied } of moves) {
    const givers = isApplied ? [...ours, ...untracked] : ours;
    const taken = givers.map(({ fields }) => takePlace(fields, tracked)).find(isObject);
    if (taken) for (const name of appliers) addPlace(setOf(name), tracked, taken);
  }
  if (isLast) for (const entry of ours) entry.fields = {};
  return managers.flatMap(({ manager: name, fields }, i): PatchOperation[] => {
    const old = live.managers[i];
    if (old)
      return sameJson(old.fields, fields)
        ? []
        : [{ op: 'add', path: `/metadata/managedFields/${i}/fieldsV1`, value: fields }];
    const entry = { manager: name, operation: 'Apply', apiVersion: live.apiVersion, fieldsType: 'FieldsV1' };
    return [{ op: 'add', path: '/metadata/managedFields/-', value: { ...entry, fieldsV1: fields } }];
  });
}

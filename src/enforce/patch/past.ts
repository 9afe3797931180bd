import { isObject } from '../../api/object.ts';
import { needsOnlyPresence } from '../compare/compare.ts';
import { ownerOf, ownersAt } from '../compare/owners.ts';
import { type Place, valueAt } from '../compare/places.ts';
import type { Field } from './fields.ts';
import type { LostRecord } from './lost-record.ts';
import { appliersAt } from './ownership.ts';
import type { HeldField } from './record.ts';
import type { PatchTarget } from './undo.ts';

/** What stood in a field's place before any patch, and whose it was. */
export type Past = Pick<HeldField, 'was' | 'hidden' | 'had' | 'replaced' | 'appliers' | 'within' | 'displaced'>;

export interface TargetWithPast extends PatchTarget {
  readonly isSecret: boolean;
  readonly lostRecord?: LostRecord | undefined;
}

/** The record shares the 256 KiB of an object's annotations. */
export const MAX_HIDDEN_LENGTH = 128 * 1024;

/** For a field that a patch holds already. `isNow` is the digest of the value that it is to have. */
export function inheritedPast({ content, seals, uid }: PatchTarget, earlier: HeldField, isNow: string): Past {
  const { path, is, was, hidden, had, replaced, appliers, within, displaced } = earlier;
  if (!had || is === isNow) return { was, hidden, had, replaced, appliers, within, displaced };
  // The patch is about to change a Secret's value that it has only agreed with so far.
  const found = valueAt(content, path);
  const isKept = typeof found === 'string' && found.length <= MAX_HIDDEN_LENGTH;
  return isKept ? { hidden: seals.encrypt(uid, found), appliers } : { replaced: true };
}

/** Takes what is on the object for the field's past. */
export function foundPast(target: TargetWithPast, field: Field): Past {
  const appliers = appliersAt(target, field.place);
  return { ...foundValue(target, field), appliers, within: appliers && depthOfWholeMap(target, field.place) };
}

/** How many steps lead to a map around this place that is owned without parts, if there is one. */
function depthOfWholeMap({ content, owners }: PatchTarget, place: Place): number | undefined {
  const around = ownerOf(content, owners, place).place;
  return around.length < place.length && isObject(valueAt(content, around)) ? around.length : undefined;
}

/** In an item that a lost record says the patch added. That is believed only of lists without schema keys. */
export function isInLostItem({ content, owners, lostRecord }: TargetWithPast, place: Place): boolean {
  return place.some(
    (step, i) =>
      typeof step !== 'string' &&
      lostRecord?.added(place.slice(0, i + 1)) &&
      ownersAt(content, owners, place.slice(0, i)).atomic,
  );
}

function foundValue(target: TargetWithPast, field: Field): Past {
  const { content, isSecret, lostRecord, seals, uid } = target;
  const { place, value } = field;
  const found = valueAt(content, place);
  if (found === undefined || isInLostItem(target, place)) return {};
  if (needsOnlyPresence(field))
    return typeof place.at(-1) !== 'string' && lostRecord?.added(place) ? {} : { had: true };
  const isLabel = place[0] === 'metadata' && place[1] === 'labels';
  // Whoever spoilt the record may have set this value too. With the true one unknown, the patch's own stays.
  const was = lostRecord ? value : found;
  if (!isSecret || isLabel || typeof was !== 'string') return { was };
  return was === value ? { had: true } : { hidden: seals.encrypt(uid, was) };
}

import type { Json } from '../../api/object.ts';
import { type Baseline, beyond } from '../compare/baseline.ts';
import { differenceAt, needsOnlyPresence, type ValueDifference } from '../compare/compare.ts';
import { isWholeItem, itemsBeside, valueAt } from '../compare/places.ts';
import type { Field } from './fields.ts';
import { appliersAt, isAppliedByOwner } from './ownership.ts';
import { foundPast, inheritedPast, isInLostItem, type Past, type TargetWithPast } from './past.ts';
import { digestOfValue, type HeldField, locate } from './record.ts';
import { isAsHeld, isStillOurs, type PatchTarget } from './undo.ts';

// Where one declared field stands on its target, and what the record is to say about it.

/** How a field has been recorded so far. */
export interface Recorded {
  /** By the source that declares it now. */
  readonly before: HeldField | undefined;
  /** By the other sources and configs that hold it. */
  readonly others: readonly HeldField[];
  /** By a config that has been deleted. */
  readonly abandoned: HeldField | undefined;
}

export interface FieldState {
  readonly field: Field;
  readonly others: readonly HeldField[];
  /** The record that its past is taken from. */
  readonly earlier: HeldField | undefined;
  readonly edit: ReturnType<typeof ownersEdit>;
  readonly stored: string | undefined;
  /** Set if the field must be written. */
  readonly difference?: ValueDifference;
  /** Set if it differs, and by the baseline would still differ after a write. */
  readonly accepted?: ValueDifference;
}

export function fieldStateOf(
  target: TargetWithPast & { readonly baseline: Baseline },
  field: Field,
  { before, others, abandoned }: Recorded,
  readsTarget: boolean,
): FieldState {
  const earlier = before ?? others[0] ?? abandoned;
  const isSameValue = earlier?.is === digestOfValue(target.uid, field.value);
  const edit = before && ownersEdit(target, field, before, readsTarget && !isSameValue);
  const state = { field, others, earlier, edit, stored: isSameValue ? earlier?.stored : undefined };
  const difference = differenceAt(target, field);
  if (!difference) return state;
  const form = storedForm(target, field, difference, state.stored);
  if (form === undefined && beyond(target.baseline, [difference]).length > 0) return { difference, ...state };
  const accepted = { ...difference, found: form };
  if (form === undefined) return { accepted, ...state };
  return { accepted, ...state, edit: undefined, stored: digestOfValue(target.uid, form) };
}

/** The value that is there, if it is how the server stores the declared one, by the baseline or by the record. */
function storedForm(
  { content, uid, baseline }: PatchTarget & { readonly baseline: Baseline },
  { place }: Field,
  difference: ValueDifference,
  recorded: string | undefined,
): Json | undefined {
  if (!baseline && recorded === undefined) return undefined;
  const candidates = isWholeItem(place) ? itemsBeside(content, place) : [difference.found];
  return candidates.find(
    (found) => digestOfValue(uid, found) === recorded || beyond(baseline, [{ ...difference, found }]).length === 0,
  );
}

/** Undefined for a frame that no patch made. */
export function toRecord(target: TargetWithPast, state: FieldState): HeldField | undefined {
  const { field, earlier, stored } = state;
  const { place: path, value } = field;
  if (value !== undefined) {
    const is = digestOfValue(target.uid, value);
    return { path, is, stored, ...pastOf(target, state, is) };
  }
  // It may have been held as an empty map so far.
  if (earlier && !earlier.had) return { path, appliers: earlier.appliers, displaced: earlier.displaced };
  const isOurs = valueAt(target.content, path) === undefined || isInLostItem(target, path);
  return isOurs ? { path, appliers: appliersAt(target, path) } : undefined;
}

/** What a field had is noted when it is first held, and again only for an edit by its owner. */
function pastOf(target: TargetWithPast, state: FieldState, is: string): Past {
  const { field, others, earlier, edit, difference, stored } = state;
  if (!earlier || edit) {
    const place = locate(target.content, target.uid, { path: field.place, stored });
    return { ...foundPast(target, { ...field, place }), displaced: earlier?.displaced };
  }
  // The owner had this item too, and has removed it. From then on it is there only because of a patch.
  const wasPutBack = earlier.had && needsOnlyPresence(field) && (difference || others.some(({ had }) => !had));
  return wasPutBack ? { appliers: earlier.appliers } : inheritedPast(target, earlier, is);
}

/**
 * Whether someone else's value in a held field becomes its former value. It does if it was applied, which declares what
 * the object should be, or if the patch has `followed` it by computing a new value. Any other edit is only undone.
 */
function ownersEdit(
  target: PatchTarget,
  field: Field,
  held: HeldField,
  followed: boolean,
): 'applied' | 'followed' | undefined {
  if (field.value === undefined || needsOnlyPresence(field)) return undefined;
  if (isAppliedByOwner(target, field.place)) return 'applied';
  if (isAsHeld(target, held)) return undefined;
  const isThere = valueAt(target.content, field.place) !== undefined;
  if (isThere && isStillOurs(target, held)) return undefined;
  if (isThere && appliersAt(target, field.place)) return 'applied';
  return followed ? 'followed' : undefined;
}

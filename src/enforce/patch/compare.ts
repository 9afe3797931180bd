import { type Json, type JsonObject, sameJson } from '../../api/object.ts';
import { type Baseline, baselineOf, beyond } from '../compare/baseline.ts';
import type { Difference } from '../compare/compare.ts';
import { spelling } from '../compare/list-items.ts';
import { Owners } from '../compare/owners.ts';
import { type Field, needsOnlyPresence } from './fields.ts';
import { fieldPathOf, isWholeItem, itemsBeside, ownerOf, type Place, positionsOf, valueAt } from './places.ts';
import { digestOfValue, type HeldField } from './record.ts';

// Compares a patch's fields with its target. The differences and the baseline are those of managed objects.

/** An object, and who owns its fields. */
export interface Owned {
  readonly content: JsonObject;
  readonly owners: Owners;
}

export type FieldDifference = Difference & { readonly kind: 'set' };

/** Undefined if the object has the field as it is declared. */
export function differenceAt({ content, owners }: Owned, field: Field): FieldDifference | undefined {
  const { place, value } = field;
  const found = valueAt(content, place);
  const isMet = needsOnlyPresence(field) ? found !== undefined : value === undefined || sameJson(found, value);
  if (isMet) return undefined;
  const { others } = ownerOf(content, owners, place).owners;
  const paths = { path: positionsOf(content, place), fieldPath: fieldPathOf(place) };
  return { kind: 'set', value: value ?? {}, found, ...paths, ours: false, others };
}

/** From the server's answer to a write, or a dry run, of content that had all these fields. */
export function baselineFromPatch(sent: JsonObject, answer: JsonObject, fields: readonly Field[]): string {
  const target = { content: answer, owners: Owners.of([], '') };
  return baselineOf(
    fields.flatMap((field) => {
      const difference = differenceAt(target, field);
      if (!difference || !isWholeItem(field.place)) return difference ?? [];
      return { ...difference, found: respeltItem(sent, answer, field.place) };
    }),
  );
}

/** The items that the answer lacks are paired, in order, with those that are new in it. */
function respeltItem(sent: JsonObject, answer: JsonObject, place: Place): Json | undefined {
  const only = (one: JsonObject, other: JsonObject): Json[] => {
    const shared = itemsBeside(other, place).map(spelling);
    return itemsBeside(one, place).filter((item) => {
      const index = shared.indexOf(spelling(item));
      if (index >= 0) shared.splice(index, 1);
      return index < 0;
    });
  };
  return only(answer, sent)[only(sent, answer).indexOf(valueAt(sent, place) ?? null)];
}

/** The value that is there, if it is how the server stores the declared one, by the baseline or by the record. */
export function storedForm(
  { content, uid, baseline }: { readonly content: JsonObject; readonly uid: string; readonly baseline: Baseline },
  { place }: Field,
  difference: FieldDifference,
  recorded: string | undefined,
): Json | undefined {
  if (!baseline && recorded === undefined) return undefined;
  const candidates = isWholeItem(place) ? itemsBeside(content, place) : [difference.found];
  return candidates.find(
    (found) => digestOfValue(uid, found) === recorded || beyond(baseline, [{ ...difference, found }]).length === 0,
  );
}

/** Where a held field is now. An item that the server has respelt is not found under the path that was declared. */
export function locate(content: JsonObject, uid: string, { path, stored }: HeldField): Place {
  if (stored === undefined || !isWholeItem(path)) return path;
  const item = itemsBeside(content, path).find((each) => digestOfValue(uid, each) === stored);
  return item === undefined ? path : path.with(-1, { item });
}

import { type HeldField, hasExpired } from '../../../enforce/patch/record.ts';
import { type PatchEntry, patchParts } from '../../model/patches.ts';
import type { Pair } from '../../model/rows.ts';
import { stoodBeside } from '../../model/siblings.ts';
import { failingToReach, failsToReach, placeOf } from '../claimants.ts';

/**
 * Whether the pair's failures hide if it still wants this field. Any patch that could reach the object may be meant to
 * hold it, except for a subject, whose record names its templates.
 */
export function hidesField(entry: PatchEntry, pair: Pair, field: HeldField, now: number): boolean {
  if (hasExpired(field, now)) return false;
  const failing = failingToReach(pair, placeOf(entry));
  const { by } = field;
  if (!by || failing.length === 0) return failing.length > 0;
  const present = new Set(pair.plan.templates.map(({ policy }) => policy.textDigest));
  const gone = by.filter((text) => !present.has(text));
  // A template that has written to this object beside the one that is gone is not what became of that one.
  const others = new Set(fieldsOf(entry, pair).flatMap((each) => each.by ?? []));
  return failing.some((template) => {
    const { textDigest } = template.policy;
    const mayBeEdited = !others.has(textDigest) && gone.some((text) => !stoodBeside(pair.config, template, text));
    return by.includes(textDigest) || mayBeEdited;
  });
}

/** Whether the pair's failures leave nothing of its part that could be withdrawn. */
export function hidesPart(entry: PatchEntry, pair: Pair, now: number): boolean {
  return (
    failsToReach(pair, placeOf(entry)) && fieldsOf(entry, pair).every((field) => hidesField(entry, pair, field, now))
  );
}

function fieldsOf(entry: PatchEntry, pair: Pair): readonly HeldField[] {
  return patchParts(entry).find(({ source }) => source === pair.source)?.fields ?? [];
}

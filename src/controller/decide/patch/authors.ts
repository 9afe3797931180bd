import { type HeldField, hasExpired } from '../../../enforce/patch/record.ts';
import { type PatchEntry, patchParts } from '../../model/patches.ts';
import type { CompiledTemplate } from '../../model/plan.ts';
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
  const gone = Object.entries(by).filter(([text]) => !present.has(text));
  const others = new Set(fieldsOf(entry, pair).flatMap((each) => Object.keys(each.by ?? {})));
  // A tenant can make a template fail, so it counts as an edit of one that is gone only if it has taken that one's place.
  const mayBeEdited = (compiled: CompiledTemplate): boolean =>
    !others.has(compiled.policy.textDigest) &&
    gone.some(
      ([text, position]) =>
        (compiled.policy.position === position || compiled.template.syntaxFailure !== undefined) &&
        !stoodBeside(pair.config, compiled, text),
    );
  return failing.some((compiled) => Object.hasOwn(by, compiled.policy.textDigest) || mayBeEdited(compiled));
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

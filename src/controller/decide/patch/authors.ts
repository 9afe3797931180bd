import { type HeldField, hasExpired } from '../../../enforce/patch/record.ts';
import type { Policy } from '../../../enforce/policy.ts';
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
  const { config } = pair;
  const failsForAll = config.pairs.size > 1 && config.failing.size === config.pairs.size;
  // A tenant can make a template fail. So unless an admin evidently has, it must stand where one that is gone did.
  const mayBeEdited = (compiled: CompiledTemplate): boolean => {
    const { policy, template } = compiled;
    const isAdminsDoing = failsForAll || template.syntaxFailure !== undefined;
    const mayBeIt = ([text, position]: [string, string]): boolean =>
      (isAdminsDoing || standsAt(policy, position)) && !stoodBeside(config, compiled, text);
    return !others.has(policy.textDigest) && gone.some(mayBeIt);
  };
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

/** Templates may have been added after it. If any was removed, the rest may have moved up. */
function standsAt({ position }: Policy, former: string): boolean {
  const [[index, count = 0], [formerIndex, formerCount = 0]] = [numbersIn(position), numbersIn(former)];
  return index === formerIndex && count >= formerCount;
}

function numbersIn(position: string): number[] {
  return position.split('/').map(Number);
}

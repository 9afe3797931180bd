import { beyond } from '../../../enforce/compare/baseline.ts';
import { differences, isVisible } from '../../../enforce/compare/compare.ts';
import { formatPath } from '../../../enforce/compare/paths.ts';
import { patches } from '../../../enforce/policy.ts';
import type { Target } from '../../../enforce/target.ts';
import type { Unresolved } from '../../../template/contract.ts';
import { isGrantList } from '../../../template/output/grant-lists.ts';
import { failed, type Outcome } from '../../model/outcome.ts';
import type { Claim, Entry } from '../../model/rows.ts';
import type { Wanting } from './sharing.ts';

// A place that a template left empty because its lookup found nothing says nothing about what belongs there.

/** The places of the claim that keep their values. Access that we gave does not outlast the object that it was read from. */
export function placesToSpare(claim: Claim): readonly Unresolved[] {
  const { unresolved = [] } = claim;
  return sparesOwnersGrants(claim) ? unresolved : unresolved.filter((place) => !isGrants(claim, place));
}

/** The subjects or rules are still those that the object had before it was adopted, and the lookup gives no others. */
export function sparesOwnersGrants(claim: Claim): boolean {
  const { unresolved, entry } = claim;
  if (!unresolved?.some((place) => isGrants(claim, place)) || patches(claim)) return false;
  return entry.live !== undefined && (!entry.record || entry.record.foreign === true);
}

function isGrants({ resource: { apiVersion, kind } }: Claim, { path }: Unresolved): boolean {
  return isGrantList({ apiVersion, kind }, path);
}

/** With those places excluded, so that they keep their values. */
export function sparing({ desired, policy }: Wanting, unresolved: readonly Unresolved[]): Wanting {
  const rules = unresolved.map((place) => ({ pattern: storedPath(place), verdict: 'excluded' as const }));
  return { desired, policy: { ...policy, rules: policy.rules.with(rules) } };
}

/** What to report if writing the plain target would have changed one of those places. */
export function lookupMissing(
  { live, baseline }: Entry,
  plain: Target,
  unresolved: readonly Unresolved[],
): Outcome | undefined {
  const changes = live ? beyond(baseline, differences(plain, live)).filter(isVisible) : [];
  const kept = unresolved.find((place) =>
    changes.some(
      ({ path, found }) =>
        found !== undefined && storedPath(place).every((step, i) => i >= path.length || step === String(path[i])),
    ),
  );
  return kept && keptForLookup(kept);
}

export function keptForLookup(kept: Unresolved): Outcome {
  const { kind, namespace, name } = kept.query;
  const looked = `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
  return failed(
    'LookupMissing',
    `${formatPath(kept.path)} keeps its values, because the lookup of ${looked} found nothing`,
  );
}

/** A Secret's stringData is written as data. */
export function storedPath({ path }: Unresolved): string[] {
  return path.map((step, i) => (i === 0 && step === 'stringData' ? 'data' : String(step)));
}

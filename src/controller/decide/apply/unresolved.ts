import { beyond } from '../../../enforce/compare/baseline.ts';
import { differences, isVisible } from '../../../enforce/compare/compare.ts';
import { Owners } from '../../../enforce/compare/owners.ts';
import { formatPath } from '../../../enforce/compare/paths.ts';
import { patches } from '../../../enforce/policy.ts';
import { isOurManager } from '../../../enforce/records/record.ts';
import type { Target } from '../../../enforce/target.ts';
import type { Unresolved } from '../../../template/contract.ts';
import { isGrantList } from '../../../template/output/grant-lists.ts';
import { failed, type Outcome } from '../../model/outcome.ts';
import type { Claim, Entry } from '../../model/rows.ts';
import type { Wanting } from './sharing.ts';

// A place that a template left empty because its lookup found nothing says nothing about what belongs there.

/** The places of the claim that keep their values. Access that we gave does not outlast the object that it was read from. */
export function placesToSpare(claim: Claim): Unresolved[] {
  const { unresolved = [], entry, resource } = claim;
  const isOurs = ([field]: Unresolved['path']): boolean =>
    patches(claim) ||
    entry.ownership?.adopted === false ||
    Owners.of(entry.live?.managers ?? [], '')
      .at(String(field))
      .others.some(isOurManager);
  const type = { apiVersion: resource.apiVersion, kind: resource.kind };
  return unresolved.filter(({ path }) => !(isGrantList(type, path) && isOurs(path)));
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

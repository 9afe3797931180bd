import { type Baseline, beyond, isDropped, isStuck } from '../../../enforce/compare/baseline.ts';
import { type Difference, differences, isVisible } from '../../../enforce/compare/compare.ts';
import { recordOf } from '../../../enforce/records/record.ts';
import { IN_SYNC, type Outcome } from '../../model/outcome.ts';
import { type Claim, writes } from '../../model/rows.ts';
import { type Decision, decisionFor, jobFor, SETTLED, type Step } from '../step.ts';
import type { View } from '../view.ts';
import { listPaths } from './drift.ts';
import { serverBaseline } from './dry-runs.ts';
import { existing, targetOf } from './target.ts';

/** Says how an object differs from templates in mode Audit. It never writes. */
export function audit(view: View, auditors: readonly Claim[]): Decision {
  const { activity, claims } = view.entry;
  // Followed before it is read, so that no change is missed in between.
  if (!activity.followed && !claims.some(writes)) return decisionFor(auditors, { step: { do: 'follow' } });
  const outcomes: [Claim, Outcome][] = [];
  for (const claim of auditors) {
    const result = compare(view, claim);
    if ('do' in result) return { step: result, outcomes, subjects: [claim] };
    outcomes.push([claim, result]);
  }
  return { step: SETTLED, outcomes, subjects: auditors };
}

function compare({ entry, findings }: View, claim: Claim): Outcome | Step {
  const { resource } = claim;
  const job = jobFor(claim);
  if (entry.knowledge !== 'known') return { do: 'read', job };
  const isInOtherVersion = entry.live && entry.live.apiVersion !== resource.apiVersion;
  if (isInOtherVersion && !findings.versions?.has(resource.apiVersion)) return { do: 'readVersion', job };
  const live = isInOtherVersion ? findings.versions?.get(resource.apiVersion) : entry.live;
  if (!live) return drifted('the object is missing');

  const ownership = existing(entry)?.ownership;
  const target = targetOf(
    entry,
    { holder: claim, record: ownership && recordOf(ownership), shared: [], unsure: undefined },
    claim,
  );
  const visible = differences(target, live).filter(isVisible);
  const driftBy = (known: Baseline): readonly Difference[] => {
    const edited = new Set(beyond(known, visible));
    return visible.filter((each) => edited.has(each) || isDropped(each) || isStuck(known, each));
  };
  if (driftBy(entry.baseline).length === 0) return IN_SYNC;
  const baseline = serverBaseline({ job: { ...job, manager: target.manager }, target, live, findings }, visible);
  if (typeof baseline !== 'string') return baseline;
  if (entry.claims.length === 1 && baseline !== entry.baseline) return { do: 'learnBaseline', baseline };
  const drift = driftBy(baseline);
  return drift.length === 0 ? IN_SYNC : drifted(`differs at ${listPaths(drift)}`);
}

function drifted(message: string): Outcome {
  return { state: 'drifted', reason: 'Drifted', message };
}

import { sameJson } from '../../api/object.ts';
import { listPaths } from '../../controller/decide/apply/drift.ts';
import { serverBaseline } from '../../controller/decide/apply/dry-runs.ts';
import { decide } from '../../controller/decide/decide.ts';
import { type Decision, decisionFor, isWrite, type Move, SETTLED, type Write } from '../../controller/decide/step.ts';
import type { Findings, View } from '../../controller/decide/view.ts';
import { IN_SYNC, type Outcome } from '../../controller/model/outcome.ts';
import { beyond, isDropped } from '../../enforce/compare/baseline.ts';
import { isVisible } from '../../enforce/compare/compare.ts';
import { contentOf } from '../../enforce/snapshot.ts';
import { withoutMarkers } from './masking.ts';

const MISSING = outOfOrder('Missing', 'the object is missing');
const UNPRUNED = outOfOrder('Pending', 'it is no longer rendered, and the operator has yet to prune or retain it');
const UNWITHDRAWN = outOfOrder('Pending', 'the operator has yet to withdraw the patch');
const UNPATCHED = outOfOrder('Drifted', 'it is not as the patch says');
const UNFINISHED = outOfOrder('Pending', 'the operator has yet to replace it, or to hand it over');

/** The operator's decision, but a write is not made: it is taken for what it says of its object. */
export function decideWithoutWrites(view: View): Decision {
  const decision = decide(view);
  if (!isWrite(decision.step)) return decision;
  const others = decision.outcomes.filter(([subject]) => !decision.subjects.includes(subject));
  const instead = decisionFor(decision.subjects, insteadOf(decision.step, view.findings));
  return { ...instead, outcomes: [...others, ...instead.outcomes] };
}

function insteadOf(step: Write, findings: Findings): Move {
  if (step.do !== 'apply' && step.do !== 'takeOver') return { step: SETTLED, outcome: meaningOf(step) };
  const visible = step.found.filter(isVisible);
  // Where the markers need a write anyway, the controller has not asked which differences are the server's own.
  const isUnasked = visible.length > 0 && visible.length < step.found.length;
  const baseline = isUnasked ? serverBaseline({ ...step, findings }, visible) : '';
  if (typeof baseline !== 'string') return { step: baseline };
  const edited = new Set(beyond(baseline, visible));
  const drift = visible.filter((difference) => edited.has(difference) || isDropped(difference));
  return {
    step: SETTLED,
    outcome: drift.length > 0 ? outOfOrder('Drifted', `differs at ${listPaths(drift)}`) : IN_SYNC,
  };
}

function meaningOf(step: Write): Outcome {
  const { unwanted, claims } = step.job.entry;
  if (step.do === 'create') return MISSING;
  if (step.do !== 'patch') return unwanted ? UNPRUNED : UNFINISHED;
  if (claims.length === 0 || step.action.kind === 'withdrawn') return UNWITHDRAWN;
  return sameJson(withoutMarkers(contentOf(step.live)), withoutMarkers(step.content)) ? IN_SYNC : UNPATCHED;
}

function outOfOrder(reason: string, message: string): Outcome {
  return { state: 'drifted', reason, message };
}

import { MANAGED_LABEL } from '../../api/markers.ts';
import { contentOf } from '../../enforce/snapshot.ts';
import { writes } from '../model/rows.ts';
import { keep } from './keep.ts';
import { decidePatch } from './patch/decide.ts';
import { unlessPaused } from './pause.ts';
import { prune } from './prune/prune.ts';
import { type Decision, decisionFor, eitherOf, isRest, SETTLED } from './step.ts';
import type { View } from './view.ts';

const NOTHING_TO_DO: Decision = { step: SETTLED, outcomes: [], subjects: [] };

/** The next step for one object. It has no effect, and the same view always gives the same decision. */
export function decide(view: View): Decision {
  return unlessPaused(view, view.entry.kind.patchedBy ? decidePatch(view) : nextStep(view));
}

function nextStep(view: View): Decision {
  const { claims, unwanted } = view.entry;
  const pruning = unwanted?.config ? decisionFor([unwanted], prune(view, unwanted, unwanted.config)) : NOTHING_TO_DO;
  if (!isRest(pruning.step)) return pruning;
  // An unwanted object can still have claims that only audit it.
  const keeping = claims.length > 0 ? keep(view) : NOTHING_TO_DO;
  const outcomes = [...pruning.outcomes, ...keeping.outcomes];
  if (!isRest(keeping.step)) return { ...keeping, outcomes };

  const isFollowed = view.entry.activity.followed ?? false;
  if (isFollowed !== needsFollowing(view, keeping))
    return { ...keeping, outcomes: [], step: { do: isFollowed ? 'unfollow' : 'follow' } };
  return { ...keeping, outcomes, step: eitherOf(pruning.step, keeping.step) };
}

/** The kind's watch shows only objects with our label, so a change to any other would go unnoticed. */
function needsFollowing({ entry: { claims, live } }: View, { outcomes }: Decision): boolean {
  if (claims.length > 0 && !claims.some(writes)) return true;
  const isStuck = outcomes.some(([, { state }]) => state === 'failed' || state === 'waiting');
  return isStuck && live !== undefined && contentOf(live).metadata.labels[MANAGED_LABEL] !== 'true';
}

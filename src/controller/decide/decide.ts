import { MANAGED_LABEL } from '../../api/markers.ts';
import { contentOf } from '../../enforce/snapshot.ts';
import { isPatchEntry } from '../model/patches.ts';
import { writes } from '../model/rows.ts';
import { keep } from './apply/apply.ts';
import { isBeingReplaced } from './apply/recreate.ts';
import { withHealthChecked } from './health.ts';
import { decidePatch } from './patch/decide.ts';
import { prune } from './prune/prune.ts';
import { combined, type Decision, decisionFor, isHeldUp, isRest, NOTHING_TO_DO } from './step.ts';
import type { View } from './view.ts';

/** The next step for one object. It has no effect, and the same view always gives the same decision. */
export function decide(view: View): Decision {
  const { entry } = view;
  return withHealthChecked(view, isPatchEntry(entry) ? decidePatch({ ...view, entry }) : decideManaged(view));
}

function decideManaged(view: View): Decision {
  const { claims, unwanted } = view.entry;
  const pruning = unwanted?.config ? decisionFor([unwanted], prune(view, unwanted, unwanted.config)) : NOTHING_TO_DO;
  if (!isRest(pruning.step)) return pruning;
  // An unwanted object can still have claims that only audit it.
  const keeping = claims.length > 0 ? keep(view) : NOTHING_TO_DO;
  const isFollowed = view.entry.activity.followed ?? false;
  if (isRest(keeping.step) && isFollowed !== needsFollowing(view, keeping))
    return { ...keeping, outcomes: [], step: { do: isFollowed ? 'unfollow' : 'follow' } };
  return combined([pruning, keeping]);
}

/** The kind's watch shows only objects with our label, so a change to any other would go unnoticed. */
function needsFollowing({ entry }: View, decision: Decision): boolean {
  const { claims, live } = entry;
  if (claims.length > 0 && !claims.some(writes)) return true;
  const isStuck = isBeingReplaced(entry) || isHeldUp(decision);
  return isStuck && live !== undefined && contentOf(live).metadata.labels[MANAGED_LABEL] !== 'true';
}

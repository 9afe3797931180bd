import { removeAt } from '../../../enforce/compare/places.ts';
import { possibleDefaults, removeDefaults } from '../../../enforce/patch/defaults.ts';
import { changesTo } from '../../../enforce/patch/request.ts';
import type { Revised, Situation } from '../../../enforce/patch/revise.ts';
import { contentOf } from '../../../enforce/snapshot.ts';
import { ApiError } from '../../../kube/errors.ts';
import { isStarvedAccess } from '../../model/activity.ts';
import { dryRun } from '../apply/dry-runs.ts';
import type { Step } from '../step.ts';
import type { Patching } from './request.ts';

/** Takes the defaults that withdrawn fields brought along out of the situation's content. Or gives the dry run for that. */
export function withdrawDefaults(patching: Patching, situation: Situation, { withdrawal }: Revised): Step | undefined {
  const { live, entry } = patching;
  // An edit voids the answer to a dry run, so a tenant could keep access from ending.
  const candidates = isStarvedAccess(entry) ? [] : possibleDefaults(situation, withdrawal);
  if (candidates.length === 0) return undefined;
  const without = contentOf(live);
  for (const place of candidates) removeAt(without, place);
  const answer = dryRun(patching, changesTo(live, without));
  if ('do' in answer) return answer;
  if (!(answer instanceof ApiError)) removeDefaults(situation, withdrawal, candidates, contentOf(answer));
  return undefined;
}

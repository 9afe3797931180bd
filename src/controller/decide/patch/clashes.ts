import { type Clash, clashCandidates, withoutClashes } from '../../../enforce/patch/clashes.ts';
import type { Transition } from '../../../enforce/patch/ownership.ts';
import { changesTo } from '../../../enforce/patch/request.ts';
import type { Situation } from '../../../enforce/patch/revise.ts';
import { dryRun, fewestToRemove } from '../apply/dry-runs.ts';
import type { PatchChange, Step } from '../step.ts';
import { type Patching, requestFor } from './request.ts';

/** The request for this transition. If the server has refused it, one that also removes the fields in its way. */
export function acceptableRequest(
  patching: Patching,
  situation: Situation,
  transition: Transition,
): PatchChange | Step {
  const { refusal } = patching.findings;
  if (!refusal) return requestFor(patching, transition);
  const without = (clashes: readonly Clash[]): PatchChange => requestFor(patching, withoutClashes(transition, clashes));
  const candidates = refusal.code === 422 ? clashCandidates(transition, situation) : [];
  const needed =
    candidates.length > 0
      ? fewestToRemove(candidates, (removed) => dryRun(patching, changesTo(patching.live, without(removed).content)))
      : undefined;
  return Array.isArray(needed) ? without(needed) : (needed ?? { do: 'giveUp', error: refusal });
}

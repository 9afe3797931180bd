import { blamedAmong, type Clash, clashCandidates, withoutClashes } from '../../../enforce/patch/clashes.ts';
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
  const fewestOf = (some: readonly Clash[]): Clash[] | Step | undefined =>
    some.length > 0
      ? fewestToRemove(some, (removed) => dryRun(patching, changesTo(patching.live, without(removed).content)))
      : undefined;
  const named = refusal.status.details?.causes?.flatMap(({ field }) => field ?? []) ?? [];
  const needed = fewestOf(candidates) ?? fewestOf(blamedAmong(candidates, transition.content, named));
  return Array.isArray(needed) ? without(needed) : (needed ?? { do: 'giveUp', error: refusal });
}

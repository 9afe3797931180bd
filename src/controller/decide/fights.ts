import type { Fight } from '../model/fights.ts';
import { pauseAfter, QUIET_MS } from '../model/fights.ts';
import type { Outcome } from '../model/outcome.ts';
import type { Entry } from '../model/rows.ts';
import type { Move, Wait } from './step.ts';
import { waitFor } from './step.ts';
import type { View } from './view.ts';

/** Holds a write back while its object is being fought over. */
export function slowedFight({ entry, model, now }: View): Move | undefined {
  const neededAt = fightTime(entry, now.elapsed);
  const fight = model.fights.at(entry, neededAt);
  if (!fight) return undefined;
  // A patch is timed from now, so a pause as long as the quiet would end its fight.
  const pauseMs = entry.kind.patchedBy ? Math.min(pauseAfter(fight), QUIET_MS / 2) : pauseAfter(fight);
  const afterMs = fight.wroteAt + pauseMs - now.elapsed;
  return afterMs > 0 ? { outcome: contested(entry, fight), step: waitFor(afterMs) } : undefined;
}

/** A fight is reported until it has been quiet for a while, so that the status does not flap with it. */
export function recentFight({
  entry,
  model,
  now,
}: View): { readonly outcome: Outcome; readonly step: Wait } | undefined {
  const fight = model.fights.at(entry, now.elapsed);
  return fight && { outcome: contested(entry, fight), step: waitFor(fight.wroteAt + QUIET_MS - now.elapsed) };
}

/** When the write that is due became necessary. A patch is also rewritten when what it renders changes, with no drift. */
export function fightTime({ kind, activity }: Entry, now: number): number {
  return kind.patchedBy ? now : (activity.driftAt ?? now);
}

function contested({ kind }: Entry, { symptom }: Fight): Outcome {
  const message = kind.patchedBy
    ? `the patch has had to be written again and again, and has been slowed: ${symptom}`
    : `repairs keep being undone, and have been slowed: ${symptom}. To end the fight, add the path to excludedPaths`;
  return { state: 'contested', reason: 'Contested', message };
}

import type { Fight } from '../model/fights.ts';
import { pauseAfter, QUIET_MS } from '../model/fights.ts';
import type { Outcome } from '../model/outcome.ts';
import { isPatchEntry } from '../model/patches.ts';
import type { Entry } from '../model/rows.ts';
import type { Move, Wait } from './step.ts';
import { waitFor } from './step.ts';
import type { View } from './view.ts';

/** How a fight is timed and reported for one kind of entry. */
interface FightRules {
  /** When the write that is due became necessary. */
  neededAt(entry: Entry, now: number): number;
  readonly maxPauseMs: number;
  describe(symptom: string): string;
}

const OVER_OBJECT: FightRules = {
  neededAt: ({ activity }, now) => activity.driftAt ?? now,
  maxPauseMs: Number.POSITIVE_INFINITY,
  describe: (symptom) =>
    `repairs keep being undone, and have been slowed: ${symptom}. To end the fight, add the path to excludedPaths`,
};

/** A patch is also rewritten with no drift, so it is timed from now. A pause as long as the quiet would end its fight. */
const OVER_PATCH: FightRules = {
  neededAt: (_, now) => now,
  maxPauseMs: QUIET_MS / 2,
  describe: (symptom) => `the patch has had to be written again and again, and has been slowed: ${symptom}`,
};

/** Holds a write back while its object is being fought over. */
export function slowedFight({ entry, model, now }: View): Move | undefined {
  const { neededAt, maxPauseMs } = rulesFor(entry);
  const fight = model.fights.at(entry, neededAt(entry, now.elapsed));
  if (!fight) return undefined;
  const afterMs = fight.wroteAt + Math.min(pauseAfter(fight), maxPauseMs) - now.elapsed;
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

function rulesFor(entry: Entry): FightRules {
  return isPatchEntry(entry) ? OVER_PATCH : OVER_OBJECT;
}

function contested(entry: Entry, { symptom }: Fight): Outcome {
  return { state: 'contested', reason: 'Contested', message: rulesFor(entry).describe(symptom) };
}

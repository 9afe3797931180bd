import { beyond, needsDryRun } from '../../enforce/baseline.ts';
import { type Difference, differences, isVisible } from '../../enforce/compare.ts';
import { afterRepair, type Contest, isContested, nextRepairAt, QUIET_MS } from '../../enforce/contest.ts';
import type { Live } from '../../enforce/snapshot.ts';
import type { Target } from '../../enforce/target.ts';
import type { Claim, Entry } from '../state/entry.ts';
import { failed, IN_SYNC, isWritten, type Outcome } from '../state/outcome.ts';
import type { Context, Next } from './context.ts';
import { culpritsOf, describeDrift, dryRunBaseline } from './drift.ts';
import { retryAfterFailure } from './failures.ts';
import { roundOf } from './holder.ts';
import { ObjectWrite } from './object-write.ts';
import type { Action } from './observer.ts';
import { settleClaims } from './outcomes.ts';
import { deletionPending } from './requests.ts';

interface Step {
  readonly outcome?: Outcome;
  readonly next: Next;
}

const MAX_ROUNDS = 5;
const AGAIN: Step = { next: 'again' };
const SELF_SELECTING = failed(
  'SelfSelecting',
  `this config's output keeps becoming its next source; stopped after ${MAX_ROUNDS} rounds. ` +
    'Narrow the selector, or change the labels that it renders',
);

/** Brings one object to its holder's target. `sharers`, the holder among them, all get the outcome. */
export async function converge(
  context: Context,
  holder: Claim,
  sharers: readonly Claim[],
  target: Target,
): Promise<Next> {
  const report = (outcome: Outcome): void => settleClaims(context, sharers, outcome);
  for (const { pair, resource } of sharers) pair.config.useKind(holder.entry.kind.name, resource);
  try {
    const { outcome, next } = await step(context, holder, target);
    if (outcome) report(outcome);
    return next;
  } catch (error) {
    return retryAfterFailure(context, holder.entry, error, report);
  }
}

async function step(context: Context, holder: Claim, target: Target): Promise<Step> {
  const { entry } = holder;
  const { live, claims, ownership } = entry;
  const write = new ObjectWrite(context, holder, target);
  const firstSight = entry.baseline === undefined;
  const all = live ? differences(target, live) : [];
  if (live && needsDryRun(entry.baseline, all)) {
    entry.baseline = await dryRunBaseline(context, write.job, target, live, all);
    if (entry.claims !== claims || entry.live !== live || write.overtaken) return AGAIN;
  }
  const found = beyond(entry.baseline, all);
  if (live && found.length === 0) {
    entry.baseline ??= '';
    return settle(entry, live);
  }
  if (!live && (roundOf(holder) ?? 0) > MAX_ROUNDS) return { outcome: SELF_SELECTING, next: 'done' };

  const touchedInPlace = entry.driftAt !== undefined && isWritten(holder.outcome);
  const touchedWhileDown = firstSight && ownership !== undefined && culpritsOf(found).length > 0;
  const isRepair = (touchedInPlace || touchedWhileDown) && (!live || found.some(({ kind }) => kind !== 'claim'));
  if (isRepair && isContested(entry.contest, entry.driftAt ?? performance.now())) {
    const afterMs = nextRepairAt(entry.contest) - performance.now();
    if (afterMs > 0) return { outcome: contested(entry.contest), next: { afterMs } };
  }
  const clearance = context.observer.clearance(holder.pair.config, entry.kind.name);
  if (clearance) return clearance.then(() => AGAIN);

  const result = await (live ? write.update(live, all, found) : write.create());
  if (result.kind !== 'written') return result.kind === 'stuck' ? { outcome: result.outcome, next: 'done' } : AGAIN;
  const action = isRepair
    ? noteRepair(entry, live ? describeDrift(found) : 'it was deleted')
    : actionOf(live, result.live, found, !ownership);
  context.observer.acted(holder.pair.config, write.job.ref, action);
  if (entry.baseline === undefined) {
    entry.driftAt = undefined;
    return AGAIN;
  }
  const settled = settle(entry, result.live);
  if (entry.live?.resourceVersion === result.live.resourceVersion) return settled;
  entry.driftAt = performance.now();
  return { ...settled, next: 'again' };
}

function actionOf(before: Live | undefined, after: Live, found: readonly Difference[], adopted: boolean): Action {
  if (before?.uid !== after.uid) return { kind: before ? 'recreated' : 'created' };
  if (adopted) return { kind: 'adopted' };
  return { kind: found.some(isVisible) ? 'updated' : 'marked' };
}

function noteRepair(entry: Entry, summary: string): Action {
  const now = performance.now();
  entry.contest = afterRepair(entry.contest, entry.driftAt ?? now, now, summary);
  return { kind: 'repaired', summary, seconds: entry.driftAt && (now - entry.driftAt) / 1000 };
}

function settle(entry: Entry, live: Live): Step {
  const now = performance.now();
  entry.driftAt = undefined;
  entry.failures = 0;
  entry.replacement = undefined;
  // A fight is reported until it has been quiet for a while, so that the status does not flap with it.
  if (isContested(entry.contest, now)) {
    return { outcome: contested(entry.contest), next: { afterMs: entry.contest.repairedAt + QUIET_MS - now } };
  }
  return { outcome: live.terminating ? { state: 'inSync', ...deletionPending(live) } : IN_SYNC, next: 'done' };
}

function contested({ summary }: Contest): Outcome {
  const advice = 'To end the fight, add the path to excludedPaths';
  return {
    state: 'contested',
    reason: 'Contested',
    message: `repairs keep being undone, and have been slowed: ${summary}. ${advice}`,
  };
}

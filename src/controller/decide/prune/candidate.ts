import { isAccessObject } from '../../../enforce/prune/access.ts';
import type { Disposal } from '../../../enforce/prune/disposal.ts';
import type { ObjectRecord } from '../../../enforce/records/record.ts';
import type { Live } from '../../../enforce/snapshot.ts';
import type { Unknown } from '../../model/known.ts';
import { type Outcome, QUEUED } from '../../model/outcome.ts';
import type { ConfigState, Unwanted } from '../../model/rows.ts';
import type { Action, Job, Move, Rest } from '../step.ts';
import { waitFor, waitOn } from '../step.ts';
import type { View } from '../view.ts';

/** An object that nothing renders, or one source's part of a patch, on its way through the gates. */
export interface Candidate extends View {
  readonly unwanted: Unwanted;
  /** The config that answers for it. */
  readonly config: ConfigState;
  readonly job: Job;
  readonly live: Live;
  readonly record: ObjectRecord;
  /** What is done if no gate objects. */
  readonly disposal: Disposal | 'withdraw';
  /** Renderings that are asked for after this time are not waited for. */
  readonly barrier: number;
  /** Gives the step that makes the stored record say this. Gives nothing if it does, or if that is seen to later. */
  store(change: Pick<ObjectRecord, 'unwantedSince' | 'left' | 'retained'>, action?: Action): Move | undefined;
}

/** When in doubt, access ends, and all else stays. */
export function isAccess({ entry: { kind }, record: { data } }: Candidate): boolean {
  return isAccessObject(kind.type, data);
}

/** What a watch brought while it caught up with the server must be rendered too. */
export function barrierOf({ entry, findings, now }: View): number {
  return Math.max(entry.activity.barrier ?? now.elapsed, findings.confirmedAt || 0);
}

/** `held` makes a deleted config wait. `kept` lets it go, and leave the object. */
export function hold(state: 'held' | 'kept', why: string, step: Rest): Move {
  return { outcome: notPruned(state, why), step };
}

function notPruned(state: 'held' | 'kept', why: string): Outcome {
  return { state, reason: 'PruneHeld', message: `no longer rendered, but not pruned: ${why}` };
}

/** Nothing is deleted because of missing knowledge. */
export function holdUntilKnown(
  { cause, why, until, isUnwatched }: Unknown,
  barrier?: number,
  ifFailing: 'held' | 'kept' = 'held',
): Move {
  if (cause === 'rejected' && ifFailing === 'held') {
    const message = `it is left as it is while ${why}`;
    return { outcome: { state: 'rejected', reason: 'SourceRejected', message }, step: waitOn(...until) };
  }
  if (cause !== 'pending') return { outcome: { isUnwatched, ...notPruned(ifFailing, why) }, step: waitOn(...until) };
  return { outcome: { ...QUEUED, message: `not pruned while ${why}` }, step: { ...waitOn(...until), barrier } };
}

export function msUntilExpiry({ record: { expires }, now }: Candidate): number {
  return expires === undefined ? Number.POSITIVE_INFINITY : Date.parse(expires) - now.wall;
}

/** Has an object that a failure holds looked at again when it expires. */
export function orUntilExpiry(candidate: Candidate, { cause, until }: Unknown, held: Move): Move {
  const remainingMs = msUntilExpiry(candidate);
  const endsAtExpiry = cause !== 'pending' && remainingMs > 0 && Number.isFinite(remainingMs);
  return endsAtExpiry ? { ...held, step: waitFor(remainingMs, ...until) } : held;
}

import type { StringMap } from '../../../../api/object.ts';
import type { Topic } from '../../../model/known.ts';
import { backlogTopic, configTopic } from '../../../model/known.ts';
import type { Outcome } from '../../../model/outcome.ts';
import type { ConfigState } from '../../../model/rows.ts';
import { ofRenderings } from '../../claimants.ts';
import { isApproved } from '../../prune/approval.ts';
import type { Candidate } from '../../prune/candidate.ts';
import { holdUntilKnown } from '../../prune/candidate.ts';
import type { Move } from '../../step.ts';
import { waitFor, waitOn } from '../../step.ts';

/** Applies the `delaySeconds` and `maxPending` of every config that has a say. Neither covers a config's deletion. */
export function delayHasPassed(candidate: Candidate): Move | undefined {
  const { record, now } = candidate;
  const delayMs = delayOf(candidate);
  if (delayMs === 0 || isApproved(candidate)) return undefined;
  // Lost sources come back one by one. When enough are back to lift a block, the delay starts again, so that the others
  // have time to follow.
  const blocks = governorsOf(candidate).flatMap((config) => blockOf(config) ?? []);
  const since = record.unwantedSince ? Date.parse(record.unwantedSince) : now.wall;
  const start = Math.max(since, ...blocks.map(({ liftedAt = 0 }) => liftedAt));
  const isUnlifted = blocks.some(({ liftedAt }) => liftedAt === undefined);
  const due = (isUnlifted ? now.wall : start) + delayMs;
  const wait = overLimit(candidate) ?? notDue(candidate, due) ?? countIsUncertain(candidate, due);
  // Stored, so that a restart does not begin the wait again.
  const change = { unwantedSince: new Date(start).toISOString(), left: postponed(record.left, start - since) };
  return wait && (candidate.store({ ...change, retained: undefined }) ?? wait);
}

/** A former sharer has a say if it left less than its delay before the wait began, so the two times move together. */
function postponed(left: StringMap | undefined, ms: number): StringMap | undefined {
  const later = ([key, time]: [string, string]): [string, string] => [
    key,
    new Date(Date.parse(time) + ms).toISOString(),
  ];
  return left && Object.fromEntries(Object.entries(left).map(later));
}

/** A block under an earlier plan says nothing about this one. */
function blockOf({ pruneBlock, plan }: ConfigState): ConfigState['pruneBlock'] {
  return pruneBlock?.plan === plan ? pruneBlock : undefined;
}

export function delayOf(candidate: Candidate): number {
  const delays = candidate.config.life === 'active' ? governorsOf(candidate).map(({ plan }) => plan.delayMs) : [];
  return Math.max(0, ...delays);
}

function governorsOf({ unwanted }: Candidate): ConfigState[] {
  return unwanted.governors.filter(({ life }) => life === 'active');
}

export function topicsOf(candidate: Candidate): Topic[] {
  return governorsOf(candidate).flatMap(({ key }) => [backlogTopic(key), configTopic(key)]);
}

function overLimit(candidate: Candidate): Move | undefined {
  const { isWaiting, outcome } = candidate.unwanted;
  const isOver = (config: ConfigState): boolean => {
    const { backlog, plan } = config;
    const block = blockOf(config);
    // A block lasts while the others are looked at again, or the status would flap at each resync.
    const lasts = block !== undefined && block.liftedAt === undefined;
    const isCounted = isWaiting || (lasts && outcome.state === 'queued');
    return backlog.waiting + (lasts ? backlog.undecided : 0) + (isCounted ? 0 : 1) > plan.maxPending;
  };
  const limiter = governorsOf(candidate).find(isOver);
  if (!limiter) return undefined;
  const { maxPending } = limiter.plan;
  const whose = limiter === candidate.config ? '' : ` of ${limiter.key}`;
  const message = `more than ${maxPending} ${maxPending === 1 ? 'object waits' : 'objects wait'} to be pruned, so none is; if that is intended, run nco approve or raise spec.prune.maxPending${whose}`;
  return { outcome: { state: 'pruneBlocked', reason: 'PruneBlocked', message }, step: waitOn(...topicsOf(candidate)) };
}

function notDue(candidate: Candidate, due: number): Move | undefined {
  const remainingMs = due - candidate.now.wall;
  return remainingMs > 0 ? { outcome: pending(due), step: waitFor(remainingMs, ...topicsOf(candidate)) } : undefined;
}

/** The first object to expire must not slip through before the others have been counted. */
function countIsUncertain(candidate: Candidate, due: number): Move | undefined {
  const { model, unwanted, barrier } = candidate;
  const itself = unwanted.isWaiting || unwanted.outcome.state === 'queued' ? 0 : 1;
  for (const config of governorsOf(candidate)) {
    const { backlog, plan, kinds } = config;
    if (plan.maxPending === Number.POSITIVE_INFINITY) continue;
    for (const all of [model.kinds.listed(kinds.keys()), ofRenderings(config, barrier)])
      if (!all.known) return holdUntilKnown(all, barrier);
    if (config.mayLackKinds || backlog.waiting + backlog.undecided + itself > plan.maxPending)
      return { outcome: pending(due), step: waitOn(...topicsOf(candidate)) };
  }
  return undefined;
}

function pending(due: number): Outcome {
  return {
    state: 'prunePending',
    reason: 'PrunePending',
    message: `no longer rendered; will be pruned at ${new Date(due).toISOString()}`,
  };
}

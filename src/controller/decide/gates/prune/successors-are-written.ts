import { patches } from '../../../../enforce/policy.ts';
import { grantsAccess } from '../../../../enforce/prune/access.ts';
import { isWritten } from '../../../model/outcome.ts';
import { isPatchEntry } from '../../../model/patches.ts';
import type { Claim } from '../../../model/rows.ts';
import { writes } from '../../../model/rows.ts';
import { isTaken } from '../../apply/adoption.ts';
import { WAITING } from '../../dependencies.ts';
import type { Candidate } from '../../prune/candidate.ts';
import { hold, isAccess } from '../../prune/candidate.ts';
import type { Move } from '../../step.ts';
import { waitOn } from '../../step.ts';

/** A renamed object goes only after its successor has come. */
export function successorsAreWritten(candidate: Candidate): Move | undefined {
  const { config, record } = candidate;
  const pair = config.key === record.config ? config.pairs.get(record.source) : undefined;
  const successor = pair?.claims.find((claim) => isSuccessor(candidate, claim) && isAwaited(candidate, claim));
  return (
    successor &&
    hold('held', `what ${record.source} has in its place is not written yet`, waitOn(successor, successor.pair))
  );
}

/**
 * Whether the claim may be the object under a new name: it has never been written, and it appeared no earlier than the
 * old claim went. After a restart, only the first of these is known.
 */
function isSuccessor({ entry, unwanted }: Candidate, claim: Claim): boolean {
  if (patches(claim) || isWritten(claim.outcome) || claim.since < (unwanted.lastClaim?.rendering ?? 0)) return false;
  return writes(claim) ? claim.entry.ownership === undefined : claim.entry.kind === entry.kind;
}

function isAwaited(candidate: Candidate, claim: Claim): boolean {
  const { entry, record } = candidate;
  const { outcome } = claim;
  if (outcome.state === 'queued') return true;
  const exists = claim.entry.live !== undefined;
  if (!isAccess(candidate)) {
    // A tenant who takes a name in their own namespace must not keep a copy alive in another.
    const isTakenElsewhere = claim.entry.namespace !== entry.namespace && isTaken(candidate.model, claim);
    return !isTakenElsewhere && !(outcome.state === 'paused' && exists);
  }
  // A tenant can keep a successor from being written. So access waits only after an edit, for a fault in that edit.
  const wasEdited =
    !isPatchEntry(entry) && claim.pair.plan.templates.every(({ policy }) => policy.textDigest !== record.text);
  const isInTenantsWay =
    (writes(claim) && exists) || outcome.reason === WAITING || outcome.message.includes('exceeded quota');
  // After a restart any unwritten object looks new, so it must come from the template that stands in the old one's place.
  const isFromEdit = candidate.unwanted.lastClaim !== undefined || claim.policy.position === record.template;
  return wasEdited && isFromEdit && !isInTenantsWay && grantsAccess(claim.entry.kind.name);
}

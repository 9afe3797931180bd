import { patches } from '../../../../enforce/policy.ts';
import { decodeRecord, encodeRecord, fitsRecord, managerFor, recordOf } from '../../../../enforce/records/record.ts';
import type { Claim } from '../../../model/rows.ts';
import { writes } from '../../../model/rows.ts';
import { describePause, paused, pauseOnClaim, UNTIL_PAUSES_CHANGE } from '../../pauses.ts';
import type { Move, Step } from '../../step.ts';
import { jobFor } from '../../step.ts';
import type { View } from '../../view.ts';

/** A pause on the object or on the claim's source stops its writes. An audit goes on looking. */
export function claimIsNotPaused(view: View, claim: Claim): Move | undefined {
  const pause = pauseOnClaim(view, claim);
  if (!pause) return undefined;
  const step = updateOfRecord(view, claim);
  return step ? { step } : { outcome: paused(describePause(pause)), step: UNTIL_PAUSES_CHANGE };
}

/**
 * The one write that a pause allows: an update of the record. After a restart only the record says how to prune the
 * object. So it must show a stricter policy, and that the object is wanted again, which ends any approval to prune it.
 */
function updateOfRecord({ entry }: View, claim: Claim): Step | undefined {
  const { live, ownership, knowledge, claims } = entry;
  if (patches(claim) || !live || !ownership || knowledge !== 'known') return undefined;
  const stored = recordOf(ownership);
  const policies = claims.filter(writes).map(({ policy }) => policy.deletionPolicy);
  const lostDelete = stored.policy === 'Delete' && !policies.includes('Delete');
  const policy = policies.includes('Orphan') ? 'Orphan' : lostDelete ? undefined : stored.policy;
  const record = encodeRecord({ ...stored, policy });
  const isDue = policy !== stored.policy || decodeRecord(live.record, entry.identity)?.unwantedSince !== undefined;
  if (!isDue || !fitsRecord(live, record)) return undefined;
  return { do: 'mark', job: jobFor(claim, managerFor(ownership.adopted)), live, ownership: { ...ownership, record } };
}

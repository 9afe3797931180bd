import { isBinding, revocation } from '../../../enforce/prune/access.ts';
import { recordOf } from '../../../enforce/records/record.ts';
import { contentOf, type Live } from '../../../enforce/snapshot.ts';
import type { Outcome } from '../../model/outcome.ts';
import { type Job, type Move, SETTLED } from '../step.ts';

/** For an object that we have deleted and a finalizer holds. Access would go on, unless the object is emptied. */
export function whileHeld(job: Job, live: Live, state: 'deleting' | 'waiting'): Move {
  const { kind, ownership } = job.entry;
  // What is only being replaced is still wanted, but for a binding's former role.
  const isUnwanted = state === 'deleting' || isBinding(kind.name);
  const operations = isUnwanted ? revocation(kind.name, live, ownership && recordOf(ownership).data) : [];
  if (operations.length > 0) return { step: { do: 'revoke', job, live, operations } };
  return { outcome: { state, ...deletionPending(live) }, step: SETTLED };
}

export function deletionPending(live: Live): Pick<Outcome, 'reason' | 'message'> {
  const { finalizers = [] } = contentOf(live).metadata;
  const cause = finalizers.length > 0 ? `is held by the finalizer ${finalizers.join(', ')}` : 'is under way';
  return { reason: 'DeletionPending', message: `its deletion ${cause}` };
}

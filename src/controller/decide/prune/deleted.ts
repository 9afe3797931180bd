import { isBinding, revocation } from '../../../enforce/prune/access.ts';
import { recordOf } from '../../../enforce/records/record.ts';
import { contentOf, type Live } from '../../../enforce/snapshot.ts';
import type { Outcome } from '../../model/outcome.ts';
import { type Job, type Move, SETTLED } from '../step.ts';

/** A tenant can add a finalizer, so every wait for one ends. */
export const FINALIZER_PATIENCE_MS = 120_000;

/**
 * The step for an object that has been deleted and that a finalizer holds. If it grants access, it is emptied, since it
 * would go on granting it.
 */
export function whileHeld(job: Job, live: Live, state: 'deleting' | 'waiting'): Move {
  const { kind, ownership } = job.entry;
  // An object that is being recreated is still wanted and keeps its contents. A binding is the exception, since it
  // still grants its former role.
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

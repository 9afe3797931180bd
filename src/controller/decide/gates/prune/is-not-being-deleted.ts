import { isBeingReplaced } from '../../apply/recreate.ts';
import type { Candidate } from '../../prune/candidate.ts';
import { whileHeld } from '../../prune/deleted.ts';
import type { Move } from '../../step.ts';

/** Once a deletion is under way, all that is left to do is to end the access that the object grants. */
export function isNotBeingDeleted({ entry, job, live, disposal }: Candidate): Move | undefined {
  // An object that was deleted for a recreate has values in the store. Those are dealt with only once the object has
  // gone, whatever the disposal.
  const isHeld = live.terminating && (disposal === 'delete' || isBeingReplaced(entry));
  return isHeld ? whileHeld(job, live, 'deleting') : undefined;
}

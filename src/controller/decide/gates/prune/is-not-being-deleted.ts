import { isBeingReplaced } from '../../apply/recreate.ts';
import type { Candidate } from '../../prune/candidate.ts';
import { whileHeld } from '../../prune/deleted.ts';
import type { Move } from '../../step.ts';

/** Once a deletion is under way, all that is left to do is to end the access that the object grants. */
export function isNotBeingDeleted({ entry, job, live, disposal }: Candidate): Move | undefined {
  // The values of one that was deleted in order to be recreated must wait for it to go, whatever becomes of them.
  const isHeld = live.terminating && (disposal === 'delete' || isBeingReplaced(entry));
  return isHeld ? whileHeld(job, live, 'deleting') : undefined;
}

import { claimsOfSharer, firstUnknown, placeOf } from '../../claimants.ts';
import type { Candidate } from '../../prune/candidate.ts';
import { holdUntilKnown } from '../../prune/candidate.ts';
import type { Move } from '../../step.ts';

/** A config that the record names as a sharer may still want the object, as long as its rendering is not known. */
export function sharersAreRendered({ entry, model, config, record, barrier }: Candidate): Move | undefined {
  const missing = firstUnknown(record.shared ?? [], (key) => claimsOfSharer(model, key, placeOf(entry), barrier));
  // The record names that config, so it takes the object up when this one goes.
  const isLeftToSharer = config.key === record.config || config.life !== 'active';
  return missing && holdUntilKnown(missing, barrier, isLeftToSharer ? 'kept' : 'held');
}

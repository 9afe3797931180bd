import type { Candidate } from '../../prune/candidate.ts';
import type { Move } from '../../step.ts';

/**
 * A delete can land after its process has died, when the next has found the object wanted and remembered it as made. So
 * what mode Once has made is marked first. The next process must take that mark off, which voids the delete.
 */
export function onceIsMarked(candidate: Candidate): Move | undefined {
  const { entry, model, record, disposal, now } = candidate;
  if (disposal !== 'delete' || record.unwantedSince !== undefined || !model.once.remembers(entry)) return undefined;
  return candidate.store({ unwantedSince: new Date(now.wall).toISOString() });
}

import type { Candidate } from '../../prune/candidate.ts';
import { holdUntilKnown } from '../../prune/candidate.ts';
import type { Move } from '../../step.ts';

/** A config that has not been heard of yet may render the object. */
export function configsAreKnown({ model }: Candidate): Move | undefined {
  const configs = model.configs.complete;
  return configs.known ? undefined : holdUntilKnown(configs);
}

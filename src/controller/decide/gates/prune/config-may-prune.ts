import { configTopic } from '../../../model/known.ts';
import { SUSPENDED } from '../../../model/outcome.ts';
import type { Candidate } from '../../prune/candidate.ts';
import { hold } from '../../prune/candidate.ts';
import type { Move } from '../../step.ts';
import { waitOn } from '../../step.ts';

/** A suspended config prunes nothing, and neither does a deleted one that is to leave its objects. */
export function configMayPrune({ config }: Candidate): Move | undefined {
  const step = waitOn(configTopic(config.key));
  if (config.life === 'leaving') return hold('held', 'the config may be going only because its CRD is', step);
  if (config.life === 'abandoning') return hold('kept', 'the config is going, and leaves its objects', step);
  return config.life === 'active' && config.plan.suspended ? { outcome: SUSPENDED, step } : undefined;
}

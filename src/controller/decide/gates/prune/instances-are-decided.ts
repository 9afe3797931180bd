import { contentOf } from '../../../../enforce/snapshot.ts';
import { QUEUED, STATES } from '../../../model/outcome.ts';
import type { Candidate } from '../../prune/candidate.ts';
import type { Move } from '../../step.ts';
import { waitOn } from '../../step.ts';

/**
 * Any object keeps its CRD, so those that are about to be pruned go first. A deleted config never looks at its CRD
 * again, so it also waits for its own objects that are held up.
 */
export function instancesAreDecided({ entry, model, config, live, disposal }: Candidate): Move | undefined {
  if (entry.kind.name !== 'CustomResourceDefinition.apiextensions.k8s.io' || disposal !== 'delete') return undefined;
  const { group, names } = contentOf(live).spec as { group: string; names: { kind: string } };
  for (const instance of model.kinds.get(`${names.kind}.${group}`)?.entries.values() ?? []) {
    if (!instance.unwanted?.config) continue;
    const { state } = instance.unwanted.outcome;
    const isHeldUp = config.life !== 'active' && instance.unwanted.config === config && !STATES[state].isLeftBehind;
    if (state === 'queued' || isHeldUp) return { outcome: QUEUED, step: waitOn(instance) };
  }
  return undefined;
}

import { recordOf } from '../../../../enforce/records/record.ts';
import type { Outcome } from '../../../model/outcome.ts';
import { QUEUED } from '../../../model/outcome.ts';
import type { Candidate } from '../../prune/candidate.ts';
import { holdUntilKnown, isAccess } from '../../prune/candidate.ts';
import { disposalFor } from '../../prune/disposal.ts';
import { ownDataIn } from '../../prune/holdings.ts';
import type { Move } from '../../step.ts';
import { eitherOf, isRest, waitOn } from '../../step.ts';
import { delayHasPassed } from './delay-has-passed.ts';

const STAYS: Outcome = {
  state: 'skipped',
  reason: 'StaysWithNamespace',
  message: 'no longer rendered, and stays until its Namespace goes',
};

/** A Namespace keeps its quotas and policies for as long as it keeps its workloads. Access does not wait for that. */
export function doesNotStayWithNamespace(candidate: Candidate): Move | undefined {
  const { entry, model, disposal } = candidate;
  if (!entry.namespace || disposal !== 'delete' || isAccess(candidate)) return undefined;
  // After a start, this kind's list can end before that of the managed Namespaces.
  const listed = model.kinds.listed(['Namespace']);
  if (!listed.known) return holdUntilKnown(listed);
  const namespace = model.kinds.namespaceEntry(entry.namespace);
  if (!namespace?.unwanted) return undefined;
  // An object with data has passed the earlier gates only if a policy or an approval let it go, so it need not wait.
  if (ownDataIn(candidate) !== undefined || disposalFor(namespace) !== 'delete') return undefined;
  const step = waitOn(namespace);
  const { config, outcome } = namespace.unwanted;
  const isRetained = namespace.ownership && recordOf(namespace.ownership).retained !== undefined;
  if (!config || outcome.state === 'kept') return isRetained ? { outcome: STAYS, step } : undefined;
  if (outcome.state === 'queued' && !isRetained) return { outcome: QUEUED, step };
  // The Namespace may well be wanted, and a deleted config would then have left the object in it for good.
  if (outcome.isUnwatched && !isRetained) return { outcome, step };
  // While both wait out a delay, both count towards the limit.
  const wait = isRetained ? undefined : delayHasPassed(candidate);
  if (wait) return isRest(wait.step) ? { ...wait, step: eitherOf(wait.step, step) } : wait;
  return { outcome: STAYS, step };
}

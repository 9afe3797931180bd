import type { Policy } from '../../../../enforce/policy.ts';
import { grantsAccess } from '../../../../enforce/prune/access.ts';
import { formerPolicy } from '../../../model/leftovers.ts';
import { STATES } from '../../../model/outcome.ts';
import type { Unwanted } from '../../../model/rows.ts';
import { shownIdentity } from '../../../model/secrets.ts';
import { type Candidate, hold, holdUntilKnown, isAccess } from '../../prune/candidate.ts';
import { FINALIZER_PATIENCE_MS } from '../../prune/deleted.ts';
import { eitherOf, type Move, type Rest, waitFor, waitOn } from '../../step.ts';
import { delayOf } from './delay-has-passed.ts';

/** Pruning goes against `dependsOn`, so a quota outlasts the binding that waited for it. Access waits for nothing. */
export function dependantsAreGone(candidate: Candidate): Move | undefined {
  const { model, config, record, unwanted, disposal } = candidate;
  const mayHaveOrder = config.plan.tracksHealth || unwanted.lastClaim?.policy.hasDependants;
  if (!mayHaveOrder || disposal !== 'delete' || isAccess(candidate)) return undefined;
  const own = formerPolicy(unwanted, record.source);
  if (!own?.hasDependants) return undefined;
  // After a start, this kind's list can end before a dependant's.
  const listed = model.kinds.listed(config.kinds.keys());
  if (!listed.known) return holdUntilKnown(listed);
  for (const other of model.claims.leftovers.of(config, record.source)) {
    const wait = dependsOn(formerPolicy(other, record.source), own) ? waitForEnd(candidate, other) : undefined;
    if (wait) return hold('held', `${shownIdentity(other.entry)} depends on it, and goes first`, wait);
  }
  return undefined;
}

/** The two may be from different versions of the config. Their depths make sure that they never wait for each other. */
function dependsOn(dependant: Policy | undefined, { name = '', after }: Policy): boolean {
  return dependant?.after.has(name) === true && dependant.after.size > after.size;
}

/** Undefined if the dependant is as gone as it will get. */
function waitForEnd(candidate: Candidate, dependant: Unwanted): Rest | undefined {
  const { outcome, entry } = dependant;
  const onChange = waitOn(dependant, entry);
  if (outcome.state !== 'deleting') return STATES[outcome.state].isLeftBehind ? undefined : onChange;
  // Access has been emptied by now.
  if (grantsAccess(entry.kind.type)) return undefined;
  const remainingMs = dependant.since + delayOf(candidate) + FINALIZER_PATIENCE_MS - candidate.now.elapsed;
  return remainingMs > 0 ? eitherOf(onChange, waitFor(remainingMs)) : undefined;
}

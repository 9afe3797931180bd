import { patches } from '../../../../enforce/policy.ts';
import { dropsSubjects } from '../../../../enforce/prune/access.ts';
import { isOurCreation } from '../../../../enforce/records/record.ts';
import { namespaceTopic } from '../../../model/known.ts';
import { patchParts } from '../../../model/patches.ts';
import { type Claim, writes } from '../../../model/rows.ts';
import { unmetDependency } from '../../dependencies.ts';
import { eitherOf, type Move, readFor, waitOn } from '../../step.ts';
import type { View } from '../../view.ts';

/** `dependsOn` holds back an object's first write, and nothing after that. */
export function dependenciesAreHealthy(view: View, claim: Claim): Move | undefined {
  const { entry, model } = view;
  if (claim.policy.dependsOn.length === 0 || !writes(claim)) return undefined;
  if (model.once.hasStarted(claim) || entry.activity.recreate) return undefined;
  if (isOurs(claim)) return rememberStart(view, claim);
  const unmet = unmetDependency(model, claim);
  if (!unmet || takesSubjectOut(claim)) return undefined;
  // It may exist without our label. That is worth a read only if the wait is for more than the dependency's turn.
  if (unmet.outcome.state !== 'queued' && entry.knowledge !== 'known') return { step: readFor(claim) };
  return { outcome: unmet.outcome, step: eitherOf(unmet.step, waitOn(namespaceTopic(entry.namespace))) };
}

/** Under any config, since a claim that waited would keep the object as it is, with any access that has ended. */
function isOurs(claim: Claim): boolean {
  const { entry, pair } = claim;
  const { live, ownership, identity } = entry;
  if (!live) return false;
  if (patches(claim)) return patchParts(entry).some(({ source }) => source === pair.source);
  return ownership?.uid === live.uid || isOurCreation(live, identity, pair.config.takenOver);
}

function takesSubjectOut(claim: Claim): boolean {
  const { entry, desired } = claim;
  return entry.live !== undefined && !patches(claim) && dropsSubjects(entry.kind.type, desired, entry.live);
}

/** So that the object comes back if it is deleted, whatever its dependencies' health then is, and after a restart too. */
function rememberStart({ entry, model, findings }: View, claim: Claim): Move {
  const since = Date.parse(model.sources.namespaceOf(entry.namespace)?.metadata.creationTimestamp ?? '') / 1000 || 0;
  // A late watch could still show an object that went with an earlier Namespace of the same name.
  const isThere = findings.justWritten || findings.justRead || (entry.live?.created ?? 0) > since;
  return { step: isThere ? { do: 'rememberStart', claim } : readFor(claim) };
}

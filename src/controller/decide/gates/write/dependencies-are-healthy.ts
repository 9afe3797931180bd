import { Owners } from '../../../../enforce/compare/owners.ts';
import { placeId } from '../../../../enforce/compare/places.ts';
import { declaredBy, type Field } from '../../../../enforce/patch/fields.ts';
import { digestOfValue } from '../../../../enforce/patch/record.ts';
import { patches } from '../../../../enforce/policy.ts';
import { isOurCreation } from '../../../../enforce/records/record.ts';
import { contentOf, type Live } from '../../../../enforce/snapshot.ts';
import { namespaceTopic } from '../../../model/known.ts';
import { isPatchEntry, type PatchEntry, patchParts } from '../../../model/patches.ts';
import { type Claim, writes } from '../../../model/rows.ts';
import { takesSubjectOut } from '../../apply/adoption.ts';
import { unmetDependency } from '../../dependencies.ts';
import { eitherOf, type Move, readFor, waitOn } from '../../step.ts';
import type { View } from '../../view.ts';

/** `dependsOn` holds back an object's first write, and nothing after that. */
export function dependenciesAreHealthy(view: View, claim: Claim): Move | undefined {
  const { entry, model } = view;
  if (claim.policy.dependsOn.length === 0 || !writes(claim)) return undefined;
  if (model.once.hasStarted(claim) || entry.activity.recreate) return undefined;
  // The memory is of the object, so it must not speak for a patch beside this one that still waits.
  if (isOurs(claim)) return patchesBeside(claim).every(hasNoWait) ? rememberStart(view, claim) : undefined;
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
  if (isPatchEntry(entry)) return isPatchWritten(entry, claim, live);
  return ownership?.uid === live.uid || isOurCreation(live, identity, pair.config.takenOver);
}

/**
 * A patch's record does not name its templates. What the source's other patches declare is theirs, unless only this
 * one gives it the value that is held.
 */
function isPatchWritten(entry: PatchEntry, claim: Claim, live: Live): boolean {
  const part = patchParts(entry).find(({ source }) => source === claim.pair.source);
  const others = patchesBeside(claim);
  if (!part || others.length === 0) return part !== undefined;
  const [content, owners] = [contentOf(live), Owners.of(live.managers, '')];
  const fieldsOf = ({ desired }: Claim): readonly Field[] => declaredBy(contentOf(desired), content, owners).fields;
  const [ours, theirs] = [fieldsOf(claim), others.flatMap(fieldsOf)];
  return part.fields.some(({ path, is }) => {
    const id = placeId(path);
    const hasValue = (field: Field): boolean => field.id === id && digestOfValue(live.uid, field.value) === is;
    return !theirs.some((field) => field.id === id) || (ours.some(hasValue) && !theirs.some(hasValue));
  });
}

function patchesBeside(claim: Claim): Claim[] {
  return patches(claim) ? claim.pair.claims.filter((each) => each.entry === claim.entry && each !== claim) : [];
}

function hasNoWait(claim: Claim): boolean {
  return claim.policy.dependsOn.length === 0 || isOurs(claim);
}

/** So that the object comes back if it is deleted, whatever its dependencies' health then is, and after a restart too. */
function rememberStart({ entry, model, findings }: View, claim: Claim): Move {
  const since = Date.parse(model.sources.namespaceOf(entry.namespace)?.metadata.creationTimestamp ?? '') / 1000 || 0;
  // A late watch could still show an object that went with an earlier Namespace of the same name.
  const isThere = findings.justWritten || findings.justRead || (entry.live?.created ?? 0) > since;
  return { step: isThere ? { do: 'rememberStart', claim } : readFor(claim) };
}

import { MANAGED_LABEL } from '../../../api/markers.ts';
import { revocationOfCopies } from '../../../enforce/prune/access.ts';
import { staysOnlyAsAdopted } from '../../../enforce/prune/disposal.ts';
import type { Ownership } from '../../../enforce/records/record.ts';
import { encodeRecord, fitsRecord, managerFor, recordOf } from '../../../enforce/records/record.ts';
import { isMarked } from '../../../enforce/requests/requests.ts';
import { contentOf, type Live } from '../../../enforce/snapshot.ts';
import { watchOf } from '../../model/kinds.ts';
import { namespaceTopic, unwatched } from '../../model/known.ts';
import { NAMESPACE_TERMINATING } from '../../model/outcome.ts';
import type { ConfigState, Unwanted } from '../../model/rows.ts';
import { currentSources } from '../../model/sources.ts';
import { isBeingReplaced } from '../apply/recreate.ts';
import { configMayPrune } from '../gates/prune/config-may-prune.ts';
import { isNotBeingDeleted } from '../gates/prune/is-not-being-deleted.ts';
import { isNotPaused } from '../gates/prune/is-not-paused.ts';
import { objectionToPruning } from '../gates/prune-gates.ts';
import { isAccessEntry } from '../standing.ts';
import type { Job, Move } from '../step.ts';
import { waitOn } from '../step.ts';
import type { View } from '../view.ts';
import type { Candidate } from './candidate.ts';
import { barrierOf, holdUntilKnown } from './candidate.ts';
import { whileHeld } from './deleted.ts';
import { disposalFor, disposalInputFor, hasNoHome, mustBePutBack } from './disposal.ts';
import { holdingsOf } from './holdings.ts';
import { orphanMarkFor, orphanMarkOn } from './orphan-mark.ts';

/** Decides about an object that no template writes: deletes it, releases it, or says why not. */
export function prune(view: View, unwanted: Unwanted, config: ConfigState): Move {
  const { entry } = view;
  const watch = watchOf(entry);
  if (!watch.healthy) return holdUntilKnown(unwatched(watch, `${entry.kind.name} objects`, entry.kind));

  const { live, knowledge, activity } = entry;
  const ownership = entry.lastOwnership;
  const job: Job = { entry, config, resource: entry.kind.resource, manager: managerFor(ownership?.adopted ?? true) };
  if (knowledge !== 'known' || (activity.write && !entry.ownership))
    return { step: goesWithNamespace(view) && !live && !isAccessEntry(entry) ? { do: 'disown' } : { do: 'read', job } };
  if (!live) return finishRecreate(view, job);
  if (activity.recreate && !isBeingReplaced(entry)) return { step: { do: 'forgetOld', job } };
  if (!entry.ownership)
    return isBeingReplaced(entry) ? whileHeld(job, live, 'deleting') : { step: { do: 'forgetOld', job } };
  if (!live.terminating && isLeftToNamespace(view, config, live))
    return { outcome: NAMESPACE_TERMINATING, step: waitOn(namespaceTopic(entry.namespace)) };

  const candidate = candidateFor({ ...view, unwanted, config, job, live }, entry.ownership);
  const objection = objectionToPruning(candidate);
  const move = objection ? unlessDeleted(candidate, objection) : (takeBackCopies(candidate) ?? dispose(candidate));
  // It is still retained while it is looked at again, so that the status does not flap with each rendering.
  return move.outcome?.state === 'queued' && unwanted.outcome.state === 'retained' ? { step: move.step } : move;
}

function goesWithNamespace({ entry, model }: View): boolean {
  return model.sources.namespaceOf(entry.namespace)?.metadata.deletionTimestamp !== undefined;
}

/**
 * An object in a terminating Namespace is left to go with it. Access is left only if we will hear that a finalizer holds
 * it, and can empty it then. That needs its config to stay, and our label on it.
 */
function isLeftToNamespace(view: View, config: ConfigState, live: Live): boolean {
  if (!goesWithNamespace(view)) return false;
  return (
    !isAccessEntry(view.entry) ||
    (config.life === 'active' && contentOf(live).metadata.labels[MANAGED_LABEL] === 'true')
  );
}

function candidateFor(
  found: Pick<Candidate, keyof View | 'unwanted' | 'config' | 'job' | 'live'>,
  ownership: Ownership,
): Candidate {
  const { entry, job, live } = found;
  const stored = recordOf(ownership);
  const store: Candidate['store'] = (change, action) => {
    const record = encodeRecord({ ...stored, ...change });
    if (isMarked(live, record) || !fitsRecord(live, record))
      return record === ownership.record ? undefined : { step: { do: 'setRecord', record } };
    return { step: { do: 'mark', job, live, ownership: { ...ownership, record }, action } };
  };
  const input = disposalInputFor(entry);
  return {
    ...found,
    record: { ...stored, ...input?.record },
    disposal: disposalFor(entry) ?? 'release',
    barrier: barrierOf(found),
    store,
  };
}

/** An error holds an object that is still there, but not the access of one that only a finalizer keeps from going. */
function unlessDeleted(candidate: Candidate, objection: Move): Move {
  const state = objection.outcome?.state;
  if (!candidate.live.terminating || (state !== 'held' && state !== 'kept')) return objection;
  const move = configMayPrune(candidate) ?? isNotPaused(candidate) ?? isNotBeingDeleted(candidate);
  return move?.step.do === 'revoke' ? move : objection;
}

/** Or else a tenant could make the Secret first, have it filled, and keep what was copied into it. */
function takeBackCopies({ entry, job, live, record }: Candidate): Move | undefined {
  const input = disposalInputFor(entry);
  const operations = input && staysOnlyAsAdopted(input) ? revocationOfCopies(entry.kind.name, live, record.data) : [];
  return operations.length > 0 ? { step: { do: 'revoke', job, live, operations } } : undefined;
}

function dispose(candidate: Candidate): Move {
  const { entry, model, job, live, record, disposal } = candidate;
  const holdings = disposal === 'delete' ? holdingsOf(candidate) : {};
  if ('step' in holdings) return holdings;
  if (disposal === 'delete' && holdings.orphan === undefined)
    return { step: { do: 'delete', job, live, action: { kind: 'pruned' } } };

  const keep = record.keep ?? orphanMarkOn(model, entry.identity, contentOf(live).metadata.annotations)?.keep;
  const orphanMark =
    disposal !== 'release' || keep ? orphanMarkFor(model, entry.identity, { ...record, keep }) : undefined;
  return { step: { do: 'release', job, live, orphanMark, action: { kind: 'released' } } };
}

/**
 * The object was deleted in order to be recreated, and is no longer wanted. If more would be lost than a template can
 * make again, it is put back as it was, and then pruned like any other.
 */
function finishRecreate({ entry, model }: View, job: Job): Move {
  const { old, ownership } = entry.activity.recreate ?? {};
  const isHomeless = hasNoHome(model, entry);
  const sources = currentSources(model.sources.namespaces);
  if (isHomeless && !sources.known) return holdUntilKnown(sources);
  const isPutBack = old && !isHomeless && mustBePutBack(entry, job.config);
  return { step: isPutBack ? { do: 'restoreOld', job, old, ownership } : { do: 'forgetOld', job } };
}

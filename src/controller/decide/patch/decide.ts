import { patchManager, patchMarker } from '../../../enforce/patch/record.ts';
import { grantsAccess } from '../../../enforce/prune/access.ts';
import { watchOf } from '../../model/kinds.ts';
import { namespaceTopic, unwatched } from '../../model/known.ts';
import { NAMESPACE_TERMINATING, SUSPENDED, TARGET_MISSING } from '../../model/outcome.ts';
import type { Claim, ConfigState } from '../../model/rows.ts';
import { throughWriteGates } from '../gates/write-gates.ts';
import { holdUntilKnown } from '../prune/candidate.ts';
import { isActive, unready } from '../standing.ts';
import {
  combined,
  type Decision,
  decisionFor,
  isHeldUp,
  isRest,
  type Job,
  type Move,
  NOTHING_TO_DO,
  SETTLED,
  type Step,
  waitOn,
} from '../step.ts';
import type { View } from '../view.ts';
import { holdPatch } from './hold.ts';
import type { PatchView } from './neighbours.ts';
import type { Patching } from './request.ts';
import { withdrawPatch } from './withdraw.ts';

/** The next step for one config's patch on one object. It never creates, adopts or deletes. */
export function decidePatch(view: PatchView): Decision {
  const { entry } = view;
  const { claims, unwanted } = entry;
  const config = claims[0]?.pair.config ?? unwanted?.config;
  if (!config) return NOTHING_TO_DO;
  const leftover = unwanted?.config ? [unwanted] : [];
  const wait = unready(entry);
  if (wait) return decisionFor([...claims, ...leftover], wait);

  const active = claims.filter(isActive);
  const suspended = claims.filter((claim) => !isActive(claim)).map((claim) => [claim, SUSPENDED] as const);
  const subjects = [...active, ...leftover];
  const job: Job = { entry, config, resource: entry.refAs().resource, manager: patchManager(config.key) };
  const obstacle = subjects.length === 0 ? { step: SETTLED } : obstacleOf(view, config, job);
  const { live } = entry;
  const decision =
    obstacle || !live
      ? decisionFor(obstacle ? subjects : active, obstacle ?? { step: SETTLED, outcome: TARGET_MISSING })
      : withdrawAndHold({ ...view, config, job, live }, active);
  const following = isRest(decision.step) ? followingStep(view, config, active, decision) : undefined;
  if (following) return decisionFor(active, { step: following });
  return { ...decision, outcomes: [...suspended, ...decision.outcomes] };
}

function obstacleOf(view: View, config: ConfigState, job: Job): Move | undefined {
  const { entry, model } = view;
  const { live, knowledge, activity, ownership } = entry;
  if (!config.kinds.has(entry.kind.name))
    return { step: { do: 'useKind', config, resource: { ...job.resource, patched: true } } };
  const home = entry.kind.type === 'Namespace' ? entry.name : entry.namespace;
  // A finalizer can keep a terminating Namespace for good, so access is still changed and withdrawn there.
  const endsAccess = (entry.unwanted ?? ownership) !== undefined && grantsAccess(entry.kind.type);
  if (model.sources.namespaceOf(home)?.metadata.deletionTimestamp && !endsAccess)
    return { outcome: NAMESPACE_TERMINATING, step: waitOn(namespaceTopic(home)) };
  const isInOtherVersion = live && live.apiVersion !== job.resource.apiVersion;
  if (knowledge !== 'known' || isInOtherVersion || (activity.write && !ownership))
    return { step: recall(view, config) ?? { do: 'read', job } };
  return undefined;
}

/** All Namespaces are watched anyway, so one that is about to be patched need not be read. The write is guarded. */
function recall({ entry, model }: View, config: ConfigState): Step | undefined {
  if (entry.kind.type !== 'Namespace' || entry.knowledge !== 'unseen' || entry.version || entry.ownership)
    return undefined;
  const object = model.sources.namespaceOf(entry.name);
  return object && !object.metadata.annotations?.[patchMarker(config.key)] ? { do: 'recall', object } : undefined;
}

function withdrawAndHold(patching: Patching, active: readonly Claim[]): Decision {
  const { entry } = patching;
  const { unwanted } = entry;
  const watch = watchOf(entry);
  const blind = watch.healthy ? undefined : holdUntilKnown(unwatched(watch, `${entry.kind.type} objects`, entry.kind));
  const withdrawing = unwanted?.config
    ? decisionFor([unwanted], blind ?? withdrawPatch(patching, unwanted))
    : NOTHING_TO_DO;
  if (!isRest(withdrawing.step) || active.length === 0) return withdrawing;
  return combined([withdrawing, throughWriteGates(patching, active, (claims) => holdPatch(patching, claims))]);
}

/** The table's watch shows only objects with the config's label, so a change to any other would go unnoticed. */
function followingStep(
  { entry }: View,
  config: ConfigState,
  active: readonly Claim[],
  decision: Decision,
): Step | undefined {
  const isFollowed = entry.activity.followed ?? false;
  const isWatched = entry.live?.metadata.includes(patchMarker(config.key));
  // One that is being deleted may be made again.
  const isUnpatched = entry.live
    ? !isWatched && (isHeldUp(decision) || entry.live.terminating)
    : entry.knowledge === 'known';
  if (active.length > 0 && isUnpatched) return isFollowed ? undefined : { do: 'follow' };
  return isFollowed && (isWatched || active.length === 0) ? { do: 'unfollow' } : undefined;
}

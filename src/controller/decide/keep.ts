import { FIELD_MANAGER } from '../../api/markers.ts';
import { serves } from '../../kube/resource.ts';
import { namespaceTopic } from '../model/known.ts';
import { failed, NAMESPACE_TERMINATING, QUEUED, SUSPENDED } from '../model/outcome.ts';
import { type Claim, writes } from '../model/rows.ts';
import { isTaken, NOT_ADOPTED } from './adoption.ts';
import { audit } from './audit.ts';
import { converge } from './converge.ts';
import { namespaceIsNotTaken } from './gates/write/namespace-is-not-taken.ts';
import { handOver, noteLeavers } from './handover.ts';
import { chooseHolder, type Holding } from './holder.ts';
import { isOwnSource } from './identity.ts';
import { onlyOnce } from './once.ts';
import { besidePatches } from './patch/managed.ts';
import { onlyUnpaused, recordDespitePause } from './pause.ts';
import { withinRights } from './rights.ts';
import { share } from './sharing.ts';
import { describeClaim, isActive, unready } from './standing.ts';
import { type Decision, decisionFor, eitherOf, isRest, type Move, SETTLED, waitOn } from './step.ts';
import type { View } from './view.ts';

/** Decides about an object that at least one template renders. */
export function keep(view: View): Decision {
  const { entry } = view;
  const { claims } = entry;
  const wait = unready(entry);
  if (wait) return decisionFor(claims, wait);
  const marking = handOver(view) ?? recordDespitePause(view);
  if (marking) return decisionFor(claims, { step: marking });

  const active = claims.filter(isActive);
  const decision = onlyOnce(view, active, (unspent) =>
    onlyUnpaused(view, unspent, (rest) => onlyInOwnNamespace(view, rest, (own) => keepActive(view, own))),
  );
  if (active.length === claims.length) return decision;
  return withOutcomesOf(
    decisionFor(
      claims.filter((claim) => !isActive(claim)),
      { step: SETTLED, outcome: SUSPENDED },
    ),
    decision,
  );
}

function keepActive(view: View, active: readonly Claim[]): Decision {
  if (active.length === 0) return decisionFor([], { step: SETTLED });
  const writers = active.filter(writes);
  const obstacle = namespaceObstacle(view, writers);
  if (obstacle) return decisionFor(active, obstacle);

  const writing = writers.length > 0 ? keepFor(view, writers) : decisionFor([], { step: SETTLED });
  if (writers.length === active.length || !isRest(writing.step)) return writing;
  const auditing = audit(
    view,
    active.filter((claim) => !writes(claim)),
  );
  return withOutcomesOf(writing, isRest(auditing.step) ? { ...auditing, step: writing.step } : auditing);
}

function keepFor(view: View, writers: readonly Claim[]): Decision {
  const { entry, findings } = view;
  const choice = chooseHolder(view, writers);
  if ('step' in choice) return decisionFor(writers, choice);
  const { holder } = choice;
  const { live, knowledge } = entry;

  const ofItself = writers.find(({ pair }) => isOwnSource(entry, pair.config, pair.source));
  const isInOtherVersion = live && live.apiVersion !== holder.resource.apiVersion;
  const isUnknown = knowledge === 'stale' || (knowledge === 'unseen' && !serves(holder.resource, 'list'));
  if (isUnknown || isInOtherVersion || (ofItself && !live && !findings.justRead)) {
    const job = { entry, resource: holder.resource, config: holder.pair.config, manager: FIELD_MANAGER };
    return decisionFor(writers, { step: { do: 'read', job } });
  }
  // Its deletion has reached one watch before the other. Creating it would bring a deleted source back.
  if (ofItself && !live) return decisionFor(writers, { step: waitOn(ofItself.pair) });

  const barred = writers.filter((claim) => isTaken(view.model, claim));
  if (barred.length > 0) {
    const others = writers.filter((claim) => !barred.includes(claim));
    const refusal = decisionFor(barred, { step: SETTLED, outcome: NOT_ADOPTED });
    return others.length > 0 ? withOutcomesOf(refusal, keepFor(view, others)) : refusal;
  }

  const leaving = noteLeavers(view, choice);
  if (leaving) return decisionFor(writers, { step: leaving });
  return withinRights(view, choice, writers, keepShared);
}

function keepShared(view: View, choice: Holding, writers: readonly Claim[]): Decision {
  const { holder, unsure } = choice;
  const sharing = share(holder, writers, describeClaim);
  const sharers = writers.filter((claim) => !sharing.conflicts.has(claim));
  const wanting = besidePatches(view, sharing);
  if (!wanting.known) return decisionFor(writers, { step: waitOn(...wanting.until) });
  const { step, outcome } = converge(view, choice, wanting.value, sharers);
  const outcomeOf = (claim: Claim): Decision['outcomes'][number][] => {
    const conflict = sharing.conflicts.get(claim);
    if (conflict !== undefined)
      return [
        [
          claim,
          failed('Conflict', `${describeClaim(holder)} holds this object and renders it differently at ${conflict}`),
        ],
      ];
    const overridden = outcome?.reason === 'InSync' && sharing.overridden.get(claim);
    if (overridden) return [[claim, { state: 'inSync', reason: 'Overridden', message: overridden }]];
    return outcome ? [[claim, outcome]] : [];
  };
  return {
    step: isRest(step) && unsure ? eitherOf(step, waitOn(...unsure.until)) : step,
    subjects: sharers,
    outcomes: writers.flatMap(outcomeOf),
  };
}

function withOutcomesOf(first: Decision, decision: Decision): Decision {
  return { ...decision, outcomes: [...first.outcomes, ...decision.outcomes] };
}

/** Asking first keeps failed requests, and the errors that they would cause, to a minimum. */
function namespaceObstacle({ entry, model }: View, writers: readonly Claim[]): Move | undefined {
  const name = entry.isNamespace ? entry.name : entry.namespace;
  if (!name) return undefined;
  const { namespaces } = model.sources;
  const [{ watch, objects }] = namespaces.collections;
  if (!watch.synced) return watch.error ? undefined : { outcome: QUEUED, step: waitOn(namespaces) };

  const namespace = objects.get(name);
  if (namespace?.metadata.deletionTimestamp || (entry.isNamespace && entry.live?.terminating)) {
    const willBeRemade = entry.isNamespace && writers.some(({ pair }) => !isOwnSource(entry, pair.config, pair.source));
    return {
      outcome: { ...NAMESPACE_TERMINATING, ...(willBeRemade && { state: 'waiting' }) },
      step: waitOn(namespaceTopic(name)),
    };
  }
  if (namespace || entry.isNamespace || entry.live || writers.length === 0) return undefined;
  const missing = failed('NamespaceMissing', `the namespace ${name} does not exist`);
  const isComing = model.kinds.namespaceEntry(name)?.claims.some(writes);
  return { outcome: isComing ? { ...missing, state: 'waiting' } : missing, step: waitOn(namespaceTopic(name)) };
}

/** Has `decide` decide for those of these claims that may write in the object's namespace. */
export function onlyInOwnNamespace(
  view: View,
  claims: readonly Claim[],
  decide: (claims: readonly Claim[]) => Decision,
): Decision {
  const objections = claims.map((claim) => namespaceIsNotTaken(view, claim));
  if (objections.every((objection) => !objection)) return decide(claims);
  const others = claims.filter((_, i) => !objections[i]);
  let decision = others.length > 0 ? decide(others) : decisionFor([], { step: SETTLED });
  for (const [i, objection] of objections.entries()) {
    if (!objection) continue;
    const { step } = decision;
    decision = withOutcomesOf(decisionFor(claims.slice(i, i + 1), objection), decision);
    if (isRest(step) && isRest(objection.step)) decision = { ...decision, step: eitherOf(step, objection.step) };
  }
  return decision;
}

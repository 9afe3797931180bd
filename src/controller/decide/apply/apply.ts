import { serves } from '../../../kube/resource.ts';
import { failed } from '../../model/outcome.ts';
import { type Claim, writes } from '../../model/rows.ts';
import { isOwnSource } from '../depth.ts';
import { throughWriteGates } from '../gates/write-gates.ts';
import { besidePatches } from '../patch/managed.ts';
import { describeClaim, unready } from '../standing.ts';
import { combined, type Decision, decisionFor, eitherOf, isRest, NOTHING_TO_DO, readFor, waitOn } from '../step.ts';
import type { View } from '../view.ts';
import { audit } from './audit.ts';
import { converge } from './converge.ts';
import { handOver, noteLeavers } from './handover.ts';
import { chooseHolder, type Holding } from './holder.ts';
import { withinRights } from './rights.ts';
import { share } from './sharing.ts';

/** Decides about an object that at least one template renders. */
export function keep(view: View): Decision {
  const { entry } = view;
  const { claims } = entry;
  const wait = unready(entry);
  if (wait) return decisionFor(claims, wait);
  const handover = handOver(view);
  if (handover) return decisionFor(claims, { step: handover });
  return throughWriteGates(view, claims, (passed) => {
    const [writers, auditors] = [passed.filter(writes), passed.filter((claim) => !writes(claim))];
    const writing = writers.length > 0 ? keepFor(view, writers) : NOTHING_TO_DO;
    return auditors.length > 0 && isRest(writing.step) ? combined([writing, audit(view, auditors)]) : writing;
  });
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
  if (isUnknown || isInOtherVersion || (ofItself && !live && !findings.justRead))
    return decisionFor(writers, { step: readFor(holder) });
  // Its deletion has reached one watch before the other. Creating it would bring a deleted source back.
  if (ofItself && !live) return decisionFor(writers, { step: waitOn(ofItself.pair) });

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

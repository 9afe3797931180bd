import type { Claim } from '../../model/rows.ts';
import { isActive } from '../standing.ts';
import type { Decision, Move } from '../step.ts';
import { combined, decisionFor, isRest, NOTHING_TO_DO, readFor } from '../step.ts';
import type { View } from '../view.ts';
import { claimIsNotPaused } from './write/claim-is-not-paused.ts';
import { configIsActive } from './write/config-is-active.ts';
import { dependenciesAreHealthy } from './write/dependencies-are-healthy.ts';
import { isNotItsOwnOriginal } from './write/is-not-its-own-original.ts';
import { isNotLooping } from './write/is-not-looping.ts';
import { namespaceIsNotTaken } from './write/namespace-is-not-taken.ts';
import { namespaceIsUsable } from './write/namespace-is-usable.ts';
import { objectIsNotTaken } from './write/object-is-not-taken.ts';
import { sharersAreReached } from './write/sharers-are-reached.ts';
import { targetIsNotRevoked } from './write/target-is-not-revoked.ts';
import { wasNotMadeOnce } from './write/was-not-made-once.ts';

/**
 * Gives what must happen, or be waited for, before this claim may be acted on. Gives nothing if it has no objection.
 * A claim that waits is left out of the decision, so its object is neither written nor repaired for it. It is still a
 * claim, so the object is not pruned while it lasts. Once it is no longer rendered, only the prune gates are asked.
 * Claims of every mode come through: `Audit` too, and `Patch` if its target exists.
 */
export type WriteGate = (view: View, claim: Claim) => Move | undefined;

/** A claim is written, patched or audited only if none of these objects. They are asked in order. */
const WRITE_GATES: readonly WriteGate[] = [
  configIsActive,
  wasNotMadeOnce,
  claimIsNotPaused,
  sharersAreReached,
  namespaceIsNotTaken,
  namespaceIsUsable,
  objectIsNotTaken,
  targetIsNotRevoked,
  isNotItsOwnOriginal,
  dependenciesAreHealthy,
  isNotLooping,
];

/** Has `decide` decide for those of the claims that no gate objects to. The others wait, each as its gate says. */
export function throughWriteGates(
  view: View,
  claims: readonly Claim[],
  decide: (passed: readonly Claim[]) => Decision,
): Decision {
  const passed: Claim[] = [];
  const waiting: Decision[] = [];
  for (const claim of claims) {
    const objection = objectionToWriting(view, claim);
    if (!objection) passed.push(claim);
    else if (isRest(objection.step)) waiting.push(decisionFor([claim], objection));
    else return decisionFor([claim], objection);
  }
  return combined([...waiting, passed.length > 0 ? decide(passed) : NOTHING_TO_DO]);
}

function objectionToWriting(view: View, claim: Claim): Move | undefined {
  for (const gate of WRITE_GATES) {
    const objection = gate(view, claim);
    if (objection) return restsOnDoubt(view, claim, objection) ? { step: readFor(claim) } : objection;
  }
  return undefined;
}

/** A gate may go by the object as it was last seen. If that is in doubt, the change that it waits for may be past. */
function restsOnDoubt({ entry }: View, claim: Claim, { step }: Move): boolean {
  return entry.knowledge === 'stale' && entry.live !== undefined && isRest(step) && isActive(claim);
}

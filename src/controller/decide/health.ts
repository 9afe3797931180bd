import { tracksHealth } from '../model/health.ts';
import { isWritten } from '../model/outcome.ts';
import { isCurrent } from '../model/plan.ts';
import { type Decision, eitherOf, isRest, waitFor } from './step.ts';
import type { View } from './view.ts';

/**
 * Before an object comes to rest, has its health checked where the snapshot alone does not tell: by `readyWhen`, or when
 * time has run out. The outcomes wait for that, so that an object is never in place with its health unknown.
 */
export function withHealthChecked({ entry: { claims, live }, model, now }: View, decision: Decision): Decision {
  let { step } = decision;
  if (!live || !isRest(step) || !claims.some(tracksHealth)) return decision;
  const outcomes = new Map(decision.outcomes);
  for (const claim of claims) {
    const isInPlace = isWritten(outcomes.get(claim) ?? claim.outcome) && isCurrent(claim.pair.plan, claim.policy);
    if (!isInPlace || !tracksHealth(claim)) continue;
    const dueMs = model.health.nextCheck(claim, live) - now.wall;
    if (dueMs <= 0) return { step: { do: 'checkHealth', claim, live }, outcomes: [], subjects: [claim] };
    if (Number.isFinite(dueMs)) step = eitherOf(step, waitFor(dueMs));
  }
  return { ...decision, step };
}

import { FIELD_MANAGER } from '../../api/markers.ts';
import { namespaceTopic } from '../model/known.ts';
import { makesOnce, ONCE_TOPIC } from '../model/once.ts';
import type { Outcome } from '../model/outcome.ts';
import type { Claim } from '../model/rows.ts';
import { isTaken } from './adoption.ts';
import { type Decision, decisionFor, eitherOf, isRest, type Move, waitOn } from './step.ts';
import type { View } from './view.ts';

const MADE_ONCE: Outcome = { state: 'inSync', reason: 'MadeOnce', message: '' };

/** Has `keep` decide for these claims, but for those in mode Once whose object has been made and is gone. */
export function onlyOnce(view: View, claims: readonly Claim[], keep: (claims: readonly Claim[]) => Decision): Decision {
  const { entry, model } = view;
  const once = claims.filter(makesOnce);
  if (once.length === 0) return keep(claims);
  const inherited = once.filter((claim) => model.once.isFromFormat1(claim));
  if (inherited.length > 0) return decisionFor(once, { step: { do: 'remember', claims: inherited } });
  const fresh = once.filter((claim) => !model.once.hasMade(claim));
  const move = entry.live ? remember(view, fresh) : obstacleToMaking(view, once, fresh);
  if (move) return decisionFor(once, move);

  const spent = entry.live ? [] : once.filter((claim) => !fresh.includes(claim));
  const decision = keep(claims.filter((claim) => !spent.includes(claim)));
  if (spent.length === 0 || !isRest(decision.step)) return decision;
  return {
    ...decision,
    outcomes: [...decision.outcomes, ...spent.map((claim) => [claim, MADE_ONCE] as const)],
    // A new source of the same name can render the very same claim, and a Namespace can be made anew.
    step: eitherOf(decision.step, waitOn(namespaceTopic(entry.namespace), ...spent.map(({ pair }) => pair))),
  };
}

/** An object that exists counts as made, whoever made it. So a crash just after the create loses nothing. */
function remember(view: View, fresh: readonly Claim[]): Move | undefined {
  const { entry, findings } = view;
  const claims = fresh.filter((claim) => !isTaken(view.model, claim));
  const [first] = claims;
  if (!first || entry.live?.terminating) return undefined;
  // What a late watch shows may have gone with an earlier source of the same name.
  return findings.justRead ? { step: { do: 'remember', claims } } : read(view, first);
}

function obstacleToMaking(view: View, once: readonly Claim[], fresh: readonly Claim[]): Move | undefined {
  const { entry, model } = view;
  const [first] = once;
  // It may only have lost our label, or have been made by a request whose answer was lost.
  if (first && entry.knowledge !== 'known' && (entry.ownership || entry.activity.writingFor)) return read(view, first);
  const rendering = fresh.find(({ pair }) => pair.config.rendering.has(pair));
  if (rendering) return { step: waitOn(rendering.pair) };
  // What cannot be remembered is not made.
  const { failure } = model.once;
  return failure && fresh.length > 0 ? { outcome: failure, step: waitOn(ONCE_TOPIC) } : undefined;
}

function read({ entry }: View, { resource, pair }: Claim): Move {
  return { step: { do: 'read', job: { entry, resource, config: pair.config, manager: FIELD_MANAGER } } };
}

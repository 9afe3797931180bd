import { tracksHealth } from '../../../model/health.ts';
import { namespaceTopic } from '../../../model/known.ts';
import { makesOnce, ONCE_TOPIC } from '../../../model/once.ts';
import type { Outcome } from '../../../model/outcome.ts';
import type { Claim } from '../../../model/rows.ts';
import { isTaken } from '../../apply/adoption.ts';
import type { Move } from '../../step.ts';
import { readFor, waitOn } from '../../step.ts';
import type { View } from '../../view.ts';

const MADE_ONCE: Outcome = { state: 'inSync', reason: 'MadeOnce', message: '' };

/** In mode Once, an object that has been made and is gone is not made again. */
export function wasNotMadeOnce(view: View, claim: Claim): Move | undefined {
  if (!makesOnce(claim)) return undefined;
  if (view.model.once.isFromFormat1(claim)) return { step: { do: 'remember', claims: [claim] } };
  return view.entry.live ? remember(view, claim) : obstacleToMaking(view, claim);
}

/** An object that exists counts as made, whoever made it. So a crash just after the create loses nothing. */
function remember({ entry, model, findings }: View, claim: Claim): Move | undefined {
  if (model.once.hasMade(claim) || isTaken(model, claim) || entry.live?.terminating) return undefined;
  // An earlier process's delete may be under way. The write that takes its mark off remembers it.
  if (entry.live?.record?.includes('"unwantedSince"')) return undefined;
  // The object is read first. A late watch could still show one that went with an earlier source of the same name.
  return findings.justRead ? { step: { do: 'remember', claims: [claim] } } : { step: readFor(claim) };
}

function obstacleToMaking({ entry, model }: View, claim: Claim): Move | undefined {
  const { pair } = claim;
  // A recreate that began in another mode has deleted it, and must be finished.
  if (entry.activity.recreate) return undefined;
  // Before it counts as gone it is read: it may only have lost our label, or have been made by a request whose answer
  // was lost. One that is gone also counts as healthy, which one that has only lost its markers may not be.
  const mayExist = entry.ownership || entry.activity.write || (tracksHealth(claim) && model.once.hasMade(claim));
  if (entry.knowledge !== 'known' && mayExist) return { step: readFor(claim) };
  // A new source of the same name can render the very same claim, and a Namespace can be made anew.
  if (model.once.hasMade(claim)) return { outcome: MADE_ONCE, step: waitOn(namespaceTopic(entry.namespace), pair) };
  if (pair.config.rendering.has(pair)) return { step: waitOn(pair) };
  // If the memory cannot be stored, the object is not made, since it could then be made twice.
  const { failure } = model.once;
  return failure && { outcome: failure, step: waitOn(ONCE_TOPIC) };
}

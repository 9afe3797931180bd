import { endOf, type Loop } from '../model/fights.ts';
import type { Outcome } from '../model/outcome.ts';
import type { Claim } from '../model/rows.ts';
import { isOwnSource } from './depth.ts';
import { type Move, waitFor } from './step.ts';
import type { View } from './view.ts';

const SYMPTOMS: Readonly<Record<Loop['last'], string>> = {
  pruned: 'pruned and created',
  recreated: 'recreated',
  updated: 'updated',
};

/** Whether a change in what this claim renders may have come from one of our own writes. */
export function mayFeedItself({ entry, pair, followsOutput }: Claim): boolean {
  return (
    followsOutput || (entry.kind.isSource && (pair.sourceDepth > 0 || isOwnSource(entry, pair.config, pair.source)))
  );
}

/** A loop is reported until it has been quiet for a while, as a fight is. */
export function recentLoop({ entry, model, now }: View, claim: Claim): Move | undefined {
  const loop = model.loops.at(entry, now.elapsed);
  return loop && { outcome: looping(loop, claim), step: waitFor(endOf(loop) - now.elapsed) };
}

export function looping(loop: Loop, claim: Claim): Outcome {
  const message = `it is ${SYMPTOMS[loop.last]} again and again, which has been slowed: ${causeOf(loop, claim)}`;
  return { state: 'contested', reason: 'Contested', message };
}

function causeOf({ last }: Loop, claim: Claim): string {
  if (claim.selfLookup) return 'its template looks up the object itself, so each write changes what it renders';
  if (last === 'recreated') return 'an immutable field keeps changing, in the rendering or by a webhook';
  if (last === 'updated') return "its template reads the operator's own output, which keeps changing";
  return 'its source or a lookup keeps changing whether it is rendered';
}

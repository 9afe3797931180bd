import { pauseAfter } from '../../../model/fights.ts';
import { isPatchEntry } from '../../../model/patches.ts';
import { type Claim, writes } from '../../../model/rows.ts';
import { looping } from '../../loops.ts';
import { type Move, waitFor } from '../../step.ts';
import type { View } from '../../view.ts';

/**
 * An object that we keep deleting or rewriting waits longer each time before it is written again. That slows its
 * deletes too, though no prune ever waits for it, so access ends at once. A recreate that has begun is finished.
 */
export function isNotLooping({ entry, model, now }: View, claim: Claim): Move | undefined {
  const loop = writes(claim) && !isPatchEntry(entry) ? model.loops.at(entry, now.elapsed) : undefined;
  if (!loop || entry.activity.recreate) return undefined;
  const afterMs = loop.wroteAt + pauseAfter(loop) - now.elapsed;
  return afterMs > 0 ? { outcome: looping(loop, claim), step: waitFor(afterMs) } : undefined;
}

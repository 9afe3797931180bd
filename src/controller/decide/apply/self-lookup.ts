import { grantsAccess } from '../../../enforce/prune/access.ts';
import { isOlder } from '../../../kube/resource.ts';
import type { Claim } from '../../model/rows.ts';
import { type Move, readFor, waitFor, waitOn } from '../step.ts';
import type { View } from '../view.ts';

/** A change that the template cannot notice is not announced. */
const RECHECK_MS = 200;

/** A template that looks up its own object must have seen it as it is, or a write would put an earlier value back. */
export function outdatedSelfLookup({ entry, findings }: View, claim: Claim): Move | undefined {
  const { selfLookup, pair } = claim;
  const isHalfWritten = entry.activity.recreate ?? findings.tookOverFor ?? findings.refusal;
  // A tenant who keeps editing access must not be able to hold up its update.
  const isAccess = entry.kind.name === 'Secret' ? claim.isCopy : grantsAccess(entry.kind.name);
  if (!selfLookup || isHalfWritten || isAccess) return undefined;
  if (pair.config.rendering.has(pair)) return { step: waitOn(pair) };
  const seen = selfLookup.input.versionOf(entry.key);
  const actual = entry.live?.resourceVersion;
  if (seen === undefined || actual === undefined) {
    if (seen === actual) return undefined;
    return { step: findings.justRead ? waitFor(RECHECK_MS, pair) : readFor(claim) };
  }
  return isOlder(seen, actual) ? { step: waitFor(RECHECK_MS, pair) } : undefined;
}

import { configTopic } from '../../../model/known.ts';
import { type Outcome, QUEUED } from '../../../model/outcome.ts';
import { isPatchEntry } from '../../../model/patches.ts';
import { lostRevision } from '../../../model/revisions.ts';
import { type Claim, type ConfigState, type Pair, writes } from '../../../model/rows.ts';
import { claimsOfSharer, mayStillRender, placeOf } from '../../claimants.ts';
import { type Move, waitOn } from '../../step.ts';
import type { View } from '../../view.ts';

const AWAITING_WAVE: Outcome = {
  state: 'inSync',
  reason: 'AwaitingWave',
  message: 'it is shared with a source that the rollout has not reached, and stays on the revision of that source',
};

/** An object that several sources of a config render changes only when the rollout has reached them all. */
export function sharersAreReached(view: View, claim: Claim): Move | undefined {
  const { entry, model } = view;
  const { config, plan } = claim.pair;
  if (!config.revisions || isPatchEntry(entry) || !writes(claim)) return undefined;
  const awaitingWave: Move = { outcome: AWAITING_WAVE, step: waitOn(configTopic(config.key)) };
  if (isAheadOfSharers(view, claim)) return awaitingWave;
  if (plan === config.revisions.inUse[0]?.plan) return undefined;
  const { config: holder, source = '', shared } = entry.record ?? {};
  // No lost revision can make a missing object again, so its sources have nothing to wait for.
  const unlessMissing = entry.live && awaitingWave;
  if (holder === config.key && lostRevision(config, source)) return unlessMissing;
  const behind = holder === config.key ? config.pairs.get(source) : undefined;
  if (behind && failsOnOlderRevision(behind, claim))
    return { ...awaitingWave, step: waitOn(configTopic(config.key), behind) };
  if (!shared?.includes(config.key)) return undefined;
  if (lostRevision(config)) return unlessMissing;
  // After a restart, the source that is behind may not have been rendered yet.
  const sharers = claimsOfSharer(model, config.key, placeOf(entry));
  return !sharers.known && sharers.cause === 'pending'
    ? { outcome: QUEUED, step: waitOn(...sharers.until) }
    : undefined;
}

/** The holder may be rendering the object still. A Conflict with it would halt the very edit that mends it. */
function failsOnOlderRevision(holder: Pair, { entry, pair }: Claim): boolean {
  const ageOf = ({ plan }: Pair): number => holder.config.revisions?.inUse.findIndex((each) => each.plan === plan) ?? 0;
  const hasClaim = entry.claims.some((claim) => claim.pair === holder);
  return entry.live !== undefined && !hasClaim && ageOf(holder) < ageOf(pair) && mayStillRender(holder, entry);
}

/** Whether a source on an older revision renders the object otherwise. */
export function isAheadOfSharers(view: View, claim: Claim): boolean {
  const { config, plan } = claim.pair;
  const oldest = config.revisions && oldestClaimOf(view, config);
  if (!oldest || oldest.pair.plan === plan) return false;
  return oldest.desired.body !== claim.desired.body || oldest.desired.metadata !== claim.desired.metadata;
}

/** Cached for one decision, in which thousands of claims may ask about one object. */
const oldestClaims = new WeakMap<View, Map<ConfigState, Claim | undefined>>();

function oldestClaimOf(view: View, config: ConfigState): Claim | undefined {
  const { claims } = view.entry;
  if (claims.length === 1) return undefined;
  const known = oldestClaims.get(view) ?? new Map<ConfigState, Claim | undefined>();
  if (!known.has(config)) {
    const ofEach = config.revisions?.inUse.map(({ plan }) =>
      claims.find((each) => each.pair.plan === plan && writes(each)),
    );
    oldestClaims.set(view, known.set(config, ofEach?.find(Boolean)));
  }
  return known.get(config);
}

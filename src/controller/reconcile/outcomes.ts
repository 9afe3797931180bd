import type { Claim, Entry } from '../state/entry.ts';
import { type Outcome, sameOutcome } from '../state/outcome.ts';
import type { Context } from './context.ts';

const UNDER_WAY = new Set(['queued', 'prunePending', 'pruneBlocked']);

export function settleClaims({ observer }: Context, claims: readonly Claim[], outcome: Outcome): void {
  for (const claim of claims) {
    if (sameOutcome(claim.outcome, outcome)) continue;
    claim.outcome = outcome;
    observer.changed(claim.pair.config);
  }
}

export function settleUnwanted({ observer }: Context, entry: Entry, outcome: Outcome): void {
  const config = entry.unwanted?.config;
  if (!entry.unwanted || !config || sameOutcome(entry.unwanted.outcome, outcome)) return;
  entry.unwanted.outcome = outcome;
  if (UNDER_WAY.has(outcome.state)) config.spared.delete(entry);
  else config.spared.add(entry);
  observer.changed(config);
}

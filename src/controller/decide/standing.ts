import { templateLabel } from '../../enforce/order.ts';
import { isAccessObject } from '../../enforce/prune/access.ts';
import { watchOf } from '../model/kinds.ts';
import { QUEUED } from '../model/outcome.ts';
import { isCurrent } from '../model/plan.ts';
import type { Claim, Entry } from '../model/rows.ts';
import { outcomeOfError } from './errors.ts';
import { type Move, waitOn } from './step.ts';

export function isActive({ pair: { config } }: Claim): boolean {
  return config.life === 'active' && !config.plan.suspended;
}

export function isAccessEntry({ kind, record }: Entry): boolean {
  return isAccessObject(kind.type, record?.data);
}

export function describeClaim({ policy, pair }: Claim): string {
  return `template ${templateLabel(policy.index, policy.name)} of ${pair.config.key} for ${pair.source}`;
}

/** What must be waited for before any of the entry's claims is acted on. */
export function unready(entry: Entry): Move | undefined {
  // A claim from an older spec is about to be replaced, and acting on it could undo a new exclusion or mode.
  const outdated = entry.claims.find(({ pair, policy }) => !isCurrent(pair.plan, policy));
  if (outdated) return { step: waitOn(outdated.pair) };
  const { synced, error } = watchOf(entry);
  return synced
    ? undefined
    : { step: waitOn(entry.kind), outcome: error ? outcomeOfError(error, 'WatchFailed') : QUEUED };
}

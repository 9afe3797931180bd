import { revocation } from '../../../../enforce/prune/access.ts';
import type { Candidate } from '../../prune/candidate.ts';
import { holdingsOf, mayDeleteData } from '../../prune/holdings.ts';
import type { Move } from '../../step.ts';
import { waitFor } from '../../step.ts';
import { delayOf, topicsOf } from './delay-has-passed.ts';

/** A retained object is looked at again after as long as it has been retained, within these bounds. */
const MIN_RECHECK_MS = 30_000;
const MAX_RECHECK_MS = 10 * 3600_000;

/** By itself the operator deletes only what it can make again. It retains the rest. */
export function holdsNoData(candidate: Candidate): Move | undefined {
  if (candidate.disposal !== 'delete') return undefined;
  const holdings = holdingsOf(candidate);
  if ('step' in holdings) return holdings;
  const held = holdings.data ?? holdings.orphan;
  return held === undefined || mayDeleteData(candidate) ? undefined : retain(candidate, held);
}

/**
 * Looks for data once before the prune delay begins, so that an object with data never counts towards `maxPending`. It
 * is not looked at again until the delay ends.
 */
export function heldNoDataAtFirst(candidate: Candidate): Move | undefined {
  const { unwantedSince, retained } = candidate.record;
  const isWaiting = unwantedSince !== undefined && retained === undefined;
  return isWaiting || mayDeleteData(candidate) ? undefined : holdsNoData(candidate);
}

function retain(candidate: Candidate, held: string): Move {
  const { entry, job, live, record, now } = candidate;
  const unwantedSince = record.unwantedSince ?? new Date(now.wall).toISOString();
  const action = { kind: 'retained', summary: held } as const;
  const storing = candidate.store(
    { unwantedSince, retained: held },
    record.retained === undefined ? action : undefined,
  );
  if (storing) return storing;
  const operations = entry.kind.name === 'Secret' ? revocation(entry.kind.name, live, record.data) : [];
  const retainedMs = now.wall - Date.parse(unwantedSince);
  // Values that were copied from a Secret count as access, so they are removed after the same delay as a binding.
  const graceMs = operations.length > 0 ? delayOf(candidate) - retainedMs : 0;
  if (operations.length > 0 && graceMs <= 0) return { step: { do: 'revoke', job, live, operations } };

  const message = `no longer rendered, but retained because it holds ${held}; nco approve lets it go`;
  const step =
    graceMs > 0
      ? waitFor(graceMs, ...topicsOf(candidate))
      : waitFor(Math.min(Math.max(retainedMs, MIN_RECHECK_MS), MAX_RECHECK_MS));
  return { outcome: { state: 'retained', reason: 'Retained', message }, step };
}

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

/** The same, before a delay begins, so that data never counts towards a limit. During the delay nobody looks. */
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
  // What a Secret copied is access, and lasts as long as a binding would.
  const graceMs = operations.length > 0 ? delayOf(candidate) - retainedMs : 0;
  if (operations.length > 0 && graceMs <= 0) return { step: { do: 'revoke', job, live, operations } };

  const message = `no longer rendered, but retained because it holds ${held}; nco approve lets it go`;
  const step =
    graceMs > 0
      ? waitFor(graceMs, ...topicsOf(candidate))
      : waitFor(Math.min(Math.max(retainedMs, MIN_RECHECK_MS), MAX_RECHECK_MS));
  return { outcome: { state: 'retained', reason: 'Retained', message }, step };
}

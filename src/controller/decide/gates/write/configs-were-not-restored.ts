import { type Outcome, QUEUED } from '../../../model/outcome.ts';
import type { Claim } from '../../../model/rows.ts';
import { type Move, waitFor } from '../../step.ts';
import type { View } from '../../view.ts';

const CATCHING_UP: Outcome = { ...QUEUED, message: 'not written while a watch is catching up' };

/**
 * A restore of etcd takes configs and sources back too, but their watches may be the last to show it. An object that was
 * made again for one that no longer exists might never be pruned. So the server is asked first.
 */
export function configsWereNotRestored(
  { entry, findings }: View,
  { pair: { config, source } }: Claim,
): Move | undefined {
  const since = entry.activity.setBackAt;
  if (since === undefined) return undefined;
  if (findings.confirmedAt === false) return { outcome: CATCHING_UP, step: waitFor(1000) };
  return { step: { do: 'confirm', contenders: [{ config, sources: [source] }], since, deletesData: false } };
}

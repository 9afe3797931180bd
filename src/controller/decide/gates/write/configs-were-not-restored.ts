import { type Outcome, QUEUED } from '../../../model/outcome.ts';
import { type Move, waitFor } from '../../step.ts';
import type { View } from '../../view.ts';

const CATCHING_UP: Outcome = { ...QUEUED, message: 'not written while the watch of the configs is catching up' };

/**
 * A restore of etcd takes the configs back too, but their watch may be the last to show it. An object that was made
 * again for a config that no longer exists would never be pruned. So the server is asked first.
 */
export function configsWereNotRestored({ entry, findings }: View): Move | undefined {
  const since = entry.activity.setBackAt;
  if (since === undefined) return undefined;
  if (findings.confirmedAt === false) return { outcome: CATCHING_UP, step: waitFor(1000) };
  return { step: { do: 'confirm', contenders: [], since, deletesData: false } };
}

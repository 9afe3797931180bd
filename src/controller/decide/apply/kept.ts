import { type Baseline, baselineFromDryRun, beyond } from '../../../enforce/compare/baseline.ts';
import type { Difference } from '../../../enforce/compare/compare.ts';
import { undone } from '../../../enforce/requests/requests.ts';
import { isAllocation } from '../../../enforce/requests/side-by-side.ts';
import type { Live } from '../../../enforce/snapshot.ts';
import { isOnlyPosted } from '../../../enforce/target.ts';
import { ApiError } from '../../../kube/errors.ts';
import type { Step } from '../step.ts';
import { type DryRunInput, dryRun, dryRunTwin } from './dry-runs.ts';

/**
 * The fields of a `spec` that the template has dropped, and that the server would keep all the same: an update that
 * leaves them out gets them back, but a new object does not. This is asked before the write, which would end our
 * ownership, and with it the only sign that the template once declared them.
 */
export function keptByServer(input: DryRunInput, all: readonly Difference[], known: Baseline): Difference[] | Step {
  const { job, target, live } = input;
  if (target.posted === 'same fields' && isOnlyPosted(target, live)) return [];
  const dropped = beyond(known, all).filter(
    ({ kind, ours, path }) =>
      kind === 'remove' && ours && path[0] === 'spec' && !isAllocation(job.entry.kind.name, path),
  );
  if (dropped.length === 0) return [];
  const lackingIn = (answer: Live, some: readonly Difference[]): Difference[] => [
    ...beyond(baselineFromDryRun(target, live, answer), some),
  ];

  const updated = dryRun(input, all);
  if ('do' in updated) return updated;
  if (updated instanceof ApiError) return [];
  const gone = new Set(lackingIn(updated, dropped));
  const back = dropped.filter((difference) => !gone.has(difference));
  if (back.length === 0) return [];
  // From the object and not the template, since a default may follow from a field that someone else has set.
  const twin = dryRunTwin(input, undone(live, all), 'object');
  if ('do' in twin) return twin;
  return twin instanceof ApiError ? [] : lackingIn(twin, back);
}

import { baselineFromDryRun, baselineWithoutDryRun, isUnownedExtra } from '../../enforce/baseline.ts';
import { type Difference, isVisible } from '../../enforce/compare.ts';
import { formatPath } from '../../enforce/paths.ts';
import type { Live } from '../../enforce/snapshot.ts';
import type { Target } from '../../enforce/target.ts';
import { hasCode } from '../../kube/errors.ts';
import type { Context } from './context.ts';
import type { Job } from './writer.ts';

const MAX_LISTED = 5;

/** Asks the server which of these differences are its own doing. */
export async function dryRunBaseline(
  context: Context,
  job: Job,
  target: Target,
  live: Live,
  found: readonly Difference[],
): Promise<string> {
  try {
    const answer = await context.writer.trial(job, live, found);
    return baselineFromDryRun(target, live, context.ledger.snapshots.live(answer));
  } catch (error) {
    if (!hasCode(error, 400, 403, 422)) throw error;
    // What the server added may be immutable, as a Job's selector is. It can still be asked about the rest.
    const rest = found.filter((difference) => !isUnownedExtra(difference));
    if (error.code !== 422 || rest.length === found.length || !rest.some(isVisible))
      return baselineWithoutDryRun(found);
    return `${baselineWithoutDryRun(found)} ${await dryRunBaseline(context, job, target, live, rest)}`.trim();
  }
}

export function listPaths(found: readonly Difference[]): string {
  const paths = [...new Set(found.map(({ path }) => formatPath(path)))];
  const more = paths.length > MAX_LISTED ? ` and ${paths.length - MAX_LISTED} more` : '';
  return paths.slice(0, MAX_LISTED).join(', ') + more;
}

/** The field managers that hold what differs. Removing a field leaves no such trace. */
export function culpritsOf(found: readonly Difference[]): string[] {
  return [...new Set(found.flatMap(({ kind, ours, others }) => (ours || kind === 'claim' ? [] : others)))];
}

export function describeDrift(found: readonly Difference[]): string {
  const visible = found.filter(isVisible);
  const culprits = culpritsOf(found);
  const by = culprits.length > 0 ? `by ${culprits.join(', ')}` : 'by a client that left no field manager';
  return `${listPaths(visible.length > 0 ? visible : found)} changed ${by}`;
}

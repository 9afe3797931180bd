import type { Live } from '../snapshot.ts';
import type { Target } from '../target.ts';
import { type Difference, differences, fingerprint, isVisible } from './compare.ts';

/**
 * The differences that the server itself makes to our writes: defaults, `1000m` becoming `1`, mutating webhooks.
 * They count as in sync. Kept as fingerprints of place, wanted value and found value, joined by spaces.
 * Undefined until the server has shown us one of its answers.
 */
export type Baseline = string | undefined;

export function beyond(baseline: Baseline, found: readonly Difference[]): readonly Difference[] {
  if (!baseline || found.length === 0) return found;
  const accepted = new Set(baseline.split(' '));
  return found.filter((difference) => !accepted.has(fingerprint(difference)));
}

export function baselineOf(accepted: readonly Difference[]): string {
  return accepted.map(fingerprint).join(' ');
}

/** Whether only a dry run can tell if these are drift. If our markers need a write anyway, that write will tell. */
export function needsDryRun(baseline: Baseline, found: readonly Difference[]): boolean {
  return baseline === undefined && found.length > 0 && (found.every(isVisible) || found.some(isUnownedExtra));
}

/** From the answer to a dry run that undid every difference. The run changed who owns what, so that is put back. */
export function baselineFromDryRun(target: Target, live: Live, answer: Live): string {
  return baselineOf(differences(target, { ...answer, managers: live.managers }).filter(isVisible));
}

/** When the server refuses that dry run, what nobody owns is taken to be its own, such as a Job's selector. */
export function baselineWithoutDryRun(found: readonly Difference[]): string {
  return baselineOf(found.filter(isUnownedExtra));
}

/** An apply leaves other people's extras in place, so one that we did not know of proves nothing about the server. */
export function baselineFromUpdate(target: Target, before: readonly Difference[], answer: Live): Baseline {
  const known = new Set(before.map(({ fieldPath }) => fieldPath.join()));
  const after = differences(target, answer);
  return after.some(({ kind, fieldPath }) => kind === 'remove' && !known.has(fieldPath.join()))
    ? undefined
    : baselineOf(after);
}

export function isUnownedExtra({ kind, ours, others }: Difference): boolean {
  return kind === 'remove' && !ours && others.length === 0;
}

import { type Difference, isVisible } from '../../../enforce/compare/compare.ts';
import { formatPath } from '../../../enforce/compare/paths.ts';
import { failed, type Outcome } from '../../model/outcome.ts';

const MAX_LISTED = 5;

export function listPaths(found: readonly Difference[]): string {
  return listed(found.map(({ path }) => formatPath(path)));
}

function listed(all: readonly string[]): string {
  const paths = [...new Set(all)];
  const more = paths.length > MAX_LISTED ? ` and ${paths.length - MAX_LISTED} more` : '';
  return paths.slice(0, MAX_LISTED).join(', ') + more;
}

/** The field managers that hold what differs. Removing a field leaves no such trace. */
export function culpritsOf(found: readonly Difference[]): string[] {
  return [...new Set(found.flatMap(({ kind, ours, others }) => (ours || kind === 'claim' ? [] : others)))];
}

export function describeDrift(found: readonly Difference[]): string {
  const visible = found.filter(isVisible);
  const paths = (visible.length > 0 ? visible : found).map(({ path }) => formatPath(path));
  return `${listed(paths)} changed by ${culpritsOf(found).join(', ') || 'a client that left no field manager'}`;
}

export function ignoredByServer(dropped: readonly Difference[]): Outcome {
  const advice = 'look for a feature that is turned off, or a webhook that removes it';
  return failed('Ignored', `the server does not store ${listPaths(dropped)} as it is declared; ${advice}`);
}

/** Names whoever changed what the server now refuses to change back. */
export function blamed(message: string, found: readonly Difference[]): string {
  const theirs = found.filter((difference) => isVisible(difference) && culpritsOf([difference]).length > 0);
  return theirs.length > 0 ? `${describeDrift(theirs)}; ${message}` : message;
}

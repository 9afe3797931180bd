import { sourceKey } from '../../select/source.ts';
import type { Claim, ConfigState, Entry } from '../model/rows.ts';

const SOURCE_KINDS = new Set(['Namespace', 'Group.user.openshift.io', 'User.user.openshift.io']);

/** How many generations of our own output may lead to another. */
export const MAX_OUTPUT_DEPTH = 5;

export function isOwnSource(entry: Entry, { sources }: ConfigState, source: string): boolean {
  return entry.kind.name === sources.type && sourceKey(entry) === source;
}

/** Which generation of our own output the object would be. Undefined for an ordinary first one, which is not recorded. */
export function depthOf({ entry, pair, lookupDepth }: Claim): number | undefined {
  if (SOURCE_KINDS.has(entry.kind.name)) return Math.max(pair.sourceDepth, lookupDepth) + 1;
  const before = entry.kind.isSource ? Math.max(pair.sourceDepth, lookupDepth) : lookupDepth;
  return before > 0 ? before + 1 : undefined;
}

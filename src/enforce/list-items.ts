import { isObject, type Json, own, sameJson } from '../api/object.ts';
import type { Rules } from './rules.ts';

/** For each declared item, the index of the live item that is the same one, or -1. */
export function matchItems(
  desired: readonly Json[],
  live: readonly Json[],
  keys: readonly string[],
  rules: Rules,
): number[] {
  const taken = new Set<number>();
  const take = (index: number): number => {
    if (index >= 0) taken.add(index);
    return index;
  };
  const byKey = desired.map((item) => take(live.findIndex((other, i) => !taken.has(i) && sameItem(item, other, keys))));
  // An excluded key may have been changed, and then only the position tells which item it is.
  return byKey.map((found, i) => {
    const keyMayDiffer = (): boolean => rules.at(i).ignored || keys.some((key) => rules.at(i).at(key).ignored);
    return found < 0 && i < live.length && !taken.has(i) && keyMayDiffer() ? take(i) : found;
  });
}

function sameItem(desired: Json, live: Json, keys: readonly string[]): boolean {
  if (keys.length === 0 || !isObject(desired) || !isObject(live)) return sameJson(desired, live);
  return keys.every((key) => {
    const declared = own(desired, key);
    // A key left to its default matches anything, but a port's default protocol is known to be TCP.
    if (declared === undefined) return key !== 'protocol' || (live.protocol !== 'UDP' && live.protocol !== 'SCTP');
    return sameJson(declared, own(live, key));
  });
}

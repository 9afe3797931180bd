import { isObject, type Json, own } from '../../api/object.ts';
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
  const candidates = finder(live, keys);
  const byKey = desired.map((item) => {
    const indexes = candidates(item);
    while (taken.has(indexes.at(-1) ?? -1)) indexes.pop();
    return take(indexes.pop() ?? -1);
  });
  // An excluded key may have been changed, and then only the position tells which item it is.
  return byKey.map((found, i) => {
    const keyMayDiffer = (): boolean => rules.at(i).ignored || keys.some((key) => rules.at(i).at(key).ignored);
    return found < 0 && i < live.length && !taken.has(i) && keyMayDiffer() ? take(i) : found;
  });
}

/**
 * Gives the indexes of the live items that a declared one may be, last first. A key left to its default matches
 * anything, so the live items are indexed once for each set of keys that the template declares.
 */
function finder(live: readonly Json[], keys: readonly string[]): (desired: Json) => number[] {
  const indexes = new Map<string, Map<string | undefined, number[]>>();
  return (desired) => {
    const declared =
      keys.length > 0 && isObject(desired) ? keys.filter((key) => own(desired, key) !== undefined) : undefined;
    // A port's default protocol is known to be TCP.
    const isTcp = keys.includes('protocol') && !declared?.includes('protocol');
    const nameOf = (item: Json): string | undefined => {
      if (!declared) return spelling(item);
      if (!isObject(item) || (isTcp && (item.protocol === 'UDP' || item.protocol === 'SCTP'))) return undefined;
      return declared.map((key) => spelling(own(item, key))).join();
    };
    const id = spelling(declared);
    const index = indexes.get(id) ?? indexBy(live, nameOf);
    indexes.set(id, index);
    return index.get(nameOf(desired)) ?? [];
  };
}

function indexBy(
  items: readonly Json[],
  nameOf: (item: Json) => string | undefined,
): Map<string | undefined, number[]> {
  const index = new Map<string | undefined, number[]>();
  for (let i = items.length - 1; i >= 0; i--) {
    const name = nameOf(items[i] as Json);
    if (!index.get(name)?.push(i)) index.set(name, [i]);
  }
  return index;
}

/** Equal for equal values, whatever the order of their keys. */
export function spelling(value: Json | undefined): string {
  if (Array.isArray(value)) return `[${value.map(spelling)}]`;
  if (!isObject(value)) return JSON.stringify(value) ?? '';
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${spelling(value[key])}`)}}`;
}

import { isObject } from '../../api/object.ts';
import type { Live } from '../snapshot.ts';
import type { Target } from '../target.ts';
import { type Difference, differences } from './compare.ts';
import type { Path } from './paths.ts';

/** A ConfigMap's key may be in only one of its two maps. */
export const TWINS: Readonly<Record<string, string>> = { data: 'binaryData', binaryData: 'data' };

/**
 * Undeclared fields that may rule out a declared one, as `valueFrom` does `value`. Were they always left in place,
 * swapping one for the other would defeat enforcement for good. Only the server can say which of them really clash.
 */
export function possibleClashes(target: Target, live: Live, found: readonly Difference[]): Difference[] {
  const parentOf = (path: Path): string => JSON.stringify(path.slice(0, -1));
  const parents = new Set(found.filter(({ kind }) => kind === 'set').map(({ path }) => parentOf(path)));
  // What is left of a dropped map may be invalid, as a probe's defaults are without its handler.
  const remnants = new Set(found.filter(({ kind }) => kind === 'remove').map(({ path }) => parentOf(path)));
  const known = new Set(found.map(({ path }) => JSON.stringify(path)));
  const extras = differences({ ...target, exact: true }, live).filter(
    ({ kind, path }) => kind === 'remove' && !known.has(JSON.stringify(path)),
  );
  return extras.flatMap((extra) => {
    const [field, key] = extra.path.map(String);
    const isInTheWay = parents.has(parentOf(extra.path)) || remnants.has(JSON.stringify(extra.path));
    if (field === undefined || !Object.hasOwn(TWINS, field)) return isInTheWay ? [extra] : [];
    // Other people's other keys are not in the way.
    const twin = target.content[TWINS[field] ?? ''];
    const isTaken = (name: string): boolean => isObject(twin) && Object.hasOwn(twin, name);
    if (key !== undefined) return isTaken(key) ? [extra] : [];
    const taken = Object.entries(isObject(extra.found) ? extra.found : {}).filter(([name]) => isTaken(name));
    return taken.map(([name, value]) => ({
      ...extra,
      path: [field, name],
      place: [...extra.place, name],
      found: value,
    }));
  });
}

/**
 * A map that we applied empty, such as `strategy: {}`, looks atomic, and is compared and tried as a whole. An apply
 * merges it all the same, and so leaves these keys, the server's defaults, in place.
 */
export function leftovers(found: readonly Difference[]): Difference[] {
  return found.flatMap((difference) => {
    if (difference.kind !== 'set') return [];
    const { value, found: live, path, place, others } = difference;
    if (!isObject(value) || !isObject(live)) return [];
    return Object.entries(live)
      .filter(([key]) => !Object.hasOwn(value, key))
      .map(([key, item]): Difference => {
        const where = { place: [...place, key], path: [...path, key] };
        return { kind: 'remove', ...where, found: item, ours: false, others };
      });
  });
}

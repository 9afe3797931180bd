import { PATCHED_LABEL } from '../../api/markers.ts';
import type { Rule } from '../compare/rules.ts';
import type { Content } from '../snapshot.ts';
import { type Place, pathTo, setAt, valueAt } from './places.ts';
import { type HeldField, type PatchRecord, patchMarker } from './record.ts';

/**
 * Makes a managing template leave patches alone. A patched field is excluded. A patched item is added to the content,
 * since a template holds its lists whole.
 */
export function spare(content: Content, records: readonly PatchRecord[], isExact: boolean): Rule[] {
  const paths: (string | number)[][] = records.length > 0 ? [['metadata', 'labels', PATCHED_LABEL]] : [];
  for (const { config, parts } of records) {
    for (const map of ['labels', 'annotations']) paths.push(['metadata', map, patchMarker(config)]);
    for (const field of parts.flatMap(({ fields }) => fields)) {
      const path = spareField(content, field, isExact);
      if (path) paths.push(path);
    }
  }
  return paths.map((path) => ({ pattern: path.map(String), verdict: 'excluded' }));
}

/** Gives the path to exclude, if there is one. */
function spareField(
  content: Content,
  { path: place, is }: HeldField,
  isExact: boolean,
): (string | number)[] | undefined {
  const last = place.at(-1);
  if (valueAt(content, place) !== undefined) return undefined;
  if (typeof last === 'string') return is === undefined ? undefined : pathBelowItems(content, place);

  const list = place.slice(0, -1);
  const isListHeld = Array.isArray(valueAt(content, list)) || (isExact && pathBelowItems(content, list));
  if (!isListHeld || !canHold(content, place)) return undefined;
  setAt(content, place);
  return last && 'key' in last ? pathTo(content, place) : undefined;
}

/** The place as a path in the template, which must have each item on the way. */
function pathBelowItems(content: Content, place: Place): (string | number)[] | undefined {
  const depth = place.findLastIndex((step) => typeof step !== 'string') + 1;
  const above = pathTo(content, place.slice(0, depth));
  return above && [...above, ...(place.slice(depth) as string[])];
}

/** The template may have a value of another type on the way. */
function canHold(content: Content, place: Place): boolean {
  return place.every((step, i) => {
    const parent = valueAt(content, place.slice(0, i));
    return parent === undefined || (typeof parent === 'object' && Array.isArray(parent) === (typeof step !== 'string'));
  });
}

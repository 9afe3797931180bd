import { PATCHED_LABEL } from '../../api/markers.ts';
import { type Owned, Owners, ownersAt } from '../compare/owners.ts';
import type { Path } from '../compare/paths.ts';
import { type Place, pathTo, setAt, valueAt } from '../compare/places.ts';
import type { Rule } from '../compare/rules.ts';
import { type Content, contentOf, type Live } from '../snapshot.ts';
import { type HeldField, locate, type PatchRecord, patchMarker } from './record.ts';

/**
 * Makes a managing template leave patches alone. A patched field is excluded. A patched item is added to the content,
 * since a template holds its lists whole.
 */
export function spare(content: Content, live: Live, records: readonly PatchRecord[], isExact: boolean): Rule[] {
  const target = { content: contentOf(live), owners: Owners.of(live.managers, '') };
  const paths: Path[] = records.length > 0 ? [['metadata', 'labels', PATCHED_LABEL]] : [];
  for (const { config, parts } of records) {
    for (const map of ['labels', 'annotations']) paths.push(['metadata', map, patchMarker(config)]);
    for (const field of parts.flatMap(({ fields }) => fields)) {
      const path = spareField(content, target, { ...field, path: locate(target.content, live.uid, field) }, isExact);
      if (path) paths.push(path);
    }
  }
  return paths.map((path) => ({ pattern: path.map(String), verdict: 'excluded' }));
}

/** Gives the path to exclude, if there is one. */
function spareField(content: Content, live: Owned, { path: place, is }: HeldField, isExact: boolean): Path | undefined {
  const last = place.at(-1);
  if (valueAt(content, place) !== undefined) return undefined;
  if (typeof last === 'string') return is === undefined ? undefined : pathBelowItems(content, place);

  const list = place.slice(0, -1);
  const isListHeld = Array.isArray(valueAt(content, list)) || (isExact && pathBelowItems(content, list));
  if (!isListHeld || !canHold(content, place)) return undefined;
  const isKeyed = last !== undefined && 'key' in last;
  if (isKeyed && !ownersAt(live.content, live.owners, list).listKeys) {
    // The server replaces such a list whole, so the template must bring all of the item along.
    const item = valueAt(live.content, place);
    if (item !== undefined) setAt(content, [...list, { item }]);
    return undefined;
  }
  setAt(content, place);
  return isKeyed ? pathTo(content, place) : undefined;
}

/** The place as a path in the template, which must have each item on the way. */
function pathBelowItems(content: Content, place: Place): Path | undefined {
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

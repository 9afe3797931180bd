import type { KubeObject } from '../../api/object.ts';
import type { Unresolved } from '../contract.ts';
import type { Gap } from '../gaps.ts';
import type { RenderedText } from '../text.ts';
import { jsonOf } from '../yaml/value.ts';
import { parseConfined } from './confine.ts';
import { pathOfGap } from './gap-place.ts';
import type { ManifestPath } from './manifest-error.ts';
import { isServerSet, manifestsOf } from './objects.ts';
import { countBefore, type Slot, slotsOf } from './slots.ts';

/** Where the objects that were read from this output are wanting because a lookup found nothing. */
export function unresolvedIn(
  { text, gaps }: RenderedText,
  objects: readonly KubeObject[],
): Map<KubeObject, Unresolved[]> | undefined {
  if (objects.length === 0 || !gaps.some(({ query }) => query)) return undefined;
  const documents = parseConfined(text, []).documents;
  const places = placesOfGaps(text, gaps, slotsOf(documents));
  const roots = new Map(manifestsOf(documents.map(jsonOf)).map(({ path }, i) => [keyOf(path), objects[i]]));
  const unresolved = new Map<KubeObject, Unresolved[]>();
  for (const { path, query } of places.values()) {
    const depth = path.findIndex((_, i) => roots.has(keyOf(path.slice(0, i))));
    const object = depth < 0 ? undefined : roots.get(keyOf(path.slice(0, depth)));
    if (object === undefined || isServerSet(path.slice(depth))) continue;
    if (!unresolved.has(object)) unresolved.set(object, []);
    unresolved.get(object)?.push({ path: path.slice(depth), query });
  }
  return unresolved.size > 0 ? unresolved : undefined;
}

/** The places that a missed lookup leaves wanting, less those that are also empty for another reason. */
function placesOfGaps(
  text: string,
  gaps: RenderedText['gaps'],
  slots: ReturnType<typeof slotsOf>,
): Map<string, Unresolved> {
  const places = new Map<string, Unresolved>();
  const meant: string[] = [];
  for (const gap of withoutRepeats(gaps, slots)) {
    const path = pathOfGap(gap, text, slots);
    if (path && gap.query) places.set(keyOf(path), { path, query: gap.query });
    else if (path) meant.push(keyOf(path));
  }
  // Were a list of members held because an optional addition to it is missing, the last member would keep access.
  for (const key of meant) places.delete(key);
  return places;
}

/** A loop may skip one block thousands of times behind one slot. */
function withoutRepeats(gaps: readonly Gap[], slots: readonly Slot[]): Gap[] {
  const seen = new Set<string>();
  return gaps.filter(({ start, query, lead }) => {
    const key = `${countBefore(slots, start)} ${query === undefined} ${lead}`;
    return lead === undefined || (!seen.has(key) && seen.add(key));
  });
}

function keyOf(path: ManifestPath): string {
  return JSON.stringify(path);
}

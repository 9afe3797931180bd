import { isObject, type Json, type JsonObject, sameJson } from '../../api/object.ts';
import { ownersAt } from '../compare/owners.ts';
import { keysIn, type Place, placeId, removeAt, valueAt } from '../compare/places.ts';
import { UNTRACKED, WITHOUT_DEFAULTS } from './ownership.ts';
import type { Situation } from './revise.ts';
import { isFrame, isOnlyPatched, removeFrames, type Withdrawal } from './undo.ts';

// The server adds defaults because of a patch, inside the maps that it makes and beside the values that it sets. No
// record lists them, so a withdrawal asks the server: a default is what it puts back if the patched object lacks it.

/** What a withdrawal leaves on the object that may be such a default. */
export function possibleDefaults(situation: Situation, { undone, staying }: Withdrawal): Place[] {
  const { content, owners, manager, neighbours } = situation;
  const filled = withAncestors(staying);
  const isStaying = (place: Place): boolean => filled.has(placeId(place)) || neighbours.managedAt(place) !== undefined;
  const fields = new Map(undone.map((field) => [placeId(field.path), field]));
  const isUnclaimed = (place: Place): boolean => {
    const field = fields.get(placeId(place));
    if (field && (isFrame(situation, field) || field.appliers)) return false;
    return ownersAt(content, owners, place).others.every((name) => name === manager || name === UNTRACKED);
  };
  const relevant = undone.filter(({ path }) => !WITHOUT_DEFAULTS.includes(String(path[0])));
  const frames = relevant.filter((field) => isFrame(situation, field) && !isStaying(field.path));
  const inside = frames.flatMap(({ path }) => placesIn(content, path)).filter(isUnclaimed);
  const values = relevant.filter((field) => !isFrame(situation, field) && field.path.length > 1);
  const beside = distinct(values.map(({ path }) => path.slice(0, -1)))
    .flatMap((parent) => placesIn(content, parent))
    .filter((place) => !fields.has(placeId(place)) && isOnlyPatched(situation, place));
  return distinct([...inside, ...beside]).filter((place) => !isStaying(place));
}

/** Takes out of the content those that the server has put back in this answer, and the frames which that empties. */
export function removeDefaults(
  situation: Situation,
  withdrawal: Withdrawal,
  candidates: readonly Place[],
  answer: JsonObject,
): void {
  const { content } = situation;
  const defaults = candidates.filter((place) => sameJson(valueAt(content, place), valueAt(answer, place)));
  for (const place of defaults) removeAt(content, place);
  removeFrames(situation, withdrawal);
}

function placesIn(content: Json, place: Place): Place[] {
  const [map, keys] = [valueAt(content, place), keysIn(place)];
  return isObject(map) ? Object.keys(map).flatMap((key) => (keys.includes(key) ? [] : [[...place, key]])) : [];
}

function distinct(places: readonly Place[]): Place[] {
  return [...new Map(places.map((place) => [placeId(place), place])).values()];
}

/** With the ids of all places above them, since thousands of sources may patch one map. */
function withAncestors(ids: readonly string[]): Set<string> {
  return new Set(ids.flatMap((id) => [...id.matchAll(/\//g)].map(({ index }) => id.slice(0, index + 1))));
}

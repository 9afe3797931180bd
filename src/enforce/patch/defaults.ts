import { isObject, type Json, type JsonObject, sameJson } from '../../api/object.ts';
import { UNTRACKED, WITHOUT_DEFAULTS } from './ownership.ts';
import { keysIn, ownersAt, type Place, placeId, removeAt, valueAt } from './places.ts';
import type { HeldField } from './record.ts';
import type { Situation } from './revise.ts';
import { isFrame, isOnlyPatched, removeFrames, type Withdrawal } from './undo.ts';

// The server adds defaults because of a patch, inside the maps that it makes and beside the values that it sets. No
// record lists them, so a withdrawal asks the server: a default is what it puts back if the patched object lacks it.

/** What a withdrawal leaves on the object that may be such a default. */
export function possibleDefaults(situation: Situation, { undone, staying }: Withdrawal): Place[] {
  const { content, owners, manager, neighbours } = situation;
  const isStaying = (place: Place): boolean => {
    const id = placeId(place);
    return staying.some((other) => other.startsWith(id)) || neighbours.managedAt(place) !== undefined;
  };
  const fields = new Map(undone.map((field) => [placeId(field.path), field]));
  const isUnclaimed = (place: Place): boolean => {
    const field = fields.get(placeId(place));
    if (field && (isFrame(situation, field) || field.appliers)) return false;
    return ownersAt(content, owners, place).others.every((name) => name === manager || name === UNTRACKED);
  };
  const around = (field: HeldField): Place[] => {
    const { path } = field;
    if (WITHOUT_DEFAULTS.includes(String(path[0]))) return [];
    if (isFrame(situation, field)) return isStaying(path) ? [] : placesIn(content, path).filter(isUnclaimed);
    const beside = path.length > 1 ? placesIn(content, path.slice(0, -1)) : [];
    return beside.filter((place) => !fields.has(placeId(place)) && isOnlyPatched(situation, place));
  };
  const places = new Map(undone.flatMap(around).map((place) => [placeId(place), place]));
  return [...places.values()].filter((place) => !isStaying(place));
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

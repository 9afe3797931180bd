import { MARKER_PREFIX } from '../../api/markers.ts';
import { isObject, type Json, type JsonObject, own } from '../../api/object.ts';
import type { DeclaredValue } from '../compare/compare.ts';
import { declaredSteps } from '../compare/list-items.ts';
import type { Owners } from '../compare/owners.ts';
import { trackedStep } from '../compare/owners.ts';
import { keysIn, type Place, type PlaceStep, placeId, stepInto } from '../compare/places.ts';
import type { Content } from '../snapshot.ts';

/** One thing that a patch declares. */
export interface Field extends DeclaredValue {
  readonly id: string;
}

export interface Declared {
  /** Each frame comes before what is in it. */
  readonly fields: readonly Field[];
  /** Where the object has a value of another type than the map or list that the patch adds to. */
  readonly misfits: readonly Place[];
}

/** Takes a rendered patch apart into its fields. The live object only shows how its lists tell items apart. */
export function declaredBy(desired: Content, live: JsonObject, rootOwners: Owners): Declared {
  const fields: Field[] = [];
  const misfits: Place[] = [];
  const add = (place: Place, value?: Json): unknown => fields.push({ place, id: placeId(place), value });

  const enter = (place: Place, step: PlaceStep, value: Json | undefined, found: Found): void => {
    const below = stepInto(found.value, step) ?? undefined;
    visit([...place, step], value, { value: below, owners: found.owners.at(trackedStep(found.owners, step, below)) });
  };
  const visit = (place: Place, value: Json | undefined, found: Found): void => {
    const last = place.at(-1);
    if (value === undefined || value === null || isLeftOut(place, value)) return;
    const isFrame = typeof value === 'object' && (Object.keys(value).length > 0 || typeof last !== 'string');
    if (typeof value === 'object' && found.value !== undefined && !isSameType(value, found.value)) misfits.push(place);
    else if (!isFrame) add(place, value);
    else if (Array.isArray(value)) visitList(place, value, found);
    else {
      if (!isAlwaysThere(place)) add(place);
      const keys = keysIn(place);
      for (const key of Object.keys(value)) if (!keys.includes(key)) enter(place, key, own(value, key), found);
    }
  };
  const visitList = (place: Place, items: readonly Json[], found: Found): void => {
    add(place);
    for (const [i, step] of declaredSteps(String(place.at(-1)), items, found.owners).entries()) {
      if ('key' in step) enter(place, step, items[i], found);
      else add([...place, step], step.item);
    }
  };
  visit([], desired, { value: live, owners: rootOwners });
  return { fields, misfits };
}

interface Found {
  readonly value: Json | undefined;
  readonly owners: Owners;
}

function isSameType(value: Json, found: Json): boolean {
  return Array.isArray(value) ? Array.isArray(found) : isObject(found);
}

function isAlwaysThere([first, second, ...rest]: Place): boolean {
  const isMap = second === undefined || second === 'labels' || second === 'annotations';
  return first === undefined || (first === 'metadata' && isMap && rest.length === 0);
}

/** A template that copies all labels of an object copies our markers too. */
function isLeftOut(place: Place, value: Json): boolean {
  const isEmpty = typeof value === 'object' && Object.keys(value ?? {}).length === 0;
  if (place[0] === 'status' || (isEmpty && (Array.isArray(value) || isAlwaysThere(place)))) return true;
  return place[0] === 'metadata' && typeof place[2] === 'string' && place[2].startsWith(MARKER_PREFIX);
}

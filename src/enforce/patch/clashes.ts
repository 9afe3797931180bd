import { isObject, type JsonObject, sameJson } from '../../api/object.ts';
import { formatPath } from '../compare/paths.ts';
import { contentOf } from '../snapshot.ts';
import type { Transition } from './ownership.ts';
import { appliersAt } from './ownership.ts';
import { itemOf, type Place, placeId, positionsOf, removeAt, valueAt } from './places.ts';
import type { Displaced, HeldField, PatchPart } from './record.ts';
import type { Situation } from './revise.ts';

/** A field of someone else's that may rule out one that a patch writes, as `valueFrom` does `value`. */
export interface Clash extends Displaced {
  /** The id of the patch's field. */
  readonly against: string;
}

/** The fields beside those that a write sets or restores, which no patch or template wants. The server tells which clash. */
export function clashCandidates({ live, content, before, after }: Transition, situation: Situation): Clash[] {
  const { neighbours } = situation;
  const target = { ...situation, content: contentOf(live) };
  const held = fieldsOf([...after, ...neighbours.records.flatMap(({ parts }) => parts)]).map(({ path }) =>
    placeId(path),
  );
  const clashes = new Map<string, Clash>();
  for (const { path: place, is } of fieldsOf([...after, ...before])) {
    const value = is === undefined ? undefined : valueAt(content, place);
    if (value === undefined || sameJson(value, valueAt(target.content, place))) continue;
    for (const path of placesBeside(target.content, place)) {
      const [id, was] = [placeId(path), valueAt(target.content, path)];
      const isWanted = held.some((other) => other.startsWith(id)) || neighbours.managedAt(path);
      if (was !== undefined && !isWanted && !clashes.has(id) && valueAt(content, path) !== undefined)
        clashes.set(id, { path, was, appliers: appliersAt(target, path), against: placeId(place) });
    }
  }
  return [...clashes.values()];
}

/** Those in or beside a field that the server's refusal names. The others may be required, as a `selector` is. */
export function blamedAmong(candidates: readonly Clash[], content: JsonObject, fields: readonly string[]): Clash[] {
  const places = new Set(fields.flatMap((field) => [`.${field}`, `.${field}`.replace(/\.[^.]*$/, '')]));
  return candidates.filter(({ path }) => places.has(formatPath(positionsOf(content, path.slice(0, -1)))));
}

/** Beside the field, or beside the outermost map that has to be made for it. Never a whole `spec`, or other data. */
function placesBeside(content: JsonObject, place: Place): Place[] {
  const [first, ...rest] = place;
  // A ConfigMap's key may be in only one of its two maps.
  if (first === 'data' || first === 'binaryData') return [[first === 'data' ? 'binaryData' : 'data', ...rest]];
  const missing = place.findIndex((_, i) => valueAt(content, place.slice(0, i + 1)) === undefined);
  const above = place.slice(0, missing);
  const [parent, last] = [valueAt(content, above), above.at(-1)];
  if (first === 'metadata' || last === undefined || !isObject(parent)) return [];
  const taken = [place[above.length], ...Object.keys(typeof last === 'string' ? {} : (itemOf(last) ?? {}))];
  return Object.keys(parent).flatMap((key) => (taken.includes(key) ? [] : [[...above, key]]));
}

/** The write without these fields. Those that were the owner's are recorded, so that a withdrawal puts them back. */
export function withoutClashes(transition: Transition, clashes: readonly Clash[]): Transition {
  const content = structuredClone(transition.content);
  for (const { path } of clashes) removeAt(content, path);
  const earlier = new Map(fieldsOf(transition.before).map((field) => [placeId(field.path), field]));
  const noted = (field: HeldField): HeldField => {
    const id = placeId(field.path);
    // What someone swaps in for a value that the patch holds already is an edit like any other, and is not kept.
    const isRepair = earlier.get(id)?.is === field.is;
    const own = clashes.filter(({ against, appliers }) => against === id && (!isRepair || appliers));
    if (own.length === 0) return field;
    const all = [...(field.displaced ?? []), ...own.map(({ against: _, ...displaced }) => displaced)];
    return { ...field, displaced: [...new Map(all.map((each) => [placeId(each.path), each])).values()] };
  };
  const after = transition.after.map((part) => ({ ...part, fields: part.fields.map(noted) }));
  return { ...transition, content, after };
}

function fieldsOf(parts: readonly PatchPart[]): HeldField[] {
  return parts.flatMap(({ fields }) => fields);
}

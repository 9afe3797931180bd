import { isObject, type JsonObject, own, sameJson } from '../../api/object.ts';
import { TWINS } from '../compare/clashes.ts';
import { formatPath } from '../compare/paths.ts';
import { keysIn, type Place, placeId, positionsOf, removeAt, valueAt } from '../compare/places.ts';
import { contentOf } from '../snapshot.ts';
import type { Transition } from './ownership.ts';
import { appliersAt } from './ownership.ts';
import type { Displaced, HeldField, PatchPart } from './record.ts';
import type { Situation } from './revise.ts';

/** A field of someone else's that may rule out one that a patch writes, as `valueFrom` does `value`. */
export interface Clash extends Displaced {
  /** The id of the patch's field. */
  readonly against: string;
  /** It has this value only because the same write withdraws another field. */
  readonly isRestored: boolean;
}

/** The fields beside those that a write sets or restores, which no patch or template wants. The server tells which clash. */
export function clashCandidates(transition: Transition, situation: Situation): Clash[] {
  const { live, content, before, after } = transition;
  const { neighbours } = situation;
  const target = { ...situation, content: contentOf(live) };
  const held = fieldsOf([...after, ...neighbours.records.flatMap(({ parts }) => parts)]).map(({ path }) =>
    placeId(path),
  );
  const recorded = fieldsOf(before).flatMap((field) => [field, ...(field.displaced ?? [])]);
  const appliers = new Map(recorded.map((each) => [placeId(each.path), each.appliers]));
  const clashes = new Map<string, Clash>();
  for (const [path, against] of placesAtOdds(transition, target.content)) {
    // The same write may be giving the field its former value back, and that is the one to keep.
    const [id, was] = [placeId(path), valueAt(content, path)];
    const isWanted = held.some((other) => other.startsWith(id)) || neighbours.managedAt(path);
    if (was === undefined || isWanted || clashes.has(id)) continue;
    const isRestored = !sameJson(was, valueAt(target.content, path));
    clashes.set(id, { path, was, appliers: appliers.get(id) ?? appliersAt(target, path), against, isRestored });
  }
  return [...clashes.values()];
}

/** Each place that may rule out a patch's field, with that field's id. */
function placesAtOdds({ content, before, after }: Transition, existing: JsonObject): [Place, string][] {
  const values = (parts: readonly PatchPart[]): Place[] =>
    fieldsOf(parts).flatMap(({ path, is }) => (is === undefined || valueAt(content, path) === undefined ? [] : [path]));
  const written = values([...after, ...before]).filter((at) => !sameJson(valueAt(content, at), valueAt(existing, at)));
  const beside = written.flatMap((place) =>
    placesBeside(existing, content, place).map((path): [Place, string] => [path, placeId(place)]),
  );
  // What made way for a dropped field comes back, though it may rule out another that is still held.
  const returning = fieldsOf(before)
    .flatMap(({ displaced = [] }) => displaced)
    .filter(({ path }) => valueAt(existing, path) === undefined);
  const held = returning.length > 0 ? values(after).map(placeId) : [];
  const back = returning.flatMap(({ path }): [Place, string][] => {
    const against = held.find((id) => id.startsWith(placeId(path.slice(0, -1))));
    return against ? [[path, against]] : [];
  });
  return [...beside, ...back];
}

/** Those in or beside a field that the server's refusal names. The others may be required, as a `selector` is. */
export function blamedAmong(candidates: readonly Clash[], content: JsonObject, fields: readonly string[]): Clash[] {
  const places = new Set(fields.flatMap((field) => [`.${field}`, `.${field}`.replace(/\.[^.]*$/, '')]));
  return candidates.filter(({ path }) => places.has(formatPath(positionsOf(content, path.slice(0, -1)))));
}

/** Beside the field, or beside the outermost map that has to be made for it. Never a whole `spec`, or other data. */
function placesBeside(existing: JsonObject, content: JsonObject, place: Place): Place[] {
  const [first, ...rest] = place;
  const twin = own(TWINS, String(first));
  if (twin) return [[twin, ...rest]];
  const missing = place.findIndex((_, i) => valueAt(existing, place.slice(0, i + 1)) === undefined);
  const above = place.slice(0, missing);
  const parent = valueAt(content, above);
  if (first === 'metadata' || above.length === 0 || !isObject(parent)) return [];
  const taken = [place[above.length], ...keysIn(above)];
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
    const own = clashes.filter(
      ({ against, appliers, isRestored }) => against === id && (!isRepair || appliers || isRestored),
    );
    if (own.length === 0) return field;
    const all = [...(field.displaced ?? []), ...own.map(({ path, was, appliers }) => ({ path, was, appliers }))];
    return { ...field, displaced: [...new Map(all.map((each) => [placeId(each.path), each])).values()] };
  };
  const after = transition.after.map((part) => ({ ...part, fields: part.fields.map(noted) }));
  return { ...transition, content, after };
}

function fieldsOf(parts: readonly PatchPart[]): HeldField[] {
  return parts.flatMap(({ fields }) => fields);
}

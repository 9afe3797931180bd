import { hasKey, type ItemStep, itemOf } from '../compare/list-items.ts';
import { isWholeItem, keysIn, type Place, placeId, valueAt } from '../compare/places.ts';
import type { Field } from './fields.ts';
import { digestOfValue, type HeldField } from './record.ts';
import type { PatchTarget } from './undo.ts';

/**
 * Only ownership shows a list's keys, so an item that a patch has added may be known by other keys after the write.
 * It carries on under those, in the same position, and still as the patch's own. Changes `before`, the fields by id.
 */
export function rekey(target: PatchTarget, before: Map<string, HeldField>, fields: readonly Field[]): void {
  const { content, uid } = target;
  const declared = new Set(fields.map(({ id }) => id));
  for (const { place, id } of fields) {
    const last = place.at(-1);
    if (typeof last !== 'object' || !('key' in last) || before.has(id)) continue;
    const list = placeId(place.slice(0, -1));
    const isIt = ({ path, had }: HeldField): boolean => {
      if (had || typeof path.at(-1) === 'string' || placeId(path.slice(0, -1)) !== list) return false;
      if (isWholeItem(path)) return hasKey(itemOf(path.at(-1) as ItemStep), last.key);
      const item = valueAt(content, path);
      return item !== undefined && item === valueAt(content, place) && !declared.has(placeId(path));
    };
    const item = [...before.values()].find(isIt);
    if (!item) continue;
    move(before, item.path, place);
    for (const { place: path, id: inner, value } of fields) {
      if (!inner.startsWith(id) || before.has(inner) || !wasDeclared(item.path, path)) continue;
      const is = value === undefined ? undefined : digestOfValue(uid, valueAt(content, path));
      before.set(inner, { path, is, appliers: item.appliers });
    }
  }
}

/** Files an item's fields under its new keys. Those that are keys now need no record of their own. */
function move(before: Map<string, HeldField>, from: Place, to: Place): void {
  const [id, keys] = [placeId(from), keysIn(to)];
  for (const [inner, field] of [...before]) {
    if (!inner.startsWith(id)) continue;
    before.delete(inner);
    const path = [...to, ...field.path.slice(from.length)];
    if (!isWholeItem(from) && !keys.includes(String(path[to.length]))) before.set(placeId(path), { ...field, path });
  }
}

/** Whether the item's former place, its whole value or its keys, stood for this field. */
function wasDeclared(item: Place, field: Place): boolean {
  return isWholeItem(item) || keysIn(item).includes(String(field[item.length]));
}

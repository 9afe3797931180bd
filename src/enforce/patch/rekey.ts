import type { Field } from './fields.ts';
import { hasKey } from './items.ts';
import { type ItemStep, isWholeItem, itemOf, placeId, valueAt } from './places.ts';
import { digestOfValue, type HeldField } from './record.ts';
import type { PatchTarget } from './undo.ts';

/** An item that was added whole, and is now known by a key, carries on as a frame with fields, in the same position. */
export function rekey({ content, uid }: PatchTarget, before: Map<string, HeldField>, fields: readonly Field[]): void {
  for (const { place, id } of fields) {
    const last = place.at(-1);
    if (typeof last !== 'object' || !('key' in last) || before.has(id)) continue;
    const list = placeId(place.slice(0, -1));
    const isIt = ({ path, had }: HeldField): boolean =>
      !had &&
      isWholeItem(path) &&
      placeId(path.slice(0, -1)) === list &&
      hasKey(itemOf(path.at(-1) as ItemStep), last.key);
    const item = [...before.values()].find(isIt);
    if (!item) continue;
    before.delete(placeId(item.path));
    for (const { place: path, id: inner, value } of fields.filter((field) => field.id.startsWith(id))) {
      const is = value === undefined ? undefined : digestOfValue(uid, valueAt(content, path));
      before.set(inner, { path, is, appliers: item.appliers });
    }
  }
}

import type { TreeNode } from '../yaml/tree.ts';
import { isMergeKey, keyOf, scalarKey } from '../yaml/value.ts';
import type { ManifestPath } from './manifest-error.ts';

/** A map's entry or a list's item. */
export interface Slot {
  /** Starts with the document's index. */
  readonly path: ManifestPath;
  readonly node: TreeNode;
  /** Where its key is. An item has none, so both are where it starts. */
  readonly start: number;
  readonly keyEnd: number;
}

/** In the order of the text. What an alias repeats is listed once. */
export function slotsOf(documents: readonly TreeNode[]): Slot[] {
  const slots: Slot[] = [];
  const add = (slot: Slot): void => {
    if (slot.start < (slots.at(-1)?.start ?? 0)) return;
    slots.push(slot);
    visit(slot.node, slot.path);
  };
  const visit = (node: TreeNode, path: ManifestPath): void => {
    if (node.type === 'list') {
      for (const [i, item] of node.items.entries()) {
        add({ path: [...path, i], node: item, start: item.start, keyEnd: item.start });
      }
    } else if (node.type === 'map') {
      for (const [name, value] of node.entries) {
        const key = scalarKey(name);
        add({ path: isMergeKey(key) ? path : [...path, keyOf(key)], node: value, start: key.start, keyEnd: key.end });
      }
    }
  };
  visit({ type: 'list', start: 0, items: documents }, []);
  return slots;
}

/** How many slots start before this offset. */
export function countBefore(slots: readonly Slot[], offset: number): number {
  let [low, high] = [0, slots.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((slots[middle] as Slot).start < offset) low = middle + 1;
    else high = middle;
  }
  return low;
}

import type { TreeNode } from './tree.ts';
import { isMergeKey, keyOf, scalarKey } from './value.ts';

/** Where the node at this path starts, or else its nearest parent. The path's first step is a document's index. */
export function offsetOf(documents: readonly TreeNode[], path: readonly PropertyKey[]): number {
  let node: TreeNode | undefined = { type: 'list', start: 0, items: documents };
  let offset = 0;
  for (const step of path) {
    if (node?.type === 'list') {
      node = node.items[Number(step)];
      offset = node?.start ?? offset;
    } else if (node?.type === 'map') {
      const [key, value]: readonly TreeNode[] =
        node.entries.findLast(([name]) => name.type === 'scalar' && name.text === step) ?? [];
      node = value;
      offset = key?.start ?? offset;
    } else break;
  }
  return offset;
}

export interface TreeEntry {
  /** A list's item has none. */
  readonly key?: TreeNode | undefined;
  readonly node: TreeNode;
}

/** The very node that gives the value at this path, through merges and repeated keys. */
export function entryAt(documents: readonly TreeNode[], path: readonly (string | number)[]): TreeEntry | undefined {
  const root: TreeEntry = { node: { type: 'list', start: 0, items: documents } };
  return path.reduce<TreeEntry | undefined>((entry, step) => entry && childOf(entry.node, step), root);
}

function childOf(parent: TreeNode, step: string | number): TreeEntry | undefined {
  if (parent.type === 'scalar') return undefined;
  if (parent.type === 'list') {
    const node = parent.items[Number(step)];
    return node && { node };
  }
  for (const [key, node] of parent.entries.toReversed()) {
    if (isMergeKey(key)) {
      const merged = (node.type === 'list' ? node.items : [node]).map((map) => childOf(map, step)).find(Boolean);
      if (merged) return merged;
    } else if (keyOf(scalarKey(key)) === step) return { key, node };
  }
  return undefined;
}

import type { TreeNode } from './tree.ts';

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

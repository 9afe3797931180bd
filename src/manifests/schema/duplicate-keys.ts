import { describePath, type ManifestPath } from '../../template/output/manifest-error.ts';
import type { TreeNode } from '../../template/yaml/tree.ts';
import { isMergeKey } from '../../template/yaml/value.ts';
import type { Finding } from './finding.ts';

export interface DuplicateKey extends Finding {
  /** Of the key's second appearance. */
  readonly offset: number;
}

/** The keys that stand more than once in a map. Kubernetes keeps the last value without a word. */
export function duplicateKeys(node: TreeNode, path: ManifestPath = []): DuplicateKey[] {
  if (node.type === 'scalar') return [];
  if (node.type === 'list') return node.items.flatMap((item, index) => duplicateKeys(item, [...path, index]));
  const counts = new Map<string, number>();
  const found = node.entries.flatMap(([key, value]) => {
    if (key.type !== 'scalar' || isMergeKey(key)) return [];
    const at = [...path, key.text];
    const count = (counts.get(key.text) ?? 0) + 1;
    counts.set(key.text, count);
    const message = `duplicate key ${describePath(at)}; only its last value counts`;
    return [...(count === 2 ? [{ path: at, offset: key.start, message }] : []), ...duplicateKeys(value, at)];
  });
  const [first] = found;
  const holdsSeveralObjects = ['kind', 'metadata'].every((key) => (counts.get(key) ?? 0) > 1);
  if (!first || !holdsSeveralObjects) return found;
  return [{ ...first, message: 'several objects have no "---" between them, so only the last one counts' }];
}

import type { Json } from '../../api/object.ts';
import { parseYamlTree } from './tree.ts';
import { jsonOf } from './value.ts';

/** Reads each document as Kubernetes does; an empty one gives null. Throws a YamlError. */
export function readYaml(text: string, maxTokens?: number): Json[] {
  return parseYamlTree(text, { maxTokens }).documents.map(jsonOf);
}

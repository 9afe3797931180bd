import type { Json } from '../../api/object.ts';
import { parseTree } from './tree.ts';
import { jsonOf } from './value.ts';

/** Reads each document as Kubernetes does; an empty one gives null. Throws a YamlError. */
export function readYaml(text: string, maxTokens?: number): Json[] {
  return parseTree(text, { maxTokens }).documents.map(jsonOf);
}

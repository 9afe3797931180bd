import { isObject, type Json, type JsonObject, put } from '../../api/object.ts';
import { YamlError } from './error.ts';
import { resolvePlain, type ScalarValue } from './scalar.ts';
import type { MapNode, ScalarNode, TreeNode } from './tree.ts';

const STANDARD_TAG = 'tag:yaml.org,2002:';

export function jsonOf(node: TreeNode): Json {
  if (node.type === 'list') return node.items.map(jsonOf);
  return node.type === 'map' ? mapOf(node) : scalarOf(node, node.text);
}

export function isMergeKey(node: TreeNode): boolean {
  if (node.type !== 'scalar' || node.text !== '<<') return false;
  return node.tag === undefined ? node.style === 'plain' : node.tag === `${STANDARD_TAG}merge`;
}

function mapOf({ entries }: MapNode): JsonObject {
  const map: JsonObject = {};
  for (const [key, value] of entries) {
    if (isMergeKey(key)) merge(map, jsonOf(value), key.start);
    else put(map, keyOf(scalarKey(key)), jsonOf(value));
  }
  return map;
}

/** As in Kubernetes, a merge overwrites the keys above it, and the first map of a list wins. */
export function merge(map: JsonObject, value: Json, offset: number): void {
  for (const merged of Array.isArray(value) ? value.toReversed() : [value]) {
    if (!isObject(merged)) throw new YamlError('<< takes a map or a list of maps', offset);
    for (const [key, item] of Object.entries(merged)) put(map, key, item);
  }
}

export function scalarKey(key: TreeNode): ScalarNode {
  if (key.type === 'scalar') return key;
  throw new YamlError('a key is a map or a list; quote a value that starts with { or [', key.start);
}

export function keyOf(node: ScalarNode, text: string = node.text): string {
  const key = scalarOf(node, text);
  if (key === null) throw new YamlError('a key is empty or null', node.start);
  return String(key);
}

/** The value of this scalar, were `text` its content. */
export function scalarOf(node: ScalarNode, text: string): ScalarValue {
  if (node.tag === undefined && node.style !== 'plain') return text;
  const value = node.tag === undefined ? resolvePlain(text) : tagged(node.tag, text, node.start);
  if (typeof value === 'number' && !Number.isFinite(value)) {
    throw new YamlError('JSON has no infinity and no NaN; quote the value', node.start);
  }
  return value;
}

function tagged(tag: string, text: string, offset: number): ScalarValue {
  const name = tag.replace(STANDARD_TAG, '!!');
  if (name === '!!binary') return Buffer.from(text, 'base64').toString();
  const value = resolvePlain(text);
  const fits = new Map([
    ['!!null', value === null],
    ['!!bool', typeof value === 'boolean'],
    ['!!int', Number.isInteger(value)],
    ['!!float', typeof value === 'number'],
  ]).get(name);
  if (fits === false) throw new YamlError(`a value does not fit its tag ${name}`, offset);
  return fits ? value : text;
}

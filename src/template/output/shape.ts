import { type Json, type JsonObject, put } from '../../api/object.ts';
import type { Span } from '../text.ts';
import type { ScalarNode, TreeNode } from '../yaml/tree.ts';
import { isMergeKey, jsonOf, keyOf, merge, scalarKey, scalarOf } from '../yaml/value.ts';
import { isQuotedScalar, overlapping, parseConfined } from './confine.ts';
import { HOLE, type Punched } from './holes.ts';
import type { Range } from './text-ranges.ts';

type Fill<T> = (values: readonly string[]) => T;

/** Gives the documents of a text whose holes hold these values. */
export type OutputShape = Fill<Json[]>;

type Texts = ReadonlyMap<TreeNode, Fill<string>>;

/** Throws when the text cannot be read, and gives undefined when its holes cannot be told apart. */
export function compileShape({ text, spans, needQuotes }: Punched): OutputShape | undefined {
  const { documents, scalars } = parseConfined(text, spans);
  const misplaced = (span: Span | undefined): boolean => !span || !isQuotedScalar(span, overlapping(scalars, span));
  if (needQuotes.some((index) => misplaced(spans[index]))) return undefined;
  const holes: (Range & { index: number })[] = [];
  for (let at = text.indexOf(HOLE); at >= 0; at = text.indexOf(HOLE, at + 1)) {
    holes.push({ start: at, end: at + 1, index: holes.length });
  }
  const texts = new Map<TreeNode, Fill<string>>();
  for (const scalar of scalars) {
    const inside = overlapping(holes, scalar);
    const pieces = scalar.text.split(HOLE);
    // An escape spelt the hole's character, or a hole is in the comment on a block's header.
    if (pieces.length !== inside.length + 1) return undefined;
    if (inside[0]) texts.set(scalar, joiner(pieces, inside[0].index));
  }
  return listOf(documents, texts);
}

function joiner(pieces: readonly string[], first: number): Fill<string> {
  return (values) => {
    let text = ` ${pieces[0]}`;
    for (let i = 1; i < pieces.length; i++) text += `${values[first + i - 1]}${pieces[i]}`;
    // Slicing makes V8 copy the pieces. Else each name would keep the whole output that it was cut from alive.
    return text.slice(1);
  };
}

function hasHoles(node: TreeNode, texts: Texts): boolean {
  if (node.type === 'scalar') return texts.has(node);
  return (node.type === 'list' ? node.items : node.entries.flat()).some((child) => hasHoles(child, texts));
}

function fillerOf(node: TreeNode, texts: Texts): Fill<Json> {
  if (!hasHoles(node, texts)) {
    const shared = jsonOf(node);
    return () => shared;
  }
  if (node.type === 'list') return listOf(node.items, texts);
  if (node.type === 'scalar') return scalarFiller(node, texts, scalarOf);
  const entries = node.entries.map(([key, value]) => entryOf(key, fillerOf(value, texts), texts));
  return (values) => {
    const map: JsonObject = {};
    for (const add of entries) add(map, values);
    return map;
  };
}

function listOf(nodes: readonly TreeNode[], texts: Texts): Fill<Json[]> {
  const items = nodes.map((node) => fillerOf(node, texts));
  return (values) => items.map((item) => item(values));
}

function entryOf(key: TreeNode, value: Fill<Json>, texts: Texts): (map: JsonObject, values: readonly string[]) => void {
  if (isMergeKey(key)) return (map, values) => merge(map, value(values), key.start);
  const name = scalarFiller(scalarKey(key), texts, keyOf);
  return (map, values) => put(map, name(values), value(values));
}

/** The type is resolved after filling: a namespace may be named `123` or `no`. */
function scalarFiller<T>(node: ScalarNode, texts: Texts, resolve: (node: ScalarNode, text: string) => T): Fill<T> {
  const text = texts.get(node);
  if (text) return (values) => resolve(node, text(values));
  const fixed = resolve(node, node.text);
  return () => fixed;
}

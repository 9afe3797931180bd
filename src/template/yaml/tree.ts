import { CST, isAlias, isMap, isScalar, type ParsedNode, type Scalar } from 'yaml';
import { MAX_DEPTH } from '../limits.ts';
import { YamlError } from './error.ts';
import { documentsOf, type ParseOptions, tooDeep } from './parse.ts';

export type ScalarStyle = 'plain' | 'single' | 'double' | 'block';

/** Its type is not resolved yet. `start` and `end` take in its quotes or its block header. */
export interface ScalarNode {
  readonly type: 'scalar';
  readonly start: number;
  readonly end: number;
  readonly text: string;
  readonly style: ScalarStyle;
  readonly isKey: boolean;
  readonly tag: string | undefined;
}

export interface MapNode {
  readonly type: 'map';
  readonly start: number;
  readonly entries: readonly (readonly [TreeNode, TreeNode])[];
}

export interface ListNode {
  readonly type: 'list';
  readonly start: number;
  readonly items: readonly TreeNode[];
}

export type TreeNode = ScalarNode | MapNode | ListNode;

export interface YamlTree {
  /** An alias is the very node that it names. */
  readonly documents: readonly TreeNode[];
  /** In the order of the text. */
  readonly scalars: readonly ScalarNode[];
}

const STYLES: Readonly<Record<Scalar.Type, ScalarStyle>> = {
  PLAIN: 'plain',
  QUOTE_SINGLE: 'single',
  QUOTE_DOUBLE: 'double',
  BLOCK_LITERAL: 'block',
  BLOCK_FOLDED: 'block',
};

/** What aliases may add: a node counts 16, and a character 1. */
const MAX_ALIASED_WEIGHT = 4 * 1024 * 1024;
const NODE_WEIGHT = 16;

export function parseYamlTree(text: string, options: ParseOptions = {}): YamlTree {
  const builder = new TreeBuilder(text);
  const documents: TreeNode[] = [];
  for (const { contents, range } of documentsOf(text, options)) documents.push(builder.document(contents, range[0]));
  return { documents, scalars: builder.scalars };
}

interface Anchored {
  readonly node: TreeNode;
  readonly weight: number;
  readonly height: number;
}

class TreeBuilder {
  readonly scalars: ScalarNode[] = [];
  private readonly anchors = new Map<string, Anchored>();
  private readonly text: string;
  private weight = 0;
  private aliasedWeight = 0;
  private deepest = 0;

  constructor(text: string) {
    this.text = text;
  }

  document(contents: ParsedNode | null, start: number): TreeNode {
    this.anchors.clear();
    return this.node(contents, start, 0, false);
  }

  private node(parsed: ParsedNode | null, near: number, depth: number, isKey: boolean): TreeNode {
    if (parsed === null)
      return { type: 'scalar', start: near, end: near, text: '', style: 'plain', isKey, tag: undefined };
    if (isAlias(parsed)) return this.alias(parsed.source, parsed.range[0], depth);
    const { weight, deepest } = this;
    this.deepest = depth;
    this.weight += NODE_WEIGHT;
    const node = isScalar(parsed) ? this.scalar(parsed, isKey) : this.collection(parsed, depth + 1);
    if (parsed.anchor)
      this.anchors.set(parsed.anchor, { node, weight: this.weight - weight, height: this.deepest - depth });
    this.deepest = Math.max(this.deepest, deepest);
    return node;
  }

  private collection(parsed: Extract<ParsedNode, { items: unknown }>, depth: number): TreeNode {
    const start = parsed.range[0];
    this.reach(depth, start);
    if (!isMap(parsed)) {
      return { type: 'list', start, items: parsed.items.map((item) => this.node(item, start, depth, false)) };
    }
    const entries = parsed.items.map(({ key, value }): [TreeNode, TreeNode] => {
      const name = this.node(key, start, depth, true);
      return [name, this.node(value, name.start, depth, false)];
    });
    return { type: 'map', start, entries };
  }

  private scalar({ range: [start, end], source, type = 'PLAIN', tag }: Scalar.Parsed, isKey: boolean): ScalarNode {
    const style = STYLES[type];
    const text = contentOf(source, style, this.text.slice(start, end));
    const node: ScalarNode = { type: 'scalar', start, end, text, style, isKey, tag };
    this.weight += text.length;
    if (end > start) this.scalars.push(node);
    return node;
  }

  private alias(name: string, offset: number, depth: number): TreeNode {
    const anchored = this.anchors.get(name);
    if (!anchored) throw new YamlError('an alias names no earlier anchor; quote a value that starts with *', offset);
    this.weight += anchored.weight;
    this.aliasedWeight += anchored.weight;
    if (this.aliasedWeight > MAX_ALIASED_WEIGHT)
      throw new YamlError('aliases expand past the limit of 4 MiB', offset, true);
    this.reach(depth + anchored.height, offset);
    return anchored.node;
  }

  private reach(depth: number, offset: number): void {
    if (depth > MAX_DEPTH) throw tooDeep(offset);
    this.deepest = Math.max(this.deepest, depth);
  }
}

/** Mends what `yaml` made of a scalar, where Kubernetes reads it otherwise. */
function contentOf(parsed: string, style: ScalarStyle, written: string): string {
  if (style === 'double' && parsed.includes("\\'")) return withoutQuoteEscapes(written);
  // A block that ends the text gets no line break that it does not have.
  const endsMidLine = style === 'block' && /[^ ]/.test(written.slice(written.lastIndexOf('\n') + 1));
  return endsMidLine && parsed.endsWith('\n') ? parsed.slice(0, -1) : parsed;
}

/** Kubernetes reads `\'` as an apostrophe, which YAML does not allow. */
function withoutQuoteEscapes(quoted: string): string {
  const source = quoted.replace(/\\./gs, (pair) => (pair === "\\'" ? "'" : pair));
  return CST.resolveAsScalar({ type: 'double-quoted-scalar', offset: 0, indent: 0, source }).value;
}

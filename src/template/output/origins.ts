import type { RenderedText, Span } from '../text.ts';
import { entryAt } from '../yaml/locate.ts';
import type { TreeNode } from '../yaml/tree.ts';
import { jsonOf } from '../yaml/value.ts';
import { overlapping, parseConfined } from './confine.ts';
import { isHarmless } from './holes.ts';
import type { ManifestPath } from './manifest-error.ts';
import { manifestsOf } from './objects.ts';

const EMPTY = /[[{](?:\s|#.*)*[\]}]/y;
/** A key's colon, then blanks and comments up to the first character of whatever follows. */
const UP_TO_NEXT = /[^:]*:(?:\s|#.*)*[^\s#]?/y;

/** Says where the values of one output's objects came from. Parsing is slow, so it waits until something is asked. */
export class Origins {
  readonly #output: RenderedText;
  readonly #template: string;
  #parsed: { readonly documents: readonly TreeNode[]; readonly roots: readonly ManifestPath[] } | undefined;

  constructor(output: RenderedText, template: string) {
    this.#output = output;
    this.#template = template;
  }

  /** Of an empty list, map or string in the object with this index: how the template spelt it out, or else `computed`. */
  emptiness(index: number, path: ManifestPath): 'empty' | 'null' | 'computed' {
    const { key, node } = this.#entryAt(index, path) ?? {};
    if (!node) return 'computed';
    if (node.type !== 'scalar') return this.#isLiteral(node.start, this.#endOf(EMPTY, node)) ? 'empty' : 'computed';
    if (node.end > node.start) {
      if (!this.#isLiteral(node.start, node.end)) return 'computed';
      return jsonOf(node) === null ? 'null' : 'empty';
    }
    if (!key) return 'computed';
    // Nothing stands behind the key. An action that printed nothing would have ended the literal text there.
    const end = this.#endOf(UP_TO_NEXT, key);
    const rest = this.#output.text.slice(key.start, end);
    const isLast = /:(?:\s|#.*)*$/.test(rest);
    const isSpelt = this.#isLiteral(key.start, end) && (!isLast || this.#template.trimEnd().endsWith(rest.trimEnd()));
    return isSpelt ? 'null' : 'computed';
  }

  /** Whether no text from the source or a lookup is part of this value, which the object has in this field. */
  isOwn(index: number, field: 'name' | 'namespace', value: string): boolean {
    const { text, spans, ownNames } = this.#output;
    const foreign = spans.filter(({ isOwn }) => !isOwn);
    const mayBePart = ({ start, end }: Span): boolean => {
      const part = text.slice(start, end).replace(/^"(.*)"$/, '$1');
      return !isHarmless(part) || value.includes(part);
    };
    if (!foreign.some(mayBePart)) return true;
    const node = this.#entryAt(index, ['metadata', field])?.node;
    if (node?.type !== 'scalar') return false;
    return overlapping(foreign, node).every(
      ({ start, trust }) => trust === 'encoded' && start < node.start && ownNames?.get(`${field}/${value}`) === true,
    );
  }

  #entryAt(index: number, path: ManifestPath): ReturnType<typeof entryAt> {
    if (!this.#parsed) {
      const { documents } = parseConfined(this.#output.text, []);
      this.#parsed = { documents, roots: manifestsOf(documents.map(jsonOf)).map((manifest) => manifest.path) };
    }
    return entryAt(this.#parsed.documents, [...(this.#parsed.roots[index] ?? []), ...path]);
  }

  #endOf(pattern: RegExp, { start }: TreeNode): number {
    pattern.lastIndex = start;
    return pattern.test(this.#output.text) ? pattern.lastIndex : Number.POSITIVE_INFINITY;
  }

  #isLiteral(start: number, end: number): boolean {
    return this.#output.literals.some((literal) => literal.start <= start && end <= literal.end);
  }
}

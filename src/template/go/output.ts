import { isUtf8 } from 'node:buffer';
import type { Gap } from '../gaps.ts';
import { type Budget, TemplateError } from '../limits.ts';
import type { RenderedText, Span } from '../text.ts';
import type { Node } from './syntax/ast.ts';
import { shifted } from './traced.ts';
import { bufferOf, isAscii } from './values/bytes.ts';
import { StrBuilder, textOf } from './values/str.ts';

const MAY_BE_EMPTY = /\[\s*[\]#]|\bnull\b|~|""|''|\b(resourceNames|from|to|ports|egress)["']?\s*:/i;
const mayBeEmpty = new WeakMap<Node, boolean>();

/** What a template has written so far, and which of its nodes wrote each part. */
export class Output extends StrBuilder {
  readonly gaps: Gap[] = [];
  private readonly starts: number[] = [];
  private readonly writers: Node[] = [];

  constructor(budget: Budget) {
    super(budget, 'the output');
  }

  /** Credits what is added next to this node. */
  from(node: Node): this {
    this.starts.push(this.text.length);
    this.writers.push(node);
    return this;
  }

  addLiteral(node: Node & { kind: 'text' }): void {
    const start = this.text.length;
    this.from(node).add(node.text);
    if (!mayBeEmpty.has(node)) mayBeEmpty.set(node, MAY_BE_EMPTY.test(textOf(node.text)));
    if (mayBeEmpty.get(node)) this.gaps.push({ start, end: this.text.length, isLiteral: true });
  }

  /** Takes the gaps of what was added from this offset on. */
  addGaps(gaps: readonly Gap[], offset: number): void {
    this.budget.spend(gaps.length);
    for (const gap of shifted(gaps, offset)) this.gaps.push(gap);
  }

  finish(): RenderedText {
    const { text: bytes, spans, gaps } = this;
    if (isAscii(bytes)) return { text: bytes, spans, ...apart(gaps), lineAt: (offset) => this.lineOfByte(offset) };
    const buffer = bufferOf(bytes);
    if (!isUtf8(buffer)) {
      const message = 'the output is not valid UTF-8: a character was cut in two, or binary data needs b64enc';
      throw new TemplateError('output', message, this.lineOfByte(firstStrayByte(bytes)));
    }
    const text = buffer.toString();
    const lineAt = (offset: number): number => this.lineOfByte(Buffer.byteLength(text.slice(0, offset)));
    return {
      text,
      spans: inCharacters(spans, buffer).filter(({ start, end }) => end > start),
      ...apart(inCharacters(gaps, buffer)),
      lineAt,
    };
  }

  private lineOfByte(offset: number): number {
    const index = this.starts.findLastIndex((start) => start <= offset);
    const node = this.writers[index];
    if (node?.kind !== 'text') return node?.line ?? 1;
    return (
      node.line +
      textOf(node.text)
        .slice(0, offset - (this.starts[index] ?? 0))
        .split('\n').length -
      1
    );
  }
}

function apart(all: readonly Gap[]): Pick<RenderedText, 'gaps' | 'literals'> {
  return { gaps: all.filter(({ isLiteral }) => !isLiteral), literals: all.filter(({ isLiteral }) => isLiteral) };
}

function firstStrayByte(bytes: string): number {
  let offset = 0;
  for (const line of bytes.split('\n')) {
    if (!isUtf8(bufferOf(line))) break;
    offset += line.length + 1;
  }
  return offset;
}

/** Only the first byte of a character counts; one of four bytes is two UTF-16 units. */
function unitsOf(byte = 0): number {
  return byte >= 0xf0 ? 2 : Number(byte < 0x80 || byte >= 0xc0);
}

function inCharacters<T extends Span | Gap>(ranges: readonly T[], bytes: Buffer): T[] {
  let at = 0;
  let index = 0;
  const indexOf = (offset: number): number => {
    while (at < offset) index += unitsOf(bytes[at++]);
    while (at > offset) index -= unitsOf(bytes[--at]);
    return index;
  };
  return ranges.map((range) => ({ ...range, start: indexOf(range.start), end: indexOf(range.end) }));
}

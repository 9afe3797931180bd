import { isUtf8 } from 'node:buffer';
import { type Budget, TemplateError } from '../limits.ts';
import type { RenderedText, Span } from '../text.ts';
import type { Node } from './syntax/ast.ts';
import { bufferOf, isAscii } from './values/bytes.ts';
import { StrBuilder, textOf } from './values/str.ts';

/** What a template has written so far, and which of its nodes wrote each part. */
export class Output extends StrBuilder {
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

  finish(): RenderedText {
    const bytes = this.text;
    if (isAscii(bytes)) return { text: bytes, spans: this.spans, lineAt: (offset) => this.lineOfByte(offset) };
    const buffer = bufferOf(bytes);
    if (!isUtf8(buffer)) {
      const message = 'the output is not valid UTF-8: a character was cut in two, or binary data needs b64enc';
      throw new TemplateError('output', message, this.lineOfByte(firstStrayByte(bytes)));
    }
    const text = buffer.toString();
    const lineAt = (offset: number): number => this.lineOfByte(Buffer.byteLength(text.slice(0, offset)));
    return { text, spans: inCharacters(this.spans, buffer), lineAt };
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

function firstStrayByte(bytes: string): number {
  let offset = 0;
  for (const line of bytes.split('\n')) {
    if (!isUtf8(bufferOf(line))) break;
    offset += line.length + 1;
  }
  return offset;
}

function inCharacters(spans: readonly Span[], bytes: Buffer): Span[] {
  let at = 0;
  let index = 0;
  const indexOf = (offset: number): number => {
    for (; at < offset; at++) {
      const byte = bytes[at] as number;
      // Only the first byte of a character counts; one of four bytes is two UTF-16 units.
      if (byte < 0x80 || byte >= 0xc0) index += byte >= 0xf0 ? 2 : 1;
    }
    return index;
  };
  return spans
    .map(({ start, end, trust }) => ({ start: indexOf(start), end: indexOf(end), trust }))
    .filter(({ start, end }) => end > start);
}

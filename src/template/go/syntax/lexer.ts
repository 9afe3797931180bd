import { TemplateError } from '../../limits.ts';

export type TokenKind = 'text' | 'open' | 'close' | 'end of template' | keyof typeof IN_ACTION;

export interface Token {
  readonly kind: TokenKind;
  readonly text: string;
  readonly line: number;
  /** Whether white space precedes it: `.a .b` is two operands and `.a.b` one. */
  readonly spaced: boolean;
}

// Tried in this order. Quoted strings are only opened here: a pattern for the whole would overflow on a long one.
const IN_ACTION = {
  number:
    /(?=[-+\d]|\.\d)[-+]?(?:0[xX][\da-fA-F_]*\.?[\da-fA-F_]*(?:[pP][-+]?\d*)?|[\d_]*\.?[\d_]*(?:[eE][-+]?\d*)?)\w*/y,
  field: /\.[\p{L}\p{Nd}_]*/uy,
  variable: /\$[\p{L}\p{Nd}_]*/uy,
  word: /[\p{L}\p{Nd}_]+/uy,
  symbol: /:=|[=|(),]/y,
  quoted: /["'`]/y,
};

const PATTERNS = Object.entries(IN_ACTION) as readonly [TokenKind, RegExp][];

function isSpace(character: string | undefined): boolean {
  return character === ' ' || character === '\n' || character === '\t' || character === '\r';
}

/** Splits a template into tokens, on demand. Comments and trimmed white space yield none. */
export class Lexer {
  private readonly source: string;
  private at = 0;
  private line = 1;
  /** The line where the current action opened, or 0 outside one. */
  private actionLine = 0;

  constructor(source: string) {
    this.source = source;
  }

  next(): Token {
    if (this.actionLine > 0) return this.inAction();
    while (this.at < this.source.length) {
      const token = this.source.startsWith('{{', this.at) ? this.open() : this.text();
      if (token !== undefined) return token;
    }
    return this.take('end of template', this.at);
  }

  private fail(message: string, line = this.line): never {
    throw new TemplateError('syntax', message, line);
  }

  private advance(end: number): void {
    for (; this.at < end; this.at++) if (this.source[this.at] === '\n') this.line++;
  }

  private take(kind: TokenKind, end: number, spaced = false): Token {
    const token = { kind, text: this.source.slice(this.at, end), line: this.line, spaced };
    this.advance(end);
    return token;
  }

  private skipSpace(): void {
    while (isSpace(this.source[this.at])) this.advance(this.at + 1);
  }

  private trimsLeft(open: number): boolean {
    return this.source[open + 2] === '-' && isSpace(this.source[open + 3]);
  }

  private text(): Token | undefined {
    const open = this.source.indexOf('{{', this.at);
    if (open < 0) return this.take('text', this.source.length);
    let end = open;
    if (this.trimsLeft(open)) while (end > this.at && isSpace(this.source[end - 1])) end--;
    const token = end > this.at ? this.take('text', end) : undefined;
    this.advance(open);
    return token;
  }

  private open(): Token | undefined {
    const token = this.take('open', this.at + (this.trimsLeft(this.at) ? 4 : 2));
    if (!this.source.startsWith('/*', this.at)) {
      this.actionLine = token.line;
      return token;
    }
    const end = this.source.indexOf('*/', this.at + 2);
    if (end < 0) this.fail('unclosed comment');
    this.advance(end + 2);
    if (this.close() === undefined) this.fail('comment ends before closing delimiter');
    return undefined;
  }

  private close(): Token | undefined {
    const trims = isSpace(this.source[this.at]) && this.source.startsWith('-}}', this.at + 1);
    if (!trims && !this.source.startsWith('}}', this.at)) return undefined;
    const token = this.take('close', this.at + (trims ? 4 : 2));
    if (trims) this.skipSpace();
    this.actionLine = 0;
    return token;
  }

  private inAction(): Token {
    const start = this.at;
    for (; ; this.advance(this.at + 1)) {
      const close = this.close();
      if (close !== undefined) return close;
      if (!isSpace(this.source[this.at])) break;
    }
    if (this.at >= this.source.length) this.fail('unclosed action', this.actionLine);
    for (const [kind, pattern] of PATTERNS) {
      const text = this.source.slice(this.at, this.matchEnd(pattern));
      if (text === '') continue;
      const token = this.take(kind, kind === 'quoted' ? this.quoteEnd(text) : this.at + text.length, this.at > start);
      if (kind === 'field' || kind === 'variable' || kind === 'word') this.expectTerminator(token);
      return token;
    }
    return this.fail(`unexpected ${JSON.stringify(this.source[this.at])} in action`);
  }

  private matchEnd(pattern: RegExp): number {
    pattern.lastIndex = this.at;
    return pattern.test(this.source) ? pattern.lastIndex : this.at;
  }

  private quoteEnd(quote: string): number {
    const raw = quote === '`';
    for (let i = this.at + 1; i < this.source.length && (raw || this.source[i] !== '\n'); i++) {
      if (this.source[i] === quote) return i + 1;
      if (!raw && this.source[i] === '\\' && this.source[i + 1] !== '\n') i++;
    }
    return this.fail(quote === "'" ? 'unterminated character constant' : 'unterminated quoted string');
  }

  private expectTerminator({ kind }: Token): void {
    const next = this.source[this.at];
    if (next === undefined || isSpace(next) || '.,|:()'.includes(next) || this.source.startsWith('}}', this.at)) return;
    const isItem = /^\[-?\d/.test(this.source.slice(this.at, this.at + 3));
    const advice = isItem
      ? "; read a list's item with index, as in index .Users 0"
      : '; read such a key with index, as in index .Labels "a-b"';
    const hint = isItem || (kind === 'field' && '-/['.includes(next)) ? advice : '';
    this.fail(`bad character ${JSON.stringify(next)}${hint}`);
  }
}

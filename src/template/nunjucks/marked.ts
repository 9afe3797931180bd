import nunjucks from 'nunjucks';
import { checkSize } from '../limits.ts';
import type { Piece } from './protocol.ts';

/** A piece whose line is not known until it is printed has line 0. */
export class MarkedString extends nunjucks.runtime.SafeString {
  readonly pieces: readonly Piece[];

  /** Text that remembers who wrote each piece. Any filter but ours gives plain, and so untrusted, text back. */
  constructor(pieces: readonly Piece[]) {
    checkSize(pieces.reduce((size, { text }) => size + text.length, 0));
    super(pieces.map(({ text }) => text).join(''));
    this.pieces = pieces;
  }

  /** This is how Nunjucks tells a string, as for `in`. */
  get [Symbol.toStringTag](): string {
    return 'String';
  }

  toJSON(): string {
    return this.val;
  }
}

export function piecesOf(value: unknown): readonly Piece[] {
  return value instanceof MarkedString ? value.pieces : [{ text: String(value), trust: 'untrusted', line: 0 }];
}

export function encoded(text: string): MarkedString {
  return new MarkedString([{ text, trust: 'encoded', line: 0 }]);
}

export function indent(value: unknown, width?: number, first?: boolean): MarkedString | '' {
  if (String(value ?? '') === '') return '';
  checkSize(width ?? 0);
  const spaces = ' '.repeat(width || 4);
  const pad = (text: string): string => text.replaceAll('\n', `\n${spaces}`);
  const pieces = piecesOf(value).map((piece) => ({
    ...piece,
    text: pad(piece.text),
    absences: piece.absences?.map((absence) => ({ ...absence, lead: absence.lead && pad(absence.lead) })),
  }));
  return new MarkedString(first ? [{ text: spaces, line: 0 }, ...pieces] : pieces);
}

export function trim(value: unknown): MarkedString | string {
  if (!(value instanceof MarkedString)) return String(value ?? '').trim();
  const isSolid = ({ text }: Piece): boolean => text.trim() !== '';
  const [first, last] = [value.pieces.findIndex(isSolid), value.pieces.findLastIndex(isSolid)];
  return markedOrPlain(
    value.pieces.map((piece, i) => {
      const text = i <= first ? piece.text.trimStart() : piece.text;
      return { ...piece, text: i >= last ? text.trimEnd() : text };
    }),
  );
}

/** With a separator that the template spells out. */
export function join(items: Record<string, unknown>[], separator: string, field?: string): MarkedString | string {
  const pieces = items.flatMap((item) => [
    { text: separator, line: 0 },
    ...piecesOf((field ? item[field] : item) ?? ''),
  ]);
  return markedOrPlain(pieces.slice(1));
}

/** A name needs no marks, and as a real string it compares and tests as the template's author expects. */
export function markedOrPlain(pieces: readonly Piece[]): MarkedString | string {
  const marked = new MarkedString(pieces);
  return /^[\w.@/-]*$/.test(marked.val) ? marked.val : marked;
}

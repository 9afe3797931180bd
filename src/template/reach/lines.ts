import { DATA, HOLES, LINE, VALUE, WORD } from './sketch.ts';

// What can be told from one line of a sketch, without its indentation.

export interface KeyLine {
  readonly key: string;
  /** Without its comment. */
  readonly value: string;
}

const ENTRY = /^(["']?)(\w[\w./-]*)\1:(?: +(.*))?$/s;
const SCALAR = new RegExp(`^(["']?)([\\w${HOLES}][\\w./:@${HOLES}-]*)\\1$`);
const OPENER = new RegExp(`["'[{${LINE}${VALUE}]`);
const KEY = `(["']?)[\\w${HOLES}][\\w./${HOLES}-]*\\1: +`;
const CLOSED_VALUES = [
  VALUE,
  `"[^"\\\\${LINE}${VALUE}]*"`,
  `'[^'${LINE}${VALUE}]*'`,
  `[[{](?:[\\w ,:./${HOLES}-]|(?<=[ [])"[\\w./${HOLES}-]*")*[\\]}]`,
].join('|');
const CLOSED = new RegExp(`^(?:- +)*(?:${KEY}(?:\\w.*|${CLOSED_VALUES})|${CLOSED_VALUES})$`);

/** Undefined unless its key is a literal word. */
export function entryOf(line: string): KeyLine | undefined {
  const [, , key, rest = ''] = ENTRY.exec(line) ?? [];
  return key === undefined ? undefined : { key, value: rest.replace(/(^| )#.*/s, '').trimEnd() };
}

/** The entries of `{a: b, c: d}`, if all are scalars. */
export function flowEntriesOf(value: string): KeyLine[] | undefined {
  const items = /^\{(.*)\}$/.exec(value)?.[1]?.split(',') ?? [''];
  const entries = items.map((item) => entryOf(item.trim()));
  return entries.every((entry): entry is KeyLine => SCALAR.test(entry?.value ?? '')) ? entries : undefined;
}

/** The text of a scalar, with NAME and WORD as its only marks. */
export function patternOf(value: string): string {
  return SCALAR.exec(value)?.[2]?.replaceAll(DATA, WORD) ?? WORD;
}

/** Whether a quote or a bracket may be open at its end. The next lines may then be text, at any indentation. */
export function mayStayOpen(line: string): boolean {
  return OPENER.test(line) && !CLOSED.test(line);
}

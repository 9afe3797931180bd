import type { Budget } from '../../limits.ts';
import { resolvePlain } from '../../yaml/scalar.ts';
import { escapeEach, hex } from './quote.ts';

export interface ScalarPosition {
  /** Of any further lines. */
  readonly indent: number;
  /** Where the first line starts. */
  readonly column: number;
}

const FOLD_AFTER_COLUMN = 80;
const UNPRINTABLE = '[^\\n -~\\xa0-\\u2027\\u202a-\\ud7ff\\ue000-\\ufefe\\uff00-\\ufffd]';
const HAS_UNPRINTABLE = new RegExp(UNPRINTABLE, 'u');
const NEEDS_ESCAPE = new RegExp(`${UNPRINTABLE}|[\\n"\\\\]`, 'gu');
const HAS_INDICATOR = /^[ #,[\]{}&*!|>'"%@`]|^[-?]( |$)|^(---|\.\.\.)|:( |$)| #| $/;
/** Other readers would take these for a time, a base-60 number or a merge key. */
const AMBIGUOUS =
  /^(?:\d{4}-\d\d?-\d\d?(?:[Tt]\d\d?:\d\d?:\d\d?(?:\.\d+)?(?:Z|[-+]\d\d:\d\d)| \d\d?:\d\d?:\d\d?(?:\.\d+)?)?|[-+]?\d[\d_]*(?::[0-5]?\d){1,99}(?:\.[\d_]*)?|<<)$/;

const ESCAPED = '\0\x07\b\t\n\v\f\r\x1b"\\\x85\u2028\u2029';
const ESCAPE_LETTERS = '0abtnvfre"\\NLP';

function escaped(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  const letter = ESCAPE_LETTERS[ESCAPED.indexOf(character)];
  if (letter !== undefined) return `\\${letter}`;
  if (code <= 0xff) return `\\x${hex(code, 2).toUpperCase()}`;
  return code <= 0xffff ? `\\u${hex(code, 4).toUpperCase()}` : `\\U${hex(code, 8).toUpperCase()}`;
}

/** Breaks a long line at spaces. Only inside double quotes can the next line start with another space. */
function fold(scalar: string, quote: string, place: ScalarPosition | undefined, budget: Budget): string {
  const text = quote + scalar + quote;
  if (place === undefined || place.column + text.length <= FOLD_AFTER_COLUMN) return text;
  let lineStart = -place.column;
  budget.spend(text.length / 4);
  return text.replace(/ +/g, (spaces, at: number) => {
    const atEdge = at === quote.length || at === text.length - quote.length - 1;
    if (at - lineStart <= FOLD_AFTER_COLUMN || atEdge || (spaces.length > 1 && quote !== '"')) return spaces;
    budget.scan(place.indent);
    const guard = spaces.length > 1 ? '\\' : '';
    lineStart = at + 1 - place.indent - guard.length;
    return `\n${' '.repeat(place.indent)}${guard}${spaces.slice(1)}`;
  });
}

function literalBlock(text: string, { indent }: ScalarPosition, budget: Budget): string {
  const indentHint = /^[ \n]/.test(text) ? '2' : '';
  const keepsBreaks = text === '\n' || text.endsWith('\n\n') ? '+' : '';
  const body = `\n${text}`.replace(/\n(?=[^\n])/g, () => {
    budget.scan(32 + indent * 2);
    return `\n${' '.repeat(indent)}`;
  });
  return `|${indentHint}${text.endsWith('\n') ? keepsBreaks : '-'}${body}`;
}

/** A string in the style that Helm picks for it. A key has no place, since it must stay on one line. */
export function yamlString(text: string, place: ScalarPosition | undefined, budget: Budget): string {
  budget.spend(4 + text.length / 8);
  const isMultiline = text.includes('\n');
  if (!HAS_UNPRINTABLE.test(text)) {
    if (isMultiline && place !== undefined && !/ (\n|$)/.test(text)) return literalBlock(text, place, budget);
    if (!isMultiline && typeof resolvePlain(text) === 'string' && !AMBIGUOUS.test(text)) {
      return HAS_INDICATOR.test(text)
        ? fold(text.replaceAll("'", "''"), "'", place, budget)
        : fold(text, '', place, budget);
    }
  }
  return fold(escapeEach(text, NEEDS_ESCAPE, budget, escaped), '"', place, budget);
}

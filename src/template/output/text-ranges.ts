import type { ScalarNode } from '../yaml/tree.ts';
import { isMergeKey } from '../yaml/value.ts';

export interface Range {
  readonly start: number;
  readonly end: number;
}

/** What is still syntax between the ends of a scalar. */
const SYNTAX = {
  plain: /[\r\n]/g,
  single: /''|[\r\n]/g,
  double: /\\(?:x.{2}|u.{4}|U.{8}|.)|[\r\n]/gs,
} as const;

/** The stretches of a YAML text in which every character is only text, in order. */
export function textRanges(text: string, scalars: readonly ScalarNode[], comments: readonly Range[]): Range[] {
  const ranges = scalars.flatMap((scalar) => rangesIn(text, scalar));
  for (const { start, end } of comments) ranges.push({ start: start + 1, end });
  return ranges.sort((a, b) => a.start - b.start);
}

function rangesIn(text: string, scalar: ScalarNode): Range[] {
  const { style } = scalar;
  if (style === 'block') return blockContent(text, scalar);
  if (scalar.isKey && isMergeKey(scalar)) return [];
  const quote = style === 'plain' ? 0 : 1;
  const inner = { start: scalar.start + quote, end: scalar.end - quote };
  const outer = style === 'plain' && !scalar.isKey ? withIdleBlanks(text, inner) : inner;
  const ranges: Range[] = [];
  let start = outer.start;
  for (const match of text.slice(inner.start, inner.end).matchAll(SYNTAX[style])) {
    ranges.push({ start, end: inner.start + match.index });
    start = inner.start + match.index + match[0].length;
  }
  ranges.push({ start, end: outer.end });
  return ranges;
}

/** From below the header to the line break before whatever follows, which must be the template's own. */
function blockContent(text: string, scalar: Range): Range[] {
  const start = text.indexOf('\n', scalar.start) + 1;
  if (start === 0) return [];
  return [{ start, end: endOfBlankLines(text, Math.max(start, scalar.end)) }];
}

/** Blanks around an unquoted value change nothing, as long as the template's own already set it apart. */
function withIdleBlanks(text: string, value: Range): Range {
  let before = value.start;
  while (isBlank(text[before - 1])) before--;
  const lead = text[before - 1] ?? '\n';
  const start = lead === '\n' ? value.start : Math.min(value.start, '[,'.includes(lead) ? before : before + 1);

  let after = value.end;
  while (isBlank(text[after])) after++;
  if (text[after] === '#') return { start, end: Math.max(value.end, after - 1) };
  return { start, end: Math.max(after, endOfBlankLines(text, value.end)) };
}

/** The last line break before the next character that is not white space, or else the end of the text. */
function endOfBlankLines(text: string, from: number): number {
  let end = text[from - 1] === '\n' ? from - 1 : from;
  for (let at = from; at < text.length; at++) {
    if (text[at] === '\n') end = at;
    else if (!isBlank(text[at]) && text[at] !== '\r') return end;
  }
  return text.length;
}

function isBlank(character: string | undefined): boolean {
  return character === ' ' || character === '\t';
}

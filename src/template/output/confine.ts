import type { Span } from '../text.ts';
import { YamlError } from '../yaml/error.ts';
import { parseYamlTree, type ScalarNode, type TreeNode } from '../yaml/tree.ts';
import { isMergeKey } from '../yaml/value.ts';
import { type Range, textRanges } from './text-ranges.ts';

/** Parsing blocks the operator for about a second at this size. 1,000 objects of 50 lines each fit. */
const MAX_TOKENS = 500_000;

/** Text from a source or a lookup would have acted as YAML syntax. */
export class EscapeError extends Error {
  readonly span: Span;

  constructor(span: Span) {
    super('a value acts as YAML syntax');
    this.span = span;
  }
}

export interface Confined {
  /** Without the empty ones. */
  readonly documents: readonly TreeNode[];
  readonly scalars: readonly ScalarNode[];
}

/** Parses the text, and throws an EscapeError unless each span is read as the text or the value that it stands for. */
export function parseConfined(text: string, spans: readonly Span[]): Confined {
  const comments: Range[] = [];
  const onComment = (start: number, end: number): void => void comments.push({ start, end });
  const { documents, scalars } = parseYamlTree(text, { maxTokens: MAX_TOKENS, onComment });
  const ranges = spans.length === 0 ? [] : textRanges(text, scalars, comments);
  for (const span of spans) {
    if (overlapping(ranges, span).some(({ start, end }) => start <= span.start && span.end <= end)) continue;
    const whole = span.trust === 'encoded' && overlapping(comments, span).length === 0;
    if (!whole || !readsAsAlone(text, span, overlapping(scalars, span))) throw new EscapeError(span);
  }
  return { documents: documents.filter((node) => node.type !== 'scalar' || node.end > node.start), scalars };
}

export function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof YamlError || error instanceof EscapeError) return undefined;
    throw error;
  }
}

/** An encoder's quoting holds only if its surroundings leave each scalar beginning and ending where it meant. */
function readsAsAlone(text: string, span: Span, scalars: readonly ScalarNode[]): boolean {
  if (scalars.some((scalar) => scalar.isKey && isMergeKey(scalar))) return false;
  if (isQuotedScalar(span, scalars)) return true;
  const indent = ' '.repeat(indentAt(text, span.start));
  const alone = indent + text.slice(span.start, span.end);
  const meant = unlessUnreadable(() => parseYamlTree(alone, { maxTokens: MAX_TOKENS }).scalars);
  return meant !== undefined && outline(alone, meant, indent.length) === outline(text, scalars, span.start);
}

export function isQuotedScalar({ start, end }: Range, [scalar]: readonly ScalarNode[]): boolean {
  return scalar?.style === 'double' && scalar.start === start && scalar.end === end;
}

/** The column, when only indentation and list dashes come before it. */
function indentAt(text: string, offset: number): number {
  let start = offset;
  while (text[start - 1] === ' ' || text[start - 1] === '-') start--;
  return start === 0 || text[start - 1] === '\n' ? offset - start : 0;
}

function outline(text: string, scalars: readonly ScalarNode[], origin: number): string {
  return scalars.map(({ start, end }) => `${start - origin}+${text.slice(start, end).trimEnd().length}`).join();
}

/** `ranges` are in order. */
export function overlapping<T extends Range>(ranges: readonly T[], { start, end }: Range): T[] {
  let low = 0;
  for (let high = ranges.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if ((ranges[middle] as T).end <= start) low = middle + 1;
    else high = middle;
  }
  let high = low;
  while (high < ranges.length && (ranges[high] as T).start < end) high++;
  return ranges.slice(low, high);
}

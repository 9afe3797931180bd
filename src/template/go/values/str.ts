import { type Budget, checkSize } from '../../limits.ts';
import type { Span, TextTrust } from '../../text.ts';

/** A string with at least one part that is not the template's own. */
export class Marked {
  readonly text: string;
  readonly spans: readonly Span[];

  constructor(text: string, spans: readonly Span[]) {
    this.text = text;
    this.spans = spans;
  }
}

/** A Go string, in bytes. A bare one is the template's own. */
export type Str = string | Marked;

export function isStr(value: unknown): value is Str {
  return typeof value === 'string' || value instanceof Marked;
}

export function textOf(str: Str): string {
  return typeof str === 'string' ? str : str.text;
}

export function mark(text: string, trust: TextTrust = 'untrusted'): Str {
  return text === '' ? text : new Marked(text, [{ start: 0, end: text.length, trust }]);
}

/** Text that was made from `origin` without tracking its parts. */
export function derived(origin: Str, text: string, trust: TextTrust = 'untrusted'): Str {
  return typeof origin === 'string' ? text : mark(text, trust);
}

/** An encoded span that is cut is no longer well-formed, so what is left of it is untrusted. */
export function sliceOf(str: Str, start: number, end: number = textOf(str).length): Str {
  if (typeof str === 'string') return str.slice(start, end);
  if (start >= end) return '';
  const spans: Span[] = [];
  for (let i = firstEndingAfter(str.spans, start); i < str.spans.length; i++) {
    const span = str.spans[i] as Span;
    if (span.start >= end) break;
    spans.push({
      start: Math.max(span.start, start) - start,
      end: Math.min(span.end, end) - start,
      trust: span.start < start || span.end > end ? 'untrusted' : span.trust,
    });
  }
  const text = str.text.slice(start, end);
  return spans.length === 0 ? text : new Marked(text, spans);
}

export function firstEndingAfter(spans: readonly { end: number }[], offset: number): number {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((spans[middle] as { end: number }).end > offset) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Joins strings with their spans, within the size limit and the budget. */
export class StrBuilder {
  text = '';
  readonly spans: Span[] = [];
  readonly budget: Budget;
  private readonly what: string | undefined;

  constructor(budget: Budget, what?: string) {
    this.budget = budget;
    this.what = what;
  }

  add(str: Str): this {
    const offset = this.text.length;
    const text = textOf(str);
    checkSize(offset + text.length, this.what);
    this.budget.scan(text.length);
    this.budget.spend(typeof str === 'string' ? 1 : 1 + str.spans.length);
    this.text += text;
    if (typeof str === 'string') return this;
    for (const { start, end, trust } of str.spans) this.spans.push({ start: offset + start, end: offset + end, trust });
    return this;
  }

  build(): Str {
    return this.spans.length === 0 ? this.text : new Marked(this.text, this.spans);
  }
}

export function joinStrs(parts: readonly Str[], separator: Str, budget: Budget): Str {
  const out = new StrBuilder(budget);
  for (const [i, part] of parts.entries()) (i === 0 ? out : out.add(separator)).add(part);
  return out.build();
}

import type { Span } from '../text.ts';

/** Stands for a harmless value. The parser reads it as it would a letter. */
export const HOLE = '\x01';

const NAME = /^\w[\w.@/+=: -]{0,252}$/;
const UNESCAPED = /^[^"\\\r\n]{1,253}$/;

/** Whether this text is read the same way as a letter wherever in a scalar it stands. */
export function isHarmless(text: string): boolean {
  return NAME.test(text) && !/: |[: ]$/.test(text);
}

export interface Punched {
  /** The output with a hole for each harmless value. */
  readonly text: string;
  readonly spans: readonly Span[];
  readonly values: readonly string[];
  /** The indexes of spans whose value is harmless only between its own quotes. */
  readonly needQuotes: readonly number[];
}

export function punchHoles(output: string, marked: readonly Span[]): Punched {
  const spans: Span[] = [];
  const values: string[] = [];
  const needQuotes: number[] = [];
  let text = '';
  let done = 0;
  for (const { start, end, trust } of marked) {
    const quoted = trust === 'encoded' && output[start] === '"' && output[end - 1] === '"';
    const value = quoted ? output.slice(start + 1, end - 1) : output.slice(start, end);
    text += output.slice(done, start);
    const from = text.length;
    const harmless = isHarmless(value);
    if (harmless || (quoted && UNESCAPED.test(value))) {
      if (!harmless) needQuotes.push(spans.length);
      values.push(value);
      text += quoted ? `"${HOLE}"` : HOLE;
    } else {
      text += output.slice(start, end);
    }
    spans.push({ start: from, end: text.length, trust });
    done = end;
  }
  return { text: text + output.slice(done), spans, values, needQuotes };
}

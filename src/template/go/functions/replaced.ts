import { mark, type Str, textOf } from '../values/str.ts';

const NAME = /^[A-Za-z0-9][\w.-]*$/;

/** Keeps what an encoder wrote usable as YAML after a `replace` that cannot have changed its structure. */
export function keepEncoded(before: Str, after: Str, old: string, replacement: Str): Str {
  if (!isEncoded(before)) return after;
  // Without a letter, `old` could match the digit in a block's header.
  const renames = NAME.test(old) && /[A-Za-z]/.test(old) && NAME.test(textOf(replacement));
  const text = textOf(after);
  return renames || (isOneQuoted(textOf(before)) && isOneQuoted(text)) ? mark(text, 'encoded') : after;
}

function isEncoded(str: Str): boolean {
  if (typeof str === 'string') return false;
  const [span] = str.spans;
  return span?.trust === 'encoded' && span.start === 0 && span.end === str.text.length;
}

function isOneQuoted(text: string): boolean {
  return /^"[^"\\\r\n]*"$/.test(text.replace(/\\./g, '_'));
}

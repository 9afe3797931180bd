import type { Budget } from '../../limits.ts';
import { sprint } from '../format/print.ts';
import { escapeEach, hex, isPrintable } from '../format/quote.ts';
import { MULTIBYTE, toUnicode } from '../values/bytes.ts';
import { derived, textOf } from '../values/str.ts';
import { type Functions, type GoFunction, variadic } from './define.ts';

const HTML: Readonly<Record<string, string>> = {
  '"': '&#34;',
  "'": '&#39;',
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '\0': '\xef\xbf\xbd',
};

const JS_NOTABLE = new RegExp(`${MULTIBYTE}|[\\\\'"<>&=]|[^ -\xff]`, 'g');

function escapeJs(rune: string): string {
  if ('\\\'"'.includes(rune)) return `\\${rune}`;
  const character = toUnicode(rune);
  return rune.length > 1 && isPrintable(character) ? rune : `\\u${hex(character.codePointAt(0) ?? 0, 4).toUpperCase()}`;
}

export function percentEncode(text: string, unsafe: RegExp, budget: Budget): string {
  return escapeEach(text, unsafe, budget, (byte) => `%${hex(byte.charCodeAt(0), 2).toUpperCase()}`);
}

function escaper(escaped: (text: string, budget: Budget) => string): GoFunction {
  return variadic([], 'any', (values, { budget }) => {
    const str = sprint(
      values.map((value) => value ?? '<no value>'),
      budget,
    );
    return derived(str, escaped(textOf(str), budget));
  });
}

export const WEB_ESCAPES: Functions = {
  html: escaper((text, budget) => escapeEach(text, /["'&<>\0]/g, budget, (byte) => HTML[byte] ?? byte)),
  js: escaper((text, budget) => escapeEach(text, JS_NOTABLE, budget, escapeJs)),
  urlquery: escaper((text, budget) => percentEncode(text, /[^\w.~ -]/g, budget).replaceAll(' ', '+')),
};

import type { Budget } from '../../limits.ts';
import { MULTIBYTE, toUnicode } from '../values/bytes.ts';

const ESCAPES: Readonly<Record<string, string>> = {
  '\x07': '\\a',
  '\b': '\\b',
  '\f': '\\f',
  '\n': '\\n',
  '\r': '\\r',
  '\t': '\\t',
  '\v': '\\v',
  '\\': '\\\\',
};

const NOTABLE = new RegExp(`${MULTIBYTE}|[^ -~]|["'\\\\]`, 'g');

export function isPrintable(character: string): boolean {
  return /^[\p{L}\p{M}\p{N}\p{P}\p{S} ]$/u.test(character);
}

export function hex(code: number, width: number): string {
  return code.toString(16).padStart(width, '0');
}

/** Replaces each match, and pays for it first. */
export function escapeEach(text: string, pattern: RegExp, budget: Budget, escaped: (match: string) => string): string {
  // The search runs ahead of the replacer, so pay for the matches that it may hold.
  if (text.search(pattern) < 0) return text;
  budget.spend(text.length / 4);
  return text.replace(pattern, (match) => {
    budget.spend(match.length);
    return escaped(match);
  });
}

/** A Go string or character literal. */
export function goQuote(bytes: string, budget: Budget, quote = '"', asciiOnly = false): string {
  const escaped = escapeEach(bytes, NOTABLE, budget, (rune) => {
    if (rune === '"' || rune === "'") return rune === quote ? `\\${rune}` : rune;
    if (rune.length === 1) return ESCAPES[rune] ?? `\\x${hex(rune.charCodeAt(0), 2)}`;
    const character = toUnicode(rune);
    if (!asciiOnly && isPrintable(character)) return rune;
    const code = character.codePointAt(0) ?? 0;
    return code > 0xffff ? `\\U${hex(code, 8)}` : `\\u${hex(code, 4)}`;
  });
  return quote + escaped + quote;
}

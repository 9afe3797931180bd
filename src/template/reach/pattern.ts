import { NAME, WORD } from './sketch.ts';

/** The names of the only sources for which something holds. They are trimmed, as YAML trims an unquoted value. */
export type SourceNames = 'any' | readonly string[];

export type TextMatcher = (text: string) => SourceNames;

const HOLE = new RegExp(`[${NAME}${WORD}]`);
/** YAML folds line breaks and unescapes quotes, so a value with these may have been written in another way. */
const RESPELT = /[\s']/;

/** Tells for which sources a pattern may give a text. */
export function matcherOf(pattern: string): TextMatcher {
  const literals = pattern.split(HOLE);
  const holes = literals.length - 1;
  const prefix = literals[0] ?? '';
  const suffix = literals.at(-1) ?? '';
  const fixed = pattern.length - holes;
  const hasOnlyNames = !pattern.includes(WORD);
  return (text) => {
    if (RESPELT.test(text)) return 'any';
    if (holes === 0) return text === pattern ? 'any' : [];
    if (text.length < fixed || !text.startsWith(prefix) || !text.endsWith(suffix)) return [];
    if (!hasOnlyNames) return 'any';
    const name = text.slice(prefix.length, prefix.length + (text.length - fixed) / holes);
    return literals.join(name) === text ? [name] : [];
  };
}

export function either(all: readonly SourceNames[]): SourceNames {
  return all.includes('any') ? 'any' : [...new Set(all.flat())];
}

export function both(a: SourceNames, b: SourceNames): SourceNames {
  if (a === 'any') return b;
  return b === 'any' ? a : a.filter((name) => b.includes(name));
}

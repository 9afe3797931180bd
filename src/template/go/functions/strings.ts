import type { Budget } from '../../limits.ts';
import { stringOf } from '../format/print.ts';
import { goQuote } from '../format/quote.ts';
import { runesOf, toBytes } from '../values/bytes.ts';
import { derived, joinStrs, type Str, sliceOf, textOf } from '../values/str.ts';
import { allocateItems, Dict, fail, List, type Value } from '../values/value.ts';
import { define, type Functions, variadic } from './define.ts';
import { keepEncoded } from './replaced.ts';

/** What Go's `unicode.IsSpace` accepts. */
export const SPACES =
  '\t\n\v\f\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000';

const SPACE_RUNES: ReadonlySet<string> = new Set(Array.from(SPACES, toBytes));

function trim(str: Str, runes: ReadonlySet<string>, budget: Budget): Str {
  const text = textOf(str);
  let [start, end] = [0, text.length];
  const cut = (rune = ''): number => {
    budget.spend(2);
    return runes.has(rune) ? rune.length : 0;
  };
  for (let size = 1; size > 0; start += size) size = cut(runesOf(text.slice(start, start + 4))[0]);
  for (let size = 1; size > 0; end -= size) size = cut(runesOf(text.slice(Math.max(start, end - 4), end)).at(-1));
  return sliceOf(str, start, end);
}

/** At worst, a search compares most of the part at each position. */
function payForSearch(part: string, text: string, budget: Budget): void {
  budget.scan((part.length * Math.max(0, text.length - part.length)) / 16);
}

/** Go's `SplitN`: at most `limit` parts, or all of them when it is negative. */
function split(separator: string, str: Str, budget: Budget, limit = -1): Str[] {
  const text = textOf(str);
  const parts: Str[] = [];
  if (limit === 0 || (separator === '' && text === '')) return parts;
  payForSearch(separator, text, budget);
  let start = 0;
  while (parts.length !== limit - 1) {
    const end = separator
      ? text.indexOf(separator, start)
      : start + (runesOf(text.slice(start, start + 4))[0] ?? '').length;
    if (end < 0 || end === text.length) break;
    budget.spend(typeof str === 'string' ? 4 : 8);
    parts.push(sliceOf(str, start, end));
    start = end + separator.length;
  }
  return [...parts, sliceOf(str, start)];
}

function numbered(parts: readonly Str[], budget: Budget): Dict {
  budget.spend(parts.length * 4);
  return Dict.of(
    parts.map((part, i) => [`_${i}`, part]),
    'string',
  );
}

/** Each item as a string, leaving out nil. A value that is no list counts as its only item. */
export function stringsOf(value: Value | readonly Value[], budget: Budget): Str[] {
  const items: readonly Value[] = value instanceof List ? value.items : [value].flat();
  allocateItems(items.length, budget);
  return items.filter((item) => item !== null).map((item) => stringOf(item, budget));
}

const trimAll = define(['string', 'str'], (cutset, str, { budget }) => {
  budget.spend(cutset.length);
  return trim(str, new Set(runesOf(cutset)), budget);
});

export const STRINGS: Functions = {
  hello: define([], () => 'Hello!'),
  toString: define(['any'], (value, { budget }) => stringOf(value, budget)),
  toStrings: define(['any'], (value, { budget }) => new List(stringsOf(value, budget), 'string')),
  contains: define(['string', 'string'], (part, text, { budget }) => {
    payForSearch(part, text, budget);
    return text.includes(part);
  }),
  hasPrefix: define(['string', 'string'], (prefix, text) => text.startsWith(prefix)),
  hasSuffix: define(['string', 'string'], (suffix, text) => text.endsWith(suffix)),
  plural: define(['str', 'str', 'int'], (one, many, count) => (count === 1 ? one : many)),

  trim: define(['str'], (str, { budget }) => trim(str, SPACE_RUNES, budget)),
  trimAll,
  trimall: trimAll,
  trimPrefix: define(['string', 'str'], (prefix, str) =>
    sliceOf(str, textOf(str).startsWith(prefix) ? prefix.length : 0),
  ),
  trimSuffix: define(['string', 'str'], (suffix, str) => {
    return textOf(str).endsWith(suffix) ? sliceOf(str, 0, textOf(str).length - suffix.length) : str;
  }),
  trunc: define(['int', 'str'], (count, str) => {
    return count < 0 ? sliceOf(str, Math.max(0, textOf(str).length + count)) : sliceOf(str, 0, count);
  }),
  substr: define(['int', 'int', 'str'], (start, end, str) => {
    const { length } = textOf(str);
    const [from, to] = start < 0 ? [0, end] : [start, end < 0 ? length : Math.min(end, length)];
    return from > to || to > length ? fail(`bounds out of range: the length is ${length}`) : sliceOf(str, from, to);
  }),

  repeat: define(['int', 'string'], (count, text, { budget }) => {
    if (count < 0) fail('negative repeat count');
    budget.allocate(count * text.length);
    return text.repeat(count);
  }),
  replace: define(['string', 'str', 'str'], (old, replacement, str, { budget }) => {
    const parts = split(old, str, budget);
    const replaced = joinStrs(old === '' ? ['', ...parts, ''] : parts, replacement, budget);
    return keepEncoded(str, replaced, old, replacement);
  }),
  cat: variadic([], 'any', (values, { budget }) => joinStrs(stringsOf(values, budget), ' ', budget)),
  join: define(['str', 'any'], (separator, list, { budget }) => joinStrs(stringsOf(list, budget), separator, budget)),
  splitList: define(
    ['string', 'str'],
    (separator, str, { budget }) => new List(split(separator, str, budget), 'string'),
  ),
  split: define(['string', 'str'], (separator, str, { budget }) => numbered(split(separator, str, budget), budget)),
  splitn: define(['string', 'int', 'str'], (separator, limit, str, { budget }) => {
    return numbered(split(separator, str, budget, limit), budget);
  }),

  quote: variadic([], 'any', (values, { budget }) => {
    const quoted = stringsOf(values, budget).map((str) => derived(str, goQuote(textOf(str), budget), 'encoded'));
    return joinStrs(quoted, ' ', budget);
  }),
  // It escapes nothing, so what it encloses keeps its marks.
  squote: variadic([], 'any', (values, { budget }) => {
    const quoted = stringsOf(values, budget).map((str) => joinStrs(["'", "'"], str, budget));
    return joinStrs(quoted, ' ', budget);
  }),
};

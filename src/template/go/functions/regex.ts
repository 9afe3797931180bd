import type { RE2JS } from 're2js';
import type { Budget } from '../../limits.ts';
import { escapeEach } from '../format/quote.ts';
import { type Str, StrBuilder, sliceOf, textOf } from '../values/str.ts';
import { List } from '../values/value.ts';
import { type CallContext, define, type Functions, type GoFunction, withMust } from './define.ts';

/** The start and end of the whole match, then of each group; -1 for a group that took no part. */
type Match = readonly [number, number, ...number[]];

/**
 * The bytes as an array that charges for each read. One search is linear, but each of many may read to the end
 * of the text, and a charge up front for that would refuse ordinary patterns.
 */
function metered(text: string, stepsPerRead: number, budget: Budget): number[] {
  return new Proxy<number[]>([], {
    has: () => true,
    get(array, key): unknown {
      if (key === 'length') return text.length;
      const index = typeof key === 'string' ? Number(key) : Number.NaN;
      if (Number.isNaN(index)) return Reflect.get(array, key);
      budget.spend(stepsPerRead);
      return text.charCodeAt(index);
    },
  });
}

/** All matches, or the first `limit` of them unless it is negative. */
function search(pattern: string, str: Str, limit: number, { regexes, budget }: CallContext): Match[] {
  const regex = regexes.get(pattern, budget);
  const stepsPerRead = 0.5 + (regex.programSize() * (1 + regex.groupCount() / 8)) / 16;
  budget.spend(10);
  const matches: Match[] =
    regex.re2().findAllUTF8SubmatchIndex(metered(textOf(str), stepsPerRead, budget), limit) ?? [];
  budget.spend(matches.length * 8);
  return matches;
}

type Expander = (out: StrBuilder, match: Match) => void;

/** Fills in `$1`, `${1}`, `$name`, `${name}` and `$$`. */
function expander(replacement: Str, str: Str, regex: RE2JS): Expander {
  const names = regex.namedGroups();
  const references = [...textOf(replacement).matchAll(/\$(?:\$|(\w+)|\{(\w+)\})/g)];
  return (out, match) => {
    let at = 0;
    for (const { 0: whole, 1: bare, 2: name = bare, index } of references) {
      out.add(sliceOf(replacement, at, name === undefined ? index + 1 : index));
      at = index + whole.length;
      if (name === undefined) continue;
      const group = groupNumber(name, names);
      const [start = -1, end = -1] = [match[group * 2], match[group * 2 + 1]];
      if (start >= 0) out.add(sliceOf(str, start, end));
    }
    out.add(sliceOf(replacement, at));
  };
}

function replacer(expands: boolean): GoFunction {
  return define(['string', 'str', 'str'], (pattern, str, replacement, context) => {
    const { budget, regexes } = context;
    budget.spend(textOf(replacement).length * 2);
    const write: Expander = expands
      ? expander(replacement, str, regexes.get(pattern, budget))
      : (to) => to.add(replacement);
    const out = new StrBuilder(budget);
    let at = 0;
    for (const match of search(pattern, str, -1, context)) {
      write(out.add(sliceOf(str, at, match[0])), match);
      at = match[1];
    }
    return out.add(sliceOf(str, at)).build();
  });
}

function split(pattern: string, str: Str, limit: number, context: CallContext): Str[] | null {
  const matches = search(pattern, str, limit, context);
  if (limit === 0) return null;
  if (pattern !== '' && str === '') return [''];
  const parts: Str[] = [];
  let [start, end] = [0, 0];
  for (const match of matches) {
    if (parts.length === limit - 1) break;
    end = match[0];
    if (match[1] > 0) parts.push(sliceOf(str, start, end));
    start = match[1];
  }
  return end === textOf(str).length ? parts : [...parts, sliceOf(str, start)];
}

export const REGEX: Functions = {
  ...withMust({
    regexMatch: define(['string', 'str'], (pattern, str, context) => search(pattern, str, 1, context).length > 0),
    regexFind: define(['string', 'str'], (pattern, str, context) => {
      const [match] = search(pattern, str, 1, context);
      return match === undefined ? '' : sliceOf(str, match[0], match[1]);
    }),
    regexFindAll: define(['string', 'str', 'int'], (pattern, str, limit, context) => {
      const found = search(pattern, str, limit, context).map(([start, end]) => sliceOf(str, start, end));
      return new List(found.length > 0 ? found : null, 'string');
    }),
    regexReplaceAll: replacer(true),
    regexReplaceAllLiteral: replacer(false),
    regexSplit: define(['string', 'str', 'int'], (pattern, str, limit, context) => {
      return new List(split(pattern, str, limit, context), 'string');
    }),
  }),
  regexQuoteMeta: define(['string'], (text, { budget }) => {
    return escapeEach(text, /[\\.+*?()|[\]{}^$]/g, budget, (character) => `\\${character}`);
  }),
};

/** The group that `$1` or `$name` refers to, or -1 for a name that no group has. */
function groupNumber(name: string, names: Readonly<Record<string, number>>): number {
  if (/^(0|[1-9]\d*)$/.test(name)) return Number(name);
  return Object.hasOwn(names, name) ? (names[name] ?? -1) : -1;
}

import type { LookupQuery } from '../contract.ts';
import { type Gap, gapsIn, MAX_COLUMN } from '../gaps.ts';
import { Held, type Key } from '../held.ts';
import type { Budget } from '../limits.ts';
import { plain, queryOf, shifted, stemming, Traced, type Tracked } from './traced.ts';
import { toUnicode } from './values/bytes.ts';
import { firstEndingAfter, isStr, textOf } from './values/str.ts';
import { Dict, integerOf, isTrue, List, type Value } from './values/value.ts';

type Container = Dict | List;
type Arguments = readonly Tracked[];

/** These hand on one argument, and so let the author deal with an absent value. */
const CHOSEN: Readonly<Record<string, (args: Arguments) => Tracked>> = {
  and: (args) => args.at(-1),
  or: (args) => args.at(-1),
  default: ([fallback, given]) => (isTrue(plain(given)) ? given : fallback),
  coalesce: (args) => args.find((arg) => isTrue(plain(arg))) ?? args.at(-1),
  ternary: ([yes, no, condition]) => (plain(condition) ? yes : no),
  dig: (args) => args.at(-2),
};
const STEPS_PER_GAP = 4;
const ENCODER = /^(to|mustTo)(Yaml|(Pretty|Raw)?Json)$/;

/** Follows what a lookup did not find through the functions of one run. */
export class GoTracer {
  readonly held: Held;
  private readonly budget: Budget;

  constructor(budget: Budget) {
    this.budget = budget;
    this.held = new Held({ child, isHollow, spend: (entries) => budget.spend(entries) });
  }

  /** What a call gave, with what it owes to its arguments. */
  through(name: string, args: Arguments, result: Value): Tracked {
    if (Object.hasOwn(CHOSEN, name)) {
      const chosen = CHOSEN[name]?.(args);
      return chosen instanceof Traced && chosen.value === (result ?? undefined) ? chosen : result;
    }
    const query = args.map(queryOf).find(Boolean);
    if (name === 'index' || name === 'get') return stemming(result, query ?? this.queryBelow(args));
    if (isContainer(result)) return this.container(name, args, result, query);
    const gaps = isStr(result) ? this.gapsOf(name, args, textOf(result)) : [];
    return query || gaps.length > 0 ? new Traced(result, query, gaps) : result;
  }

  private queryBelow([container, ...keys]: Arguments): LookupQuery | undefined {
    let value = plain(container);
    for (const key of keys.map(keyOf)) {
      const query = this.held.queryAt(value, key);
      if (query || !isContainer(value)) return query;
      value = child(value, key);
    }
    return undefined;
  }

  private container(name: string, args: Arguments, result: Container, query: LookupQuery | undefined): Tracked {
    const entries = entriesGiven(name, args, result);
    for (const arg of args) this.held.inherit(result, plain(arg));
    for (const [key, arg] of entries ?? [])
      this.held.put(result, key, { value: plain(arg) ?? null, query: queryOf(arg) });
    // What is partly made of things that are there is not absent as a whole.
    const isMixed = entries ?? args.some((arg) => !queryOf(arg) && isContainer(arg) && isTrue(result));
    return isMixed ? result : stemming(result, query);
  }

  private gapsOf(name: string, args: Arguments, text: string): readonly Gap[] {
    if (ENCODER.test(name)) {
      return this.held.absencesIn(plain(args[0])).map(({ query, path = [] }) => {
        return { start: 0, end: text.length, query, path: path.map((key) => (isStr(key) ? toUnicode(key) : key)) };
      });
    }
    return args.flatMap((arg) => {
      if (!(arg instanceof Traced && isStr(arg.value) && arg.gaps.length > 0)) return [];
      this.budget.spend(arg.gaps.length * STEPS_PER_GAP);
      const before = textOf(arg.value);
      if (name === 'indent' || name === 'nindent') return indented(arg.gaps, before, Number(keyOf(args[0])), name);
      if (name === 'quote') return shifted(arg.gaps, 1, text.length - 1);
      if (text.includes(before)) return shifted(arg.gaps, text.indexOf(before));
      return before.includes(text) ? shifted(arg.gaps, -before.indexOf(text), text.length) : [];
    });
  }
}

/** The arguments that a function puts into a map or a list, by where they go. */
function entriesGiven(name: string, args: Arguments, result: Container): (readonly [Key, Tracked])[] | undefined {
  if (name === 'list' || name === 'tuple') return [...args.entries()];
  if (name === 'set') return [[keyOf(args[1]), args[2]]];
  if (name === 'dict') return args.flatMap((arg, i) => (i % 2 === 1 ? [[keyOf(args[i - 1]), arg] as const] : []));
  return result instanceof List && /^(must)?(append|push)$/i.test(name) ? [[result.size - 1, args[1]]] : undefined;
}

function indented(gaps: readonly Gap[], text: string, width: number, name: 'indent' | 'nindent'): Gap[] {
  const breaks = Array.from(text.matchAll(/\n/g), ({ index }) => ({ end: index + 1 }));
  const move = (offset: number): number =>
    offset + Number(name === 'nindent') + width * (1 + firstEndingAfter(breaks, offset));
  const pad = `\n${' '.repeat(Math.min(width, MAX_COLUMN))}`;
  return gaps.map((gap) => ({
    ...gap,
    start: move(gap.start),
    end: move(gap.end),
    lead: gap.lead?.replaceAll('\n', pad),
  }));
}

function keyOf(arg: Tracked): Key {
  const key = plain(arg) ?? null;
  return isStr(key) ? textOf(key) : Number(integerOf(key));
}

function isContainer(value: Tracked): value is Container {
  return value instanceof Dict || value instanceof List;
}

function child(container: object, key: Key): Value | undefined {
  return container instanceof List ? container.at(Number(key)) : (container as Dict).get(String(key));
}

function isHollow(value: unknown, query: LookupQuery): boolean {
  if (isStr(value)) return gapsIn(textOf(value), query).length > 0;
  return value === null || (isContainer(value as Value) && !isTrue(value as Value));
}

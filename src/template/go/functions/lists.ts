import type { Budget } from '../../limits.ts';
import { appended } from '../values/appended-list.ts';
import { isStr, textOf } from '../values/str.ts';
import { allocateItems, BYTES_PER_ITEM, fail, isTrue, List, type Value } from '../values/value.ts';
import { deepEqual } from './comparisons.ts';
import { coerce, define, type Functions, type GoFunction, variadic, withMust } from './define.ts';
import { stringsOf } from './strings.ts';

function includes(items: readonly Value[], wanted: Value, budget: Budget): boolean {
  return items.some((item) => deepEqual(item, wanted, budget));
}

/** A function that makes one list from another. */
function reshape(change: (items: readonly Value[], budget: Budget) => readonly Value[] | null): GoFunction {
  return define(['list'], ({ items }, { budget }) => {
    allocateItems(items.length, budget);
    return new List(change(items, budget));
  });
}

function unique(items: readonly Value[], budget: Budget): Value[] {
  const strings = new Set<string>();
  const others: Value[] = [];
  return items.filter((item) => {
    if (!isStr(item)) return !includes(others, item, budget) && others.push(item);
    budget.scan(textOf(item).length);
    return !strings.has(textOf(item)) && strings.add(textOf(item));
  });
}

const list = variadic([], 'any', (items) => new List(items));
const append = define(['list', 'any'], (start, item, { budget }) => appended(start, item, budget));

export const LISTS: Functions = {
  list,
  tuple: list,
  concat: variadic([], 'list', (lists, { budget }) => {
    const count = lists.reduce((sum, { items }) => sum + items.length, 0);
    allocateItems(count, budget);
    return new List(count === 0 ? null : lists.flatMap(({ items }) => items));
  }),
  sortAlpha: define(['any'], (value, { budget }) => {
    const sorted = stringsOf(value ?? '<nil>', budget).sort((a, b) => {
      const [x, y] = [textOf(a), textOf(b)];
      budget.scan(16 + Math.min(x.length, y.length));
      return x < y ? -1 : Number(x > y);
    });
    return new List(sorted, 'string');
  }),
  ...withMust({
    append,
    push: append,
    prepend: define(['list', 'any'], ({ items }, item, { budget }) => {
      budget.allocate((items.length + 1) * BYTES_PER_ITEM);
      return new List([item].concat(items));
    }),
    first: define(['list'], ({ items }) => items[0] ?? null),
    last: define(['list'], ({ items }) => items.at(-1) ?? null),
    rest: reshape((items) => (items.length === 0 ? null : items.slice(1))),
    initial: reshape((items) => (items.length === 0 ? null : items.slice(0, -1))),
    reverse: reshape((items) => items.toReversed()),
    compact: reshape((items) => items.filter(isTrue)),
    uniq: reshape(unique),
    without: variadic(['list'], 'any', ({ items }, unwanted, { budget }) => {
      allocateItems(items.length, budget);
      return new List(items.filter((item) => !includes(unwanted, item, budget)));
    }),
    has: define(['any', 'any'], (wanted, value, { budget }) => {
      return value !== null && includes(coerce(value, 'list').items, wanted, budget);
    }),
    chunk: define(['int', 'list'], (size, { items }, { budget }) => {
      if (size < 1) fail('the size must be at least 1');
      budget.spend(items.length * (1 + 8 / size));
      const chunkAt = (_: unknown, i: number): List => new List(items.slice(i * size, (i + 1) * size));
      return new List(Array.from({ length: Math.ceil(items.length / size) }, chunkAt), '[]interface {}');
    }),
  }),
};

import { type Budget, checkDepth } from '../../limits.ts';
import { isStr, textOf } from '../values/str.ts';
import { Dict, fail, integerOf, kindOf, List, Struct, typeOf, type Value } from '../values/value.ts';
import { define, type Functions, variadic } from './define.ts';

type Basic = string | bigint | number | boolean;

function basicOf(value: Value): Basic | undefined {
  if (typeof value === 'number' || typeof value === 'boolean') return value;
  return isStr(value) ? textOf(value) : integerOf(value);
}

function incompatible(a: Value, b: Value): never {
  return fail(`incompatible types for comparison: ${typeOf(a)} and ${typeOf(b)}`);
}

function isNil(value: Value): boolean {
  return value === null || ((value instanceof List || value instanceof Dict) && value.isNil);
}

function equal(a: Value, b: Value, budget: Budget): boolean {
  if (a === null || b === null) return isNil(a) && isNil(b);
  const [x, y] = [basicOf(a), basicOf(b)];
  if (typeof x !== typeof y) incompatible(a, b);
  if (x !== undefined) return x === y;
  if (kindOf(a) !== kindOf(b)) incompatible(a, b);
  if (isNil(a) || isNil(b)) return isNil(a) && isNil(b);
  if (a instanceof Struct) return deepEqual(a, b, budget);
  return fail(`non-comparable type ${typeOf(a)}; use deepEqual`);
}

function less(a: Value, b: Value): boolean {
  const [x, y] = [basicOf(a), basicOf(b)];
  if (x === undefined || y === undefined || typeof x === 'boolean') {
    return fail(`invalid type for comparison: ${typeOf(y === undefined ? b : a)}`);
  }
  return typeof x === typeof y ? x < y : incompatible(a, b);
}

/** Go's `reflect.DeepEqual`: the types must match too. */
export function deepEqual(a: Value, b: Value, budget: Budget, depth = 0): boolean {
  budget.spend(1);
  checkDepth(depth);
  if (isStr(a) && isStr(b)) {
    budget.scan(Math.min(textOf(a).length, textOf(b).length));
    return textOf(a) === textOf(b);
  }
  if (typeOf(a) !== typeOf(b) || isNil(a) !== isNil(b)) return false;
  const same = (x: Value, y: Value | undefined): boolean => y !== undefined && deepEqual(x, y, budget, depth + 1);
  if (a instanceof List && b instanceof List) {
    return a.items.length === b.items.length && a.items.every((item, i) => same(item, b.items[i]));
  }
  if (a instanceof Dict && b instanceof Dict) {
    return a.size === b.size && a.entries(budget).every(([key, item]) => same(item, b.get(textOf(key))));
  }
  if (!(a instanceof Struct && b instanceof Struct)) return basicOf(a) === basicOf(b);
  budget.spend(50);
  return same(a.marshal(), b.marshal());
}

export const COMPARISONS: Functions = {
  eq: variadic(['any', 'any'], 'any', (a, b, others, { budget }) => {
    return equal(a, b, budget) || others.some((other) => equal(a, other, budget));
  }),
  ne: define(['any', 'any'], (a, b, { budget }) => !equal(a, b, budget)),
  lt: define(['any', 'any'], less),
  le: define(['any', 'any'], (a, b, { budget }) => less(a, b) || equal(a, b, budget)),
  gt: define(['any', 'any'], (a, b, { budget }) => !(less(a, b) || equal(a, b, budget))),
  ge: define(['any', 'any'], (a, b) => !less(a, b)),
  deepEqual: define(['any', 'any'], (a, b, { budget }) => deepEqual(a, b, budget)),
  typeOf: define(['any'], typeOf),
  kindOf: define(['any'], kindOf),
  typeIs: define(['string', 'any'], (type, value) => typeOf(value) === type),
  typeIsLike: define(['string', 'any'], (type, value) => [type, `*${type}`].includes(typeOf(value))),
  kindIs: define(['string', 'any'], (kind, value) => kindOf(value) === kind),
};

import { sprint, stringOf } from '../format/print.ts';
import { sprintf } from '../format/printf.ts';
import { isStr, joinStrs, StrBuilder, sliceOf, textOf } from '../values/str.ts';
import { Dict, fail, isTrue, List, SizedInt, typeOf, type Value } from '../values/value.ts';
import { coerce, define, type Functions, variadic, withMust } from './define.ts';
import { castToInt } from './integers.ts';

function lengthOf(value: Value): number {
  if (value instanceof Dict) return value.size;
  if (value instanceof List) return value.items.length;
  return isStr(value) ? textOf(value).length : fail(`a value of type ${typeOf(value)} has no length`);
}

function index(container: Value, key: Value): Value {
  if (container instanceof Dict) {
    return container.get(coerce(key, 'string')) ?? (container.itemType === 'string' ? '' : null);
  }
  if (container === null) fail("can't index nil or a missing value");
  if (!(container instanceof List || isStr(container))) fail(`can't index item of type ${typeOf(container)}`);
  const at = coerce(key, 'int');
  if (at < 0 || at >= lengthOf(container)) fail(`index out of range: the length is ${lengthOf(container)}`);
  if (container instanceof List) return container.items[at] ?? null;
  return new SizedInt(BigInt(textOf(container).charCodeAt(at)), 'uint8');
}

const last = variadic(['any'], 'any', (first, others) => (others.length === 0 ? first : (others.at(-1) ?? null)));

export const BUILTINS: Functions = {
  // The evaluator stops at the argument that decides; otherwise the last one is the result.
  and: last,
  or: last,
  not: define(['any'], (value) => !isTrue(value)),
  call: variadic(['any'], 'any', (value) => fail(`a value of type ${typeOf(value)} is not a function`)),
  len: define(['any'], (value) => BigInt(lengthOf(value))),
  index: variadic(['any'], 'any', (value, keys) => keys.reduce(index, value ?? index(null, null))),
  print: variadic([], 'any', (values, { budget }) => sprint(values, budget)),
  printf: variadic(['string'], 'any', (format, values, { budget }) => sprintf(format, values, budget)),
  println: variadic([], 'any', (values, { budget }) => {
    const line = joinStrs(
      values.map((value) => stringOf(value, budget)),
      ' ',
      budget,
    );
    return new StrBuilder(budget).add(line).add('\n').build();
  }),
  // Go's takes strings too, and Sprig's, which replaces it, takes bounds of any type. This one takes both.
  ...withMust({
    slice: variadic(['any'], 'any', (value, bounds, { budget }) => {
      if (!(value instanceof List || isStr(value))) fail(`can't slice item of type ${typeOf(value)}`);
      const length = lengthOf(value);
      if (value instanceof List && length === 0) return null;
      const [start = 0, end = length] = bounds.map((bound) => Number(castToInt(bound)));
      if (start < 0 || start > end || end > length) fail(`bounds out of range: the length is ${length}`);
      if (isStr(value)) return sliceOf(value, start, end);
      budget.spend(end - start);
      return new List(value.items.slice(start, end), value.itemType);
    }),
  }),
};

import type { Budget } from '../../limits.ts';
import { stringOf } from '../format/print.ts';
import { fitsInt64, readInteger } from '../syntax/literals.ts';
import { isStr, textOf } from '../values/str.ts';
import { allocateItems, fail, integerOf, List, SizedInt, type Value } from '../values/value.ts';
import { define, type Functions, type GoFunction, variadic } from './define.ts';

const MIN_INT64 = -(2n ** 63n);

/** Sprig's lenient conversion: what is no number counts as 0. */
export function castToInt(value: Value): bigint {
  if (typeof value === 'boolean') return BigInt(value);
  if (typeof value === 'number') return Math.abs(value) < 2 ** 63 ? BigInt(Math.trunc(value)) : MIN_INT64;
  return (isStr(value) ? readInteger(textOf(value).replace(/\.0+$/, '')) : integerOf(value)) ?? 0n;
}

/** Go's `Atoi` with its error ignored: 0 for what is no number, and the nearest bound for what is too large. */
export function atoi(text: string): bigint {
  const [, sign, digits] = /^([-+]?)(\d+)$/.exec(text) ?? [];
  const integer = digits === undefined ? 0n : BigInt(sign + digits.replace(/^0+(?=\d)/, '').slice(0, 20));
  if (fitsInt64(integer)) return integer;
  return integer < 0n ? MIN_INT64 : -MIN_INT64 - 1n;
}

type Operation = (a: bigint, b: bigint) => bigint;

function fold(operation: Operation): GoFunction {
  const wrapping: Operation = (a, b) => BigInt.asIntN(64, operation(a, b));
  return variadic(['any'], 'any', (first, others) => new SizedInt([first, ...others].map(castToInt).reduce(wrapping)));
}

function binary(operation: Operation): GoFunction {
  return define(['any', 'any'], (a, b) => new SizedInt(operation(castToInt(a), castToInt(b))));
}

function divisor(integer: bigint): bigint {
  return integer || fail('integer divide by zero');
}

/** From `start` towards `stop`, which is left out. */
function steps(start: number, stop: number, step: number, budget: Budget): bigint[] {
  const length = step === 0 ? 0 : Math.max(0, Math.ceil((stop - start) / step));
  allocateItems(length, budget);
  budget.spend(length / 2);
  return Array.from({ length }, (_, i) => BigInt(start + i * step));
}

function sequence(args: readonly number[], budget: Budget): string {
  const [start = 1, end] = args.length === 1 ? [1, args[0]] : [args[0], args.at(-1)];
  if (end === undefined || args.length > 3) return '';
  const direction = end < start ? -1 : 1;
  const numbers = steps(start, end + direction, args.length === 3 ? (args[1] ?? 0) : direction, budget);
  budget.spend(numbers.length);
  return numbers.join(' ');
}

const max = fold((a, b) => (b - a > 0n ? b : a));

export const INTEGERS: Functions = {
  int: define(['any'], castToInt),
  int64: define(['any'], (value) => new SizedInt(castToInt(value))),
  atoi: define(['string'], atoi),
  toDecimal: define(['any'], (value, { budget }) => {
    const octal = textOf(stringOf(value, budget));
    return new SizedInt((/^[-+]?[0-7]+$/.test(octal) && readInteger(octal.replace(/\d/, '0o$&'))) || 0n);
  }),
  add: variadic([], 'any', (values) => new SizedInt(values.map(castToInt).reduce((a, b) => a + b, 0n))),
  add1: define(['any'], (value) => new SizedInt(castToInt(value) + 1n)),
  sub: binary((a, b) => a - b),
  mul: fold((a, b) => a * b),
  div: binary((a, b) => a / divisor(b)),
  mod: binary((a, b) => a % divisor(b)),
  max,
  biggest: max,
  min: fold((a, b) => (b - a < 0n ? b : a)),
  until: define(['int'], (count, { budget }) => new List(steps(0, count, Math.sign(count), budget), 'int')),
  untilStep: define(['int', 'int', 'int'], (start, stop, step, { budget }) => {
    return new List(steps(start, stop, step, budget), 'int');
  }),
  seq: variadic([], 'int', (args, { budget }) => sequence(args, budget)),
};

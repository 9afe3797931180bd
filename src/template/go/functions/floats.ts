import { shortestDecimal } from '../format/float.ts';
import { readFloat } from '../syntax/literals.ts';
import { isStr, textOf } from '../values/str.ts';
import { fail, integerOf, type Value } from '../values/value.ts';
import { type CallContext, define, type Functions, type GoFunction, variadic } from './define.ts';

/** Longer text is no number that anyone means, and would be slow to read. */
const MAX_NUMBER_BYTES = 400;

function castToFloat(value: Value): number {
  if (typeof value === 'number' || typeof value === 'boolean') return Number(value);
  if (!isStr(value)) return Number(integerOf(value) ?? 0);
  const text = textOf(value);
  if (/^[-+]?inf(inity)?$/i.test(text)) return text.startsWith('-') ? -Infinity : Infinity;
  if (/^nan$/i.test(text)) return Number.NaN;
  return (text.length > MAX_NUMBER_BYTES ? undefined : readFloat(text)) ?? 0;
}

/** `units` times ten to the power of `exponent`. Sprig computes in decimal, so that 0.1 + 0.2 is 0.3. */
interface Decimal {
  readonly units: bigint;
  readonly exponent: number;
}

function decimalOf(float: number): Decimal {
  if (!Number.isFinite(float)) fail('not a finite number');
  const { digits, point } = shortestDecimal(Math.abs(float));
  return { units: BigInt(digits) * (float < 0 ? -1n : 1n), exponent: point - digits.length };
}

function scaled({ units, exponent }: Decimal, to: number): bigint {
  return units * 10n ** BigInt(exponent - to);
}

function add(a: Decimal, b: Decimal): Decimal {
  const exponent = Math.min(a.exponent, b.exponent);
  return { units: scaled(a, exponent) + scaled(b, exponent), exponent };
}

const QUOTIENT_PLACES = 16;

/** Rounds half away from zero. */
function divide(a: Decimal, b: Decimal): Decimal {
  if (b.units === 0n) fail('division by zero');
  const common = Math.min(a.exponent + QUOTIENT_PLACES, b.exponent);
  const twice = (2n * scaled(a, common - QUOTIENT_PLACES)) / scaled(b, common);
  return { units: (twice + (twice < 0n ? -1n : 1n)) / 2n, exponent: -QUOTIENT_PLACES };
}

type Operation = (a: Decimal, b: Decimal) => Decimal;

function compute(operation: Operation, values: readonly Value[], { budget }: CallContext): number {
  const { units, exponent } = values
    .map(castToFloat)
    .map(decimalOf)
    .reduce((a, b, i) => {
      budget.spend(20 + i * 20 + Math.abs(a.exponent) + Math.abs(b.exponent));
      return operation(a, b);
    });
  return Number(`${units}e${exponent}`);
}

function fold(operation: Operation): GoFunction {
  return variadic(['any'], 'any', (first, others, context) => compute(operation, [first, ...others], context));
}

function extreme(pick: (a: number, b: number) => number): GoFunction {
  return variadic(['any'], 'any', (first, others) => [first, ...others].map(castToFloat).reduce((a, b) => pick(a, b)));
}

export const FLOATS: Functions = {
  float64: define(['any'], castToFloat),
  addf: variadic([], 'any', (values, context) => compute(add, [0, ...values], context)),
  add1f: define(['any'], (value, context) => compute(add, [value, 1], context)),
  subf: fold((a, b) => add(a, { units: -b.units, exponent: b.exponent })),
  mulf: fold((a, b) => ({ units: a.units * b.units, exponent: a.exponent + b.exponent })),
  divf: fold(divide),
  maxf: extreme(Math.max),
  minf: extreme(Math.min),
  floor: define(['any'], (value) => Math.floor(castToFloat(value))),
  ceil: define(['any'], (value) => Math.ceil(castToFloat(value))),
  round: variadic(['any', 'int'], 'float', (value, places, [threshold = 0.5]) => {
    const scale = Number(`1e${places}`);
    const shifted = castToFloat(value) * scale;
    return (shifted % 1 >= threshold ? Math.ceil(shifted) : Math.floor(shifted)) / scale;
  }),
};

import { isTrue } from '../values/value.ts';
import { define, type Functions, variadic } from './define.ts';

export const DEFAULTS: Functions = {
  default: variadic(['any'], 'any', (fallback, [given = null]) => (isTrue(given) ? given : fallback)),
  empty: define(['any'], (value) => !isTrue(value)),
  coalesce: variadic([], 'any', (values) => values.find(isTrue) ?? null),
  all: variadic([], 'any', (values) => values.every(isTrue)),
  any: variadic([], 'any', (values) => values.some(isTrue)),
  ternary: define(['any', 'any', 'bool'], (yes, no, condition) => (condition ? yes : no)),
};

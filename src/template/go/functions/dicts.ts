import { type Budget, checkDepth } from '../../limits.ts';
import { stringOf } from '../format/print.ts';
import { textOf } from '../values/str.ts';
import { Dict, fail, isTrue, List, type Value } from '../values/value.ts';
import { coerce, define, type Functions, type GoFunction, variadic, withMust } from './define.ts';

const STEPS_PER_DICT = 8;

function mergeInto(target: Dict, source: Dict, overwrite: boolean, budget: Budget, depth = 1): void {
  checkDepth(depth);
  for (const [key, value] of source.entries(budget)) {
    const present = target.get(textOf(key));
    if (value instanceof Dict && present instanceof Dict && present.size > 0) {
      mergeInto(present, value, overwrite, budget, depth + 1);
    } else if (overwrite || (value !== null && !isTrue(present))) target.set(key, value);
  }
}

function merger(overwrite: boolean): GoFunction {
  return variadic(['dict'], 'dict', (target, sources, { budget }) => {
    for (const source of sources) mergeInto(target, source, overwrite, budget);
    return target;
  });
}

function deepCopy(value: Value, budget: Budget, depth = 0): Value {
  budget.spend(1);
  if (!(value instanceof List || value instanceof Dict) || value.isNil) return value;
  checkDepth(depth + 1);
  budget.spend(STEPS_PER_DICT);
  const copy = (item: Value): Value => deepCopy(item, budget, depth + 1);
  if (value instanceof List) return new List(value.items.map(copy), value.itemType);
  return Dict.of(
    value.entries(budget).map(([key, item]) => [key, copy(item)]),
    value.itemType,
  );
}

function filter(keeps: boolean): GoFunction {
  return variadic(['dict'], 'str', (dict, keys, { budget }) => {
    const named = new Set(keys.map(textOf));
    budget.spend(STEPS_PER_DICT);
    return Dict.of(dict.entries(budget).filter(([key]) => named.has(textOf(key)) === keeps));
  });
}

function dig(args: readonly Value[]): Value {
  if (args.length < 3) fail('needs at least a key, a default and a map');
  let value = args.at(-1) ?? null;
  for (const key of args.slice(0, -2)) {
    const found = coerce(value, 'dict').get(coerce(key, 'string'));
    if (found === undefined) return args.at(-2) ?? null;
    value = found;
  }
  return value;
}

export const DICTS: Functions = {
  dict: variadic([], 'any', (args, { budget }) => {
    const dict = new Dict();
    budget.spend(STEPS_PER_DICT);
    for (let i = 0; i < args.length; i += 2) {
      const [key = null, value = ''] = args.slice(i, i + 2);
      dict.set(stringOf(key, budget), value);
    }
    return dict;
  }),
  get: define(['dict', 'str'], (dict, key) => {
    const value = dict.get(textOf(key));
    return value === undefined ? '' : value;
  }),
  set: define(['dict', 'str', 'any'], (dict, key, value) => {
    if (dict.isNil) fail('assignment to entry in nil map');
    dict.set(key, value);
    return dict;
  }),
  unset: define(['dict', 'str'], (dict, key) => {
    dict.delete(textOf(key));
    return dict;
  }),
  hasKey: define(['dict', 'str'], (dict, key) => dict.get(textOf(key)) !== undefined),
  pluck: variadic(['str'], 'dict', (key, dicts) => {
    return new List(dicts.map((dict) => dict.get(textOf(key))).filter((value) => value !== undefined));
  }),
  keys: variadic([], 'dict', (dicts, { budget }) => {
    return new List(
      dicts.flatMap((dict) => dict.entries(budget).map(([key]) => key)),
      'string',
    );
  }),
  values: define(['dict'], (dict, { budget }) => new List(dict.entries(budget).map(([, value]) => value))),
  pick: filter(true),
  omit: filter(false),
  dig: variadic([], 'any', dig),
  ...withMust({
    merge: merger(false),
    mergeOverwrite: merger(true),
    deepCopy: define(['any'], (value, { budget }) => deepCopy(value, budget)),
  }),
};

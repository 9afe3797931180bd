import type { LookupQuery } from '../../contract.ts';
import type { Expiry } from '../../expiry.ts';
import type { Generator } from '../../generator.ts';
import type { Budget } from '../../limits.ts';
import type { Literal } from '../syntax/pipeline-parser.ts';
import { isStr, Marked, mark, type Str, textOf } from '../values/str.ts';
import { Dict, fail, integerOf, List, typeOf, type Value } from '../values/value.ts';
import type { RegexCache } from './regex-cache.ts';

/** What a function may ask of the render that calls it. */
export interface CallContext {
  readonly budget: Budget;
  readonly regexes: RegexCache;
  readonly expiry: Expiry;
  readonly generator: Generator;
  /** Both take the calling function's last argument as the dot. */
  include(name: Str): Str;
  tpl(text: string, literal: Literal): Str;
  lookup(query: LookupQuery, isSteered: boolean): Value;
  /** The text as an error message may show it. With `onlyOwn`, all that is not the template's own is hidden. */
  disclose(text: Str, onlyOwn?: boolean): string;
}

/**
 * A `string` parameter hides the spans: if its argument has any, the whole result is untrusted.
 * With `str`, the function keeps track of them itself.
 */
interface ParamTypes {
  any: Value;
  string: string;
  str: Str;
  int: number;
  float: number;
  bool: boolean;
  dict: Dict;
  list: List;
}

export type Param = keyof ParamTypes;

type Args<P extends readonly Param[]> = { -readonly [I in keyof P]: ParamTypes[P[I]] };

export interface GoFunction {
  readonly params: readonly Param[];
  readonly rest: Param | undefined;
  readonly run: (...args: never[]) => Value;
}

export type Functions = Readonly<Record<string, GoFunction>>;

export function define<const P extends readonly Param[]>(
  params: P,
  run: (...args: [...Args<P>, CallContext]) => Value,
): GoFunction {
  return { params, rest: undefined, run: run as unknown as GoFunction['run'] };
}

export function variadic<const P extends readonly Param[], R extends Param>(
  params: P,
  rest: R,
  run: (...args: [...Args<P>, ParamTypes[R][], CallContext]) => Value,
): GoFunction {
  return { params, rest, run: run as unknown as GoFunction['run'] };
}

/** Adds Sprig's `must` twin of each function. Both report errors here, so they are one and the same. */
export function withMust(functions: Functions): Functions {
  const twins = Object.entries(functions).map(([name, fn]) => [`must${name[0]?.toUpperCase()}${name.slice(1)}`, fn]);
  return { ...functions, ...Object.fromEntries(twins) };
}

export function callFunction({ params, rest, run }: GoFunction, values: readonly Value[], context: CallContext): Value {
  if (rest === undefined ? values.length !== params.length : values.length < params.length) {
    fail(`wrong number of arguments: want ${rest ? 'at least ' : ''}${params.length}, got ${values.length}`);
  }
  const { budget } = context;
  const args: unknown[] = [];
  const others: unknown[] = [];
  let hidesSpans = false;
  for (let i = 0; i < values.length; i++) {
    const value = values[i] as Value;
    const param = params[i] ?? (rest as Param);
    if (typeof value === 'string') budget.scan(value.length);
    else if (value instanceof Marked) {
      budget.scan(value.text.length + value.spans.length * 8);
      hidesSpans ||= param === 'string';
    }
    (i < params.length ? args : others).push(coerce(value, param));
  }
  if (rest !== undefined) args.push(others);
  args.push(context);
  const result = run(...(args as never[]));
  if (isStr(result)) budget.allocate(textOf(result).length);
  return hidesSpans ? distrust(result, budget) : result;
}

const EXPECTED: Readonly<Record<Param, string>> = {
  any: 'a value',
  string: 'string',
  str: 'string',
  int: 'int',
  float: 'float64',
  bool: 'bool',
  dict: 'a map',
  list: 'a list',
};

export function coerce<P extends Param>(value: Value, param: P): ParamTypes[P] {
  const converted = convert(value, param);
  if (converted !== undefined) return converted as ParamTypes[P];
  if (value !== null) return fail(`wrong type for value; expected ${EXPECTED[param]}; got ${typeOf(value)}`);
  return fail(`invalid value; expected ${EXPECTED[param]}. If a key may be missing, pipe it through default`);
}

function convert(value: Value, param: Param): Value | undefined {
  switch (param) {
    case 'any':
      return value;
    case 'string':
      return isStr(value) ? textOf(value) : undefined;
    case 'str':
      return isStr(value) ? value : undefined;
    case 'int':
      return integerOf(value) === undefined ? undefined : Number(integerOf(value));
    case 'float':
      return typeof value === 'number' ? value : convert(value, 'int');
    case 'bool':
      return typeof value === 'boolean' ? value : undefined;
    case 'dict':
      if (value === null) return Dict.nil();
      return value instanceof Dict ? value : undefined;
    case 'list':
      return value instanceof List ? value : undefined;
  }
}

function distrust(value: Value, budget: Budget): Value {
  budget.spend(1);
  if (isStr(value)) return mark(textOf(value));
  if (value instanceof List && !value.isNil) {
    return new List(
      value.items.map((item) => distrust(item, budget)),
      value.itemType,
    );
  }
  if (!(value instanceof Dict)) return value;
  return Dict.of(
    value.entries(budget).map(([key, item]) => [mark(textOf(key)), distrust(item, budget)]),
    value.itemType,
  );
}

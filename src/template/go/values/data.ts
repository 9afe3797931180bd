import { type Budget, checkDepth, checkSize } from '../../limits.ts';
import { isStr, type Str, textOf } from './str.ts';
import { fail, List, SizedInt, Struct, type Value } from './value.ts';

/** A value as JSON sees it. Strings are still bytes, and a map is in the order in which Go writes it. */
export type Data = null | boolean | bigint | number | string | Data[] | Map<string, Data>;

const STEPS_PER_NODE = 4;

/** `untrusted` tells whether any string or key in it is. */
export function dataOf(root: Value, budget: Budget): { data: Data; untrusted: boolean } {
  let untrusted = false;
  let bytes = 0;
  const text = (str: Str): string => {
    untrusted ||= typeof str !== 'string';
    bytes += textOf(str).length;
    checkSize(bytes);
    budget.scan(textOf(str).length);
    return textOf(str);
  };
  const convert = (value: Value, depth: number): Data => {
    budget.spend(STEPS_PER_NODE);
    if (isStr(value)) return text(value);
    if (typeof value === 'number' && !Number.isFinite(value)) fail('NaN and infinity cannot be written');
    if (value === null || typeof value !== 'object') return value;
    if (value instanceof SizedInt) return value.value;
    if (value instanceof Struct) {
      budget.spend(20);
      return convert(value.marshal(), depth);
    }
    if (value.isNil) return null;
    checkDepth(depth + 1);
    budget.spend(STEPS_PER_NODE);
    if (value instanceof List) return value.items.map((item) => convert(item, depth + 1));
    return new Map(value.entries(budget).map(([key, item]) => [text(key), convert(item, depth + 1)]));
  };
  const data = convert(root, 0);
  return { data, untrusted };
}

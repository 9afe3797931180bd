import type { Budget } from '../../limits.ts';
import { toBytes, toUnicode } from '../values/bytes.ts';
import type { Data } from '../values/data.ts';
import { StrBuilder } from '../values/str.ts';
import { formatFloat } from './float.ts';
import { type ScalarPosition, yamlString } from './yaml-string.ts';

/** YAML allows no longer key in front of a colon. */
const MAX_SIMPLE_KEY_BYTES = 128;

const isLetter = (character: string): boolean => /\p{L}/u.test(character);

/** Helm's order: runs of digits compare as numbers, and letters come after all else. */
function compareKeys(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  const [x, y] = [a[at], b[at]];
  if (x === undefined || y === undefined) return a.length - b.length;
  if (isLetter(x) !== isLetter(y)) return isLetter(x) ? 1 : -1;
  const [m = '', n = ''] = [a, b].map((key) => /^\d*/.exec(key.slice(at))?.[0]);
  let lead = at;
  while (a[lead - 1] === '0') lead--;
  const prefix = (x === '0' || y === '0') && /[1-9]/.test(a[lead - 1] ?? '') ? '1' : '';
  return Number(prefix + m) - Number(prefix + n) || m.length - n.length || (x < y ? -1 : 1);
}

function numberText(number: number): string {
  if (Number.isInteger(number) && number >= -(2 ** 63) && number < 2 ** 64) return String(number);
  return (number < 0 ? '-' : '') + formatFloat(Math.abs(number), 'g');
}

/** As Helm's `toYaml` writes it: sorted keys, lists level with their key, and no last line break. */
export function writeHelmYaml(root: Data, budget: Budget): string {
  const out = new StrBuilder(budget);
  let atLineStart = false;
  const add = (text: string): void => {
    out.add(text);
    atLineStart = text.endsWith('\n');
  };
  const lineBreak = (indent: number): string => (atLineStart ? '' : '\n') + ' '.repeat(indent);

  /** `indent` is that of the enclosing collection, and `keyWidth` is set for the value of a simple key. */
  const write = (data: Data, indent: number, keyWidth?: number): void => {
    const isAfterKey = keyWidth !== undefined;
    const inner = indent + 2;
    if (Array.isArray(data) && data.length > 0) writeList(data, isAfterKey ? indent : inner, isAfterKey);
    else if (data instanceof Map && data.size > 0) writeMap(data, inner, isAfterKey);
    else {
      const position = { indent: Math.max(inner, 2), column: inner + (keyWidth ?? 0) };
      add((isAfterKey ? ' ' : '') + inlineText(data, position, budget));
    }
  };

  const writeList = (items: readonly Data[], indent: number, isAfterKey: boolean): void => {
    for (const [i, item] of items.entries()) {
      add(`${i > 0 || isAfterKey ? lineBreak(indent) : ''}- `);
      write(item, indent);
    }
  };

  const writeMap = (map: Map<string, Data>, indent: number, isAfterKey: boolean): void => {
    for (const [i, [key, item]] of sortedEntries(map, budget).entries()) {
      if (i > 0 || isAfterKey) add(lineBreak(indent));
      writeEntry(key, item, indent);
    }
  };

  const writeEntry = (key: string, item: Data, indent: number): void => {
    if (Buffer.byteLength(key) <= MAX_SIMPLE_KEY_BYTES && !/[\n\r\x85\u2028\u2029]/.test(key)) {
      const text = yamlString(key, undefined, budget);
      add(`${toBytes(text)}:`);
      write(item, indent, text.length);
      return;
    }
    add('? ');
    write(toBytes(key), indent);
    add(`${lineBreak(indent)}: `);
    write(item, indent);
  };

  write(root, -2);
  return out.text.replace(/\n$/, '');
}

/** A scalar, or an empty list or map. */
function inlineText(data: Data, position: ScalarPosition, budget: Budget): string {
  if (typeof data === 'string') return toBytes(yamlString(toUnicode(data), position, budget));
  if (typeof data === 'number') return numberText(data);
  if (Array.isArray(data)) return '[]';
  return data instanceof Map ? '{}' : String(data);
}

function sortedEntries(map: Map<string, Data>, budget: Budget): (readonly [string, Data])[] {
  return Array.from(map, ([key, item]) => [toUnicode(key), item] as const).sort(([a], [b]) => {
    budget.scan(96 + Math.min(a.length, b.length));
    return compareKeys(a, b);
  });
}

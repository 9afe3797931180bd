import type { Budget } from '../../limits.ts';
import { MULTIBYTE, toUnicode } from '../values/bytes.ts';
import type { Data } from '../values/data.ts';
import { StrBuilder } from '../values/str.ts';
import { escapeEach, hex } from './quote.ts';

export interface JsonStyle {
  readonly pretty?: boolean;
  /** Leaves `<`, `>` and `&` as they are. */
  readonly raw?: boolean;
}

const NOTABLE = new RegExp(`${MULTIBYTE}|[^ -~]|["\\\\<>&]`, 'g');

/** As Go's `encoding/json` writes it. */
export function writeJson(root: Data, { pretty, raw }: JsonStyle, budget: Budget): string {
  const out = new StrBuilder(budget);
  const escaped = (rune: string): string => {
    if (rune < ' ' || rune === '"' || rune === '\\') return JSON.stringify(rune).slice(1, -1);
    const character = toUnicode(rune);
    const isStray = rune.length === 1 && rune > '\x7f';
    const needsEscape = isStray || /[\u2028\u2029]/.test(character) || (!raw && '<>&'.includes(rune));
    return needsEscape ? `\\u${hex(character.charCodeAt(0), 4)}` : rune;
  };
  const write = (data: Data, margin: string): void => {
    if (typeof data === 'string') out.add(`"${escapeEach(data, NOTABLE, budget, escaped)}"`);
    else if (data === null || typeof data !== 'object') out.add(Object.is(data, -0) ? '-0' : String(data));
    else writeCollection(data, margin);
  };
  const colon = pretty ? ': ' : ':';
  const writeCollection = (data: Extract<Data, object>, margin: string): void => {
    const [open, close] = data instanceof Map ? ['{', '}'] : ['[', ']'];
    const inner = pretty ? `${margin}  ` : '';
    let separator = '';
    out.add(open);
    for (const [key, item] of data.entries()) {
      out.add(separator + inner);
      separator = ',';
      if (typeof key === 'string') {
        write(key, inner);
        out.add(colon);
      }
      write(item, inner);
    }
    out.add(separator ? margin + close : close);
  };
  write(root, pretty ? '\n' : '');
  return out.text;
}

import { bufferOf } from '../values/bytes.ts';
import { define, type Functions } from './define.ts';

const BASE32 = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567';

interface Encoding {
  readonly name: string;
  readonly digits: RegExp;
  readonly blockLength: number;
  /** How many digits the last block may hold in front of its padding. */
  readonly tails: readonly number[];
}

const B64: Encoding = { name: 'base64', digits: /^[A-Za-z0-9+/]*/, blockLength: 4, tails: [2, 3] };
const B32: Encoding = { name: 'base32', digits: /^[A-Z2-7]*/, blockLength: 8, tails: [2, 4, 5, 7] };

/** Sprig gives the message in place of the data, and templates test for it. */
function decode(input: string, encoding: Encoding, toBytes: (digits: string) => string): string {
  const { name, digits: pattern, blockLength, tails } = encoding;
  const text = input.replace(/[\r\n]/g, '');
  const [digits = ''] = pattern.exec(text) ?? [];
  const tail = digits.length % blockLength;
  const padding = '='.repeat(tails.includes(tail) ? blockLength - tail : 0);
  const rest = text.slice(digits.length);
  if (rest === padding && text.length % blockLength === 0) return toBytes(digits);
  let at = digits.length;
  if (rest === '') at -= tail;
  else if (rest.startsWith(padding)) at += padding.length;
  else if (rest === '=') at++;
  return `illegal ${name} data at input byte ${at}`;
}

/** Regroups bits, from units of one width to units of another. Leftover bits fill a last unit only if `pads`. */
function regroup(units: Iterable<number>, from: number, to: number, pads: boolean): number[] {
  const out: number[] = [];
  let [held, bits] = [0, 0];
  for (const unit of units) {
    held = (held << from) | unit;
    for (bits += from; bits >= to; bits -= to) out.push((held >> (bits - to)) & ((1 << to) - 1));
  }
  if (pads && bits > 0) out.push((held << (to - bits)) & ((1 << to) - 1));
  return out;
}

export const ENCODINGS: Functions = {
  b64enc: define(['string'], (bytes) => bufferOf(bytes).toString('base64')),
  b64dec: define(['string'], (text) => decode(text, B64, (digits) => Buffer.from(digits, 'base64').toString('latin1'))),
  b32enc: define(['string'], (bytes, { budget }) => {
    budget.spend(bytes.length);
    const digits = regroup(bufferOf(bytes), 8, 5, true).map((digit) => BASE32[digit]);
    return digits.join('').padEnd(Math.ceil(digits.length / 8) * 8, '=');
  }),
  b32dec: define(['string'], (text, { budget }) => {
    budget.spend(text.length);
    return decode(text, B32, (digits) => {
      return Buffer.from(
        regroup(
          Array.from(digits, (digit) => BASE32.indexOf(digit)),
          5,
          8,
          false,
        ),
      ).toString('latin1');
    });
  }),
};

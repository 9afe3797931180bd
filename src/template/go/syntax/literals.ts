import { runesOf, runeToBytes, toBytes, toUnicode } from '../values/bytes.ts';

/** Go's literals. Each reader gives nothing for a malformed one. */

const INTEGER = /^([-+]?)(0x[\da-f]+|0b[01]+|0o?[0-7]+|0|[1-9]\d*)$/i;
const DECIMAL_FLOAT = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i;
const HEX_FLOAT = /^([-+]?)0x(?=\.?[\da-f])([\da-f]*)(?:\.([\da-f]*))?p([-+]?\d+)$/i;

/** An underscore may stand between digits, or after a base prefix. */
function withoutUnderscores(text: string): string {
  return text.replace(/^[-+]?0x/i.test(text) ? /(?<=[\da-fx])_(?=[\da-f])/gi : /(?<=[\dbo])_(?=\d)/gi, '');
}

export function fitsInt64(integer: bigint): boolean {
  return BigInt.asIntN(64, integer) === integer;
}

/** In any of Go's bases. Gives nothing past 64 bits. */
export function readInteger(text: string): bigint | undefined {
  const [, sign, digits] = (text.length < 200 && INTEGER.exec(withoutUnderscores(text))) || [];
  if (digits === undefined) return undefined;
  const integer = BigInt(digits.replace(/^0(?=\d)/, '0o')) * (sign === '-' ? -1n : 1n);
  return fitsInt64(integer) ? integer : undefined;
}

export function readFloat(text: string): number | undefined {
  const plain = withoutUnderscores(text);
  const [, sign, whole, fraction = '', exponent] = HEX_FLOAT.exec(plain) ?? [];
  const hex = Number.parseInt(`${sign}${whole}${fraction}`, 16) * 2 ** (Number(exponent) - 4 * fraction.length);
  const float = DECIMAL_FLOAT.test(plain) ? Number(plain) : hex;
  return Number.isFinite(float) ? float : undefined;
}

const ESCAPE = /\\(?:([0-3][0-7]{2})|x([\da-fA-F]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8})|.)/gs;
const NAMED: Readonly<Record<string, string>> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

/** The bytes between any of the three kinds of quotes. */
export function readQuoted(literal: string): string | undefined {
  const quote = literal[0];
  const inner = toBytes(literal.slice(1, -1));
  if (quote === '`') return inner.replaceAll('\r', '');
  let valid = true;
  const bytes = inner.replace(ESCAPE, (whole, octal?: string, hex?: string, short?: string, long?: string) => {
    if (octal ?? hex) return String.fromCharCode(Number(octal ? `0o${octal}` : `0x${hex}`));
    const code = Number(`0x${short ?? long}`);
    if (code < 0xd800 || (code > 0xdfff && code <= 0x10ffff)) return runeToBytes(code);
    const letter = whole.slice(1);
    const character = letter === quote || letter === '\\' ? letter : NAMED[letter];
    valid &&= character !== undefined;
    return character ?? '';
  });
  return valid ? bytes : undefined;
}

export function readCharacter(literal: string): bigint | undefined {
  const [rune, extra] = runesOf(readQuoted(literal) ?? '');
  if (rune === undefined || extra !== undefined) return undefined;
  return BigInt((rune.length === 1 ? rune : toUnicode(rune)).codePointAt(0) ?? 0);
}

import { isUtf8 } from 'node:buffer';
import type { Budget } from '../../limits.ts';
import { bufferOf, isAscii, runesOf, runeToBytes, toUnicode } from '../values/bytes.ts';
import { derived, mark, type Str, type StrBuilder, sliceOf, textOf } from '../values/str.ts';
import { formatFloat } from './float.ts';
import { goQuote, hex, isPrintable } from './quote.ts';

/** One `%` directive of Go's `fmt`. Each writer here returns false when the verb does not suit its type. */
export interface Directive {
  readonly verb: string;
  readonly flags: string;
  readonly width?: number | undefined;
  readonly precision?: number | undefined;
}

function paidRunes(text: string, budget: Budget): string[] {
  budget.spend(text.length / 2);
  return runesOf(text);
}

export function writePadded(out: StrBuilder, str: Str, { flags, width }: Directive, zeros = flags.includes('0')): true {
  const text = textOf(str);
  const missing = width ? width - (isAscii(text) ? text : paidRunes(text, out.budget)).length : 0;
  if (missing <= 0) out.add(str);
  else if (flags.includes('-')) out.add(str).add(' '.repeat(missing));
  else out.add((zeros ? '0' : ' ').repeat(missing)).add(str);
  return true;
}

function signOf(isNegative: boolean, flags: string): string {
  if (isNegative) return '-';
  if (flags.includes('+')) return '+';
  return flags.includes(' ') ? ' ' : '';
}

function zeroWidth({ flags, width = 0 }: Directive, sign: string): number {
  return flags.includes('0') && !flags.includes('-') ? width - sign.length : 0;
}

const BASES: Readonly<Record<string, number>> = { v: 10, d: 10, b: 2, o: 8, O: 8, x: 16, X: 16 };

export function writeInteger(out: StrBuilder, integer: bigint, directive: Directive): boolean {
  const { verb, flags, precision } = directive;
  const base = BASES[verb];
  if (base === undefined) return writeCharacter(out, integer, directive);
  if (precision === 0 && integer === 0n) return writePadded(out, '', directive, false);
  const sign = signOf(integer < 0n, verb === 'v' ? flags.replaceAll('+', '') : flags);
  let digits = (integer < 0n ? -integer : integer)
    .toString(base)
    .padStart(precision ?? zeroWidth(directive, sign), '0');
  if (flags.includes('#') && base === 8) digits = digits.replace(/^0?/, '0');
  if (flags.includes('#') && (base === 2 || base === 16)) digits = `0${verb}${digits}`;
  if (verb === 'O') digits = `0o${digits}`;
  return writePadded(out, sign + (verb === 'X' ? digits.toUpperCase() : digits), directive, false);
}

/** Numbers carry no marks, but one may come from a tenant, so the character that it names is never trusted. */
function writeCharacter(out: StrBuilder, integer: bigint, directive: Directive): boolean {
  const { verb, flags, precision = 4 } = directive;
  const rune = runeToBytes(Number(integer));
  if (verb === 'c') return writePadded(out, mark(rune), directive);
  if (verb === 'q') return writePadded(out, mark(goQuote(rune, out.budget, "'", flags.includes('+'))), directive);
  if (verb !== 'U') return false;
  const code = `U+${BigInt.asUintN(64, integer).toString(16).toUpperCase().padStart(Math.max(precision, 4), '0')}`;
  const shown =
    flags.includes('#') && toUnicode(rune).codePointAt(0) === Number(integer) && isPrintable(toUnicode(rune));
  return writePadded(out, shown ? mark(`${code} '${rune}'`) : code, directive, false);
}

export function writeFloat(out: StrBuilder, float: number, directive: Directive): boolean {
  const { verb, precision } = directive;
  if (!'vbeEfFgGxX'.includes(verb)) return false;
  const flags = verb === 'v' ? directive.flags.replace(/[+#]/g, '') : directive.flags;
  const sign = signOf(float < 0 || Object.is(float, -0), flags);
  if (Number.isNaN(float)) return writePadded(out, `${sign}NaN`, directive, false);
  if (!Number.isFinite(float)) return writePadded(out, `${sign || '+'}Inf`, directive, false);
  out.budget.spend(verb === 'v' && precision === undefined ? 4 : 100);
  const digits = formatFloat(Math.abs(float), verb.toLowerCase(), precision, flags.includes('#'));
  const cased = verb === verb.toLowerCase() ? digits : digits.toUpperCase();
  return writePadded(out, sign + cased.padStart(zeroWidth(directive, sign), '0'), directive, false);
}

export function writeString(out: StrBuilder, whole: Str, directive: Directive): boolean {
  const { verb, flags, precision } = directive;
  if (verb === 'x' || verb === 'X') {
    return writePadded(out, derived(whole, hexOf(textOf(whole).slice(0, precision), directive, out.budget)), directive);
  }
  if (!'vsq'.includes(verb)) return false;
  const kept = precision === undefined ? undefined : paidRunes(textOf(whole), out.budget).slice(0, precision);
  const str = kept === undefined ? whole : sliceOf(whole, 0, kept.join('').length);
  if (verb === 's' || (verb === 'v' && !flags.includes('#'))) return writePadded(out, str, directive);
  const text = textOf(str);
  if (verb === 'q' && flags.includes('#') && !/[^\t -~\x80-\xff]|`|\xef\xbb\xbf/.test(text) && isUtf8(bufferOf(text))) {
    return writePadded(out, derived(str, `\`${text}\``), directive);
  }
  const quoted = goQuote(text, out.budget, '"', verb === 'q' && flags.includes('+'));
  return writePadded(out, derived(str, quoted, 'encoded'), directive);
}

function hexOf(bytes: string, { verb, flags }: Directive, budget: Budget): string {
  budget.spend(bytes.length);
  const prefix = flags.includes('#') && bytes !== '' ? '0x' : '';
  const text =
    prefix + Array.from(bytes, (byte) => hex(byte.charCodeAt(0), 2)).join(flags.includes(' ') ? ` ${prefix}` : '');
  return verb === 'X' ? text.toUpperCase() : text;
}

/**
 * Go's strings are bytes, so the engine holds each string as its UTF-8 bytes, one per JavaScript character.
 * Lengths, slices and order are then Go's, and binary data survives `b64dec | b64enc`.
 */

const NON_ASCII = /[\u0080-\uffff]/;

export function isAscii(text: string): boolean {
  return !NON_ASCII.test(text);
}

export function toBytes(unicode: string): string {
  return isAscii(unicode) ? unicode : Buffer.from(unicode).toString('latin1');
}

/** Bytes that are not UTF-8 become U+FFFD. */
export function toUnicode(bytes: string): string {
  return isAscii(bytes) ? bytes : bufferOf(bytes).toString();
}

export function bufferOf(bytes: string): Buffer {
  return Buffer.from(bytes, 'latin1');
}

/** One well-formed character of more than one byte, as the source of a regular expression. */
export const MULTIBYTE =
  '[\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|[\xe1-\xec\xee\xef][\x80-\xbf]|\xed[\x80-\x9f])[\x80-\xbf]|' +
  '(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf]{2}';

const RUNE = new RegExp(`${MULTIBYTE}|.`, 'gs');

/** The bytes of each character. A stray byte counts as one character. */
export function runesOf(bytes: string): string[] {
  return bytes.match(RUNE) ?? [];
}

export function runeToBytes(code: number): string {
  return toBytes(code >= 0 && code <= 0x10ffff ? String.fromCodePoint(code) : '\ufffd');
}

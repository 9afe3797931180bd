import { createHash } from 'node:crypto';
import { writeYaml } from '../yaml/write.ts';
import { encoded, indent, type Marked, trim } from './marked.ts';

export function defined<T>(value: T): NonNullable<T> {
  if (value === undefined || value === null) {
    throw new Error('a value is undefined or null; check its name, test it with "if", or give it a default()');
  }
  return value;
}

function toJson(value: unknown): string {
  return JSON.stringify(value === null ? null : defined(value));
}

function toYaml(value: unknown): string {
  return writeYaml(JSON.parse(toJson(value)), { blocks: false }).slice(0, -1);
}

export function textOf(value: unknown): string {
  const text = String(defined(value));
  if (
    typeof value === 'function' ||
    (typeof value === 'object' && text.startsWith('[object Object]') && !(value instanceof String))
  ) {
    throw new Error('a map or a function is not text; pipe a map to toJson or toYaml');
  }
  return text;
}

function b64dec(value: unknown): string {
  const text = textOf(value).replace(/[\r\n]/g, '');
  if (text.length % 4 !== 0 || !/^[A-Za-z0-9+/]*={0,2}$/.test(text)) throw new Error('b64dec: the value is not base64');
  return Buffer.from(text, 'base64').toString();
}

function required(value: unknown, message: unknown = 'a required value is missing'): unknown {
  if (value === undefined || value === null || value === '') throw new Error(String(message));
  return value;
}

function random(): never {
  throw new Error('random is refused: its output changes by chance, so it could never be enforced');
}

/** Ours, and built-in ones that must keep marks. */
export const FILTERS: Readonly<Record<string, (...args: never[]) => unknown>> = {
  toYaml: (value: unknown): Marked => encoded(toYaml(value)),
  toJson: (value: unknown): Marked => encoded(toJson(value)),
  quote: (value: unknown): Marked => encoded(JSON.stringify(textOf(value))),
  b64enc: (value: unknown): string => Buffer.from(textOf(value)).toString('base64'),
  b64dec,
  sha256sum: (value: unknown): string => createHash('sha256').update(textOf(value)).digest('hex'),
  required,
  random,
  indent,
  trim,
  // Nothing is HTML-escaped, and `safe` must not vouch for a tenant's text.
  safe: (value: unknown): unknown => value,
};

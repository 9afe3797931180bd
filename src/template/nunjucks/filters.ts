import { createHash } from 'node:crypto';
import type { Json } from '../../api/object.ts';
import { writeHelmYaml } from '../go/format/yaml.ts';
import { toUnicode } from '../go/values/bytes.ts';
import { dataOf } from '../go/values/data.ts';
import { fromJson } from '../go/values/from-json.ts';
import { Budget } from '../limits.ts';
import { slug } from '../slug.ts';
import { YamlError } from '../yaml/error.ts';
import { readYaml } from '../yaml/read.ts';
import { encoded, indent, type MarkedString, trim } from './marked.ts';

export function defined<T>(value: T): NonNullable<T> {
  if (value === undefined || value === null) {
    throw new Error('a value is undefined or null; check its name, test it with "if", or give it a default()');
  }
  return value;
}

function toJson(value: unknown): string {
  return JSON.stringify(value === null ? null : defined(value));
}

/** As Go's `toYaml` writes it, but a lone string stays on one line, so that it needs no `indent`. */
function toYaml(value: unknown): string {
  const json: Json = JSON.parse(toJson(value));
  const budget = new Budget();
  const { data } = dataOf(fromJson(json, { budget, untrusted: false, integers: true }), budget);
  const text = toUnicode(writeHelmYaml(data, budget));
  return typeof json === 'string' && text.includes('\n') ? toJson(json) : text;
}

function fromYaml(value: unknown): Json {
  try {
    return readYaml(printedText(value))[0] ?? null;
  } catch (error) {
    // The parser's message could quote a Secret.
    throw error instanceof YamlError ? new Error('fromYaml: the value cannot be read as YAML') : error;
  }
}

export function printedText(value: unknown): string {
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
  const text = printedText(value).replace(/[\r\n]/g, '');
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

export const ENCODERS: Readonly<Record<string, (value: unknown) => MarkedString>> = {
  toYaml: (value) => encoded(toYaml(value)),
  toJson: (value) => encoded(toJson(value)),
};

/** Our others, and built-in ones that must keep marks. */
export const FILTERS: Readonly<Record<string, (...args: never[]) => unknown>> = {
  quote: (value: unknown): MarkedString => encoded(JSON.stringify(printedText(value))),
  b64enc: (value: unknown): string => Buffer.from(printedText(value)).toString('base64'),
  b64dec,
  fromYaml,
  sha256sum: (value: unknown): string => createHash('sha256').update(printedText(value)).digest('hex'),
  slug: (value: unknown, max: unknown): string => slug(max, printedText(value)),
  required,
  random,
  indent,
  trim,
  // Nothing is HTML-escaped, and `safe` must not vouch for a tenant's text.
  safe: (value: unknown): unknown => value,
};

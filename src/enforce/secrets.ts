import { groupKind, isObject, type JsonObject, type TypeName } from '../api/object.ts';

const MASK = '<redacted>';
/** Masking shorter text would garble messages, and give it away by the gaps. */
const MIN_LENGTH = 4;

/** Every spelling in which a Secret's values might turn up in a message. Empty for other kinds. */
export function secretValues(object: JsonObject & TypeName): string[] {
  if (groupKind(object) !== 'Secret') return [];
  const values = (map: unknown): string[] => (isObject(map) ? Object.values(map).map(String) : []);
  const plain = [
    ...values(object.stringData),
    ...values(object.data).map((text) => Buffer.from(text, 'base64').toString()),
  ];
  const lines = plain.flatMap((text) => [text, ...text.split('\n').map((line) => line.trim())]);
  const encoded = [...values(object.data), ...plain.map((text) => Buffer.from(text).toString('base64'))];
  return [...encoded, ...lines, ...plain.map((text) => JSON.stringify(text).slice(1, -1))];
}

export function redact(message: string, secrets: readonly string[]): string {
  const longestFirst = [...new Set(secrets)]
    .filter(({ length }) => length >= MIN_LENGTH)
    .sort((a, b) => b.length - a.length);
  return longestFirst.reduce((text, secret) => text.replaceAll(secret, MASK), message);
}

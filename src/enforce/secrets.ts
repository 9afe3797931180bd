import { MASKED_ANNOTATION } from '../api/markers.ts';
import { groupKind, isObject, type JsonObject, type KubeObject, type StringMap, type TypeName } from '../api/object.ts';
import { MIN_SECRET_LENGTH } from '../template/secret-trail.ts';

const MASK = '<redacted>';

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

/** What functions made of Secret values, as it stands in a message that quotes it too. */
export function spellingsOf(derived: readonly string[]): string[] {
  return [...new Set(derived.flatMap((text) => [text, JSON.stringify(text).slice(1, -1)]))];
}

/** Notes on the object which of its names hold a Secret's value, for those who list it and render nothing. */
export function withMaskedNames(object: KubeObject, fields: readonly string[] = []): KubeObject {
  if (fields.length === 0) return object;
  const annotations = { ...object.metadata.annotations, [MASKED_ANNOTATION]: fields.join() };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

/** The name and namespace as they may be shown, by the annotations of their object. */
export function maskNames<T extends { readonly namespace?: string | undefined; readonly name: string }>(
  named: T,
  annotations: StringMap | undefined,
): T {
  const fields = annotations?.[MASKED_ANNOTATION]?.split(',');
  if (!fields) return named;
  return {
    ...named,
    ...(fields.includes('name') && { name: MASK }),
    ...(fields.includes('namespace') && named.namespace && { namespace: MASK }),
  };
}

/**
 * Hides the secrets in a message. Very short ones are left, because masking them would garble the message and the gaps
 * would give them away.
 */
export function redact(message: string, secrets: readonly string[]): string {
  const longestFirst = [...new Set(secrets)]
    .filter(({ length }) => length >= MIN_SECRET_LENGTH)
    .sort((a, b) => b.length - a.length);
  return longestFirst.reduce((text, secret) => text.replaceAll(secret, MASK), message);
}

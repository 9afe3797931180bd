import type { KubeObject } from '../../../src/api/object.ts';

const texts = new WeakMap<KubeObject, string>();
const metadataTexts = new WeakMap<KubeObject, string>();

/** Each stored object is written out once, however many answers and events carry it. */
export function encode(object: KubeObject, metadataOnly = false): string {
  const known = metadataOnly ? metadataTexts : texts;
  const text = known.get(object) ?? JSON.stringify(metadataOnly ? partial(object) : typeFirst(object));
  known.set(object, text);
  return text;
}

function partial({ metadata }: KubeObject): KubeObject {
  return { apiVersion: 'meta.k8s.io/v1', kind: 'PartialObjectMetadata', metadata };
}

function typeFirst({ apiVersion, kind, ...rest }: KubeObject): KubeObject {
  return { apiVersion, kind, ...rest };
}

/** In a list, objects of a built-in kind come without their type. */
export function encodeUntyped(object: KubeObject): string {
  return `{${encode(object).slice(`{"apiVersion":"${object.apiVersion}","kind":"${object.kind}",`.length)}`;
}

export function timestamp(ms: number): string {
  return `${new Date(ms).toISOString().slice(0, 19)}Z`;
}

import { gunzipSync } from 'node:zlib';
import { keyOfObject, OPERATOR_NAMESPACE, type Stored } from './objects.ts';

// What the operator keeps in its own namespace, spelt out again from the manual.

/** The object that this Secret holds while it is being recreated. */
export function replacedIn({ metadata, data }: Stored): Stored | undefined {
  const packed = metadata.namespace === OPERATOR_NAMESPACE && data?.['object.json.gz'];
  return packed ? JSON.parse(gunzipSync(Buffer.from(packed, 'base64')).toString()).object : undefined;
}

export function holdsReplaced(secret: Stored, old: Stored): boolean {
  const held = replacedIn(secret);
  return held !== undefined && keyOfObject(held) === keyOfObject(old);
}

export function hasSealedAll(_cluster: unknown): boolean {
  return false;
}

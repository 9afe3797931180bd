import { isObject, type Json, type JsonObject } from '../../../api/object.ts';

/** Printing a value takes about as many steps and tokens as printing this much text. */
const BYTES_PER_VALUE = 16;

/** Looked-up objects never change, and many renders share them. */
const sizes = new WeakMap<JsonObject, number>();

/** What printing an object's name and content costs: its bytes as JSON, and some more for each value. */
export function contentSize(object: JsonObject): number {
  const known = sizes.get(object);
  if (known !== undefined) return known;
  const content = { ...object, metadata: (isObject(object.metadata) && object.metadata.name) || '' };
  const size = Buffer.byteLength(JSON.stringify(content)) + BYTES_PER_VALUE * countValues(content);
  sizes.set(object, size);
  return size;
}

function countValues(json: Json | undefined): number {
  if (typeof json !== 'object' || json === null) return 1;
  return Object.values(json).reduce<number>((count, child) => count + countValues(child), 1);
}

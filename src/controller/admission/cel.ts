import { RECORD_ANNOTATION } from '../../api/markers.ts';
import type { Locked, LockedKeys } from '../../enforce/lock.ts';

// All text from a config enters an expression through `celLiteral`.

/** JSON's strings and lists are CEL's too. */
export function celLiteral(value: string | readonly string[]): string {
  return JSON.stringify(value);
}

/** A label's or an annotation's value, as an optional. */
export function marker(object: string, field: 'labels' | 'annotations', key: string): string {
  return `${object}.metadata.?${field}[?${celLiteral(key)}]`;
}

export function recordOn(object: string): string {
  return `${marker(object, 'annotations', RECORD_ANNOTATION)}.orValue("")`;
}

export function anyOf(terms: readonly string[]): string {
  return terms.length === 0 ? 'false' : `(${terms.join(' || ')})`;
}

export function allOf(terms: readonly string[]): string {
  return terms.length === 0 ? 'true' : `(${terms.join(' && ')})`;
}

/** True if an update leaves all that is held as it was. */
export function unchanged(held: Locked, path: readonly string[] = []): string {
  if (held === false) return 'true';
  const steps = path.map((key) => `[?${celLiteral(key)}]`).join('');
  const sides = ['dyn(object)', 'dyn(oldObject)'].map((side) => side + steps);
  if (held === true) return sides.join(' == ');
  const maps = sides.map((side) => (path.length > 0 ? `${side}.orValue({})` : side));
  const below = held.keys.flatMap(([key, each]) => (each === false ? [] : unchanged(each, [...path, key])));
  const keyByKey = [...(held.others ? [othersUnchanged(held, maps, path)] : []), ...below];
  if (path.length === 0) return allOf(keyByKey);
  // A path may name a key where this kind has a list or a scalar, which is then held whole.
  return anyOf([sides.join(' == '), allOf([...maps.map((map) => `type(${map}) == map`), ...keyByKey])]);
}

function othersUnchanged({ others, keys }: LockedKeys, maps: readonly string[], path: readonly string[]): string {
  const terms = [maps.map((map) => `${map}[?k]`).join(' == '), `k in ${celLiteral(keys.map(([key]) => key))}`];
  // The record lists the keys that the template renders.
  const declared = `${recordOn('oldObject')}.find(${celLiteral(`"${path.at(-1)}":[{][^}]*`)})`;
  if (others === 'declared') terms.push(`!${declared}.contains('"' + k + '":"')`);
  return `[${maps.join(', ')}].all(side, side.all(k, ${anyOf(terms)}))`;
}

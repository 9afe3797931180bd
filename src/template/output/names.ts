import { groupKind, type KubeObject } from '../../api/object.ts';
import { storedType } from '../../api/stored-type.ts';
import type { NameField, NameOrigin, RenderOptions } from '../contract.ts';
import type { Origins } from './origins.ts';

const FIELDS: readonly NameField[] = ['namespace', 'name'];

/** What matters about where each object's name and namespace came from. Most objects have no entry. */
export function nameOriginsOf(
  objects: readonly KubeObject[],
  origins: Origins,
  secrets: readonly string[],
  { isGuarded }: RenderOptions,
): Map<KubeObject, NameOrigin> {
  const found = new Map<KubeObject, NameOrigin>();
  for (const [index, object] of objects.entries()) {
    const isForeign = (field: NameField, matters: (value: string) => boolean | undefined): boolean => {
      const value = object.metadata[field];
      return value !== undefined && matters(value) === true && !origins.isOwn(index, field, value);
    };
    const place = groupKind(storedType(object)) === 'Namespace' ? 'name' : 'namespace';
    const isSteered = isGuarded !== undefined && isForeign(place, isGuarded);
    const secret = FIELDS.filter((field) => isForeign(field, (value) => secrets.some((text) => value.includes(text))));
    if (isSteered || secret.length > 0) found.set(object, { isSteered, secret });
  }
  return found;
}

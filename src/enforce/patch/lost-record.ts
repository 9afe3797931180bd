import { isObject, type Json, type JsonObject, own } from '../../api/object.ts';
import { spelling } from '../compare/list-items.ts';
import type { Place } from '../compare/places.ts';
import { contentOf, type Live } from '../snapshot.ts';
import { patchMarker } from './record.ts';

/**
 * A config's marker without a record that can be trusted: someone has edited it, the object is a copy or was restored
 * from a backup, or the operator's key was lost.
 */
export interface LostRecord {
  readonly sources: number;
  /**
   * Whether it says that the patch added this list item. That much is believed, or a granted target would stay for
   * ever. A lie can only have an item that the config itself declares removed when the config withdraws it.
   */
  added(item: Place): boolean;
}

/** For an object of which no record is known. Undefined if it has no marker of this config either. */
export function lostRecordOn(live: Live, configKey: string): LostRecord | undefined {
  const marker = patchMarker(configKey);
  if (!live.metadata.includes(marker)) return undefined;
  try {
    const parts = listIn(JSON.parse(contentOf(live).metadata.annotations[marker] ?? ''), 'parts');
    const fields = parts.flatMap((part) => listIn(part, 'fields'));
    const added = new Set(fields.filter(({ had }) => !had).map(({ path }) => spelling(path)));
    return { sources: parts.length, added: (item) => added.has(spelling(item as Json)) };
  } catch {
    return { sources: 0, added: () => false };
  }
}

function listIn(value: Json | undefined, key: string): JsonObject[] {
  const list = isObject(value) ? own(value, key) : undefined;
  return Array.isArray(list) ? list.filter(isObject) : [];
}

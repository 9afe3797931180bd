import { PATCH_MARKER_PREFIX, PATCHED_LABEL } from '../../api/markers.ts';
import { isObject, type Json, own, sameJson } from '../../api/object.ts';
import type { PatchOperation } from '../../kube/client.ts';
import type { Difference } from '../compare/compare.ts';
import { toPointer } from '../compare/paths.ts';
import { valueAt } from '../compare/places.ts';
import { fitsAnnotations } from '../records/record.ts';
import { withAliases } from '../requests/aliases.ts';
import { unchangedSince } from '../requests/requests.ts';
import { type Content, contentOf, type Live } from '../snapshot.ts';
import { type Patcher, patchMarker, storedPatch } from './record.ts';

/** The content with this config's markers, or without them if it has no record any more. */
export function marked(content: Content, uid: string, config: Patcher, record: string | undefined): Content {
  const marker = patchMarker(config.key);
  const { [marker]: _label, [PATCHED_LABEL]: _common, ...labels } = content.metadata.labels;
  const isPatched = record !== undefined || Object.keys(labels).some((key) => key.startsWith(PATCH_MARKER_PREFIX));
  if (isPatched) labels[PATCHED_LABEL] = 'true';
  const { [marker]: before, ...annotations } = content.metadata.annotations;
  if (record === undefined) return { ...content, metadata: { ...content.metadata, labels, annotations } };
  // The seal that is there is used again, so that a command without the key finds no difference.
  const isThere = !config.seals.hasKey && storedPatch(content.metadata.annotations, uid, config)?.record === record;
  const withRecord = { ...annotations, [marker]: (isThere && before) || config.seals.seal(uid, record) };
  const markers = {
    labels: { ...labels, [marker]: 'true' },
    // A tenant who fills up the annotations must not be able to stop a repair.
    annotations: fitsAnnotations(withRecord) ? withRecord : annotations,
  };
  return { ...content, metadata: { ...content.metadata, ...markers } };
}

/** What must change to make the object this content. A list that differs is replaced whole. */
export function changesTo(live: Live, content: Content): Difference[] {
  return changes([], contentOf(live), content);
}

/** Changes everything in one step, and fails with a conflict if the object is no longer `live`. */
export function patchRequest(live: Live, content: Content): PatchOperation[] {
  const operations = withAliases(live, changesTo(live, content)).flatMap((change): PatchOperation[] => {
    const path = toPointer(change.path);
    if (change.kind === 'set') return [{ op: 'add', path, value: change.value }];
    // A custom resource may have no alias.
    const isAlias = change.path.at(-1) === 'serviceAccount';
    return isAlias && valueAt(contentOf(live), change.path.map(String)) === undefined ? [] : [{ op: 'remove', path }];
  });
  return [unchangedSince(live), ...operations];
}

function changes(path: readonly string[], from: Json | undefined, to: Json | undefined): Difference[] {
  // A snapshot has empty labels and annotations where the object has none, so an empty map is written whole.
  if (isObject(from) && isObject(to) && Object.keys(from).length > 0)
    return [...new Set([...Object.keys(from), ...Object.keys(to)])].flatMap((key) =>
      changes([...path, key], own(from, key), own(to, key)),
    );
  if (sameJson(from, to)) return [];
  const where = { path, place: path, found: from, ours: false, others: [] };
  return [to === undefined ? { kind: 'remove', ...where } : { kind: 'set', value: to, ...where }];
}

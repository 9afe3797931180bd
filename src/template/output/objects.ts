import { MARKER_PREFIX } from '../../api/markers.ts';
import { isObject, type Json, type JsonObject, type KubeObject } from '../../api/object.ts';
import { MAX_OBJECTS, TemplateError } from '../limits.ts';
import { ManifestError, type ManifestPath } from './manifest-error.ts';
import { withoutNulls } from './nulls.ts';

/** Whether this manifest is a copy of an object that the template looked up. */
export type IsCopy = (manifest: JsonObject, metadata: JsonObject) => boolean;

const SERVER_SET: ReadonlySet<string> = new Set([
  'uid',
  'resourceVersion',
  'managedFields',
  'creationTimestamp',
  'generation',
  'selfLink',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
]);

export function isServerSet([parent, field]: ManifestPath): boolean {
  return parent === 'metadata' && SERVER_SET.has(String(field));
}

/** The objects in these documents, which are not changed. A ManifestError's path starts with the document's index. */
export function objectsOf(documents: readonly Json[], isCopy: IsCopy): KubeObject[] {
  return manifestsOf(documents).map(({ value, path }) => {
    try {
      return objectOf(value, isCopy);
    } catch (error) {
      throw error instanceof ManifestError ? new ManifestError(error.message, [...path, ...error.path]) : error;
    }
  });
}

/** What is to become each object, with its path in the documents. */
export function manifestsOf(documents: readonly Json[]): { value: Json; path: ManifestPath }[] {
  const manifests: { value: Json; path: ManifestPath }[] = [];
  const collect = (value: Json, path: ManifestPath): void => {
    if (Array.isArray(value)) {
      for (let i = 0; i < value.length; i++) collect(value[i] ?? null, [...path, i]);
    } else if (isObject(value) && isList(value)) {
      collect(value.items ?? [], [...path, 'items']);
    } else if (manifests.push({ value, path }) > MAX_OBJECTS) {
      throw new TemplateError('limit', 'the output has more than the limit of 1,000 objects');
    }
  };
  for (let i = 0; i < documents.length; i++) collect(documents[i] ?? null, [i]);
  return manifests;
}

/** `kind: List`, or a typed list such as `PodList`. A custom kind may end in List too, but it has a name. */
export function isList({ kind, items, metadata }: JsonObject): boolean {
  if (kind === 'List') return true;
  return (
    typeof kind === 'string' && kind.endsWith('List') && items !== undefined && !(isObject(metadata) && metadata.name)
  );
}

function objectOf(manifest: Json, isCopy: IsCopy): KubeObject {
  if (!isObject(manifest)) throw new ManifestError(`expected an object, but found ${typeOf(manifest)}`, []);
  requireName(manifest.apiVersion, ['apiVersion']);
  requireName(manifest.kind, ['kind']);
  const metadata = manifest.metadata ?? {};
  if (!isObject(metadata)) throw new ManifestError(`metadata must be a map, not ${typeOf(metadata)}`, ['metadata']);
  requireName(metadata.name, ['metadata', 'name']);
  requireString(metadata.namespace ?? '', ['metadata', 'namespace']);

  const copied = metadata.ownerReferences !== undefined && isCopy(manifest, metadata);
  const object = withoutNulls(withoutForeignMetadata(manifest, metadata, copied)) as KubeObject;
  requireStrings(object.metadata.labels, ['metadata', 'labels']);
  requireStrings(object.metadata.annotations, ['metadata', 'annotations']);
  // The server's complaint would quote the value.
  if (object.kind === 'Secret' && object.apiVersion === 'v1') {
    requireStrings(object.data, ['data']);
    requireStrings(object.stringData, ['stringData']);
  }
  return object;
}

/** Whether a field of the metadata is not the template's to set. */
function isForeign(key: string, value: Json | undefined, copied: boolean): boolean {
  return SERVER_SET.has(key) || (key === 'ownerReferences' && copied) || (key === 'namespace' && value === '');
}

function ownPartOf(key: string, value: Json | undefined): Json | undefined {
  return key === 'labels' || key === 'annotations' ? withoutMarkers(value) : value;
}

function withoutForeignMetadata(manifest: JsonObject, metadata: JsonObject, copied: boolean): JsonObject {
  let kept = metadata;
  for (const key in metadata) {
    const value = metadata[key];
    const next = isForeign(key, value, copied) ? undefined : ownPartOf(key, value);
    if (next === value) continue;
    if (kept === metadata) kept = { ...metadata };
    if (next === undefined) delete kept[key];
    else kept[key] = next;
  }
  return kept === metadata ? manifest : { ...manifest, metadata: kept };
}

function withoutMarkers(map: Json | undefined): Json | undefined {
  if (!isObject(map) || !Object.keys(map).some((key) => key.startsWith(MARKER_PREFIX))) return map;
  const others = Object.entries(map).filter(([key]) => !key.startsWith(MARKER_PREFIX));
  return others.length === 0 ? undefined : Object.fromEntries(others);
}

function requireName(value: Json | undefined, path: ManifestPath): void {
  if ((value ?? '') === '') throw ManifestError.at(path, 'is missing or empty');
  requireString(value, path);
}

function requireString(value: Json | undefined, path: ManifestPath): void {
  if (typeof value !== 'string') throw ManifestError.at(path, `must be a string, not ${typeOf(value)}; quote it`);
}

function requireStrings(map: Json | undefined, path: ManifestPath): void {
  if (map === undefined) return;
  if (!isObject(map)) throw ManifestError.at(path, `must be a map, not ${typeOf(map)}`);
  for (const key in map) if (typeof map[key] !== 'string') requireString(map[key], [...path, key]);
}

function typeOf(value: Json | undefined): string {
  if (value === null || value === undefined) return 'null';
  if (Array.isArray(value)) return 'a list';
  return isObject(value) ? 'a map' : `a ${typeof value}`;
}

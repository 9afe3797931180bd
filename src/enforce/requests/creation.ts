import { groupKind, isObject, type Json, type KubeObject } from '../../api/object.ts';
import type { Path } from '../compare/paths.ts';
import { digest } from '../records/digest.ts';
import type { Content } from '../snapshot.ts';

// Objects are created by POST, which the server takes half again as fast as an apply. It then files our fields under an
// Update entry, together with its own defaults. So that entry cannot tell a default from a field that the template has
// dropped, and the record's digest of the declared fields says whether any can have been dropped.

/** Changes whenever a field is no longer declared. The record follows labels and annotations one by one instead. */
export function digestOfFields(content: Content): string {
  const { labels: _labels, annotations: _annotations, ...metadata } = content.metadata;
  return digest(fieldsIn({ ...content, metadata }));
}

function fieldsIn(value: Json | undefined): string {
  if (Array.isArray(value)) return fieldsInItems(value);
  if (!isObject(value)) return '';
  let text = '{';
  for (const key of Object.keys(value).sort()) text += `${key}:${fieldsIn(value[key])},`;
  return `${text}}`;
}

/** Items with different fields may trade them by trading keys, so such a list counts with all its values. */
function fieldsInItems(items: readonly Json[]): string {
  const shapes = new Set(items.map(fieldsIn));
  return shapes.size === 1 && items.every(isObject) ? `[${items.length}${[...shapes]}]` : JSON.stringify(items);
}

/** A POST owns these parts of a pod even when it leaves them empty, so what admission puts there looks like ours. */
export function isPostedEmpty(path: Path): boolean {
  const field = path.at(-1);
  if (field === 'securityContext') return path.at(-2) === 'spec';
  return field === 'resources' && (path.at(-3) === 'containers' || path.at(-3) === 'initContainers');
}

/** A POST has no name in its URL, so it cannot use a right to escalate one named role. */
const ROLES = /^(Cluster)?Role\.rbac\.authorization\.k8s\.io$/;
/** A POST of an object that exists is charged to the quota all the same, for some minutes. These cost the most. */
const COSTLY = new Set(['PersistentVolumeClaim', 'Pod', 'Service']);

/** A POST also takes two list items with one key, which no apply could then repair. */
export function needsApplyToCreate(object: KubeObject): boolean {
  const kind = groupKind(object);
  return ROLES.test(kind) || COSTLY.has(kind) || mayRepeatKeys(object);
}

function mayRepeatKeys(value: Json | undefined): boolean {
  if (!Array.isArray(value)) return isObject(value) && Object.values(value).some(mayRepeatKeys);
  const keys = value.flatMap((item) =>
    isObject(item) ? (item.containerPort ?? item.port ?? item.mountPath ?? item.name ?? item.ip ?? []) : [],
  );
  return new Set(keys).size < keys.length || value.some(mayRepeatKeys);
}

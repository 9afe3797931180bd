import { API_VERSION, CONFIG_KINDS, type ConfigKind } from '../api/kinds.ts';
import { groupOf, type TypeName } from '../api/object.ts';

export interface Resource extends TypeName {
  readonly plural: string;
  readonly namespaced: boolean;
  /** As discovery gives them. When absent, all are served. */
  readonly verbs?: readonly string[] | undefined;
}

export interface ObjectRef {
  readonly resource: Resource;
  readonly namespace?: string | undefined;
  readonly name: string;
}

export const NAMESPACES: Resource = { apiVersion: 'v1', kind: 'Namespace', plural: 'namespaces', namespaced: false };

export const CRDS: Resource = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  plural: 'customresourcedefinitions',
  namespaced: false,
};

export function configResource(kind: ConfigKind): Resource {
  return { apiVersion: API_VERSION, kind, plural: CONFIG_KINDS[kind].plural, namespaced: false };
}

export function crdName({ plural, apiVersion }: Resource): string {
  return `${plural}.${groupOf(apiVersion)}`;
}

export function describeRef({
  resource,
  namespace,
  name,
}: {
  resource: { kind: string };
  namespace?: string | undefined;
  name: string;
}): string {
  return `${resource.kind} ${namespace ? `${namespace}/` : ''}${name}`;
}

export function serves({ verbs }: Pick<Resource, 'verbs'>, verb: string): boolean {
  return verbs?.includes(verb) ?? true;
}

/** Selects one object in a list, for a reader that need not be allowed to get it. */
export function byName(name: string): string {
  return `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`;
}

export function isPathSegment(text: string): boolean {
  return text !== '' && text !== '.' && text !== '..' && !text.includes('/');
}

/** Names come from templates, so none may step out of its place in the URL. */
function segment(text: string): string {
  if (!isPathSegment(text)) throw new Error('a name or namespace cannot be empty, "." or "..", or hold a slash');
  return encodeURIComponent(text);
}

export function apiPath(apiVersion: string): string {
  return apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
}

export function collectionPath(resource: Resource, namespace?: string): string {
  const within = resource.namespaced && namespace ? `/namespaces/${segment(namespace)}` : '';
  return `${apiPath(resource.apiVersion)}${within}/${resource.plural}`;
}

export function objectPath({ resource, namespace, name }: ObjectRef): string {
  return `${collectionPath(resource, namespace)}/${segment(name)}`;
}

/** The API and the plural in a request's path, without the namespace and the name. */
export function kindInPath(path: string): string {
  const [, api = path, plural = ''] =
    /^(\/api\/v1|\/apis\/[^/]+\/[^/]+)(?:\/namespaces\/[^/]+)?(\/[^/]+)/.exec(path) ?? [];
  return api + plural;
}

/** Versions are decimal counters on every API server backed by etcd; where they are not, nothing counts as older. */
export function isOlder(version: string, than: string): boolean {
  return (
    /^\d+$/.test(version + than) && (version.length === than.length ? version < than : version.length < than.length)
  );
}

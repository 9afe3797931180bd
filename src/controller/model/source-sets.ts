import { type SourceKind, USER_API_VERSION } from '../../api/kinds.ts';
import { groupKind, type KubeObject, mayHaveCrd } from '../../api/object.ts';
import { storedType } from '../../api/stored-type.ts';
import { NAMESPACES, type Resource } from '../../kube/resource.ts';
import { STARTING } from './known.ts';
import type { Collection, SourceQuery, SourceSet } from './rows.ts';

export type FixedKind = Exclude<SourceKind, 'Object'>;

const userApi = (kind: string, plural: string): Resource => ({
  apiVersion: USER_API_VERSION,
  kind,
  plural,
  namespaced: false,
});

const RESOURCES: Readonly<Record<FixedKind, readonly [Resource, ...Resource[]]>> = {
  Namespace: [NAMESPACES],
  Group: [userApi('Group', 'groups')],
  User: [userApi('User', 'users'), userApi('Identity', 'identities')],
};

/** For an ObjectConfig whose spec is invalid. Nothing is watched for it. */
export const NO_SOURCES: SourceSet = setOf('Object', {
  ...collectionOf({ apiVersion: 'v1', kind: '', plural: '', namespaced: false }),
  watch: { synced: true, healthy: true, error: undefined },
});

export function fixedSet(kind: FixedKind): SourceSet {
  const [own, ...others] = RESOURCES[kind];
  return setOf(kind, collectionOf(own), ...others.map((resource) => collectionOf(resource)));
}

export function queriedSet(query: SourceQuery, namespaces: Collection): SourceSet {
  const guess = { ...query.type, plural: `${query.type.kind} objects`, namespaced: true };
  return setOf('Object', collectionOf(guess, query), ...(query.selectsNamespaces ? [namespaces] : []));
}

export function idOfQuery({ type, labelSelector, user, selectsNamespaces }: SourceQuery): string {
  return JSON.stringify([type.apiVersion, type.kind, labelSelector, user, selectsNamespaces]);
}

/** The UIDs of the CRDs under which the set was listed. Undefined before they have been read. */
export function crdsOf({ collections }: SourceSet): string | undefined {
  const uids = collections.map(({ resource, crd }) => (mayHaveCrd(resource) ? crd : ''));
  return uids.includes(undefined) ? undefined : uids.join();
}

/** The whole of one of the collection's objects. */
export function wholeOf(head: KubeObject, body: string | undefined): KubeObject {
  return body === undefined ? head : { ...head, ...JSON.parse(body) };
}

/** What a collection keeps in `objects`, and what in `bodies`. */
export function headAndBodyOf({ query }: Collection, object: KubeObject): [head: KubeObject, body?: string] {
  // managedFields are often most of the object, and of no use to a template.
  delete object.metadata.managedFields;
  if (!query) return [object];
  const { apiVersion, kind, metadata, ...rest } = object;
  return [{ apiVersion, kind, metadata }, JSON.stringify(rest)];
}

function setOf(kind: SourceKind, ...collections: SourceSet['collections']): SourceSet {
  return { kind, type: groupKind(storedType(collections[0].resource)), collections };
}

function collectionOf(resource: Resource, query?: SourceQuery): Collection {
  const id = query ? idOfQuery(query) : resource.kind;
  return { id, query, resource, objects: new Map(), bodies: new Map(), watch: STARTING, heardAt: 0, crd: undefined };
}

/** Kubernetes objects as plain JSON. `__proto__` and `constructor` are legal keys: use `own` and `put` on users' maps. */

export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json | undefined };
export type StringMap = Record<string, string>;

export type ManagedFieldsEntry = {
  manager?: string;
  operation?: string;
  apiVersion?: string;
  time?: string;
  subresource?: string;
  fieldsType?: string;
  fieldsV1?: JsonObject;
};

export type ObjectMeta = {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: StringMap;
  annotations?: StringMap;
  finalizers?: string[];
  ownerReferences?: JsonObject[];
  managedFields?: ManagedFieldsEntry[];
};

export type KubeObject = JsonObject & { apiVersion: string; kind: string; metadata: ObjectMeta };

export type TypeName = { apiVersion: string; kind: string };

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function own<T>(map: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  return map !== undefined && Object.hasOwn(map, key) ? map[key] : undefined;
}

export function put<T>(map: Record<string, T>, key: string, value: T): void {
  if (key === '__proto__')
    Object.defineProperty(map, key, { value, enumerable: true, writable: true, configurable: true });
  else map[key] = value;
}

/** Deep equality that is safe on maps with keys such as `valueOf`, where fast-deep-equal throws. */
export function sameJson(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => sameJson(item, b[i]));
  if (!isObject(a) || !isObject(b)) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => sameJson(a[key], own(b, key)));
}

/** Judged by the name of its group, since Kubernetes' own have no dot or end in `.k8s.io`. */
export function isCustomType({ apiVersion }: TypeName): boolean {
  const group = groupOf(apiVersion);
  return group.includes('.') && !group.endsWith('.k8s.io');
}

export function groupOf(apiVersion: string): string {
  const slash = apiVersion.indexOf('/');
  return slash < 0 ? '' : apiVersion.slice(0, slash);
}

/** `Kind.group`, or `Kind` in the core group: a type whatever its version. */
export function groupKind({ apiVersion, kind }: TypeName): string {
  const group = groupOf(apiVersion);
  return group === '' ? kind : `${kind}.${group}`;
}

/** A CRD's group has a dot in it. Asking about a built-in kind costs a request, so the commonest is left out too. */
export function mayHaveCrd({ apiVersion }: TypeName): boolean {
  const group = groupOf(apiVersion);
  return group.includes('.') && group !== 'rbac.authorization.k8s.io';
}

/** What makes two manifests the same object. */
export function identityOf(type: TypeName, namespace: string | undefined, name: string): string {
  return [groupKind(type), namespace ?? '', name].join('/');
}

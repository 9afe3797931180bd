import { hash } from 'node:crypto';
import type { KubeObject } from '../../../src/api/object.ts';
import type { ConfigStatus } from '../../../src/api/status.ts';

// The stored formats, spelt out again from the manual, so that the oracle would notice a change to the operator's.

export const MANAGED_LABEL = 'nco.redhatcop.redhat.io/managed';
export const RECORD_ANNOTATION = 'nco.redhatcop.redhat.io/record';
export const ORPHANED_ANNOTATION = 'nco.redhatcop.redhat.io/orphaned';
export const RETAINED_LABEL = 'nco.redhatcop.redhat.io/retained';
export const OPERATOR_NAMESPACE = 'nco';
/** The cluster's admission policy lets nobody create an object with this value. */
export const DENIED = 'denied';

const API_GROUPS: Readonly<Record<string, string>> = {
  Group: '.user.openshift.io',
  User: '.user.openshift.io',
  RoleBinding: '.rbac.authorization.k8s.io',
};

export type ConfigKind = 'NamespaceConfig' | 'GroupConfig' | 'UserConfig' | 'ObjectConfig';
export const CONFIG_KINDS: readonly ConfigKind[] = ['NamespaceConfig', 'GroupConfig', 'UserConfig', 'ObjectConfig'];

export type Guards = { delaySeconds?: number; maxPending?: number; keepOnDelete?: boolean };

/** The flags of `nco run`. */
export type Defaults = Guards & { deleteData?: boolean };

/** The label by which a tenant makes an object unhealthy. */
export const SICK = 'sick';

export type TemplateSpec = {
  name?: string;
  dependsOn?: string[];
  readyWhen?: string;
  objectTemplate: string;
  mode?: 'Enforce' | 'Exact' | 'CreateOnly' | 'Once' | 'Patch' | 'Audit';
  adopt?: boolean;
  deletionPolicy?: 'Delete' | 'Orphan';
  recreate?: boolean;
  protect?: boolean;
  excludedPaths?: string[];
};

export type ConfigSpec = {
  wait?: boolean;
  gatePods?: boolean;
  labelSelector: { matchExpressions: [{ key: string; operator: string }] };
  /** Each pattern is `*` and an ending. */
  nameSelector?: { exclude: string[] };
  source?: { apiVersion: string; kind: string };
  namespaceSelector?: { matchLabels: Record<string, string> };
  crossNamespace?: boolean;
  templates?: TemplateSpec[];
  prune?: Guards;
  suspend?: boolean;
  serviceAccount?: { namespace: string; name: string };
};

/** Any object of a simulated world. */
export type Stored = KubeObject & {
  spec?: ConfigSpec & { storageClassName?: string };
  status?: ConfigStatus;
  data?: Record<string, string>;
  immutable?: boolean;
  roleRef?: { name: string };
  subjects?: { name: string }[];
  users?: string[];
  user?: { name: string; uid: string };
};

export interface Marks {
  readonly config: string;
  readonly source: string;
  readonly shared?: readonly string[];
  /** When each former sharer stopped rendering it. */
  readonly left?: Readonly<Record<string, string>>;
  readonly unwantedSince?: string;
}

/** `Kind/namespace/name`, or `Kind/name`. */
export function keyOf(kind: string, namespace: string | undefined, name: string): string {
  return namespace ? `${kind}/${namespace}/${name}` : `${kind}/${name}`;
}

export function keyOfObject({ kind, metadata }: Stored): string {
  return keyOf(kind, metadata.namespace, metadata.name);
}

/** `<Kind>[.<group>]/<namespace>/<name>`, as the operator's formats name the object with this key. */
export function identityOf(key: string): string {
  const [kind = '', ...rest] = key.split('/');
  return `${kind}${API_GROUPS[kind] ?? ''}/${rest.length > 1 ? '' : '/'}${rest.join('/')}`;
}

export function digest(text: string): string {
  return hash('sha256', text, 'base64url').slice(0, 8);
}

/** As a record names a source: `namespace/name`, or the name. */
export function sourceKeyOf({ namespace, name }: { namespace?: string; name: string }): string {
  return namespace ? `${namespace}/${name}` : name;
}

export function isConfig({ kind }: Stored): boolean {
  return CONFIG_KINDS.includes(kind as ConfigKind);
}

export function valueIn(object: Stored): string | undefined {
  return object.data?.value ?? object.roleRef?.name ?? object.users?.join() ?? object.spec?.storageClassName;
}

export function isMadeByCluster({ kind, metadata }: Stored): boolean {
  return kind === 'ServiceAccount' && metadata.name === 'default';
}

/** The record of an object that carries both markers. */
export function marksOf({ metadata }: Stored): Marks | undefined {
  const record = metadata.labels?.[MANAGED_LABEL] && metadata.annotations?.[RECORD_ANNOTATION];
  return record ? JSON.parse(record) : undefined;
}

export function isRetained({ metadata }: Stored): boolean {
  return metadata.labels?.[RETAINED_LABEL] === 'true';
}

/** All of the object but what the operator notes on it, and what the server keeps up to date. */
export function withoutMarkers({ metadata, ...content }: Stored): unknown {
  const markers = [MANAGED_LABEL, RETAINED_LABEL, RECORD_ANNOTATION];
  const others = (map = {}): unknown => Object.entries(map).filter(([key]) => !markers.includes(key));
  return [content, others(metadata.labels), others(metadata.annotations), metadata.finalizers];
}

import { readdirSync, readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { OPERATOR_NAMESPACE, type Stored } from './objects.ts';

const UNREAD =
  /^(description|additionalPrinterColumns|pattern|format|required|minimum|m..Length|x-kubernetes-validations)$/;

/** Neither the model nor the operator reads these. They are most of a CRD's text, which each replica fetches as it starts. */
function withoutUnread(key: unknown, value: unknown): unknown {
  // A field of the same name has a schema for its value.
  const isKeyword = typeof value !== 'object' || Array.isArray(value);
  return isKeyword && UNREAD.test(String(key)) ? undefined : value;
}

/** The project's own CRDs, read from the working directory. */
export const CRDS: readonly Stored[] = ['crds', 'config/user-api']
  .flatMap((folder) =>
    readdirSync(folder).map((file) => parse(readFileSync(`${folder}/${file}`, 'utf8'), withoutUnread)),
  )
  .filter(({ kind }) => kind === 'CustomResourceDefinition');

/** What every simulated cluster starts with. */
export const INSTALLATION: readonly Stored[] = [
  ...CRDS,
  ...['default', 'platform', OPERATOR_NAMESPACE].map((name) => ({
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name },
  })),
  { apiVersion: 'v1', kind: 'Secret', metadata: { namespace: 'default', name: 'token' }, data: { token: 'keys' } },
];

const API_VERSIONS: Readonly<Record<string, string>> = {
  Namespace: 'v1',
  ConfigMap: 'v1',
  Secret: 'v1',
  ServiceAccount: 'v1',
  PersistentVolumeClaim: 'v1',
  RoleBinding: 'rbac.authorization.k8s.io/v1',
  CustomResourceDefinition: 'apiextensions.k8s.io/v1',
  Group: 'user.openshift.io/v1',
  User: 'user.openshift.io/v1',
  Identity: 'user.openshift.io/v1',
  NamespaceConfig: 'redhatcop.redhat.io/v1alpha1',
  GroupConfig: 'redhatcop.redhat.io/v1alpha1',
  UserConfig: 'redhatcop.redhat.io/v1alpha1',
  ObjectConfig: 'redhatcop.redhat.io/v1alpha1',
};

export const KINDS = Object.keys(API_VERSIONS);

export function apiVersionOf(kind: string): string {
  return API_VERSIONS[kind] ?? '';
}

export function pluralOf(kind: string): string {
  return `${kind.toLowerCase().replace(/y$/, 'ie')}s`;
}

export function crdKeyOf(kind: string): string {
  return `CustomResourceDefinition/${pluralOf(kind)}.${apiVersionOf(kind).split('/')[0]}`;
}

export function collectionOf({ apiVersion, kind, metadata: { namespace } }: Stored): string {
  const api = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
  return `${api}${namespace ? `/namespaces/${namespace}` : ''}/${pluralOf(kind)}`;
}

import type { KubeObject, TypeName } from '../../api/object.ts';
import { groupKind, isCustomType, own } from '../../api/object.ts';
import type { Policy } from '../policy.ts';
import type { ObjectRecord } from '../records/record.ts';
import type { Live } from '../snapshot.ts';
import { isBinding } from './access.ts';
import { assumedDataKeys, hasDataKeys, keysWithData } from './data-keys.ts';

// Which objects hold data, that is, anything that no template could bring back.

const VOLUMES = /^(PersistentVolume(Claim)?|Volume(Group)?Snapshot(Content)?\.(group)?snapshot\.storage\.k8s\.io)$/;

const MADE_BY_CLUSTER: Readonly<Record<string, readonly string[]>> = {
  ServiceAccount: ['default', 'builder', 'deployer'],
  ConfigMap: ['kube-root-ca.crt', 'openshift-service-ca.crt'],
};
const OPENSHIFT_BINDINGS = ['system:image-pullers', 'system:image-builders', 'system:deployers'];
/** The cluster ends a generated name with five of these characters. */
const ACCOUNT_SECRET = /^(\w+)-(?:token|dockercfg)-[bcdfghj-np-tv-xz24-9]{5}$/;
const ACCOUNT_ANNOTATIONS = [
  'kubernetes.io/service-account.name',
  'openshift.io/internal-registry-auth-token.service-account',
];

/** Where to look for what the deletion of an object takes with it. */
export type DeletionScope = 'namespace' | 'instances' | 'dependents';

export function alwaysHoldsData(groupKind: string): boolean {
  return VOLUMES.test(groupKind);
}

/** Undefined for a kind whose deletion takes no data with it but its own. */
export function scopeOfDeletion(type: TypeName): DeletionScope | undefined {
  const kind = groupKind(type);
  if (kind === 'Namespace') return 'namespace';
  if (kind === 'CustomResourceDefinition.apiextensions.k8s.io') return 'instances';
  return isCustomType(type) || kind === 'StatefulSet.apps' ? 'dependents' : undefined;
}

/** The data in a managed object itself, as a phrase for the status. Without `live`, any open key may hold some. */
export function dataIn(
  groupKind: string,
  live: Live | undefined,
  record: Pick<ObjectRecord, 'data' | 'text'>,
  templates: readonly { readonly policy: Policy }[],
): string | undefined {
  if (alwaysHoldsData(groupKind)) return 'stored data';
  if (!hasDataKeys(groupKind)) return undefined;
  const keys =
    record.data ?? assumedDataKeys(templates.find(({ policy }) => policy.textDigest === record.text)?.policy);
  const [key] = live ? keysWithData(live, keys) : (keys.open ?? []);
  return key && `the key ${key}, which no template could bring back`;
}

/** The cluster puts these in every namespace. They count as adopted, whoever won the race to create them. */
export function isMadeByCluster(groupKind: string, name: string): boolean {
  return own(MADE_BY_CLUSTER, groupKind)?.includes(name) ?? false;
}

/** Whether Kubernetes, OpenShift or OLM would put this into a new namespace too. */
export function isInEveryNamespace(object: KubeObject): boolean {
  const { name, labels = {}, annotations = {} } = object.metadata;
  const kind = groupKind(object);
  if (isBinding(kind)) return OPENSHIFT_BINDINGS.includes(name);
  if (kind === 'Secret') {
    // A token that a person asked for has the same annotation, and whatever uses it would be locked out.
    const [, account = ''] = ACCOUNT_SECRET.exec(name) ?? [];
    return (
      isMadeByCluster('ServiceAccount', account) && ACCOUNT_ANNOTATIONS.some((key) => annotations[key] === account)
    );
  }
  if (kind === 'ClusterServiceVersion.operators.coreos.com') return 'olm.copiedFrom' in labels;
  return isMadeByCluster(kind, name);
}

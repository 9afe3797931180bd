import { groupKind, isObject, type Json, type KubeObject, own, sameJson } from '../../api/object.ts';

const CLAIM = 'spec.accessModes spec.storageClassName spec.volumeMode spec.selector';

/** The fields that templates commonly set, and that the server refuses to change. */
const IMMUTABLE_FIELDS: Readonly<Record<string, string>> = {
  'RoleBinding.rbac.authorization.k8s.io': 'roleRef',
  'ClusterRoleBinding.rbac.authorization.k8s.io': 'roleRef',
  Secret: 'type',
  Service: 'spec.clusterIP',
  ResourceQuota: 'spec.scopes',
  PersistentVolumeClaim: CLAIM,
  'Deployment.apps': 'spec.selector',
  'DaemonSet.apps': 'spec.selector',
  'StatefulSet.apps': 'spec.selector spec.serviceName spec.podManagementPolicy',
  'Job.batch': 'spec.template spec.completionMode',
  'PriorityClass.scheduling.k8s.io': 'value',
  'StorageClass.storage.k8s.io': 'provisioner parameters reclaimPolicy volumeBindingMode',
};

/** The first field that this update would change and may not. */
export function immutableChange(before: KubeObject, after: KubeObject): string | undefined {
  const kind = groupKind(before);
  const isFrozen = before.immutable === true && (kind === 'Secret' || kind === 'ConfigMap');
  const fields = [
    ...(own(IMMUTABLE_FIELDS, kind)?.split(' ') ?? []),
    ...(isFrozen ? ['immutable', 'data', 'binaryData'] : []),
  ];
  return fields.find((field) => !sameJson(valueAt(before, field), valueAt(after, field)));
}

function valueAt(object: KubeObject, field: string): Json | undefined {
  return field.split('.').reduce<Json | undefined>((value, key) => (isObject(value) ? value[key] : undefined), object);
}

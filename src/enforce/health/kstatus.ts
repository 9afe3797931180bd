import { groupKind, type KubeObject } from '../../api/object.ts';
import { conditionIn, describeCondition, type Observed, observedOf } from './fields.ts';
import { HEALTHY, type Health, progressing, unhealthy } from './health.ts';
import {
  daemonSetHealth,
  deploymentHealth,
  jobHealth,
  podHealth,
  replicaSetHealth,
  statefulSetHealth,
} from './workloads.ts';

export const BEING_DELETED = progressing('it is being deleted');
export const BEHIND = progressing('its controller has not seen the latest change yet');

const BY_KIND: ReadonlyMap<string, (object: Observed) => Health> = new Map([
  ['Deployment.apps', deploymentHealth],
  ['StatefulSet.apps', statefulSetHealth],
  ['DaemonSet.apps', daemonSetHealth],
  ['ReplicaSet.apps', replicaSetHealth],
  ['Job.batch', jobHealth],
  ['Pod', podHealth],
  ['PersistentVolumeClaim', volumeClaimHealth],
  ['Service', serviceHealth],
  ['CustomResourceDefinition.apiextensions.k8s.io', crdHealth],
  ['PodDisruptionBudget.policy', (): Health => HEALTHY],
]);

/**
 * The verdict of kstatus, the convention that Flux and Helm wait by. An object that reports nothing, such as a quota or
 * a policy, is healthy once it exists.
 */
export function kstatusOf(object: KubeObject): Health {
  if (object.metadata.deletionTimestamp) return BEING_DELETED;
  const ofKind = BY_KIND.get(groupKind(object));
  if (!ofKind && object.status === undefined) return HEALTHY;
  const observed = observedOf(object);
  return ofAnyKind(observed) ?? (ofKind ?? byReadyCondition)(observed);
}

function ofAnyKind({
  metadata: { generation },
  status: { observedGeneration },
  conditions,
}: Observed): Health | undefined {
  if (generation !== undefined && typeof observedGeneration === 'number' && observedGeneration !== generation)
    return BEHIND;
  const trouble = conditions.find(
    ({ type, status }) => status === 'True' && (type === 'Reconciling' || type === 'Stalled'),
  );
  return trouble && (trouble.type === 'Stalled' ? unhealthy : progressing)(describeCondition(trouble));
}

function byReadyCondition(object: Observed): Health {
  const ready = conditionIn(object, 'Ready');
  return ready?.status === 'False' || ready?.status === 'Unknown' ? progressing(describeCondition(ready)) : HEALTHY;
}

function volumeClaimHealth({ status }: Observed): Health {
  return status.phase === 'Bound' ? HEALTHY : progressing('it is not bound to a volume');
}

function serviceHealth({ spec }: Observed): Health {
  return spec.type === 'LoadBalancer' && !spec.clusterIP ? progressing('it has no cluster IP') : HEALTHY;
}

function crdHealth({ conditions }: Observed): Health {
  const verdict = conditions.find(({ type, status, reason }) =>
    type === 'Established'
      ? status === 'True' || (status === 'False' && reason !== 'Installing')
      : type === 'NamesAccepted' && status === 'False',
  );
  if (!verdict) return progressing('it is not established yet');
  return verdict.status === 'True' ? HEALTHY : unhealthy(describeCondition(verdict));
}

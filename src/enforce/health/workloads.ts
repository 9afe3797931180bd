import type { Json } from '../../api/object.ts';
import { conditionIn, countIn, describeCondition, mapIn, mapsIn, type Observed } from './fields.ts';
import { HEALTHY, type Health, progressing, unhealthy } from './health.ts';

const NOT_SEEN = progressing('its controller has not reported on it yet');
const NOT_READY = progressing('not all of its pods are up to date and ready');
const NOT_AVAILABLE = progressing('it is not available yet');
/** The Deployment controller takes this value of `progressDeadlineSeconds` for none. */
const NO_DEADLINE = 2 ** 31 - 1;
/** For this long, a Pod that fits on no node may still be waiting for one to come. */
const SCHEDULING_MS = 15_000;

function allReach(wanted: number, ...counts: readonly (Json | undefined)[]): boolean {
  return counts.every((count) => countIn(count) >= wanted);
}

export function deploymentHealth(object: Observed): Health {
  const { spec, status } = object;
  const progress = conditionIn(object, 'Progressing');
  if (progress?.reason === 'ProgressDeadlineExceeded') return unhealthy('it has exceeded its progress deadline');
  const wanted = countIn(spec.replicas, 1);
  const hasItsPods =
    countIn(status.replicas) === wanted &&
    allReach(wanted, status.updatedReplicas, status.readyReplicas) &&
    allReach(countIn(status.updatedReplicas), status.availableReplicas);
  if (!hasItsPods) return NOT_READY;
  const hasRolledOut =
    countIn(spec.progressDeadlineSeconds, NO_DEADLINE) === NO_DEADLINE ||
    (progress?.status === 'True' && progress.reason === 'NewReplicaSetAvailable');
  return hasRolledOut && conditionIn(object, 'Available', 'True') ? HEALTHY : NOT_AVAILABLE;
}

export function statefulSetHealth({ spec, status }: Observed): Health {
  const strategy = mapIn(spec.updateStrategy);
  // Its pods change only when someone deletes them, so there is nothing to wait for.
  if (strategy.type === 'OnDelete') return HEALTHY;
  const wanted = countIn(spec.replicas, 1);
  const { partition } = mapIn(strategy.rollingUpdate);
  const isUpdated =
    typeof partition === 'number'
      ? allReach(wanted - partition, status.updatedReplicas)
      : allReach(wanted, status.currentReplicas) && (status.currentRevision ?? '') === (status.updateRevision ?? '');
  const hasItsPods = countIn(status.replicas) === wanted && allReach(wanted, status.readyReplicas);
  return isUpdated && hasItsPods ? HEALTHY : NOT_READY;
}

export function daemonSetHealth({ metadata, status }: Observed): Health {
  const wanted = status.desiredNumberScheduled;
  if (metadata.generation === undefined || status.observedGeneration === undefined || typeof wanted !== 'number')
    return NOT_SEEN;
  const counts = [status.currentNumberScheduled, status.updatedNumberScheduled, status.numberAvailable];
  return allReach(wanted, status.numberReady, ...counts) ? HEALTHY : NOT_READY;
}

export function replicaSetHealth(object: Observed): Health {
  const { spec, status } = object;
  const failure = conditionIn(object, 'ReplicaFailure', 'True');
  if (failure) return progressing(describeCondition(failure));
  const wanted = countIn(spec.replicas, 1);
  const hasItsPods = allReach(wanted, status.fullyLabeledReplicas, status.availableReplicas, status.readyReplicas);
  return hasItsPods && countIn(status.replicas) <= wanted ? HEALTHY : NOT_READY;
}

/** One that is running is healthy. To wait for its end takes `readyWhen`. */
export function jobHealth({ spec, status, conditions }: Observed): Health {
  const ends: readonly unknown[] = ['Complete', 'Failed', ...(spec.suspend === true ? ['Suspended'] : [])];
  const end = conditions.find((each) => each.status === 'True' && ends.includes(each.type));
  if (end?.type === 'Failed') return unhealthy(describeCondition(end));
  return end || status.startTime ? HEALTHY : NOT_SEEN;
}

/** One that has ended is healthy however it ended, as in kstatus. */
export function podHealth(object: Observed): Health {
  const { phase, containerStatuses } = object.status;
  if (phase === 'Succeeded' || phase === 'Failed') return HEALTHY;
  if (phase !== 'Running') return pendingPodHealth(object);
  if (conditionIn(object, 'Ready', 'True')) return HEALTHY;
  const crashes = mapsIn(containerStatuses).some(
    ({ state }) => mapIn(mapIn(state).waiting).reason === 'CrashLoopBackOff',
  );
  return crashes ? unhealthy('a container keeps crashing') : progressing('it runs, but is not ready');
}

function pendingPodHealth(object: Observed): Health {
  const fitsNowhere =
    object.status.phase === 'Pending' && conditionIn(object, 'PodScheduled', 'False')?.reason === 'Unschedulable';
  if (!fitsNowhere) return progressing('it is not running');
  const created = Date.parse(object.metadata.creationTimestamp ?? '') || 0;
  return { state: 'progressing', message: 'no node can take it', failsAt: created + SCHEDULING_MS };
}

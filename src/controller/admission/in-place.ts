import { isCustomType } from '../../api/object.ts';
import { matchesLive } from '../decide/apply/holder.ts';
import { WAITING } from '../decide/dependencies.ts';
import { isWritten, TARGET_MISSING } from '../model/outcome.ts';
import { recordedConfigs } from '../model/recorded.ts';
import { type Claim, type Pair, writes } from '../model/rows.ts';

/** `undecided` ends by itself in a moment. */
export type Placement = 'inPlace' | 'undecided' | 'lacking';

/** These become healthy only through a Pod. What waits for one comes after the gate, or each would wait for the other. */
const NEEDS_PODS = new Set([
  'Pod',
  'Job',
  'Deployment',
  'DeploymentConfig',
  'StatefulSet',
  'DaemonSet',
  'ReplicaSet',
  'ReplicationController',
  'PersistentVolumeClaim',
]);

const REFUSALS = new Set(['Forbidden', 'WriteFailed', 'Invalid', 'Immutable']);

/** Whether all that a config renders for one namespace is there, so that its gate may open. */
export function placementOf(pair: Pair): Placement {
  const { rendering, failing } = pair.config;
  if (rendering.has(pair)) return 'undecided';
  if (failing.has(pair)) return pair.trouble?.errors.length && pair.trouble.transient ? 'undecided' : 'lacking';
  const workloads = pair.claims.filter(mayNeedPod).flatMap(({ policy }) => policy.name ?? []);
  const followsWorkload = ({ policy, outcome }: Claim): boolean =>
    outcome.reason === WAITING && workloads.some((name) => policy.after.has(name));
  // Another config's gate may refuse a Pod of this one, and be waiting for a Pod of its own.
  const comesLater = (claim: Claim): boolean => claim.entry.kind.type === 'Pod' || followsWorkload(claim);
  const missing = pair.claims.filter((claim) => !isInPlace(claim) && !comesLater(claim));
  if (missing.length === 0) return 'inPlace';
  return missing.some(isUndecided) ? 'undecided' : 'lacking';
}

/** A custom resource may need one too, unless it is healthy just by existing. */
function mayNeedPod({ entry: { kind, live }, policy }: Claim): boolean {
  if (NEEDS_PODS.has(kind.resource.kind)) return true;
  return isCustomType(kind.resource) && (policy.readyWhen !== undefined || live?.health.state !== 'healthy');
}

function isInPlace(claim: Claim): boolean {
  const { outcome } = claim;
  // It has been in place, and only a later write has yet to happen.
  if (outcome.state === 'paused' || outcome.transient) return isOwnedBy(claim) || lacksOnlyMetadata(claim);
  // A refusal can last, and a tenant can bring one about. So the record does not count, but only the object.
  if (REFUSALS.has(outcome.reason)) return lacksOnlyMetadata(claim);
  return !writes(claim) || isWritten(outcome) || outcome === TARGET_MISSING;
}

function isOwnedBy({ entry, pair }: Claim): boolean {
  return entry.live !== undefined && recordedConfigs(entry).includes(pair.config.key);
}

function lacksOnlyMetadata(claim: Claim): boolean {
  const { entry } = claim;
  return entry.live !== undefined && entry.record !== undefined && matchesLive(entry, claim, entry.record);
}

function isUndecided({ outcome, entry }: Claim): boolean {
  return (
    outcome.state === 'queued' || [...entry.kind.watches.values()].some(({ synced }) => !synced && outcome.transient)
  );
}

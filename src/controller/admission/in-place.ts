import { isCustomType } from '../../api/object.ts';
import { matchesLive } from '../decide/apply/holder.ts';
import { WAITING } from '../decide/dependencies.ts';
import { isWritten, TARGET_MISSING } from '../model/outcome.ts';
import { awaitsServer } from '../model/pairs.ts';
import { type Claim, type Pair, writes } from '../model/rows.ts';
import { listsPolicy } from './kept-policy.ts';
import { policyName } from './policy.ts';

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
  if (failing.has(pair)) return awaitsServer(pair) ? 'undecided' : 'lacking';
  const workloads = pair.claims.filter(mayNeedPod).flatMap(({ policy }) => policy.name ?? []);
  const followsWorkload = ({ policy, outcome }: Claim): boolean =>
    outcome.reason === WAITING && workloads.some((name) => policy.after.has(name));
  // Another config's gate may refuse a Pod of this one, and be waiting for a Pod of its own.
  const comesLater = (claim: Claim): boolean => claim.entry.kind.type === 'Pod' || followsWorkload(claim);
  // A new gate spares a namespace that has been running. One that is in force opens for nothing less than the objects
  // as they are wanted, since a tenant can replay a record or bring a refusal about.
  const isSpared = (claim: Claim): boolean =>
    !listsPolicy(pair.config, policyName('gate', pair.config.key)) && wasInPlace(claim);
  const missing = pair.claims.filter((claim) => !isInPlace(claim) && !isSpared(claim) && !comesLater(claim));
  if (missing.length === 0) return 'inPlace';
  return missing.some(isUndecided) ? 'undecided' : 'lacking';
}

/** A custom resource may need one too, unless it is healthy just by existing. */
function mayNeedPod({ entry: { kind, live }, policy }: Claim): boolean {
  if (NEEDS_PODS.has(kind.resource.kind)) return true;
  return isCustomType(kind.resource) && (policy.readyWhen !== undefined || live?.health.state !== 'healthy');
}

function isInPlace(claim: Claim): boolean {
  return !writes(claim) || isWritten(claim.outcome) || claim.outcome === TARGET_MISSING;
}

/** The object is there, and only a later write has yet to happen. */
function wasInPlace(claim: Claim): boolean {
  const { entry, outcome, pair } = claim;
  const { live, record } = entry;
  if (!live || !record || !(outcome.state === 'paused' || outcome.transient || REFUSALS.has(outcome.reason)))
    return false;
  return record.config === pair.config.key || matchesLive(entry, claim, record);
}

function isUndecided({ outcome, entry }: Claim): boolean {
  return (
    outcome.state === 'queued' || [...entry.kind.watches.values()].some(({ synced }) => !synced && outcome.transient)
  );
}

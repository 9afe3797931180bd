import { tokenOf } from '../world/interventions.ts';
import { isRetained, keyOfObject, marksOf, type Stored } from '../world/objects.ts';
import type { Prune } from './deletes.ts';
import { claimThatKeeps, type Evidence, isBeyondSearch } from './evidence.ts';
import type { ConfigFacts } from './wants.ts';

// What `prune.delaySeconds` and `prune.maxPending` promise.

/** An approval lifts the delay and the limit for one object, during one spell of being unwanted. */
export function isApproved(config: ConfigFacts, object: Stored): boolean {
  return config.approved.length > 0 && config.approved.includes(tokenOf(object, marksOf(object)?.unwantedSince));
}

/** The delay cannot have begun before the object was first unwanted, since the operator last wrote it as wanted. */
export function isEarly(prune: Prune): boolean {
  const { config, history, wantedAt, object, now } = prune;
  if (config.deleting || isApproved(config, object)) return false;
  const unwanted = history.since(wantedAt).find((moment) => !claimThatKeeps(prune, object, moment));
  return now < Math.max(wantedAt, unwanted?.at ?? now) + config.delayMs;
}

export function isOverLimit(prune: Prune): boolean {
  const { config, key, windowStart, object } = prune;
  if (isApproved(config, object)) return false;
  return surelyWaiting(prune, config, windowStart).filter((other) => other !== key).length >= config.maxPending;
}

/** Sources come back one by one, so when enough have to lift a block, the rest get the whole delay to follow. */
export function isJustUnblocked({ config, blockedAt, now, object }: Prune): boolean {
  return !isApproved(config, object) && now < (blockedAt(config.version) ?? Number.NEGATIVE_INFINITY) + config.delayMs;
}

/** The versions of the configs that are over their limit and whose status says so. */
export function blockedConfigs(evidence: Evidence, now: number): string[] {
  const isBlocked = (config: ConfigFacts): boolean => {
    const { metadata, status } = evidence.cluster.get(config.key) ?? {};
    const saysSo = status?.conditions?.some(({ reason }) => reason === 'PruneBlocked');
    if (!saysSo || status?.observedGeneration !== metadata?.generation) return false;
    return surelyWaiting(evidence, config, now).length > config.maxPending;
  };
  return [...evidence.history.present.configs.values()].filter(isBlocked).map(({ version }) => version);
}

/** The objects that the operator had itself marked as waiting by this time, and that nothing has wanted since. */
function surelyWaiting(evidence: Evidence, config: ConfigFacts, time: number): string[] {
  const { cluster, history, origins } = evidence;
  if (config.deleting || config.templates.some(({ mode }) => mode === 'Audit')) return [];
  const isInUnwanted = ({ metadata }: Stored): boolean => {
    const key = `Namespace/${metadata.namespace}`;
    return history.pastClaims(key).length > 0 && history.since(time).some(({ claims }) => !claims.has(key));
  };
  const waits = (object: Stored): boolean => {
    const marks = marksOf(object);
    if (marks?.config !== config.key || !marks.unwantedSince || origins.of(object).doubtful) return false;
    const since = cluster.timeOf(marks.unwantedSince);
    const isSpared =
      config.failing.includes(marks.source) ||
      marks.shared ||
      isBeyondSearch(evidence, config, history.pastClaims(keyOfObject(object))) ||
      isRetained(object) ||
      (object.kind !== 'RoleBinding' && isInUnwanted(object)) ||
      object.kind === 'Namespace' ||
      isApproved(config, object);
    const isWanted = history.since(since).some(({ claims }) => claims.has(keyOfObject(object)));
    const isGoing = object.metadata.deletionTimestamp || cluster.isNamespaceGoing(object);
    return since < time && !isSpared && !isWanted && !isGoing;
  };
  return cluster.everything().filter(waits).map(keyOfObject);
}

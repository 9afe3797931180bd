import {
  isRetained,
  keyOfObject,
  type Marks,
  marksOf,
  OPERATOR_NAMESPACE,
  type Stored,
  valueIn,
} from '../world/objects.ts';
import type { Part } from '../world/patches.ts';
import { isRemembered, isStarted, replacedIn } from '../world/store.ts';
import { isBarred } from './adoption.ts';
import { mayHoldData } from './data.ts';
import { type Evidence, isUnknownTo } from './evidence.ts';
import { isApproved } from './limits.ts';
import type { Oracle } from './oracle.ts';
import { isDependency, mayWait } from './order.ts';
import { isRecordSound } from './patches.ts';
import { leftoverParts, unpatched } from './patches-at-rest.ts';
import { type Claim, type ConfigFacts, isPatch, isTroubled, neverUpdates } from './wants.ts';

/** What is still not as it should be in a cluster that has come to rest. */
export function divergences(oracle: Oracle): string[] {
  const { cluster, history } = oracle;
  const { claims, configs } = history.present;
  return [
    ...[...configs.values()]
      .filter((config) => config.deleting && !awaitsRival(oracle, config))
      .map(({ key }) => `${key} does not go`),
    ...[...claims].flatMap(([key, rivals]) => worded(key, shortfall(oracle, key, rivals))),
    ...leftovers(oracle).flatMap((object) =>
      worded(keyOfObject(object), mayStay(oracle, object) ? '' : 'is not pruned'),
    ),
    ...unpatched(oracle),
    ...leftoverParts(oracle).flatMap((part) =>
      worded(
        keyOfObject(part.object),
        partMayStay(oracle, part.object, part) ? '' : `keeps the patch of ${part.config}`,
      ),
    ),
    ...cluster
      .within(OPERATOR_NAMESPACE)
      .flatMap((secret) => worded(keyOfObject(secret), isLeftBehind(oracle, secret) ? 'is left behind' : '')),
  ];
}

/** Objects that carry the operator's markers, but that nothing renders. */
export function leftovers({ cluster, history, origins }: Evidence): Stored[] {
  const isLeftOver = (object: Stored): boolean =>
    origins.of(object).managed && !history.present.claims.has(keyOfObject(object));
  return cluster.everything().filter(isLeftOver);
}

/** In mode Once, its object has been there, and need not be any more. */
export function isSpent({ cluster, history, origins, madeOnce }: Evidence, claim: Claim): boolean {
  if (claim.template.mode !== 'Once' || !origins.existed.has(claim.key) || madeOnce.wasPruned(claim.key)) return false;
  // A running operator still remembers what it made before a restore.
  return history.wasRestored || isRemembered(cluster, claim);
}

export function isInPlace(evidence: Evidence, claim: Claim): boolean {
  const object = evidence.cluster.get(claim.key);
  if (!object) return isSpent(evidence, claim);
  return neverUpdates(claim) || claim.value === undefined || claim.value === valueIn(object);
}

/** Whether the claim may have to yield: to a rival, to a config in trouble that held the object, or to a missing lookup. */
export function mayYield(evidence: Evidence, claim: Claim): boolean {
  const { history } = evidence;
  if (isBarred(evidence, claim) || mayWait(evidence, claim)) return true;
  const { claims, configs } = history.present;
  const differs = ({ value, shape }: Claim): boolean =>
    value !== claim.value ||
    (['seeded', 'immutable', 'copied'] as const).some((trait) => shape[trait] !== claim.shape[trait]);
  const isAbsentHolder = (past: Claim): boolean =>
    (past.config !== claim.config || past.source !== claim.source) && isTroubled(configs.get(past.config));
  const lacksLookup = claim.shape.lookup === 'copy' && claim.value === undefined;
  return (
    lacksLookup || (claims.get(claim.key) ?? []).some(differs) || history.pastClaims(claim.key).some(isAbsentHolder)
  );
}

export function isFrozen({ cluster }: Evidence, { key, shape, template }: Claim): boolean {
  if (shape.kind === 'PersistentVolumeClaim') return cluster.get(key) !== undefined;
  return cluster.get(key)?.immutable === true && shape.immutable === true && !template.recreate;
}

function worded(key: string, problem: string | undefined): string[] {
  return problem ? [`${key} ${problem}`] : [];
}

function shortfall(evidence: Evidence, key: string, claims: readonly Claim[]): string | undefined {
  const { cluster, history } = evidence;
  const { configs } = history.present;
  const writers = claims.filter(
    (claim) => !configs.get(claim.config)?.suspended && !isBarred(evidence, claim) && !mayWait(evidence, claim),
  );
  const namespace = writers[0]?.namespace;
  if (namespace === undefined || (namespace && !cluster.get(`Namespace/${namespace}`))) return undefined;
  if (writers.some(({ shape, value }) => shape.lookup === 'copy' && value === undefined)) return undefined;
  const object = cluster.get(key);
  if (!object) return writers.every((claim) => isSpent(evidence, claim)) ? undefined : 'is missing';
  const isHeldBack = history.pastClaims(key).some((past) => {
    const isWriter = writers.some(({ config, source }) => config === past.config && source === past.source);
    return !isWriter && isTroubled(configs.get(past.config));
  });
  if (isHeldBack || claims.some((claim) => isFrozen(evidence, claim))) return undefined;
  if (claims.every(({ shape }) => shape.copied) && !object.data?.copy && !claims.some(neverUpdates))
    return 'lacks its copied key';
  if (!claims.some((claim) => isInPlace(evidence, claim))) return `has the value ${valueIn(object)}`;
  // What has been made once is not looked for again, so it may stay released.
  if (!marksOf(object)) return writers.every((claim) => isSpent(evidence, claim)) ? undefined : 'has no markers';
  if (marksOf(object)?.unwantedSince || isRetained(object)) return 'is still marked as unwanted';
  const isForgotten = (claim: Claim): boolean => claim.template.mode === 'Once' && !isRemembered(cluster, claim);
  if (!history.wasRestored && writers.some(isForgotten)) return 'is not remembered as made';
  const mayNotComeBack = (claim: Claim): boolean => !!claim.template.dependsOn?.length && !isStarted(cluster, claim);
  if (!history.wasRestored && writers.some(mayNotComeBack)) return 'is not remembered as written';
  const isExact = claims.every(({ template }) => template.mode === 'Exact');
  return isExact && object.data?.tenant ? "keeps a tenant's key in mode Exact" : undefined;
}

function mayStay(oracle: Oracle, object: Stored): boolean {
  const { history, origins } = oracle;
  const marks = marksOf(object);
  if (!marks || origins.of(object).doubtful) return true;
  const config = history.present.configs.get(marks.config);
  if (marks.shared?.some((key) => isTroubled(history.present.configs.get(key)))) return true;
  if (mayBeFailingRivals(oracle, object)) return true;
  if (isRetained(object) && mayHoldData(oracle, object) && !(config && isApproved(config, object))) return true;
  if (staysWithNamespace(oracle, object)) return true;
  if (object.kind === 'Namespace' && isNeeded(oracle, object, marks)) return true;
  const madeBy = history.pastClaims(keyOfObject(object)).filter((claim) => claim.config === marks.config);
  if (config && followsBlocked(oracle, config, madeBy)) return true;
  if (config && !isUnknownTo(oracle, config, madeBy))
    return isHeld(oracle, config, marks) || (!isApproved(config, object) && isOverALimit(oracle, object, marks));
  return config !== undefined || !wasPrunedFor(oracle, object, madeBy);
}

/** A template that fails could be rendering it, or an orphan in it. Access is judged apart, and gets no such allowance. */
function mayBeFailingRivals({ history }: Evidence, object: Stored): boolean {
  const wouldKeep = ({ key, namespace, template }: Claim): boolean =>
    key === keyOfObject(object) ||
    (template.deletionPolicy === 'Orphan' &&
      template.mode !== 'Patch' &&
      keyOfObject(object) === `Namespace/${namespace}`);
  const failures = [...history.present.configs.values()].flatMap(({ failures }) => failures);
  return object.kind !== 'RoleBinding' && failures.some(wouldKeep);
}

/** If the deleted config went, nothing would prune the object once the rival is mended. */
function awaitsRival(evidence: Evidence, config: ConfigFacts): boolean {
  return !config.keeps && waitingFor(evidence, config).some((object) => mayBeFailingRivals(evidence, object));
}

/** Pruning goes in reverse order, so even an approved object waits for a dependant that the limit holds back. */
function followsBlocked(evidence: Evidence, config: ConfigFacts, claims: readonly Claim[]): boolean {
  const isHeldBack = (object: Stored): boolean => {
    const marks = marksOf(object);
    return isBlocked(evidence, config) || (marks !== undefined && isOverALimit(evidence, object, marks));
  };
  const blocked = waitingFor(evidence, config).filter(isHeldBack);
  const others = blocked.flatMap((object) => evidence.history.pastClaims(keyOfObject(object)));
  return others.some((other) => claims.some((claim) => isDependency(other, claim)));
}

/** The stored values of an interrupted recreate wait if they are data, if their template audits, or for the next config. */
function isLeftBehind(oracle: Oracle, secret: Stored): boolean {
  const { history, pruned, inTransit } = oracle;
  const old = replacedIn(secret);
  // One that a restore has brought back is cleared away at the next start.
  if (!old || inTransit.has(keyOfObject(old)) || history.wasRestored) return false;
  const waits = ({ config, configUid }: Claim): boolean => {
    const facts = history.present.configs.get(config);
    if (facts?.uid !== configUid) return !pruned.has(configUid);
    return isTroubled(facts) || facts.templates.some(({ mode }) => mode === 'Audit');
  };
  return !history.pastClaims(keyOfObject(old)).some(waits);
}

function partMayStay(oracle: Oracle, object: Stored, part: Part): boolean {
  const { history, origins, pruned } = oracle;
  const claims = history.pastPatches(keyOfObject(object)).filter(({ config }) => config === part.config);
  const config = history.present.configs.get(part.config);
  // A restore can take away the key that a record was sealed with.
  if (object.immutable || origins.of(object).patchesTouched || history.wasRestored) return true;
  // As for a managed object, a patch that fails for another source holds what is not access.
  const failsForIt = (failure: Claim): boolean =>
    isPatch(failure) &&
    failure.key === keyOfObject(object) &&
    !!config?.failures.some(({ source, isRejected }) => source === failure.source && !isRejected);
  if (object.kind !== 'RoleBinding' && config?.failures.some(failsForIt)) return true;
  if (!config || isUnknownTo(oracle, config, claims)) return !claims.every(({ configUid }) => pruned.has(configUid));
  return !isRecordSound(oracle, object) || isHeld(oracle, config, part) || isBlocked(oracle, config);
}

function isHeld(evidence: Evidence, config: ConfigFacts, { source }: Marks): boolean {
  if (config.invalid || config.suspended || config.failing.includes(source)) return true;
  if (config.templates.some(({ mode }) => mode === 'Audit')) return true;
  const isUnwritten = (claim: Claim): boolean =>
    !isInPlace(evidence, claim) || mayYield(evidence, claim) || isFrozen(evidence, claim);
  return config.claims.some((claim) => claim.source === source && isUnwritten(claim));
}

/** The limit of each config that shares an object holds for it, as does that of one that did within its delay. */
function isOverALimit(evidence: Evidence, object: Stored, { config, shared = [], left = {} }: Marks): boolean {
  const { moments } = evidence.history;
  const unwantedAt = moments[moments.findLastIndex(({ claims }) => claims.has(keyOfObject(object))) + 1]?.at ?? 0;
  const hasSay = ({ key, delayMs }: ConfigFacts): boolean =>
    key === config || shared.includes(key) || unwantedAt < evidence.cluster.timeOf(left[key] ?? '') + delayMs;
  return [...evidence.history.present.configs.values()].some((each) => hasSay(each) && isBlocked(evidence, each));
}

export function isBlocked(evidence: Evidence, config: ConfigFacts): boolean {
  return waitingFor(evidence, config).length > config.maxPending;
}

/** The leftovers that the config has, or had, a claim on. */
export function waitingFor(evidence: Evidence, { key }: ConfigFacts): Stored[] {
  const isItsOwn = (object: Stored): boolean =>
    evidence.history.pastClaims(keyOfObject(object)).some(({ config }) => config === key);
  const patched = leftoverParts(evidence).flatMap(({ config, object }) => (config === key ? [object] : []));
  // The operator remembers a patch whose record a tenant has taken off.
  const mayBeRemembered = (object: Stored): boolean =>
    evidence.origins.of(object).patchesTouched &&
    evidence.history.pastPatches(keyOfObject(object)).some(({ config }) => config === key);
  const remembered = evidence.cluster.everything().filter(mayBeRemembered);
  return [...leftovers(evidence).filter(isItsOwn), ...new Set([...patched, ...remembered])];
}

function staysWithNamespace({ cluster, history, origins }: Evidence, { kind, metadata }: Stored): boolean {
  const key = `Namespace/${metadata.namespace}`;
  const namespace = cluster.get(key);
  return kind !== 'RoleBinding' && !!namespace && origins.of(namespace).managed && !history.present.claims.has(key);
}

function isNeeded(evidence: Evidence, { metadata: { name } }: Stored, { source }: Marks): boolean {
  const { configs } = evidence.history.present;
  const isRenderedInto = [...configs.values()].some(({ claims }) =>
    claims.some((claim) => claim.namespace === name && claim.source === source),
  );
  const isHeldInside = (inner: Stored): boolean => {
    const marks = marksOf(inner);
    const config = configs.get(marks?.config ?? '');
    return inner.metadata.namespace === name && (!marks || !config || isHeld(evidence, config, marks));
  };
  return isRenderedInto || leftovers(evidence).some(isHeldInside);
}

/** The operator let the object's only config go as fully pruned, when the object was already there. */
function wasPrunedFor({ pruned, history, origins }: Oracle, object: Stored, claims: readonly Claim[]): boolean {
  const [{ config = '', configUid = '' } = {}] = claims;
  const isSole = history.pastClaims(keyOfObject(object)).every((claim) => claim.configUid === configUid);
  const audited = history.moments.some(({ configs }) =>
    configs.get(config)?.templates.some(({ mode }) => mode === 'Audit'),
  );
  const prunedAt = pruned.get(configUid) ?? 0;
  // It was then to stay until its Namespace went, which a deleted config does not wait for.
  const home = `Namespace/${object.metadata.namespace}`;
  const wasInUnwanted = history.pastClaims(home).length > 0 && !history.since(prunedAt)[0]?.claims.has(home);
  const wasLeft = audited || object.kind === 'Namespace' || (wasInUnwanted && object.kind !== 'RoleBinding');
  return isSole && !wasLeft && origins.of(object).bornAt < prunedAt;
}

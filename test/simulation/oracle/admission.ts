import type { Call } from '../runtime/call.ts';
import { BINDING, idOf, openLabel, POLICY, PROTECTED_BY, policiesIn, policyInForce } from '../world/admission.ts';
import type { Change } from '../world/cluster.ts';
import { keyOfObject, marksOf, type Stored } from '../world/objects.ts';
import { shapeOf } from '../world/shapes.ts';
import { isFrozen, isInPlace, isSpent, mayYield } from './convergence.ts';
import type { Evidence } from './evidence.ts';
import type { Oracle } from './oracle.ts';
import { isPatched, patchMayYield } from './patches-at-rest.ts';
import { type Claim, type ConfigFacts, isPatch, isTroubled, type Moment } from './wants.ts';

export function isAdmissionChange({ object, call }: Change): boolean {
  return object.kind === POLICY || object.kind === BINDING || isGateWrite(call);
}

function isGateWrite(call: Call | undefined): boolean {
  return call?.request.path.includes('fieldManager=nco-gate') === true;
}

/** Why the operator's write to a policy, a binding or a gate's label is wrong. */
export function objectionToAdmission(evidence: Evidence, { object, before, after, call }: Change): string | undefined {
  if (!call || !after) return undefined;
  // No process can know of a restore that overtakes its request. The cluster must still come to rest in order.
  const isOvertaken = ({ at, version }: Moment): boolean => at >= call.sentAt && version === '';
  if (evidence.history.wasRestored && evidence.history.moments.some(isOvertaken)) return undefined;
  for (const key of everyConfig(evidence)) {
    const objection = isGateWrite(call)
      ? objectionToLabel(evidence, key, before ?? after, after)
      : !before && object.metadata.name === gateOf(key) && objectionToGate(evidence, key, call);
    if (objection) return objection;
  }
  return undefined;
}

function gateOf(key: string): string {
  return `nco-gate-${idOf(key)}`;
}

function isOpen({ metadata }: Stored, key: string): boolean {
  return metadata.labels?.[openLabel(key)] === metadata.uid;
}

function objectionToLabel(evidence: Evidence, key: string, before: Stored, after: Stored): string | undefined {
  const { cluster, history, origins } = evidence;
  const { name, labels = {} } = after.metadata;
  if (isOpen(before, key) === isOpen(after, key)) return undefined;
  if (isOpen(after, key)) {
    const wasInPlace = history.moments.some(({ configs }) => {
      const config = configs.get(key);
      // A claim becomes healthy only through a Pod, so what waits for one comes after the gate.
      const hasVolume = [...(config?.claims ?? []), ...(config?.patches ?? [])].some(
        ({ kind }) => kind === 'PersistentVolumeClaim',
      );
      const isNeeded = (claim: Claim): boolean =>
        !isPatch(claim) && claim.template.mode !== 'Audit' && !(hasVolume && claim.template.dependsOn?.length);
      return hasAll(config, name, (claim) => !isNeeded(claim) || origins.existed.has(claim.key));
    });
    // Watches run apart, so it can hear of a Namespace that a restore brought back before it hears that the config went.
    const isUndone = history.wasRestored && !history.present.configs.has(key);
    return wasInPlace || isUndone ? undefined : `it opens the gate of ${key} before its objects have been in place`;
  }
  const gate = JSON.stringify(policyInForce(cluster.server, gateOf(key))?.spec ?? {});
  // A simulated config selects by the presence of one label, and may exclude the names with one last character.
  const [, selects = ''] = /"key":"(\w+)","operator":"Exists"/.exec(gate) ?? [];
  const isCovered = selects in labels && !gate.includes(`^(.*${name.at(-1)})$`);
  return isCovered ? `it closes a namespace that the gate of ${key} still covers` : undefined;
}

/** A new gate may close a namespace only if that has lacked an object, or the config, at some time since the start. */
function objectionToGate(evidence: Evidence, key: string, { knowledge }: Call): string | undefined {
  const { cluster, history, origins } = evidence;
  if (!policyInForce(cluster.server, gateOf(key)) || history.wasRestored) return undefined;
  const { user, templates = [] } = history.present.configs.get(key) ?? {};
  const looksUp = templates.some(
    ({ objectTemplate }) => shapeOf(objectTemplate).lookup || shapeOf(objectTemplate).copied,
  );
  if (user && looksUp && knowledge.deniedLookups.has(user)) return undefined;
  const since = history.moments.slice(history.moments.findIndex(({ configs }) => configs.has(key)));
  const askedAt = since.find(({ configs }) => configs.get(key)?.gates)?.at ?? 0;
  const isOld = (claim: Claim): boolean => {
    const object = cluster.get(claim.key);
    if (!object || isPatch(claim) || !isSurelyInPlace(evidence, claim)) return false;
    const { managed, touchedAt } = origins.of(object);
    return managed && touchedAt + SETTLING_MS < askedAt;
  };
  const isInOrder = ({ metadata: { name, deletionTimestamp } }: Stored): boolean =>
    !deletionTimestamp && since.every(({ configs }) => hasAll(configs.get(key), name, isOld));
  const closed = cluster.all('Namespace').find((each) => !isOpen(each, key) && isInOrder(each));
  return closed && `it closes ${keyOfObject(closed)}, which is in order`;
}

/** The operator has heard the answer to a write by then. */
const SETTLING_MS = 3000;

function hasAll(config: ConfigFacts | undefined, source: string, isThere: (claim: Claim) => boolean): boolean {
  if (!config?.sources.includes(source) || config.failing.includes(source)) return false;
  return [...config.claims, ...config.patches].every((claim) => claim.source !== source || isThere(claim));
}

/** What is wrong with the policies and their labels in a cluster that has come to rest. */
export function admissionFaults(oracle: Oracle): string[] {
  const { configs, claims } = oracle.history.present;
  return [
    ...[...everyConfig(oracle)].flatMap((key) => {
      const config = configs.get(key);
      return isIdle(config) ? [] : [...policyFaults(oracle, key, config), ...gateFaults(oracle, key, config)];
    }),
    ...[...claims].flatMap(([key, rivals]) =>
      hasWrongProtection(oracle, key, rivals) ? `${key} has the wrong protection` : [],
    ),
  ];
}

function everyConfig({ history }: Evidence): Set<string> {
  return new Set(history.moments.flatMap(({ configs }) => [...configs.keys()]));
}

/** It leaves its policies and labels as they are. */
function isIdle(config: ConfigFacts | undefined): boolean {
  return config !== undefined && (config.invalid || config.suspended);
}

/** On a real cluster the garbage collector then takes the bindings, without which policies and labels do nothing. */
function mayBeLeftOver({ abandoned, history }: Oracle, key: string): boolean {
  return abandoned.has(key) || history.wasRestored;
}

function policyFaults(oracle: Oracle, key: string, config: ConfigFacts | undefined): string[] {
  const wishes = {
    protect: config?.templates.some(({ protect }) => protect),
    gate: config?.gates,
    latch: config?.gates,
  };
  return [POLICY, BINDING].flatMap((kind) =>
    Object.entries(wishes).flatMap(([purpose, isWanted = false]) => {
      const name = `nco-${purpose}-${idOf(key)}`;
      const exists = policiesIn(oracle.cluster.server, kind).some(({ metadata }) => metadata.name === name);
      if (exists === isWanted || (exists && mayBeLeftOver(oracle, key))) return [];
      return `the ${purpose} ${kind} of ${key} is ${exists ? 'left behind' : 'missing'}`;
    }),
  );
}

function gateFaults(oracle: Oracle, key: string, config: ConfigFacts | undefined): string[] {
  const isWrong = (namespace: Stored): boolean => {
    const { name } = namespace.metadata;
    if (!config?.gates || !config.sources.includes(name)) return isOpen(namespace, key) && !mayBeLeftOver(oracle, key);
    return hasAll(config, name, (claim) => isSurelyInPlace(oracle, claim)) && !isOpen(namespace, key);
  };
  return oracle.cluster
    .all('Namespace')
    .filter(isWrong)
    .map((each) => `${keyOfObject(each)} is wrongly ${isOpen(each, key) ? 'open' : 'closed'} by ${key}`);
}

function isSurelyInPlace(evidence: Evidence, claim: Claim): boolean {
  if (isPatch(claim)) return isPatched(evidence, claim) && !patchMayYield(evidence, claim);
  return isInPlace(evidence, claim) && !mayYield(evidence, claim) && !isFrozen(evidence, claim);
}

/** An object is under its holder's policy. Or else it may be under that of a config that shares it. */
function hasWrongProtection(evidence: Evidence, key: string, claims: readonly Claim[]): boolean {
  const { cluster, history } = evidence;
  const object = cluster.get(key);
  const isSettled = (claim: Claim): boolean =>
    isSurelyInPlace(evidence, claim) && !isIdle(history.present.configs.get(claim.config));
  if (!object || !claims.every(isSettled)) return false;
  // What has been made once is not looked for again, so nothing hears that it has lost the managed label.
  if (!marksOf(object) && claims.every((claim) => isSpent(evidence, claim))) return false;
  const label = object.metadata.labels?.[PROTECTED_BY];
  if (!label) return claims.every(({ template }) => template.protect);
  // A template that fails takes no protection off.
  const held = history.pastClaims(key).filter(({ config }) => isTroubled(history.present.configs.get(config)));
  return ![...claims, ...held].some(({ config, template }) => template.protect && idOf(config) === label);
}

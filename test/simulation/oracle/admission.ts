import type { Call } from '../runtime/call.ts';
import { BINDING, idOf, openLabel, POLICY, PROTECTED_BY, policiesIn, policyInForce } from '../world/admission.ts';
import type { Change } from '../world/cluster.ts';
import { keyOfObject, marksOf, type Stored } from '../world/objects.ts';
import type { Evidence } from './evidence.ts';
import type { ConfigFacts, Moment } from './wants.ts';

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
  const keys = new Set(evidence.history.moments.flatMap(({ configs }) => [...configs.keys()]));
  for (const key of keys) {
    const objection = isGateWrite(call)
      ? objectionToLabel(evidence, key, before ?? after, after)
      : !before && object.metadata.name === gateOf(key) && objectionToGate(evidence, key);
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
    const wasInPlace = history.moments.some(({ configs }) =>
      hasAll(configs.get(key), name, (each) => origins.existed.has(each)),
    );
    return wasInPlace ? undefined : `it opens the gate of ${key} before its objects have been in place`;
  }
  const gate = policyInForce(cluster.server, gateOf(key));
  // A simulated config selects by the presence of one label.
  const [, selects = ''] = /"key":"(\w+)","operator":"Exists"/.exec(JSON.stringify(gate?.spec ?? {})) ?? [];
  return selects in labels ? `it closes a namespace that the gate of ${key} still covers` : undefined;
}

/** A new gate may close a namespace only if that has lacked an object, or the config, at some time since the start. */
function objectionToGate({ cluster, history, origins }: Evidence, key: string): string | undefined {
  if (!policyInForce(cluster.server, gateOf(key)) || history.wasRestored) return undefined;
  const since = history.moments.slice(history.moments.findIndex(({ configs }) => configs.has(key)));
  const isOld = (each: string): boolean => {
    const object = cluster.get(each);
    return object !== undefined && origins.of(object).bornAt < SETTLED_MS;
  };
  const closed = cluster
    .all('Namespace')
    .find(
      (each) => !isOpen(each, key) && since.every(({ configs }) => hasAll(configs.get(key), each.metadata.name, isOld)),
    );
  return closed && `it closes ${keyOfObject(closed)}, which is in order`;
}

/** The given world is in place by then. */
const SETTLED_MS = 5000;

function hasAll(config: ConfigFacts | undefined, source: string, isThere: (key: string) => boolean): boolean {
  if (!config?.sources.includes(source) || config.failing.includes(source)) return false;
  return config.claims.every((claim) => claim.source !== source || isThere(claim.key));
}

/** What is wrong with the policies and their labels in a cluster that has come to rest. */
export function admissionFaults(evidence: Evidence): string[] {
  const { cluster, history } = evidence;
  const configs = [...history.present.configs.values()];
  const wanted = configs.flatMap((config) => [
    ...(config.templates.some(protects) ? [`nco-protect-${idOf(config.key)}`] : []),
    ...(gates(evidence, config) ? [gateOf(config.key), `nco-latch-${idOf(config.key)}`] : []),
  ]);
  const policies = [POLICY, BINDING].flatMap((kind) => {
    const found = policiesIn(cluster.server, kind).map(({ metadata }) => metadata.name);
    return found.sort().join() === wanted.sort().join() ? [] : `each ${kind} is [${found}], and should be [${wanted}]`;
  });
  return [...policies, ...configs.flatMap((config) => labelFaults(evidence, config))];
}

function labelFaults(evidence: Evidence, config: ConfigFacts): string[] {
  const { cluster } = evidence;
  const exists = (key: string): boolean => cluster.get(key) !== undefined;
  const isGated = gates(evidence, config);
  const namespaces = cluster.all('Namespace').filter((each) => {
    const { name } = each.metadata;
    if (!isGated || !config.sources.includes(name)) return isOpen(each, config.key);
    return hasAll(config, name, exists) && !isOpen(each, config.key);
  });
  const objects = config.claims.filter(({ key, template }) => {
    const object = cluster.get(key);
    const isProtected = object?.metadata.labels?.[PROTECTED_BY] === idOf(config.key);
    return object && marksOf(object)?.config === config.key && isProtected !== protects(template);
  });
  return [
    ...namespaces.map((each) => `${keyOfObject(each)} is wrongly ${isOpen(each, config.key) ? 'open' : 'closed'}`),
    ...objects.map(({ key }) => `${key} has the wrong protection`),
  ];
}

function protects(template: object): boolean {
  return 'protect' in template && template.protect === true;
}

function gates({ cluster }: Evidence, { key }: ConfigFacts): boolean {
  const spec = cluster.get(key)?.spec;
  return spec !== undefined && 'gatePods' in spec && spec.gatePods === true;
}

import { isObject, type Json, type JsonObject, type KubeObject } from '../../api/object.ts';
import type { Unresolved } from '../contract.ts';
import { type Emptiness, narrowedItem, narrowsItem, without } from './empty-items.ts';
import type { ManifestPath } from './manifest-error.ts';
import type { Origins } from './origins.ts';

// In a rule of a Role or a NetworkPolicy, the server reads an empty list as "all". Whoever computes a list means
// "these", so a rule whose computed list is empty is left out.

/** A list of rules, and the lists that narrow each of them. */
interface RuleList {
  readonly path: readonly string[];
  readonly limits: readonly string[];
}

const ROLE: readonly RuleList[] = [{ path: ['rules'], limits: ['resourceNames'] }];
const NETWORK_POLICY: readonly RuleList[] = [
  { path: ['spec', 'ingress'], limits: ['from', 'ports'] },
  { path: ['spec', 'egress'], limits: ['to', 'ports'] },
];

export interface Narrowed {
  readonly object: KubeObject;
  readonly unresolved: readonly Unresolved[];
}

function ruleListsOf({ apiVersion, kind }: JsonObject): readonly RuleList[] {
  if (kind === 'NetworkPolicy') return String(apiVersion).startsWith('networking.k8s.io/') ? NETWORK_POLICY : [];
  const isRole = kind === 'Role' || kind === 'ClusterRole';
  return isRole && /^(rbac\.authorization\.k8s|authorization\.openshift)\.io\//.test(String(apiVersion)) ? ROLE : [];
}

/** Whether this is the path of a field that allows more when it is absent. */
export function isLimit(manifest: JsonObject, path: ManifestPath): boolean {
  const lists = ruleListsOf(manifest);
  if (lists === NETWORK_POLICY && path.join('.') === 'spec.egress') return true;
  return lists.some(
    (list) =>
      (path.length === list.path.length + 2 || narrowsItem(path.slice(list.path.length + 3))) &&
      list.path.every((step, i) => step === path[i]) &&
      list.limits.includes(String(path[list.path.length + 1])),
  );
}

/** The object with this index in the output, without the rules that a computed list would open to all. */
export function withoutEmptyRules(given: Narrowed, index: number, origins: Origins): Narrowed {
  return ruleListsOf(given.object).reduce((current, { path, limits }) => {
    const rules = path.reduce<Json | undefined>((map, key) => (isObject(map) ? map[key] : undefined), current.object);
    if (!Array.isArray(rules)) return current;
    if (rules.length === 0 && path.at(-1) === 'egress')
      return { object: withoutEgress(current.object, origins.emptiness(index, path)), unresolved: current.unresolved };
    const next = rules.map((rule, i) => narrowed(rule, limits, (at) => origins.emptiness(index, [...path, i, ...at])));
    if (next.every((rule, i) => rule === rules[i])) return current;
    const kept = next.filter((rule) => rule !== undefined);
    return {
      object: withRules(current.object, path, kept),
      unresolved: current.unresolved.flatMap((place) => renumbered(place, path, rules, next)),
    };
  }, given);
}

/** Undefined for a rule that is to allow nothing. */
function narrowed(rule: Json, limits: readonly string[], emptiness: Emptiness): Json | undefined {
  if (!isObject(rule)) return rule;
  let result = rule;
  for (const key of limits) {
    const list = rule[key];
    if (!Array.isArray(list)) continue;
    // A request for a whole collection has the empty name, so that name grants `list` and `watch` on all of it.
    const items = list
      .map((item, i) => narrowedItem(item, (path) => emptiness([key, i, ...path])))
      .filter((item) => item !== undefined);
    const origin = list.length === 0 ? emptiness([key]) : 'computed';
    if (items.length === 0 && origin === 'computed') return undefined;
    if (list.some((item, i) => item !== items[i])) result = { ...result, [key]: items };
    else if (origin === 'null') result = without(result, [key]);
  }
  return result;
}

function withoutEgress(object: KubeObject, origin: ReturnType<Origins['emptiness']>): KubeObject {
  if (origin === 'computed') return withRules(object, ['spec', 'egress'], []);
  const { egress: _, ...spec } = object.spec as JsonObject;
  return origin === 'null' ? { ...object, spec } : object;
}

function withRules(object: KubeObject, [first = '', second]: readonly string[], rules: Json[]): KubeObject {
  if (second === undefined) return { ...object, [first]: rules };
  const spec: JsonObject = { ...(object.spec as JsonObject), [second]: rules };
  // The server adds the type Egress only to a policy that has such a rule. Without it, all traffic could leave.
  const hasTypes = Array.isArray(spec.policyTypes) && spec.policyTypes.length > 0;
  if (second === 'egress' && rules.length === 0 && !hasTypes) spec.policyTypes = ['Ingress', 'Egress'];
  return { ...object, spec };
}

/** A place in a rule moves up with it. One in a rule, or a list, that loses something must not keep its live value. */
function renumbered(
  place: Unresolved,
  list: readonly string[],
  before: readonly Json[],
  rules: readonly (Json | undefined)[],
): Unresolved[] {
  const index = place.path[list.length];
  if (typeof index !== 'number' || list.some((step, i) => step !== place.path[i])) return [place];
  const lengthIn = (rule: Json | undefined): number | undefined => {
    const items = isObject(rule) ? rule[String(place.path[list.length + 1])] : undefined;
    return Array.isArray(items) ? items.length : undefined;
  };
  if (rules[index] === undefined || lengthIn(rules[index]) !== lengthIn(before[index])) return [];
  const position = rules.slice(0, index).filter((rule) => rule !== undefined).length;
  return [{ ...place, path: place.path.with(list.length, position) }];
}

import { RETAINED_LABEL } from '../../api/markers.ts';
import { isObject, type Json } from '../../api/object.ts';
import type { PatchOperation } from '../../kube/client.ts';
import { toPointer } from '../compare/paths.ts';
import type { Rule } from '../compare/rules.ts';
import type { Policy } from '../policy.ts';
import { neverUpdates } from '../policy.ts';
import type { DataKeys } from '../records/record.ts';
import { contentOf, type Live, type Snapshot } from '../snapshot.ts';
import { keysOfOthers, keysWithData, valuesIn } from './data-keys.ts';

// Access is what lets someone do or read something. It has to end even where its object cannot be deleted yet.

/** `{}` in base64. A Secret of a type other than Opaque must keep its keys, and every type takes this value. */
const BLANK = 'e30=';

export type Revocation = readonly PatchOperation[];

export function isBinding(groupKind: string): boolean {
  return /^(Cluster)?RoleBinding\.rbac\.authorization\.k8s\.io$/.test(groupKind);
}

/** A ClusterRole is left out, since the cluster's own, such as `view`, can be adopted. */
export function isNamespacedRole(groupKind: string): boolean {
  return groupKind === 'Role.rbac.authorization.k8s.io';
}

/** Whether an adopted object grants what its owner said, and not what the template does. */
export function grantsOwnersWay(groupKind: string, policy: Policy, desired: Snapshot, live: Snapshot): boolean {
  if (isBinding(groupKind)) return neverUpdates(policy) && !grantsSame(desired, live);
  if (!isNamespacedRole(groupKind)) return false;
  const rules = policy.rules.at('rules');
  return neverUpdates(policy) || !rules.uniform || rules.ignored || contentOf(desired).rules === undefined;
}

function isRole(groupKind: string): boolean {
  return /^(Cluster)?Role\.rbac\.authorization\.k8s\.io$/.test(groupKind);
}

export function grantsAccess(groupKind: string): boolean {
  return isBinding(groupKind) || isRole(groupKind) || groupKind === 'Secret';
}

/** A Secret is access if it is a copy, or if its record does not say. */
export function isAccessObject(groupKind: string, data: DataKeys | undefined): boolean {
  return grantsAccess(groupKind) && (data === undefined || data.copied === true);
}

/** The server fills in the API groups, so they are left out. */
function namesIn(references: Json | undefined): string[] {
  const each = Array.isArray(references) ? references.filter(isObject) : [];
  return each.map(({ kind, namespace = '', name }) => JSON.stringify([kind, namespace, name]));
}

/** A binding's role and its subjects. */
function grantOf(binding: Snapshot): string[] {
  const { roleRef = null, subjects } = contentOf(binding);
  return [...namesIn([roleRef]), ...namesIn(subjects)].sort();
}

function grantsSame(a: Snapshot, b: Snapshot): boolean {
  return grantOf(a).join() === grantOf(b).join();
}

/** Whether the object is a binding that its template takes a subject out of, while granting nothing new. */
export function onlyDropsSubjects(groupKind: string, desired: Snapshot, live: Snapshot): boolean {
  if (!isBinding(groupKind)) return false;
  const [wanted, granted] = [new Set(grantOf(desired)), new Set(grantOf(live))];
  return wanted.size < granted.size && [...wanted].every((each) => granted.has(each));
}

/** The changes after which the object grants nothing. None if that is so already, or cannot be brought about. */
export function revocation(groupKind: string, live: Live, data: DataKeys | undefined): Revocation {
  if (!grantsAccess(groupKind)) return [];
  const content = contentOf(live);
  if (groupKind !== 'Secret') {
    const granting = ['subjects', 'aggregationRule', 'rules'].filter((field) => content[field]);
    return granting.map((field) => ({ op: 'remove', path: `/${field}` }));
  }
  return data?.copied ? emptying(live, keysWithData(live, data)) : [];
}

/** The changes that take our copies out of an adopted Secret. What its owner put there stays. */
export function revocationOfCopies(groupKind: string, live: Live, data: DataKeys | undefined): Revocation {
  if (groupKind !== 'Secret' || !data?.copied) return [];
  return emptying(live, [...keysWithData(live, data), ...keysOfOthers(live), ...(data.owners ?? [])]);
}

function emptying(live: Live, except: readonly string[]): Revocation {
  const content = contentOf(live);
  if (content.immutable === true) return [];
  const staying = new Set(except);
  return [...valuesIn(live)].flatMap(([key, value]): PatchOperation[] => {
    if (staying.has(key) || value === BLANK) return [];
    const path = toPointer(['data', key]);
    return [content.type === 'Opaque' ? { op: 'remove', path } : { op: 'replace', path, value: BLANK }];
  });
}

/** Enforces, for one write, the keys that a retained Secret lost, even if its template only writes them once. */
export function restoration(desired: Snapshot, live: Live, data: DataKeys | undefined): Rule[] {
  if (!data?.copied) return [];
  // Filling an immutable one would take a recreate that its template may forbid.
  const { immutable, metadata } = contentOf(live);
  if (immutable === true || metadata.labels[RETAINED_LABEL] === undefined) return [];
  const present = valuesIn(live);
  return [...valuesIn(desired).keys()]
    .filter((key) => (present.get(key) ?? BLANK) === BLANK && !data.unique?.includes(key))
    .map((key) => ({ pattern: ['data', key], verdict: 'enforced' }));
}

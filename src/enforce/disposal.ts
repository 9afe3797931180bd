import { own } from '../api/object.ts';
import type { DeletionPolicy } from '../api/spec.ts';
import { isBinding } from './access.ts';
import type { Policy, PrunePolicy } from './policy.ts';
import type { ObjectRecord } from './record.ts';
import { contentOf, type Live, type Snapshot } from './snapshot.ts';

/** `orphan` is a release that a policy asked for; `leave` is for a template under Audit. */
export type Disposal = 'delete' | 'release' | 'orphan' | 'leave';

export interface DisposalInput {
  readonly groupKind: string;
  readonly record: Pick<ObjectRecord, 'template' | 'text' | 'policy' | 'shared' | 'keep'>;
  readonly adopted: boolean;
  readonly isOwnSource: boolean;
  /** The config patches the object for the same source. */
  readonly isPatched?: boolean;
  /** The config's templates as they are now. */
  readonly templates: readonly PrunePolicy[];
}

const NEVER_RECREATED = new Set([
  'Namespace',
  'PersistentVolume',
  'PersistentVolumeClaim',
  'CustomResourceDefinition.apiextensions.k8s.io',
]);

const MADE_BY_CLUSTER: Readonly<Record<string, readonly string[]>> = {
  ServiceAccount: ['default', 'builder', 'deployer'],
  ConfigMap: ['kube-root-ca.crt', 'openshift-service-ca.crt'],
};

/** The cluster puts these in every namespace. They count as adopted, whoever won the race to create them. */
export function isMadeByCluster(groupKind: string, name: string): boolean {
  return own(MADE_BY_CLUSTER, groupKind)?.includes(name) ?? false;
}

/** What becomes of an object that nothing renders any more. */
export function disposalOf(input: DisposalInput): Disposal {
  const { groupKind, record, adopted, isOwnSource, isPatched, templates } = input;
  const same = templates.filter(({ textDigest }) => textDigest === record.text);
  // A new text in the same place of as long a list is probably the template, edited. That guess may only spare.
  const candidates = same.length > 0 ? same : templates.filter(({ position }) => position === record.template);
  if (candidates.some(({ mode }) => mode === 'Audit')) return 'leave';

  const policies: (DeletionPolicy | undefined)[] = same.map(({ deletionPolicy }) => deletionPolicy);
  if (same.length === 0 || record.shared) policies.push(record.policy);
  if (policies.includes('Orphan') || candidates.some(({ deletionPolicy }) => deletionPolicy === 'Orphan'))
    return 'orphan';
  // A template that now only patches the object expects it to stay.
  const becamePatch = candidates.some(({ mode }) => mode === 'Patch') || (same.length === 0 && isPatched);
  if (record.keep || becamePatch) return 'release';
  if (policies.includes('Delete')) return 'delete';
  // Access must end with its reason, even if the binding was there first. A source never goes for being deselected.
  return isBinding(groupKind) || (!adopted && !isOwnSource) ? 'delete' : 'release';
}

/** Whether to replace an object whose immutable field must change. */
export function mayRecreate(groupKind: string, policy: Policy, desired: Snapshot, live: Live): boolean {
  if (NEVER_RECREATED.has(groupKind)) return false;
  const frozenByOthers = contentOf(live).immutable === true && contentOf(desired).immutable !== true;
  return policy.recreate || isBinding(groupKind) || frozenByOthers;
}

/** Whether `mayRecreate` could ever be true. Anyone who may edit a ConfigMap or a Secret can make it immutable. */
export function canBeRecreated(groupKind: string, { recreate }: { readonly recreate?: boolean | undefined }): boolean {
  if (NEVER_RECREATED.has(groupKind)) return false;
  return recreate === true || isBinding(groupKind) || groupKind === 'ConfigMap' || groupKind === 'Secret';
}

export function isNeverRecreated(groupKind: string): boolean {
  return NEVER_RECREATED.has(groupKind);
}

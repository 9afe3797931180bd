import type { Policy, PrunePolicy } from '../policy.ts';
import type { ObjectRecord } from '../records/record.ts';
import { contentOf, type Live, type Snapshot } from '../snapshot.ts';
import { isBinding, isNamespacedRole } from './access.ts';
import { alwaysHoldsData } from './data.ts';

/** `orphan` is a release that a policy asked for; `leave` is for a template under Audit. */
export type Disposal = 'delete' | 'release' | 'orphan' | 'leave';

export interface DisposalInput {
  readonly groupKind: string;
  readonly record: Pick<ObjectRecord, 'v' | 'template' | 'text' | 'policy' | 'shared' | 'self' | 'foreign' | 'data'>;
  readonly adopted: boolean;
  readonly isOwnSource: boolean;
  /** The config patches the object for the same source. */
  readonly isPatched?: boolean;
  /** The config's templates as they are now. */
  readonly templates: readonly PrunePolicy[];
  readonly mayRender?: (template: PrunePolicy) => boolean;
  /** The config was suspended when it was deleted. */
  readonly deletesNothing?: boolean | undefined;
}

/** What becomes of an object that nothing renders any more, unless it is retained. */
export function disposalOf(input: DisposalInput): Disposal {
  const { groupKind, record, adopted, isOwnSource, isPatched } = input;
  // Format 1 did not say whether a Role's rules were the template's.
  const isGrant = isBinding(groupKind) || (isNamespacedRole(groupKind) && record.v > 1);
  const { same, edited } = templatesOf(input);
  // Another template may merely have taken the place of its own.
  const succeeds = (template: PrunePolicy): boolean =>
    template.position === record.template && input.mayRender?.(template) !== false;
  const candidates = same.length > 0 ? same : edited.filter(succeeds);
  if (candidates.some(({ mode }) => mode === 'Audit')) return 'leave';

  const policies = same.map(({ deletionPolicy }) => deletionPolicy);
  // A shared object's Orphan may be another sharer's wish. Its Delete was the holder's, who may have taken it back.
  if (same.length === 0 || (record.shared && record.policy === 'Orphan')) policies.push(record.policy);
  if (policies.includes('Orphan') || edited.some(({ deletionPolicy }) => deletionPolicy === 'Orphan')) return 'orphan';
  // A template that now only patches the object expects it to stay.
  const becamePatch = candidates.some(({ mode }) => mode === 'Patch') || (same.length === 0 && isPatched);
  if (becamePatch || record.self || input.deletesNothing) return 'release';
  if (policies.includes('Delete')) return 'delete';
  // An adopted object is released, except for a binding or Role: access must end with its reason, even if that was there
  // first. An object that is its own source is never deleted for being deselected.
  return (isGrant && !record.foreign) || (!adopted && !isOwnSource) ? 'delete' : 'release';
}

/** Whether it would be deleted, had it not been adopted. */
export function staysOnlyAsAdopted(input: DisposalInput): boolean {
  return disposalOf(input) === 'release' && disposalOf({ ...input, adopted: false }) === 'delete';
}

/** Whether its template says `Delete`, which covers data too. */
export function deletesData(input: DisposalInput): boolean {
  const { same, edited } = templatesOf(input);
  const saysDelete = ({ deletionPolicy }: PrunePolicy): boolean => deletionPolicy === 'Delete';
  if (same.length > 0) return same.every(saysDelete);
  return input.record.policy === 'Delete' && edited.every(saysDelete);
}

/**
 * The templates whose policy applies to the object. Those are the ones with the recorded text. If there are none, the
 * template was edited, and these are guesses: the one at the same position in a list of the same length, and any that
 * could render the object. A guess may keep an object, but never causes its deletion.
 */
function templatesOf({ record, templates, mayRender }: DisposalInput): Record<'same' | 'edited', PrunePolicy[]> {
  const same = templates.filter(({ textDigest }) => textDigest === record.text);
  const mayBeIt = (policy: PrunePolicy): boolean => policy.position === record.template || mayRender?.(policy) === true;
  return { same, edited: same.length > 0 ? [] : templates.filter(mayBeIt) };
}

/** Whether to replace an object whose immutable field must change. */
export function mayRecreate(groupKind: string, policy: Policy, desired: Snapshot, live: Live): boolean {
  if (isNeverRecreated(groupKind)) return false;
  const frozenByOthers = contentOf(live).immutable === true && contentOf(desired).immutable !== true;
  return policy.recreate || isBinding(groupKind) || frozenByOthers;
}

/** Whether `mayRecreate` could ever be true. Anyone who may edit a ConfigMap or a Secret can make it immutable. */
export function canBeRecreated(groupKind: string, { recreate }: { readonly recreate?: boolean | undefined }): boolean {
  if (isNeverRecreated(groupKind)) return false;
  return recreate === true || isBinding(groupKind) || groupKind === 'ConfigMap' || groupKind === 'Secret';
}

export function isNeverRecreated(groupKind: string): boolean {
  return alwaysHoldsData(groupKind) || /^(Namespace|CustomResourceDefinition\.apiextensions\.k8s\.io)$/.test(groupKind);
}

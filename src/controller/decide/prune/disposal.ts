import type { DeletionPolicy } from '../../../api/spec.ts';
import { type Policy, patches } from '../../../enforce/policy.ts';
import { grantsAccess, isBinding } from '../../../enforce/prune/access.ts';
import { dataIn, isMadeByCluster } from '../../../enforce/prune/data.ts';
import type { Disposal, DisposalInput } from '../../../enforce/prune/disposal.ts';
import { disposalOf } from '../../../enforce/prune/disposal.ts';
import type { ObjectRecord } from '../../../enforce/records/record.ts';
import { recordOf } from '../../../enforce/records/record.ts';
import { sourceKey } from '../../../select/source.ts';
import type { ModelView } from '../../model/model.ts';
import { isPatchEntry } from '../../model/patches.ts';
import type { CompiledTemplate } from '../../model/plan.ts';
import { planFor, templatesInUse } from '../../model/revisions.ts';
import type { Claim, ConfigState, Unwanted } from '../../model/rows.ts';
import { type Entry, writes } from '../../model/rows.ts';
import { isTaken } from '../apply/adoption.ts';
import { isWithheld, placeOf, reaches, spellsOut } from '../claimants.ts';
import { isOwnSource } from '../depth.ts';
import { isActive } from '../standing.ts';

/** What pruning would do to an unwanted object, by its record and by its config's templates as they are now. */
export function disposalFor(entry: Entry): Disposal | undefined {
  const input = disposalInputFor(entry);
  return input && disposalOf(input);
}

/** Who would prune an object, and under which policy it was last rendered. */
export interface Pruner extends Pick<Unwanted, 'config'> {
  readonly lastClaim: { readonly config: string; readonly policy: Policy } | undefined;
}

/** Undefined unless the object is ours and unwanted. Pass `unwanted` to ask about an object that is still wanted. */
export function disposalInputFor(
  entry: Entry,
  unwanted: Pruner | undefined = entry.unwanted,
): DisposalInput | undefined {
  const ownership = entry.lastOwnership;
  if (!unwanted || !ownership || isPatchEntry(entry)) return undefined;
  const { config } = unwanted;
  const record = withLastClaim(withoutAnothersDelete(recordOf(ownership), config), unwanted);
  const plan = config && planFor(config, record.source);
  const isSharer = config !== undefined && config.key !== record.config;
  const suspects = (): CompiledTemplate[] =>
    suspectsFor(entry, plan?.templates ?? [], isSharer ? undefined : record.source);
  const input: DisposalInput = {
    groupKind: entry.kind.name,
    // The holder's position says nothing about a sharer's templates.
    record: isSharer ? { ...record, template: '' } : record,
    adopted: ownership.adopted || isMadeByCluster(entry.kind.name, entry.name),
    isOwnSource: config !== undefined && mayBeOwnSource(entry, config, record),
    isPatched: config?.pairs.get(record.source)?.claims.some((claim) => isPatchOf(entry, claim)) ?? false,
    deletesNothing: config?.plan.suspended,
    templates: plan?.prunePolicies ?? [],
    mayRender: ({ position }): boolean => suspects().some(({ policy }) => policy.position === position),
  };
  return config && isOnlyWithheld(entry, config, record) ? withoutDelete(input) : input;
}

/** Its source may still want it, and only its access has to end. So nobody has said that its data may go. */
export function isOnlyWithheld(entry: Entry, { pairs }: ConfigState, { source }: ObjectRecord): boolean {
  const pair = pairs.get(source);
  return pair !== undefined && isWithheld(pair, placeOf(entry));
}

function withoutDelete({ record, templates, ...rest }: DisposalInput): DisposalInput {
  const spared = (policy: DeletionPolicy | undefined): DeletionPolicy | undefined =>
    policy === 'Delete' ? undefined : policy;
  return {
    ...rest,
    record: { ...record, policy: spared(record.policy) },
    templates: templates.map((each) => ({ ...each, deletionPolicy: spared(each.deletionPolicy) })),
  };
}

/** The templates that could have rendered the object. A sharer's source is not recorded, and so is undefined. */
function suspectsFor(
  entry: Entry,
  templates: readonly CompiledTemplate[],
  source: string | undefined,
): CompiledTemplate[] {
  const place = placeOf(entry);
  const evident = templates.filter(({ reach }) => {
    const sources = reach(place);
    return sources !== 'any' && (source === undefined ? sources.length > 0 : sources.includes(source));
  });
  // A template that could render any binding at all must not keep a removed one alive.
  if (grantsAccess(entry.kind.name)) return evident;
  const isGuessNeeded = source !== undefined || evident.length === 0;
  return [
    ...evident,
    ...templates.filter((each) => (isGuessNeeded ? each.reach(place) === 'any' : spellsOut(each, place))),
  ];
}

/** A sharer prunes only once the holder has gone, perhaps in a way that was to keep its objects. Its Delete went with it. */
function withoutAnothersDelete(record: ObjectRecord, config: ConfigState | undefined): ObjectRecord {
  const isAnothers = config !== undefined && config.key !== record.config && record.policy === 'Delete';
  return isAnothers ? { ...record, policy: undefined } : record;
}

/** A record names only its holder's source. A sharer's own source is known by a template that could render it. */
function mayBeOwnSource(entry: Entry, config: ConfigState, record: ObjectRecord): boolean {
  if (record.config === config.key) return isOwnSource(entry, config, record.source);
  const itself = sourceKey(entry);
  return (
    isOwnSource(entry, config, itself) && templatesInUse(config).some((each) => reaches(each, placeOf(entry), itself))
  );
}

/**
 * The record, updated with the policy of the object's last claim. The template may have changed after the record was
 * written.
 */
function withLastClaim(record: ObjectRecord, { config, lastClaim }: Pruner): ObjectRecord {
  if (!lastClaim) return record;
  const { policy } = lastClaim;
  const isAnothers = lastClaim.config !== config?.key;
  // The recorded policy stands in three cases. A template under Audit cannot change it. A shared object's Orphan may be
  // another sharer's wish. And another config's Delete does not count just because its claim went last, since that
  // config may be suspended.
  const isRecordFinal =
    policy.mode === 'Audit' ||
    (record.shared && record.policy === 'Orphan') ||
    (isAnothers && policy.deletionPolicy === 'Delete');
  return {
    ...record,
    // A sharer's position says nothing about the templates of the config that answers for the object.
    template: isAnothers ? record.template : policy.position,
    text: policy.textDigest,
    policy: isRecordFinal ? record.policy : policy.deletionPolicy,
  };
}

function isPatchOf({ kind, key }: Entry, claim: Claim): boolean {
  return patches(claim) && claim.entry.kind.type === kind.type && claim.entry.key === key;
}

/** Whether a policy says that the object must outlive its source, and so must its Namespace. */
export function isOrphan(model: ModelView, entry: Entry): boolean {
  const { claims, ownership, unwanted } = entry;
  if (isPatchEntry(entry)) return false;
  const record = ownership && recordOf(ownership);
  const wasOrphan = record?.policy === 'Orphan';
  if (unwanted) {
    const disposal = disposalFor(entry);
    return disposal === 'orphan' || (disposal === 'leave' && wasOrphan);
  }
  const willAdopt = (claim: Claim): boolean => writes(claim) && isActive(claim) && !isTaken(model, claim);
  const isClaimedAsOrphan = claims.some(
    (claim) => claim.policy.deletionPolicy === 'Orphan' && (record !== undefined || willAdopt(claim)),
  );
  // Only a template that writes the object alone can take the recorded policy back.
  return isClaimedAsOrphan || (wasOrphan && (record.shared !== undefined || !claims.some(writes)));
}

/**
 * For an unwanted object whose recreate is under way: whether more would be lost with it than a template can make again.
 * Of what was still someone else's, only a binding would have been pruned once it was adopted.
 */
export function mustBePutBack(entry: Entry, config: ConfigState): boolean {
  const { old, ownership } = entry.activity.recreate ?? {};
  if (!old || !ownership) return old !== undefined && !isBinding(entry.kind.name);
  const data = dataIn(entry.kind.name, old, recordOf(ownership), templatesInUse(config));
  return disposalFor(entry) !== 'delete' || data !== undefined;
}

export function hasNoHome(model: ModelView, entry: Entry): boolean {
  const namespace = model.sources.namespaceOf(entry.namespace);
  const isGoing = !namespace || namespace.metadata.deletionTimestamp !== undefined;
  return entry.namespace !== '' && (isGoing || isFromFormerNamespace(model, entry));
}

/**
 * The values that a recreate carries are from an earlier Namespace of this name, and so perhaps another tenant's. Both
 * signs must agree, since the UID may have come from a late watch, and the clocks of two API servers may differ.
 */
export function isFromFormerNamespace({ sources }: ModelView, { namespace, activity: { recreate } }: Entry): boolean {
  if (!recreate?.namespaceUid) return false;
  const { uid, creationTimestamp = '' } = sources.namespaceOf(namespace)?.metadata ?? {};
  return uid !== recreate.namespaceUid && recreate.old.created * 1000 < Date.parse(creationTimestamp);
}

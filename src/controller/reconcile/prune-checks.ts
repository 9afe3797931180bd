import { type Disposal, disposalOf } from '../../enforce/disposal.ts';
import { type ObjectRecord, recordOf } from '../../enforce/record.ts';
import type { Live } from '../../enforce/snapshot.ts';
import { isWatched } from '../../select/scope.ts';
import { crdName } from '../inputs/crd-guard.ts';
import { SOURCE_RESOURCES } from '../inputs/sources.ts';
import type { ConfigState } from '../state/config-state.ts';
import type { Entry } from '../state/entry.ts';
import { failed, type Outcome, QUEUED, SUSPENDED } from '../state/outcome.ts';
import { type Context, mayStillClaim, type Next } from './context.ts';
import { isOwnSource } from './holder.ts';

/** An object that nothing renders, and all that is known about it. */
export interface Candidate {
  readonly entry: Entry;
  readonly config: ConfigState;
  readonly record: ObjectRecord;
  readonly live: Live;
}

/** A reason not to prune, at least for now. */
export interface Hold {
  readonly outcome: Outcome;
  readonly next: Next;
}

/** After a source CRD is installed anew, its objects get this long to be restored. */
const RESTORE_GRACE_MS = 10 * 60_000;

const NOT_YET: Hold = { outcome: QUEUED, next: 'later' };
const hold = (state: 'held' | 'kept', why: string, next: Next = 'later'): Hold => ({
  outcome: { state, reason: 'PruneHeld', message: `no longer rendered, but not pruned: ${why}` },
  next,
});

/** Nothing is deleted because of an error or of missing knowledge. This lists what must be known. */
export function missingKnowledge(context: Context, { entry, config, record }: Candidate): Hold | undefined {
  const isHolder = config.key === record.config;
  if (context.claimsPending()) return NOT_YET;
  if (!context.configsKnown()) return hold('held', 'the configs cannot be watched');
  if (config.phase === 'leaving') return hold('held', 'the config may be going only because its CRD is');
  if (config.phase === 'active' && config.suspended) return { outcome: SUSPENDED, next: 'later' };
  if (isHolder && config.sourceKind === 'Namespace' && !isWatched(context.scope, record.source)) {
    return hold('kept', 'its source is outside WATCH_NAMESPACE', 'done');
  }
  if (mayStillClaim(context, config.key, isHolder ? record.source : undefined)) {
    return hold('held', `what ${record.source} should have is not known while the config has errors`);
  }
  if (isHolder && config.pairs.get(record.source)?.supersedes(entry.kind) === false) {
    return hold('held', `what ${record.source} has in its place is not written yet`);
  }
  const sharer = record.shared?.find((key) => mayStillClaim(context, key));
  if (sharer) return hold('kept', `${sharer} also rendered it, and has errors`);

  // Counting what waits, and finding orphans in a Namespace, both need every object of the config.
  if (config.plan.spec.prune?.maxPending === undefined && entry.kind.name !== 'Namespace') return undefined;
  const kinds = [...context.ledger.kinds.values()];
  if (kinds.some(({ starting }) => starting)) return NOT_YET;
  const unknown = kinds.find(({ name, complete }) => config.kinds.has(name) && !complete);
  return unknown && hold('held', `${unknown.name} objects cannot be watched`);
}

/** A Group or User that has vanished with its CRD was not deleted by anyone. */
export async function sourceCrdTrouble(
  context: Context,
  { entry, config, record, live }: Candidate,
): Promise<Hold | undefined> {
  const { sourceKind, phase, pairs } = config;
  if (sourceKind === 'Namespace' || phase === 'deleting' || (pairs.has(record.source) && !record.shared))
    return undefined;
  let newest = 0;
  for (const resource of SOURCE_RESOURCES[sourceKind]) {
    const crd = await context.guard.check(resource, entry.unwanted?.since);
    if (!crd.present) {
      const outcome = failed(
        'SourceAPIUnavailable',
        `not pruned: the CRD ${crdName(resource)} is being deleted, or is gone`,
      );
      return { outcome, next: { afterMs: 5000 } };
    }
    newest = Math.max(newest, crd.created);
  }
  const droppedUnder = entry.unwanted?.lastClaim?.sourceCrds;
  const predatesCrds =
    droppedUnder === undefined ? live.created * 1000 < newest : droppedUnder !== context.sources.crdsOf(sourceKind);
  const afterMs = newest + RESTORE_GRACE_MS - Date.now();
  const isBack = sourceKind === 'Group' && context.sources.get(sourceKind, record.source) !== undefined;
  if (!predatesCrds || isBack || afterMs <= 0) return undefined;
  return hold('kept', `its ${sourceKind} went with a CRD that is now back, and has ten minutes to be restored`, {
    afterMs,
  });
}

export function disposalFor(entry: Entry, config: ConfigState, record: ObjectRecord): Disposal {
  const last = entry.unwanted?.lastClaim?.policy;
  const known = last && {
    template: last.position,
    text: last.textDigest,
    policy: record.shared ? record.policy : last.deletionPolicy,
  };
  const disposal = disposalOf({
    groupKind: entry.kind.name,
    record: { ...record, ...known },
    adopted: entry.ownership?.adopted ?? true,
    isOwnSource: isOwnSource(entry, config.sourceKind, record.source),
    templates: config.plan.prunePolicies,
  });
  return config.suspended && disposal !== 'leave' ? 'release' : disposal;
}

/** Deleting a Namespace deletes all that is in it, so its source's other objects there have a say. */
export function namespaceVerdict(context: Context, { entry, config, record }: Candidate): Hold | 'release' | 'delete' {
  if (!isWatched(context.scope, entry.name)) return hold('kept', 'what is in it is outside WATCH_NAMESPACE', 'done');
  const related = [...context.configs.values()].filter(({ sourceKind }) => sourceKind === config.sourceKind);
  const claims = related
    .flatMap(({ pairs }) => pairs.get(record.source)?.claims ?? [])
    .filter((claim) => claim.entry.namespace === entry.name);
  const leftovers = [...context.ledger.unwantedIn(entry.name)].flatMap((other) => {
    const owner = other.unwanted?.config;
    const theirs = other.ownership && recordOf(other.ownership);
    const sameSource = owner && theirs && related.includes(owner) && (theirs.source === record.source || record.shared);
    return sameSource
      ? [{ disposal: disposalFor(other, owner, theirs), unsure: mayStillClaim(context, owner.key, theirs.source) }]
      : [];
  });
  if (claims.some(({ policy }) => policy.deletionPolicy === 'Orphan')) return 'release';
  if (leftovers.some(({ disposal }) => disposal === 'orphan')) return 'release';
  // A Namespace cannot be the reason for keeping itself.
  if (config.sourceKind === 'Namespace' && record.source === entry.name) return 'delete';
  const inUse = claims.length > 0 || leftovers.some(({ disposal, unsure }) => unsure || disposal === 'leave');
  return inUse ? hold('kept', `${record.source} still has objects in it`) : 'delete';
}

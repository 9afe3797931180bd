import { explain } from '../report/explain.ts';
import type { Claim, Entry } from '../state/entry.ts';
import { failed, NAMESPACE_TERMINATING, type Outcome, QUEUED, SUSPENDED } from '../state/outcome.ts';
import { audit } from './audit.ts';
import type { Context, Next } from './context.ts';
import { converge } from './converge.ts';
import { handOver } from './handover.ts';
import { chooseHolder, conflictWith, currentRecord, isOwnSource, targetOf } from './holder.ts';
import { settleClaims } from './outcomes.ts';
import { readLive } from './requests.ts';

/** Works on an object that at least one template renders. */
export async function keep(context: Context, entry: Entry): Promise<Next> {
  const { claims } = entry;
  // A claim from an older spec is about to be replaced, and acting on it could undo a new exclusion or mode.
  if (claims.some(({ pair, policy }) => !pair.config.isCurrent(policy))) return 'done';
  const { synced, error } = entry.kind.watchFor(entry.namespace);
  if (!synced) {
    settleClaims(context, claims, error ? explain(error, 'WatchFailed') : QUEUED);
    return 'done';
  }

  if (context.deleting.size > 0) {
    if (entry.knowledge === 'stale') await readLive(context, entry, entry.ref.resource);
    if ((await handOver(context, entry)) || entry.claims !== claims) return 'again';
  }

  const isActive = ({ pair }: Claim): boolean => pair.config.phase === 'active' && !pair.config.suspended;
  const active = claims.filter(isActive);
  const inactive = claims.filter((claim) => !isActive(claim));
  settleClaims(context, inactive, SUSPENDED);
  const writers = active.filter(({ policy }) => policy.mode !== 'Audit');
  const obstacle = active.length > 0 ? namespaceObstacle(context, entry, writers) : undefined;
  if (obstacle) {
    settleClaims(context, active, obstacle.outcome);
    return obstacle.next;
  }
  if (writers.length < active.length) {
    const auditors = active.filter(({ policy }) => policy.mode === 'Audit');
    await audit(context, entry, auditors, writers.length === 0);
  }
  if (writers.length === 0) return 'done';
  return entry.claims === claims ? keepFor(context, entry, writers) : 'again';
}

async function keepFor(context: Context, entry: Entry, writers: readonly Claim[]): Promise<Next> {
  const record = currentRecord(entry);
  const choice = chooseHolder(context, entry, writers, record);
  if (choice.kind !== 'holder') {
    settleClaims(context, writers, choice.kind === 'none' ? choice.outcome : QUEUED);
    return 'later';
  }
  const { holder, shared, provisional } = choice;
  const { live, knowledge } = entry;
  const ownSource = writers.some(({ pair }) => isOwnSource(entry, pair.config.sourceKind, pair.source));
  const inOtherVersion = live && live.apiVersion !== holder.resource.apiVersion;
  if (knowledge === 'stale' || inOtherVersion || (ownSource && knowledge === 'unseen')) {
    await readLive(context, entry, holder.resource);
    return 'again';
  }
  // Its deletion has reached one watch before the other. Creating it would bring a deleted source back.
  if (ownSource && !live) {
    entry.knowledge = 'unseen';
    return { afterMs: 1000 };
  }

  const sharers = writers.filter((claim) => {
    const conflict = conflictWith(holder, claim);
    if (conflict) settleClaims(context, [claim], conflict);
    return !conflict;
  });
  const next = await converge(context, holder, sharers, targetOf(entry, holder, record, shared));
  return next === 'done' && provisional ? 'later' : next;
}

/** Asking first keeps failed requests, and the errors they would cause, to a minimum. */
function namespaceObstacle(
  { sources, ledger }: Context,
  entry: Entry,
  writers: readonly Claim[],
): { outcome: Outcome; next: Next } | undefined {
  const isNamespace = entry.kind.name === 'Namespace';
  const name = isNamespace ? entry.name : entry.namespace;
  if (!name) return undefined;
  if (!sources.isSynced('Namespace'))
    return sources.failedWatch('Namespace') ? undefined : { outcome: QUEUED, next: 'later' };
  const namespace = sources.get('Namespace', name);
  const next = { whenNamespaceChanges: name };
  if (namespace?.metadata.deletionTimestamp || (isNamespace && entry.live?.terminating)) {
    const willBeRemade =
      isNamespace && writers.some(({ pair }) => !isOwnSource(entry, pair.config.sourceKind, pair.source));
    return { outcome: willBeRemade ? { ...NAMESPACE_TERMINATING, state: 'waiting' } : NAMESPACE_TERMINATING, next };
  }
  if (namespace || isNamespace || entry.live || writers.length === 0) return undefined;
  const missing = failed('NamespaceMissing', `the namespace ${name} does not exist`);
  const isComing = ledger.namespaceEntry(name)?.claims.length;
  return { outcome: isComing ? { ...missing, state: 'waiting' } : missing, next };
}

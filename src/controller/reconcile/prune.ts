import { encodeRecord, managerFor, type ObjectRecord, recordOf } from '../../enforce/record.ts';
import type { Live } from '../../enforce/snapshot.ts';
import type { Entry } from '../state/entry.ts';
import { NAMESPACE_TERMINATING, type Outcome, QUEUED } from '../state/outcome.ts';
import type { Context, Next } from './context.ts';
import { settleUnwanted } from './outcomes.ts';
import {
  type Candidate,
  disposalFor,
  type Hold,
  missingKnowledge,
  namespaceVerdict,
  sourceCrdTrouble,
} from './prune-checks.ts';
import { readLive, remember, whileHeld, writing } from './requests.ts';
import type { Job } from './writer.ts';

const UNWATCHED: Outcome = {
  state: 'held',
  reason: 'PruneHeld',
  message: 'not pruned while its kind cannot be watched',
};
const AUDITED: Outcome = {
  state: 'kept',
  reason: 'PruneHeld',
  message: 'no longer rendered, but its template is in mode Audit',
};
const UNSHELTERED: Outcome = {
  state: 'held',
  reason: 'PruneHeld',
  message: 'not released until it is known whether its Namespace is managed',
};
const LAGGING: Outcome = { state: 'held', reason: 'PruneHeld', message: 'not pruned while a watch is catching up' };

/**
 * Works on an object that no template renders: deletes it, releases it, or says why not. Whatever takes time is
 * followed by every check again, so that nothing waits between the last check and the request.
 */
export async function prune(context: Context, entry: Entry, upToDate = false): Promise<Next> {
  const { unwanted, ownership, live } = entry;
  const config = unwanted?.config;
  if (!config || !ownership) return 'done';
  const stop = ({ outcome, next }: Hold): Next => {
    settleUnwanted(context, entry, outcome);
    return next;
  };
  const { healthy, error } = entry.kind.watchFor(entry.namespace);
  if (!healthy) return stop({ outcome: error ? UNWATCHED : QUEUED, next: 'later' });

  const goesWithNamespace = context.sources.get('Namespace', entry.namespace)?.metadata.deletionTimestamp !== undefined;
  if (entry.knowledge !== 'known' || !live) {
    if (goesWithNamespace) context.ledger.disown(entry);
    else await readLive(context, entry, entry.kind.resource);
    return 'again';
  }
  if (goesWithNamespace && !live.terminating) return stop({ outcome: NAMESPACE_TERMINATING, next: 'done' });

  const record = recordOf(ownership);
  const job: Job = { entry, config, ref: entry.refAs(entry.kind.resource), manager: managerFor(ownership.adopted) };
  const candidate: Candidate = { entry, config, live, record };
  const early = missingKnowledge(context, candidate) ?? (await sourceCrdTrouble(context, candidate));
  const unchanged = entry.unwanted === unwanted && unwanted.config === config;
  if (!unchanged || entry.live !== live || entry.ownership !== ownership) return 'again';
  const verdict = early ?? missingKnowledge(context, candidate) ?? verdictOn(context, candidate);
  if (typeof verdict !== 'string') return stop(verdict);

  if (live.terminating && verdict === 'delete') {
    const outcome: Outcome = { state: 'deleting', ...(await whileHeld(context, job, live)) };
    return stop({ outcome, next: entry.live ? 'done' : 'again' });
  }
  if (config.phase === 'active' && config.pruneDelayMs > 0) {
    const stamped = { ...record, unwantedSince: record.unwantedSince ?? new Date().toISOString() };
    const wait = waitFor(candidate, stamped);
    if (wait)
      return (await remember(context, job, live, { ...ownership, record: encodeRecord(stamped) }))
        ? stop(wait)
        : 'again';
  }
  if (!upToDate) {
    const current = await context.observer.isUpToDate(config, record.source, unwanted.since);
    if (entry.unwanted !== unwanted) return 'again';
    return current ? prune(context, entry, true) : stop({ outcome: LAGGING, next: { afterMs: 1000 } });
  }
  if (verdict === 'orphan' && !(await sheltered(context, candidate))) return 'again';
  return dispose(context, job, live, verdict === 'delete');
}

function verdictOn(context: Context, candidate: Candidate): Hold | 'delete' | 'release' | 'orphan' {
  const { entry, config, record, live } = candidate;
  const disposal = disposalFor(entry, config, record);
  if (disposal === 'leave') return { outcome: AUDITED, next: 'later' };
  if (disposal === 'orphan' && !knowsNamespace(context, entry))
    return { outcome: UNSHELTERED, next: { afterMs: 1000 } };
  const takesOthersAlong = disposal === 'delete' && entry.kind.name === 'Namespace' && !live.terminating;
  return takesOthersAlong ? namespaceVerdict(context, candidate) : disposal;
}

/** A Namespace that is not listed yet, or has just lost our label, could not be told to stay. */
function knowsNamespace({ ledger }: Context, { namespace, unwanted }: Entry): boolean {
  const kind = ledger.kinds.get('Namespace');
  if (!namespace || !kind) return true;
  if (kind.starting || (unwanted?.config?.kinds.has(kind.name) && !kind.complete)) return false;
  const { ownership, live, claims, unwanted: pruning } = ledger.namespaceEntry(namespace) ?? {};
  return !ownership || live !== undefined || !(claims?.length || pruning?.config);
}

async function dispose(context: Context, job: Job, live: Live, deleting: boolean): Promise<Next> {
  const { writer, ledger, observer } = context;
  const { entry } = job;
  const held = await writing(context, job, async () => {
    if (deleting) return writer.delete(job, live);
    await writer.release(job, live);
    return undefined;
  });
  if (held) {
    ledger.observe(entry, held);
  } else {
    ledger.disown(entry);
    entry.knowledge = 'unseen';
  }
  entry.failures = 0;
  observer.acted(job.config, job.ref, { kind: deleting ? 'pruned' : 'released' });
  return entry.ownership || entry.claims.length > 0 ? 'again' : 'done';
}

function waitFor({ config }: Candidate, { unwantedSince = '' }: ObjectRecord): Hold | undefined {
  const maxPending = config.plan.spec.prune?.maxPending ?? Number.POSITIVE_INFINITY;
  // Objects that have not been looked at yet count too, so the first to expire cannot slip through.
  if (config.unwanted.size - config.spared.size > maxPending) {
    config.pruneBlock = { plan: config.plan };
    const message = `more than ${maxPending} objects wait to be pruned, so none is; raise spec.prune.maxPending if that is intended`;
    return { outcome: { state: 'pruneBlocked', reason: 'PruneBlocked', message }, next: 'later' };
  }
  // Sources come back one by one. When enough have to lift the block, the rest get the whole delay to follow.
  const block = config.pruneBlock?.plan === config.plan ? config.pruneBlock : undefined;
  if (block) block.liftedAt ??= Date.now();
  const due = Math.max(Date.parse(unwantedSince), block?.liftedAt ?? 0) + config.pruneDelayMs;
  if (due <= Date.now()) return undefined;
  const message = `no longer rendered; will be pruned at ${new Date(due).toISOString()}`;
  return { outcome: { state: 'prunePending', reason: 'PrunePending', message }, next: { afterMs: due - Date.now() } };
}

/**
 * Releasing an orphan removes the only sign that its Namespace must stay, so the Namespace is told first.
 * False if that took a request, after which everything has to be checked again.
 */
async function sheltered(context: Context, { entry, config, record }: Candidate): Promise<boolean> {
  const namespace = context.ledger.namespaceEntry(entry.namespace);
  const { live, ownership } = namespace ?? {};
  if (!namespace || !live || !ownership || live.terminating) return true;
  const theirs = recordOf(ownership);
  const sameSource = theirs.source === record.source && theirs.config.split('/')[0] === config.object.kind;
  const text = encodeRecord({ ...theirs, keep: true });
  if (live.record === text || !(sameSource || theirs.shared)) return true;

  const job: Job = { entry: namespace, config, ref: namespace.ref, manager: managerFor(ownership.adopted) };
  // Remembered first, or work on the Namespace itself could take this write for tampering and undo it.
  namespace.ownership = { ...ownership, record: text };
  const answer = await context.writer.mark(job, live, text);
  context.ledger.observeWrite(namespace, answer, { adopted: ownership.adopted, record: text });
  context.changedElsewhere(namespace);
  return false;
}

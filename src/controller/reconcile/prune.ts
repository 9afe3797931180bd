import { isMarked } from '../../enforce/patches.ts';
import { encodeRecord, managerFor, type ObjectRecord, type Ownership, recordOf } from '../../enforce/record.ts';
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
import { readLive, whileHeld, writing } from './requests.ts';
import type { Job } from './writer.ts';

/** Works on an object that no template renders: deletes it, releases it, or says why not. */
export async function prune(context: Context, entry: Entry): Promise<Next> {
  const { unwanted, ownership, live } = entry;
  const config = unwanted?.config;
  if (!config || !ownership) return 'done';
  const stop = ({ outcome, next }: Hold): Next => {
    settleUnwanted(context, entry, outcome);
    return next;
  };
  const { healthy, error } = entry.kind.watchFor(entry.namespace);
  const unwatched: Outcome = {
    state: 'held',
    reason: 'PruneHeld',
    message: 'not pruned while its kind cannot be watched',
  };
  if (!healthy) return stop({ outcome: error ? unwatched : QUEUED, next: 'later' });

  const namespace = entry.namespace ? context.sources.get('Namespace', entry.namespace) : undefined;
  const goesWithNamespace = namespace?.metadata.deletionTimestamp !== undefined;
  if (entry.knowledge !== 'known' || !live) {
    if (goesWithNamespace || (!live && unwanted.outcome.state === 'deleting')) context.ledger.disown(entry);
    else await readLive(context, entry, entry.kind.resource);
    return 'again';
  }
  if (goesWithNamespace && !live.terminating) return stop({ outcome: NAMESPACE_TERMINATING, next: 'done' });

  const candidate: Candidate = { entry, config, live, record: recordOf(ownership) };
  const early = missingKnowledge(context, candidate) ?? (await sourceCrdTrouble(context, candidate));
  // Asking about the CRD takes time, so all is checked again, and from here nothing waits before the request is sent.
  if (entry.unwanted !== unwanted || unwanted.config !== config || entry.live !== live || entry.ownership !== ownership)
    return 'again';
  const obstacle = early ?? missingKnowledge(context, candidate);
  return obstacle ? stop(obstacle) : dispose(context, candidate, ownership, stop);
}

async function dispose(
  context: Context,
  candidate: Candidate,
  ownership: Ownership,
  stop: (hold: Hold) => Next,
): Promise<Next> {
  const { entry, config, record, live } = candidate;
  const { writer, ledger, observer } = context;
  const job: Job = { entry, config, ref: entry.refAs(entry.kind.resource), manager: managerFor(ownership.adopted) };
  let disposal = disposalFor(entry, config, record);
  if (disposal === 'leave') {
    return stop({
      outcome: { state: 'kept', reason: 'PruneHeld', message: 'no longer rendered, but its template is in mode Audit' },
      next: 'later',
    });
  }
  if (live.terminating && disposal === 'delete') {
    const outcome: Outcome = { state: 'deleting', ...(await whileHeld(context, job, live)) };
    return stop({ outcome, next: entry.live ? 'done' : 'again' });
  }
  if (disposal === 'delete' && entry.kind.name === 'Namespace') {
    const verdict = namespaceVerdict(context, candidate);
    if (typeof verdict !== 'string') return stop(verdict);
    disposal = verdict;
  }

  const delayed = config.phase === 'active' && config.pruneDelayMs > 0;
  const stamped: ObjectRecord = delayed
    ? { ...record, unwantedSince: record.unwantedSince ?? new Date().toISOString() }
    : record;
  const wait = delayed ? waitFor(candidate, stamped) : undefined;
  if (wait) {
    const text = encodeRecord(stamped);
    if (isMarked(live, text)) return stop(wait);
    const answer = await writing(context, job, () => writer.mark(job, live, text));
    ledger.observeWrite(entry, answer, { adopted: ownership.adopted, record: text });
    return entry.live?.resourceVersion === answer.metadata.resourceVersion ? stop(wait) : 'again';
  }
  if (disposal === 'orphan' && !(await sheltered(context, candidate))) return 'again';

  if (disposal === 'delete') {
    const held = await writing(context, job, () => writer.delete(job, live));
    // The watch may already have shown it go; a read settles that.
    if (held) ledger.observe(entry, held);
    else ledger.disown(entry);
  } else {
    await writing(context, job, () => writer.release(job, live));
    ledger.disown(entry);
  }
  entry.knowledge = entry.live ? entry.knowledge : 'unseen';
  entry.failures = 0;
  observer.acted(config, job.ref, { kind: disposal === 'delete' ? 'pruned' : 'released' });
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
  return false;
}

import { isBinding } from '../../enforce/disposal.ts';
import { isMarked } from '../../enforce/patches.ts';
import type { Ownership } from '../../enforce/record.ts';
import { contentOf, type Live } from '../../enforce/snapshot.ts';
import type { Resource } from '../../kube/resource.ts';
import type { Entry } from '../state/entry.ts';
import type { Outcome } from '../state/outcome.ts';
import type { Context } from './context.ts';
import type { Job } from './writer.ts';

/** Reads the object itself, for when the watch cannot say. */
export async function readLive({ client, ledger }: Context, entry: Entry, resource: Resource): Promise<void> {
  const before = entry.version;
  const object = await client.get(entry.refAs(resource));
  const undisturbed = entry.version === before;
  // With nothing heard meanwhile, this read is the newest word, whatever its version.
  if (undisturbed) entry.version = '';
  if (object) ledger.observe(entry, object);
  else if (undisturbed) ledger.disown(entry);
  if (undisturbed) entry.knowledge = 'known';
  entry.version ||= entry.live?.resourceVersion ?? before;
}

/** Runs requests that change the object. Its config is not let go of until they have ended. */
export async function writing<T>(
  { observer }: Context,
  { entry, config }: Job,
  requests: () => Promise<T>,
): Promise<T> {
  entry.writing = true;
  config.writesInFlight++;
  try {
    const result = await requests();
    config.hasWritten = true;
    return result;
  } finally {
    entry.writing = false;
    config.writesInFlight--;
    observer.changed(config);
  }
}

/** Puts the record on the object. False if the object has changed again since. */
export async function remember(context: Context, job: Job, live: Live, ownership: Ownership): Promise<boolean> {
  if (isMarked(live, ownership.record)) return true;
  const answer = await writing(context, job, () => context.writer.mark(job, live, ownership.record));
  return context.ledger.observeWrite(job.entry, answer, ownership) === job.entry.live;
}

/** Deals with an object that we have deleted and a finalizer holds. Gives what to report. */
export async function whileHeld(context: Context, job: Job, live: Live): Promise<Pick<Outcome, 'reason' | 'message'>> {
  const content = contentOf(live);
  if (isBinding(job.entry.kind.name) && content.subjects) {
    context.ledger.observe(job.entry, await writing(context, job, () => context.writer.revoke(job, live)));
  }
  return deletionPending(live);
}

export function deletionPending(live: Live): Pick<Outcome, 'reason' | 'message'> {
  const { finalizers = [] } = contentOf(live).metadata;
  const cause = finalizers.length > 0 ? `is held by the finalizer ${finalizers.join(', ')}` : 'is under way';
  return { reason: 'DeletionPending', message: `its deletion ${cause}` };
}

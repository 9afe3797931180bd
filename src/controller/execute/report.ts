import type { Live } from '../../enforce/snapshot.ts';
import type { Action, Job } from '../decide/step.ts';
import { shownRef } from '../model/secrets.ts';
import type { Tools } from './tools.ts';

/** Tells the observer what a write has done. */
export function report({ model, observer }: Tools, job: Job, action: Action, live: Live, seconds?: number): void {
  model.objects.wroteFor(job.config);
  const isPatch = job.entry.kind.patchedBy !== undefined;
  observer.acted({
    config: job.config,
    ref: shownRef(job.entry, job.resource, live),
    action,
    isPatch,
    uid: live.uid,
    seconds,
  });
}

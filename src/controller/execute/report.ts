import type { Live } from '../../enforce/snapshot.ts';
import type { Action, Job } from '../decide/step.ts';
import { isPatchEntry } from '../model/patches.ts';
import { shownRef } from '../model/secrets.ts';
import type { Tools } from './tools.ts';

/** Tells the observer what a write has done. */
export function report({ model, observer }: Tools, job: Job, action: Action, live: Live, seconds?: number): void {
  model.objects.wroteFor(job.config);
  observer.acted({
    config: job.config,
    ref: shownRef(job.entry, job.resource, live),
    action,
    isPatch: isPatchEntry(job.entry),
    uid: live.uid,
    seconds,
  });
}

import { baselineOfPatch } from '../../enforce/patch/fields.ts';
import { patchRequest } from '../../enforce/patch/request.ts';
import { contentOf } from '../../enforce/snapshot.ts';
import type { Read, WriteOf } from '../decide/step.ts';
import { sendAsPending } from './pending-write.ts';
import { report } from './report.ts';
import type { Tools } from './tools.ts';

/** Sends one config's patch, and records the answer for every config that patches the object. */
export async function sendPatch(tools: Tools, step: WriteOf<'patch'>): Promise<void> {
  const { model, writer, clock } = tools;
  const { objects } = model;
  const { job, live, content, record, held, action, symptom } = step;
  const { entry } = job;
  const { driftAt } = entry.activity;
  const sentAt = objects.tick;
  const answer = await sendAsPending(tools, job, () => writer.patch(job, live, patchRequest(live, content)));

  const now = clock.elapsed();
  model.activities.driftDealtWith(entry);
  if (record === undefined) objects.released(entry, answer);
  else {
    const written = objects.written(entry, answer, sentAt, { adopted: true, record });
    if (held && written.uid === entry.live?.uid) objects.setBaseline(entry, baselineOfPatch(contentOf(written), held));
  }
  if (symptom) model.fights.wrote(entry, now, now, symptom);
  for (const other of model.kinds.otherPatchesOf(entry)) objects.writtenBeside(other, answer, sentAt);
  report(tools, job, action, live, driftAt === undefined ? undefined : (now - driftAt) / 1000);
}

/** Learns from a dry run which of the patch's values the server stores differently. */
export async function dryRunPatch(
  { model, writer }: Tools,
  step: Read & { readonly do: 'dryRunPatch' },
): Promise<void> {
  const { job, live, content, held } = step;
  const answer = model.objects.snapshots.live(await writer.patch(job, live, patchRequest(live, content), true));
  if (answer.uid === job.entry.live?.uid)
    model.objects.setBaseline(job.entry, baselineOfPatch(contentOf(answer), held));
}

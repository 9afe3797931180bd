import { baselineFromPatch } from '../../enforce/compare/baseline.ts';
import { patchRequest } from '../../enforce/patch/request.ts';
import { contentOf } from '../../enforce/snapshot.ts';
import type { WriteOf } from '../decide/step.ts';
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
  const operations = [...patchRequest(live, content), ...step.handback];
  const answer = await sendAsPending(tools, job, () => writer.patch(job, live, operations));

  const now = clock.elapsed();
  model.activities.driftDealtWith(entry);
  if (record === undefined) objects.released(entry, answer, sentAt);
  else {
    const written = objects.written(entry, answer, sentAt, { adopted: true, record });
    if (held && written.uid === entry.live?.uid)
      objects.setBaseline(entry, baselineFromPatch(content, contentOf(written), held));
  }
  if (symptom) model.fights.wrote(entry, now, now, symptom);
  for (const other of model.kinds.otherPatchesOf(entry)) objects.writtenBeside(other, answer, sentAt);
  report(tools, job, action, live, driftAt === undefined ? undefined : (now - driftAt) / 1000);
}

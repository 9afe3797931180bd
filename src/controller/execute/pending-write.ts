import type { KubeObject } from '../../api/object.ts';
import type { Live } from '../../enforce/snapshot.ts';
import { mayHaveTakenEffect } from '../decide/retry.ts';
import type { Job } from '../decide/step.ts';
import type { Tools } from './tools.ts';

/** Sends a write that sets the object's record, and has the model know meanwhile that the object may become ours. */
export async function sendAsPending(
  { model }: Tools,
  { entry, config }: Job,
  send: () => Promise<KubeObject>,
): Promise<KubeObject> {
  const earlier = entry.activity.write?.config;
  model.activities.writeSent(entry, config);
  try {
    const answer = await send();
    model.activities.writeEnded(entry, config);
    return answer;
  } catch (error) {
    model.activities.writeEnded(entry, mayHaveTakenEffect(error) ? config : earlier);
    model.announceEntry(entry);
    throw error;
  }
}

/** Takes our markers off, and has the model know meanwhile that the object may cease to be ours. */
export async function sendRelease(
  { model, writer }: Tools,
  job: Job,
  live: Live,
  orphanMark?: string,
): Promise<KubeObject> {
  const { entry } = job;
  const isRepeat = entry.activity.releasing !== undefined;
  model.activities.releaseSent(entry, live);
  try {
    return await writer.release(job, live, orphanMark);
  } catch (error) {
    if (!isRepeat && !mayHaveTakenEffect(error)) model.activities.releaseEnded(entry);
    throw error;
  }
}

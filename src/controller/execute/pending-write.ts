import type { KubeObject } from '../../api/object.ts';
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

import type { KubeObject } from '../../api/object.ts';
import { healthAt } from '../../enforce/health/health.ts';
import { healthByReadiness } from '../../enforce/health/ready-when.ts';
import { objectOf } from '../../enforce/requests/requests.ts';
import { type CheckHealth, jobFor } from '../decide/step.ts';
import { readyWhenFor } from '../model/health.ts';
import type { Tools } from './tools.ts';

/** One that has run into a limit then rests this many times as long, so it gets a fifth of the time at most. */
const REST_FACTOR = 4;

/** Works out the health of this version of a claim's object, and records it. */
export async function checkHealth(tools: Tools, step: CheckHealth): Promise<void> {
  const { model, clock } = tools;
  const { claim, live } = step;
  const readyWhen = readyWhenFor(claim);
  if (!readyWhen) return model.health.checked(claim, live, healthAt(live.health, clock.now()));
  const object = await wholeObject(tools, step);
  if (!object) return model.objects.doubt(claim.entry);
  // Evaluating blocks the process, so sockets get a turn first.
  await new Promise<void>((resolve) => clock.nextTurn(resolve));
  if (model.health.restOf(readyWhen) > 0) return;
  const began = clock.elapsed();
  const readiness = await readyWhen(object);
  if (readiness.failure?.cause === 'limit') model.health.rest(readyWhen, REST_FACTOR * (clock.elapsed() - began));
  model.health.checked(claim, live, healthAt(healthByReadiness(object, readiness), clock.now()));
}

/** It is read only if no `readyWhen` wanted its status when it was last seen. */
async function wholeObject({ model, writer }: Tools, { claim, live }: CheckHealth): Promise<KubeObject | undefined> {
  const remainder = model.health.remainderOf(live);
  const whole = remainder ? objectOf(claim.entry.refAs(claim.resource), live) : await writer.read(jobFor(claim));
  if (!whole) return undefined;
  const { status = whole.status, ...fields } = remainder ?? {};
  const { managedFields: _, ...metadata } = whole.metadata;
  return { ...whole, metadata: { ...metadata, ...fields }, ...(status !== undefined && { status }) };
}

import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { startControlPlane } from '../../support/control-plane.ts';
import { startOperator } from '../../support/operator.ts';
import type { Case } from './property/case.ts';
import { CRDS } from './property/kinds.ts';
import { ManagedCase } from './property/managed.ts';
import { PatchedCase } from './property/patched.ts';
import { Rounds } from './property/rounds.ts';
import { startWebhook } from './property/webhook.ts';

// Left out: Pods, claims, Namespaces, excluded paths, lookups, shared objects, conversion webhooks, running controllers,
// whether a webhook's rewrite stays, and owners who drop a field while a patch holds it. To cover a field, add a slot in
// property/kinds.ts, which changes what the seeds do.
// Seed 10525 fails because the server forgets all field managers after writes in two versions of a CRD. Seed 11674
// fails because a tenant's edit makes the server add a default in the tenant's name. Nothing tells that from a value
// that the tenant wrote, so the patch's repair leaves it, while the control never got it.
// NCO_PROPERTY_SEEDS=7 or NCO_PROPERTY_SEEDS=1-2000,2417 picks the seeds. Each is one case.
// Those after the range have each found a fault.
const SEEDS = process.env.NCO_PROPERTY_SEEDS ?? '1-30,37,52,58,79,127,148,181,270,342,391,399,432,700,770,10812,731032';
const SEEDS_PER_CLUSTER = 250;
const MODES = [
  'Enforce',
  'Patch',
  'Exact',
  'Enforce',
  'Patch',
  'CreateOnly',
  'Exact',
  'Patch',
  'Enforce',
  'Once',
  'Patch',
  'Audit',
];

function batches(): { title: string; seeds: number[] }[] {
  const all = SEEDS.split(',').flatMap((range) => {
    const [, from, to = from] = /^(\d+)(?:-(\d+))?$/.exec(range) ?? [];
    const length = Number(to) - Number(from) + 1;
    if (!(length > 0)) throw new Error(`NCO_PROPERTY_SEEDS must be numbers or ranges such as 1-200, not "${SEEDS}"`);
    return Array.from({ length }, (_, index) => Number(from) + index);
  });
  return Array.from({ length: Math.ceil(all.length / SEEDS_PER_CLUSTER) }, (_, index) => {
    const seeds = all.slice(index * SEEDS_PER_CLUSTER, (index + 1) * SEEDS_PER_CLUSTER);
    return { title: `${seeds[0]} to ${seeds.at(-1)}`, seeds };
  });
}

test.for(batches())('Ready is true, and nothing loops: seeds $title', { timeout: 900_000 }, async ({ seeds }) => {
  const plane = await startControlPlane({ userApi: false, controllers: [], isThrifty: true });
  let stopWebhook: (() => Promise<void>) | undefined;
  onTestFinished(async () => {
    await stopWebhook?.();
    await plane.stop();
  });
  await plane.admin.applyAll(...CRDS);
  stopWebhook = await startWebhook(plane);
  let operator = await startOperator(plane);

  const cases = seeds.map((seed) => {
    const mode = MODES[seed % MODES.length];
    return new (mode === 'Patch' ? PatchedCase : ManagedCase)(plane.admin, seed, mode);
  });
  const errors: object[] = [];
  const rounds = new Rounds(plane, cases);
  const all = (task: (one: Case) => Promise<unknown>) => () => rounds.each('a step', task);
  const step = all((one) => one.step());
  const whileDown = (act: () => Promise<unknown>) => async () => {
    await operator.kill();
    errors.push(...operator.errors);
    for (const { story } of cases) story.push('the operator is killed, and starts again after the next step');
    await act();
    operator = await startOperator(plane);
  };
  const rest = all(async ({ story }) => story.push('nothing'));

  await rounds.each('a step', (one) => plane.admin.create(one.source));
  await rounds.play(all((one) => one.start()));
  await rounds.play(step);
  await rounds.play(whileDown(step));
  await rounds.play(step);
  await rounds.play(async () => {
    await whileDown(rest)();
    await untilIdle(plane);
  }, 0);
  await rounds.play(all((one) => one.finish()));
  await rounds.each('the owner cannot go on', (one) => one.lastFaults());

  if (rounds.failures.length > 0)
    console.error(rounds.failures.join('\n\n'), '\n\n', [...errors, ...operator.errors].slice(0, 20));
  expect(rounds.failures.map((failure) => failure.split('\n')[0])).toEqual([]);
});

/** A new operator checks each object by dry runs. Its old status says nothing about when it has done so. */
async function untilIdle({ audit }) {
  for (let tries = 0; tries < 30; tries++) {
    const since = audit.mark();
    await sleep(1000);
    if (audit.requests({ user: 'operator', since }).length === 0) return;
  }
}

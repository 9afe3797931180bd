import { expect, test } from 'vitest';
import { placementOf } from '../../../src/controller/admission/in-place.ts';
import { checkHealth } from '../../../src/controller/execute/check-health.ts';
import { configMap, group, groupConfig, manifest, namespace, template } from '../../support/manifests.ts';
import { ON, World } from './world.ts';

const [FIRST, LAST] = [configMap('home/first'), configMap('home/last')];
const TEMPLATES = [
  template(FIRST, { name: 'first' }),
  template('', { name: 'empty', dependsOn: ['first'] }),
  template(LAST, { dependsOn: ['empty'] }),
];
const CONFIG = groupConfig('a', ON, TEMPLATES);
const world = () => World.with(namespace('home'), group('team', ON), CONFIG);

test('a prune waits for an indirect dependant, also after a restart', async () => {
  const restarted = await (await world()).remove(group('team')).restart().render();
  expect(restarted.next(FIRST)).toMatchObject({ do: 'wait', reason: 'PruneHeld' });
  expect(restarted.next(LAST)).toMatchObject({ do: 'delete' });
});

test('a prune waits for a dependant whose template was removed along with its own', async () => {
  const emptied = await (await world()).put(groupConfig('a', ON, [])).render();
  expect(emptied.next(FIRST)).toMatchObject({ do: 'wait', reason: 'PruneHeld' });
});

test("a prune waits two minutes for a dependant's finalizer, and no longer", async () => {
  const held = (await world()).remove(group('team')).terminate(LAST, { finalizers: ['example.com/hold'] });
  expect(held.next(LAST)).toMatchObject({ reason: 'DeletionPending' });
  expect(held.next(FIRST)).toMatchObject({ do: 'wait', afterMs: 120_000 });
  await held.clock.advance(120_000);
  expect(held.next(FIRST)).toMatchObject({ do: 'delete' });
});

test('a readyWhen that has run into a limit rests outside the queue', async () => {
  const templates = [template(FIRST, { readyWhen: '{{ true }}' })];
  const slow = await World.with(namespace('home'), group('team', ON), groupConfig('a', ON, templates, { wait: true }));
  const { model, clock } = slow;
  const [compiled] = slow.config(CONFIG).plan.templates;
  compiled.readyWhen = async () => {
    await clock.advance(1000);
    return { isReady: false, failure: { cause: 'limit', message: 'too long' } };
  };
  const tools = { model, clock: { now: () => clock.now(), elapsed: () => clock.elapsed(), nextTurn: setImmediate } };
  await checkHealth(tools, slow.next(FIRST));
  slow.edit(FIRST, { status: { changed: true } });
  expect(slow.next(FIRST)).toMatchObject({ do: 'wait', afterMs: 4000, state: 'inSync' });
  await clock.advance(4000);
  expect(slow.next(FIRST)).toMatchObject({ do: 'checkHealth' });
});

test.each([
  ['a custom resource, which may need a Pod', manifest('example.com/v1', 'Database', 'home/db'), 'inPlace'],
  ['a ConfigMap', FIRST, 'lacking'],
])('whether the gate for Pods opens while an object waits for %s', async (_, awaited, placement) => {
  const templates = [
    template(awaited, { name: 'it', readyWhen: '{{ false }}' }),
    template(LAST, { dependsOn: ['it'] }),
  ];
  const gated = await World.with(namespace('home'), group('team', ON), groupConfig('a', ON, templates));
  const { claim, live } = gated.next(awaited);
  gated.model.health.checked(claim, live, { state: 'progressing', message: 'not yet' });
  gated.next(awaited);
  expect(gated.next(LAST)).toMatchObject({ reason: 'Waiting' });
  expect(placementOf(claim.pair)).toBe(placement);
});

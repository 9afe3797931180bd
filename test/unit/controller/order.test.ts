import { expect, test } from 'vitest';
import { configMap, group, groupConfig, namespace, template } from '../../support/manifests.ts';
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

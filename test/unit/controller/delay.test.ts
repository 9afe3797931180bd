import { describe, expect, test } from 'vitest';
import { Waits } from '../../../src/controller/execute/waits.ts';
import { configMap, group, groupConfig, namespace } from '../../support/manifests.ts';
import { BROKEN, HEALTHY, ON, World } from './world.ts';

const NAMES = ['a', 'b', 'c'];
const groups = NAMES.map((name) => group(name, ON));
const objects = NAMES.map((name) => configMap(`home/${name}`));
const [first] = objects;
const MINUTE = 60_000;
const config = (prune?, spec?) => groupConfig('a', ON, [configMap('home/{{ .Name }}')], { prune, ...spec });
const start = (prune, settings?) => new World(settings).put(namespace('home'), ...groups, config(prune)).settle();
const standing = (world, these = objects) =>
  these.map((object) => world.next(object)).map((next) => (next.do === 'wait' ? next.reason : next.do));

describe('the delay', () => {
  test.each([
    ['the config', { delaySeconds: 60 }, {}, MINUTE],
    ['the flag', undefined, { delaySeconds: 60 }, MINUTE],
    ['the config, not the flag', { delaySeconds: 5 }, { delaySeconds: 60 }, 5000],
    ['a config that sets none, not the flag', { delaySeconds: 0 }, { delaySeconds: 60 }, undefined],
  ])('comes from %s', async (_, prune, pruneDefaults, afterMs) => {
    const world = (await start(prune, { pruneDefaults })).remove(groups[0]);
    expect(world.next(first)).toMatchObject(afterMs ? { reason: 'PrunePending', afterMs } : { do: 'delete' });
  });

  test.each([
    [undefined, { delaySeconds: 60 }],
    [{ delaySeconds: 60 }, { delaySeconds: 5 }],
  ])("of a shared object is the longer of its holder's %j and its sharer's %j", async (holders, sharers) => {
    const sharer = groupConfig('b', ON, [configMap('home/{{ .Name }}')], { prune: sharers });
    const world = (await (await start(holders)).put(sharer).settle()).remove(groups[0]);
    expect(world.next(first)).toMatchObject({ reason: 'PrunePending', afterMs: MINUTE });
    await world.clock.advance(MINUTE);
    expect(world.next(first).do).toBe('delete');
  });

  test('goes on across a restart', async () => {
    const world = (await start({ delaySeconds: 60 })).remove(groups[0]);
    world.next(first);
    await world.clock.advance(MINUTE - 1);
    expect((await world.restart().render()).next(first).afterMs).toBe(1);
    await world.clock.advance(1);
    expect(world.next(first).do).toBe('delete');
  });

  test.each([
    ['', (world) => world],
    [', also when the claim came before the list after a restart', (world) => world.restart({ listed: false })],
  ])('begins anew for an object that was wanted in between%s', async (_, restart) => {
    const world = (await start({ delaySeconds: 60 })).remove(groups[0]);
    world.next(first);
    await world.clock.advance(MINUTE);
    await restart(world.put(groups[0])).render();
    expect(world.list().remove(groups[0]).next(first).afterMs).toBe(MINUTE);
  });

  test('does not cover the deletion of the config', async () => {
    const world = (await start({ delaySeconds: 60, maxPending: 1 })).terminate(config());
    world.model.configs.setLife(world.config(config()), 'pruning');
    expect(standing(world)).toEqual(['delete', 'delete', 'delete']);
  });
});

describe('the limit', () => {
  const LIMIT = { delaySeconds: 60, maxPending: 2 };
  const BLOCKED = Array(3).fill('PruneBlocked');
  const overdue = async (prune = LIMIT) => {
    const world = (await start(prune)).remove(...groups);
    standing(world);
    await world.clock.advance(MINUTE);
    return world;
  };

  test.each([
    [2, BLOCKED],
    [3, ['delete', 'delete', 'delete']],
  ])('of %i, with three objects overdue, gives %j', async (maxPending, expected) => {
    expect(standing(await overdue({ ...LIMIT, maxPending }))).toEqual(expected);
  });

  test('lets no object slip through before the others are counted', async () => {
    const world = (await overdue()).restart();
    expect(standing(world)).toEqual(['PrunePending', 'PrunePending', 'PruneBlocked']);
  });

  test('counts overdue objects that were held for a while', async () => {
    const world = (await overdue()).restart().watchSources('Group', BROKEN);
    expect(standing(world)).toEqual(Array(3).fill('PruneHeld'));
    expect(standing(world.watchSources('Group', HEALTHY))).toEqual(BLOCKED);
  });

  test('gives the rest the whole delay again when a source comes back', async () => {
    const world = await overdue();
    await world.put(groups[2]).render();
    expect(world.next(first)).toMatchObject({ reason: 'PrunePending', afterMs: MINUTE });
  });

  test('of a former sharer still holds, with its delay, after its block lifts and the operator restarts', async () => {
    const sharer = (templates) => groupConfig('b', ON, templates, { prune: LIMIT });
    const world = await (await start()).put(sharer([configMap('home/{{ .Name }}')])).settle();
    (await world.put(sharer([])).settle()).remove(...groups);
    standing(world);
    await world.clock.advance(2 * MINUTE);
    expect(standing(world)).toEqual(BLOCKED);
    await world.put(groups[2]).render();
    // This decision lifts the block, and the next ones store the new start.
    world.next(first);
    expect(standing(world, objects.slice(0, 2))).toEqual(['PrunePending', 'PrunePending']);

    await world.restart().render();
    expect(world.next(first)).toMatchObject({ reason: 'PrunePending', afterMs: MINUTE });
    world.put(groupConfig('b', ON, [], { prune: { ...LIMIT, maxPending: 1 } }));
    standing(world, objects.slice(0, 2));
    await world.clock.advance(MINUTE);
    expect(standing(world, objects.slice(0, 2))).toEqual(['PruneBlocked', 'PruneBlocked']);
  });

  test('lets overdue objects go at once when it is raised', async () => {
    const world = (await overdue()).put(config({ ...LIMIT, maxPending: 3 }));
    expect(standing(world)).toEqual(['delete', 'delete', 'delete']);
  });

  test('does not decide its objects again when unrelated namespaces and Groups change', async () => {
    const world = await overdue();
    const woken = [];
    const waits = new Waits(world.model, world.clock, (entry) => woken.push(entry.name));
    world.model.events.on('entry', (entry) => woken.push(entry.name));
    for (const object of objects) waits.begin(world.entry(object), world.next(object), 'bulk');
    for (let i = 0; i < 20; i++)
      await world.put(namespace(`other-${i % 5}`, { i: `${i}` }), group(`other-${i}`)).render();
    await world.put(namespace('home', { edited: 'yes' })).clock.advance(60 * MINUTE);
    expect(woken).toEqual([]);

    await world.put(groups[2]).render();
    expect(new Set(woken)).toEqual(new Set(NAMES));
  });
});

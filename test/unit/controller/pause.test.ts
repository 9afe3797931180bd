import { describe, expect, test } from 'vitest';
import { encodePause, PAUSE_PREFIX } from '../../../src/api/interventions.ts';
import { timePauses } from '../../../src/controller/execute/pause-timer.ts';
import { configMap, group, groupConfig, namespace, template } from '../../support/manifests.ts';
import { START } from './clock.ts';
import { annotate, HOUR, pause, standing } from './interventions.ts';
import { ON, World } from './world.ts';

const [red, blue] = [group('red', ON), group('blue', ON)];
const RED = 'Group.user.openshift.io//red';
const objects = ['red-1', 'red-2', 'blue-1'].map((name) => configMap(`home/${name}`));
const config = (name = 'a', spec = {}) =>
  groupConfig(name, ON, [configMap('home/{{ .Name }}-1'), configMap('home/{{ .Name }}-2')], spec);
const start = (...configs) => World.with(namespace('home'), red, blue, ...configs);

describe.each([
  ['an object', 'ConfigMap/home/red-1', [true, false, false]],
  ['a source', RED, [true, true, false]],
  ['a source of another kind', 'Namespace//red', [false, false, false]],
  ['an object of another kind', 'Secret/home/red-1', [false, false, false]],
])('a pause on %s', (_, target, covered) => {
  const pausedOr = (step) => covered.map((isCovered) => (isCovered ? 'Paused' : step));

  test('stops just its own repairs', async () => {
    const world = pause(await start(config()), config(), target).remove(...objects);
    expect(standing(world, ...objects)).toEqual(pausedOr('create'));
  });

  test('stops just its own prunes, also after a restart', async () => {
    const world = pause(await start(config()), config(), target).remove(red, blue);
    expect(standing(world, ...objects)).toEqual(pausedOr('delete'));
    expect(standing(await world.restart().render(), ...objects)).toEqual(pausedOr('delete'));
  });

  test('holds them when the config is deleted', async () => {
    const world = pause(await start(config()), config(), target).terminate(config());
    world.model.configs.setLife(world.config(config()), 'pruning');
    expect(standing(world, ...objects)).toEqual(pausedOr('delete'));
    expect(world.life(config()).do).toBe('wait');
  });
});

describe('its time', () => {
  const DAY = 24 * HOUR;
  const [object] = objects;

  test.each([
    ['ends when it says', 0, HOUR, [0, HOUR - 1], [HOUR + 1]],
    ['is seven days at most', 0, 400 * DAY, [0], [7 * DAY + 1]],
    ['cannot be stretched by a start in the future', DAY, DAY + HOUR, [DAY], [0, DAY + HOUR + 1]],
    ['allows for a clock that is a little ahead', 60_000, HOUR, [0], [HOUR + 1]],
  ])('%s', async (_, from, until, pausedAt, enforcedAt) => {
    const world = await start(config());
    const text = encodePause({ target: RED, from: START + from, until: START + until });
    annotate(world, config(), { [PAUSE_PREFIX]: text }).remove(object);
    for (const time of [...pausedAt, ...enforcedAt].sort((a, b) => a - b)) {
      await world.clock.advance(START + time - world.clock.now());
      world.model.interventions.timePassed();
      expect(standing(world, object)).toEqual([pausedAt.includes(time) ? 'Paused' : 'create']);
    }
  });

  test('wakes the object when it is up, and leaves no timer', async () => {
    const world = await start(config());
    timePauses(world.model, world.clock, new AbortController().signal);
    pause(world, config(), RED).remove(object);
    const woken = [];
    world.model.events.on('entry', ({ name }) => woken.push(name));
    await world.clock.advance(HOUR - 1);
    expect(woken).toEqual([]);
    await world.clock.advance(2);
    expect(woken).toEqual(['red-1', 'red-2']);
    expect(world.next(object).action).toEqual({ kind: 'repaired', summary: 'it was deleted' });
    expect(world.clock.timers.size).toBe(0);
  });
});

describe('a shared object', () => {
  const common = configMap('home/common');
  const sharing = (name) => groupConfig(name, ON, [common]);

  test.each(['a', 'b'])('is left alone by both configs when %s pauses it', async (name) => {
    const world = pause(await start(sharing('a'), sharing('b')), sharing(name), 'ConfigMap/home/common');
    expect(standing(world.remove(common), common)).toEqual(['Paused']);
  });

  test('cannot be paused by a config that has no part in it', async () => {
    const world = pause(await start(sharing('a'), config('b')), config('b'), 'ConfigMap/home/common');
    expect(standing(world.remove(common), common)).toEqual(['create']);
  });

  test('is still kept for the sources that are not paused', async () => {
    const world = pause(await start(sharing('a')), sharing('a'), RED);
    expect(standing(world.remove(common), common)).toEqual(['create']);
  });

  test('does not pass to a rival that renders it differently, even if it is deleted', async () => {
    const rivals = ['a', 'b'].map((name) => groupConfig(name, ON, [configMap('home/common', { by: name })]));
    const world = pause(await World.with(namespace('home'), red, ...rivals), rivals[0], RED).remove(common);
    expect(standing(world, common)).toEqual(['Paused']);
    expect(world.entry(common).claims[1].outcome.message).toMatch(/^GroupConfig\/a for red, which is paused, holds/);
    expect(pause(world, rivals[0]).next(common).target.content.data).toEqual({ by: 'a' });
    expect(pause(world, rivals[1], RED).next(common).target.content.data).toEqual({ by: 'a' });
  });

  test('is not pruned for a paused source that its record does not name', async () => {
    const world = pause(await start(sharing('a')), sharing('a'), RED);
    expect(standing(world.remove(blue, red), common)).toEqual(['Paused']);
  });
});

describe('a Namespace that is no longer rendered', () => {
  const maker = groupConfig('maker', ON, [namespace('{{ .Name }}')]);
  const filler = groupConfig('filler', ON, [configMap('{{ .Name }}/settings')]);

  test.each([
    ['ConfigMap/red/settings', 'Paused'],
    [RED, 'Paused'],
    ['ConfigMap/blue/settings', 'delete'],
  ])("with another config's pause on %s: %s", async (target, expected) => {
    const world = pause(await start(maker, filler), filler, target).remove(red);
    expect(standing(world, namespace('red'))).toEqual([expected]);
    expect(standing(pause(world, filler), namespace('red'))).toEqual(['delete']);
  });

  test("is kept for a paused object in it that is someone else's, and only patched", async () => {
    const patcher = groupConfig('patcher', ON, [template(configMap('red/theirs', { a: '1' }), { mode: 'Patch' })]);
    const world = (await start(maker, patcher)).remove(red);
    const [entry] = world.model.kinds.entriesOf('ConfigMap', 'red/theirs');
    const theirs = world.put(configMap('red/theirs')).get(configMap('red/theirs'));
    world.model.objects.read(entry, theirs, world.model.objects.tick);
    expect(standing(pause(world, patcher, 'ConfigMap/red/theirs'), namespace('red'))).toEqual(['Paused']);
    expect(standing(pause(world, patcher), namespace('red'))).toEqual(['Retained']);
  });
});

test('a paused object does not hold up the pruning of its neighbours', async () => {
  const world = await start(config());
  world.put(groupConfig('a', ON, [configMap('home/{{ .Name }}-1')]));
  await pause(world, config(), 'ConfigMap/home/red-1').render();
  expect(standing(world, ...objects.slice(0, 2))).toEqual(['Paused', 'delete']);
});

test('paused objects count against the limit, so a pause lets no other through', async () => {
  const limited = config('a', { prune: { delaySeconds: 60, maxPending: 1 } });
  const world = pause(await start(limited), limited, 'ConfigMap/home/red-1').remove(red);
  expect(standing(world, ...objects.slice(0, 2))).toEqual(['Paused', 'PruneBlocked']);
});

test('an Orphan policy is recorded during a pause, so that it outlasts its template and a restart', async () => {
  const keeping = groupConfig('a', ON, [template(configMap('home/{{ .Name }}-1'), { deletionPolicy: 'Orphan' })]);
  const world = pause(await start(config()), config(), RED).edit(config(), { spec: keeping.spec });
  expect((await world.render()).next(objects[0])).toMatchObject({ state: 'paused', do: 'wait', asked: ['mark'] });
  pause(world.edit(config(), { spec: { ...keeping.spec, templates: [] } }), config());
  expect((await world.restart().render()).next(objects[0]).do).toBe('release');
});

test('an audit goes on', async () => {
  const audit = groupConfig('a', ON, [template(configMap('home/{{ .Name }}-1'), { mode: 'Audit' })]);
  expect(standing(pause(await start(audit), audit, RED), objects[0])).toEqual(['Drifted']);
});

test('a malformed pause stops no repair, but nothing is pruned', async () => {
  const world = annotate(await start(config()), config(), { [`${PAUSE_PREFIX}d`]: 'true' });
  expect(standing(world.remove(objects[0], blue), objects[0], objects[2])).toEqual(['create', 'PruneHeld']);
});

import { describe, expect, test } from 'vitest';
import { differences } from '../../../src/enforce/compare/compare.ts';
import { configMap, group, groupConfig, namespace, template } from '../../support/manifests.ts';
import { BROKEN, LISTING, ON, World } from './world.ts';

const object = configMap('home/shared');
const rendering = (value, labels?) => configMap('home/shared', { value }, { metadata: { labels } });
const config = (name, value, labels?, spec?) => groupConfig(name, ON, [rendering(value, labels)], spec);
const failing = (name) => groupConfig(name, ON, ['{{ fail "broken" }}']);
const start = (...more) => World.with(namespace('home'), group('team', ON), ...more);
const recordOn = (world) => JSON.parse(world.get(object).metadata.annotations['nco.redhatcop.redhat.io/record']);
const reasons = (world) =>
  Object.fromEntries(world.entry(object).claims.map(({ pair, outcome }) => [pair.config.name, outcome.reason]));
const SUSPEND = { suspend: true };

describe('the holder', () => {
  test.each([
    [
      'of a new object is the lowest name',
      [],
      [config('b', '2'), config('a', '1')],
      'a',
      { a: 'InSync', b: 'Conflict' },
    ],
    ['stays when a lower name comes', [config('b', '2')], [config('a', '1')], 'b', { a: 'Conflict', b: 'InSync' }],
    ['shares with one that agrees', [config('b', '1')], [config('a', '1')], 'b', { a: 'InSync', b: 'InSync' }],
    [
      'gives way when it stops rendering',
      [config('a', '1'), config('b', '2')],
      [groupConfig('a', ON)],
      'b',
      { b: 'InSync' },
    ],
    ['is not overwritten while it fails', [config('a', '1')], [failing('a'), config('b', '2')], 'a', { b: 'Conflict' }],
    [
      'gives way although a template for another object fails',
      [config('a', '1')],
      [groupConfig('a', ON, [configMap('home/other', { value: '{{ fail `broken` }}' })]), config('b', '2')],
      'b',
      { b: 'InSync' },
    ],
    [
      'is not overwritten while it is suspended',
      [config('a', '1')],
      [config('a', '1', undefined, SUSPEND), config('b', '2')],
      'a',
      { a: 'Suspended', b: 'Conflict' },
    ],
    [
      'that fails is stood in for by one that agrees',
      [config('a', '1')],
      [failing('a'), config('b', '1')],
      'b',
      { b: 'InSync' },
    ],
    [
      'wins where labels differ',
      [config('a', '1', { x: 'a' })],
      [config('b', '1', { x: 'b' })],
      'a',
      { a: 'InSync', b: 'Overridden' },
    ],
  ])('%s', async (_, before, after, holder, expected) => {
    const world = await (await start(...before)).put(...after).settle();
    expect(recordOn(world).config).toBe(`GroupConfig/${holder}`);
    expect(reasons(world)).toEqual(expected);
  });

  test('is waited for after a restart', async () => {
    const world = (await start(config('a', '1'), config('b', '2'))).restart();
    await world.render(config('b'));
    expect(world.next(object)).toMatchObject({ do: 'wait', state: 'queued' });
  });
});

describe("a sharer's label", () => {
  const both = () => start(config('a', '1', { a: 'yes' }), config('b', '1', { b: 'yes' }));

  test('is written beside those of the holder', async () => {
    expect((await both()).get(object).metadata.labels).toMatchObject({ a: 'yes', b: 'yes' });
  });

  test.each([
    ['goes when the sharer stops rendering it', config('b', '1'), ['b']],
    ['stays while the sharer fails', failing('b'), []],
    ['stays while the sharer is suspended', config('b', '1', { b: 'yes' }, SUSPEND), []],
    ['stays while the holder is suspended, as does its own', config('a', '1', { a: 'yes' }, SUSPEND), []],
  ])('%s', async (_, changed, removed) => {
    const world = await (await both()).put(changed).render();
    const { target, live } = world.next(object);
    const found = target ? differences(target, live) : [];
    expect(found.filter(({ path }) => path[1] === 'labels').map(({ path }) => path[2])).toEqual(removed);
  });
});

test('an object that any sharer orphans is released', async () => {
  const orphaning = groupConfig('b', ON, [template(rendering('1'), { deletionPolicy: 'Orphan' })]);
  const world = await start(config('a', '1'), orphaning, config('c', '1'));
  expect(world.remove(group('team')).next(object).do).toBe('release');
});

test('an object that was switched to Audit stays, although its template was edited and moved', async () => {
  const audited = groupConfig('a', ON, ['', template(rendering('2'), { mode: 'Audit' })]);
  const world = await (await start(config('a', '1'))).put(audited).render();
  expect(world.remove(group('team')).next(object)).toMatchObject({ do: 'wait', state: 'kept' });
});

test.each([
  ['its kind is being listed', (world) => world.watchKind(object, LISTING), { state: 'queued' }],
  [
    'its kind cannot be listed',
    (world) => world.watchKind(object, { ...BROKEN, synced: false }),
    { reason: 'WatchFailed' },
  ],
  ['its namespace is missing', (world) => world.remove(namespace('home')), { reason: 'NamespaceMissing' }],
  ['its namespace is going', (world) => world.terminate(namespace('home')), { reason: 'NamespaceTerminating' }],
  ['its claim is from an older spec', (world) => world.put(config('a', '2')), {}],
  ['its config lacks the finalizer', (world) => world.edit(config('a'), { metadata: { finalizers: [] } }), {}],
  ['the status does not list its kind', (world) => world.model.configs.recorded(world.config(config('a')), []), {}],
])('a missing object is not created while %s', async (_, change, expected) => {
  const world = (await start(config('a', '1'))).remove(object);
  expect(world.next(object).do).toBe('create');
  change(world);
  const next = world.next(object);
  expect(next).toMatchObject({ do: 'wait', ...expected });
  expect(next.on).not.toEqual([]);
});

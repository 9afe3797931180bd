import { describe, expect, test } from 'vitest';
import {
  binding,
  configMap,
  group,
  groupConfig,
  namespace,
  namespaceConfig,
  template,
} from '../../support/manifests.ts';
import { START } from './clock.ts';
import { BROKEN, LISTING, ON, World } from './world.ts';

const SETTINGS = configMap('home/{{ .Name }}');
const FAILING = '{{ fail "broken" }}';
const object = configMap('home/team');
const config = (templates, spec?) => groupConfig('a', ON, templates, spec);
const other = (templates, spec?) => groupConfig('b', ON, templates, spec);
const start = (...more) => World.with(namespace('home'), group('team', ON), config([SETTINGS]), ...more);
const held = (why, state = 'held') => ({ state, reason: 'PruneHeld', message: expect.stringContaining(why) });
const queued = (why) => ({ do: 'wait', state: 'queued', message: expect.stringContaining(why) });

test.each([
  ['its source is gone', (world) => world.remove(group('team')), ['checkCrds', 'confirm']],
  ['its source is deselected', (world) => world.put(group('team')), ['checkCrds', 'confirm']],
  ['its template is gone', (world) => world.put(config([])).render(), ['confirm']],
  [
    'its source went while the operator was down',
    (world) => world.remove(group('team')).restart(),
    ['checkCrds', 'confirm'],
  ],
])('an object is deleted when %s, once the server has been asked', async (_, change, asked) => {
  const world = await start();
  await change(world);
  expect(world.next(object)).toMatchObject({ do: 'delete', asked });
});

describe('an object whose source has gone stays', () => {
  test.each([
    ['its kind cannot be watched', (world) => world.watchKind(object, BROKEN), held('ConfigMap objects cannot')],
    ['the configs cannot be watched', ({ model }) => model.configs.setWatch('UserConfig', BROKEN), held('the configs')],
    [
      'the configs are being listed',
      ({ model }) => model.configs.setWatch('UserConfig', LISTING),
      queued('the configs'),
    ],
    ['the sources cannot be watched', (world) => world.watchSources('Group', BROKEN), held('the groups cannot')],
    ['the sources are being listed', (world) => world.watchSources('Group', LISTING), queued('the groups')],
    ['the config is suspended', (world) => world.put(config([SETTINGS], { suspend: true })), { reason: 'Suspended' }],
    ['the config is invalid', (world) => world.put(config([], { prune: { maxPending: 1 } })), held('is invalid')],
    ['the config may be going with its CRD', (world) => world.terminate(config()), held('its CRD')],
    [
      'the config leaves its objects',
      (world) => world.put(config([SETTINGS], { prune: { keepOnDelete: true } })).terminate(config()),
      held('leaves its objects', 'kept'),
    ],
    ['its namespace is going', (world) => world.terminate(namespace('home')), { reason: 'NamespaceTerminating' }],
    [
      'a config that could render it has not been rendered',
      (world) => world.put(namespace('team', ON), namespaceConfig('b', ON, [SETTINGS])),
      queued('NamespaceConfig/b is being rendered'),
    ],
    [
      'a config that could render it cannot watch its sources',
      (world) => world.put(namespaceConfig('b', ON, [SETTINGS])).watchSources('Namespace', BROKEN),
      held('NamespaceConfig/b may render it'),
    ],
  ])('while %s', async (_, change, expected) => {
    const world = (await start()).remove(group('team'));
    change(world);
    const next = world.next(object);
    expect(next).toMatchObject({ do: 'wait', ...expected });
    expect(next.on).not.toEqual([]);
  });

  const crds = (world, crd) => ({ crds: new Map([[world.model.sources.setOf('Group'), [crd]]]) });
  test.each([
    ['a watch is behind', () => ({ confirmedAt: false }), { ...held('catching up'), afterMs: 1000 }],
    ['the Group CRD is going', (world) => crds(world, { present: false }), { reason: 'SourceAPIUnavailable' }],
    [
      'the Group CRD has just come back',
      (world) => crds(world, { present: true, uid: 'new', created: START }),
      { ...held('ten minutes', 'kept'), afterMs: 600_000 },
    ],
  ])('when the server says that %s', async (_, findings, expected) => {
    const world = (await start()).remove(group('team'));
    expect(world.next(object, findings(world))).toMatchObject({ do: 'wait', ...expected });
  });

  test("for ten minutes if only its source is older than the new CRD, and the old CRD's UID was never read", async () => {
    const createdAt = (ms) => ({ metadata: { creationTimestamp: new Date(START + ms).toISOString() } });
    const sourceGone = async (sourceMs) => {
      const world = (await start()).edit(group('team'), createdAt(sourceMs)).edit(object, createdAt(0));
      return world.remove(group('team'));
    };
    const next = (world) => world.next(object, crds(world, { present: true, uid: 'new', created: START - 2000 }));
    const world = await sourceGone(-3000);
    expect(next(world)).toMatchObject({ do: 'wait', ...held('ten minutes', 'kept'), afterMs: 598_000 });
    await world.clock.advance(598_000);
    expect(next(world).do).toBe('delete');
    expect(next(await sourceGone(-1000)).do).toBe('delete');
  });
});

describe('an object that its template no longer renders stays', () => {
  test('until its source has been rendered after a restart', async () => {
    expect((await start()).restart().next(object)).toMatchObject(queued('being rendered for team'));
  });

  test.each([
    ['a template fails for its source', [FAILING], held('has errors')],
    ['its successor is not written', [configMap('home/{{ .Name }}-2')], held('not written yet')],
    [
      'an audited object of its kind differs',
      [template(configMap('home/x'), { mode: 'Audit' }), ''],
      held('not written'),
    ],
  ])('while %s', async (_, templates, expected) => {
    const world = await (await start()).put(config(templates)).render();
    expect(world.next(object)).toMatchObject({ do: 'wait', ...expected });
  });

  test('while a config that shared it has errors', async () => {
    const world = await (await start(other([SETTINGS]))).put(other([FAILING]), config([])).render();
    expect(world.next(object)).toMatchObject(held('GroupConfig/b has errors', 'kept'));
  });

  test('for good once its config has gone', async () => {
    const world = await start(other([configMap('home/other')]));
    expect(world.remove(config()).next(object)).toMatchObject({ do: 'settled' });
  });
});

test.each([
  ['a config that cannot render it has not been rendered', other([binding('home/{{ .Name }}')])],
  ['a config that renders other names has not been rendered', other([configMap('home/x-{{ .Name }}')])],
])('a prune goes ahead although %s', async (_, unrendered) => {
  const world = await (await start()).put(config([])).render();
  expect(world.put(unrendered).next(object).do).toBe('delete');
});

test('a prune waits for the renderings that could claim its object, but not for those asked for later', async () => {
  const anything = other([configMap('home/{{ .Labels.name }}')]);
  const named = (name) => group('busy', { ...ON, name });
  const world = await (await start(named('x'))).put(config([])).render();
  const waiting = world.put(anything).next(object);
  expect(waiting).toMatchObject(queued('GroupConfig/b is being rendered'));
  world.model.activities.rested(world.entry(object), waiting.barrier);

  await world.render();
  const confirmedAt = world.clock.elapsed();
  await world.clock.advance(1000);
  expect(world.put(named('y')).next(object, { confirmedAt }).do).toBe('delete');
});

test('a source outside WATCH_NAMESPACE keeps its objects', async () => {
  const { stored } = await World.with(namespace('home'), namespace('team', ON), namespaceConfig('a', ON, [SETTINGS]));
  const narrow = await new World({ namespaces: ['home'] }).put(...stored.values()).render();
  expect(narrow.next(object)).toMatchObject({ do: 'settled', ...held('WATCH_NAMESPACE', 'kept') });
});

describe('delete or release', () => {
  const access = binding('home/team');
  const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace: 'home', name: 'default' } };
  test.each([
    ['made', object, undefined, 'delete'],
    ['made', object, 'Delete', 'delete'],
    ['made', object, 'Orphan', 'release'],
    ['adopted', object, undefined, 'release'],
    ['adopted', object, 'Delete', 'delete'],
    ['adopted', object, 'Orphan', 'release'],
    ['adopted', access, undefined, 'delete'],
    ['adopted', access, 'Orphan', 'release'],
    ['made', account, undefined, 'release'],
  ])('case %#: %s, with and without a restart', async (origin, rendered, deletionPolicy, verb) => {
    const existing = origin === 'adopted' ? [rendered] : [];
    const world = await start(...existing, config([template(rendered, { deletionPolicy })]));
    await world.put(config([])).render();
    expect(world.next(rendered).do).toBe(verb);
    expect((await world.restart().render()).next(rendered).do).toBe(verb);
  });

  test.each([
    [{ deletionPolicy: 'Orphan' }, { do: 'release' }],
    [{ mode: 'Audit' }, held('Audit', 'kept')],
  ])('a template that has since got %j has the last word', async (fields, expected) => {
    const world = (await start()).remove(group('team')).put(config([template(SETTINGS, fields)]));
    expect(world.next(object)).toMatchObject(expected);
  });

  test('deleting a suspended config releases its objects', async () => {
    const world = (await start()).put(config([SETTINGS], { suspend: true })).terminate(config());
    world.model.configs.setLife(world.config(config()), 'pruning');
    expect(world.next(object).do).toBe('release');
  });

  test.each([
    [object, { do: 'settled', state: 'deleting', reason: 'DeletionPending' }],
    [binding('home/team', 'view', 'ann'), { do: 'revoke' }],
  ])(
    'case %#: an object that a finalizer holds is not deleted twice, and grants nothing',
    async (rendered, expected) => {
      const world = (await start(config([rendered]))).remove(group('team')).terminate(rendered);
      expect(world.next(rendered)).toMatchObject(expected);
    },
  );
});

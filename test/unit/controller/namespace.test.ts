import { describe, expect, test } from 'vitest';
import { ORPHANED_ANNOTATION } from '../../../src/api/markers.ts';
import {
  configMap,
  crd,
  group,
  groupConfig,
  manifest,
  namespace,
  namespaceConfig,
  template,
  volumeClaim,
  withMetadata,
} from '../../support/manifests.ts';
import { BROKEN, HEALTHY, LISTING, ON, World } from './world.ts';

const HOME = namespace('{{ .Name }}', ON);
const DATA = volumeClaim('{{ .Name }}/data');
const [home, data, team] = [namespace('team'), volumeClaim('team/data'), group('team', ON)];
const homes = (templates = [HOME], spec?) => groupConfig('homes', ON, templates, spec);
const sameSource = (fields?) => groupConfig('data', ON, [template(DATA, fields)]);
const chained = (fields?) => namespaceConfig('data', ON, [template(DATA, fields)]);
const ORPHAN = { deletionPolicy: 'Orphan' };
const AUDIT = { mode: 'Audit' };
const DELETE = { deletionPolicy: 'Delete' };
const DOOMED = template(HOME, DELETE);
const SETTINGS = configMap('{{ .Name }}/settings');
const fateOf = ({ do: step, state }) => (step === 'wait' ? state : step);
const inUse = { do: 'wait', state: 'kept', message: expect.stringContaining('still has objects in it') };

describe('when its Group goes, a Namespace', () => {
  test.each([
    ['nothing else', [], 'delete'],
    ["its config's other object", [homes([HOME, SETTINGS])], 'delete'],
    ["a chained config's object", [namespaceConfig('data', ON, [SETTINGS])], 'delete'],
    ["its config's claim", [homes([HOME, DATA])], 'retained'],
    ["a chained config's claim", [chained()], 'retained'],
    ['a claim that may be deleted', [chained(DELETE)], 'delete'],
    ["a tenant's object", [configMap('team/theirs')], 'retained'],
    ['what every namespace has', [configMap('team/kube-root-ca.crt')], 'delete'],
    ['an orphan', [chained(ORPHAN)], 'retained'],
    ['a claim, under Delete', [homes([DOOMED, DATA])], 'delete'],
    ["its config's orphan, under Delete", [homes([DOOMED, template(DATA, ORPHAN)])], 'release'],
    ["another config's orphan, under Delete", [homes([DOOMED]), sameSource(ORPHAN)], 'release'],
    ["a chained config's orphan, under Delete", [homes([DOOMED]), chained(ORPHAN)], 'release'],
    [
      "another Group's orphan, under Delete",
      [homes([DOOMED]), group('x', { x: 'y' }), groupConfig('x', { x: 'y' }, [template(data, ORPHAN)])],
      'release',
    ],
  ])('that holds %s, with and without a restart', async (_, more, fate) => {
    const world = (await World.with(team, homes(), ...more)).remove(team);
    // The label of a retained Namespace has the configs that select it rendered again.
    world.next(home);
    expect(fateOf((await world.render()).next(home))).toBe(fate);
    expect(fateOf((await world.restart().render()).next(home))).toBe(fate);
  });

  test.each([
    ['a kind cannot be listed', (world) => world.watchKind(data, BROKEN), { state: 'held' }],
    ['a kind is being listed', (world) => world.watchKind(data, LISTING), { state: 'queued' }],
    [
      'a config that could put an orphan in it is not rendered',
      (world) => world.put(chained(ORPHAN)),
      { state: 'queued' },
    ],
  ])('waits while %s', async (_, change, expected) => {
    const world = (await World.with(team, homes(), chained())).remove(team);
    expect(change(world).next(home)).toMatchObject({ do: 'wait', ...expected });
  });

  test.each([[AUDIT], [{ ...AUDIT, ...ORPHAN }]])('keeps an orphan whose template is now %j', async (fields) => {
    const world = await (await World.with(team, homes([DOOMED]), chained(ORPHAN))).put(chained(fields)).render();
    expect(world.remove(team).next(home).do).toBe('release');
    world.put(namespaceConfig('data', { picked: 'no' }, [template(DATA, fields)]));
    expect(world.next(home).do).toBe('release');
  });

  test('outside WATCH_NAMESPACE is kept', async () => {
    const world = await new World({ namespaces: ['other'] }).put(team, homes()).settle();
    expect(world.remove(team).next(home)).toMatchObject({ do: 'settled', state: 'kept' });
  });
});

test.each([
  ['renders', sameSource(), inUse],
  ['audits', sameSource(AUDIT), inUse],
  ['may render', groupConfig('data', ON, ['{{ fail "broken" }}']), { do: 'wait', state: 'kept' }],
  ['no longer renders', groupConfig('data', ON, []), { state: 'retained' }],
])('a Namespace that is no longer rendered, while its source %s an object in it', async (_, config, expected) => {
  const world = await (await World.with(team, homes(), sameSource())).put(homes([]), config).render();
  expect(world.next(home)).toMatchObject(expected);
});

describe('an orphan saves a Namespace that is under Delete', () => {
  test('after its release, by the mark that it keeps', async () => {
    const world = await World.with(team, homes([DOOMED]), chained(ORPHAN));
    await world.put(namespaceConfig('data', ON)).render();
    const { orphanMark } = world.next(data);
    world.put(withMetadata(data, { annotations: { [ORPHANED_ANNOTATION]: orphanMark } }));
    expect((await world.remove(team).restart().render()).next(home).do).toBe('release');
    expect(world.put(data).next(home).do).toBe('delete');
  });

  test('after its config has gone without pruning, by its record', async () => {
    const world = (await World.with(team, homes([DOOMED]), chained(ORPHAN))).remove(chained(), team);
    expect((await world.restart().render()).next(home).do).toBe('release');
  });
});

test('a retained Namespace is still reported so while a config that could render it is being rendered', async () => {
  const world = (await World.with(team, homes(), configMap('team/theirs'))).remove(team);
  expect(world.next(home).state).toBe('retained');
  world.put(group('other', ON), groupConfig('rival', ON, [home]));
  expect(world.next(home)).toMatchObject({ do: 'wait', state: 'retained', barrier: expect.any(Number) });
});

test('after a start, what is in a Namespace is not pruned before that Namespace is listed', async () => {
  const world = (await World.with(team, homes([HOME, SETTINGS, DATA]))).remove(team).restart({ listed: false });
  const settings = configMap('team/settings');
  const kind = world.model.kinds.of(settings);
  world.model.objects.seen(kind, world.get(settings));
  expect(world.watchKind(settings, HEALTHY).next(settings)).toMatchObject({ do: 'wait', state: 'queued' });
  world.list().next(home);
  expect(world.next(settings)).toMatchObject({ do: 'wait', reason: 'StaysWithNamespace' });
});

test('a CRD that waits for one of its objects hears what is decided about that', async () => {
  const [databases, database] = [crd('example.com', 'Database'), manifest('example.com/v1', 'Database', 'team/main')];
  const world = (await World.with(team, home, homes([databases, database]))).remove(team);
  const wait = world.next(databases);
  expect(wait).toMatchObject({ do: 'wait', state: 'queued' });
  const heard = [];
  world.model.events.on('topic', (topic) => heard.push(topic));
  world.model.claims.setOutcome(world.entry(database).unwanted, { state: 'retained', reason: 'Retained', message: '' });
  expect(heard.some((topic) => wait.on.includes(topic))).toBe(true);
});

import { expect, test } from 'vitest';
import { ConfigError } from '../../../src/api/errors.ts';
import { admit } from '../../../src/controller/render/placement.ts';
import { ApiError, NotServedError } from '../../../src/kube/errors.ts';
import { configMap, group, groupConfig, namespace, objectConfig, role, secret } from '../../support/manifests.ts';
import { BROKEN, HEALTHY, LISTING, ON, World } from './world.ts';

const NOTE = configMap('{{ .Namespace }}/{{ .Name }}');
const object = configMap('home/team');
const source = secret('home/team', {}, { metadata: { labels: ON } });
const config = (templates = [NOTE], spec = {}) =>
  objectConfig('o', ON, templates, { source: { apiVersion: 'v1', kind: 'Secret' }, ...spec });
const teams = groupConfig('g', ON, [configMap('home/{{ .Name }}')]);
const failing = (error) => ({ ...LISTING, error });

test.each([
  ['is under way', LISTING, { do: 'wait', state: 'queued' }],
  ['fails', failing(new Error('no answer')), { do: 'wait', state: 'held' }],
  ['finds no such kind', failing(new NotServedError('')), { do: 'wait', state: 'held' }],
  ['is whole', HEALTHY, { do: 'delete' }],
])('after a change of selector, while the new list %s', async (_, state, step) => {
  const world = await new World().put(namespace('home'), source, config()).listSources(config()).settle();
  world.put(config([NOTE], { labelSelector: { matchLabels: { other: 'yes' } } })).listSources(config(), state);
  expect(world.next(object)).toMatchObject(step);
  expect(world.model.sources.ofType('Secret')).toHaveLength(1);
});

test.each([
  ['cannot watch its sources', [NOTE], BROKEN, 'wait'],
  ['has yet to render the source of that name', [NOTE], HEALTHY, 'wait'],
  ['could not render that name', [configMap('home/{{ .Name }}-x')], BROKEN, 'delete'],
  ['selects a kind that is not served', [NOTE], failing(new NotServedError('')), 'delete'],
  ['selects a kind that cannot be a source', [NOTE], failing(new ConfigError('')), 'delete'],
])("another config's prune, when an ObjectConfig %s", async (_, templates, state, step) => {
  const world = await World.with(namespace('home'), group('team', ON), teams);
  world.put(source, config(templates)).listSources(config(), state).remove(group('team'));
  expect(world.next(object)).toMatchObject({ do: step });
});

test.each([
  ['none is known', [], 'wait'],
  ['one is known', [config([])], 'wait'],
])('a prune without the right to list ObjectConfigs, when %s', async (_, known, step) => {
  const world = await World.with(namespace('home'), group('team', ON), teams, ...known);
  world.model.configs.setWatch('ObjectConfig', failing(new ApiError(403, {})));
  expect(world.remove(group('team')).next(object)).toMatchObject({ do: step });
});

test('an object that an ObjectConfig shares stays while ObjectConfigs may not be listed', async () => {
  const world = new World().put(namespace('home'), group('team', ON), teams, source, config());
  await world.listSources(config()).settle();
  world
    .remove(group('team'), config())
    .restart()
    .model.configs.setWatch('ObjectConfig', failing(new ApiError(403, {})));
  expect(world.next(object)).toMatchObject({ do: 'wait', reason: 'PruneHeld' });
});

test.each([
  [configMap('home/x'), { namespaced: true }, undefined],
  [configMap('other/x'), { namespaced: true }, 'Refused'],
  [configMap('other/x'), undefined, 'Refused'],
  [namespace('home'), { namespaced: false }, 'Refused'],
  [role('home/claims-to-have-a-namespace'), { namespaced: false }, 'Refused'],
])('a source in home may or may not render: case %#', (rendered, served, reason) => {
  expect(admit(rendered, served, '', { namespaces: [] }, 'home').refusal?.reason).toBe(reason);
});

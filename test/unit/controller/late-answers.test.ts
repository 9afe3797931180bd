import { expect, test } from 'vitest';
import type { Config } from '../../../src/api/spec.ts';
import { Model } from '../../../src/controller/model/model.ts';
import type { ConfigState } from '../../../src/controller/model/rows.ts';
import { createEngines } from '../../../src/template/engines.ts';
import { configMap, namespace, objectConfig } from '../../support/manifests.ts';
import { ON, World } from './world.ts';

test('an answer about an entry that was forgotten meanwhile leaves its config nothing to prune', () => {
  const scope = { allowSystemNamespaces: false, namespaces: [] };
  const model = new Model({ scope, engines: createEngines(), pruneDefaults: {} }, { now: () => 1, elapsed: () => 1 });
  const object = { apiVersion: 'redhatcop.redhat.io/v1alpha1', kind: 'GroupConfig', metadata: { name: 'teams' } };
  model.configs.observe(object as Config);
  const config = model.configs.get('GroupConfig/teams') as ConfigState;
  const kind = model.kinds.of({ apiVersion: 'v1', kind: 'Namespace' });
  const [forgotten, filed] = [model.kinds.entryOf(kind, '', 'forgotten'), model.kinds.entryOf(kind, '', 'filed')];
  model.kinds.forgetIfUnused(forgotten);

  for (const entry of [forgotten, filed]) model.activities.writeEnded(entry, config);
  expect([...config.unwanted].map(({ name }) => name)).toEqual(['filed']);
});

test('a read that a new list has overtaken is made again, and does not count as finding nothing', async () => {
  const itself = configMap('home/own', {}, { metadata: { labels: ON } });
  const config = objectConfig('o', ON, [itself], { source: { apiVersion: 'v1', kind: 'ConfigMap' } });
  const world = await new World().put(namespace('home'), itself, config).listSources(config).render();
  const { objects } = world.model;
  const entry = world.entry(itself);
  // The object lacks our label, so no list of its kind shows it.
  objects.disown(entry, 'unseen');
  expect(world.decide(entry).step).toMatchObject({ do: 'read' });

  const sentAt = objects.tick;
  objects.listEnded(entry.kind, '', objects.listBegan(entry.kind));
  objects.read(entry, world.get(itself), sentAt);
  expect(world.decide(entry, { justRead: true }).step).toMatchObject({ do: 'read' });
});

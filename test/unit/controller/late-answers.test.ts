import { expect, test } from 'vitest';
import type { Config } from '../../../src/api/spec.ts';
import { Model } from '../../../src/controller/model/model.ts';
import type { ConfigState } from '../../../src/controller/model/rows.ts';
import { createEngines } from '../../../src/template/engines.ts';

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

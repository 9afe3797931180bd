import { expect, test } from 'vitest';
import { configMap, namespace, namespaceConfig } from '../../support/manifests.ts';
import { HEALTHY, LISTING, ON, World } from './world.ts';

test('after a start, the source of an edited object is rendered first, even if it is listed after that object', async () => {
  const config = namespaceConfig('a', ON, [configMap('{{ .Name }}/settings')]);
  const world = await World.with(namespace('calm', ON), namespace('edited', ON), config);
  world.get(configMap('edited/settings')).metadata.managedFields.push({ manager: 'tenant', operation: 'Update' });
  const stored = world.get(config);
  world.remove(config).restart().watchSources('Namespace', LISTING).put(stored);
  expect(world.entry(configMap('edited/settings')).claims).toEqual([]);

  const hurried: string[] = [];
  world.model.events.on('pair', ({ source }, urgency) => urgency !== 'bulk' && hurried.push(source));
  world.watchSources('Namespace', HEALTHY);
  expect(hurried).toEqual(['edited']);
});

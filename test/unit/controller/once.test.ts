import { expect, test } from 'vitest';
import { OnceStore } from '../../../src/controller/store/once-store.ts';
import { OnceSweeper } from '../../../src/controller/store/once-sweeper.ts';
import { configMap, objectConfig, secret, template } from '../../support/manifests.ts';
import { ON, World } from './world.ts';

const making = template(secret('{{ .Namespace }}/made'), { mode: 'Once' });
const manifest = objectConfig('jobs', ON, [making], { source: { apiVersion: 'v1', kind: 'ConfigMap' } });

/** Each source's object has been made. */
async function remembering(count) {
  const sources = Array.from({ length: count }, (_, i) => configMap(`n${i}/source`, {}, { metadata: { labels: ON } }));
  const world = await new World()
    .put(...sources, manifest)
    .listSources(manifest)
    .render();
  const claims = [...world.config(manifest).pairs.values()].flatMap(({ claims }) => claims);
  const { once } = world.model;
  once.remember(claims);
  return { world, sources, claims, once };
}

const lister = (list) => ({ as: () => ({ list }) });

test('a source that leaves a filtered watch is forgotten only when a list without the filter lacks it', async () => {
  const { world, sources, once } = await remembering(120);
  const count = () => once.sourcesOfType('ConfigMap').size;
  const deselected = sources.slice(0, 30).map(world.get);
  let lists = 0;
  const list = async (_resource, { labelSelector }, each) => {
    lists++;
    if (!labelSelector) deselected.forEach(each);
  };
  const sweeper = new OnceSweeper(world.model, lister(list));
  world.remove(...deselected);
  await sweeper.sweep();
  expect([count(), lists]).toEqual([120, 0]);

  world.remove(...sources.slice(30, 110));
  const failing = lister(() => Promise.reject(new Error('no answer')));
  await new OnceSweeper(world.model, failing).sweep();
  expect(count()).toBe(120);
  await sweeper.sweep();
  await sweeper.sweep();
  expect([count(), lists]).toEqual([40, 1]);
});

test('a change rewrites only its page, also after a failure, and the next process reads all pages', async () => {
  const { world, claims, once } = await remembering(1200);
  const pages = new Map();
  let isDown = false;
  const put = async (id, page) => (isDown ? Promise.reject(new Error('no answer')) : pages.set(id, page));
  const store = { documents: () => ({ put, read: async () => pages }) };
  const saving = new OnceStore(store, once);
  expect(await saving.save()).toBe(3);

  once.forgetPruned(claims[700].entry, 'uid');
  isDown = true;
  await expect(saving.save()).rejects.toThrow();
  expect(once.failure.message).toContain('no answer');
  isDown = false;
  expect([await saving.save(), once.failure]).toEqual([1, undefined]);

  const next = world.restart().model.once;
  await new OnceStore(store, next).load(expect.unreachable);
  expect(claims.filter((claim) => !next.hasMade(claim)).map(({ entry }) => entry.key)).toEqual(['n700/made']);
});

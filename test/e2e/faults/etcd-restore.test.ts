import { afterAll, expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';
import { FaultProxy } from '../../support/fault-proxy.ts';
import { binding, configMap, group, groupConfig, namespace } from '../../support/manifests.ts';
import { scenariosOn } from '../../support/scenario.ts';

const cluster = await useCluster({ controllers: [] });
const { admin, audit, ready, present } = cluster;
const { matches, survive } = scenariosOn(cluster);
const proxy = await FaultProxy.start(cluster);
afterAll(() => proxy.close());

/** Moves the cluster's resource version on by one, with an object that the operator does not watch. */
async function advance() {
  const { metadata } = await admin.apply(configMap('default/counter', { value: crypto.randomUUID() }));
  return Number(metadata.resourceVersion);
}

async function advancePast(version) {
  while ((await advance()) <= version);
}

test.for([
  { name: 'below', versions: 'are below the old mark' },
  { name: 'past', versions: 'have since passed the old mark' },
])('after an etcd restore whose versions $versions, repairs go on and nothing is deleted', async ({ name }) => {
  const settings = configMap(`${name}/settings`, { a: '1' });
  const config = groupConfig(name, { team: name }, [namespace('{{ .Name }}'), settings]);
  await admin.applyAll(group(name, { team: name }), config);
  await cluster.startOperator({ server: proxy.server });
  await ready(config);
  const restored = [await present(namespace(name)), await present(settings)];
  const restore = await cluster.backUpEtcd();

  await advancePast((await advance()) + 100);
  await admin.patch(group(name), { metadata: { labels: { team: null } } });
  await matches(namespace(name), { status: { phase: 'Terminating' } });
  const oldMark = await advance();

  // Cut off, so that the operator's first sight of the restored cluster is the one that this case is about.
  const outage = proxy.inject(/./, 'drop');
  await restore();
  const since = audit.mark();
  expect(await advance()).toBeLessThan(oldMark);
  if (name === 'past') await advancePast(oldMark + 20);
  const edit = (value) => admin.patch(namespace(name), { metadata: { annotations: { edited: value } } });
  await edit('at once');
  await admin.patch(settings, { data: { a: '2' } });
  outage.lift();

  const deletes = () => audit.writes({ since, verb: 'delete' }).map(({ uri }) => uri);
  await eventually(async () => {
    expect(deletes()).toEqual([]);
    expect((await admin.get(settings)).data).toEqual({ a: '1' });
  });
  await advancePast(oldMark);
  await edit('later');
  await survive(...restored);
  expect(await ready(config)).toMatchObject({ sources: 1, inSync: 2 });
  expect(deletes()).toEqual([]);
});

test('after an etcd restore, nothing is made from a config that it has undone, though that watch stays silent', async () => {
  const [note, grant] = [configMap('default/undone-{{ .Name }}'), binding('default/undone-{{ .Name }}', 'view', 'ann')];
  await admin.apply(group('first', { undone: 'yes' }));
  const config = await admin.apply(groupConfig('undone', { undone: 'yes' }, [note]));
  const operator = await cluster.startOperator({ server: proxy.server, elect: false });
  await ready(config);
  const restore = await cluster.backUpEtcd();
  await ready(await admin.apply(groupConfig('undone', { undone: 'yes' }, [note, grant])));

  const outage = proxy.inject(/./, 'drop');
  const resume = proxy.silenceWatches('groupconfigs');
  await restore();
  const since = audit.mark();
  await admin.apply(group('second', { undone: 'yes' }));
  // An API server that has only just started can refuse what it will allow in a moment.
  proxy.inject(/^GET [^?]*\/groupconfigs\/undone/, { code: 403 }, { times: 2 });
  outage.lift();
  await present(configMap('default/undone-second')).finally(resume);
  await eventually(async () => expect(await ready(config)).toMatchObject({ sources: 2, objects: 2 }));
  expect(audit.writes({ since, user: 'operator', resource: 'rolebindings' })).toEqual([]);
  expect(operator.output).toContain('starts anew');
});

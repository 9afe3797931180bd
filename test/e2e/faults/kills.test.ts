import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { consistently, eventually } from '../../support/eventually.ts';
import { FaultProxy, listsOf } from '../../support/fault-proxy.ts';
import {
  configMap,
  group,
  groupConfig,
  type Manifest,
  namespace,
  namespaceConfig,
  secret,
  type TemplateInput,
  template,
} from '../../support/manifests.ts';
import { startOperator } from '../../support/operator.ts';
import { ORPHANED, RECORD } from '../../support/scenario.ts';

const cluster = await useCluster({ controllers: [] });
const { admin, audit, ready, reports, present, gone } = cluster;
const proxy = await FaultProxy.start(cluster);
afterAll(() => proxy.close());

const configMapsIn = (name: string) => admin.list('v1', 'ConfigMap', { namespace: name });
const uidsOf = (objects: Manifest[]) => objects.map(({ metadata }) => metadata.uid);
const deletesIn = (name: string) => audit.writes({ verb: 'delete', namespace: name }).filter(({ code }) => code < 300);

test('kill -9 halfway through a rollout, and then through a prune, loses and leaks nothing', async () => {
  const teams = Array.from({ length: 20 }, (_, index) => group(`team-${index}`, { test: 'halfway' }));
  const config = groupConfig('halfway', { test: 'halfway' }, [
    configMap('halfway/{{ .Name }}-a'),
    configMap('halfway/{{ .Name }}-b'),
  ]);
  await admin.applyAll(namespace('halfway'), ...teams, config);
  const killAfter = async (count: number, pattern: RegExp, remaining: number) => {
    const stall = proxy.inject(pattern, 'silence', { after: count });
    const operator = await cluster.startOperator({ server: proxy.server });
    await eventually(async () => stall.hits.length > 0 && (await configMapsIn('halfway')).length === remaining);
    await operator.kill();
    stall.lift();
  };

  await killAfter(15, /^POST .*\/halfway\/configmaps/, 15);
  const early = uidsOf(await configMapsIn('halfway'));
  const second = await cluster.startOperator();
  expect(await ready(config)).toMatchObject({ objects: 40, inSync: 40 });
  expect(uidsOf(await configMapsIn('halfway'))).toEqual(expect.arrayContaining(early));
  await second.kill();

  await admin.delete(config);
  await killAfter(15, /^DELETE .*\/halfway\/configmaps\//, 25);
  expect((await admin.get(config)).metadata.finalizers).toEqual(['groupconfig-controller']);
  await cluster.startOperator();
  await gone(config);
  expect(await configMapsIn('halfway')).toEqual([]);
});

test('a record edited while the operator is down deletes nothing, whatever it says', async () => {
  const [object, removed] = [configMap('edited/one'), configMap('edited/two')];
  const config = (...templates) => namespaceConfig('edited', { test: 'edited' }, templates);
  await admin.applyAll(namespace('edited', { test: 'edited' }), config(object, removed));
  const first = await cluster.startOperator();
  await ready(config());
  await first.kill();

  for (const [edited, policy] of [
    [object, 'Orphan'],
    [removed, 'Delete'],
  ]) {
    const record = JSON.parse((await admin.get(edited)).metadata.annotations[RECORD]);
    await admin.patch(edited, { metadata: { annotations: { [RECORD]: JSON.stringify({ ...record, policy }) } } });
  }
  await admin.applyAll(namespace('edited', { test: 'over' }), config(object));
  await cluster.startOperator();
  await eventually(async () => expect(await ready(config())).toMatchObject({ sources: 0, pendingPrune: 0 }));
  await consistently(() => Promise.all([object, removed].map((each) => admin.get(each))));
});

test('an orphan that is released before its Namespace is known still saves that Namespace', async () => {
  const orphan = configMap('sheltering-home/data');
  const config = groupConfig('sheltering', { test: 'sheltering' }, [
    template(namespace('{{ .Name }}-home'), { deletionPolicy: 'Delete' }),
    template(orphan, { deletionPolicy: 'Orphan' }),
  ]);
  await admin.applyAll(group('sheltering', { test: 'sheltering' }), config);
  const first = await cluster.startOperator();
  await ready(config);
  await first.kill();
  await admin.delete(group('sheltering'));

  const outage = proxy.inject(/^GET \/api\/v1\/namespaces\?.*labelSelector=/, { code: 500 });
  await cluster.startOperator({ server: proxy.server });
  await eventually(() => outage.hits.length >= 3);
  outage.lift();
  await eventually(async () => expect(await ready(config)).toMatchObject({ sources: 0 }));
  for (const object of [orphan, namespace('sheltering-home')])
    await eventually(async () =>
      expect(Object.keys((await admin.get(object)).metadata.annotations)).toEqual([ORPHANED]),
    );
  await consistently(async () =>
    expect((await admin.get(namespace('sheltering-home'))).metadata.deletionTimestamp).toBeUndefined(),
  );
});

test('a kind is pruned although the operator died before it heard that its first object was written', async () => {
  const object = secret('unheard/one');
  await admin.applyAll(namespace('unheard', { test: 'unheard' }));
  const first = await cluster.startOperator({ server: proxy.server });
  const loss = proxy.inject(/^POST .*\/unheard\/secrets/, 'lose answer');
  await admin.apply(namespaceConfig('unheard', { test: 'unheard' }, [object]));
  await eventually(() => admin.get(object), { interval: 10 });
  await first.kill();
  loss.lift();

  await admin.apply(namespaceConfig('unheard', { test: 'unheard' }, []));
  await cluster.startOperator();
  await gone(object);
});

test('a deleted config stays until its shared object is handed over, or nobody would ever prune it', async () => {
  const object = configMap('heir/shared');
  const sharing = (name: string) => namespaceConfig(name, { test: 'heir' }, [object]);
  const [holder, heir] = [sharing('holder'), sharing('heir')];
  const first = await cluster.startOperator({ server: proxy.server });
  await admin.applyAll(namespace('heir', { test: 'heir' }), holder);
  await ready(holder);
  const failures = proxy.inject(/^PATCH .*\/heir\/configmaps\//, { code: 500 });
  await reports(await admin.apply(heir), 'WriteFailed');
  await admin.delete(holder);
  await consistently(() => admin.get(holder));
  await first.kill();
  failures.lift();

  await admin.apply(namespaceConfig('heir', { test: 'heir' }, []));
  await cluster.startOperator();
  await Promise.all([gone(object), gone(holder)]);
});

test.for(['namespaces', 'namespaceconfigs'])('nothing is pruned while %s cannot be listed', async (resource) => {
  const [name, shared] = [`no-${resource}`, configMap(`no-${resource}/shared`)];
  const leaving = groupConfig(name, { test: name }, [shared]);
  await admin.applyAll(namespace(name, { test: name }), group(name, { test: name }), leaving);
  const first = await cluster.startOperator();
  await present(shared);
  const staying = await admin.apply(namespaceConfig(name, { test: name }, [shared, configMap(`${name}/own`)]));
  await ready(staying);
  await first.kill();

  // The one claimant that the operator can see has gone; the other is out of its sight.
  await admin.delete(group(name));
  const outage = proxy.inject(listsOf(resource), { code: 500 });
  const second = await cluster.startOperator({ server: proxy.server, wait: false });
  await eventually(() => outage.hits.length >= 2 && second.output.includes('injected 500'));
  await consistently(() => expect(deletesIn(name)).toEqual([]), 1_500);
  outage.lift();
  await admin.delete(configMap(`${name}/own`));
  await present(configMap(`${name}/own`));
  await eventually(async () => expect(await ready(leaving)).toMatchObject({ sources: 0 }));
  expect(deletesIn(name)).toEqual([]);
});

describe.concurrent('while the operator is down', () => {
  const configOf = (name: string, templates: TemplateInput[] = [configMap(`${name}/{{ .Name }}`)], selected = name) =>
    groupConfig(name, { test: selected }, templates);
  const sharerOf = (name: string, text: TemplateInput = configMap(`${name}/${name}`)) =>
    namespaceConfig(name, { test: name }, [text]);

  // Each starts with a Group, a config and one ConfigMap, all named like the case.
  const pruned: Record<string, (name: string) => Promise<unknown>> = {
    'source-deleted': (name) => admin.delete(group(name)),
    'source-unlabelled': (name) => admin.apply(group(name)),
    'selector-changed': (name) => admin.apply(configOf(name, undefined, 'other')),
    'template-removed': (name) => admin.apply(configOf(name, [])),
    'kind-changed': (name) => admin.apply(configOf(name, [secret(`${name}/{{ .Name }}`)])),
    'config-deleted': (name) => admin.delete(configOf(name)),
  };
  const kept: Record<string, (name: string) => Promise<unknown>> = {
    'source-made-again': (name) => admin.delete(group(name)).then(() => admin.apply(group(name, { test: name }))),
    'template-moved': (name) => admin.apply(configOf(name, ['', configMap(`${name}/{{ .Name }}`)])),
    'template-broken': (name) => admin.apply(configOf(name, ['{{ .Name'])),
    'config-replaced': (name) => admin.delete(configOf(name)).then(() => admin.apply(sharerOf(name))),
    'config-forced-out': async (name) => {
      await admin.patch(configOf(name), { metadata: { finalizers: null } });
      await admin.delete(configOf(name));
    },
    'sharer-broken': (name) => admin.delete(group(name)).then(() => admin.apply(sharerOf(name, '{{ .Nope }}'))),
    'holder-broken': (name) => admin.apply(configOf(name, ['{{ .Nope }}'])).then(() => admin.delete(sharerOf(name))),
    'sharer-suspended': (name) =>
      admin.delete(group(name)).then(() => admin.patch(sharerOf(name), { spec: { suspend: true } })),
  };
  const names = [...Object.keys(pruned), ...Object.keys(kept)];
  const sharers = ['sharer-broken', 'holder-broken', 'sharer-suspended'].map((name) => sharerOf(name));

  beforeAll(async () => {
    const first = await startOperator(cluster);
    for (const name of names) {
      await admin.applyAll(namespace(name, { test: name }), group(name, { test: name }), configOf(name));
    }
    await Promise.all(names.map((name) => ready(configOf(name)).then(() => present(configMap(`${name}/${name}`)))));
    await admin.applyAll(...sharers);
    await Promise.all(sharers.map((sharer) => ready(sharer)));
    await first.kill();
    for (const [name, change] of Object.entries({ ...pruned, ...kept })) await change(name);
    const second = await startOperator(cluster);
    return () => second.kill();
  });

  test.for(Object.keys(pruned))('%s: the object is pruned', async (name) => {
    await gone(configMap(`${name}/${name}`));
    await eventually(() => expect(deletesIn(name)).toHaveLength(1));
  });

  test.for(Object.keys(kept))('%s: the object is kept', async (name) => {
    await Promise.all([gone(configOf('config-deleted')), gone(configOf('config-replaced'))]);
    await reports(configOf('template-broken'), 'RenderFailed');
    await consistently(() => admin.get(configMap(`${name}/${name}`)));
    expect(deletesIn(name)).toEqual([]);
  });
});

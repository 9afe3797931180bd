import { describe, expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { consistently } from '../../support/eventually.ts';
import {
  binding,
  configMap,
  deployment,
  manifest,
  namespace,
  namespaceConfig,
  template,
  withMetadata,
} from '../../support/manifests.ts';
import { MANAGED, scenariosOn } from '../../support/scenario.ts';

const cluster = await useCluster({ controllers: ['endpoint'], userApi: false });
const { admin, audit, ready, reports, objectReports, gone } = cluster;
const { scenario, matches, holds, survive, released } = scenariosOn(cluster);
await cluster.startOperator();

describe.concurrent('an object that was there before', () => {
  test('is adopted in place, and released with its content', async () => {
    const { enforce, select } = await scenario('adopted');
    const web = (replicas, image, labels) =>
      withMetadata(deployment('adopted/web', { replicas }, { image }), { labels });
    const before = await admin.create(web(5, 'web:0', { team: 'theirs' }));
    await enforce([web(2, 'web:1', { team: 'ours', tier: 'gold' })]);
    const content = { spec: { replicas: 5, template: { spec: { containers: [{ image: 'web:1' }] } } } };
    expect(await admin.get(before)).toMatchObject({
      metadata: { uid: before.metadata.uid, labels: { team: 'theirs', tier: 'gold', [MANAGED]: 'true' } },
      ...content,
    });
    await select(false);
    expect(await released(before)).toMatchObject(content);
  });

  test('is left untouched under adopt: false, and ours is made when it goes', async () => {
    const { configure, config, writes } = await scenario('taken');
    const theirs = await admin.create(configMap('taken/settings', { a: 'theirs' }));
    await reports(
      await configure([template(configMap('taken/settings', { a: 'ours' }), { adopt: false })]),
      'Conflict',
    );
    expect(await admin.get(theirs)).toEqual(theirs);
    expect(writes().filter(({ code }) => code < 300)).toEqual([]);
    await admin.delete(theirs);
    await matches(theirs, { data: { a: 'ours' } });
    await admin.delete(config);
    await gone(theirs);
  });

  test('is deleted if it is a role binding or its template says Delete', async () => {
    const { enforce, select } = await scenario('exceptions');
    const [viewers, settings] = [binding('exceptions/viewers', 'view', 'ann'), configMap('exceptions/settings')];
    await admin.applyAll(viewers, settings);
    await enforce([viewers, template(settings, { deletionPolicy: 'Delete' })]);
    await select(false);
    await gone(viewers);
    await gone(settings);
  });

  test('does not become deletable by losing its markers', async () => {
    const { enforce, select } = await scenario('stripped');
    const before = await admin.create(configMap('stripped/settings', { a: '1' }));
    await enforce([configMap('stripped/settings', { a: '1' })]);
    await admin.patch(before, { metadata: { labels: null, annotations: null } });
    await matches(before, { metadata: { labels: { [MANAGED]: 'true' } } });
    await select(false);
    await released(before);
  });

  test('is released when it is a config, whose status and finalizer the operator has written', async () => {
    const { enforce, select } = await scenario('outer');
    const inner = namespaceConfig('inner', { scenario: 'inner' });
    const before = await admin.create(inner);
    await ready(before);
    await enforce([inner]);
    await select(false);
    await released(before);
  });

  test('is released when it is the source itself', async () => {
    const { enforce, source, config } = await scenario('itself');
    await enforce([namespace('{{ .Name }}', { decorated: 'yes' })]);
    await admin.delete(config);
    await gone(config);
    expect((await released(source)).metadata.labels).toMatchObject({ scenario: 'itself', decorated: 'yes' });
  });
});

describe.concurrent('a copy that carries the markers is never deleted', () => {
  test('when someone applied it elsewhere', async () => {
    const { enforce, config } = await scenario('original');
    const settings = configMap('original/settings', { a: '1' });
    await enforce([settings]);
    const live = await admin.get(settings);
    const { labels, annotations, managedFields } = live.metadata;
    await admin.apply(namespace('elsewhere'));
    const copies = [
      await admin.create(withMetadata(configMap('elsewhere/settings', live.data), { labels, annotations })),
      await admin.create(withMetadata(configMap('original/copy', live.data), { labels, annotations, managedFields })),
    ];
    await survive(...copies);
    await admin.delete(config);
    await gone(config);
    await gone(settings);
    await survive(...copies);
  });

  test('when the cluster made it: the Endpoints of a Service', async () => {
    const { enforce, writes, select } = await scenario('endpoints');
    const spec = { selector: { app: 'web' }, ports: [{ port: 80 }] };
    const external = manifest('v1', 'Endpoints', 'endpoints/external');
    await enforce([manifest('v1', 'Service', 'endpoints/web', { spec }), external]);
    await survive(
      await matches(manifest('v1', 'Endpoints', 'endpoints/web'), { metadata: { labels: { [MANAGED]: 'true' } } }),
    );
    await select(false);
    await gone(external);
    expect(writes({ resource: 'endpoints', name: 'web' })).toEqual([]);
  });
});

describe.concurrent('an object that several render', () => {
  const claim = (name, target, templates, spec) => namespaceConfig(name, { scenario: target }, templates, spec);

  test('is shared by sources that agree outside excluded paths, until the last one goes', async () => {
    const common = configMap('shared-a/common', { level: 'high', firstSeen: '{{ .Name }}' });
    const config = namespaceConfig('shared', { shares: 'yes' }, [
      template(common, { excludedPaths: ['.data.firstSeen'] }),
    ]);
    const sources = [namespace('shared-a', { shares: 'yes' }), namespace('shared-b', { shares: 'yes' })];
    await admin.applyAll(...sources, config);
    await matches(config, { status: { sources: 2, failed: 0 } });
    await ready(config);
    const before = await admin.get(common);

    await admin.apply(namespace('shared-a'));
    await matches(config, { status: { sources: 1 } });
    await survive(before);
    await admin.apply(namespace('shared-b'));
    await gone(common);
  });

  test('stays with its holder in a conflict, and is handed over in place', async () => {
    const { enforce, config, staysAtRest } = await scenario('holder');
    const settings = (data) => configMap('holder/settings', data);
    await enforce([settings({ level: 'first', onlyFirst: '1' })]);
    const before = await admin.get(settings());
    const rival = await admin.apply(claim('a-rival', 'holder', [settings({ level: 'second' })]));
    expect((await objectReports(rival, before, 'Conflict')).message).toContain('holder');
    await staysAtRest();
    await ready(config);
    expect((await admin.get(before)).data).toEqual(before.data);

    await admin.delete(config);
    await gone(config);
    await ready(rival);
    await holds(before, 'data', { level: 'second' });
    await survive(before);
    await admin.delete(rival);
    await gone(before);
  });

  test('goes to the source with the lowest name when none holds it yet', async () => {
    const settings = configMap('lowest-a/settings', { from: '{{ .Name }}' });
    const config = namespaceConfig('lowest', { race: 'yes' }, [settings]);
    await admin.applyAll(...['c', 'a', 'b'].map((name) => namespace(`lowest-${name}`, { race: 'yes' })), config);
    await reports(config, 'Conflict');
    await holds(settings, 'data', { from: 'lowest-a' });
    const since = audit.mark();
    await consistently(() => expect(audit.writes({ since, namespace: 'lowest-a' })).toEqual([]));
  });

  test.for([
    ['suspended', (settings) => [[settings], { suspend: true }], 'Suspended'],
    ['failing', () => [['{{ fail "not today" }}']], 'RenderFailed'],
  ])('is kept for a %s claimant', async ([name, change, reason]) => {
    const { enforce, config } = await scenario(name);
    const settings = configMap(`${name}/settings`, { level: 'high' });
    await enforce([settings]);
    const other = await admin.apply(claim(`${name}-other`, name, [settings]));
    await ready(other);
    const before = await admin.get(settings);
    await reports(await admin.apply(claim(`${name}-other`, name, ...change(settings))), reason);
    await admin.delete(config);
    await gone(config);
    await survive(before);

    await ready(await admin.apply(claim(`${name}-other`, name, [])));
    await gone(settings);
  });
});

describe.concurrent('an object keeps its identity', () => {
  test('when its template changes API version', async () => {
    const { enforce, select, writes, staysAtRest } = await scenario('versions');
    const scaler = (version, spec) =>
      manifest(`autoscaling/${version}`, 'HorizontalPodAutoscaler', 'versions/web', {
        spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, ...spec },
      });
    await enforce([scaler('v1', { maxReplicas: 3 })]);
    const before = await admin.get(scaler('v1'));
    const { lockedResourceStatuses } = await enforce([scaler('v2', { maxReplicas: 4 })]);
    expect(Object.keys(lockedResourceStatuses)).toEqual(['autoscaling/v2/HorizontalPodAutoscaler/versions/web']);
    await admin.patch(before, { spec: { maxReplicas: 9 } });
    const after = await holds(before, 'spec.maxReplicas', 4);
    await staysAtRest();
    expect(after.metadata.uid).toBe(before.metadata.uid);
    expect(after.metadata.ownerReferences).toBeUndefined();
    expect(writes({ verb: 'delete' })).toEqual([]);
    await select(false);
    await gone(before);
  });

  test('when templates are reordered, or merged into one', async () => {
    const { enforce, writes, staysAtRest } = await scenario('moved');
    const [a, b] = [configMap('moved/a'), configMap('moved/b')];
    await enforce([a, b]);
    await enforce([b, a]);
    const status = await enforce([[a, b].map((object) => template(object).objectTemplate).join('---\n')]);
    await staysAtRest();
    expect(status.inSync).toBe(2);
    expect(writes({ verb: 'delete' })).toEqual([]);
  });
});

import { describe, expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import {
  configMap,
  crd,
  deployment,
  manifest,
  namespace,
  networkPolicy,
  secret,
  withMetadata,
} from '../../support/manifests.ts';
import { scenariosOn } from '../../support/scenario.ts';

const cluster = await useCluster({ controllers: ['deployment', 'resourcequota'], userApi: false });
const { admin, reports, objectReports } = cluster;
const { scenario, matches, holds, survive } = scenariosOn(cluster);
await cluster.startOperator();

const quota = (path, hard) => manifest('v1', 'ResourceQuota', path, { spec: { hard } });

test.concurrent('the server treats an apply with resourceVersion "1" as create-only', async () => {
  await admin.apply(namespace('create-only'));
  const object = withMetadata(configMap('create-only/settings'), { resourceVersion: '1' });
  expect((await admin.apply(object)).metadata.uid).toEqual(expect.any(String));
  await expect(admin.apply(object)).rejects.toMatchObject({ code: 409 });
});

test.concurrent('the server calls a patch that no longer fits invalid, before it compares versions', async () => {
  await admin.apply(namespace('misfit'));
  const old = await admin.create(configMap('misfit/settings', { key: 'value' }));
  await admin.patch(old, { data: { key: null } });
  const unchanged = { op: 'replace', path: '/metadata/resourceVersion', value: old.metadata.resourceVersion };
  await expect(admin.patch(old, [unchanged, { op: 'remove', path: '/data/key' }])).rejects.toMatchObject({ code: 422 });
});

describe.concurrent('what a plain apply would get wrong', () => {
  test('replicas keep their value through later writes', async () => {
    const { enforce } = await scenario('replicas');
    const web = (image) => deployment('replicas/web', { replicas: 3 }, { image });
    await enforce([web('web:1')]);
    await enforce([web('web:2')]);
    expect((await admin.get(web())).spec.replicas).toBe(3);
    await admin.patch(web(), { spec: { replicas: 7 } }, { subresource: 'scale' });
    await enforce([web('web:3')]);
    expect((await admin.get(web())).spec).toMatchObject({
      replicas: 7,
      template: { spec: { containers: [{ image: 'web:3' }] } },
    });
  });

  test('items added to keyed lists are removed, at any depth', async () => {
    const { enforce, staysAtRest } = await scenario('sidecar');
    const web = deployment('sidecar/web', {}, { env: [{ name: 'MODE', value: 'safe' }] });
    await enforce([web]);
    const path = 'spec.template.spec.containers';
    const { containers } = (await admin.get(web)).spec.template.spec;
    const add = (at, value) => admin.patch(web, [{ op: 'add', path: `/${path.replaceAll('.', '/')}/${at}`, value }]);
    await add('0', { name: 'miner', image: 'miner' });
    await holds(web, path, containers);
    await add('0/env/-', { name: 'DEBUG', value: '1' });
    await holds(web, path, containers);
    await staysAtRest();
  });

  test('a field swapped for one that excludes it is restored', async () => {
    const { enforce, staysAtRest } = await scenario('swapped');
    const web = deployment(
      'swapped/web',
      { strategy: { type: 'Recreate' } },
      { env: [{ name: 'MODE', value: 'safe' }] },
    );
    web.spec.template.spec.volumes = [{ name: 'scratch', emptyDir: {} }];
    await enforce([web]);
    const { spec } = await admin.get(web);
    const valueFrom = { configMapKeyRef: { name: 'theirs', key: 'mode' } };
    for (const [path, value] of [
      ['/spec/template/spec/containers/0/env/0', { name: 'MODE', valueFrom }],
      ['/spec/template/spec/volumes/0', { name: 'scratch', configMap: { name: 'theirs' } }],
      ['/spec/strategy', { type: 'RollingUpdate' }],
    ]) {
      await admin.patch(web, [{ op: 'replace', path, value }]);
      await holds(web, 'spec', spec);
    }
    await staysAtRest();
  });

  test('a key moved to binaryData is moved back', async () => {
    const { enforce } = await scenario('binary');
    const settings = configMap('binary/settings', { level: 'high' });
    await enforce([settings]);
    await admin.patch(settings, { data: null, binaryData: { level: btoa('low'), theirs: btoa('kept') } });
    expect((await holds(settings, 'data', { level: 'high' })).binaryData).toEqual({ theirs: btoa('kept') });
  });

  test("a template that is merely invalid costs none of other people's fields", async () => {
    const { enforce, configure, config } = await scenario('merely');
    const settings = (key) => configMap('merely/settings', { [key]: '1' });
    await enforce([settings('good')]);
    await admin.patch(settings(), { data: { theirs: '1' } });
    await configure([settings('not good')]);
    await objectReports(config, settings(), 'Invalid');
    expect((await admin.get(settings())).data).toEqual({ good: '1', theirs: '1' });
  });

  test('a template can swap a field that had defaults, such as the strategy or the type of a Service', async () => {
    const { enforce } = await scenario('retyped');
    const both = (strategy, type) => [
      deployment('retyped/web', { strategy: { type: strategy } }),
      manifest('v1', 'Service', 'retyped/web', { spec: { type, ports: [{ port: 80 }] } }),
    ];
    await enforce(both('RollingUpdate', 'NodePort'));
    await enforce(both('Recreate', 'ClusterIP'));
    const [web, service] = await Promise.all(both().map((object) => admin.get(object)));
    expect([web.spec.strategy, service.spec.type]).toEqual([{ type: 'Recreate' }, 'ClusterIP']);
  });

  test('a list item whose key was edited, and the order of a list, are restored', async () => {
    const { enforce, staysAtRest } = await scenario('rekeyed');
    const service = manifest('v1', 'Service', 'rekeyed/web', { spec: { ports: [{ name: 'http', port: 80 }] } });
    const web = deployment(
      'rekeyed/web',
      {},
      {
        env: [
          { name: 'A', value: '1' },
          { name: 'B', value: '$(A)' },
        ],
      },
    );
    await enforce([service, web]);
    const [{ spec: serviceSpec }, { spec: webSpec }] = [await admin.get(service), await admin.get(web)];
    await admin.patch(service, [{ op: 'replace', path: '/spec/ports/0/port', value: 81 }]);
    const env = '/spec/template/spec/containers/0/env';
    await admin.patch(web, [{ op: 'move', from: `${env}/1`, path: `${env}/0` }]);
    await holds(service, 'spec', serviceSpec);
    await holds(web, 'spec', webSpec);
    await staysAtRest();
  });

  test('a declared empty list is held empty, with no loop', async () => {
    const { enforce, staysAtRest, writes } = await scenario('empty');
    const denyAll = networkPolicy('empty/deny', { ingress: [] });
    await enforce([denyAll]);
    await admin.patch(denyAll, { spec: { ingress: [{}] } });
    await holds(denyAll, 'spec.ingress', undefined);
    await staysAtRest();
    expect(writes().length).toBeLessThanOrEqual(3);
  });

  test('a selector is held whole', async () => {
    const { enforce } = await scenario('atomic');
    const all = networkPolicy('atomic/all');
    const service = manifest('v1', 'Service', 'atomic/web', { spec: { selector: { a: '1' }, ports: [{ port: 80 }] } });
    await enforce([all, service]);
    await admin.patch(all, { spec: { podSelector: { matchLabels: { only: 'this' } } } });
    await admin.patch(service, { spec: { selector: { b: '2' } } });
    await holds(all, 'spec.podSelector', {});
    await holds(service, 'spec.selector', { a: '1' });
  });

  test("a key dropped from a Secret's stringData leaves its data", async () => {
    const { enforce } = await scenario('folded');
    await enforce([secret('folded/login', { keep: '1', drop: '2' })]);
    await enforce([secret('folded/login', { keep: '1' })]);
    expect((await admin.get(secret('folded/login'))).data).toEqual({ keep: btoa('1') });
  });

  test('a field dropped from the template goes although someone else created it', async () => {
    const { enforce } = await scenario('co-owned');
    await admin.create(configMap('co-owned/settings', { keep: '1', drop: '2', theirs: '3' }));
    await enforce([configMap('co-owned/settings', { keep: '1', drop: '2' })]);
    await enforce([configMap('co-owned/settings', { keep: '1' })]);
    expect((await admin.get(configMap('co-owned/settings'))).data).toEqual({ keep: '1', theirs: '3' });
  });

  test('values that the server normalises or defaults cost one write, and are still held', async () => {
    const { enforce, staysAtRest, writes } = await scenario('normal');
    const limits = quota('normal/limits', { cpu: '1000m', memory: '1024Mi', pods: 10 });
    const web = deployment('normal/web', { paused: false }, { ports: [{ containerPort: 80 }], args: [] });
    await enforce([limits, web]);
    await admin.patch(limits, { metadata: { labels: { unrelated: 'edit' } } });
    await staysAtRest();
    expect(
      writes()
        .map(({ name }) => name)
        .sort(),
    ).toEqual(['limits', 'web']);
    await admin.patch(limits, { spec: { hard: { cpu: '2' } } });
    await holds(limits, 'spec.hard', { cpu: '1', memory: '1Gi', pods: '10' });
  });

  test('a custom resource follows its CRD, and its null field counts as not declared', async () => {
    const { enforce } = await scenario('custom');
    const spec = { type: 'object', properties: { size: { type: 'integer' }, note: { type: 'string' } } };
    const widget = manifest('apply.example.com/v1', 'Widget', 'custom/one', { spec: { size: 1, note: null } });
    await enforce([widget, crd('apply.example.com', 'Widget', { type: 'object', properties: { spec } })]);
    expect((await admin.get(widget)).spec).toEqual({ size: 1 });
  });
});

describe.concurrent('what can never be applied', () => {
  const twice = [
    { name: 'MODE', value: 'a' },
    { name: 'MODE', value: 'b' },
  ];

  test.for([
    ['unknown-field', configMap('unknown-field/bad', {}, { dada: { a: 'b' } }), /dada/],
    ['wrong-type', configMap('wrong-type/bad', { port: 80 }), /port/],
    ['duplicate-env', deployment('duplicate-env/bad', {}, { env: twice }), /duplicate.*MODE/is],
  ])('%s is reported as Invalid, holds up nothing else, and is not hammered', async ([name, bad, cause]) => {
    const { configure, config, writes } = await scenario(name);
    const good = await admin.create(configMap(`${name}/good`));
    await configure([bad, configMap(`${name}/good`, { a: 'b' })]);
    expect((await objectReports(config, bad, 'Invalid')).message).toMatch(cause);
    await objectReports(config, good, 'InSync');
    await survive(good);
    expect(writes({ name: 'bad' }).length).toBeLessThan(10);
  });

  test.for([
    ['null-label', withMetadata(configMap('null-label/bad'), { labels: { team: null } })],
    ['null-quota', quota('null-quota/bad', { pods: null })],
    ['null-rule', networkPolicy('null-rule/bad', { ingress: [null] })],
  ])('%s is a render error, and never sent', async ([name, bad]) => {
    const { configure, config, writes } = await scenario(name);
    await configure([bad]);
    expect((await reports(config, 'RenderFailed')).message).toMatch(/null|empty|no value/);
    expect(writes()).toEqual([]);
  });

  test('a Project is managed as the Namespace that it is', async () => {
    const { enforce } = await scenario('project');
    await enforce([manifest('project.openshift.io/v1', 'Project', 'store', { metadata: { labels: { a: '1' } } })]);
    await matches(manifest('v1', 'Namespace', 'store'), { metadata: { labels: { a: '1' } } });
  });

  test('a ProjectRequest is refused, pointing to Namespace', async () => {
    const { configure, config } = await scenario('projectrequest');
    const project = manifest('project.openshift.io/v1', 'ProjectRequest', 'shop');
    await configure([project]);
    expect((await objectReports(config, project, 'Refused')).message).toContain('Namespace');
  });
});

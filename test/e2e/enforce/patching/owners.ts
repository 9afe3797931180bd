import { expect, test } from 'vitest';
import type { Cluster } from '../../../support/cluster.ts';
import { eventually } from '../../../support/eventually.ts';
import { configMap, crd, deployment, manifest, objectConfig } from '../../../support/manifests.ts';
import { startMutatingWebhook } from '../../../support/mutating-webhook.ts';
import { scenariosOn } from '../../../support/scenario.ts';
import { patch, patchWaitsOn } from './kit.ts';

const CONTAINER = 'spec.template.spec.containers.0';
const portal = (path, spec) => manifest('patching.example.com/v1', 'Portal', path, { spec });
const partial = (path, spec) => manifest('apps/v1', 'Deployment', path, { spec });
const inContainer = (path, fields) =>
  partial(path, { template: { spec: { containers: [{ name: 'web', ...fields }] } } });

/** How a patch gets on with the owner of its target, and with the server. */
export function testOwners(cluster: Cluster) {
  const { admin, ready } = cluster;
  const { scenario, holds, matches } = scenariosOn(cluster);
  const { remove } = patchWaitsOn(cluster);
  const list = { type: 'array', items: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const schema = { type: 'object', properties: { spec: { type: 'object', properties: { logins: list, jobs: list } } } };
  let installing: Promise<void> | undefined;
  const installPortals = () => (installing ??= admin.applyAll(crd('patching.example.com', 'Portal', schema)));

  const applyWithoutForce = async (object) =>
    admin.request('PATCH', `${await admin.pathOf(object)}?fieldManager=helm`, object, 'application/apply-patch+yaml');
  const givenBack = (object) =>
    eventually(async () => {
      const live = await admin.get(object);
      expect(JSON.stringify(live.metadata)).not.toMatch(/nco-patch|\/patch/);
      return live;
    });

  test.for([
    ['source', '.'],
    ['lookup', '(lookup "apps/v1" "Deployment" .metadata.namespace "web")'],
  ])(
    "that is computed from the field that it holds, through its %s, follows the owner's edits",
    async ([way, from]) => {
      const name = `mirror-${way}`;
      await scenario(name);
      const labelled = { metadata: { labels: { mirror: way } } };
      const web = await admin.create(deployment(`${name}/web`, {}, { image: 'a:1' }));
      await admin.patch(way === 'source' ? web : await admin.create(configMap(`${name}/switch`)), labelled);
      const text = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: ${name}},
      {{- $web := ${from} }} spec: {template: {spec: {containers: [
        {name: web, image: 'mirror/{{ (index $web.spec.template.spec.containers 0).image }}'}]}}}}`;
      const source =
        way === 'source' ? { apiVersion: 'apps/v1', kind: 'Deployment' } : { apiVersion: 'v1', kind: 'ConfigMap' };
      const config = await admin.apply(objectConfig(name, { mirror: way }, [patch(text)], { source }));
      await holds(web, `${CONTAINER}.image`, 'mirror/a:1');
      for (const image of ['a:2', 'a:3']) {
        await admin.patch(web, { spec: { template: { spec: { containers: [{ name: 'web', image }] } } } });
        await holds(web, `${CONTAINER}.image`, `mirror/${image}`);
      }
      await ready(config);
      await remove(config);
      expect(await givenBack(web)).toHaveProperty(`${CONTAINER}.image`, 'a:3');
    },
  );

  test('knows an item by its name, and a taint by its key and effect', async () => {
    const { enforce, select, staysAtRest } = await scenario('named');
    await installPortals();
    const theirs = [{ name: 'ldap', url: 'theirs', port: 1 }];
    const login = await admin.apply(portal('named/login', { logins: theirs }), 'helm');
    const tainted = (...taints) => manifest('v1', 'Node', 'named', { spec: { taints } });
    const gpu = (value) => ({ key: 'gpu', value, effect: 'NoSchedule' });
    const node = await admin.create(tainted({ key: 'gpu', effect: 'PreferNoSchedule' }));
    const ours = [
      { name: 'ldap', url: 'ours' },
      { name: 'sso', url: 'right' },
    ];
    await enforce([patch(portal('named/login', { logins: ours })), patch(tainted(gpu('right')))]);
    const patched = [{ ...theirs[0], url: 'ours' }, ours[1]];
    await admin.patch(login, { spec: { logins: [patched[0], { name: 'sso', url: 'wrong' }] } });
    await admin.patch(node, tainted(...node.spec.taints, gpu('wrong')));
    await holds(login, 'spec.logins', patched);
    await holds(node, 'spec.taints', [...node.spec.taints, gpu('right')]);
    await staysAtRest();
    await select(false);
    expect((await givenBack(login)).spec.logins).toEqual(theirs);
    expect((await givenBack(node)).spec.taints).toEqual(node.spec.taints);
    await applyWithoutForce(portal('named/login', { logins: [{ name: 'next' }] }));
  });

  test('repairs and withdraws what the server or a webhook respells', async ({ onTestFinished }) => {
    const { enforce, select, staysAtRest } = await scenario('respelt');
    await installPortals();
    const mutate = ({ spec }) =>
      spec.jobs.flatMap(({ every }, i) =>
        every === '24h' ? { op: 'replace', path: `/spec/jobs/${i}/every`, value: '24h0m0s' } : [],
      );
    onTestFinished(await startMutatingWebhook(cluster, { namespace: 'respelt', resources: ['portals'], mutate }));
    const probe = portal('respelt/probe', { jobs: [{ every: '24h' }] });
    const trial = '/apis/patching.example.com/v1/namespaces/respelt/portals?dryRun=All';
    await eventually(async () => expect(JSON.stringify(await admin.request('POST', trial, probe))).toContain('0m0s'));

    const jobs = [{ every: '1h' }, { name: 'backup', every: '2h' }];
    const cron = await admin.create(portal('respelt/cron', { jobs }));
    const limited = (...limits) => manifest('v1', 'LimitRange', 'respelt/limits', { spec: { limits } });
    const range = await admin.create(limited({ type: 'Pod', max: { cpu: '1' } }));
    await enforce([
      patch(portal('respelt/cron', { jobs: [{ every: '24h' }, { name: 'backup', every: '24h' }] })),
      patch(limited({ type: 'Container', max: { memory: '1024Mi', 'hugepages-2Mi': '1024Mi' } })),
    ]);
    const stored = [jobs[0], { name: 'backup', every: '24h0m0s' }, { every: '24h0m0s' }];
    await holds(cron, 'spec.jobs', stored);
    await admin.patch(cron, { spec: { jobs } });
    await admin.patch(range, { spec: range.spec });
    await holds(cron, 'spec.jobs', stored);
    await matches(range, limited({ type: 'Pod' }, { max: { memory: '1Gi', 'hugepages-2Mi': '1Gi' } }));
    await staysAtRest();
    await select(false);
    expect((await givenBack(cron)).spec).toEqual(cron.spec);
    expect((await givenBack(range)).spec).toEqual(range.spec);
  });

  test('reports a field that the server does not store, and then rests', async ({ onTestFinished }) => {
    const { configure, staysAtRest } = await scenario('dropped');
    const mutate = ({ data }) => (data?.banned ? [{ op: 'remove', path: '/data/banned' }] : []);
    onTestFinished(await startMutatingWebhook(cluster, { namespace: 'dropped', resources: ['configmaps'], mutate }));
    const wanted = configMap('dropped/settings', { banned: 'yes', kept: 'yes' });
    const trial = '/api/v1/namespaces/dropped/configmaps?dryRun=All';
    await eventually(async () => expect(await admin.request('POST', trial, wanted)).not.toHaveProperty('data.banned'));
    await admin.create(configMap('dropped/settings', { theirs: 'yes' }));
    const { message } = await cluster.objectReports(await configure([patch(wanted)]), wanted, 'Ignored');
    expect(message).toContain('does not store .data.banned as');
    await staysAtRest();
  });

  test('removes the fields that rule its own out, and puts back those that the owner had', async () => {
    const { enforce, select, staysAtRest } = await scenario('clash');
    const valueFrom = { fieldRef: { apiVersion: 'v1', fieldPath: 'metadata.name' } };
    const env = [
      { name: 'A', value: 'old' },
      { name: 'B', valueFrom },
    ];
    const rolling = { strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: 3, maxUnavailable: 0 } } };
    const web = await admin.apply(deployment('clash/web', rolling, { env }), 'helm');
    const once = await admin.create(deployment('clash/once', { strategy: { type: 'Recreate' } }));
    const ours = env.map(({ name }) => ({ name, value: 'ours' }));
    await enforce([
      patch(inContainer('clash/web', { env: ours })),
      patch(partial('clash/web', { strategy: { type: 'Recreate' } })),
      patch(partial('clash/once', { strategy: { type: 'RollingUpdate' } })),
    ]);
    await holds(web, 'spec.strategy', { type: 'Recreate' });
    const containers = [{ name: 'web', image: 'web:1', env: [{ name: 'A', valueFrom }, ours[1]] }];
    await admin.patch(web, { spec: { template: { spec: { containers } } } });
    await holds(web, `${CONTAINER}.env`, ours);
    await staysAtRest();
    await select(false);
    expect((await givenBack(web)).spec).toEqual(web.spec);
    expect((await givenBack(once)).spec).toEqual(once.spec);
    const plain = deployment('clash/web', { strategy: { type: 'Recreate' } }, { env: [{ name: 'B', value: 'new' }] });
    expect(await applyWithoutForce(plain)).toHaveProperty(`${CONTAINER}.env`, [{ name: 'B', value: 'new' }]);
  });

  test("gives each field back to its owner, with the owner's latest value, so that an apply needs no force", async () => {
    const { enforce, select } = await scenario('owned');
    const settings = (data) => configMap('owned/settings', data);
    const notes = (data) => configMap('owned/notes', data);
    await admin.apply(settings({ a: '1', b: '1', c: '1' }), 'helm');
    await admin.apply(notes({ a: '1' }), 'helm');
    const web = await admin.apply(deployment('owned/web'), 'helm');
    const others = [
      patch(notes({ a: 'ours' }), { deletionPolicy: 'Orphan' }),
      patch(partial('owned/web', { template: { spec: { serviceAccountName: 'ours' } } })),
    ];
    await enforce([patch(settings({ a: 'ours', b: 'ours', c: 'ours' })), ...others]);
    await admin.apply(settings({ a: '1', b: '2', c: '1' }), 'helm');
    await holds(settings(), 'data', { a: 'ours', b: 'ours', c: 'ours' });

    await enforce([patch(settings({ b: 'ours', c: 'ours' })), ...others]);
    await eventually(() => applyWithoutForce(settings({ a: '2' })));
    await select(false);
    expect((await givenBack(settings())).data).toEqual({ a: '2', b: '2', c: '1' });
    expect((await applyWithoutForce(settings({ b: '3' }))).data).toEqual({ b: '3' });
    expect((await givenBack(notes())).data).toEqual({ a: 'ours' });
    await applyWithoutForce(notes({ a: '2' }));
    expect((await givenBack(web)).spec).toEqual(web.spec);
  });
}

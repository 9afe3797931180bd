import { describe, expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { nco } from '../../support/command.ts';
import { eventually } from '../../support/eventually.ts';
import {
  binding,
  configMap,
  deployment,
  manifest,
  namespace,
  namespaceConfig,
  secret,
  serviceAccount,
  template,
} from '../../support/manifests.ts';
import { scenariosOn } from '../../support/scenario.ts';
import { testCommands } from './patching/commands.ts';
import { labelling, markerOf, patch, patchWaitsOn } from './patching/kit.ts';
import { testLeftovers } from './patching/leftovers.ts';
import { testOwners } from './patching/owners.ts';
import { testPitfalls } from './patching/pitfalls.ts';

const cluster = await useCluster({ userApi: false });
const { admin, audit, ready, reports, objectReports, present, gone } = cluster;
const { scenario, matches, holds } = scenariosOn(cluster);
const first = await cluster.startOperator();

const { withdrawn, remove, label, quiet } = patchWaitsOn(cluster);

describe.concurrent('a patch', () => {
  test('from two configs costs one request each, and the first keeps a disputed label until it goes', async () => {
    const source = await admin.create(namespace('two', { scenario: 'two', tier: 'theirs' }));
    const config = (name, labels) => admin.apply(namespaceConfig(name, { scenario: 'two' }, [labelling(labels)]));
    const a = await config('two-a', { tier: 'a', both: 'same' });
    await ready(a);
    // A patch is built on the Namespace as its watch last showed it. Once that watch has brought a later Namespace, it
    // has brought the first patch too, and the second cannot meet a conflict.
    await (await scenario('after-two')).configure([configMap('after-two/seen')]);
    await present(configMap('after-two/seen'));
    const b = await config('two-b', { tier: 'b', both: 'same', own: 'b' });
    expect((await reports(b, 'Conflict')).message).toContain('two-a for two holds .metadata.labels.tier');
    await matches(source, { metadata: { labels: { tier: 'a', both: 'same', own: 'b' } } });
    await quiet({ name: 'two' });
    expect(audit.requests({ user: 'operator', name: 'two' })).toMatchObject(
      [1, 2].map(() => ({ verb: 'patch', code: 200, dryRun: false })),
    );

    await remove(a);
    await ready(b);
    await matches(source, { metadata: { labels: { tier: 'b', both: 'same' } } });
    await remove(b);
    expect((await withdrawn(source)).metadata.labels).toEqual(source.metadata.labels);
  });

  test('goes into the successor of a target that was being deleted', async () => {
    const { enforce } = await scenario('successor');
    const target = configMap('successor/rules', { level: 'old' });
    await admin.create({ ...target, metadata: { ...target.metadata, finalizers: ['example.com/hold'] } });
    await admin.delete(target);
    await enforce([patch(configMap('successor/rules', { level: 'new' }))]);
    await admin.patch(target, { metadata: { finalizers: null } });
    await admin.create(target);
    await holds(target, 'data.level', 'new');
  });

  test("waits for its target, adds to its list beside others' items, and follows it when it is made again", async () => {
    const { enforce, select } = await scenario('listed');
    const account = (...names) => serviceAccount('listed/app', { imagePullSecrets: names.map((name) => ({ name })) });
    expect(await enforce([patch(account('ours'))])).toMatchObject({ missingTargets: 1, failed: 0 });
    await admin.create(account('theirs'));
    await matches(account(), account('theirs', 'ours'));
    await admin.delete(account());
    await admin.create(account());
    await matches(account(), account('ours'));
    await admin.patch(account(), { imagePullSecrets: [{ name: 'later' }] });
    await matches(account(), account('later', 'ours'));
    await select(false);
    expect(await withdrawn(account())).toMatchObject(account('later'));
  });

  test('reaches into keyed lists, accepts what the server makes of it, and leaves no trace', async () => {
    const { enforce, select, staysAtRest } = await scenario('keyed');
    const before = await admin.create(deployment('keyed/web', { replicas: 2 }, { env: [{ name: 'A', value: 'old' }] }));
    const web = {
      name: 'web',
      env: [{ name: 'A', value: 'new' }],
      resources: { limits: { cpu: '1000m' } },
      livenessProbe: { tcpSocket: { port: 80 } },
    };
    const containers = [web, { name: 'sidecar', image: 'sidecar:1' }];
    await enforce([
      patch(manifest('apps/v1', 'Deployment', 'keyed/web', { spec: { template: { spec: { containers } } } })),
    ]);
    const stored = [{ ...web, image: 'web:1', resources: { limits: { cpu: '1' } } }, containers[1]];
    expect(await admin.get(before)).toMatchObject({ spec: { template: { spec: { containers: stored } } } });
    await staysAtRest();
    await select(false);
    expect((await withdrawn(before)).spec).toEqual(before.spec);
  });

  test('is spared by a template that manages the object, which keeps the fields that it declares', async () => {
    const { enforce, staysAtRest } = await scenario('managed');
    const [settings, viewers] = [configMap('managed/settings', { a: '1' }), binding('managed/viewers', 'view', 'ann')];
    await enforce([template(settings, { mode: 'Exact', enforcedPaths: ['.metadata.labels'] }), viewers]);
    const patches = [configMap('managed/settings', { a: '2', b: '2' }), binding('managed/viewers', 'view', 'bob')];
    const other = await admin.apply(
      namespaceConfig(
        'managed-b',
        { scenario: 'managed' },
        patches.map((each) => patch(each)),
      ),
    );
    await objectReports(other, settings, 'Conflict');
    await holds(settings, 'data', { a: '1', b: '2' });
    await matches(viewers, { subjects: [{ name: 'ann' }, { name: 'bob' }] });
    await eventually(staysAtRest);
    await remove(other);
    expect((await withdrawn(settings)).data).toEqual({ a: '1' });
    expect((await withdrawn(viewers)).subjects).toMatchObject([{ name: 'ann' }]);
  });

  test('does not feed on itself when it selects by, or reads, the label that it sets', async () => {
    const source = await admin.create(namespace('itself', { scenario: 'itself' }));
    const labelSelector = {
      matchLabels: { scenario: 'itself' },
      matchExpressions: [{ key: 'cost', operator: 'DoesNotExist' }],
    };
    const templates = [labelling({ cost: 'x{{ index .Labels "cost" }}' })];
    await ready(await admin.apply(namespaceConfig('itself', {}, templates, { labelSelector })));
    await quiet({ name: 'itself', resource: 'namespaces' });
    expect((await admin.get(source)).metadata.labels.cost).toBe('x');
  });

  test("hides a Secret's former value in its record and in a diff, and leaves an orphan's fields", async () => {
    const { enforce, select } = await scenario('hidden');
    const login = await admin.create(secret('hidden/login', { password: 'former-password', user: 'ann' }));
    const notes = await admin.create(configMap('hidden/notes', { a: 'old' }));
    const templates = [
      patch(secret('hidden/login', { password: 'patched-password' })),
      patch(configMap('hidden/notes', { a: 'new' }), { deletionPolicy: 'Orphan' }),
    ];
    const config = namespaceConfig('hidden', { scenario: 'hidden' }, templates);
    const { stdout } = await nco(['diff', '--kubeconfig', cluster.kubeconfig({ user: 'admin' })], config);
    expect(stdout).toMatch(/update Secret hidden\/login.*\+ +password: <hidden, new>/s);
    expect(stdout).toMatch(/- +a: old\n +\+ +a: new/);
    await enforce(templates);
    expect(JSON.stringify(await admin.get(login))).not.toContain(login.data.password);
    await select(false);
    expect((await withdrawn(login)).data).toEqual(login.data);
    expect((await withdrawn(notes)).data).toEqual({ a: 'new' });
  });

  test("gives a tenant who edits the object and its record one repair, and nothing of the tenant's choosing", async () => {
    const { enforce, select, staysAtRest } = await scenario('edited');
    const rules = await admin.create(configMap('edited/rules', { level: 'baseline' }));
    await enforce([patch(configMap('edited/rules', { level: 'restricted' }))]);
    const record = (await admin.get(rules)).metadata.annotations[markerOf('edited')];
    const annotations = { [markerOf('edited')]: record.replace('baseline', 'privileged') };
    const edit = { metadata: { annotations }, data: { level: 'privileged' } };
    await admin.patch(rules, edit, { fieldManager: 'nco-patch:NamespaceConfig/edited' });
    await holds(rules, 'data.level', 'restricted');
    await staysAtRest();
    await select(false);
    expect((await withdrawn(rules)).data).toEqual({ level: 'baseline' });
  });

  testPitfalls(cluster);
  testOwners(cluster);
  testLeftovers(cluster);

  test('with deletionPolicy Delete is invalid', async () => {
    const { configure } = await scenario('invalid');
    const config = await configure([patch(configMap('invalid/settings'), { deletionPolicy: 'Delete' })]);
    expect((await reports(config, 'InvalidConfig')).message).toContain('mode Patch never deletes its target');
  });
});

describe('with Patch and Once', () => testCommands(cluster));

test('after a restart, patches are withdrawn or at rest, and mode Once remembers', async () => {
  const level = (name, value) => configMap(`${name}/rules`, { level: value });
  const patched = async (name) => {
    const started = await scenario(name);
    await admin.create(level(name, 'baseline'));
    await started.enforce([patch(level(name, 'restricted')), labelling({ patched: 'yes' })]);
    return started;
  };
  const made = async (name) => {
    const started = await scenario(name);
    await started.enforce([template(configMap('home/{{ .Name }}'), { mode: 'Once' })]);
    await admin.delete(configMap(`home/${name}`));
    await objectReports(started.config, configMap(`home/${name}`), 'MadeOnce');
    return started;
  };
  // An object that is applied empty has no field managers.
  const bare = (data?) => configMap('unnoticed/bare', data);
  const untracked = async () => {
    const started = await scenario('unnoticed');
    await admin.apply(bare(), 'helm');
    await started.enforce([patch(bare({ a: '1' }))]);
    return started;
  };
  await admin.create(namespace('home'));
  const [unnoticed, stays, emptied, forged, spoilt, once, reborn] = await Promise.all([
    untracked(),
    ...['stays', 'emptied', 'forged', 'spoilt'].map(patched),
    ...['once', 'reborn'].map(made),
  ]);

  await first.kill();
  await admin.apply(bare({ a: '1' }), 'helm');
  await unnoticed.select(false);
  await emptied.configure([]);
  const record = (await admin.get(level('forged'))).metadata.annotations[markerOf('forged')];
  const annotations = { [markerOf('forged')]: record.replace('baseline', 'privileged') };
  await admin.patch(
    level('forged'),
    { metadata: { annotations } },
    { fieldManager: 'nco-patch:NamespaceConfig/forged' },
  );
  await forged.select(false);
  await admin.patch(level('spoilt'), {
    metadata: { annotations: { [markerOf('spoilt')]: null } },
    data: { level: 'privileged' },
  });
  await admin.delete(reborn.source);
  const finalizing = { ...(await admin.get(reborn.source)), spec: { finalizers: [] } };
  await admin.request('PUT', '/api/v1/namespaces/reborn/finalize', finalizing);
  await gone(reborn.source);
  await admin.create(namespace('reborn', { scenario: 'reborn' }));
  const since = audit.mark();
  await cluster.startOperator();

  expect((await withdrawn(level('emptied'))).data).toEqual({ level: 'baseline' });
  expect((await withdrawn(emptied.source)).metadata.labels).not.toHaveProperty('patched');
  expect((await withdrawn(bare())).data).toEqual({ a: '1' });
  expect((await admin.apply(bare({ b: '1' }), 'helm')).data).toEqual({ b: '1' });
  await withdrawn(forged.source);
  await present(configMap('home/reborn'));
  await holds(level('spoilt'), 'data.level', 'restricted');
  await spoilt.select(false);
  expect((await withdrawn(level('spoilt'))).data).toEqual({ level: 'restricted' });
  await label(once.source, { touched: 'yes' });
  await quiet({ resource: 'configmaps' });
  expect((await admin.get(level('forged'))).data).toEqual({ level: 'restricted' });
  expect(await admin.find(configMap('home/once'))).toBeUndefined();
  const own = audit.requests({ user: 'operator', since }).filter(({ resource }) => resource !== 'namespaceconfigs');
  const atRest = [stays.source.metadata.name, 'once', 'managed', 'itself'];
  expect(own.filter(({ name, namespace }) => atRest.includes(name) || atRest.includes(namespace))).toEqual([]);
});

import { describe, expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';
import {
  binding,
  configMap,
  deployment,
  manifest,
  namespace,
  namespaceConfig,
  networkPolicy,
  role,
  secret,
  serviceAccount,
  template,
} from '../../support/manifests.ts';
import { scenariosOn } from '../../support/scenario.ts';

const cluster = await useCluster({ controllers: ['deployment'], userApi: false });
const { admin, ready, reports, objectReports, gone, eventsOf } = cluster;
const { scenario, matches, holds, survive } = scenariosOn(cluster);
await cluster.startOperator();

describe.concurrent('mode', () => {
  test('Exact closes a deny-all NetworkPolicy that was opened; an excluded rule stays', async () => {
    const { enforce, staysAtRest } = await scenario('exact');
    const [exact, lax] = ['exact', 'lax'].map((name) => networkPolicy(`exact/${name}`, { policyTypes: ['Ingress'] }));
    await enforce([template(exact, { mode: 'Exact' }), template(lax, { excludedPaths: ['.spec.ingress'] })]);
    const opening = { metadata: { labels: { theirs: 'x' } }, spec: { ingress: [{}] } };
    await admin.patch(lax, opening);
    await admin.patch(exact, opening);
    expect((await holds(exact, 'spec.ingress', undefined)).metadata.labels.theirs).toBe('x');
    await staysAtRest();
    expect((await admin.get(lax)).spec.ingress).toEqual([{}]);
  });

  test('Exact removes what an adopted object already had, but for excluded paths', async () => {
    const { enforce } = await scenario('tidy');
    const before = await admin.create(configMap('tidy/settings', { a: '0', stray: 'x', notes: 'x' }));
    await enforce([
      template(configMap('tidy/settings', { a: '1' }), { mode: 'Exact', excludedPaths: ['.data.notes'] }),
    ]);
    expect((await admin.get(before)).data).toEqual({ a: '1', notes: 'x' });
  });

  test("Exact keeps a Service's cluster IP, and defaults cause no loop", async () => {
    const { enforce, staysAtRest } = await scenario('defaults');
    const service = manifest('v1', 'Service', 'defaults/web', { spec: { ports: [{ port: 80 }] } });
    const web = deployment('defaults/web');
    await enforce([service, web].map((object) => template(object, { mode: 'Exact' })));
    const [{ spec: serviceSpec }, { spec: webSpec }] = [await admin.get(service), await admin.get(web)];
    await admin.patch(service, { spec: { selector: { app: 'theirs' }, publishNotReadyAddresses: true } });
    await admin.patch(web, { spec: { revisionHistoryLimit: 1, template: { spec: { hostNetwork: true } } } });
    await holds(service, 'spec', serviceSpec);
    await holds(web, 'spec', webSpec);
    await staysAtRest();
  });

  test('Exact adopts objects that are full of defaults, and keeps what the server allocated', async () => {
    const { enforce, staysAtRest } = await scenario('allocated');
    const objects = [
      manifest('v1', 'Service', 'allocated/web', { spec: { type: 'NodePort', ports: [{ port: 80 }] } }),
      deployment('allocated/web'),
      secret('allocated/web', { a: '1' }),
      namespace('allocated-too'),
    ];
    const before = await Promise.all(objects.map((object) => admin.create(object)));
    await enforce(objects.map((object) => template(object, { mode: 'Exact' })));
    await staysAtRest();
    for (const object of before) expect((await admin.get(object)).spec).toEqual(object.spec);
  });

  test('CreateOnly seeds an object, never updates it, and seeds it again when it is deleted', async () => {
    const { enforce, select } = await scenario('seed');
    const seed = (value) => template(configMap('seed/notes', { a: value, b: value }), { mode: 'CreateOnly' });
    await enforce([seed('1')]);
    const edited = await admin.patch(configMap('seed/notes'), { data: { a: 'mine' } });
    await enforce([seed('2')]);
    await survive(edited);
    expect((await admin.get(edited)).data).toEqual({ a: 'mine', b: '1' });
    await admin.delete(edited);
    await holds(edited, 'data', { a: '2', b: '2' });
    await select(false);
    await gone(edited);
  });

  test('Audit reports what is missing or differs, and writes nothing, also when the config goes', async () => {
    const { configure, config, writes } = await scenario('audit');
    const [missing, differs] = ['missing', 'differs'].map((name) => configMap(`audit/${name}`, { level: 'high' }));
    const same = manifest('v1', 'LimitRange', 'audit/same', {
      spec: { limits: [{ type: 'Container', max: { cpu: '1000m' } }] },
    });
    await admin.applyAll({ ...differs, data: { level: 'low' } }, same);
    await configure([missing, differs, same].map((object) => template(object, { mode: 'Audit' })));
    await objectReports(config, missing, 'Drifted');
    expect((await objectReports(config, differs, 'Drifted')).message).toContain('.data.level');
    await objectReports(config, same, 'InSync');
    await matches(config, { status: { drifted: 2, inSync: 1, failed: 0 } });
    await reports(config, 'Drifted');

    await admin.applyAll(missing, differs);
    await ready(config);
    await admin.patch(differs, { data: { level: 'low' } });
    await objectReports(config, differs, 'Drifted');
    await admin.delete(config);
    await gone(config);
    expect(writes()).toEqual([]);
  });

  test('an Audit template that finds drift holds up pruning of its own kind only', async () => {
    const { enforce, configure, config } = await scenario('watchful');
    const [access, settings] = [binding('watchful/access', 'view', 'alice'), configMap('watchful/old')];
    await enforce([access, settings]);
    await configure([template(configMap('watchful/new'), { mode: 'Audit' })]);
    await gone(access);
    await objectReports(config, settings, 'PruneHeld');
  });

  test('Audit deletes nothing that the config made while it enforced', async () => {
    const { enforce, select, config } = await scenario('demoted');
    const settings = configMap('demoted/settings', { a: '1' });
    await enforce([settings]);
    const before = await admin.get(settings);
    await enforce([template(settings, { mode: 'Audit' })]);
    await select(false);
    await matches(config, { status: { sources: 0 } });
    await survive(before);
  });
});

describe.concurrent('an immutable field that must change', () => {
  const web = (name, app, container) => {
    const { spec, ...object } = deployment(`${name}/web`, {}, container);
    const pod = { ...spec.template, metadata: { labels: { app } } };
    return { ...object, spec: { selector: { matchLabels: { app } }, template: pod } };
  };

  test('is an error, until recreate is set', async () => {
    const { enforce, configure, config } = await scenario('recreate');
    await enforce([web('recreate', 'old')]);
    const before = await admin.get(web('recreate'));
    await configure([web('recreate', 'new')]);
    expect((await objectReports(config, before, 'Immutable')).message).toContain('recreate');
    await survive(before);

    await enforce([template(web('recreate', 'new'), { recreate: true })]);
    expect((await admin.get(before)).spec.selector.matchLabels).toEqual({ app: 'new' });
    await eventually(async () => expect(await eventsOf(config, 'Recreated')).toHaveLength(1));
  });

  test('never costs the object when its replacement is invalid', async () => {
    const { enforce, configure, config } = await scenario('invalid');
    await enforce([web('invalid', 'old')]);
    const before = await admin.get(web('invalid'));
    await configure([template(web('invalid', 'new', { imagePullPolicy: 'Sometimes' }), { recreate: true })]);
    expect((await objectReports(config, before, 'Invalid')).message).toContain('Sometimes');
    await survive(before);
  });

  test('replaces a role binding unasked, if the new one is valid', async () => {
    const { enforce, configure, config } = await scenario('rebound');
    await enforce([binding('rebound/team', 'view', 'ann')]);
    await enforce([binding('rebound/team', 'edit', 'ann')]);
    const replaced = await admin.get(binding('rebound/team'));
    expect(replaced.roleRef.name).toBe('edit');

    await configure([binding('rebound/team', 'admin', '')]);
    await objectReports(config, replaced, 'Invalid');
    await survive(replaced);
  });

  test("keeps other people's keys when someone else made the object immutable", async () => {
    const { enforce } = await scenario('frozen');
    const before = await admin.create(secret('frozen/login', { ours: 'old', theirs: 'kept' }, { immutable: true }));
    await enforce([secret('frozen/login', { ours: 'new' })]);
    expect((await admin.get(before)).data).toEqual({ ours: btoa('new'), theirs: btoa('kept') });
  });

  test('never replaces a volume claim', async () => {
    const { enforce, configure, config } = await scenario('claim');
    const claim = (storageClassName) =>
      manifest('v1', 'PersistentVolumeClaim', 'claim/data', {
        spec: { storageClassName, accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
      });
    await enforce([claim('slow')]);
    const before = await admin.get(claim());
    await configure([template(claim('fast'), { recreate: true })]);
    await objectReports(config, before, 'Immutable');
    await survive(before);
  });
});

describe.concurrent('serviceAccount', () => {
  const grant = (name, rules) => {
    const [account, rights] = [serviceAccount(`${name}/deployer`), role(`${name}/deployer`, rules)];
    return admin.applyAll(account, rights, binding(`${name}/deployer`, rights, account));
  };
  const rule = (resource, verbs) => ({ apiGroups: [''], resources: [resource], verbs });
  const as = (name) => ({ serviceAccount: { namespace: name, name: 'deployer' } });

  test('limits writes and deletes to what the account may do, until it is granted more', async () => {
    const { configure, config, select, writes } = await scenario('limited');
    const [allowed, denied] = [configMap('limited/allowed'), secret('limited/denied')];
    await grant('limited', [rule('configmaps', ['get', 'create', 'patch'])]);
    await configure([allowed, denied], as('limited'));
    expect((await objectReports(config, denied, 'Forbidden')).message).toMatch(/deployer.*secrets|secrets.*deployer/s);
    await objectReports(config, allowed, 'InSync');
    expect(await admin.find(denied)).toBeUndefined();

    await select(false);
    expect((await objectReports(config, allowed, 'Forbidden')).message).toContain('delete');
    await grant('limited', [rule('configmaps', ['get', 'create', 'patch', 'delete'])]);
    await gone(allowed);
    const accounts = new Set(writes().map(({ impersonated }) => impersonated));
    expect(accounts).toEqual(new Set(['system:serviceaccount:limited:deployer']));
  });

  test('limits lookups, also when another config has the same one cached', async () => {
    const { enforce } = await scenario('reader');
    const copy = (name) =>
      configMap(`reader/${name}`, { key: '{{ (lookup "v1" "Secret" "reader" "vault").data.key }}' });
    await admin.apply(secret('reader/vault', { key: 'hidden' }));
    await grant('reader', [rule('configmaps', ['*'])]);
    await enforce([copy('trusted')]);
    const limited = await admin.apply(
      namespaceConfig('reader-2', { scenario: 'reader' }, [copy('limited')], as('reader')),
    );
    expect((await reports(limited, 'RenderFailed')).message).toMatch(/secrets/);
    expect(await admin.find(copy('limited'))).toBeUndefined();

    await grant('reader', [rule('configmaps', ['*']), rule('secrets', ['get', 'list', 'watch'])]);
    await holds(copy('limited'), 'data.key', btoa('hidden'));
  });
});

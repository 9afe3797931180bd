import { describe, expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';
import {
  binding,
  configMap,
  deployment,
  manifest,
  namespace,
  networkPolicy,
  role,
  secret,
  serviceAccount,
  template,
  withMetadata,
} from '../../support/manifests.ts';
import { MANAGED, RECORD, scenariosOn } from '../../support/scenario.ts';

const cluster = await useCluster({ controllers: [], userApi: false });
const { admin, present, reports, eventsOf } = cluster;
const { scenario, matches, holds } = scenariosOn(cluster);
await cluster.startOperator();

describe.concurrent('drift', () => {
  test('an edit is undone and raises an Event; fields that others add stay', async () => {
    const { enforce, config, staysAtRest } = await scenario('edit');
    const settings = configMap('edit/settings', { level: 'high', owner: 'ops' });
    await enforce([settings]);
    await admin.patch(settings, { data: { level: 'low', owner: null, extra: 'mine' } }, { fieldManager: 'meddler' });
    await holds(settings, 'data', { level: 'high', owner: 'ops', extra: 'mine' });
    await eventually(async () => {
      const [{ message }] = await eventsOf(config, 'Repaired');
      for (const part of ['ConfigMap', 'settings', '.data.level', 'meddler']) expect(message).toContain(part);
    });
    await staysAtRest();
  });

  test("an edit made under the operator's own field manager name is undone", async () => {
    const { enforce } = await scenario('posing');
    const settings = configMap('posing/settings', { level: 'high' });
    await enforce([settings]);
    const { labels, annotations } = (await admin.get(settings)).metadata;
    await admin.apply(withMetadata({ ...settings, data: { level: 'low' } }, { labels, annotations }), 'nco');
    await holds(settings, 'data', { level: 'high' });
  });

  test('a deleted object comes back, under its exact name', async () => {
    const { enforce } = await scenario('deleted');
    const reader = role('deleted/My:Reader', [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }]);
    await enforce([reader]);
    await admin.delete(reader);
    expect((await present(reader)).rules).toEqual(reader.rules);
  });

  test('stripping the markers hides neither an edit nor a deletion', async () => {
    const { enforce } = await scenario('stripped');
    const settings = configMap('stripped/settings', { level: 'high' });
    const strip = { metadata: { labels: null, annotations: null } };
    await enforce([settings]);
    await admin.patch(settings, { ...strip, data: { level: 'low' } });
    await matches(settings, {
      metadata: { labels: { [MANAGED]: 'true' }, annotations: { [RECORD]: expect.any(String) } },
      data: { level: 'high' },
    });
    await admin.patch(settings, strip);
    await admin.delete(settings);
    await holds(settings, 'data', { level: 'high' });
  });

  test('a declared list holds its items and no others', async () => {
    const { enforce } = await scenario('lists');
    const viewers = binding('lists/viewers', 'view', 'ann');
    await enforce([viewers]);
    await admin.patch(viewers, [{ op: 'add', path: '/subjects/-', value: { kind: 'User', name: 'eve' } }]);
    await holds(viewers, 'subjects', viewers.subjects);
  });

  test('a field dropped from the template goes', async () => {
    const { enforce } = await scenario('dropped');
    await enforce([configMap('dropped/settings', { keep: '1', drop: '2' })]);
    await enforce([configMap('dropped/settings', { keep: '1' })]);
    expect((await admin.get(configMap('dropped/settings'))).data).toEqual({ keep: '1' });
  });

  test('NetworkPolicy "from" and LimitRange "default" arrive intact', async () => {
    const { enforce } = await scenario('intact');
    const ingress = [{ from: [{ namespaceSelector: { matchLabels: { team: 'a' } } }] }];
    const limits = [{ type: 'Container', default: { cpu: '2' }, defaultRequest: { cpu: '1' } }];
    const policy = networkPolicy('intact/allow', { ingress });
    const range = manifest('v1', 'LimitRange', 'intact/limits', { spec: { limits } });
    await enforce([policy, range]);
    expect((await admin.get(policy)).spec.ingress).toEqual(ingress);
    expect((await admin.get(range)).spec.limits).toEqual(limits);
  });

  test('keys named like JavaScript internals are ordinary keys', async () => {
    const { enforce, staysAtRest } = await scenario('keys');
    const data = JSON.parse('{"__proto__":"1","constructor":"2","valueOf":"3","toString":"4"}');
    const settings = configMap('keys/settings', data);
    await enforce([settings]);
    await admin.patch(settings, JSON.parse('{"data":{"__proto__":null,"constructor":null,"valueOf":"x"}}'));
    await eventually(async () =>
      expect(Object.entries((await admin.get(settings)).data).sort()).toEqual(Object.entries(data).sort()),
    );
    await staysAtRest();
  });

  test.for(['Enforce', 'Exact'])("under %s, others' pull secrets stay on a ServiceAccount", async (mode) => {
    const name = `pull-${mode.toLowerCase()}`;
    const { enforce, staysAtRest } = await scenario(name);
    const account = (own) => serviceAccount(`${name}/builder`, { imagePullSecrets: [{ name: own }] });
    const pullSecrets = async () => (await admin.get(account())).imagePullSecrets.map((item) => item.name).sort();
    await enforce([template(account('ours'), { mode })]);

    await admin.patch(account(), { imagePullSecrets: [{ name: 'theirs' }], secrets: [{ name: 'token' }] });
    await eventually(async () => expect(await pullSecrets()).toEqual(['ours', 'theirs']));
    await enforce([template(account('renamed'), { mode })]);
    expect(await pullSecrets()).toEqual(['renamed', 'theirs']);
    expect((await admin.get(account())).secrets).toEqual([{ name: 'token' }]);
    await staysAtRest();
  });
});

describe.concurrent('excluded paths', () => {
  test('are set at creation, and keep their value through repairs and template changes', async () => {
    const { enforce } = await scenario('excluded');
    const excludedPaths = ['.data.seed', '$.data.removed', "data['a.b']", '/data/pointer'];
    const seeded = { seed: '1', removed: '1', 'a.b': '1', pointer: '1' };
    const settings = configMap('excluded/settings', { held: '1', ...seeded });
    await enforce([template(settings, { excludedPaths })]);
    expect((await admin.get(settings)).data).toEqual(settings.data);

    await admin.patch(settings, { data: { held: 'x', seed: 'x', removed: null, 'a.b': 'x' } });
    await holds(settings, 'data', { held: '1', seed: 'x', 'a.b': 'x', pointer: '1' });
    await enforce([template({ ...settings, data: { held: '2', seed: '2', removed: '2' } }, { excludedPaths })]);
    expect((await admin.get(settings)).data).toEqual({ held: '2', seed: 'x', 'a.b': 'x', pointer: '1' });
  });

  test('reach into list items', async () => {
    const { enforce } = await scenario('items');
    const web = (value) => deployment('items/web', {}, { env: [{ name: 'MODE', value }] });
    const excludedPaths = ['.spec.template.spec.containers[*].image'];
    await enforce([template(web('a'), { excludedPaths })]);
    await admin.patch(web(), [{ op: 'replace', path: '/spec/template/spec/containers/0/image', value: 'web:2' }]);
    await enforce([template(web('b'), { excludedPaths })]);
    const { containers } = (await admin.get(web())).spec.template.spec;
    expect(containers).toMatchObject([{ image: 'web:2', env: [{ value: 'b' }] }]);
  });

  test('under .stringData cover .data', async () => {
    const { enforce } = await scenario('password');
    const login = secret('password/login', { user: 'app', password: 'initial' });
    await enforce([template(login, { excludedPaths: ['.stringData.password'] })]);
    await admin.patch(login, { stringData: { user: 'root', password: 'rotated' } });
    await holds(login, 'data', { user: btoa('app'), password: btoa('rotated') });
  });

  test('make the config invalid when malformed', async () => {
    const { configure, config, writes } = await scenario('malformed');
    await configure([template(configMap('malformed/settings'), { excludedPaths: ['.data[oops'] })]);
    expect((await reports(config, 'InvalidConfig')).message).toContain('.data[oops');
    expect(writes()).toEqual([]);
  });
});

describe.concurrent.for(['labels', 'annotations'])('%s', (field) => {
  const marked = (name, values, level = 'high') =>
    withMetadata(configMap(`${name}/settings`, { level }), { [field]: values });
  const valuesOf = async (object) => {
    const { [MANAGED]: _label, [RECORD]: _record, ...values } = (await admin.get(object)).metadata[field];
    return values;
  };

  test("follow the template's changes, and keep other people's edits", async () => {
    const { enforce } = await scenario(field);
    const object = marked(field, { altered: '1', dropped: '1', edited: '1', erased: '1' });
    await enforce([object]);
    const edits = { edited: 'x', erased: null, foreign: 'x' };
    await admin.patch(object, { metadata: { [field]: edits }, data: { level: 'low' } });
    await holds(object, 'data.level', 'high');
    expect(await valuesOf(object)).toEqual({ altered: '1', dropped: '1', edited: 'x', foreign: 'x' });

    await enforce([marked(field, { altered: '2', added: '2', edited: '1', erased: '1' })]);
    expect(await valuesOf(object)).toEqual({ altered: '2', added: '2', edited: 'x', foreign: 'x' });
  });

  test('are frozen when excluded by name, but for a longer enforced path', async () => {
    const name = `frozen-${field}`;
    const { enforce } = await scenario(name);
    const paths = { excludedPaths: [`.metadata.${field}`], enforcedPaths: [`.metadata.${field}.held`] };
    await enforce([template(marked(name, { frozen: '1', kept: '1', held: '1' }), paths)]);
    await enforce([template(marked(name, { frozen: '2', added: '2', held: '2' }), paths)]);
    expect(await valuesOf(marked(name))).toEqual({ frozen: '1', kept: '1', held: '2' });
  });
});

describe.concurrent('enforcedPaths', () => {
  test("hold a Pod Security label against edits, while other people's labels stay", async () => {
    const { enforce } = await scenario('security');
    const level = 'pod-security.kubernetes.io/enforce';
    const guarded = namespace('security-guarded', { [level]: 'restricted', soft: '1' });
    const paths = { enforcedPaths: ['.metadata.labels'], excludedPaths: ['.metadata.labels.soft'] };
    await enforce([template(guarded, paths)]);
    for (const value of ['privileged', null]) {
      await admin.patch(guarded, { metadata: { labels: { [level]: value, theirs: 'x', soft: 'x' } } });
      await matches(guarded, { metadata: { labels: { [level]: 'restricted', theirs: 'x', soft: 'x' } } });
    }
  });

  test('hold .spec.replicas', async () => {
    const { enforce } = await scenario('replicas');
    const web = deployment('replicas/web', { replicas: 3 });
    await enforce([template(web, { enforcedPaths: ['.spec.replicas'] })]);
    await admin.patch(web, { spec: { replicas: 7 } }, { subresource: 'scale' });
    await holds(web, 'spec.replicas', 3);
  });
});

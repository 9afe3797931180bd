import { describe, expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { nco } from '../../support/command.ts';
import { consistently, eventually } from '../../support/eventually.ts';
import {
  configMap,
  crd,
  deployment,
  manifest,
  namespace,
  namespaceConfig,
  objectConfig,
  parseManifests,
  secret,
  template,
  withMetadata,
} from '../../support/manifests.ts';
import { snippet } from '../../support/manual.ts';
import { startMutatingWebhook } from '../../support/mutating-webhook.ts';
import { MANAGED, scenariosOn } from '../../support/scenario.ts';

const cluster = await useCluster({ userApi: false, controllers: [] });
const { admin, audit, ready, reports, objectReports, present, gone } = cluster;
const { scenario, holds, matches, survive, released } = scenariosOn(cluster);
let operator = await cluster.startOperator();

const PAGE = 'docs/guides/other-tools.md';
const IMAGE = 'spec.template.spec.containers.0.image';
const base64 = (text) => Buffer.from(text).toString('base64');
const service = (path, spec = {}) => manifest('v1', 'Service', path, { spec: { ports: [{ port: 80 }], ...spec } });

function job(path, image, fields = {}) {
  const spec = { restartPolicy: 'Never', containers: [{ name: 'task', image }], ...fields };
  return manifest('batch/v1', 'Job', path, { spec: { template: { spec } } });
}

/** Gives the function that removes it. The webhook is in force by then. */
async function webhook(name, resources, mutate) {
  let calls = 0;
  const counted = (object) => {
    calls++;
    return object.metadata.name === 'trial' ? [] : mutate(object);
  };
  const stop = await startMutatingWebhook(cluster, { namespace: name, resources, mutate: counted });
  const trial = `/apis/apps/v1/namespaces/${name}/deployments?dryRun=All`;
  await eventually(async () => (await admin.request('POST', trial, deployment(`${name}/trial`))) && calls > 0);
  return stop;
}

function mirror(object) {
  const { image } = object.spec.template.spec.containers[0];
  const path = '/spec/template/spec/containers/0/image';
  return image.startsWith('mirror/') ? [] : [{ op: 'replace', path, value: `mirror/${image}` }];
}

describe('across a restart', () => {
  test('what a webhook only rewrites stays and is in sync, and what the server ignores is reported', async (context) => {
    const [created, updated, ignored] = await Promise.all(['created', 'updated', 'ignored'].map(scenario));
    const isNew = ({ metadata }) => !metadata.resourceVersion;
    const pin = [{ op: 'add', path: '/spec/minReadySeconds', value: 1 }];
    const stops = await Promise.all([
      webhook('created', ['jobs', 'deployments'], (object) => (isNew(object) ? mirror(object) : [])),
      webhook('updated', ['jobs', 'deployments'], (object) => (isNew(object) ? [] : mirror(object))),
      webhook('ignored', ['deployments'], (object) => (isNew(object) ? [] : pin)),
    ]);
    for (const stop of stops) context.onTestFinished(stop);
    const [task, app] = [job('created/task', 'task:1'), deployment('created/app')];
    const both = (image, labels, spec = {}) => [
      template(withMetadata(job('created/task', image), { labels }), { recreate: true }),
      deployment('created/app', spec),
      template(job('created/adopted', image), { recreate: true }),
    ];
    await admin.create(job('created/adopted', 'theirs:1'));
    await created.enforce(both('task:1', { edit: '1' }));
    await created.enforce(both('task:2', { edit: '1' }, { minReadySeconds: 1 }));
    const replacement = await holds(task, IMAGE, 'mirror/task:2');
    await holds(app, IMAGE, 'mirror/web:1');
    // The webhook makes every update of this Job fail. The server leaves out the `false`, which looks like drift.
    const frozen = (image) => template(job('updated/task', image, { hostNetwork: false }), { recreate: true });
    const rewritten = [deployment('updated/app', { minReadySeconds: 1 }), frozen('task:2')];
    await updated.enforce([deployment('updated/app'), frozen('task:1')]);
    await updated.enforce(rewritten);
    await holds(job('updated/task', ''), IMAGE, 'task:2');
    await holds(deployment('updated/app'), IMAGE, 'mirror/web:1');
    const stuck = [deployment('ignored/app'), service('ignored/db'), service('ignored/dual')];
    await ignored.enforce([
      deployment('ignored/app', { minReadySeconds: 1 }),
      service('ignored/db', { clusterIP: 'None' }),
      service('ignored/dual', { ipFamilyPolicy: 'PreferDualStack' }),
    ]);
    const edited = [
      deployment('ignored/app', { minReadySeconds: 5 }),
      service('ignored/db'),
      service('ignored/dual', { selector: { a: 'b' } }),
    ];
    await ignored.configure(edited);
    await holds(service('ignored/dual'), 'spec.selector', { a: 'b' });
    for (const object of stuck) await objectReports(ignored.config, object, 'Immutable');

    await operator.stop();
    await created.configure(both('task:2', { edit: '2' }, { minReadySeconds: 2 }));
    await ignored.configure(edited, { templateEngine: 'Go' });
    await updated.configure(rewritten, { templateEngine: 'Go' });
    const since = audit.mark();
    // Owned by no test, so that it serves the rest of the file.
    operator = await cluster.startOperator({}, {} as never);
    await Promise.all([ready(created.config), ready(updated.config)]);
    await matches(task, { metadata: { uid: replacement.metadata.uid, labels: { edit: '2' } } });
    expect(await holds(app, 'spec.minReadySeconds', 2)).toHaveProperty(IMAGE, 'mirror/web:1');
    const [{ message }] = await Promise.all(stuck.map((object) => objectReports(ignored.config, object, 'Immutable')));
    expect(message).toContain('ignores updates to .spec.minReadySeconds');
    await created.staysAtRest();
    expect([...updated.writes({ since }), ...ignored.writes({ since })]).toEqual([]);
    expect(created.writes({ verb: 'delete', name: 'task' })).toHaveLength(1);
    expect(created.writes({ since, name: 'adopted' })).toEqual([]);
    expect(updated.writes({ verb: 'delete' })).toHaveLength(1);
  });
});

describe.concurrent('Ready means that the object is as its template says', () => {
  test('a Service that is no longer to be headless is recreated', async () => {
    const { enforce, staysAtRest } = await scenario('headless');
    await enforce([template(service('headless/db', { clusterIP: 'None' }), { recreate: true })]);
    await enforce([template(service('headless/db'), { recreate: true })]);
    expect((await admin.get(service('headless/db'))).spec.clusterIP).toMatch(/^\d/);
    await staysAtRest();
  });

  test('a dropped field that the server keeps gets a Service recreated, but a default or an allocation does not', async () => {
    const { enforce, staysAtRest, writes } = await scenario('kept');
    const recreated = (name, spec) => template(service(`kept/${name}`, spec), { recreate: true });
    const pinned = { type: 'NodePort', ipFamilyPolicy: 'SingleStack', ports: [{ port: 80, nodePort: 30_088 }] };
    await enforce([recreated('dual', { ipFamilyPolicy: 'PreferDualStack' }), recreated('pinned', pinned)]);
    await enforce([recreated('dual', {}), recreated('pinned', { type: 'NodePort' })]);
    expect((await admin.get(service('kept/dual'))).spec.ipFamilyPolicy).toBe('SingleStack');
    await staysAtRest();
    expect(writes({ verb: 'delete' }).map(({ name }) => name)).toEqual(['dual']);
  });

  test('under Exact, a default goes with the field that it was derived from', async () => {
    const { enforce, staysAtRest } = await scenario('derived');
    const policy = (spec) =>
      manifest('networking.k8s.io/v1', 'NetworkPolicy', 'derived/a', { spec: { podSelector: {}, ...spec } });
    await enforce([template(policy({ egress: [{}] }), { mode: 'Exact' })]);
    await admin.patch(policy({}), { spec: { egress: [{ ports: [{ port: 80 }] }] } });
    await holds(policy({}), 'spec.egress', [{}]);
    await enforce([template(policy({}), { mode: 'Exact' })]);
    expect((await admin.get(policy({}))).spec.policyTypes).toEqual(['Ingress']);
    await staysAtRest();
  });

  test('a declared field that the server drops is reported', async ({ onTestFinished }) => {
    const { configure, enforce, staysAtRest } = await scenario('dropped');
    const drop = ({ spec }) => (spec.minReadySeconds ? [{ op: 'remove', path: '/spec/minReadySeconds' }] : []);
    onTestFinished(await webhook('dropped', ['deployments'], drop));
    const [early, late] = ['early', 'late'].map((name) => deployment(`dropped/${name}`, { minReadySeconds: 1 }));
    await enforce([deployment('dropped/late')]);
    const config = await configure([early, late]);
    for (const object of [early, late])
      expect((await objectReports(config, object, 'Ignored')).message).toContain('.spec.minReadySeconds');
    await staysAtRest();
    await enforce([deployment('dropped/early'), deployment('dropped/late')]);
  });

  test('a custom resource goes back to an empty spec, under Exact and by an edit', async () => {
    const { enforce, staysAtRest } = await scenario('emptied');
    const spec = { type: 'object', properties: { allow: { type: 'string' } } };
    await admin.applyAll(crd('emptied.example.com', 'Rule', { type: 'object', properties: { spec } }));
    const rule = (name, fields = {}) => manifest('emptied.example.com/v1', 'Rule', `emptied/${name}`, { spec: fields });
    const exact = template(rule('exact'), { mode: 'Exact' });
    await enforce([exact, rule('posted', { allow: 'all' }), rule('applied', { allow: 'some' })]);
    await enforce([exact, rule('posted'), rule('applied', { allow: 'all' })]);
    await enforce([exact, rule('posted'), rule('applied')]);
    await admin.patch(rule('exact'), { spec: { allow: 'all' } });
    for (const name of ['exact', 'posted', 'applied']) await holds(rule(name), 'spec', {});
    await staysAtRest();
  });

  test("ownerReferences follow the template, and other people's stay", async () => {
    const { enforce, staysAtRest } = await scenario('owned');
    const [first, second, theirs] = await Promise.all(
      ['first', 'second', 'theirs'].map(async (name) => {
        const { uid } = (await admin.create(configMap(`owned/${name}`))).metadata;
        return { apiVersion: 'v1', kind: 'ConfigMap', name, uid };
      }),
    );
    const owned = (name, ...owners) =>
      configMap(`owned/${name}`, { a: 'b' }, { metadata: { ownerReferences: owners.length ? owners : undefined } });
    const ownersOf = async (name) =>
      ((await admin.get(owned(name))).metadata.ownerReferences ?? []).map((owner) => owner.name).sort();
    await enforce([owned('gains'), owned('loses', first)]);
    await enforce([owned('gains', first), owned('loses')]);
    expect([await ownersOf('gains'), await ownersOf('loses')]).toEqual([['first'], []]);
    await admin.patch(owned('gains'), [{ op: 'add', path: '/metadata/ownerReferences/-', value: theirs }]);
    await enforce([owned('gains', second), owned('loses')]);
    expect(await ownersOf('gains')).toEqual(['second', 'theirs']);
    await enforce([owned('gains'), owned('loses')]);
    expect(await ownersOf('gains')).toEqual(['theirs']);
    await staysAtRest();
  });

  test('a Pod under Exact may be scheduled', async () => {
    const { enforce, config, staysAtRest } = await scenario('scheduled');
    await admin.create(manifest('v1', 'ServiceAccount', 'scheduled/default'));
    const pod = manifest('v1', 'Pod', 'scheduled/a', { spec: { containers: [{ name: 'a', image: 'a:1' }] } });
    await enforce([template(pod, { mode: 'Exact', recreate: true })]);
    const before = await admin.get(pod);
    const binding = manifest('v1', 'Binding', 'scheduled/a', { target: { kind: 'Node', name: 'node' } });
    await admin.request('POST', '/api/v1/namespaces/scheduled/pods/a/binding', binding);
    await Promise.all([survive(before), staysAtRest()]);
    await ready(config);
  });

  test('a config whose only source is in a system namespace says so', async () => {
    await admin.create(secret('default/lonely', {}, { metadata: { labels: { lonely: 'yes' } } }));
    const source = { apiVersion: 'v1', kind: 'Secret' };
    const config = await admin.create(objectConfig('lonely', { lonely: 'yes' }, [], { source }));
    await eventually(async () =>
      expect((await reports(config, 'Reconciled')).message).toMatch(/default\/lonely matches.*ALLOW_SYSTEM_NAMESPACES/),
    );
  });
});

describe.concurrent('a CRD changes under a running operator', () => {
  test('a template moves to a version with a new default, and the old version is dropped', async () => {
    const { enforce, select, staysAtRest } = await scenario('versions');
    const version = (name, storage, properties) => {
      const spec = {
        type: 'object',
        properties: { size: { type: 'integer' }, old: { type: 'string' }, ...properties },
      };
      return { name, served: true, storage, schema: { openAPIV3Schema: { type: 'object', properties: { spec } } } };
    };
    const definition = crd('versions.example.com', 'Box');
    const define = (...versions) => admin.applyAll({ ...definition, spec: { ...definition.spec, versions } });
    const box = (name, spec?) => manifest(`versions.example.com/${name}`, 'Box', 'versions/a', { spec });
    const v2 = version('v2', true, { tier: { type: 'string', default: 'basic' } });
    await define(version('v1', true, {}));
    await enforce([box('v1', { size: 1, old: 'x' })]);
    await admin.patch(box('v1'), { metadata: { labels: { by: 'tenant' } } });
    await define(version('v1', false, {}), v2);
    await eventually(() => admin.get(box('v2')));
    await enforce([box('v2', { size: 2, old: 'x' })]);
    await enforce([box('v2', { size: 3 })]);
    await holds(box('v2'), 'spec', { size: 3, tier: 'basic' });

    await define({ ...version('v1', false, {}), served: false }, v2);
    await admin.patch(box('v2'), { spec: { size: 9 } });
    await holds(box('v2'), 'spec.size', 3);
    await staysAtRest();
    await select(false);
    await gone(box('v2'));
  });

  test.for([
    ['narrowed', 'Cluster', 'Namespaced', 'a', 'narrowed/a'],
    ['widened', 'Namespaced', 'Cluster', 'widened/a', 'a'],
    ['unedited', 'Namespaced', 'Cluster', 'unedited/a', 'unedited/a'],
  ])('a CRD is replaced by one of another scope: %s', async ([name, from, to, before, after]) => {
    const { enforce, select } = await scenario(name);
    const definition = crd(`${name}.example.com`, 'Box');
    const define = (scope) => admin.apply({ ...definition, spec: { ...definition.spec, scope } });
    const box = (path) => manifest(`${name}.example.com/v1`, 'Box', path, { spec: { size: 1 } });
    const stored = () => admin.request('GET', `/apis/${name}.example.com/v1/boxs`).then(({ items }) => items);
    await define(from);
    await enforce([box(before)]);
    await admin.delete(definition);
    await gone(definition);
    await define(to);
    await enforce([box(after)]);
    await eventually(async () => expect(await stored()).toHaveLength(1));
    await select(false);
    await eventually(async () => expect(await stored()).toEqual([]));
  });
});

describe.concurrent('nothing loops', () => {
  const self = (name) => `(lookup "v1" "ConfigMap" "${name}" "a")`;
  const counter = (name, fields = {}) =>
    configMap(`${name}/a`, { count: `{{ ${self(name)} | dig "data" "count" "0" | atoi | add1 }}` }, fields);
  const unique = (name) => `{{ ${self(name)} | dig "metadata" "uid" "none" }}`;

  test.for([
    ['flapping', `{{ if not ${self('flapping')} }}\n${template(configMap('flapping/a')).objectTemplate}{{ end }}`],
    ['counting', counter('counting')],
    [
      'replacing',
      template(configMap('replacing/a', { was: unique('replacing') }, { immutable: true }), { recreate: true }),
    ],
  ])('a template that feeds on its own object is slowed, and says why: %s', async ([name, looping]) => {
    const { configure, enforce, writes } = await scenario(name);
    const { message } = await reports(await configure([looping]), 'Contested');
    expect(message).toContain('looks up the object itself');
    const since = audit.mark();
    await consistently(() => expect(writes({ since }).length).toBeLessThan(20), 3000);
    await enforce([configMap(`${name}/b`)]);
  });

  test('a template keeps a value by looking up an object that it made, and still follows edits', async () => {
    const { enforce, staysAtRest } = await scenario('keeping');
    const keeping = (other) =>
      configMap('keeping/a', { kept: `{{ ${self('keeping')} | dig "data" "kept" "first" }}`, other });
    await enforce([keeping('1')]);
    await admin.patch(keeping(''), { data: { kept: 'second' } });
    await enforce([keeping('2')]);
    await holds(keeping(''), 'data', { kept: 'second', other: '2' });
    await staysAtRest();
  });

  test('an adopted object that its template then looks up is let go, and never deleted', async () => {
    const { enforce, select } = await scenario('adopted');
    const original = await admin.create(configMap('adopted/a', { key: 'one' }));
    const policy = { deletionPolicy: 'Delete' };
    await enforce([template(configMap('adopted/a', { key: 'one' }), policy)]);
    await enforce([template(configMap('adopted/a', { key: `{{ ${self('adopted')}.data.key }}` }), policy)]);
    await released(original);
    await select(false);
    await survive(original);
  });
});

describe.concurrent('the examples for users of other tools', () => {
  test('a copy leaves its original alone, also when that namespace is selected', async () => {
    const [config] = parseManifests(snippet(PAGE, 'wildcard-certificate'));
    const [original, copy] = [secret('certificates/wildcard', { key: '0' }), secret('shop/wildcard')];
    await admin.applyAll(...['certificates', 'shop'].map((name) => namespace(name, { ingress: 'public' })), original);
    await objectReports(await admin.create(config), original, 'Original');
    for (let i = 1; i <= 10; i++) await admin.patch(original, { stringData: { key: `${i}` } });
    await holds(copy, 'data.key', base64('10'));
    await ready(config);
    expect((await admin.get(original)).metadata.labels?.[MANAGED]).toBeUndefined();
    await admin.patch(copy, { stringData: { added: 'x' } });
    await holds(copy, 'data', { key: base64('10') });

    await admin.delete(original);
    await reports(config, 'RenderFailed');
    await present(copy);
    expect(audit.writes({ user: 'operator', namespace: 'certificates' })).toEqual([]);
  });

  test('new namespaces only', async () => {
    const [recipe] = parseManifests(snippet(PAGE, 'new-namespaces-only'));
    const labels = recipe.spec.labelSelector.matchLabels;
    const policy = (name) => manifest('networking.k8s.io/v1', 'NetworkPolicy', `${name}/deny-ingress`);
    const cutOff = Date.parse((await admin.create(namespace('older', labels))).metadata.creationTimestamp) + 1000;
    const time = new Date(cutOff).toISOString().replace('.000', '');
    const config = await admin.create(JSON.parse(JSON.stringify(recipe).replace('2025-06-01T00:00:00Z', time)));
    await eventually(() => Date.now() > cutOff);
    await admin.create(namespace('newer', labels));
    await present(policy('newer'));
    await ready(config);
    expect(await admin.find(policy('older'))).toBeUndefined();
  });
});

describe.concurrent('offline', () => {
  test('a lookup finds a Namespace by the label that the server gives it', async () => {
    const found = '{{ len (lookupAll "v1" "Namespace" "" "kubernetes.io/metadata.name=a") }}';
    const config = namespaceConfig('c', { x: 'y' }, [configMap('a/a', { found })]);
    expect((await nco(['render'], namespace('a', { x: 'y' }), config)).stdout).toMatch(/found: ["']1["']/);
  });

  test('hints lead to the fix', async () => {
    const config = namespaceConfig('c', { x: 'y' }, [configMap('a/a', { first: '{{ .Finalizers[0] }}' })]);
    expect((await nco(['render'], namespace('a'), config)).stderr).toContain("read a list's item with index");
    expect((await nco(['render'], { ...config, namespace: 'a' })).stderr).toContain(
      'unknown field namespace; remove it',
    );
  });
});

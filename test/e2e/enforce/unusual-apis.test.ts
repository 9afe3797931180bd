import { afterAll, describe, expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { nco } from '../../support/command.ts';
import { consistently, eventually } from '../../support/eventually.ts';
import { FaultProxy, listsOf, watchesOf } from '../../support/fault-proxy.ts';
import {
  binding,
  configMap,
  crd,
  group,
  groupConfig,
  manifest,
  namespace,
  namespaceConfig,
  objectConfig,
} from '../../support/manifests.ts';
import { scenariosOn } from '../../support/scenario.ts';
import { conditionOf } from '../../support/waits.ts';

const cluster = await useCluster({ controllers: [] });
const { admin, ready, statusOf, reports, present, gone } = cluster;
const { scenario, holds, released } = scenariosOn(cluster);
const proxy = await FaultProxy.start(cluster);
afterAll(() => proxy.close());

// OpenShift serves kinds that lack some verbs. These CRDs are made to look and answer like them.
const LACKING = {
  Unwatched: ['watch'],
  Unpatched: ['patch'],
  Legacy: ['watch', 'patch'],
  Unlisted: ['list', 'watch'],
  Review: ['get', 'list', 'watch', 'update', 'patch', 'delete', 'deletecollection'],
  Template: [],
};
const REQUESTS = {
  get: (plural) => new RegExp(`^GET [^?]*/${plural}/`),
  list: listsOf,
  watch: watchesOf,
  update: (plural) => new RegExp(`^PUT [^?]*/${plural}/`),
  patch: (plural) => new RegExp(`^PATCH [^?]*/${plural}/`),
  delete: (plural) => new RegExp(`^DELETE [^?]*/${plural}/`),
  deletecollection: (plural) => new RegExp(`^DELETE [^?]*/${plural}($|\\?)`),
};
const definitions = Object.keys(LACKING).map((kind) => crd('example.com', kind));
// These stand in for OpenShift's views of RBAC bindings and Namespaces. Nothing keeps them in step with those.
const views = [crd('authorization.openshift.io', 'RoleBinding'), crd('project.openshift.io', 'Project')];
views[1].spec.scope = 'Cluster';
definitions.find(({ spec }) => spec.names.kind === 'Unlisted').spec.scope = 'Cluster';
await admin.applyAll(...definitions, ...views);
// An aggregated API has no CRDs.
proxy.inject(/^GET [^?]*\/customresourcedefinitions\/\w+\.example\.com/, {
  code: 404,
  details: { kind: 'customresourcedefinitions' },
});
for (const [kind, verbs] of Object.entries(LACKING))
  for (const verb of verbs) proxy.inject(REQUESTS[verb](`${kind.toLowerCase()}s`), { code: 405 });
proxy.editDiscovery('example.com/v1', (resources) => [
  { name: 'processedtemplates', singularName: '', kind: 'Template', namespaced: true, verbs: ['create'] },
  ...resources.map((each) => ({ ...each, verbs: each.verbs.filter((verb) => !LACKING[each.kind].includes(verb)) })),
]);
await cluster.startOperator({ server: proxy.server });

const custom = (kind, path, size = 1) => manifest('example.com/v1', kind, path, { spec: { size } });

describe.concurrent('a kind', () => {
  test.for([
    { kind: 'Unwatched', that: 'cannot be watched' },
    { kind: 'Unpatched', that: 'cannot be applied' },
    { kind: 'Legacy', that: 'can be neither watched nor applied' },
    { kind: 'Template', that: 'discovery lists twice' },
  ])('that $that is created, updated, repaired and pruned', async ({ kind }) => {
    const name = kind.toLowerCase();
    const object = (size) => custom(kind, `${name}/one`, size);
    const { config, enforce } = await scenario(name);
    await enforce([object(1)]);
    const { metadata } = await holds(object(), 'spec.size', 1);
    await enforce([object(2)]);
    await holds(object(), 'spec.size', 2);
    await admin.patch(object(), { spec: { size: 3 } });
    expect((await holds(object(), 'spec.size', 2)).metadata.uid).toBe(metadata.uid);
    await admin.delete(config);
    await gone(config);
    expect(await admin.find(object())).toBeUndefined();
  });

  test.for([
    { kind: 'Unlisted', that: 'cannot be listed', home: '' },
    { kind: 'Template', that: 'discovery lists twice', home: 'finds-template' },
  ])('that $that is looked up by name', async ({ kind, home }) => {
    const name = `finds-${kind.toLowerCase()}`;
    const { enforce } = await scenario(name);
    await admin.create(custom(kind, home ? `${home}/one` : 'one', 7));
    const size = `{{ (lookup "example.com/v1" "${kind}" "${home}" "one").spec.size }}`;
    await enforce([configMap(`${name}/copy`, { size })]);
    await holds(configMap(`${name}/copy`), 'data.size', '7');
  });

  test('whose apply answers 404 is created without one, and is updated once it works', async () => {
    const { enforce, configure } = await scenario('uncreated');
    const object = (size) => custom('Template', 'uncreated/one', size);
    const applies = /^PATCH [^?]*\/uncreated\/templates\/one/;
    const refusal = proxy.inject(applies, { code: 404, details: { kind: 'templates', name: 'one' } });
    await enforce([object(5)]);
    const { metadata } = await holds(object(), 'spec.size', 5);
    expect(refusal.hits).toEqual([]);

    await configure([object(6)]);
    await eventually(() => refusal.hits.length > 0);
    refusal.lift();
    expect((await holds(object(), 'spec.size', 6)).metadata.uid).toBe(metadata.uid);
  });

  test("of OpenShift's own for a binding is managed as the RBAC binding that it is", async () => {
    const { enforce, select } = await scenario('legacy-binding');
    const fields = { roleRef: { name: 'view' }, groupNames: ['team'] };
    await enforce([manifest('authorization.openshift.io/v1', 'RoleBinding', 'legacy-binding/team', fields)]);
    const made = await admin.get(binding('legacy-binding/team'));
    expect(made).toMatchObject({ roleRef: { kind: 'ClusterRole' }, subjects: [{ kind: 'Group', name: 'team' }] });
    await select(false);
    await gone(made);
  });

  test.for([
    ['image.openshift.io/v1', 'ImageStreamTag'],
    ['user.openshift.io/v1', 'UserIdentityMapping'],
  ])('of %s that holds no markers, %s, is refused', async ([apiVersion, kind]) => {
    const name = kind.toLowerCase();
    const { configure } = await scenario(name);
    await reports(await configure([manifest(apiVersion, kind, `${name}/a:b`)]), 'Refused');
  });

  test('that cannot be managed is refused, and keeps no config from recovering or from going', async () => {
    const [corrected, deleted] = [await scenario('corrected'), await scenario('deleted')];
    await reports(await corrected.configure([custom('Review', 'corrected/one')]), 'Refused');
    await reports(await deleted.configure([custom('Review', 'deleted/one')]), 'Refused');
    await corrected.enforce([configMap('corrected/one')]);
    await admin.delete(deleted.config);
    await gone(deleted.config);
  });
});

describe.concurrent("OpenShift's view of an object", () => {
  const project = (name, labels) => manifest('project.openshift.io/v1', 'Project', name, { metadata: { labels } });
  const selecting = (name, { apiVersion, kind }, templates) =>
    objectConfig(name, { view: name }, templates, { source: { apiVersion, kind } });

  test('selects Namespaces for a config of Projects, also offline', async () => {
    const config = selecting('projects', project('any'), [configMap('{{ .Name }}/note')]);
    await admin.applyAll(namespace('viewed', { view: 'projects' }), config);
    await present(configMap('viewed/note'));
    await admin.patch(namespace('viewed'), { metadata: { labels: { view: null } } });
    await gone(configMap('viewed/note'));
    const samples = [project('one', { view: 'projects' }), namespace('two', { view: 'projects' })];
    expect((await nco(['render'], config, ...samples)).stdout).toMatch(/namespace: one.*namespace: two/s);
  });

  test('is not deleted for being deselected, when it renders itself', async () => {
    const fields = { roleRef: { name: 'view' }, groupNames: ['team'] };
    const view = (more) =>
      manifest('authorization.openshift.io/v1', 'RoleBinding', 'itself/team', { ...fields, ...more });
    await admin.applyAll(namespace('itself'), binding('itself/team', 'view', 'ann'));
    await admin.create(view({ metadata: { labels: { view: 'itself' } } }));
    await ready(await admin.apply(selecting('itself', view(), [view()])));
    const stored = await admin.get(binding('itself/team'));
    await admin.patch(view(), { metadata: { labels: { view: null } } });
    await released(stored);
  });

  test('names the object behind it in a command', async () => {
    await (await scenario('paused')).enforce([project('paused-project')]);
    const { stdout } = await nco([
      'pause',
      'project/paused-project',
      '--for=1h',
      `--kubeconfig=${cluster.kubeconfig()}`,
    ]);
    expect(stdout).toContain('NamespaceConfig/paused: Namespace paused-project is paused');
  });
});

test('a new config is not Ready while the watch has yet to bring a source that was there before it', async () => {
  const config = namespaceConfig('early', { early: 'yes' }, [configMap('{{ .Name }}/note')]);
  const resume = proxy.silenceWatches('namespaces');
  await admin.applyAll(namespace('early', { early: 'yes' }), config);
  const first = await eventually(async () => (await statusOf(config)).conditions ?? false).finally(resume);
  expect(conditionOf(first)?.status).toBe('False');
  expect(await ready(config)).toMatchObject({ sources: 1, inSync: 1 });
});

test('a 503 on the sources is Reconciling, not Stalled', async () => {
  const config = groupConfig('teams', { type: 'team' }, [configMap('teams/{{ .Name }}')]);
  await admin.applyAll(namespace('teams'), group('red', { type: 'team' }), config);
  await present(configMap('teams/red'));
  await ready(config);

  const groupApi = /^GET \/apis\/user\.openshift\.io/;
  const outage = proxy.inject(groupApi, { code: 503 });
  proxy.cut(groupApi);
  await reports(config, 'SourceAPIUnavailable');
  await consistently(async () => {
    const { conditions } = await statusOf(config);
    expect(conditionOf(conditions, 'Stalled')?.status).not.toBe('True');
    expect(conditionOf(conditions, 'Reconciling')?.status).toBe('True');
  });
  outage.lift();
  await ready(config);
});

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { consistently, eventually } from '../support/eventually.ts';
import { FaultProxy } from '../support/fault-proxy.ts';
import {
  binding,
  configMap,
  group,
  groupConfig,
  type Manifest,
  manifest,
  namespace,
  namespaceConfig,
  parseManifests,
  readManifests,
  secret,
  serviceAccount,
  user,
  userConfig,
} from '../support/manifests.ts';
import { snippet } from '../support/manual.ts';
import { repoPath } from '../support/repo.ts';
import { scenariosOn } from '../support/scenario.ts';
import { shell } from '../support/shell.ts';
import { endProcess } from '../support/supervisor.ts';
import { conditionOf } from '../support/waits.ts';
import { useOpenShift } from './support/openshift.ts';

const cluster = await useOpenShift();
const { admin, ready, present, gone } = cluster;
const { scenario, holds, survive } = scenariosOn(cluster);
// OpenShift's own kube-apiserver serves this one kind from a CRD. A plain one passes it on to a stub that always fails.
const proxy = await FaultProxy.start(cluster);
afterAll(() => proxy.close());
proxy.inject(/\/rolebindingrestrictions\?/, { code: 404 });
const operator = await cluster.startOperator({ server: proxy.server });

const openShift = (name: string, kind: string, path: string, fields?: object) =>
  manifest(`${name}.openshift.io/v1`, kind, path, fields);
const template = (path: string) =>
  openShift('template', 'Template', path, { message: 'hello', objects: [configMap('starter')] });
const route = (path: string, host?: string) =>
  openShift('route', 'Route', path, { spec: { host, to: { kind: 'Service', name: 'web' } } });
const legacyBinding = (path: string, name: string, role = 'view') =>
  openShift('authorization', path.includes('/') ? 'RoleBinding' : 'ClusterRoleBinding', path, {
    roleRef: { name: role },
    subjects: [{ kind: 'Group', name }],
  });

/** What OpenShift 4.16 and later put into every namespace. */
const furnishingsOf = (home: string) => [
  ...['kube-root-ca.crt', 'openshift-service-ca.crt'].map((name) => configMap(`${home}/${name}`)),
  ...['image-puller', 'image-builder', 'deployer'].map((name) => binding(`${home}/system:${name}s`, `system:${name}`)),
  ...['default', 'builder', 'deployer'].flatMap((name) => [
    serviceAccount(`${home}/${name}`),
    secret(
      `${home}/${name}-dockercfg-x7k2p`,
      { '.dockercfg': '{}' },
      {
        type: 'kubernetes.io/dockercfg',
        metadata: { annotations: { 'openshift.io/internal-registry-auth-token.service-account': name } },
      },
    ),
  ]),
];

/** A User as a first login makes it. Gives the mapping, whose deletion parts the User from its Identity. */
async function logIn(person: Manifest, providerName: string, providerUserName: string, extra?: object) {
  const name = `${providerName}:${providerUserName}`;
  await admin.create(person);
  await admin.create(openShift('user', 'Identity', name, { providerName, providerUserName, extra }));
  const fields = { identity: { name }, user: { name: person.metadata.name } };
  return admin.create(openShift('user', 'UserIdentityMapping', name, fields));
}

describe.concurrent('as sources', () => {
  test("Groups and Users with names from LDAP work with the manual's config and the ready-made sandbox", async () => {
    const [team, person] = ['cn=Payments Team,ou=groups,dc=example,dc=com', 'Ann Lee'];
    await admin.create(group(team, { type: 'devteam' }, [person]));
    await logIn(user(person, { sandbox: 'true' }), 'ldap', 'dWlkPWFubg');
    await admin.create(namespace('shared-tools'));
    const configs = [
      ...parseManifests(snippet('docs/guides/openshift.md', 'team-viewers')),
      ...readManifests(repoPath('templates/user-sandbox.yaml')),
    ];
    for (const config of configs) expect(await ready(await admin.create(config))).toMatchObject({ sources: 1 });
    const bindings = await admin.list('rbac.authorization.k8s.io/v1', 'RoleBinding');
    const subjects = bindings.flatMap(({ subjects = [] }) => subjects.map(({ name }) => name));
    expect(subjects).toEqual(expect.arrayContaining([team, person]));
  });

  test('a User is selected by its Identity, for as long as they are mapped', async () => {
    await admin.create(namespace('identities'));
    const selection = { providerName: 'sso', identityExtraFieldSelector: { matchLabels: { unit: 'sales' } } };
    const mapping = await logIn(user('bob'), 'sso', 'bob', { unit: 'sales' });
    await logIn(user('carol'), 'sso', 'carol', { unit: 'legal' });
    const config = await admin.create(userConfig('sales', undefined, [configMap('identities/{{ .Name }}')], selection));
    expect(await ready(config)).toMatchObject({ sources: 1 });
    const made = await admin.get(configMap('identities/bob'));
    await admin.delete(mapping);
    await gone(made);
  });
});

describe.concurrent('as managed objects', () => {
  test.each([
    ['template', template('template/starter'), { message: 'changed' }, 'message', 'hello'],
    [
      'route',
      route('route/web', 'web.example.com'),
      { spec: { host: 'x.example.com' } },
      'spec.host',
      'web.example.com',
    ],
    ['no-host', route('no-host/web'), { spec: { to: { name: 'other' } } }, 'spec.to.name', 'web'],
    ['legacy', legacyBinding('legacy/team', 'team'), { groupNames: ['team', 'others'] }, 'groupNames', ['team']],
    ['legacy-wide', legacyBinding('legacy-wide', 'team'), { groupNames: ['others'] }, 'groupNames', ['team']],
  ])('%s is made, left at rest, repaired and pruned', async (name, object, edit, path, value) => {
    const { enforce, select } = await scenario(name);
    await enforce([object]);
    const { resourceVersion } = (await admin.get(object)).metadata;
    await consistently(async () => expect((await admin.get(object)).metadata).toMatchObject({ resourceVersion }));
    await admin.patch(object, edit);
    await holds(object, path, value);
    await select(false);
    await gone(object);
  });

  test('a legacy binding follows its template to other subjects and another role', async () => {
    const { enforce } = await scenario('rebound');
    await enforce([legacyBinding('rebound/team', 'first')]);
    await enforce([legacyBinding('rebound/team', 'second')]);
    await holds(binding('rebound/team'), 'subjects', [expect.objectContaining({ name: 'second' })]);
    await enforce([legacyBinding('rebound/team', 'second', 'edit')]);
    await holds(binding('rebound/team'), 'roleRef.name', 'edit');
  });

  test.each([
    [
      'names',
      'RoleBinding',
      { roleRef: { name: 'view' }, userNames: ['ann', 'system:serviceaccount:a:b'], groupNames: ['system:c'] },
    ],
    [
      'local',
      'RoleBinding',
      { roleRef: { name: 'own', namespace: 'local' }, subjects: [{ kind: 'SystemUser', name: 'system:a' }] },
    ],
    [
      'kinded',
      'RoleBinding',
      { roleRef: { name: 'view', kind: 'Role' }, subjects: [{ kind: 'ServiceAccount', name: 'a' }] },
    ],
    [
      'rules',
      'Role',
      {
        rules: [
          { verbs: ['get'], resources: ['pods'] },
          { verbs: ['*'], resources: ['*'] },
        ],
      },
    ],
  ])('the legacy object %s is stored as OpenShift itself would store it', async (name, kind, fields) => {
    const { enforce } = await scenario(name);
    await admin.create(openShift('authorization', kind, `${name}/theirs`, fields));
    await enforce([openShift('authorization', kind, `${name}/ours`, fields)]);
    const stored = await admin.list('rbac.authorization.k8s.io/v1', kind, {
      fieldSelector: `metadata.namespace=${name}`,
    });
    const [ours, theirs] = stored.map(({ metadata, ...content }) => content);
    expect(stored).toHaveLength(2);
    expect(ours).toEqual(theirs);
  });

  test('an adopted legacy binding is deleted on pruning, like any binding', async () => {
    const { enforce, select } = await scenario('adopted');
    const adopted = await admin.create(legacyBinding('adopted/team', 'team'));
    await enforce([legacyBinding('adopted/team', 'team')]);
    await select(false);
    await gone(adopted);
  });

  test('a Project is made, relabelled and pruned as its Namespace', async () => {
    const project = (tier: string) =>
      openShift('project', 'Project', 'made-project', { metadata: { labels: { tier } } });
    const { enforce, select } = await scenario('project');
    await enforce([project('one'), configMap('made-project/inside')]);
    await enforce([project('two'), configMap('made-project/inside')]);
    await holds(project('two'), 'metadata.labels.tier', 'two');
    await select(false);
    await holds(namespace('made-project'), 'metadata.deletionTimestamp', expect.any(String));
  });

  test('a Project that nobody has used counts as empty, and one with a Route in it is retained', async () => {
    const homes = ['unused-project', 'used-project'];
    const { enforce, select, config } = await scenario('offboarded');
    await enforce(
      homes.flatMap((home) => [openShift('project', 'Project', home), legacyBinding(`${home}/team`, 'team')]),
    );
    // OpenShift's controllers do not run here, so the test adds what they would.
    for (const home of homes) await admin.applyAll(...furnishingsOf(home));
    const used = await admin.create(route('used-project/web'));
    await select(false);
    await holds(namespace('unused-project'), 'metadata.deletionTimestamp', expect.any(String));
    expect((await cluster.objectReports(config, namespace('used-project'), 'Retained')).message).toContain('Route');
    await gone(binding('used-project/team'));
    await survive(used);
  });

  test.each([
    [
      'tag',
      openShift('image', 'ImageStreamTag', 'tag/web:1', { tag: { from: { kind: 'DockerImage', name: 'web:1' } } }),
    ],
    ['request', openShift('project', 'ProjectRequest', 'requested')],
    [
      'mapping',
      openShift('user', 'UserIdentityMapping', 'none:x', { identity: { name: 'none:x' }, user: { name: 'x' } }),
    ],
  ])(
    'a %s, which can carry no markers, is refused, and keeps its config neither from recovering nor from going',
    async (name, object) => {
      const { configure, enforce, config } = await scenario(name);
      await cluster.reports(await configure([object]), 'Refused');
      await enforce([configMap(`${name}/instead`)]);
      await cluster.reports(await configure([object]), 'Refused');
      await admin.delete(config);
      await gone(config);
    },
  );
});

describe.concurrent('in lookups', () => {
  const lookingUp = (name: string, { apiVersion, kind, metadata }: Manifest, path: string) =>
    configMap(`${name}/found`, {
      value: `{{ (lookup "${apiVersion}" "${kind}" "${metadata.namespace ?? ''}" "${metadata.name}").${path} }}`,
    });

  test('a Template is found and followed', async () => {
    const { enforce } = await scenario('find-template');
    const found = await admin.create(template('find-template/starter'));
    await enforce([lookingUp('find-template', found, 'message')]);
    await admin.patch(found, { message: 'changed' });
    await holds(configMap('find-template/found'), 'data.value', 'changed');
  });

  test('a UserIdentityMapping is found', async () => {
    const { enforce } = await scenario('find-mapping');
    await enforce([lookingUp('find-mapping', await logIn(user('dave'), 'ldap', 'dave'), 'user.name')]);
    await holds(configMap('find-mapping/found'), 'data.value', 'dave');
  });

  test('a Project is found and followed', async () => {
    const { enforce, source } = await scenario('find-project');
    await admin.patch(source, { metadata: { labels: { tier: 'one' } } });
    await enforce([lookingUp('find-project', openShift('project', 'Project', 'find-project'), 'metadata.labels.tier')]);
    await admin.patch(source, { metadata: { labels: { tier: 'two' } } });
    await holds(configMap('find-project/found'), 'data.value', 'two');
  });
});

test('an outage of the user API stalls nothing and prunes nothing', async () => {
  const config = groupConfig('outage', { test: 'outage' }, [configMap('outage/{{ .Name }}')]);
  await admin.applyAll(namespace('outage'), group('before', { test: 'outage' }), config);
  await ready(config);
  const made = await admin.get(configMap('outage/before'));
  await endProcess(cluster.userApi, 'SIGKILL');
  try {
    await cluster.reports(config, 'SourceAPIUnavailable');
    const { conditions } = await cluster.statusOf(config);
    expect(['Reconciling', 'Stalled'].map((type) => conditionOf(conditions, type)?.status)).toEqual(['True', 'False']);
  } finally {
    await cluster.startUserApi();
  }
  await eventually(() => admin.apply(group('after', { test: 'outage' })));
  await present(configMap('outage/after'));
  await survive(made);
});

test("the role that nco rbac prints is enough for OpenShift's kinds", async () => {
  const objectsFor = (host: string) => [
    route('narrow/web', host),
    template('narrow/starter'),
    legacyBinding('narrow/team', host),
    openShift('project', 'Project', 'narrow-project'),
  ];
  const configFor = (host: string) => namespaceConfig('narrow', { test: 'narrow' }, objectsFor(host));
  const file = join(cluster.directory, 'narrow.json');
  writeFileSync(file, JSON.stringify(configFor('first.example.com')));
  const [role] = parseManifests(await shell(cluster, `node dist/nco.js rbac -f ${file}`));
  // The role is for this config alone, and a Namespace is deleted only when every managed kind can be listed.
  await shell(cluster, 'kubectl delete namespaceconfigs,groupconfigs,userconfigs --all --timeout=2m');
  await operator.stop();
  await admin.applyAll(role, binding('narrow', role, 'alice'), namespace('narrow', { test: 'narrow' }));
  await cluster.startOperator({ user: 'alice' });

  await ready(await admin.apply(configFor('first.example.com')));
  await ready(await admin.apply(configFor('second.example.com')));
  await holds(route('narrow/web'), 'spec.host', 'second.example.com');
  await admin.delete(configFor(''));
  await gone(configFor(''));
  await gone(route('narrow/web'));
});

test('a legacy binding that the first release got stuck on is made, and known under one kind only', async () => {
  const { configure, select } = await scenario('stuck');
  await operator.stop();
  const config = await configure([legacyBinding('stuck/team', 'team')]);
  const managedKinds = [{ apiVersion: 'authorization.openshift.io/v1', kind: 'RoleBinding' }];
  await admin.patch(config, { status: { objects: 1, managedKinds } }, { subresource: 'status' });
  await cluster.startOperator();
  expect((await ready(config)).managedKinds).toMatchObject([{ apiVersion: 'rbac.authorization.k8s.io/v1' }]);
  const made = await admin.get(binding('stuck/team'));
  await survive(made);
  await select(false);
  await gone(made);
});

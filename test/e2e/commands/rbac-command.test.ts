import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { Catalog } from '../../../src/commands/render/catalog.ts';
import { KUBERNETES_KINDS } from '../../../src/commands/render/known-kinds.ts';
import { useCluster } from '../../support/cluster.ts';
import { nco } from '../../support/command.ts';
import { eventually } from '../../support/eventually.ts';
import {
  binding,
  configMap,
  group,
  groupConfig,
  identity,
  namespace,
  namespaceConfig,
  networkPolicy,
  parseManifests,
  readManifests,
  role,
  secret,
  serviceAccount,
  template,
  user,
  userConfig,
  withMetadata,
} from '../../support/manifests.ts';
import { IS_PINNED_RELEASE } from '../../support/releases.ts';
import { repoPath } from '../../support/repo.ts';
import { scenariosOn } from '../../support/scenario.ts';

const cluster = await useCluster({ controllers: [] });
const { admin, audit, ready, reports, objectReports, present, gone } = cluster;
const { matches, holds } = scenariosOn(cluster);

const ON = { managed: 'on' };
const PODS = [{ apiGroups: [''], resources: ['pods'], verbs: ['get', 'delete'] }];
const ACCOUNTS = [
  { apiGroups: [''], resources: ['serviceaccounts'], verbs: ['get', 'list', 'watch', 'create', 'patch', 'delete'] },
];

function printedRole(...configs) {
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: configs });
  return parseManifests(
    execFileSync(process.execPath, [repoPath('dist/nco.js'), 'rbac', '-f', '-'], {
      input,
      encoding: 'utf8',
      stdio: 'pipe',
    }),
  )[0];
}

test('under the printed role, configs converge, repair and prune with no Forbidden', async () => {
  const teamConfig = (grant) =>
    groupConfig('teams', ON, [
      template(namespace('{{ .Name }}-build'), { deletionPolicy: 'Orphan' }),
      role('{{ .Name }}-build/pod-cleaner', PODS),
      binding('{{ .Name }}-build/cleaners', role('any/pod-cleaner'), '{{ .Name }}'),
      binding('{{ .Name }}-build/admins', grant, '{{ .Name }}'),
      role('{{ .Name }}-pods', PODS),
      binding('{{ .Name }}-pods', role('{{ .Name }}-pods'), '{{ .Name }}'),
    ]);
  const copied = configMap('{{ .Name }}/copied', { token: '{{ (lookup "v1" "Secret" "ops" "token").data.token }}' });
  const audited = namespaceConfig('audited', ON, [template(networkPolicy('{{ .Name }}/deny'), { mode: 'Audit' })]);
  const configs = [
    teamConfig('cluster-admin'),
    namespaceConfig('copies', ON, [copied]),
    namespaceConfig('delegated', ON, [serviceAccount('{{ .Name }}/robot')], {
      serviceAccount: { namespace: 'ops', name: 'writer' },
    }),
    userConfig('users', ON, [configMap('ops/{{ .Name }}')]),
  ];
  const printed = printedRole(...configs, audited);
  expect(JSON.stringify(printed)).not.toContain('*');

  const writer = serviceAccount('ops/writer');
  await admin.applyAll(
    namespace('ops'),
    namespace('app', ON),
    group('devs', ON),
    secret('ops/token', { token: 'a' }),
    writer,
  );
  await admin.applyAll(
    identity('sso', await admin.apply(user('ann', ON))),
    networkPolicy('app/deny', { podSelector: { matchLabels: ON } }),
  );
  await admin.applyAll(
    role('writer', ACCOUNTS),
    binding('writer', 'writer', writer),
    printed,
    binding('nco', printed, 'alice'),
  );
  const [, home] = parseManifests((await nco(['rbac', '-n', 'ops'], audited)).stdout);
  await admin.applyAll(home, binding('ops/nco', home, 'alice'), ...configs, audited);
  await cluster.startOperator({ user: 'alice', args: ['--leader-elect', '--leader-election-namespace=ops'] });
  for (const config of configs) await ready(config);
  await reports(audited, 'Drifted');

  await admin.patch(configMap('app/copied'), { data: { token: 'tampered' } });
  await eventually(async () => expect((await admin.get(configMap('app/copied'))).data).toEqual({ token: 'YQ==' }));
  await admin.apply(teamConfig('writer'));
  await eventually(async () => expect((await admin.get(binding('devs-build/admins'))).roleRef.name).toBe('writer'));

  await admin.delete(group('devs'));
  await gone(binding('devs-pods'));
  for (const config of [...configs, audited]) await admin.delete(config);
  for (const object of [
    ...configs,
    audited,
    configMap('ops/ann'),
    serviceAccount('app/robot'),
    role('devs-build/pod-cleaner'),
  ])
    await gone(object);
  await present(namespace('devs-build'));
  expect(audit.requests({ code: 403 })).toEqual([]);
});

test('patches and mode Once work under the printed role, which cannot create or delete what is patched', async () => {
  const labels = { least: 'on' };
  const pulling = (...names) => serviceAccount('least/app', { imagePullSecrets: names.map((name) => ({ name })) });
  const patches = [namespace('least', { patched: 'yes' }), pulling('ours'), binding('least/viewers', 'view', 'ann')];
  const templates = [
    ...patches.map((object) => template(object, { mode: 'Patch' })),
    template(configMap('{{ name }}/starter'), { mode: 'Once' }),
  ];
  const config = namespaceConfig('least', labels, templates, { templateEngine: 'Nunjucks' });
  const printed = withMetadata(printedRole(config), { name: 'least' });
  const verbsOn = (name) =>
    printed.rules.filter(({ resources }) => resources.includes(name)).flatMap(({ verbs }) => verbs);
  for (const resource of ['namespaces', 'serviceaccounts', 'rolebindings'])
    expect(verbsOn(resource).sort()).toEqual(['get', 'list', 'patch', 'watch']);

  const source = await admin.create(namespace('least', labels));
  const viewers = await admin.create(binding('least/viewers', 'view', 'bob'));
  await admin.applyAll(printed, binding('least', printed, 'bob'), config);
  await cluster.startOperator({ user: 'bob' });
  expect(await ready(config)).toMatchObject({ inSync: 3, missingTargets: 1 });
  await admin.create(pulling('theirs'));
  await matches(pulling(), pulling('theirs', 'ours'));
  await admin.patch(source, { metadata: { labels: { patched: 'no' } } });
  await matches(source, { metadata: { labels: { patched: 'yes' } } });
  await admin.delete(configMap('least/starter'));
  await objectReports(config, configMap('least/starter'), 'MadeOnce');

  await admin.delete(config);
  await gone(config);
  await holds(source, 'metadata.labels', source.metadata.labels);
  await holds(viewers, 'subjects', viewers.subjects);
  await matches(pulling(), pulling('theirs'));
  expect(audit.requests({ user: 'bob', code: 403 })).toEqual([]);
});

test('with a namespace, it also prints the Role that an install makes there, and no wider right to Secrets', () => {
  const run = (home) =>
    execFileSync(process.execPath, ['dist/nco.js', 'rbac', '-f', 'templates/quota-sizes.yaml', '-n', home], {
      cwd: repoPath(),
      encoding: 'utf8',
      stdio: 'pipe',
    });
  const [wide, own] = parseManifests(run('ops'));
  expect(JSON.stringify(wide)).not.toContain('secrets');
  expect(JSON.stringify(own)).toContain('secrets');
  const { metadata, rules } = readManifests(repoPath('config/default/rbac.yaml')).find(({ kind }) => kind === 'Role');
  expect(own).toMatchObject({ kind: 'Role', metadata: { name: metadata.name, namespace: 'ops' }, rules });
  expect(() => run('Not A Name')).toThrow('--namespace must be up to 63 lower-case letters');
});

test.runIf(IS_PINNED_RELEASE)("the table of Kubernetes' kinds agrees with discovery", async () => {
  const catalog = new Catalog([]);
  for (const name of Object.keys(KUBERNETES_KINDS)) {
    const apiVersion = name === '' ? 'v1' : (await admin.request('GET', `/apis/${name}`)).preferredVersion.groupVersion;
    const { resources } = await admin.request('GET', name === '' ? '/api/v1' : `/apis/${apiVersion}`);
    const listable = resources.filter(({ verbs }) => verbs.includes('list'));
    expect(catalog.builtInKinds(apiVersion).sort()).toEqual(listable.map(({ kind }) => kind).sort());
    for (const { kind, name: plural, namespaced } of listable)
      expect(catalog.find({ apiVersion, kind })).toEqual({ group: name, kind, plural, namespaced });
  }
});

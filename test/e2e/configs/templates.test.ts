import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';
import {
  binding,
  configMap,
  group,
  identity,
  manifest,
  namespace,
  namespaceConfig,
  networkPolicy,
  readManifests,
  secret,
  user,
  volumeClaim,
  withMetadata,
} from '../../support/manifests.ts';
import { repoPath } from '../../support/repo.ts';
import { testCredentials } from './templates/credentials.ts';
import { testNamespaceTree } from './templates/namespace-tree.ts';
import { testPatches } from './templates/patches.ts';
import { stageOn } from './templates/stage.ts';
import { testCopyTenants, testTakenNamespaces, testTreeTenants } from './templates/tenants.ts';

const cluster = await useCluster({ controllers: ['namespace'] });
const stage = stageOn(cluster);
const { admin, ready, present, gone, survive, matches, holds, applyTemplate, label, failsAndKeeps } = stage;
await cluster.startOperator();

const quota = (path: string) => manifest('v1', 'ResourceQuota', path);

test('templates/ holds one config per file, named after it, and each is run by a test', () => {
  const names = readManifests(repoPath('templates')).map(({ metadata }) => metadata.name);
  expect(readdirSync(repoPath('templates'))).toEqual(names.map((name) => `${name}.yaml`));
  expect(names).toEqual([
    'cost-labels',
    'database-password',
    'default-deny',
    'default-pull-secret',
    'disruption-budgets',
    'expiring-access',
    'namespace-tree',
    'pod-security',
    'pull-secret',
    'quota-sizes',
    'restart-on-secret-change',
    'share-configmaps',
    'share-secrets',
    'team-environments',
    'team-onboarding',
    'tenant-onboarding',
    'user-sandbox',
  ]);
});

test.concurrent('team-onboarding sets a team up, and when its Group goes, ends its access and keeps its data', async () => {
  const team = await admin.create(group('payments', { type: 'devteam' }));
  const config = await applyTemplate('team-onboarding');
  expect(await ready(config)).toMatchObject({ sources: 1, objects: 4 });
  await matches(binding('payments-build/team-admin'), {
    roleRef: { name: 'admin' },
    subjects: [{ kind: 'Group', name: 'payments' }],
  });

  const claim = await admin.create(volumeClaim('payments-build/ledger'));
  await admin.delete(team);
  await gone(binding('payments-build/team-admin'));
  await matches(config, { status: { retained: 1 } });
  await survive(claim, await admin.get(quota('payments-build/team-quota')));

  await admin.create(group('payments', { type: 'devteam' }));
  await present(binding('payments-build/team-admin'));
  await matches(config, { status: { inSync: 4 } });
});

test.concurrent('team-environments gives fewer rights towards production', async () => {
  await admin.create(group('search', { environments: 'true' }));
  expect(await ready(await applyTemplate('team-environments'))).toMatchObject({ objects: 6 });
  for (const [environment, name] of Object.entries({ dev: 'admin', staging: 'edit', prod: 'view' })) {
    await matches(binding(`search-${environment}/team-access`), { roleRef: { name }, subjects: [{ name: 'search' }] });
  }
});

test.concurrent('user-sandbox gives a user a namespace, holds its Pod Security level, and deletes it whole after a delay', async () => {
  await admin.create(identity('sso', await admin.create(user('ann.lee', { sandbox: 'true' }))));
  const config = await matches(await applyTemplate('user-sandbox'), { status: { inSync: 4 } });
  const [owner] = await admin.list('rbac.authorization.k8s.io/v1', 'RoleBinding', {
    fieldSelector: 'metadata.name=sandbox-owner',
  });
  expect(owner).toMatchObject({ subjects: [{ kind: 'User', name: 'ann.lee' }] });

  const sandbox = namespace(owner?.metadata.namespace as string);
  await label(sandbox, { 'pod-security.kubernetes.io/enforce': 'privileged' });
  await matches(sandbox, { metadata: { labels: { 'pod-security.kubernetes.io/enforce': 'baseline' } } });

  await admin.create(configMap(`${sandbox.metadata.name}/notes`));
  await label(user('ann.lee'), { sandbox: null });
  await matches(config, { status: { pendingPrune: 4 } });
  await admin.patch(config, { spec: { prune: { delaySeconds: 1 } } });
  await holds(sandbox, 'metadata.deletionTimestamp', expect.any(String));
});

test('user-sandbox gives any name a valid namespace of its own', () => {
  const long = 'x'.repeat(39);
  const names = [
    'Ann.Lee@example.com',
    'ann-lee@example.com',
    `${long}.a`,
    `${long}.b`,
    '李安',
    'kube:admin',
    'no',
    '"#, a',
  ];
  const users = names.map((name, index) => withMetadata(user(name, { sandbox: 'true' }), { uid: `uid-${index}` }));
  const input = JSON.stringify({
    apiVersion: 'v1',
    kind: 'List',
    items: users.flatMap((owner) => [owner, identity('sso', owner)]),
  });
  const args = ['render', '-o', 'json', '-f', repoPath('templates/user-sandbox.yaml'), '-f', '-'];
  const { items } = JSON.parse(
    execFileSync(process.execPath, [repoPath('dist/nco.js'), ...args], { input }).toString(),
  );

  const owners = new Map<string, string>(
    items
      .filter(({ kind }) => kind === 'RoleBinding')
      .map((found) => [found.metadata.namespace, found.subjects[0].name]),
  );
  expect([...owners.values()].sort()).toEqual(names.toSorted());
  for (const sandbox of owners.keys()) expect(sandbox).toMatch(/^sandbox-[-a-z0-9]{1,42}-[0-9a-f]{12}$/);
  expect([...owners].find(([, name]) => name === names[0])?.[0]).toMatch(/^sandbox-ann-lee-example-com-/);
});

test.concurrent('quota-sizes follows the size, and keeps the quota when it is misspelt', async () => {
  const shop = await admin.create(namespace('shop'));
  const config = await applyTemplate('quota-sizes');
  for (const [size, pods] of Object.entries({ small: '20', large: '320', medium: '80' })) {
    await label(shop, { 'quota-size': size });
    await matches(quota('shop/quota-size'), { spec: { hard: { pods } } });
  }
  const scope = { scopeName: 'PriorityClass', operator: 'In', values: ['none'] };
  // The server takes a scope only on a quota of pods' resources.
  const hard = { 'requests.storage': null };
  await admin.patch(quota('shop/quota-size'), { spec: { hard, scopeSelector: { matchExpressions: [scope] } } });
  const before = await holds(quota('shop/quota-size'), 'spec.scopeSelector', undefined);
  await label(shop, { 'quota-size': 'lrage' });
  await stage.rejectsAndKeeps(config, 'must be small, medium or large', [before]);
});

test.concurrent('default-deny cannot be opened by editing it', async () => {
  await admin.create(namespace('vault', { network: 'default-deny' }));
  await ready(await applyTemplate('default-deny'));
  await matches(networkPolicy('vault/allow-namespace-and-dns'), {
    spec: { ingress: [{ from: [{ podSelector: {} }] }] },
  });

  const denyAll = await admin.patch(networkPolicy('vault/default-deny'), { spec: { ingress: [{}] } });
  await eventually(async () =>
    expect((await admin.get(denyAll)).spec).toEqual({ podSelector: {}, policyTypes: ['Ingress', 'Egress'] }),
  );
});

test.concurrent('pull-secret follows a rotation, and keeps the copies when the original goes', async () => {
  const withAuth = (auth: string) => ({ '.dockerconfigjson': btoa(JSON.stringify({ auths: { registry: { auth } } })) });
  const type = 'kubernetes.io/dockerconfigjson';
  const original = secret('registry-credentials/shared-pull-secret', undefined, { type, data: withAuth('old') });
  const copy = secret('web/shared-pull-secret');
  const optedIn = ['registry-credentials', 'web'].map((name) => namespace(name, { 'pull-secret': 'true' }));
  await admin.applyAll(...optedIn, original);
  const config = await applyTemplate('pull-secret');
  expect(await ready(config)).toMatchObject({ sources: 1 });

  await admin.patch(original, { data: withAuth('new') });
  await matches(copy, { type, data: withAuth('new') });
  const before = await admin.get(copy);
  await admin.delete(original);
  await failsAndKeeps(config, 'does not exist', [before]);
});

describe.concurrent('a ready-made credential', () => testCredentials(stage));
// In order, as the tests share one config's status.
describe('namespace-tree', () => testNamespaceTree(stage));
describe('namespace-tree, as a tenant would use it', () => testTreeTenants(stage));
describe.concurrent('copies, as a tenant would use them', () => testCopyTenants(stage));
describe.concurrent('a namespace that exists already', () => testTakenNamespaces(stage));
// Later, since these select by labels that the tests above count on.
describe.concurrent('a ready-made patch', () => testPatches(stage));

test('a change to the definitions alone reaches the objects', async () => {
  const settings = configMap('defined/settings');
  const templates = [configMap('{{ .Name }}/settings', { size: '{{ template "size" }}' })];
  await admin.apply(namespace('defined', { defined: 'yes' }));
  for (const size of ['small', 'large']) {
    const definitions = `{{ define "size" }}${size}{{ end }}`;
    await admin.apply(namespaceConfig('defined', { defined: 'yes' }, templates, { definitions }));
    await eventually(async () => expect((await admin.get(settings)).data).toEqual({ size }));
  }
});

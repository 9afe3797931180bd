import { readFileSync } from 'node:fs';
import { afterEach, expect, test } from 'vitest';
import packageJson from '../../package.json' with { type: 'json' };
import { ADMISSION, addTenants, tryDelete, tryPod } from '../e2e/enforce/protection/kit.ts';
import { useCluster } from '../support/cluster.ts';
import { eventually } from '../support/eventually.ts';
import {
  binding,
  configMap,
  type Manifest,
  manifest,
  namespace,
  namespaceConfig,
  parseManifests,
  readManifests,
  template,
  withMetadata,
} from '../support/manifests.ts';
import { snippet } from '../support/manual.ts';
import { podOptions } from '../support/pod.ts';
import { repoPath } from '../support/repo.ts';
import { scenariosOn } from '../support/scenario.ts';
import { shell } from '../support/shell.ts';
import { markAvailable } from './support/kubelet.ts';
import { OLM_API, serveFirstRelease, serveThisRelease, serveUpstreamStandIn, startOlm } from './support/olm.ts';

const { name: NAME, version: VERSION } = packageJson;
const UPSTREAM = 'namespace-configuration-operator';
const HOME = UPSTREAM;

const controllers = ['namespace', 'serviceaccount', 'clusterrole-aggregation', 'garbagecollector'];
const cluster = await useCluster({ crds: false, userApi: false, controllers });
const { admin, ready, gone } = cluster;
const { holds, survive } = scenariosOn(cluster);
const [catalogSource, home, operatorGroup, subscription] = parseManifests(
  snippet('docs/guides/openshift.md', 'kind: Subscription'),
);

await startOlm(cluster);
await serveThisRelease(cluster, catalogSource.metadata.name);
await serveFirstRelease(cluster, 'first');
await serveUpstreamStandIn(cluster, 'community');
await admin.applyAll(home, ...['one', 'two'].map((name) => namespace(name, { test: 'olm' })));
await admin.patch(home, { metadata: { labels: { test: 'olm' } } });

const csv = (name: string, version: string) =>
  manifest(OLM_API, 'ClusterServiceVersion', `${HOME}/${name}.v${version}`);
const deployment = (name: string) => manifest('apps/v1', 'Deployment', `${HOME}/${name}`);
const configFor = (name: string) =>
  namespaceConfig(name, { test: 'olm' }, [configMap(`{{ .Name }}/${name}`, { a: '1' })]);

async function subscribe(changes: object = {}, name = subscription.metadata.name, targetNamespaces?: string[]) {
  await admin.apply({ ...operatorGroup, spec: { ...operatorGroup.spec, targetNamespaces } });
  await admin.create({ ...withMetadata(subscription, { name }), spec: { ...subscription.spec, ...changes } });
}

/** A plan that is still under way puts back what it has installed, also over a later version. */
async function plansAreComplete(): Promise<void> {
  for (const { status } of await admin.list(OLM_API, 'InstallPlan')) expect(status.phase).toBe('Complete');
}

/** Waits for OLM to deploy this version and to call it installed, and gives its Deployment. */
async function installed(name: string, version: string): Promise<Manifest> {
  const slow = { timeout: 180_000 };
  return eventually(async () => {
    const live = await admin.get(deployment(name));
    expect(live.spec.template.spec.containers[0].image).toContain(`:${version}`);
    await markAvailable(admin, live);
    expect((await admin.get(csv(name, version))).status).toMatchObject({ phase: 'Succeeded' });
    await plansAreComplete();
    return live;
  }, slow);
}

async function runInstalled() {
  return cluster.startOperator(await podOptions(cluster, await installed(NAME, VERSION)));
}

// Each test installs from nothing.
afterEach(async () => {
  await eventually(plansAreComplete);
  const kinds = 'subscriptions.operators.coreos.com,installplans,csv,deployments,leases';
  await shell(cluster, `kubectl delete ${kinds} --all -n ${HOME}`);
  await shell(cluster, 'kubectl delete -f config/admission-policy.yaml -f crds/ --ignore-not-found --wait=false');
  for (const config of await admin.list('redhatcop.redhat.io/v1alpha1', 'NamespaceConfig').catch(() => [])) {
    await admin.patch(config, { metadata: { finalizers: null } }).catch(() => gone(config));
  }
  for (const crd of readManifests(repoPath('crds'))) await gone(crd);
  await eventually(async () => expect(await admin.list(OLM_API, 'ClusterServiceVersion')).toEqual([]));
});

test.each([
  ['AllNamespaces', undefined, [HOME, 'one', 'two']],
  ['OwnNamespace', [HOME], [HOME]],
  ['SingleNamespace', ['one'], ['one']],
  ['MultiNamespace', ['one', 'two'], ['one', 'two']],
])('%s installs an operator that acts in just those namespaces', async (mode, targets, expected) => {
  const name = mode.toLowerCase();
  await subscribe({}, undefined, targets);
  await runInstalled();
  await ready(await admin.create(configFor(name)));
  const made = await admin.list('v1', 'ConfigMap', { fieldSelector: `metadata.name=${name}` });
  expect(made.map(({ metadata }) => metadata.namespace)).toEqual(expected);
});

test("one edit of upstream's Subscription switches to nco, and no UID changes", async () => {
  await subscribe({ name: UPSTREAM, channel: 'alpha', source: 'community' }, UPSTREAM);
  await installed(UPSTREAM, '1.2.6');
  const config = withMetadata(configFor('switched'), { finalizers: ['namespaceconfig-controller'] });
  const before = [
    await admin.get(readManifests(repoPath('crds/redhatcop.redhat.io_namespaceconfigs.yaml'))[0]),
    await admin.create(config, 'manager'),
    await admin.create(configMap('one/switched', { a: '1' }), 'manager'),
  ];

  await shell(cluster, snippet('docs/guides/migration.md', 'kubectl patch subscription'));
  await runInstalled();
  await gone(csv(UPSTREAM, '1.2.6'));
  await gone(deployment(UPSTREAM));
  await ready(config);
  await survive(...before);
});

test('a Subscription to the first release is upgraded in its own channel, and no UID changes', async () => {
  await subscribe({ channel: 'alpha', source: 'first' });
  await installed(NAME, '0.1.0');
  // This release does not run under that one's CRDs. The end-to-end tests upgrade from all that it stored.
  const config = await admin.create(configFor('upgraded'));
  const made = await admin.create(configMap('one/upgraded', { a: '1' }), 'nco');

  await admin.patch(subscription, { spec: { source: catalogSource.metadata.name } });
  await runInstalled();
  await gone(csv(NAME, '0.1.0'));
  await ready(config);
  await admin.patch(made, { data: { a: 'edited' } });
  await holds(made, 'data.a', '1');
  await survive(config, made);
});

test('cluster-wide edit and admin may write configs, until the admission policy is applied', async () => {
  await subscribe();
  await runInstalled();
  await admin.applyAll(binding('editors', 'edit', 'alice'), binding('admins', 'admin', 'bob'));
  const users = (['alice', 'bob'] as const).map((user) => ({
    client: cluster.client({ user }),
    config: configFor(user),
  }));
  for (const { client, config } of users) await eventually(() => client.create(config));

  await shell(cluster, snippet('docs/guides/openshift.md', 'admission-policy.yaml'));
  const refusal = 'takes the ClusterRole';
  for (const { client, config } of users) {
    await eventually(() => expect(client.patch(config, { spec: { suspend: false } })).rejects.toThrow(refusal));
    await expect(client.create(configFor('another'))).rejects.toThrow(refusal);
    await expect(client.delete(config)).rejects.toThrow(refusal);
  }
  // The operator still adds and clears its finalizer.
  const config = await admin.create(configFor('allowed'));
  await ready(config);
  await admin.delete(config);
  await gone(config);
  await gone(configMap('one/allowed'));
});

const alice = cluster.client({ user: 'alice' });
const guardedFor = (name: string) =>
  namespaceConfig(name, { test: name }, [template(configMap('{{ .Name }}/notes'), { protect: true })], {
    gatePods: true,
  });

test.each([
  ['AllNamespaces', undefined],
  ['MultiNamespace', ['multinamespace', 'multinamespace-late']],
])('protect and gatePods work under %s', async (mode, targets) => {
  const name = mode.toLowerCase();
  const [late, outside] = [`${name}-late`, `${name}-outside`];
  await addTenants(cluster, name, { test: name });
  for (const each of [late, outside]) await addTenants(cluster, each);
  await subscribe({}, undefined, targets);
  const operator = await runInstalled();
  await ready(await admin.create(guardedFor(name)));
  expect(await tryDelete(alice, configMap(`${name}/notes`))).toContain(`NamespaceConfig ${name} protects`);
  expect(await tryPod(alice, name)).toBe('allowed');

  await operator.stop();
  for (const each of [outside, late]) await admin.patch(namespace(each), { metadata: { labels: { test: name } } });
  await eventually(async () => expect(await tryPod(alice, late)).toContain('accepts no Pod'));
  // No operator would ever open a namespace that is not among the targets.
  expect((await tryPod(alice, outside)) === 'allowed').toBe(targets !== undefined);
  await runInstalled();
  await eventually(async () => expect(await tryPod(alice, late)).toBe('allowed'));
  expect(await tryDelete(alice, configMap(`${late}/notes`))).toContain('protects');
});

test("the manual's uninstall keeps the managed objects, and leaves no policy", async () => {
  await addTenants(cluster, 'uninstalled', { test: 'uninstalled' });
  await subscribe();
  await runInstalled();
  await ready(await admin.create(guardedFor('uninstalled')));
  const made = await admin.get(configMap('uninstalled/notes'));
  expect(await tryDelete(alice, made)).toContain('protects');
  await shell(
    cluster,
    snippet('docs/guides/install.md', 'configs-backup.yaml').replace('configs-backup.yaml', '/dev/null'),
  );
  await shell(cluster, /\| OLM \| `(.*)`/.exec(readFileSync(repoPath('docs/guides/install.md'), 'utf8'))[1]);
  await gone(deployment(NAME));
  for (const kind of ['ValidatingAdmissionPolicy', 'ValidatingAdmissionPolicyBinding'])
    await eventually(async () => expect(await admin.list(ADMISSION, kind)).toEqual([]));
  await eventually(async () => expect(await tryDelete(alice, made)).toBe('allowed'));
  await survive(made);
});

import { describe, expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { nco } from '../../support/command.ts';
import { consistently, eventually } from '../../support/eventually.ts';
import {
  binding,
  configMap,
  deployment,
  group,
  groupConfig,
  type Manifest,
  manifest,
  namespace,
  namespaceConfig,
  networkPolicy,
  readManifests,
  secret,
  template,
  withMetadata,
} from '../../support/manifests.ts';
import { repoPath } from '../../support/repo.ts';
import { MANAGED } from '../../support/scenario.ts';
import { conditionOf, statusKey } from '../../support/waits.ts';

// The state below is as namespace-configuration-operator 1.2.6 was seen to leave it on a real API server.
const UPSTREAM = 'manager';
const DEFAULT_PATHS = ['.status', '.spec.replicas', '.metadata'];
const READS = ['get', 'list', 'watch'];

const cluster = await useCluster({ crds: false, controllers: ['namespace'] });
const { admin, audit, ready, present, gone } = cluster;

const TEXT = { type: 'string' };
const ANY_MAP = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const objectOf = (properties: object) => ({ type: 'object', properties });
const listOf = (items: object) => ({ type: 'array', items });

/** A CRD with only the fields that upstream has. */
function upstreamCrd(kind: string, ownFields: object = {}) {
  const templates = listOf(objectOf({ objectTemplate: TEXT, excludedPaths: listOf(TEXT) }));
  const openAPIV3Schema = objectOf({
    spec: objectOf({ labelSelector: ANY_MAP, annotationSelector: ANY_MAP, templates, ...ownFields }),
    status: objectOf({ conditions: listOf(ANY_MAP), lockedResourceStatuses: ANY_MAP }),
  });
  const [group, plural] = ['redhatcop.redhat.io', `${kind.toLowerCase()}s`];
  const version = { name: 'v1alpha1', served: true, storage: true, subresources: { status: {} } };
  return manifest('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `${plural}.${group}`, {
    spec: { group, scope: 'Cluster', names: { kind, plural }, versions: [{ ...version, schema: { openAPIV3Schema } }] },
  });
}

await admin.applyAll(
  upstreamCrd('NamespaceConfig'),
  upstreamCrd('GroupConfig'),
  upstreamCrd('UserConfig', { providerName: TEXT, identityExtraFieldSelector: ANY_MAP }),
);

const oldCondition = (type: string, reason: string, message = '') => ({
  type,
  status: 'True',
  reason,
  message,
  lastTransitionTime: '2024-01-02T03:04:05Z',
});
const SUCCEEDED = { ...oldCondition('ReconcileSuccess', 'LastReconcileCycleSucceded'), observedGeneration: 2 };
const FAILED = oldCondition('ReconcileError', 'LastReconcileCycleFailed', 'an old failure');

type Extras = { finalizers?: string[]; status?: object };

/** Upstream rewrites the whole config to add its finalizer and default paths, and creates objects by POST. */
async function leftByUpstream(config: Manifest, objects: Manifest[], extras: Extras = {}) {
  const { finalizers = [`${config.kind.toLowerCase()}-controller`], status = { conditions: [SUCCEEDED] } } = extras;
  const created = await admin.create(config);
  const spec = created.spec as { templates: { excludedPaths?: string[] }[] };
  const templates = spec.templates.map((each) => ({
    ...each,
    excludedPaths: [...DEFAULT_PATHS, ...(each.excludedPaths ?? [])],
  }));
  const rewritten = { ...withMetadata(created, { finalizers }), spec: { ...spec, annotationSelector: {}, templates } };
  await admin.replace(rewritten, UPSTREAM);
  const stored = await admin.patch(config, { status }, { fieldManager: UPSTREAM, subresource: 'status' });
  const made = [];
  for (const object of objects) made.push(await admin.create(object, UPSTREAM));
  return { config: stored, made };
}

/** A namespace, a config that selects it, and that config's objects. */
async function scene(name: string, objects: Manifest[], extras?: Extras) {
  await admin.create(namespace(name, { test: name }));
  return leftByUpstream(namespaceConfig(name, { test: name }, objects), objects, extras);
}

const setTemplates = (config: Manifest, objects: Manifest[]) =>
  admin.patch(config, { spec: { templates: objects.map((object) => template(object)) } });

const uidOf = async (object: Manifest) => (await admin.get(object)).metadata.uid;

const variables = (...names: string[]) => ({ env: names.map((name) => ({ name, value: 'set' })) });

const kept = await scene('kept', [
  configMap('kept/settings', { a: '1' }, { metadata: { labels: { tier: 'one' } } }),
  secret('kept/token', { a: 'x' }),
  binding('kept/viewers', 'view', 'ann'),
  networkPolicy('kept/deny'),
  deployment('kept/web', { replicas: 1 }, { resources: { limits: { cpu: '1000m' } } }),
]);
await admin.patch(deployment('kept/web'), { spec: { replicas: 3 } });
const scaled = await admin.get(deployment('kept/web'));

const dropped = await scene('dropped', [
  configMap('dropped/settings', { stays: '1', goes: '2' }),
  secret('dropped/token', { stays: 'x', goes: 'y' }),
  deployment('dropped/web', { minReadySeconds: 5 }, variables('STAYS', 'GOES')),
]);
await admin.patch(configMap('dropped/settings'), { data: { theirs: '3' } });

await admin.create(namespace('seeded', { test: 'seeded' }));
const seeded = await leftByUpstream(
  namespaceConfig('seeded', { test: 'seeded' }, [
    template(configMap('seeded/settings', { seed: 'first', held: '1' }), { excludedPaths: ['.data.seed'] }),
  ]),
  [configMap('seeded/settings', { seed: 'first', held: '1' })],
);
await admin.patch(configMap('seeded/settings'), { data: { seed: 'edited', held: 'edited' } });

await admin.create(namespace('pruned', { test: 'pruned' }));
const earlier = await admin.create(configMap('pruned/earlier', { a: '1' }));
const [first, second] = [configMap('pruned/first', { a: '1' }), secret('pruned/second', { a: 'x' })];
const pruned = await leftByUpstream(
  namespaceConfig('pruned', { test: 'pruned' }, [first, second, configMap('pruned/earlier', { a: '1' })]),
  [first, second],
);

const team = await admin.create(group('red', { test: 'teams' }));
const teams = await leftByUpstream(
  groupConfig('teams', { test: 'teams' }, [namespace('{{ .Name }}-build'), binding('{{ .Name }}-build/admins')]),
  [namespace('red-build'), binding('red-build/admins')],
);

const stale = await scene('stale', [configMap('stale/settings')], {
  finalizers: ['namespace-config-operator', 'namespaceconfig-controller', 'example.com/other'],
  status: {
    conditions: [SUCCEEDED, FAILED],
    lockedResourceStatuses: {
      'v1/ConfigMap/stale/settings': [oldCondition('Initializing', 'ReconcilerManagerRestarting'), FAILED],
      'v1/ConfigMap/stale/long-gone': [FAILED],
    },
  },
});

const strangers = await admin.create(namespace('strangers', { test: 'strangers' }));
const another = await admin.create(configMap('strangers/settings', { a: '1' }), UPSTREAM);
const fresh = await admin.create(
  namespaceConfig('strangers', { test: 'strangers' }, [configMap('strangers/settings', { a: '1' })]),
);

// The operator is started too early, under upstream's CRDs.
const [early, preview] = await Promise.all([
  cluster.startOperator({ wait: false }),
  nco(['diff', `--kubeconfig=${cluster.kubeconfig()}`]),
]);
await eventually(() => expect(early.errors).not.toEqual([]));
const earlyProbe = await early.probe('/readyz');
await early.stop();
const earlyWrites = audit.requests({ user: 'operator' }).filter(({ verb, dryRun }) => !READS.includes(verb) && !dryRun);
await admin.applyAll(...readManifests(repoPath('crds')));

// A restart first: what was taken over must be known from the cluster alone.
const firstRun = await cluster.startOperator();
for (const { config } of [kept, dropped, seeded, pruned, teams, stale, { config: fresh }]) await ready(config);
await firstRun.stop();
const restarted = audit.mark();
const operator = await cluster.startOperator();

describe("under upstream's CRDs", () => {
  test('the operator changes nothing, and names the command to run', () => {
    expect(early.errors.at(-1)?.problem).toContain('Run kubectl apply --server-side --force-conflicts -f crds/');
    expect(earlyProbe).toBe(503);
    expect(earlyWrites).toEqual([]);
  });

  test('nco diff previews the switch', () => {
    expect(preview).toMatchObject({ code: 1, stderr: '' });
    expect(preview.stdout).toMatch(/^~ update ConfigMap seeded\/settings/m);
  });
});

describe.concurrent('taking over from upstream', () => {
  test('every object keeps its UID, and no workload is rolled', async () => {
    expect(await Promise.all(kept.made.map(uidOf))).toEqual(kept.made.map(({ metadata }) => metadata.uid));
    expect((await admin.get(scaled)).spec).toEqual(scaled.spec);
    await consistently(() => expect(audit.writes({ since: restarted, namespace: 'kept' })).toEqual([]));
    expect([...firstRun.errors, ...operator.errors]).toEqual([]);
  });

  test("the config's spec is left as upstream wrote it", async () => {
    const { spec, metadata } = await admin.get(kept.config);
    expect(spec).toEqual(kept.config.spec);
    expect(metadata).toMatchObject({ generation: 2, finalizers: ['namespaceconfig-controller'] });
  });

  test('fields that upstream wrote can be dropped, and those of others stay', async () => {
    const [settings, token] = [configMap('dropped/settings', { stays: '1' }), secret('dropped/token', { stays: 'x' })];
    const web = deployment('dropped/web', {}, variables('STAYS'));
    await setTemplates(dropped.config, [settings, token, web]);
    await ready(dropped.config);
    expect((await admin.get(settings)).data).toEqual({ stays: '1', theirs: '3' });
    expect((await admin.get(token)).data).toEqual({ stays: btoa('x') });
    const { spec } = await admin.get(web);
    expect(spec).not.toHaveProperty('minReadySeconds');
    expect(spec).toMatchObject({ template: { spec: { containers: [variables('STAYS')] } } });
    expect(await Promise.all(dropped.made.map(uidOf))).toEqual(dropped.made.map(({ metadata }) => metadata.uid));
  });

  test('an edit made between the two operators is undone, unless its path is excluded', async () => {
    expect((await admin.get(configMap('seeded/settings'))).data).toEqual({ seed: 'edited', held: '1' });
    expect(await uidOf(configMap('seeded/settings'))).toBe(seeded.made[0]?.metadata.uid);
  });

  test('objects that upstream made are pruned, and one that it only found is released', async () => {
    await setTemplates(pruned.config, [second, configMap('pruned/earlier', { a: '1' })]);
    await gone(first);
    await admin.delete(pruned.config);
    await gone(pruned.config);
    expect(await admin.find(second)).toBeUndefined();
    const { metadata } = await admin.get(earlier);
    expect(metadata.uid).toBe(earlier.metadata.uid);
    expect(metadata.labels).toBeUndefined();
  });

  test('a Namespace that upstream made goes with its Group', async () => {
    expect(await Promise.all(teams.made.map(uidOf))).toEqual(teams.made.map(({ metadata }) => metadata.uid));
    await admin.delete(team);
    await gone(binding('red-build/admins'));
    await eventually(async () => {
      const live = await admin.find(namespace('red-build'));
      return live === undefined || live.metadata.deletionTimestamp !== undefined;
    });
  });

  test("under a config that upstream never had, another controller's object is not deleted", async () => {
    await admin.patch(strangers, { metadata: { labels: { test: null } } });
    await eventually(async () => (await present(another)).metadata.labels === undefined);
    expect(await uidOf(another)).toBe(another.metadata.uid);
  });

  test("what another controller makes later under upstream's name is not upstream's", async () => {
    const { takenOverAt } = await ready(teams.config);
    await eventually(() => Date.now() > Date.parse(takenOverAt) + 1000);
    const theirs = await admin.create(namespace('blue-build'), UPSTREAM);
    const blue = await admin.create(group('blue', { test: 'teams' }));
    await present(binding('blue-build/admins'));
    await eventually(async () => (await admin.get(theirs)).metadata.labels[MANAGED]);
    await admin.delete(blue);
    await eventually(async () => !(await admin.get(theirs)).metadata.labels[MANAGED]);
    expect((await admin.get(theirs)).metadata.deletionTimestamp).toBeUndefined();
  });

  test('the old status is replaced, and only the legacy finalizer is cleared', async () => {
    const status = await ready(stale.config);
    expect(JSON.stringify(status)).not.toMatch(/an old failure|Initializing/);
    expect(conditionOf(status.conditions, 'ReconcileSuccess')).toMatchObject({ status: 'True', observedGeneration: 2 });
    expect(conditionOf(status.conditions, 'ReconcileError')?.status).not.toBe('True');
    expect(Object.keys(status.lockedResourceStatuses ?? {})).toEqual(stale.made.map(statusKey));
    expect((await admin.get(stale.config)).metadata.finalizers).toEqual([
      'namespaceconfig-controller',
      'example.com/other',
    ]);
  });
});

import { existsSync, readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { RETAINED_LABEL } from '../../../src/api/markers.ts';
import { OPERATOR_NAMESPACE } from '../../support/audit.ts';
import { useCluster } from '../../support/cluster.ts';
import { nco } from '../../support/command.ts';
import { consistently, eventually } from '../../support/eventually.ts';
import { FaultProxy } from '../../support/fault-proxy.ts';
import {
  binding,
  configMap,
  deployment,
  group,
  namespace,
  namespaceConfig,
  networkPolicy,
  parseManifests,
  readManifests,
  secret,
  serviceAccount,
  user,
  volumeClaim,
  withMetadata,
} from '../../support/manifests.ts';
import { repoPath } from '../../support/repo.ts';
import { RECORD, scenariosOn } from '../../support/scenario.ts';

const fixture = (release, path) => repoPath('test/fixtures', release, path);
const isConfig = ({ kind }) => kind.endsWith('Config');
const countsOf = ({ sources, objects, inSync, pendingPrune }) => ({ sources, objects, inSync, pendingPrune });

// The pending prune has waited an hour of its day, whenever the test runs.
const anHourAgo = new Date(Date.now() - 3_600_000).toISOString();
const stored = parseManifests(
  readFileSync(fixture('0.1.0', 'objects.yaml'), 'utf8').replace(/(?<="unwantedSince":")[^"]+/, anHourAgo),
);
const configs = stored.filter(isConfig);

async function restore({ admin }) {
  await admin.applyAll(...readManifests(fixture('0.1.0', 'crds')));
  for (const object of stored) {
    const { managedFields } = object.metadata;
    const fresh = withMetadata(object, { uid: undefined, resourceVersion: undefined, managedFields: undefined });
    if (object.kind === 'Identity')
      fresh.user = { ...object.user, uid: (await admin.get(user(object.user.name))).metadata.uid };
    await admin.create(fresh);
    if (isConfig(object)) await admin.patch(object, { status: object.status }, { subresource: 'status' });
    // Last and alone, because any other write makes its writer a field manager. `[{}]` clears them.
    const live = await admin.patch(object, { metadata: { managedFields: managedFields ?? [{}] } });
    expect(live.metadata.managedFields).toEqual(managedFields);
  }
}

/** Its seals, approvals and memory hang on UIDs, which no request can set. So it goes straight into etcd. */
async function restoreWithUids({ admin, directory, present }, objects) {
  await admin.applyAll(...readManifests(fixture('0.2.0', 'crds')));
  const base64 = (text) => Buffer.from(text).toString('base64');
  for (const object of objects) {
    const { namespace, name } = object.metadata;
    const path = [isConfig(object) && 'redhatcop.redhat.io', `${object.kind.toLowerCase()}s`, namespace, name];
    const key = base64(`/registry/${path.filter(Boolean).join('/')}`);
    const value = base64(JSON.stringify(withMetadata(object, { resourceVersion: undefined })));
    await new Promise((resolve, reject) =>
      request({ socketPath: join(directory, 'etcd:0'), method: 'POST', path: '/v3/kv/put' }, (answer) =>
        answer.resume().on('end', resolve),
      )
        .on('error', reject)
        .end(JSON.stringify({ key, value })),
    );
    expect((await present(object)).metadata.uid).toBe(object.metadata.uid);
  }
}

const clusters = await Promise.all([1, 2].map(() => useCluster({ crds: false, controllers: [] })));

/** Follows the changelog, but starts the operator too early, and kills it again and again while it seals. */
async function upgrade(cluster, release, configs, task) {
  const { admin, audit } = cluster;
  const grant = (roles) =>
    admin.applyAll(
      namespace(OPERATOR_NAMESPACE),
      ...roles.flatMap((role) => [
        role,
        binding(role.kind === 'Role' ? `${OPERATOR_NAMESPACE}/nco` : 'nco', role, 'alice'),
      ]),
    );
  await grant(readManifests(fixture(release, 'role.yaml')));
  const preview = await nco(['diff', `--kubeconfig=${cluster.kubeconfig()}`]);
  expect(preview.stderr).toBe('');
  expect(preview.stdout).not.toMatch(/seed|kept/);

  const options = { user: 'alice', store: false };
  const early = await cluster.startOperator({ ...options, args: ['--leader-elect'], wait: false }, task);
  const refuses = async (advice) => {
    await eventually(() => expect(early.errors.at(-1)?.problem).toContain(advice));
    expect(await early.probe('/readyz')).toBe(503);
    expect(audit.requests({ user: 'alice' }).filter(({ verb, dryRun }) => verb !== 'get' && !dryRun)).toEqual([]);
  };
  await refuses('Run kubectl apply --server-side --force-conflicts -f crds/');
  await admin.applyAll(...readManifests(repoPath('crds')));
  await refuses(`nco rbac --namespace ${OPERATOR_NAMESPACE}`);
  await early.kill();
  await grant(parseManifests((await nco(['rbac', '-n', OPERATOR_NAMESPACE], ...configs)).stdout));
  // A new generation that means the same, so that the status which follows is the new operator's.
  for (const config of configs) await admin.patch(config, { spec: { suspend: false } });

  const proxy = await FaultProxy.start(cluster);
  const WRITES = /^(POST|PUT|PATCH|DELETE) (?!.*dryRun=)/;
  for (const writes of [1, 4, 8, 8, 8]) {
    const stall = proxy.inject(WRITES, 'silence', { after: writes });
    const doomed = await cluster.startOperator({ ...options, server: proxy.server, wait: false }, task);
    await eventually(async () => stall.hits.length > 0 || (await isSealed(cluster, configs)));
    await doomed.kill();
    stall.lift();
  }
  proxy.close();
  return cluster.startOperator(options, task);
}

async function isSealed({ admin }, configs) {
  const statuses = await Promise.all(configs.map(async (config) => (await admin.get(config)).status));
  return statuses.every(({ operatorNamespace }) => operatorNamespace);
}

/** All but the markers. */
const contentOf = ({ metadata: { uid, labels, annotations = {} }, status, ...body }) => ({
  ...{ uid, labels, ...body },
  annotations: Object.entries(annotations).filter(([key]) => !key.startsWith('nco.redhatcop.redhat.io/')),
});

describe.concurrent('after an upgrade that is killed again and again', { timeout: 180_000 }, () => {
  test('what release 0.1.0 stored is sealed, and then repaired, pruned and released', async ({ task }) => {
    const [cluster] = clusters;
    await restore(cluster);
    const read = () => Promise.all(stored.filter((each) => !isConfig(each)).map((each) => cluster.admin.get(each)));
    const before = await read();
    const operator = await upgrade(cluster, '0.1.0', configs, task);

    await expectTakenOver(cluster);
    const after = await read();
    expect(after.map(contentOf)).toEqual(before.map(contentOf));
    const records = after.flatMap(({ metadata }) => metadata.annotations?.[RECORD] ?? []);
    expect(records.filter((record) => !record.startsWith('{"seal":'))).toEqual([]);
    await expectEnforced(cluster);
    await expectPruned(cluster);
    expect(operator.errors).toEqual([]);
  });

  test('what release 0.2.0 stored goes on: patches, Once, a pause, an approval and a recreate', async (context) => {
    const [, cluster] = clusters;
    const { admin, ready, gone, objectReports } = cluster;
    const { holds, matches } = scenariosOn(cluster);
    context.skip(!existsSync(join(cluster.directory, 'etcd:0')), 'it needs a control plane with an etcd of its own');
    const inAnHour = new Date(Date.now() + 3_600_000).toISOString();
    const recording = parseManifests(
      readFileSync(fixture('0.2.0', 'objects.yaml'), 'utf8').replace(
        /"from":"[^"]+","until":"[^"]+"/,
        `"from":"${anHourAgo}","until":"${inAnHour}"`,
      ),
    );
    await restoreWithUids(cluster, recording);
    const carried = recording.find(({ metadata }) => metadata.name.startsWith('nco-carried-'));
    const { object: old } = JSON.parse(gunzipSync(Buffer.from(carried.data['object.json.gz'], 'base64')));
    const operator = await upgrade(cluster, '0.2.0', recording.filter(isConfig), context.task);

    await holds(secret('shop/frozen'), 'data', { version: btoa('2'), password: old.data.password });
    await gone(carried);
    await gone(configMap('lab/waiting'));
    await objectReports(namespaceConfig('approvals'), configMap('shop/waiting'), 'PrunePending');
    await objectReports(namespaceConfig('pauses'), configMap('shop/paused'), 'Paused');
    await holds(configMap('shop/paused'), 'data.a', 'edited');
    expect(await ready(namespaceConfig('once'))).not.toHaveProperty('once');
    await objectReports(namespaceConfig('patches'), configMap('lab/settings'), 'PrunePending');
    expect(await cluster.statusOf(namespaceConfig('patches'))).not.toHaveProperty('patchKey');

    // The status no longer has what format 1 needed, so the next process has only the store.
    await operator.stop();
    await admin.delete(namespaceConfig('patches'));
    await admin.delete(namespaceConfig('pauses'));
    await admin.patch(namespaceConfig('once'), { spec: { prune: { maxPending: 9, delaySeconds: 1 } } });
    const next = await cluster.startOperator({ user: 'alice', store: false }, context.task);
    for (const [name, tier] of Object.entries({ shop: 'old', lab: 'own' })) {
      await matches(namespace(name), { metadata: { labels: { tier } } });
      await holds(configMap(`${name}/settings`), 'data', { level: 'theirs' });
      await holds(secret(`${name}/login`), 'data', { user: btoa('ann') });
      await matches(binding(`${name}/team`), { subjects: [{ name: 'ann' }] });
      await objectReports(namespaceConfig('once'), configMap(`${name}/seed`), 'MadeOnce');
    }
    expect(cluster.audit.writes({ verb: 'create', resource: 'configmaps' })).toEqual([]);
    await objectReports(namespaceConfig('pauses'), configMap('shop/paused'), 'Paused');
    expect([...operator.errors, ...next.errors]).toEqual([]);
  });
});

async function expectTakenOver({ audit, ready, statusOf, objectReports }) {
  await objectReports(namespaceConfig('delayed'), configMap('old/pending'), 'PrunePending');
  for (const config of configs) {
    if (config.metadata.name !== 'delayed') await ready(config);
    await eventually(async () => expect(countsOf(await statusOf(config))).toEqual(countsOf(config.status)));
    expect((await statusOf(config)).takenOver).toBe(config.status.takenOver);
  }
  const objectWrites = (since) => audit.writes({ since }).filter(({ resource }) => !/configs$|^events$/.test(resource));
  await eventually(() => expect(objectWrites(Date.now() - 1000)).toEqual([]));
  const since = audit.mark();
  await consistently(() => expect(objectWrites(since)).toEqual([]), 2_000);
  const done = objectWrites(0).flatMap(({ code, resource, namespace, name }) =>
    code < 300 ? `${resource}/${namespace}/${name}` : [],
  );
  expect(done).toEqual([...new Set(done)]);
}

/** The stored digests and items tell a template's change from a tenant's edit. */
async function expectEnforced(cluster) {
  const { admin } = cluster;
  const { holds, matches } = scenariosOn(cluster);
  await admin.patch(networkPolicy('app/exact'), { spec: { ingress: [{}] } });
  await holds(networkPolicy('app/exact'), 'spec.ingress', undefined);

  for (const object of [networkPolicy('app/exact'), binding('red-home/viewers')]) {
    await admin.delete(object);
    await cluster.present(object);
  }

  const { spec } = await admin.get(namespaceConfig('basics'));
  const templates = spec.templates.map((each) => ({
    ...each,
    objectTemplate: each.objectTemplate.replace("note: 'first'", "note: 'second'").replace("'ours'", "'renamed'"),
  }));
  await admin.patch(namespaceConfig('basics'), { spec: { templates } });
  await matches(configMap('app/made'), { metadata: { labels: { edited: 'yes' }, annotations: { note: 'second' } } });
  await holds(serviceAccount('app/robot'), 'imagePullSecrets', expect.arrayContaining([{ name: 'renamed' }]));
  const { imagePullSecrets } = await admin.get(serviceAccount('app/robot'));
  expect(imagePullSecrets.map(({ name }) => name).sort()).toEqual(['renamed', 'theirs']);
}

async function expectPruned(cluster) {
  const { admin, gone } = cluster;
  const { matches, released, survive } = scenariosOn(cluster);
  const configMaps = (...paths) => paths.map((path) => configMap(path));
  const shared = await admin.get(configMap('app/shared'));
  const toRelease = await Promise.all(
    [
      ...configMaps('app/adopted', 'app/orphan', 'legacy/found'),
      ...['app', 'red-home', 'green-home'].map((name) => namespace(name)),
      ...['red-home/archive', 'green-home/archive'].map(volumeClaim),
    ].map((object) => admin.get(object)),
  );
  const toDelete = [
    ...configMaps('app/made', 'app/adopted-delete', 'app/copy', 'app/for-ann'),
    ...configMaps('legacy/inherited', 'old/pending'),
    binding('app/adopted'),
    binding('red-home/viewers'),
    networkPolicy('app/exact'),
    serviceAccount('app/robot'),
    secret('app/token'),
    deployment('app/web'),
  ];

  await admin.patch(namespaceConfig('delayed'), { spec: { prune: { delaySeconds: 1800 } } });
  await admin.patch(namespace('legacy'), { metadata: { labels: { legacy: null } } });
  for (const object of [namespaceConfig('basics'), user('ann'), group('red'), group('green'), group('blue')])
    await admin.delete(object);
  // Each holds an Orphan, so it is retained, and an approval only releases it.
  const retained = { metadata: { labels: { [RETAINED_LABEL]: 'true' } } };
  const homes = await Promise.all(['red-home', 'green-home'].map((name) => matches(namespace(name), retained)));
  for (const config of new Set(homes.map(({ metadata }) => JSON.parse(metadata.annotations[RECORD]).config))) {
    const approval = await nco(['approve', config.split('/')[1], '--yes', `--kubeconfig=${cluster.kubeconfig()}`]);
    expect(approval.code).toBe(0);
  }
  await Promise.all([...toDelete.map((object) => gone(object)), ...toRelease.map(released)]);
  await matches(namespace('blue-home'), { status: { phase: 'Terminating' } });
  await gone(namespaceConfig('basics'));
  // A tenant has written where their templates let them.
  for (const object of configMaps('app/create-only', 'app/excluded')) await matches(object, retained);
  await survive(shared);

  for (const config of configs) await admin.delete(config);
  for (const object of [...configs, shared, networkPolicy('red-home/chained')]) await gone(object);
}

import { expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { consistently, eventually } from '../../support/eventually.ts';
import { FaultProxy } from '../../support/fault-proxy.ts';
import {
  configMap,
  crd,
  group,
  groupConfig,
  manifest,
  namespace,
  readManifests,
  template,
  withMetadata,
} from '../../support/manifests.ts';
import { repoPath } from '../../support/repo.ts';
import { scenariosOn } from '../../support/scenario.ts';

const cluster = await useCluster({ controllers: [] });
const { admin, audit, ready, reports, objectReports, gone } = cluster;
const { scenario, matches, holds, survive } = scenariosOn(cluster);

const [configCrd] = readManifests(repoPath('crds/redhatcop.redhat.io_namespaceconfigs.yaml'));

async function onboard(type, spec) {
  const groups = ['a', 'b', 'c'].map((name) => group(`${type}-${name}`, { type }));
  const config = groupConfig(type, { type }, [namespace('{{ .Name }}')], spec);
  await admin.applyAll(...groups, config);
  await matches(config, { status: { inSync: 3 } });
  const homes = await Promise.all(groups.map(({ metadata }) => admin.get(namespace(metadata.name))));
  return { groups, config, homes };
}

test('an object waits out prune.delaySeconds, and a restart does not start the wait again', async () => {
  const first = await cluster.startOperator();
  const { enforce, select, config, writes } = await scenario('delayed');
  const settings = configMap('delayed/settings');
  await enforce([settings], { prune: { delaySeconds: 3600 } });
  const unselectedAt = Date.now();
  await select(false);
  await objectReports(config, settings, 'PrunePending');
  await first.kill();

  const since = audit.mark();
  await admin.patch(config, { spec: { prune: { delaySeconds: 6 } } });
  await cluster.startOperator();
  await gone(settings);
  await matches(config, { status: { pendingPrune: 0 } });
  expect(writes({ since })).toMatchObject([{ verb: 'delete' }]);
  // The start of the wait may be stored in whole seconds.
  expect(writes({ since })[0].time - unselectedAt).toBeGreaterThan(5000);
});

test('a group sync that deletes every Group and brings them back costs no namespace, even with a restart', async () => {
  const first = await cluster.startOperator();
  const { groups, config, homes } = await onboard('synced', { prune: { delaySeconds: 3, maxPending: 2 } });
  await admin.request('DELETE', '/apis/user.openshift.io/v1/groups?labelSelector=type%3Dsynced');
  expect((await reports(config, 'PruneBlocked')).message).toContain('maxPending');
  await consistently(() => expect(audit.writes({ verb: 'delete', resource: 'namespaces' })).toEqual([]), 3500);

  await first.kill();
  await admin.patch(config, { spec: { prune: { delaySeconds: 2 } } });
  await cluster.startOperator();
  await reports(config, 'PruneBlocked');
  await survive(...homes);

  // Their delay is long over, so the first Group's return must not set off the deletion of the other two.
  for (const returning of groups) {
    await admin.apply(returning);
    await objectReports(config, namespace(returning.metadata.name), 'InSync');
  }
  expect(await ready(config)).toMatchObject({ inSync: 3, pendingPrune: 0 });
  expect(audit.writes({ verb: 'delete', resource: 'namespaces' })).toEqual([]);

  await admin.delete(groups[0]);
  await holds(homes[0], 'status.phase', 'Terminating');
});

test('a backup restored with the operator stopped loses nothing, and is still pruned later', async () => {
  const first = await cluster.startOperator();
  const { enforce, select, config, writes } = await scenario('restored');
  const settings = configMap('restored/settings', { a: '1' });
  await enforce([settings]);
  await first.stop();
  for (const object of [config, settings]) {
    const { status: _status, ...saved } = await admin.patch(object, { metadata: { finalizers: null } });
    await admin.delete(object);
    await admin.create(withMetadata(saved, { uid: undefined, resourceVersion: undefined }), 'restore');
    // Creating resets the field managers, so a backup tool puts them back.
    await admin.patch(object, { metadata: { managedFields: saved.metadata.managedFields } });
  }

  await cluster.startOperator();
  await ready(config);
  expect(writes({ verb: 'delete' })).toEqual([]);
  await select(false);
  await gone(settings);
});

test('deleting the CRD of a looked-up object prunes nothing, even if it is gone before the operator asks', async () => {
  const proxy = await FaultProxy.start(cluster);
  const operator = await cluster.startOperator({ server: proxy.server });
  const { enforce, config } = await scenario('reader');
  const settingCrd = crd('lookup.example.com', 'Setting');
  await admin.applyAll(settingCrd);
  await admin.apply(manifest('lookup.example.com/v1', 'Setting', 'reader/input'));
  const { objectTemplate } = template(configMap('reader/output'));
  await enforce([`{{ if lookup "lookup.example.com/v1" "Setting" .Name "input" }}\n${objectTemplate}{{ end }}`]);
  const output = await admin.get(configMap('reader/output'));

  // The finalizer keeps the kind served until the operator has found its object missing.
  await admin.patch(settingCrd, { metadata: { finalizers: ['example.com/hold'] } });
  const delay = proxy.inject(/^GET .*customresourcedefinitions\/settings/, { code: 429, retryAfter: 1 });
  await admin.delete(settingCrd);
  await eventually(() => delay.hits.length > 0);
  await admin.patch(settingCrd, { metadata: { finalizers: null } });
  await gone(settingCrd);
  delay.lift();
  await reports(config, 'RenderFailed');
  await survive(output);
  await operator.kill();
  proxy.close();
});

test('deleting the Group CRD prunes nothing, and leaves NamespaceConfigs working', async () => {
  await cluster.startOperator();
  const { config, homes } = await onboard('unserved');
  const [groupCrd] = readManifests(repoPath('config/user-api/groups.yaml'));
  await admin.delete(groupCrd);
  await gone(groupCrd);
  expect((await reports(config, 'SourceAPIUnavailable')).message).toMatch(/group/i);
  await survive(...homes);

  const { enforce } = await scenario('unaffected');
  await enforce([configMap('unaffected/settings')]);
});

test('deleting a config CRD while the operator is down deletes no object', async () => {
  const first = await cluster.startOperator();
  const { enforce, config } = await scenario('offline');
  await enforce([namespace('offline-data')]);
  const data = await admin.get(namespace('offline-data'));
  await first.kill();
  await admin.delete(configCrd);
  await matches(config, { metadata: { deletionTimestamp: expect.any(String) } });
  await cluster.startOperator({ wait: false });
  await gone(configCrd);
  await survive(data);
  await admin.applyAll(configCrd);
});

test('deleting the config CRD deletes no object, also after a restart', async () => {
  const first = await cluster.startOperator();
  const { enforce } = await scenario('uninstalled');
  await enforce([namespace('uninstalled-data'), configMap('uninstalled/settings')]);
  const objects = [await admin.get(namespace('uninstalled-data')), await admin.get(configMap('uninstalled/settings'))];
  await admin.delete(configCrd);
  await gone(configCrd);
  await survive(...objects);

  await first.kill();
  await admin.applyAll(configCrd);
  await cluster.startOperator();
  const other = await scenario('reinstalled');
  await other.enforce([namespace('reinstalled-data'), configMap('reinstalled/settings')]);
  await survive(...objects);
});

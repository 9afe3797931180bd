import { afterAll, expect, onTestFinished, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import type { UserName } from '../../support/control-plane.ts';
import { consistently, eventually } from '../../support/eventually.ts';
import { FaultProxy, listsOf, watchesOf } from '../../support/fault-proxy.ts';
import { binding, configMap, type Manifest, manifest, namespace, namespaceConfig } from '../../support/manifests.ts';

type LeaseSpec = { holderIdentity?: string; renewTime: string; leaseDurationSeconds: number };

const cluster = await useCluster({ controllers: [] });
const { admin, audit, ready } = cluster;
const proxy = await FaultProxy.start(cluster);
afterAll(() => proxy.close());
// Each replica connects as a user of its own, so that the audit log tells them apart.
await admin.apply(binding('replicas', 'cluster-admin', 'alice', 'bob'));

const leaseIn = (name: string, spec?: LeaseSpec) =>
  manifest('coordination.k8s.io/v1', 'Lease', `${name}/b0b2f089.redhat.io`, { spec });
const leaseOf = async (name: string) => (await admin.get(leaseIn(name))).spec as LeaseSpec;
const startReplica = (user: UserName, name: string, server?: string) =>
  cluster.startOperator({ user, server, args: ['--leader-elect', `--leader-election-namespace=${name}`] });

async function keepOneObject(name: string): Promise<{ config: Manifest; object: Manifest }> {
  const object = configMap(`${name}/one`);
  const config = namespaceConfig(name, { test: name }, [object]);
  await admin.applyAll(namespace(name, { test: name }), config);
  return { config, object };
}

/** Deletes the object until this user is the one who brings it back. */
async function repairedBy(user: UserName, object: Manifest): Promise<void> {
  const since = audit.mark();
  const { namespace } = object.metadata;
  await eventually(
    async () => {
      await admin.delete(object);
      expect(audit.writes({ since, user, namespace, code: 201 })).not.toEqual([]);
    },
    { timeout: 90_000, interval: 500 },
  );
}

test("only the holder of upstream's Lease writes, and SIGTERM hands it over at once", async () => {
  const { config, object } = await keepOneObject('handover');
  const renewTime = new Date().toISOString().replace('Z', '000Z');
  await admin.create(leaseIn('handover', { holderIdentity: 'upstream', leaseDurationSeconds: 3600, renewTime }));
  const since = audit.mark();
  const alice = await startReplica('alice', 'handover');
  await consistently(() => expect(audit.writes({ since })).toEqual([]));

  await admin.patch(leaseIn('handover'), { spec: { holderIdentity: '' } });
  await ready(config);
  const held = await leaseOf('handover');
  expect(held.leaseDurationSeconds).toBe(15);
  const bob = await startReplica('bob', 'handover');
  await repairedBy('alice', object);
  expect(audit.writes({ since, user: 'bob' })).toEqual([]);
  expect([await alice.metric('nco_leader'), await bob.metric('nco_leader')]).toEqual([1, 0]);

  expect(await alice.stop()).toBe(0);
  // Given up, not left to expire.
  expect((await leaseOf('handover')).holderIdentity).not.toBe(held.holderIdentity);
  await repairedBy('bob', object);
  expect([...alice.errors, ...bob.errors]).toEqual([]);
});

test('a leader that cannot renew stops writing before its Lease expires, and stands by again', async () => {
  const { config, object } = await keepOneObject('cut-off');
  const alice = await startReplica('alice', 'cut-off', proxy.server);
  await ready(config);
  const bob = await startReplica('bob', 'cut-off');
  const since = audit.mark();
  const outage = proxy.inject(/\/leases\//, 'silence');
  await eventually(() => outage.hits.length > 0);
  const expiry = Date.parse((await leaseOf('cut-off')).renewTime) + 15_000;

  await repairedBy('bob', object);
  const timesOf = (user: UserName) => audit.writes({ since, user }).map(({ time }) => time);
  expect(Math.max(...timesOf('alice'))).toBeLessThan(expiry);
  expect(Math.min(...timesOf('bob'))).toBeGreaterThanOrEqual(expiry);
  expect(await alice.metric('nco_leader')).toBe(0);
  expect(await alice.probe('/readyz')).toBe(503);

  outage.lift();
  proxy.cut(/\/leases\//);
  await alice.ready();
  await bob.stop();
  await repairedBy('alice', object);
});

test('a Lease that is no longer renewed is taken once its pod is gone, but not from a holder outside a pod', async () => {
  const { object } = await keepOneObject('removed');
  const pod = manifest('v1', 'Pod', 'removed/old', { spec: { containers: [{ name: 'operator', image: 'nco:1' }] } });
  const renewTime = new Date().toISOString().replace('Z', '000Z');
  const lease = leaseIn('removed', { holderIdentity: 'laptop_0a-1b', leaseDurationSeconds: 3600, renewTime });
  await admin.applyAll(manifest('v1', 'ServiceAccount', 'removed/default'), lease);
  await eventually(() => admin.create(pod));
  const args = ['--leader-elect', '--leader-election-namespace=removed', '--leader-elect-retry-period=200ms'];
  await cluster.startOperator({ user: 'alice', args, env: { POD_NAME: 'new', POD_NAMESPACE: 'removed' } });

  for (const holderIdentity of ['laptop_0a-1b', 'old_0a-1b@removed']) {
    await admin.patch(lease, { spec: { holderIdentity } });
    await consistently(async () => expect(await leaseOf('removed')).toMatchObject({ holderIdentity }));
  }
  await admin.delete(pod);
  await repairedBy('alice', object);
  expect((await leaseOf('removed')).holderIdentity).toMatch(/^new_[-0-9a-f]+@removed$/);
});

test('a standby that may not list what a Ready config manages is not ready, but leads if no other does', async () => {
  const { config } = await keepOneObject('narrow');
  const alice = await startReplica('alice', 'narrow');
  await ready(config);
  const refusal = proxy.inject(listsOf('configmaps'), { code: 403 });
  onTestFinished(() => refusal.lift());
  const args = ['--leader-elect', '--leader-election-namespace=narrow'];
  const bob = await cluster.startOperator({ user: 'bob', server: proxy.server, args, wait: false });
  await eventually(() => refusal.hits.length > 1);
  expect(await bob.probe('/readyz')).toBe(503);
  await alice.stop();
  await bob.ready();
  expect(await bob.metric('nco_leader')).toBe(1);
});

test.concurrent.for([
  ['read the Lease', /^GET .*\/leases\//],
  ['write the Lease', /^PUT .*\/leases\//],
  ['list the configs', listsOf('groupconfigs')],
  ['list its store', /^GET \/api\/v1\/namespaces\/[^/]+\/secrets\?/],
  ['watch Namespaces', watchesOf('namespaces')],
  ['write a status', /^PATCH .*\/namespaceconfigs\/.*\/status/],
])('a standby that may not %s is not ready until it may', async ([what, requests], { task, onTestFinished }) => {
  const name = what.toLowerCase().replaceAll(' ', '-');
  const renewTime = new Date().toISOString().replace('Z', '000Z');
  await admin.applyAll(
    namespace(name),
    leaseIn(name, { holderIdentity: 'other', leaseDurationSeconds: 3600, renewTime }),
  );
  const own = await FaultProxy.start(cluster);
  onTestFinished(() => own.close());
  const refusal = own.inject(requests, { code: 403 });
  const args = ['--leader-elect', `--leader-election-namespace=${name}`];
  const standby = await cluster.startOperator({ server: own.server, args, wait: false }, task);
  await eventually(() => refusal.hits.length > 1);
  expect(await standby.probe('/readyz')).toBe(503);
  refusal.lift();
  await standby.ready();
  expect((await leaseOf(name)).holderIdentity).toBe('other');
});

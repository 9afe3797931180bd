import { randomBytes } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { OPERATOR_NAMESPACE } from '../../support/audit.ts';
import { useCluster } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';
import { deletesOf, FaultProxy, writesOf } from '../../support/fault-proxy.ts';
import { configMap, manifest, namespace, quota, secret, template, volumeClaim } from '../../support/manifests.ts';
import { startMutatingWebhook } from '../../support/mutating-webhook.ts';
import { scenariosOn } from '../../support/scenario.ts';

const cluster = await useCluster({ controllers: ['resourcequota'] });
const { admin, audit, ready, objectReports, gone } = cluster;
const { scenario, matches, holds } = scenariosOn(cluster);
const proxy = await FaultProxy.start(cluster);
afterAll(() => proxy.close());
const sharedOperator = await cluster.startOperator();

const recreating = (object, fields) => template(object, { recreate: true, ...fields });

describe.concurrent('an object with an immutable field', () => {
  test('is created anew when someone deletes the one that was in the way', async () => {
    const { configure } = await scenario('retyped');
    const existing = await admin.create(secret('retyped/key', { a: 'x' }, { type: 'example.com/old' }));
    const config = await configure([secret('retyped/key', { a: 'x' }, { type: 'example.com/new' })]);
    expect((await objectReports(config, existing, 'Immutable')).message).toMatch(/\.type changed by \w/);
    await admin.delete(existing);
    await holds(existing, 'type', 'example.com/new');
    await ready(config);
  });

  test('loses a key that nobody owns under Exact, since a new object would not have it', async () => {
    const { enforce } = await scenario('unowned');
    const theirs = await admin.create(configMap('unowned/settings', { a: '1', extra: 'x' }, { immutable: true }));
    await admin.patch(theirs, { metadata: { managedFields: [{}] } });
    await enforce([template(configMap('unowned/settings', { a: '1' }), { mode: 'Exact' })]);
    expect((await admin.get(theirs)).data).toEqual({ a: '1' });
  });

  test('keeps a key that a webhook adds to each new object, also under Exact', async ({ onTestFinished }) => {
    const { enforce } = await scenario('injected');
    const mutate = ({ metadata }) => (metadata.resourceVersion ? [] : [{ op: 'add', path: '/data/added', value: 'x' }]);
    onTestFinished(await startMutatingWebhook(cluster, { namespace: 'injected', resources: ['configmaps'], mutate }));
    const object = configMap('injected/settings', { a: '1' }, { immutable: true });
    const theirs = await eventually(async () => {
      const created = await admin.create(object);
      if (!created.data.added) await admin.delete(created);
      return created.data.added ? created : false;
    });
    await enforce([recreating(object, { mode: 'Exact' })]);
    expect((await admin.get(object)).metadata.uid).toBe(theirs.metadata.uid);
  });

  test('is replaced although it fills the quota itself', async () => {
    const frozen = (version) => configMap('full/only', { version }, { immutable: true });
    const { enforce } = await scenario('full');
    await enforce([recreating(frozen('1'))]);
    const limit = await admin.create(quota('full/one', { configmaps: '1' }));
    await holds(limit, 'status.used.configmaps', '1');
    await enforce([recreating(frozen('2'))]);
    await holds(frozen('2'), 'data.version', '2');
  });

  test('is replaced although it holds the node port itself', async () => {
    const service = (clusterIP) =>
      manifest('v1', 'Service', 'port/web', {
        spec: { type: 'NodePort', clusterIP, ports: [{ port: 80, nodePort: 30080 }] },
      });
    const { enforce } = await scenario('port');
    await enforce([recreating(service('10.96.0.50'))]);
    await enforce([recreating(service('10.96.0.51'))]);
    await matches(service(), { spec: { clusterIP: '10.96.0.51', ports: [{ nodePort: 30080 }] } });
  });
});

describe.concurrent('an object that exists without our label', () => {
  test('is adopted, and later repaired, although it fills the quota itself', async () => {
    const { enforce } = await scenario('filled');
    const existing = await admin.create(configMap('filled/only', { a: 'theirs' }));
    await holds(await admin.create(quota('filled/one', { configmaps: '1' })), 'status.used.configmaps', '1');
    await enforce([configMap('filled/only', { a: 'ours' })]);
    await admin.patch(existing, { metadata: { labels: null }, data: { a: 'theirs' } });
    await matches(existing, { metadata: { uid: existing.metadata.uid }, data: { a: 'ours' } });
  });

  test('is not charged to the quota a second time, if it is a volume claim', async () => {
    const { enforce } = await scenario('charged');
    await admin.create(volumeClaim('charged/data'));
    const limit = await admin.create(quota('charged/disk', { 'requests.storage': '2Gi' }));
    const used = { status: { used: { 'requests.storage': '1Gi' } } };
    await matches(limit, used);
    await enforce([volumeClaim('charged/data')]);
    expect(await admin.get(limit)).toMatchObject(used);
  });

  test('is adopted although it holds the node port itself', async () => {
    const spec = { type: 'NodePort', ports: [{ port: 80, nodePort: 30081 }] };
    const service = manifest('v1', 'Service', 'exposed/web', { spec });
    const { enforce } = await scenario('exposed');
    const { uid } = (await admin.create(service)).metadata;
    await enforce([service]);
    await matches(service, { metadata: { uid } });
  });
});

describe('the values that a recreate carries over', () => {
  const CARRIED = { seed: 'edited', theirs: 'kept' };
  const CARRIED_LABEL = 'nco.redhatcop.redhat.io/carried';
  const secretsIn = (name) => admin.list('v1', 'Secret', { namespace: name, labelSelector: CARRIED_LABEL });
  beforeAll(() => sharedOperator.kill());

  /** Leaves a recreate between its delete and its create, which fails until `resume` is called. */
  async function interruptedRecreate(name, fields = {}) {
    const object = (version) => configMap(`${name}/settings`, { version, seed: 'first' });
    const { config, configure, enforce } = await scenario(name);
    const version = (value) => [recreating(object(value), { excludedPaths: ['.data.seed'] })];
    await enforce(version('1'));
    await admin.patch(object(), { data: CARRIED, immutable: true, ...fields });

    const path = `namespaces/${name}/configmaps`;
    const when = () => proxy.arrivals(deletesOf(path)).length > 0;
    const failures = proxy.inject(writesOf(path), { code: 500 }, { when });
    await configure(version('2'));
    await gone(object());
    await eventually(() => failures.hits.length > 0);
    return {
      edit: async (value) => {
        await objectReports(await configure(version(value)), object(), 'WriteFailed');
      },
      resume: failures.lift,
      expectCarried: async (value) => {
        await holds(object(), 'data', { version: value, ...CARRIED });
        await ready(config);
      },
    };
  }

  test('outlast an edit of the config, in a Secret that is stored before the delete and goes afterwards', async () => {
    await admin.create(namespace('by-flag'));
    await cluster.startOperator({ server: proxy.server, args: ['--leader-election-namespace=by-flag'] });
    const { edit, resume, expectCarried } = await interruptedRecreate('edited');
    await edit('3');
    resume();
    await expectCarried('3');
    await eventually(async () => expect(await secretsIn('by-flag')).toEqual([]));
    const [stored] = audit.writes({ namespace: 'by-flag', resource: 'secrets' });
    const [deleted] = audit.writes({ namespace: 'edited', verb: 'delete' });
    expect(stored?.time).toBeLessThanOrEqual(deleted.time);
  });

  test('outlast a kill, in the default namespace, also when they are too large for one Secret', async () => {
    const options = { server: proxy.server };
    const first = await cluster.startOperator(options);
    const binaryData = { large: randomBytes(1_000_000).toString('base64') };
    const { resume, expectCarried } = await interruptedRecreate('killed', { binaryData });
    await first.kill();
    const stored = await secretsIn(OPERATOR_NAMESPACE);
    resume();
    await cluster.startOperator(options);
    await expectCarried('2');
    expect((await admin.get(configMap('killed/settings'))).binaryData?.large === binaryData.large).toBe(true);
    expect(stored).toHaveLength(2);
    await eventually(async () => expect(await secretsIn(OPERATOR_NAMESPACE)).toEqual([]));
  });

  test('keep the object from being deleted for as long as they cannot be stored', async () => {
    await cluster.startOperator({ server: proxy.server });
    const object = (version) => configMap('unstored/settings', { version });
    const { configure, enforce } = await scenario('unstored');
    await enforce([recreating(object('1'))]);
    await admin.patch(object(), { data: { theirs: 'kept' }, immutable: true });
    const refusal = proxy.inject(writesOf(`namespaces/${OPERATOR_NAMESPACE}/secrets`), { code: 403 });
    const { message } = await objectReports(await configure([recreating(object('2'))]), object(), 'WriteFailed');
    expect(message).toContain('cannot be stored, so it is not deleted');
    expect(audit.writes({ namespace: 'unstored', verb: 'delete' })).toEqual([]);
    refusal.lift();
    await holds(object(), 'data', { version: '2', theirs: 'kept' });
  });
});

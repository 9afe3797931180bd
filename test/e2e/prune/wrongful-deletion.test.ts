import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { consistently, eventually } from '../../support/eventually.ts';
import { deletesOf, FaultProxy } from '../../support/fault-proxy.ts';
import {
  configMap,
  group,
  groupConfig,
  namespace,
  namespaceConfig,
  secret,
  serviceAccount,
  template,
  volumeClaim,
  withMetadata,
} from '../../support/manifests.ts';
import { scenariosOn } from '../../support/scenario.ts';

const cluster = await useCluster({ controllers: ['serviceaccount'] });
const { admin, audit, ready, statusOf, objectReports, present, gone } = cluster;
const { scenario, matches, survive, released } = scenariosOn(cluster);
const proxy = await FaultProxy.start(cluster);
afterAll(() => proxy.close());
const sharedOperator = await cluster.startOperator({ server: proxy.server });

const FINALIZER = { finalizers: ['namespaceconfig-controller'] };
const DELETE = { deletionPolicy: 'Delete' };
const orphan = (object) => template(object, { deletionPolicy: 'Orphan' });
const counts = (config, expected) => eventually(async () => expect(await ready(config)).toMatchObject(expected));

/** A Group, and a GroupConfig that renders a Namespace for it. All three are called `name`. */
async function team(name, fields = {}) {
  const config = groupConfig(name, { team: name }, [template(namespace('{{ .Name }}', { home: name }), fields)]);
  const source = group(name, { team: name });
  await admin.applyAll(source, config);
  await counts(config, { inSync: 1 });
  return { config, source, home: await admin.get(namespace(name)) };
}

describe.concurrent('a Namespace', () => {
  test('is not deleted by a throttled request once its Group is back', async () => {
    const { config, source, home } = await team('throttled');
    const throttle = proxy.inject(deletesOf('namespaces/throttled'), { code: 429, retryAfter: 3 }, { times: 1 });
    await admin.delete(source);
    await eventually(() => throttle.hits.length > 0);
    await admin.create(source);
    await consistently(() => expect(audit.writes({ verb: 'delete', name: 'throttled' })).toEqual([]), 5_000);
    await counts(config, { sources: 1, inSync: 1 });
    await survive(home);
  });

  test('under Delete is kept by an Orphan object that a chained config renders in it', async () => {
    const { source, home } = await team('chained', DELETE);
    await ready(await admin.apply(namespaceConfig('chained', { home: 'chained' }, [orphan(volumeClaim('chained/a'))])));
    const claim = await present(volumeClaim('chained/a'));
    await admin.delete(source);
    await Promise.all([released(home), survive(home, claim)]);
  });

  test('under Delete is kept by an Orphan object that a chained config has already released', async () => {
    const { source, home } = await team('earlier', DELETE);
    const chained = await admin.apply(
      namespaceConfig('earlier', { home: 'earlier' }, [orphan(volumeClaim('earlier/a'))]),
    );
    const claim = await present(volumeClaim('earlier/a'));
    await admin.delete(chained);
    await released(claim);
    await admin.delete(source);
    await Promise.all([released(home), survive(home, claim)]);
  });

  test("under Delete is kept by another Group's Orphan object", async () => {
    const { source, home } = await team('host', DELETE);
    const guests = groupConfig('guests', { team: 'guest' }, [orphan(volumeClaim('host/{{ .Name }}'))]);
    await admin.applyAll(group('guest', { team: 'guest' }), guests);
    const claim = await present(volumeClaim('host/guest'));
    await admin.delete(source);
    await Promise.all([released(home), survive(home, claim)]);
  });

  test('is still deleted when a chained config renders no Orphan object in it', async () => {
    const { source, home } = await team('plain');
    await admin.apply(namespaceConfig('plain', { home: 'plain' }, [configMap('plain/a')]));
    await present(configMap('plain/a'));
    await admin.delete(source);
    await matches(home, { status: { phase: 'Terminating' } });
  });
});

describe.concurrent('an object', () => {
  test('that the cluster makes by itself is released, whoever won the race to create it', async () => {
    const labels = { scenario: 'built-in' };
    const accounts = ['default', 'builder', 'deployer'].map((name) => serviceAccount(`{{ .Name }}/${name}`));
    const config = namespaceConfig('built-in', labels, [...accounts, configMap('{{ .Name }}/kube-root-ca.crt')]);
    await ready(await admin.apply(config));
    const names = Array.from({ length: 30 }, (_, index) => `built-in-${index}`);
    await Promise.all(names.map((name) => admin.create(namespace(name, labels))));
    await counts(config, { inSync: 120 });

    await admin.patch(config, { spec: { labelSelector: { matchLabels: { scenario: 'none' } } } });
    await counts(config, { objects: 0, pendingPrune: 0 });
    const deletes = audit.writes({ verb: 'delete' }).filter((request) => names.includes(request.namespace));
    expect(deletes.map((request) => `${request.namespace}/${request.name}`)).toEqual([]);
    await released(await admin.get(configMap('built-in-0/kube-root-ca.crt')));
  });

  test("that is left only to another config's Audit template is pruned, and then reported missing", async () => {
    const object = configMap('audited/settings', { a: '1' });
    const { enforce } = await scenario('audited');
    await enforce([object]);
    const auditor = namespaceConfig('auditor', { scenario: 'audited' }, [template(object, { mode: 'Audit' })]);
    await ready(await admin.apply(auditor));
    await enforce([]);
    await gone(object);
    expect((await objectReports(auditor, object, 'Drifted')).message).toContain('missing');
  });

  test('of a controller called "manager" is released by a config that was applied with its finalizer', async () => {
    const { select } = await scenario('exported');
    const foreign = await admin.create(configMap('exported/theirs', { a: '1' }), 'manager');
    const config = namespaceConfig('exported', { scenario: 'exported' }, [configMap('exported/theirs', { a: '1' })]);
    await ready(await admin.apply(withMetadata(config, FINALIZER), 'kubectl'));
    await select(false);
    await released(foreign);
    expect((await statusOf(config)).takenOver).not.toBe(true);
  });
});

describe('an object that another config is about to share', () => {
  /** The first config stops rendering the object after `share`, which the operator has not heard of. */
  async function expectHandOver(first, second, object, silenced, share) {
    await first.enforce([object]);
    await ready(await admin.apply(second));
    const live = await admin.get(object);
    const endSilence = proxy.silenceWatches(silenced);
    try {
      await share();
      await first.select(false);
      await consistently(() => expect(first.writes({ verb: 'delete' })).toEqual([]), 3_000);
    } finally {
      endSilence();
    }
    await counts(second, { inSync: 1 });
    await survive(live);
  }

  test("stays while the watch of that config's sources is behind", async () => {
    const object = configMap('by-source/shared', { a: '1' });
    const second = groupConfig('by-source', { team: 'sharer' }, [object]);
    const share = () => admin.create(group('sharer', { team: 'sharer' }));
    await expectHandOver(await scenario('by-source'), second, object, 'groups', share);
  });

  test("stays while the watch of that config's lookup is behind", async () => {
    const object = configMap('by-lookup/shared', { a: '1' });
    const second = namespaceConfig('by-lookup-too', { 'kubernetes.io/metadata.name': 'by-lookup' }, [
      `{{ if lookup "v1" "Secret" .Name "switch" }}${JSON.stringify(object)}{{ end }}`,
    ]);
    const share = () => admin.create(secret('by-lookup/switch'));
    await expectHandOver(await scenario('by-lookup'), second, object, 'secrets', share);
  });
});

describe('after a restart', () => {
  beforeAll(() => sharedOperator.kill());

  test("a Namespace stays while another config's kind cannot be listed", async () => {
    const first = await cluster.startOperator();
    const { config, source, home } = await team('unlisted', DELETE);
    await ready(await admin.apply(groupConfig('claims', { team: 'unlisted' }, [orphan(volumeClaim('unlisted/a'))])));
    const claim = await admin.get(volumeClaim('unlisted/a'));
    await first.stop();

    await admin.delete(source);
    const outage = proxy.inject(/^GET [^?]*\/persistentvolumeclaims/, { code: 500 });
    await cluster.startOperator({ server: proxy.server, wait: false });
    await eventually(() => outage.hits.length > 1);
    await survive(home);
    await objectReports(config, home, 'PruneHeld');
    outage.lift();
    await Promise.all([released(home), released(claim)]);
  });

  test("a config counts as upstream's only on evidence that this operator cannot have left", async () => {
    const succeeded = {
      type: 'ReconcileSuccess',
      status: 'True',
      reason: 'LastReconcileCycleSucceded',
      message: '',
      lastTransitionTime: '2024-01-02T03:04:05Z',
      observedGeneration: 1,
    };
    const store = async (name, finalizerManager, status) => {
      const object = configMap(`${name}/settings`, { a: '1' });
      const { select } = await scenario(name);
      const config = withMetadata(namespaceConfig(name, { scenario: name }, [object]), FINALIZER);
      await admin.create(config, finalizerManager);
      if (status) await admin.patch(config, { status }, { fieldManager: 'restore', subresource: 'status' });
      return { config, select, live: await admin.create(object, 'manager') };
    };
    const upstreams = [
      await store('its-finalizer', 'manager'),
      await store('its-status', 'restore', { conditions: [succeeded] }),
      await store('taken-over', 'restore', { observedGeneration: 1, takenOver: true }),
    ];
    const ours = await store('our-status', 'restore', { observedGeneration: 1, conditions: [succeeded] });

    await cluster.startOperator();
    for (const { config, select } of [...upstreams, ours]) await ready(config).then(() => select(false));
    for (const { live } of upstreams) await gone(live);
    await released(ours.live);
  });
});

import { describe, expect, test } from 'vitest';
import { MANAGED_LABEL, RECORD_ANNOTATION } from '../../../src/api/markers.ts';
import { useCluster } from '../../support/cluster.ts';
import { consistently, eventually } from '../../support/eventually.ts';
import {
  binding,
  configMap,
  crd,
  deployment,
  type Manifest,
  manifest,
  namespace,
  namespaceConfig,
  type TemplateInput,
  template,
  withMetadata,
} from '../../support/manifests.ts';
import { startMutatingWebhook } from '../../support/mutating-webhook.ts';
import { scenariosOn } from '../../support/scenario.ts';

const cluster = await useCluster({ controllers: ['namespace'] });
const { admin, audit, ready, objectReports, present, gone, eventsOf } = cluster;
const { scenario, matches } = scenariosOn(cluster);
const operator = await cluster.startOperator();

const keep = async (name: string, ...templates: TemplateInput[]) => (await scenario(name)).configure(templates);

const recordOf = ({ metadata }: Manifest) => (metadata.annotations as Record<string, string>)[RECORD_ANNOTATION];

/** A write that was under way may still land, but a loop keeps adding more. */
function comesToRest(name: string): Promise<void> {
  return eventually(() => {
    const since = audit.mark();
    return consistently(() => expect(audit.writes({ since, namespace: name })).toEqual([]));
  });
}

test('400 objects of four kinds in ten namespaces arrive with no failed or misaddressed request', async () => {
  const groups = { ingresses: 'networking.k8s.io', services: undefined, deployments: 'apps', configmaps: undefined };
  const templates = Array.from({ length: 10 }, (_, index) => `{{ .Name }}/web-${index}`).flatMap((path) => [
    manifest('networking.k8s.io/v1', 'Ingress', path, {
      spec: { defaultBackend: { service: { name: 'web', port: { number: 80 } } } },
    }),
    manifest('v1', 'Service', path, { spec: { ports: [{ port: 80 }] } }),
    deployment(path),
    configMap(path, { owner: '{{ .Name }}' }),
  ]);
  const config = namespaceConfig('mixed', { scenario: 'mixed' }, templates);
  const namespaces = Array.from({ length: 10 }, (_, index) => namespace(`mixed-${index}`, { scenario: 'mixed' }));
  // The checks of its rights, at its start, ask about objects that do not exist.
  const since = audit.mark();
  await admin.applyAll(...namespaces, config);

  expect(await ready(config, { timeout: 120_000 })).toMatchObject({ objects: 400, inSync: 400 });
  for (const [resource, apiGroup] of Object.entries(groups)) {
    await eventually(() => expect(audit.writes({ resource, apiGroup, code: 201 })).toHaveLength(100));
  }
  expect(audit.requests({ since, user: 'operator' }).filter(({ code }) => code >= 400)).toEqual([]);
  expect(operator.errors).toEqual([]);
});

describe.concurrent('with others at work', () => {
  test('a terminating namespace is left in peace, and gets its objects when it is made again', async () => {
    const objects = [configMap('ending/one'), binding('ending/viewers', 'view', 'alice')];
    const config = await keep('ending', ...objects);
    await ready(config);
    const blocker = await admin.create(withMetadata(configMap('ending/blocker'), { finalizers: ['example.com/hold'] }));
    const since = audit.mark();
    await admin.delete(namespace('ending'));
    await Promise.all(objects.map((object) => gone(object)));
    await admin.apply(namespaceConfig('ending', { scenario: 'ending' }, [...objects, configMap('ending/two')]));
    await ready(config);
    await consistently(() => expect(audit.writes({ since, namespace: 'ending', user: 'operator' })).toEqual([]));

    await admin.patch(blocker, { metadata: { finalizers: null } });
    await gone(namespace('ending'), { timeout: 120_000 });
    await admin.create(namespace('ending', { scenario: 'ending' }));
    await Promise.all([...objects, configMap('ending/two')].map((object) => present(object)));
    expect(
      operator.logs.filter((entry) => entry.level !== 'info' && /"ending|\/ending/.test(JSON.stringify(entry))),
    ).toEqual([]);
  });

  test("a managed kind's CRD may arrive late, be removed and come back", async () => {
    const [definition, widget] = [crd('example.com', 'Widget'), manifest('example.com/v1', 'Widget', 'late/one')];
    const config = await keep('late', widget, configMap('late/other'));
    const { uid } = (await present(configMap('late/other'))).metadata;
    await objectReports(config, widget, 'KindNotServed');
    await admin.applyAll(definition);
    await ready(config);
    await admin.get(widget);

    await admin.delete(definition);
    await gone(definition);
    await objectReports(config, widget, 'KindNotServed');
    await admin.applyAll(definition);
    await present(widget);
    await matches(configMap('late/other'), { metadata: { uid } });

    // A kind that is gone has nothing left to prune, so it does not hold up the config's deletion.
    await admin.delete(definition);
    await gone(definition);
    await admin.delete(config);
    await Promise.all([gone(config), gone(configMap('late/other'))]);
  });

  test('what a mutating webhook makes of a write counts as in sync, and edits are still repaired', async (context) => {
    const containers = '/spec/template/spec/containers';
    const mutated = [{ name: 'web', image: 'mirror.example.com/web:1' }, { name: 'sidecar' }];
    const sidecar = { op: 'add', path: `${containers}/-`, value: { name: 'sidecar', image: 'sidecar:1' } };
    const mutate = (object: Manifest) => {
      const pod = (object.spec as { template: { spec: { containers: { image: string }[] } } }).template.spec;
      const value = pod.containers[0]?.image.replace(/^web/, 'mirror.example.com/web');
      return [{ op: 'replace', path: `${containers}/0/image`, value }, ...(pod.containers.length < 2 ? [sidecar] : [])];
    };
    context.onTestFinished(
      await startMutatingWebhook(cluster, { namespace: 'hooked', resources: ['deployments'], mutate }),
    );
    await admin.apply(namespace('hooked'));
    const trial = ['POST', '/apis/apps/v1/namespaces/hooked/deployments?dryRun=All', deployment('hooked/a')] as const;
    await eventually(async () => JSON.stringify(await admin.request(...trial)).includes('sidecar'));

    const object = deployment('hooked/web');
    const config = await keep('hooked', object);
    await ready(config);
    await comesToRest('hooked');
    expect(audit.writes({ namespace: 'hooked' })).toHaveLength(1);

    await admin.patch(object, [{ op: 'replace', path: `${containers}/0/image`, value: 'other:2' }]);
    await matches(object, { spec: { template: { spec: { containers: mutated } } } });
    await comesToRest('hooked');
    await ready(config);
  });

  test('a fight over a field slows down and names the path, and excluding it ends the fight', async () => {
    const object = configMap('fought/one', { size: 'ours', other: 'ours' });
    const config = await keep('fought', object);
    await ready(config);
    const fightBack = () => admin.patch(object, { data: { size: 'theirs' } }, { fieldManager: 'rival' });
    const contested = await eventually(
      () => fightBack().then(() => objectReports(config, object, 'Contested', { timeout: 0 })),
      { interval: 50 },
    );
    expect(contested.message).toContain('.data.size');
    const since = audit.mark();
    await consistently(fightBack, 5_000);
    expect(audit.writes({ since, namespace: 'fought' }).length).toBeLessThan(8);
    expect(JSON.stringify(await eventsOf(config, 'Repaired'))).toContain('rival');

    await ready(await keep('fought', template(object, { excludedPaths: ['.data.size'] })));
    await fightBack();
    await admin.patch(object, { data: { other: 'theirs' } });
    await matches(object, { data: { size: 'theirs', other: 'ours' } });
  });

  test('edited markers are repaired, and the object is still pruned', async () => {
    const object = configMap('markers/one', { a: '1' });
    const config = await keep('markers', object, template(configMap('markers/orphan'), { deletionPolicy: 'Orphan' }));
    await ready(config);
    const original = await admin.get(object);
    const markers = { labels: { [MANAGED_LABEL]: 'true' }, annotations: { [RECORD_ANNOTATION]: recordOf(original) } };
    const records = [null, '', '{', 'null', '[]', '{}', recordOf(await admin.get(configMap('markers/orphan')))];
    for (const metadata of [
      { labels: { [MANAGED_LABEL]: 'false' } },
      { labels: null, annotations: null },
      ...records.map((record) => ({ annotations: { [RECORD_ANNOTATION]: record } })),
    ]) {
      await admin.patch(object, { metadata });
      await matches(object, { metadata: { ...markers, uid: original.metadata.uid } });
    }
    await admin.delete(config);
    await gone(object);
  });

  test("markers copied onto another object do not make it the operator's to delete", async () => {
    const config = await keep('copied', configMap('copied/one'));
    const { labels, annotations } = (await present(configMap('copied/one'))).metadata;
    const copy = await admin.apply(withMetadata(configMap('copied/copy'), { labels, annotations }), 'nco');
    await admin.delete(config);
    await Promise.all([gone(config), gone(configMap('copied/one'))]);
    expect(await admin.get(copy)).toEqual(copy);
  });

  test('an edit locked in with immutable: true is undone by replacing the object', async () => {
    const object = configMap('locked/one', { a: 'ours' });
    const config = await keep('locked', object);
    await ready(config);
    await admin.patch(object, { immutable: true, data: { a: 'theirs' } });
    await matches(object, { data: { a: 'ours' } });
    expect((await admin.get(object)).immutable).toBeUndefined();
    await ready(config);
  });

  test("a tenant's finalizer is reported, keeps no access alive and does not hold up the config", async () => {
    const objects = [binding('held/viewers', 'view', 'alice'), configMap('held/one')] as const;
    const config = await keep('held', ...objects);
    await ready(config);
    for (const object of objects) await admin.patch(object, { metadata: { finalizers: ['example.com/hold'] } });
    await admin.apply(namespace('held'));
    for (const object of objects) await objectReports(config, object, 'DeletionPending');
    await eventually(async () => expect((await admin.get(objects[0])).subjects).toBeUndefined());

    await admin.patch(objects[0], { subjects: objects[0].subjects });
    await eventually(async () => expect((await admin.get(objects[0])).subjects).toBeUndefined());
    await admin.delete(config);
    await gone(config);
    await matches(objects[1], { metadata: { finalizers: ['example.com/hold'] } });
  });

  test('configs that are deleted together leave no shared object behind', async () => {
    const { source } = await scenario('together');
    const objects = Array.from({ length: 5 }, (_, index) => configMap(`together/shared-${index}`));
    const configs = objects.flatMap((object, index) =>
      ['a', 'b'].map((side) =>
        namespaceConfig(`together-${index}${side}`, { scenario: source.metadata.name }, [object]),
      ),
    );
    await admin.applyAll(...configs);
    await Promise.all(configs.map((config) => ready(config)));
    await Promise.all(configs.map((config) => admin.delete(config)));
    await Promise.all(configs.map((config) => gone(config)));
    expect(await admin.list('v1', 'ConfigMap', { namespace: 'together' })).toEqual([]);
  });

  test('a wanted object that is deleted behind a finalizer comes back once it has gone', async () => {
    const object = configMap('lingering/one');
    const config = await keep('lingering', object);
    await ready(config);
    const { uid } = (await admin.patch(object, { metadata: { finalizers: ['example.com/hold'] } })).metadata;
    await admin.delete(object);
    await objectReports(config, object, 'DeletionPending');
    await admin.patch(object, { metadata: { finalizers: null } });
    await eventually(async () => expect((await admin.get(object)).metadata.uid).not.toBe(uid));
    await ready(config);
  });
});

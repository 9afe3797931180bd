import { expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';
import { deployment, manifest, template, withMetadata } from '../../support/manifests.ts';
import { startMutatingWebhook } from '../../support/mutating-webhook.ts';
import { scenariosOn } from '../../support/scenario.ts';

const cluster = await useCluster({ userApi: false });
const { admin, audit, ready, objectReports } = cluster;
const { scenario, holds, matches } = scenariosOn(cluster);

function runningAs(path, fields) {
  const object = deployment(path);
  Object.assign(object.spec.template.spec, fields);
  return object;
}

test('defaults that rule out a new value make way for it, also in a map that was declared empty', async () => {
  await cluster.startOperator();
  const { enforce } = await scenario('strategy');
  const before = [deployment('strategy/absent'), deployment('strategy/empty', { strategy: {} })];
  await enforce(before);
  await enforce(['absent', 'empty'].map((name) => deployment(`strategy/${name}`, { strategy: { type: 'Recreate' } })));
  for (const object of before) expect((await admin.get(object)).spec.strategy).toEqual({ type: 'Recreate' });
});

test('an object with "immutable" in its name is not replaced over such a default', async () => {
  await cluster.startOperator();
  const { enforce } = await scenario('named');
  const app = (spec) => template(deployment('named/immutable-app', spec), { recreate: true });
  await enforce([app({})]);
  const { metadata } = await admin.get(deployment('named/immutable-app'));
  await enforce([app({ strategy: { type: 'Recreate' } })]);
  expect((await admin.get(deployment('named/immutable-app'))).metadata.uid).toBe(metadata.uid);
});

test('a dropped serviceAccountName does not come back from its older alias', async () => {
  const operator = await cluster.startOperator();
  const { enforce, configure, staysAtRest } = await scenario('account');
  const named = (name) => runningAs(`account/${name}`, { serviceAccountName: 'powerful' });
  const [early, late] = [deployment('account/early'), deployment('account/late')];
  const aliased = runningAs('account/aliased', { serviceAccount: 'powerful' });
  await enforce([named('early'), named('late'), named('aliased')]);
  await enforce([early, named('late'), aliased]);
  await holds(early, 'spec.template.spec.serviceAccountName', undefined);
  await holds(aliased, 'spec.template.spec.serviceAccountName', 'powerful');

  await operator.stop();
  const config = await configure([early, late, aliased]);
  await cluster.startOperator();
  await ready(config);
  await holds(late, 'spec.template.spec.serviceAccountName', undefined);
  await staysAtRest();
});

test('a restart does not rewrite an object that holds both immutable defaults and normalised values', async () => {
  const operator = await cluster.startOperator();
  const { enforce, writes, staysAtRest } = await scenario('normalised');
  const containers = [{ name: 'task', image: 'task:1', resources: { limits: { cpu: 0.5 } } }];
  const spec = { backoffLimit: 2, template: { spec: { restartPolicy: 'Never', containers } } };
  const [untouched, edited] = ['untouched', 'edited'].map((name) =>
    manifest('batch/v1', 'Job', `normalised/${name}`, { spec }),
  );
  await enforce([untouched, edited].map((job) => template(job, { mode: 'Exact' })));
  await operator.stop();
  await admin.patch(edited, { spec: { backoffLimit: 9 } });

  const since = audit.mark();
  await cluster.startOperator();
  await matches(edited, { spec: { backoffLimit: 2 } });
  await eventually(() => expect(writes({ since }).map(({ name }) => name)).toContain('edited'));
  await staysAtRest();
  expect(writes({ since }).map(({ name }) => name)).not.toContain('untouched');
});

test('objects made by POST and by apply are treated alike, and defaults cost no request', async () => {
  const operator = await cluster.startOperator();
  const { enforce, configure, writes } = await scenario('posted');
  const names = ['posted', 'changed', 'applied'];
  const apps = (spec, changes = {}) =>
    names.map((name) => deployment(`posted/${name}`, { ...spec, ...(name === 'changed' && changes) }));
  const first = { minReadySeconds: 1, paused: true };
  await admin.apply(deployment('posted/applied'), 'nco');
  await enforce(apps(first));
  await enforce(apps(first, { minReadySeconds: 2 }));
  expect(writes({ name: 'changed' }).map(({ verb }) => verb)).toEqual(['create', 'patch']);

  await operator.stop();
  const since = audit.mark();
  const second = await cluster.startOperator();
  await enforce(apps(first, { minReadySeconds: 2 }), { templateEngine: 'Go' });
  expect(audit.requests({ since, user: 'operator', namespace: 'posted' })).toEqual([]);

  await second.stop();
  const config = await configure(apps({ minReadySeconds: 1 }));
  await cluster.startOperator();
  await ready(config);
  const specs = await Promise.all(apps({}).map(async (app) => (await admin.get(app)).spec));
  const comparable = specs.map(({ selector, template, ...rest }) => ({ ...rest, pod: template.spec }));
  expect(comparable[0]).not.toHaveProperty('paused');
  expect(comparable).toEqual(names.map(() => comparable[2]));
});

test('a field that is dropped while a refused change is mended goes', async () => {
  await cluster.startOperator();
  const { enforce, configure } = await scenario('mended');
  const app = (spec) => deployment('mended/app', spec);
  await enforce([app({ paused: true })]);
  await objectReports(await configure([app({ paused: true, minReadySeconds: -1 })]), app(), 'Invalid');
  await enforce([app({ minReadySeconds: 1 })]);
  expect((await admin.get(app())).spec).not.toHaveProperty('paused');
});

test('a probe that is dropped from a recreated object goes with its defaults', async () => {
  await cluster.startOperator();
  const { enforce } = await scenario('probed');
  const app = (labels, container?) => {
    const object = deployment('probed/app', { selector: { matchLabels: labels } }, container);
    object.spec.template.metadata.labels = labels;
    return template(object, { recreate: true });
  };
  const probe = { livenessProbe: { httpGet: { port: 80 } } };
  await enforce([app({ app: 'old' }, probe)]);
  await enforce([app({ app: 'new' }, probe)]);
  await enforce([app({ app: 'new' })]);
  expect(JSON.stringify((await admin.get(deployment('probed/app'))).spec)).not.toContain('livenessProbe');
});

test('what admission put in an object at its creation stays when the template gains a field', async (context) => {
  await cluster.startOperator();
  const { enforce, writes } = await scenario('admitted');
  const [resources, securityContext] = [{ limits: { cpu: '1' } }, { runAsUser: 1000 }];
  const additions = [
    { op: 'add', path: '/spec/template/spec/containers/0/resources', value: resources },
    { op: 'add', path: '/spec/template/spec/securityContext', value: securityContext },
  ];
  const mutate = ({ metadata }) => (metadata.resourceVersion ? [] : additions);
  context.onTestFinished(
    await startMutatingWebhook(cluster, { namespace: 'admitted', resources: ['deployments'], mutate }),
  );
  const trial = ['POST', '/apis/apps/v1/namespaces/admitted/deployments?dryRun=All', deployment('admitted/a')] as const;
  await eventually(async () => JSON.stringify(await admin.request(...trial)).includes('runAsUser'));

  await enforce([deployment('admitted/grown'), deployment('admitted/labelled')]);
  const changed = [
    deployment('admitted/grown', { paused: true }),
    withMetadata(deployment('admitted/labelled'), { labels: { tier: 'gold' } }),
  ];
  await enforce(changed);
  for (const object of changed)
    expect((await admin.get(object)).spec.template.spec).toMatchObject({
      securityContext,
      containers: [{ resources }],
    });
  expect(writes({ name: 'labelled' }).map(({ verb }) => verb)).toEqual(['create', 'patch']);
});

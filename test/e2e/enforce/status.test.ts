import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';
import { configMap, quota, secret, template, withMetadata } from '../../support/manifests.ts';
import { scenariosOn } from '../../support/scenario.ts';
import { toolPath } from '../../support/tools.ts';
import { conditionOf, statusKey } from '../../support/waits.ts';

const cluster = await useCluster({ controllers: [], userApi: false });
const { admin, audit, statusOf, reports, objectReports, gone, eventsOf } = cluster;
const { scenario, matches, holds } = scenariosOn(cluster);
const operator = await cluster.startOperator({ args: ['--zap-log-level=debug'] });

const many = (count, object) => `{{ range until ${count} }}\n---\n${template(object).objectTemplate}{{ end }}`;
const trueConditions = ({ conditions }) =>
  conditions
    .filter(({ status }) => status === 'True')
    .map(({ type }) => type)
    .sort();

describe.concurrent('status', () => {
  test("has kstatus's and upstream's conditions, of which only those that hold are true", async () => {
    const { enforce, configure, config } = await scenario('conditions');
    const good = await enforce([configMap('conditions/settings')]);
    expect(trueConditions(good)).toEqual(['Ready', 'ReconcileSuccess']);
    expect(conditionOf(good.conditions, 'ReconcileSuccess').reason).toBe('LastReconcileCycleSucceded');
    expect(good).toMatchObject({ sources: 1, objects: 1, inSync: 1, failed: 0, drifted: 0, pendingPrune: 0 });

    await reports(await configure(['{{ end }}']), 'RenderFailed');
    const bad = await statusOf(config);
    expect(trueConditions(bad)).toEqual(['ReconcileError', 'Stalled']);
    expect(conditionOf(bad.conditions, 'ReconcileError').reason).toBe('LastReconcileCycleFailed');
    for (const condition of bad.conditions) expect(condition.observedGeneration).toBe(2);

    const mended = await enforce([configMap('conditions/settings')]);
    expect(trueConditions(mended)).toEqual(['Ready', 'ReconcileSuccess']);
    expect(mended.renderErrors ?? []).toEqual([]);
  });

  test('names the template, line, source and cause of a render error; the other templates stay enforced', async () => {
    const { configure, config } = await scenario('mistake');
    const good = configMap('mistake/good', { a: '1' });
    await configure([good, 'kind: ConfigMap\nmetadata:\n  name: {{ .metadata.name }}']);
    await reports(config, 'RenderFailed');
    expect((await statusOf(config)).renderErrors).toEqual([
      { template: 1, line: 3, source: 'mistake', message: expect.stringContaining('.Name') },
    ]);
    await objectReports(config, good, 'InSync');
    await admin.patch(good, { data: { a: 'x' } });
    await holds(good, 'data', { a: '1' });
  });

  test('serves kubectl wait and kubectl get', async () => {
    const { configure } = await scenario('kubectl');
    const path = await toolPath('kubectl');
    const flags = ['--kubeconfig', cluster.kubeconfig(), '--cache-dir', cluster.directory];
    const kubectl = async (...args) => (await promisify(execFile)(path, [...flags, ...args])).stdout;
    await configure([many(3, configMap('kubectl/c{{ . }}'))]);
    await kubectl('wait', '--for=condition=Ready', '--timeout=60s', 'namespaceconfig/kubectl');
    expect(await admin.list('v1', 'ConfigMap', { namespace: 'kubectl' })).toHaveLength(3);
    expect(await kubectl('get', 'namespaceconfig/kubectl')).toMatch(
      /^NAME +READY +SOURCES +OBJECTS +FAILED +FAILED-SOURCES +AGE\nkubectl +True +1 +3 +0 +0 +\w+\n$/,
    );
  });

  test('lists every object up to 50, then only those in trouble, and stays small', async () => {
    const { enforce, configure, config } = await scenario('large');
    const good = (count) => many(count, configMap('large/good-{{ . }}'));
    expect(Object.keys((await enforce([good(50)])).lockedResourceStatuses)).toHaveLength(50);
    expect((await enforce([good(51)])).lockedResourceStatuses ?? {}).toEqual({});

    const bad = configMap('large/Bad');
    await configure([good(51), bad]);
    await objectReports(config, bad, 'Invalid');
    await matches(config, { status: { inSync: 51 } });
    expect(Object.keys((await statusOf(config)).lockedResourceStatuses)).toEqual([statusKey(bad)]);

    await configure([
      good(51),
      many(60, configMap('large/Bad-{{ . }}', { ['!'.repeat(900)]: '', ['é'.repeat(900)]: '' })),
    ]);
    const { status } = await matches(config, { status: { objects: 111, inSync: 51, failed: 60 } });
    const listed = Object.keys(status.lockedResourceStatuses);
    expect(listed).toContainEqual(expect.stringContaining('Bad-'));
    expect(listed.length).toBeLessThanOrEqual(50);
    expect(Buffer.byteLength(JSON.stringify(status))).toBeLessThan(100_000);
    await admin.delete(config);
    await gone(config);
  });

  test('is written about once a second at most, however fast things change', async () => {
    const { enforce, configure } = await scenario('busy');
    const version = (number) => [configMap('busy/settings', { number: `${number}` })];
    await enforce(version(0));
    const since = audit.mark();
    for (let number = 1; number <= 20; number++) {
      await configure(version(number));
      await holds(configMap('busy/settings'), 'data.number', `${number}`);
    }
    await enforce(version(21));
    const written = audit.writes({ name: 'busy', subresource: 'status', code: 200, since });
    expect(written.length).toBeLessThanOrEqual((Date.now() - since) / 1000 + 2);
  });
});

describe.concurrent("a Secret's value reaches no status, Event or log", () => {
  const expectHidden = async (config, value) => {
    const { status } = await admin.get(config);
    const shown = JSON.stringify([status, await eventsOf(config), operator.lines]);
    for (const form of [value, btoa(value)]) expect(shown).not.toContain(form);
  };
  const lookedUp = '(lookup "v1" "Secret" .Name "vault").data.key | b64dec';

  test.for([
    ['typed', '918273645', secret('typed/login', { pin: 918273645 })],
    ['nested', 'nested-s3cret', secret('nested/login', { pin: { inner: 'nested-s3cret' } })],
    ['encoded', 'not base64 s3cret!', secret('encoded/login', undefined, { data: { pin: 'not base64 s3cret!' } })],
    ['label', 'label s3cret!', withMetadata(configMap('label/copy'), { labels: { a: `{{ ${lookedUp} }}` } })],
    ['parsed', 'parsed-s3cret', 'kind: Secret\nstringData:\n  pin: "parsed-s3cret" x: ['],
    ['function', 'function-s3cret', `{{ semver (${lookedUp}) }}{{ fail (${lookedUp}) }}`],
  ])('through an error: %s', async ([name, value, bad]) => {
    const { configure, config } = await scenario(name);
    await admin.apply(secret(`${name}/vault`, { key: value }));
    await configure([bad]);
    await eventually(async () => expect(trueConditions(await statusOf(config))).toContain('ReconcileError'));
    await expectHidden(config, value);
  });

  test('through a repair or a drift report', async () => {
    const { configure, config } = await scenario('repaired');
    const [held, audited] = ['held', 'audited'].map((name) => secret(`repaired/${name}`, { key: 'wanted-s3cret' }));
    const tampering = { stringData: { key: 'tenant-s3cret' } };
    await admin.apply({ ...audited, ...tampering });
    await configure([held, template(audited, { mode: 'Audit' })]);
    await objectReports(config, audited, 'Drifted');
    await objectReports(config, held, 'InSync');
    await admin.patch(held, tampering);
    await eventually(async () => expect(await eventsOf(config, 'Repaired')).toHaveLength(1));
    await expectHidden(config, 'wanted-s3cret');
    await expectHidden(config, 'tenant-s3cret');
  });
});

test.concurrent('metrics count by config, never by namespace or object, and go with the config', async () => {
  const { enforce, configure, config } = await scenario('measured');
  const settings = configMap('measured/unlisted', { a: '1' });
  const labels = { config_kind: 'NamespaceConfig', config: 'measured' };
  const reads = (name, extra) => operator.metric(name, { ...labels, ...extra });
  await enforce([settings]);
  expect(await reads('nco_objects', { state: 'in_sync' })).toBe(1);
  expect(await reads('nco_config_ready')).toBe(1);

  await admin.patch(settings, { data: { a: 'x' } });
  await eventually(async () => expect(await reads('nco_repairs_total')).toBe(1));
  await reports(await configure([settings, '{{ fail "no" }}']), 'RenderFailed');
  expect(await reads('nco_config_ready')).toBe(0);
  expect(await reads('nco_render_errors_total')).toBeGreaterThan(0);
  expect(await operator.metric('nco_repair_duration_seconds_count')).toBeGreaterThan(0);
  expect(await operator.metric('nco_api_requests_total', { code: '201' })).toBeGreaterThan(0);
  expect(await operator.metric('nco_queue_depth')).toBeGreaterThanOrEqual(0);
  expect(await operator.metric('nco_leader')).toBe(1);
  expect(await operator.metrics()).not.toMatch(/unlisted|namespace="/);

  await admin.delete(config);
  await eventually(async () => expect(await operator.metrics()).not.toContain('measured'));
});

test.concurrent("a value that the server refuses with a 500 is not counted as the server's failure", async () => {
  const { enforce, configure } = await scenario('miscounted');
  await enforce([quota('miscounted/pods', { pods: '1' })]);
  const { message } = await reports(await configure([quota('miscounted/pods', { pods: 'lots' })]), 'Invalid');
  expect(message).toContain('a quantity is not valid');
  expect(await operator.metric('nco_api_requests_total', { verb: 'patch', code: '500' })).toBeUndefined();
  expect(await operator.metric('nco_api_requests_total', { verb: 'patch', code: '422' })).toBeGreaterThan(0);
});

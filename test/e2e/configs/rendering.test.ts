import { describe, expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { consistently, eventually } from '../../support/eventually.ts';
import { configMap, namespace, namespaceConfig, secret, template } from '../../support/manifests.ts';
import { scenariosOn } from '../../support/scenario.ts';
import { testGeneratedValues } from './rendering/generated-values.ts';
import { testTenantText } from './rendering/tenant-text.ts';

const cluster = await useCluster({ controllers: [], userApi: false });
const { admin, audit, ready, reports, present, gone } = cluster;
const { scenario, matches, holds, survive } = scenariosOn(cluster);
const operator = await cluster.startOperator();

const NUNJUCKS = { templateEngine: 'Nunjucks' };

async function addNamespaces(label, from, to) {
  const names = Array.from({ length: to - from }, (_, index) => `${label}-${from + index}`);
  await Promise.all(names.map((name) => admin.apply(namespace(name, { [label]: 'yes' }))));
}

/** A ConfigMap that exists only while the lookup finds something. */
function mirror(name, query) {
  const { objectTemplate } = template(configMap(`${name}/mirror`, { value: '{{ .data.value }}' }));
  return `{{ with lookup ${query} }}\n${objectTemplate}{{ end }}`;
}

test('a lookup of all Namespaces renders nothing again for an edit that no template reads', async () => {
  await addNamespaces('ranging', 0, 3);
  const config = namespaceConfig('ranging', { ranging: 'yes' }, [
    '{{ range (lookup "v1" "Namespace" "" "").items }}{{ .metadata.labels }}{{ end }}{{ fail "counted" }}',
  ]);
  const renderings = () => operator.metric('nco_render_errors_total', { config: 'ranging' });
  await admin.apply(config);
  await eventually(async () => expect(await renderings()).toBe(3));
  await admin.patch(namespace('default'), { metadata: { annotations: { unread: 'yes' } } });
  await consistently(async () => expect(await renderings()).toBe(3));
  await admin.patch(namespace('default'), { metadata: { labels: { read: 'yes' } } });
  await eventually(async () => expect(await renderings()).toBe(6));
  await admin.delete(config);
});

describe.concurrent('lookup', () => {
  test('copies of a pull secret follow its rotation, and reads do not grow with the namespaces', async () => {
    const original = (token) =>
      secret(
        'registry/pull',
        { '.dockerconfigjson': `{"auths":{},"token":"${token}"}` },
        { type: 'kubernetes.io/dockerconfigjson' },
      );
    const config = namespaceConfig('pull', { pull: 'yes' }, [
      `{{ $original := lookup "v1" "Secret" "registry" "pull" }}
apiVersion: v1
kind: Secret
metadata:
  name: pull
  namespace: {{ .Name }}
type: {{ $original.type }}
data:
{{ $original.data | toYaml | indent 2 }}`,
    ]);
    const reads = () => audit.requests({ resource: 'secrets' }).filter(({ verb }) => verb === 'get' || verb === 'list');
    await addNamespaces('pull', 0, 2);
    await admin.applyAll(namespace('registry'), original('first'), config);
    await matches(config, { status: { inSync: 2 } });
    const readsForTwo = reads().length;

    await addNamespaces('pull', 2, 40);
    await matches(config, { status: { inSync: 40 } });
    expect(reads()).toHaveLength(readsForTwo);

    const { data } = await admin.apply(original('second'));
    await eventually(async () => {
      const all = await admin.list('v1', 'Secret', { fieldSelector: 'metadata.name=pull' });
      expect(all.map((copy) => copy.data)).toEqual(Array(41).fill(data));
    });
    expect(reads().length).toBeLessThanOrEqual(readsForTwo + 1);
    // No read takes in every Secret.
    for (const { uri } of reads()) expect(uri).toMatch(/Selector=|limit=1$|\/secrets\/[^?]/);
  });

  test('follows an object that appears, changes and vanishes', async () => {
    const { enforce } = await scenario('follow');
    const [input, output] = [configMap('follow/input', { value: '1' }), configMap('follow/mirror')];
    expect((await enforce([mirror('follow', '"v1" "ConfigMap" .Name "input"')])).objects).toBe(0);
    await admin.apply(input);
    await holds(output, 'data.value', '1');
    await admin.patch(input, { data: { value: '2' } });
    await holds(output, 'data.value', '2');
    await admin.delete(input);
    await gone(output);
  });

  test('that changes makes only the sources that read it render again', async () => {
    await addNamespaces('own', 0, 5);
    // Each rendering fails, so the count of failures is a count of renderings.
    const config = namespaceConfig('own', { own: 'yes' }, [
      '{{ $_ := lookup "v1" "ConfigMap" .Name "input" }}{{ fail "counted" }}',
    ]);
    const renderings = () => operator.metric('nco_render_errors_total', { config: 'own' });
    await admin.apply(config);
    await eventually(async () => expect(await renderings()).toBe(5));
    await admin.apply(configMap('own-3/input'));
    await eventually(async () => expect(await renderings()).toBe(6));
    await consistently(async () => expect(await renderings()).toBe(6));
  });

  test('keeps the last value of a vanished object for prune.delaySeconds', async () => {
    const { enforce, writes } = await scenario('grace');
    const input = await admin.apply(configMap('grace/input', { value: 'last' }));
    const value = '{{ dig "data" "value" "none" (lookup "v1" "ConfigMap" .Name "input") }}';
    const output = configMap('grace/output', { value });
    await enforce([output], { prune: { delaySeconds: 4 } });
    const deletedAt = Date.now();
    await admin.delete(input);
    await holds(output, 'data.value', 'none');
    await eventually(() => expect(writes()).toHaveLength(2));
    expect(writes()[1].time - deletedAt).toBeGreaterThan(3000);
  });

  test('that fails is a render error, not "not found"', async () => {
    const { enforce, configure, config } = await scenario('failed');
    await admin.apply(configMap('failed/input', { value: '1' }));
    await enforce([mirror('failed', '"v1" "ConfigMap" .Name "input"')]);
    const before = await admin.get(configMap('failed/mirror'));
    await configure([mirror('failed', '"v1" "ConfigMop" .Name "input"')]);
    expect((await reports(config, 'RenderFailed')).message).toContain('ConfigMop');
    await survive(before);
  });

  test('of a list follows its members', async () => {
    const { enforce } = await scenario('listing');
    const names = '{{ range (lookup "v1" "ConfigMap" "listed" "").items }}{{ .kind }}:{{ .metadata.name }};{{ end }}';
    const index = configMap('listing/index', { names });
    await admin.applyAll(namespace('listed'), configMap('listed/b'));
    await enforce([index]);
    await admin.apply(configMap('listed/a'));
    await holds(index, 'data.names', 'ConfigMap:a;ConfigMap:b;');
    await admin.delete(configMap('listed/b'));
    await holds(index, 'data.names', 'ConfigMap:a;');
  });

  test('with lookupAll is filtered on the server, and follows labels with no new list', async () => {
    const { enforce } = await scenario('filtering');
    const names = '{{ range lookupAll "v1" "ConfigMap" "filtered" "tier=web" }}{{ .metadata.name }};{{ end }}';
    const index = configMap('filtering/index', { names });
    const item = (name, tier) => configMap(`filtered/${name}`, {}, { metadata: { labels: { tier } } });
    await admin.applyAll(namespace('filtered'), item('a', 'web'), item('b', 'db'));
    await enforce([index]);
    await holds(index, 'data.names', 'a;');
    await admin.apply(item('b', 'web'));
    await holds(index, 'data.names', 'a;b;');
    await admin.apply(item('a', 'db'));
    await holds(index, 'data.names', 'b;');
    const lists = audit.requests({ verb: 'list', namespace: 'filtered' }).map(({ uri }) => decodeURIComponent(uri));
    for (const uri of lists) expect(uri).toContain('labelSelector=tier=web');
    expect(lists.filter((uri) => !uri.includes('fieldSelector=metadata.name='))).toHaveLength(1);
  });

  test('of a managed object gives a copy with its own identity and markers', async () => {
    const { enforce, select } = await scenario('chained');
    const copy = `{{ with deepCopy (lookup "v1" "ConfigMap" .Name "first") }}
{{ $_ := set .metadata "name" "second" }}{{ toYaml . }}{{ end }}`;
    await enforce([configMap('chained/first', { a: '1' }), copy]);
    await holds(configMap('chained/second'), 'data', { a: '1' });
    await select(false);
    await gone(configMap('chained/second'));
  });
});

test.concurrent('an object within `before` goes when its time is up, with no other change', async () => {
  const { enforce, source, writes } = await scenario('expiring');
  const visit = configMap('expiring/visit');
  const expireAt = (time) =>
    admin.patch(source, { metadata: { annotations: { until: new Date(time).toISOString() } } });
  await expireAt(Date.now() + 3_600_000);
  await enforce([`{{ if before .Annotations.until }}\n${template(visit).objectTemplate}{{ end }}`]);
  await present(visit);
  const until = Date.now() + 3000;
  await expireAt(until);
  await gone(visit);
  await eventually(() => expect(writes({ verb: 'delete' })[0].time).toBeGreaterThanOrEqual(until));
});

test.concurrent("a tenant's annotation cannot add an object", async () => {
  const { configure, config, source, writes } = await scenario('injected');
  const note = `x\n---\n${template(configMap('injected/extra')).objectTemplate}`;
  await admin.patch(source, { metadata: { annotations: { note } } });
  const unquoted = `${template(configMap('injected/notes')).objectTemplate}data:\n  note: {{ .Annotations.note }}`;
  await configure([unquoted]);
  expect((await reports(config, 'RenderFailed')).message).toContain('quote');
  expect(writes()).toEqual([]);
  await ready(await configure([unquoted.replace('note }}', 'note | quote }}')]));
  expect(await admin.list('v1', 'ConfigMap', { namespace: 'injected' })).toMatchObject([{ data: { note } }]);
});

test.concurrent('Nunjucks renders, looks up, and follows changes', async () => {
  const { enforce } = await scenario('nunjucks');
  const input = await admin.apply(configMap('nunjucks/input', { value: 'a<b' }));
  const text = `{% for tier in ["dev", "prod"] %}
- apiVersion: v1
  kind: ConfigMap
  metadata: { name: {{ tier }}, namespace: {{ name }} }
  data:
    value: {{ lookup("v1", "ConfigMap", metadata.name, "input").data.value | quote }}
{% endfor %}`;
  expect((await enforce([text], NUNJUCKS)).inSync).toBe(2);
  expect((await admin.get(configMap('nunjucks/dev'))).data).toEqual({ value: 'a<b' });
  await admin.patch(input, { data: { value: 'two\nlines' } });
  await holds(configMap('nunjucks/prod'), 'data', { value: 'two\nlines' });
});

test('runaway templates fail alone, and cost no object', async () => {
  const runaways = [
    ['go-loop', '{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}', {}],
    ['js-loop', '{% for a in range(100000) %}{% for b in range(100000) %}{% endfor %}{% endfor %}', NUNJUCKS],
    ['js-memory', '{{ range(2000000000) | length }}', NUNJUCKS],
    ['js-exit', '{{ range.constructor("process.exit(1)")() }}', NUNJUCKS],
  ];
  await addNamespaces('crowd', 0, 20);
  const configs = runaways.map(([name, , spec]) => {
    const own = configMap(`crowd-0/${name}`);
    return namespaceConfig(name, { crowd: 'yes' }, [own], spec);
  });
  await admin.applyAll(...configs);
  const before = await Promise.all(runaways.map(([name]) => present(configMap(`crowd-0/${name}`))));
  await admin.applyAll(...runaways.map(([name, text, spec]) => namespaceConfig(name, { crowd: 'yes' }, [text], spec)));

  for (const [name, value, spec] of [
    ['healthy-go', '{{ .Name }}', {}],
    ['healthy-js', '{{ name }}', NUNJUCKS],
  ]) {
    await (await scenario(name)).enforce([configMap(`${name}/settings`, { value })], spec);
    expect((await admin.get(configMap(`${name}/settings`))).data).toEqual({ value: name });
  }
  for (const config of configs) await reports(config, 'RenderFailed');
  await Promise.all([survive(...before), consistently(async () => expect(await operator.probe('/healthz')).toBe(200))]);
  // Or each later nco diff would wait for them to run away again.
  await Promise.all(configs.map((config) => admin.delete(config).then(() => gone(config))));
});

describe.concurrent('a tenant gains nothing', () => testTenantText(cluster, operator));

describe.concurrent('generated values', () => testGeneratedValues(cluster, operator));

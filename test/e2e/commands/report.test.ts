import { describe, expect, test } from 'vitest';
import { MASKED_ANNOTATION } from '../../../src/api/markers.ts';
import { useCluster } from '../../support/cluster.ts';
import { nco, runNco } from '../../support/command.ts';
import { consistently, eventually } from '../../support/eventually.ts';
import * as make from '../../support/manifests.ts';

const { binding, configMap, manifest, namespace, namespaceConfig, networkPolicy, quota, role, secret, template } = make;

const cluster = await useCluster({ audit: false });
const { admin, ready, present, gone, statusOf } = cluster;
const operator = await cluster.startOperator();
const reader = role('reader', [
  { apiGroups: [''], resources: ['namespaces', 'configmaps', 'resourcequotas'], verbs: ['get', 'list', 'watch'] },
  {
    apiGroups: ['redhatcop.redhat.io', 'networking.k8s.io', 'rbac.authorization.k8s.io'],
    resources: ['*'],
    verbs: ['get', 'list', 'watch'],
  },
]);
const lister = role('lister', [{ apiGroups: ['redhatcop.redhat.io', ''], resources: ['*'], verbs: ['get', 'list'] }]);
await admin.applyAll(reader, binding('readers', reader, 'alice'), lister, binding('listers', lister, 'bob'));

const run = (words, user = 'admin') => nco([...words.split(' '), `--kubeconfig=${cluster.kubeconfig({ user })}`]);
const annotate = (name, annotations) => admin.patch(namespace(name), { metadata: { annotations } });
const times = (count, each) => Array.from({ length: count }, (_, i) => each(i));

async function report(config, user = 'admin') {
  const { code, stdout, stderr } = await run(`report ${config.metadata.name} -o json`, user);
  const { results, ...rest } = JSON.parse(stdout);
  const states = Object.fromEntries(results.map(({ namespace, name, state }) => [[namespace, name].join('/'), state]));
  return { code, stderr, results, states, ...rest };
}

/** What the tenant can read: the Events in their namespace about this source. */
async function heard(home, name = home) {
  const events = await admin.list('v1', 'Event', { namespace: home, fieldSelector: `involvedObject.name=${name}` });
  return events.map(({ reason, message }) => `${reason}: ${message}`);
}

describe.concurrent('a tenant hears about their own source', () => {
  test.for([
    [
      'Go',
      '{{ if ne .Annotations.size "small" }}{{ reject (printf "no size %s" .Annotations.size) }}{{ end }}',
      '.Name',
    ],
    ['Nunjucks', '{% if annotations.size != "small" %}{{ reject("no size " ~ annotations.size) }}{% endif %}', 'name'],
  ])('in %s, a rejection keeps objects and Ready, and stops no other template', async ([engine, check, dot]) => {
    const name = engine.toLowerCase();
    const sized = `${check}\n${template(configMap(`{{ ${dot} }}/sized`)).objectTemplate}`;
    const config = namespaceConfig(name, { [name]: 'yes' }, [sized, configMap(`{{ ${dot} }}/other`)], {
      templateEngine: engine,
    });
    await admin.applyAll(namespace(name, { [name]: 'yes' }, { size: 'small' }), config);
    const before = await present(configMap(`${name}/sized`));

    await annotate(name, { size: 'medum' });
    await eventually(async () =>
      expect(await heard(name)).toEqual([`Rejected: NamespaceConfig/${name} rejects this Namespace: no size medum`]),
    );
    await admin.delete(configMap(`${name}/other`));
    await present(configMap(`${name}/other`));
    await cluster.objectReports(config, before, 'SourceRejected');
    const status = await ready(config);
    expect(status).toMatchObject({
      rejectedSources: 1,
      failedSources: 0,
      rejections: [{ source: name, message: 'no size medum' }],
    });
    expect(status.renderErrors).toBeUndefined();
    expect(await admin.get(before)).toEqual(before);
    if (engine === 'Go') {
      const [rendered, diff] = await Promise.all([
        nco(['render'], config, namespace(name, { [name]: 'yes' }, { size: 'medum' })),
        nco(['diff', `--kubeconfig=${cluster.kubeconfig()}`], config),
      ]);
      expect(rendered).toMatchObject({ code: 0, stderr: expect.stringMatching(/^rejected: .*: no size medum\n$/) });
      expect(rendered.stdout).toContain('name: other');
      expect(diff).toMatchObject({ code: 0, stdout: expect.stringContaining('rejects go: no size medum') });
      expect((await run(`explain ns/${name}`)).stdout).toContain('Rejected: template 0, line 1, for go: no size medum');
      expect(await report(config)).toMatchObject({
        code: 1,
        states: { '/go': 'Rejected', 'go/sized': 'SourceRejected' },
      });
    }

    await admin.patch(namespace(name), { metadata: { labels: { [name]: null } } });
    await gone(before);
    await eventually(async () => expect((await statusOf(config)).rejectedSources).toBeUndefined());
  });

  test('a rejection keeps no access past its expiry, even if it is the expiry that rejects', async () => {
    const grant = (name) => template(binding(`{{ .Name }}/${name}`, 'view', 'erin')).objectTemplate;
    const config = namespaceConfig('expiry', { expiry: 'yes' }, [
      `{{ if .Annotations.typo }}{{ reject "typo" }}{{ end }}{{ if before .Annotations.until }}\n${grant('a')}{{ end }}`,
      `{{ if not (before .Annotations.until) }}{{ reject "too late" }}{{ end }}\n${grant('b')}`,
    ]);
    await admin.applyAll(config);
    await ready(config);
    await admin.create(namespace('expiry', { expiry: 'yes' }, { until: new Date(Date.now() + 8000).toISOString() }));
    const grants = await Promise.all(['a', 'b'].map((name) => present(binding(`expiry/${name}`))));
    await annotate('expiry', { typo: 'yes' });
    await Promise.all(grants.map((each) => gone(each)));
    expect(await ready(config)).toMatchObject({ rejectedSources: 1 });
  });

  test("an Event has nothing of a Secret or of another tenant's, and one tenant raises only so many", async () => {
    const theirs = '(lookup "v1" "ConfigMap" "neighbour" "plans").data.plan';
    const config = namespaceConfig('told', { told: 'yes' }, [
      `{{ if eq .Name "told-a" }}{{ fail (print "bad " ${theirs}) }}{{ end }}`,
      `{{ if eq .Name "told-b" }}{{ reject (print "taken by " ${theirs}) }}{{ end }}`,
      '{{ if eq .Name "told-c" }}{{ (lookup "v1" "Secret" .Name "own").data.pin | b64dec | before }}{{ end }}',
      '{{ if eq .Name "told-d" }}{{ before .Annotations.until }}{{ end }}',
    ]);
    const homes = ['a', 'b', 'c', 'd'].map((each) => namespace(`told-${each}`, { told: 'yes' }, { until: 'soon' }));
    const hidden = [configMap('neighbour/plans', { plan: 'takeover' }), secret('told-c/own', { pin: 'hunter2' })];
    await admin.applyAll(namespace('neighbour'), ...homes, ...hidden, config);
    const fails = 'RenderFailed: NamespaceConfig/told fails for this Namespace: template';
    const askAdmin = "line 1: the cause is in the config's status, so ask your administrator";
    await eventually(async () =>
      expect((await Promise.all(homes.map(({ metadata }) => heard(metadata.name)))).flat()).toEqual([
        `${fails} 0, ${askAdmin}`,
        'Rejected: NamespaceConfig/told rejects this Namespace: taken by ***',
        `${fails} 2, ${askAdmin}`,
        expect.stringContaining(`${fails} 3, line 1: before: "soon" is not a time`),
      ]),
    );

    for (let count = 2; count <= 20; count++) {
      await annotate('told-d', { until: `soon-${count}` });
      await eventually(async () => expect(await heard('told-d')).toHaveLength(count));
    }
    await annotate('told-d', { until: 'once more' });
    await eventually(async () => expect(JSON.stringify((await statusOf(config)).renderErrors)).toContain('once more'));
    await consistently(async () => expect(await heard('told-d')).toHaveLength(20), 500);
    await admin.delete(config);
  });
});

describe.concurrent('nco report and nco get', () => {
  test('both list each of 60 audited objects, whether it is missing or in order', async () => {
    const objects = times(60, (i) => configMap(`audited/c-${i}`, { a: 'b' }));
    const config = namespaceConfig(
      'audited',
      { audited: 'yes' },
      objects.map((each) => template(each, { mode: 'Audit' })),
    );
    const listed = async () => {
      const { code, stdout } = await run('get audited -o json', 'alice');
      return [
        code,
        ...JSON.parse(stdout)
          .map(({ name }) => name)
          .sort(),
      ];
    };
    const all = [0, ...objects.map(({ metadata }) => metadata.name).sort()];
    await admin.applyAll(namespace('audited', { audited: 'yes' }), config);
    await eventually(async () => expect((await statusOf(config)).drifted).toBe(60));
    const [missing, rows] = await Promise.all([report(config, 'alice'), listed()]);
    expect(missing).toMatchObject({ code: 1, summary: { pass: 1, fail: 61 }, states: { 'audited/c-59': 'Missing' } });
    expect(rows).toEqual(all);

    await admin.applyAll(...objects);
    await ready(config);
    const [table, rowsInOrder, blind] = await Promise.all([
      run('report audited', 'alice'),
      listed(),
      run('get audited', 'bob'),
    ]);
    expect(table).toMatchObject({ code: 0, stderr: '62 in order, 0 not in order.\n' });
    expect(
      table.stdout.match(/^NamespaceConfig\/audited +audited +ConfigMap +audited +c-\d+ +20\S+Z +InSync$/gm),
    ).toHaveLength(60);
    expect(rowsInOrder).toEqual(all);
    expect(blind).toMatchObject({ code: 2, stderr: expect.stringContaining('have no markers may be missing') });
    await admin.delete(config);
  });

  test('what the caller may not read is unknown, and exits 2', async () => {
    const config = namespaceConfig('unread', { unread: 'yes' }, [secret('unread/key', { a: 'hunter2' })]);
    await admin.applyAll(namespace('unread', { unread: 'yes' }), config);
    await ready(config);
    expect(await report(config, 'alice')).toMatchObject({
      code: 2,
      summary: { fail: 0 },
      states: { 'unread/key': 'Unknown' },
    });
  });

  test('nco init prints a config that changes nothing in its model, and gives another namespace the same', async () => {
    const home = (name) => [
      quota(`${name}/pods`, { pods: '5', 'requests.cpu': '500m' }),
      manifest('v1', 'LimitRange', `${name}/limits`, { spec: { limits: [{ type: 'Container', max: { cpu: '1' } }] } }),
      networkPolicy(`${name}/own`, {
        ingress: [{ from: [{ namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': name } } }] }],
      }),
      make.serviceAccount(`${name}/robot`),
      role(`${name}/empty`),
      binding(
        `${name}/robots`,
        'view',
        make.serviceAccount(`${name}/robot`),
        `system:serviceaccount:${name}:ci`,
        'shop',
      ),
      configMap(`${name}/text`, {
        braces: '{{ .Name }} {{{x}}} {{- end }}',
        url: `http://db.${name}.svc:5432`,
        lines: `a: {{ b }}\r\n\tdb.${name}.svc\t\n---\n  x \n\n`,
        block: `one\n---\nhost: db.${name}.svc.cluster.local\n`,
        yes: '0644',
      }),
      secret(`${name}/password`, { password: 'hunter2' }),
    ];
    await admin.applyAll(namespace('shop'), ...home('shop'));
    const { uid } = (await admin.get(role('shop/empty'))).metadata;
    const ownerReferences = [{ apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role', name: 'empty', uid }];
    await admin.create(configMap('shop/owned', {}, { metadata: { ownerReferences } }));
    await admin.create(configMap('shop/made', { a: 'b' }), 'some-operator');
    await present(make.serviceAccount('shop/default'));

    const [plain, all, missing] = await Promise.all([
      run('init --from-namespace shop'),
      run('init --from-namespace shop --kinds quota,limits,netpol,sa,role,rolebinding,cm,secret'),
      run('init --from-namespace nowhere'),
    ]);
    expect(missing).toMatchObject({ code: 2, stderr: 'nco: there is no namespace called nowhere\n' });
    expect(make.parseManifests(plain.stdout)[0].spec.templates).toHaveLength(6);
    expect(all.stdout).not.toMatch(/hunter2|aHVudGVyMg/);
    expect(all.stderr.trim().split('\n')).toEqual([
      'note: left out ServiceAccount default: the cluster makes it',
      'warning: RoleBinding robots still says "shop" at .subjects[2].name, and will in every namespace',
      'warning: RoleBinding robots will grant view in every namespace to User shop',
      'note: left out ConfigMap made: some-operator made it',
      'note: left out ConfigMap owned: it belongs to Role empty',
      'warning: Secret password will be readable in every namespace that gets the label',
    ]);

    // Another config fails, and reads another ConfigMap. That is no business of this preview.
    const unrelated = namespaceConfig('unrelated', { unrelated: 'yes' }, [
      '{{ (lookup "v1" "ConfigMap" "shop" "absent").data.size | required "no size" }}',
    ]);
    await admin.applyAll(namespace('unrelated', { unrelated: 'yes' }), unrelated);
    await admin.patch(namespace('shop'), { metadata: { labels: { 'like-shop': 'true' } } });
    const diff = await runNco(['diff', '-f', '-', `--kubeconfig=${cluster.kubeconfig()}`], { input: all.stdout });
    expect(diff).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("7 objects get only the operator's markers"),
    });

    const [config] = make.parseManifests(all.stdout);
    await admin.applyAll(namespace('123', { 'like-shop': 'true' }), config);
    await ready(config);
    for (const { stringData, rules: _, ...object } of home('123'))
      expect(await present(object)).toMatchObject(JSON.parse(JSON.stringify(object)));
    expect((await admin.get(secret('123/password'))).data).toEqual({ password: 'aHVudGVyMg==' });
    await admin.delete(config);
  });
});

test('with no operator, nco report finds what has happened since, with read-only rights too', async () => {
  const labels = { fresh: 'yes' };
  const config = namespaceConfig('fresh', labels, [
    quota('{{ .Name }}/cpu', { cpu: '1000m', memory: '1024Mi' }),
    networkPolicy('{{ .Name }}/web', { ingress: [{ ports: [{ port: 80 }] }] }),
    binding('{{ .Name }}/viewers', 'view', 'erin'),
    template(make.withMetadata(namespace('{{ .Name }}'), { labels: { tier: 'gold' } }), { mode: 'Patch' }),
  ]);
  const guarded = namespaceConfig('guarded', labels, [template(configMap('{{ .Name }}/held'), { protect: true })]);
  await admin.applyAll(...['kept', 'edited', 'left'].map((name) => namespace(name, labels)), config, guarded);
  await ready(config);
  const [policyName] = (await ready(guarded)).admissionPolicies;
  await operator.kill();
  expect(await report(config, 'alice')).toMatchObject({ code: 0, summary: { pass: 16 } });

  await admin.delete(manifest('admissionregistration.k8s.io/v1', 'ValidatingAdmissionPolicyBinding', policyName));
  const unguarded = await report(guarded);
  expect(unguarded).toMatchObject({ code: 1, summary: { fail: 1 } });
  expect(unguarded.results.slice(1, 3).map(({ state }) => state)).toEqual(['Present', 'Missing']);

  const masking = { metadata: { annotations: { [MASKED_ANNOTATION]: 'name,namespace' } } };
  await admin.patch(networkPolicy('edited/web'), masking);
  await admin.delete(quota('edited/cpu'));
  await admin.patch(networkPolicy('edited/web'), [{ op: 'add', path: '/spec/ingress/-', value: {} }]);
  await admin.replace(
    make.withMetadata(
      binding('edited/viewers', 'view', 'erin', 'frank'),
      (await admin.get(binding('edited/viewers'))).metadata,
    ),
    'nco',
  );
  await admin.patch(namespace('edited'), { metadata: { labels: { tier: 'tin' } } });
  await admin.patch(namespace('left'), { metadata: { labels: { fresh: null } } });
  const before = await admin.list('v1', 'ResourceQuota');
  const [asAdmin, asReader, published] = await Promise.all([
    report(config),
    report(config, 'alice'),
    run('report fresh -o openreports'),
  ]);
  expect(await admin.list('v1', 'ResourceQuota')).toEqual(before);
  for (const { code, results } of [asAdmin, asReader]) {
    const of = (source) =>
      results
        .filter((line) => line.source === source)
        .map(({ kind, state }) => `${kind} ${state}`)
        .sort();
    expect(code).toBe(1);
    expect(JSON.stringify(results)).not.toContain('<redacted>');
    expect(of('kept')).toEqual(
      ['Namespace', 'Namespace', 'NetworkPolicy', 'ResourceQuota', 'RoleBinding'].map((kind) => `${kind} InSync`),
    );
    expect(of('edited')).toEqual([
      'Namespace Drifted',
      'Namespace OutOfSync',
      'NetworkPolicy Drifted',
      'ResourceQuota Missing',
      'RoleBinding Drifted',
    ]);
    expect(of('left')).toEqual([
      'Namespace NotSelected',
      'Namespace Pending',
      'NetworkPolicy Pending',
      'ResourceQuota Pending',
      'RoleBinding Pending',
    ]);
  }

  const documents = make.parseManifests(published.stdout);
  expect(documents.map(({ kind, metadata, summary }) => [kind, metadata.namespace, summary.fail])).toEqual([
    ['ClusterReport', undefined, 0],
    ['Report', 'edited', 5],
    ['Report', 'kept', 0],
    ['ClusterReport', undefined, 4],
  ]);
  // The CRDs are openreports.io's own, so they are not in this repository.
  const crds = process.env.NCO_TEST_OPENREPORTS_CRDS;
  if (!crds) return;
  await admin.applyAll(...make.readManifests(crds));
  for (const document of documents) expect(await admin.apply(document)).toMatchObject(document);
});

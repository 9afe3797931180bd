import { expect, test } from 'vitest';
import type { Cluster } from '../../../support/cluster.ts';
import { nco } from '../../../support/command.ts';
import { eventually } from '../../../support/eventually.ts';
import {
  binding,
  configMap,
  namespace,
  namespaceConfig,
  networkPolicy,
  quota,
  role,
  secret,
  serviceAccount,
  template,
} from '../../../support/manifests.ts';
import { scenariosOn } from '../../../support/scenario.ts';

const OWN = 'namespace-configuration-operator';
const ENGINES = ['Go', 'Nunjucks'];

export function testTenantText(cluster: Cluster, operator) {
  const { admin, audit, ready, present, gone, objectReports, statusOf, eventsOf } = cluster;
  const { scenario, holds } = scenariosOn(cluster);
  const command = async (args, ...manifests) => {
    const { stdout, stderr } = await nco(
      [...args, '--kubeconfig', cluster.kubeconfig({ user: 'admin' })],
      ...manifests,
    );
    return stdout + stderr;
  };
  const annotate = (source, annotations) => admin.patch(source, { metadata: { annotations } });

  test.for(ENGINES)('text cannot choose a system namespace or that of the operator, in %s', async (engine) => {
    const name = `steer-${engine.toLowerCase()}`;
    const { source, configure } = await scenario(name);
    const [to, read] =
      engine === 'Go'
        ? ['{{ .Annotations.to }}', `{{ len (lookup "v1" "Secret" .Annotations.to "${name}") }}`]
        : ['{{ annotations.to }}', `{{ lookup("v1", "Secret", annotations.to, "${name}") | length }}`];
    await admin.applyAll(namespace(OWN), secret(`${OWN}/${name}`, { key: 'private' }));
    await annotate(source, { to: 'kube-system' });
    const steered = configMap(`${to}/${name}`, { dns: 'kube-system', operator: OWN });
    const config = await configure(
      [steered, configMap(`kube-system/${name}-spelt`), configMap(`${name}/read`, { read })],
      { templateEngine: engine },
    );
    await objectReports(config, configMap(`kube-system/${name}`), 'Refused');
    await present(configMap(`kube-system/${name}-spelt`));
    const annotated = await annotate(source, { to: OWN });
    expect((await objectReports(config, configMap(`${OWN}/${name}`), 'Refused')).message).toContain("operator's own");
    await holds(configMap(`${name}/read`), 'data.read', '0');
    expect(audit.requests({ namespace: OWN, name, user: 'operator' })).toEqual([]);
    expect(audit.writes({ namespace: 'kube-system', name })).toEqual([]);
    expect((await nco(['render'], config, annotated)).stderr).toContain("operator's own");
    const elsewhere = ['--operator-namespace', 'elsewhere'];
    expect(await command(['diff', ...elsewhere], config)).toContain(`create ConfigMap ${OWN}/${name}`);
  });

  test("a sharer's label is written only once its own account may write it", async () => {
    const { enforce } = await scenario('rights');
    const shared = namespace('rights-shared');
    await enforce([shared]);
    const account = await admin.apply(serviceAccount('rights/weak'));
    const weak = await admin.apply(
      namespaceConfig('rights-weak', { scenario: 'rights' }, [namespace('rights-shared', { level: 'privileged' })], {
        serviceAccount: { namespace: 'rights', name: 'weak' },
      }),
    );
    expect((await objectReports(weak, shared, 'Forbidden')).message).toContain('weak');
    await ready(namespaceConfig('rights'));
    expect((await admin.get(shared)).metadata.labels).not.toHaveProperty('level');

    const rule = { apiGroups: [''], resources: ['namespaces'], verbs: ['patch'] };
    await admin.applyAll(role('rights-weak', [rule]), binding('rights-weak', 'rights-weak', account));
    let touches = 0;
    await eventually(async () => {
      const { metadata } = await admin.patch(shared, { metadata: { labels: { touch: String(touches++) } } });
      expect(metadata.labels.level).toBe('privileged');
    });
    await ready(weak);
  });

  test('a sharer with the right gets its label on an object that is new', async () => {
    const { configure, select } = await scenario('entitled');
    const account = await admin.apply(serviceAccount('entitled/able'));
    const patcher = role('entitled/able', [{ apiGroups: [''], resources: ['configmaps'], verbs: ['create', 'patch'] }]);
    const labelled = configMap('entitled/shared', {}, { metadata: { labels: { by: 'able' } } });
    await select(false);
    await admin.applyAll(patcher, binding('entitled/able', patcher, account));
    const able = await admin.apply(
      namespaceConfig('entitled-able', { scenario: 'entitled' }, [labelled], {
        serviceAccount: { namespace: 'entitled', name: 'able' },
      }),
    );
    await Promise.all([ready(able), ready(await configure([configMap('entitled/shared', {})]))]);
    await select(true);
    await holds(labelled, 'metadata.labels.by', 'able');
    await admin.delete(labelled);
    await holds(labelled, 'metadata.labels.by', 'able');
  });

  test.for(ENGINES)('a rule whose list runs empty stops allowing, in %s', async (engine) => {
    const name = `empty-${engine.toLowerCase()}`;
    const { source, enforce, staysAtRest } = await scenario(name);
    const each = (item) =>
      engine === 'Go'
        ? `{{- range $key, $_ := .Annotations }}\n  - ${item('{{ $key }}')}\n{{- end }}`
        : `{%- for key, _ in annotations %}\n  - ${item('{{ key }}')}\n{%- endfor %}`;
    const head = (object) => template({ ...object, rules: undefined, spec: undefined }).objectTemplate;
    const [reader, policy] = [role(`${name}/reader`), networkPolicy(`${name}/out`)];
    await annotate(source, { db: 'yes' });
    await enforce(
      [
        `${head(reader)}rules:\n- apiGroups: [""]\n  resources: [secrets]\n  verbs: [get]\n  resourceNames:\n${each(String)}`,
        `${head(policy)}spec:\n podSelector: {}\n egress:\n - to:\n${each((key) => ` podSelector: {matchLabels: {app: ${key} }}`).replace('\n  - ', '\n   - ')}`,
      ],
      { templateEngine: engine },
    );
    await holds(reader, 'rules.0.resourceNames', ['db']);
    await annotate(source, { db: null });
    await holds(reader, 'rules', null);
    await holds(policy, 'spec', { podSelector: {}, policyTypes: ['Ingress', 'Egress'] });
    await staysAtRest();
  });

  test.for(ENGINES)('a policy whose sources or ports run empty stops allowing, in %s', async (engine) => {
    const name = `closed-${engine.toLowerCase()}`;
    const { source, enforce } = await scenario(name);
    const each = (item) =>
      engine === 'Go'
        ? `{{- range $key, $_ := .Annotations }}\n    - ${item('{{ $key }}')}\n{{- end }}`
        : `{%- for key, _ in annotations %}\n    - ${item('{{ key }}')}\n{%- endfor %}`;
    const [peers, ports] = ['peers', 'ports'].map((policy) => networkPolicy(`${name}/${policy}`));
    const head = (policy) => `${template({ ...policy, spec: undefined }).objectTemplate}spec:\n  podSelector: {}\n`;
    await annotate(source, { db: 'yes' });
    await enforce(
      [
        `${head(peers)}  ingress:\n  - ports: [{port: 80}]\n    from:\n${each((key) => `podSelector: {matchLabels: {app: ${key} }}`)}`,
        `${head(ports)}  ingress:\n  - from: [{podSelector: {}}]\n    ports:\n${each((key) => `port: ${key}`)}`,
      ],
      { templateEngine: engine },
    );
    await holds(peers, 'spec.ingress.0.from', [{ podSelector: { matchLabels: { app: 'db' } } }]);
    await holds(ports, 'spec.ingress.0.ports', [{ port: 'db', protocol: 'TCP' }]);
    await annotate(source, { db: null });
    for (const policy of [peers, ports]) await holds(policy, 'spec', { podSelector: {}, policyTypes: ['Ingress'] });
  });

  test('a field that voids a policy or a quota is removed, and is drift under Audit', async () => {
    const { enforce, config, staysAtRest } = await scenario('voided');
    const [deny, audited, free] = ['deny', 'audited', 'free'].map((name) => networkPolicy(`voided/${name}`));
    const limit = quota('voided/limit', { pods: '1' });
    await admin.apply(audited);
    await enforce([
      deny,
      limit,
      template(audited, { mode: 'Audit' }),
      template(free, { excludedPaths: ['.spec.ingress'] }),
    ]);
    const scopeSelector = { matchExpressions: [{ scopeName: 'PriorityClass', operator: 'In', values: ['none'] }] };
    for (const policy of [free, deny, audited]) await admin.patch(policy, { spec: { ingress: [{}] } });
    await admin.patch(limit, { spec: { scopeSelector } });
    await holds(deny, 'spec.ingress', undefined);
    await holds(limit, 'spec.scopeSelector', undefined);
    expect((await objectReports(config, audited, 'Drifted')).message).toContain('.spec.ingress');
    await holds(free, 'spec.ingress', [{}]);
    await staysAtRest();
  });

  test('a name that looks like a slug does not take its place', async () => {
    const { source, enforce } = await scenario('slugs');
    const namesOf = async () =>
      (await admin.list('v1', 'ConfigMap', { namespace: 'slugs' })).map((o) => o.metadata.name);
    await annotate(source, { first: 'k.team' });
    await enforce([
      `{{ range .Annotations }}\n---\n${template(configMap('slugs/{{ slug 40 . }}')).objectTemplate}{{ end }}`,
    ]);
    await annotate(source, { second: (await namesOf())[0] });
    await eventually(async () => expect(await namesOf()).toHaveLength(2));
  });

  test.for(ENGINES)("a Secret's value is shown nowhere, also when changed and put in a name, in %s", async (engine) => {
    const name = `masked-${engine.toLowerCase()}`;
    const { configure, select, source } = await scenario(name);
    const value =
      engine === 'Go'
        ? '{{ (lookup "v1" "Secret" .Name "pw").data.pw | b64dec | lower }}'
        : '{{ lookup("v1", "Secret", name, "pw").data.pw | b64dec | lower }}';
    const original = await admin.apply(secret(`${name}/pw`, { pw: 'OPENSESAME' }));
    const made = configMap(`${name}/x-opensesame`);
    const objects = [
      configMap(`${name}/x-${value}`, { value }),
      configMap(`${name}/_${value}`),
      configMap(`kube-${value}/x`),
    ];
    const draft = namespaceConfig(name, { scenario: name }, objects, { templateEngine: engine });
    const shown = [await command(['diff'], draft), (await nco(['render'], draft, source, original)).stderr];
    const config = await configure(objects, { templateEngine: engine });
    await present(made);
    await holds(config, 'status.failed', 2);
    await admin.patch(made, { data: { value: 'edited' } });
    await holds(made, 'data.value', 'opensesame');
    shown.push(JSON.stringify(await statusOf(config)));
    shown.push(...(await Promise.all([command(['get', name]), command(['explain', `ns/${name}`])])));
    await select(false);
    await gone(made);
    await eventually(async () => expect(await eventsOf(config, 'Pruned')).toHaveLength(1));
    shown.push(JSON.stringify(await eventsOf(config)), operator.output);
    for (const text of shown) {
      expect(text).toContain('<redacted>');
      expect(text).not.toMatch(/opensesame/i);
    }
  });

  test('commands print no control characters from the cluster', async () => {
    const { source } = await scenario('controls');
    const annotated = await annotate(source, { note: 'a\x1b[2J\x9b\rb' });
    const config = namespaceConfig('controls', { scenario: 'controls' }, [
      '{{ fail .Annotations.note }}',
      `${template(configMap('controls/x')).objectTemplate}data: {note: {{ toJson .Annotations.note }}}`,
    ]);
    const { stdout, stderr } = await nco(['render', '-o', 'json'], config, annotated);
    expect(JSON.parse(stdout).items[0].data.note).toBe(annotated.metadata.annotations.note);
    for (const text of [await command(['diff'], config), stdout + stderr]) {
      expect(text).toContain('\\u001b[2J');
      expect(text.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
    }
  });
}

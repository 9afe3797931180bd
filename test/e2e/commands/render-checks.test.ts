import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import {
  configMap,
  crd,
  deployment,
  group,
  groupConfig,
  identity,
  manifest,
  namespace,
  namespaceConfig,
  objectConfig,
  secret,
  user,
  userConfig,
} from '../../support/manifests.ts';
import { useOfflineCommands, yaml } from '../../support/offline.ts';
import { repoPath } from '../../support/repo.ts';

const { nco, render } = useOfflineCommands();

const TEAM = { team: 'yes' };
const lines = (stderr) => stderr.trim().split('\n');
const matching = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

/** The template's first line is line 10 of the file. */
const configFile = (text, engine = 'Go') => `apiVersion: redhatcop.redhat.io/v1alpha1
kind: GroupConfig
metadata:
  name: c
spec:
  labelSelector: {}
  templateEngine: ${engine}
  templates:
    - objectTemplate: |
${text.replace(/^/gm, '        ')}
`;

const forGroup = (templates, ...others) => ({
  'a.yaml': yaml(groupConfig('c', TEAM, templates), group('g', TEAM), ...others),
});

describe.concurrent('fields', () => {
  const quota = (name) => `apiVersion: v1
kind: ConfigMap
metadata: {name: a, namespace: ${name}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: q, namespace: ${name}}
spec:
  hrad: {pods: "1"}`;

  test.each([
    ['Go', '{{ .Name }}'],
    ['Nunjucks', '{{ name }}'],
  ])('%s: a misspelt field is warned of once, at its line in the file', async (engine, name) => {
    const files = { 'c.yaml': configFile(quota(name), engine), 'g.yaml': yaml(group('a'), group('b')) };
    const { code, stderr, items } = await render(files);
    expect({ code, stderr, count: items.length }).toEqual({
      code: 0,
      stderr:
        'warning: c.yaml:18: GroupConfig c: template 0, line 9, Group a: ResourceQuota a/q: ' +
        'unknown field spec.hrad; did you mean hard?\n',
      count: 4,
    });
  });

  test('--strict makes a warning an error, also of standard input', async () => {
    const input = `${configFile(quota('a'))}---\n${yaml(group('a'))}`;
    const { code, stderr, stdout } = await nco(['render', '--strict', '-f', '-'], { input });
    expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringMatching(/^error: \(standard input\):18: /) });
    expect(stdout).toContain('hrad');
  });

  test('a template that is not a | block is placed at its own line', async () => {
    const config = configFile('').replace(/\|\n.*/, () => JSON.stringify(quota('a')));
    const { stderr } = await render({ 'c.yaml': config, 'g.yaml': yaml(group('a')) });
    expect(stderr).toMatch(/^warning: c\.yaml:9: GroupConfig c: template 0, line 9,/);
  });

  test('says how to mend a wrong type, a wrong choice and a wrong indentation', async () => {
    const { stderr } = await render(
      forGroup([
        configMap('a/a', { port: 8080 }),
        deployment('a/a', { replicas: '3' }, { imagePullPolicy: 'always', limits: {}, volumes: [], args: 'x' }),
        manifest('v1', 'Secret', 'a/a', { data: { token: 'hunter2!' } }),
      ]),
    );
    expect(lines(stderr)).toEqual(
      matching(
        /data\.port must be a string; quote it$/,
        /imagePullPolicy must be one of Always, IfNotPresent, Never$/,
        /limits; it belongs under spec\.template\.spec\.containers\[0\]\.resources$/,
        /volumes; it belongs one level up$/,
        /args must be a list/,
        /spec\.replicas must be a whole number, without quotes$/,
        /data\.token must be base64/,
      ),
    );
    expect(stderr).not.toContain('hunter2');
  });

  test('a CRD that is passed along is checked, and a kind without a schema is not', async () => {
    const schema = { type: 'object', properties: { size: { type: 'integer' } } };
    const widgets = ['example.com/v1', 'example.com/v2', 'other.example.com/v1'].map((apiVersion, index) =>
      manifest(apiVersion, 'Widget', `a/w${index}`, { sise: 1 }),
    );
    const { stderr } = await render(forGroup(widgets, crd('example.com', 'Widget', schema)));
    expect(lines(stderr)).toEqual(
      matching(/sise; did you mean size\?$/, /did you mean apiVersion example\.com\/v1\?$/),
    );
  });

  test("suggests an apiVersion, but not for an add-on's kind of the same name", async () => {
    const types = [
      ['extensions/v1beta1', 'Ingress'],
      ['batch/v1beta1', 'CronJob'],
      ['rbac.authorisation.k8s.io/v1', 'Role'],
      ['serving.knative.dev/v1', 'Service'],
      ['authorization.openshift.io/v1', 'RoleBinding'],
      ['networking.x-k8s.io/v1', 'NetworkPolicy'],
    ];
    const { stderr } = await render(forGroup(types.map((type) => manifest(...type, 'a/a'))));
    expect(lines(stderr).filter((line) => line.includes('did you mean'))).toEqual(
      matching(/networking\.k8s\.io\/v1\?$/, /batch\/v1\?$/, /rbac\.authorization\.k8s\.io\/v1\?$/),
    );
  });

  test("a key that comes from a looked-up Secret's value is masked", async () => {
    const key = '{{ (lookup "v1" "Secret" "ops" "pull").data.token | b64dec }}';
    const template = `{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: a}, ${key}: a, ${key}: b}`;
    const { stderr } = await render(forGroup([template], secret('ops/pull', { token: 'hunter2' })));
    expect(lines(stderr)).toEqual(matching(/duplicate key <redacted>/, /unknown field <redacted>/));
  });

  test('the schemas are not in the bundle that the operator loads', () => {
    const holdsSchemas = (file) => readFileSync(repoPath('dist', file), 'utf8').includes('core.v1.ResourceQuotaSpec');
    expect(['kubernetes-schemas.json', 'nco.js'].map(holdsSchemas)).toEqual([true, false]);
  });
});

describe.concurrent('names', () => {
  test('an illegal name is an error for each source that has it', async () => {
    const groups = ['Payments Team', 'fine', 'x'.repeat(60)].map((name) => group(name));
    const config = configFile('apiVersion: v1\nkind: Namespace\nmetadata:\n  name: {{ .Name }}-build');
    const { code, stderr } = await render({ 'c.yaml': config, 'g.yaml': yaml(...groups) });
    expect(code).toBe(1);
    expect(lines(stderr)).toEqual(
      matching(
        /^error: c\.yaml:13: .*Payments Team-build: metadata\.name must be lower/,
        /66 characters, and may have 63/,
      ),
    );
  });

  test('<no value> in a name is an error even where the server would take it', async () => {
    const role = manifest('rbac.authorization.k8s.io/v1', 'Role', 'a/{{ .Labels.missing }}');
    const { code, stderr, paths } = await render(forGroup([role]));
    expect({ code, paths }).toEqual({ code: 1, paths: [] });
    expect(lines(stderr)).toEqual(matching(/^error: .*line 4, .*holds <no value>/));
  });
});

describe.concurrent('duplicate keys', () => {
  test('a range without --- is warned of, also when the first source does not show it', async () => {
    const text = '{{ range .Users }}\napiVersion: v1\nkind: Namespace\nmetadata: {name: {{ . }}}\n{{ end }}';
    const groups = yaml(group('a', {}, ['ann']), group('b', {}, ['bo', 'cy']));
    const { code, stderr } = await render({ 'c.yaml': configFile(text), 'g.yaml': groups });
    expect(code).toBe(0);
    expect(lines(stderr)).toEqual(matching(/^warning: c\.yaml:11: .*Group b: several objects have no "---"/));
  });

  test('a key is warned of in a template and in the config, but one that overrides a merge is not', async () => {
    const text = 'apiVersion: v1\nkind: Namespace\nmetadata:\n  <<: {name: a}\n  name: b\n  labels: {x: a, x: b}';
    const config = `${configFile(text)}  labelSelector: {}\n`;
    const { stderr } = await render({ 'c.yaml': config, 'g.yaml': yaml(group('a')) });
    expect(lines(stderr)).toEqual(
      matching(/c\.yaml:16: duplicate key spec\.labelSelector;/, /c\.yaml:15: .*duplicate key metadata\.labels\.x;/),
    );
  });
});

describe.concurrent('when nothing matches', () => {
  test('the failing clause is named with the actual value, for a few sources', async () => {
    const annotationSelector = { matchExpressions: [{ key: 'owner', operator: 'DoesNotExist' }] };
    const config = namespaceConfig('c', TEAM, [], { annotationSelector });
    const namespaces = [namespace('a', { team: 'no' }), namespace('b', TEAM, { owner: 'ann' }), namespace('c')];
    const { stderr } = await render({ 'a.yaml': yaml(config, ...namespaces, namespace('kube-system', TEAM)) });
    expect(lines(stderr).slice(1)).toEqual([
      '  kube-system: system namespaces need ALLOW_SYSTEM_NAMESPACES',
      '  a: labelSelector needs team to be "yes", but it is "no"',
      '  b: annotationSelector needs owner not to be set, but it is "ann"',
      '  and 1 more',
    ]);
  });

  test('a source of a misspelt type is pointed out, and an add-on of the same name is not', async () => {
    const types = [
      ['v1', 'NAMESPACE'],
      ['user.openshift.io/v1', 'Groups'],
      ['v1', 'Group'],
      ['iam.example.com/v1', 'Group'],
    ];
    const { stderr } = await render(forGroup([], ...types.map((type) => manifest(...type, 'a'))));
    expect(lines(stderr)).toEqual(
      matching(/a\.yaml:\d+: v1 has no NAMESPACE; did you mean Namespace\?/, /mean Group\?/, /mean apiVersion user\./),
    );
  });

  test("a User's Identity is explained", async () => {
    const config = userConfig('c', {}, [], { providerName: 'sso', identityExtraFieldSelector: { matchLabels: TEAM } });
    const objects = [user('a'), user('b'), user('c'), identity('ldap', user('b')), identity('sso', user('c'))];
    const { stderr } = await render({ 'a.yaml': yaml(config, ...objects) });
    expect(lines(stderr).slice(1)).toEqual([
      '  a: a User needs an Identity, and this one has none',
      '  b: providerName needs "sso", but it is "ldap"',
      '  c: identityExtraFieldSelector needs team to be "yes", but it is not set',
    ]);
  });
});

test.concurrent("an ObjectConfig's mistakes are named, and a Secret source's values are not", async () => {
  const source = { apiVersion: 'v1', kind: 'Secret' };
  const config = (name, templates, spec?) => objectConfig(name, TEAM, templates, { source, ...spec });
  const { code, stderr, paths } = await render({
    'a.yaml': yaml(
      secret('shop/db', { password: 'hunter2!' }, { metadata: { labels: TEAM } }),
      config('a', [configMap('{{ .Namespace }}/fine'), configMap('elsewhere/stray')]),
      config('b', [], { source: { ...source, kind: 'Secrett' } }),
      config('c', [], { namespaceSelector: { matchLabels: TEAM } }),
      config('d', ['{{ none | required(data.password) }}'], { templateEngine: 'Nunjucks' }),
    ),
  });
  expect({ code, paths }).toEqual({ code: 1, paths: ['shop/fine'] });
  expect(lines(stderr)).toEqual(
    matching(
      /Secret shop\/db: ConfigMap elsewhere\/stray: it is outside its source's namespace/,
      /Secrett is not a known kind of v1; did you mean Secret\?/,
      /no Secret matches/,
      /shop\/db: namespaceSelector needs team to be "yes"/,
      /ObjectConfig d: .*<redacted>/,
    ),
  );
});

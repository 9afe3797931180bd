import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import {
  configMap,
  crd,
  group,
  groupConfig,
  identity,
  manifest,
  namespace,
  namespaceConfig,
  parseManifests,
  secret,
  template,
  user,
  userConfig,
  withMetadata,
} from '../../support/manifests.ts';
import { useOfflineCommands, yaml } from '../../support/offline.ts';
import { repoPath } from '../../support/repo.ts';

const { folderOf, nco, render } = useOfflineCommands();

const TEAM = { team: 'yes' };
const SETTINGS = configMap('{{ .Name }}/settings', { text: 'one\ntwo\n', flag: 'no' });
const CONFIG = namespaceConfig('settings', TEAM, [SETTINGS]);

describe.concurrent('input', () => {
  test('takes folders with unrelated files, and the lists that kubectl prints', async () => {
    const items = [namespace('b', TEAM), namespace('a', TEAM), namespace('other'), namespace('kube-system', TEAM)];
    const { code, stdout, stderr } = await render({
      'configs/deep/settings.yml': yaml(withMetadata(CONFIG, { namespace: 'ignored' })),
      'cluster.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items }, null, '\t'),
      'kustomization.yaml': 'apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n',
      'values.yaml': '- just\n- data\n',
      'README.md': '{ not yaml',
      '.git/x.yaml': '{ not yaml',
    });
    const inNamespace = (name) => withMetadata(SETTINGS, { namespace: name });
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    expect(JSON.parse(stdout)).toEqual({ apiVersion: 'v1', kind: 'List', items: ['a', 'b'].map(inNamespace) });
  });

  test('reads standard input beside files, prints YAML, and reads a linked file once', async () => {
    const cwd = folderOf({ 'config.yaml': yaml(CONFIG) });
    symlinkSync('.', join(cwd, 'loop'));
    const input = yaml(namespace('a', TEAM), namespace('b', TEAM));
    const { stdout, stderr } = await nco(['render', '-f', 'config.yaml', '.', '-f', '-'], { cwd, input });
    expect(parseManifests(stdout)).toEqual(['a', 'b'].map((name) => withMetadata(SETTINGS, { namespace: name })));
    expect(stdout).toContain('flag: "no"');
    expect(stderr).toBe('');
  });

  test('a BOM, CRLF, trailing tabs and empty documents change nothing', async () => {
    const text = yaml(namespaceConfig('c', TEAM, [configMap('{{ .Name }}/c', { a: 'b' })]), namespace('a', TEAM));
    const saved = `\ufeff---\n---\n${text}\n---\n# end\n`.replaceAll('\n', '\t\r\n');
    const [clean, messy] = await Promise.all([render({ 'all.yaml': text }), render({ 'all.yaml': saved })]);
    expect(clean.paths).toEqual(['a/c']);
    expect(messy).toEqual(clean);
    expect(await render({ 'all.yaml': text.replaceAll('\n', '\r') })).toEqual(clean);
  });

  test.each([
    ['broken YAML', { 'a.yaml': 'a: b\nc: "hunter2', 'b.yaml': '[' }, /a\.yaml:\d: not valid YAML.*\nb\.yaml:\d/],
    ['a label that is no string', { 'a.yaml': yaml(namespace('a', { team: true })) }, /a\.yaml:6: .*team.*quote it/],
    ['a source without a name', { 'a.yaml': 'apiVersion: v1\nkind: Namespace\nmetadata: {name: 1}' }, /metadata.name/],
    ['UTF-16', { 'a.yaml': Buffer.from('\ufeffa: b', 'utf16le') }, /a\.yaml: not UTF-8/],
    ['no config', { 'a.yaml': yaml(namespace('a')) }, /no NamespaceConfig/],
  ])('exits 2 on %s', async (_, files, message) => {
    const { code, stdout, stderr } = await render(files);
    expect({ code, stdout, stderr }).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
    expect(stderr).not.toMatch(/hunter2|\n +at /);
  });

  test('exits 2 on a missing file', async () => {
    expect(await nco(['render', '-f', 'nope.yaml'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('nope.yaml'),
    });
  });
});

describe.concurrent('configs', () => {
  test('what is indented too little is explained', async () => {
    const { stderr, paths } = await render({
      'a.yaml': yaml(namespaceConfig('a', TEAM, [{ objectTemplate: '', metadata: {} }])),
      'b.yaml': yaml(namespaceConfig('b', TEAM, [{ ...configMap('a/b'), labels: {} }]), namespace('a', TEAM)),
    });
    expect(paths).toEqual(['a/b']);
    expect(stderr).toContain('spec.templates[0].metadata; a manifest belongs under "objectTemplate: |"');
    expect(stderr).toMatch(/warning: b\.yaml.*ConfigMap b: the field labels is ignored; indent it under metadata/);
  });

  test('every invalid one is reported with its file and line, and the valid one still renders', async () => {
    const { code, stderr, paths } = await render({
      'a.yaml': yaml(namespaceConfig('a', undefined, [], { selector: {}, excludedPaths: [] })),
      'b.yaml': yaml(
        userConfig('b', undefined, [{ objectTemplate: '', mode: 'enforce', recreat: true }], { provider: 'x' }),
      ),
      'c.yaml': yaml(groupConfig('c', { a: 'not valid' }, [{ objectTemplate: '', excludedPaths: ['.a['] }])),
      'd.yaml': yaml(
        groupConfig('d', TEAM, ['\n{{ if }}']),
        groupConfig('e', TEAM, ['{% if %}'], { templateEngine: 'Nunjucks' }),
      ),
      'f.yaml': yaml({ ...CONFIG, kind: 'NamespaceConfg' }),
      'good.yaml': yaml(CONFIG, namespace('a', TEAM)),
    });
    expect({ code, paths }).toEqual({ code: 1, paths: ['a/settings'] });
    expect(stderr).toContain('a.yaml:7: NamespaceConfig a: unknown field spec.selector; did you mean labelSelector?');
    expect(stderr).toContain('unknown field spec.excludedPaths; it belongs under spec.templates[]');
    expect(stderr).toMatch(/b\.yaml:\d+: .*spec\.provider; did you mean providerName/);
    expect(stderr).toMatch(/error: f\.yaml:2: .*did you mean NamespaceConfig/);
    expect(stderr).toContain('spec.templates[0].recreat; did you mean recreate?');
    expect(stderr).toContain('spec.templates[0].mode must be one of Enforce');
    expect(stderr).toMatch(/c\.yaml:\d+: .*labelSelector.*\n.*c\.yaml:\d+: .*excludedPaths/);
    expect(stderr).toMatch(/error: d\.yaml:\d+: GroupConfig d: template 0, line 2: /);
    expect(stderr).toMatch(/error: d\.yaml:\d+: GroupConfig e: template 0, line 1: /);
  });

  test('says when no source matches, and selects system namespaces only when allowed', async () => {
    const files = { 'a.yaml': yaml(CONFIG, namespace('default', TEAM)) };
    expect(await render(files)).toMatchObject({
      code: 0,
      paths: [],
      stderr: expect.stringMatching(/no Namespace matches/),
    });
    expect((await render(files, { ALLOW_SYSTEM_NAMESPACES: 'true' })).paths).toEqual(['default/settings']);
  });

  test("selects by the label that holds a namespace's name", async () => {
    const config = namespaceConfig('c', { 'kubernetes.io/metadata.name': 'b' }, [SETTINGS]);
    expect((await render({ 'a.yaml': yaml(config, namespace('a'), namespace('b')) })).paths).toEqual(['b/settings']);
  });

  test('an Identity belongs to a User by UID, or by name where a UID is left out', async () => {
    const withUid = (name, uid) => withMetadata(user(name), { uid });
    const config = userConfig('c', undefined, [configMap('x/{{ .Name }}')], { providerName: 'sso' });
    const users = [user('Ann Lee'), withUid('kube:bo', '1'), withUid('recreated', '2'), user('lonely'), user('other')];
    const owners = [user('Ann Lee'), withUid('renamed', '1'), withUid('recreated', '9')];
    const identities = [...owners.map((owner) => identity('sso', owner)), identity('ldap', user('other'))];
    expect((await render({ 'a.yaml': yaml(config, ...users, ...identities) })).paths).toEqual([
      'x/Ann Lee',
      'x/kube:bo',
    ]);
  });
});

describe.concurrent('objects', () => {
  test('lookups find the objects in the input, in both engines', async () => {
    const go = configMap('{{ .Name }}/go', {
      token: '{{ (lookup "v1" "Secret" "ops" "pull").data.token }}',
      counts: '{{ len (lookup "v1" "Secret" "" "").items }} {{ len (lookup "v1" "Secret" "ops" "none") }}',
    });
    const nunjucks = configMap('{{ name }}/nunjucks', {
      token: '{{ lookup("v1", "Secret", "ops", "pull").data.token | b64dec }}',
    });
    const configs = [
      namespaceConfig('a', TEAM, [go]),
      namespaceConfig('b', TEAM, [nunjucks], { templateEngine: 'Nunjucks' }),
    ];
    const secrets = [secret('ops/pull', { token: 'hi' }), secret('dev/other')];
    const { items } = await render({ 'a.yaml': yaml(...configs, ...secrets, namespace('a', TEAM)) });
    expect(items.map(({ data }) => data)).toEqual([{ token: 'aGk=', counts: '2 0' }, { token: 'hi' }]);
  });

  test.each([
    ['Go', '{{ required ((lookup "v1" "Secret" "ops" "pull").data.token | b64dec) "" }}'],
    ['Nunjucks', '{{ "" | required(lookup("v1", "Secret", "ops", "pull").data.token | b64dec) }}'],
  ])("a %s error does not show a looked-up Secret's value", async (templateEngine, text) => {
    const objects = [groupConfig('c', TEAM, [text], { templateEngine }), secret('ops/pull', { token: 'hunter2' })];
    const { stderr } = await render({ 'a.yaml': yaml(...objects, group('a', TEAM)) });
    expect(stderr).toMatch(/line 1, Group a: (required: )?(<redacted>|\*+)\n$/);
  });

  test('what the operator would refuse is an error, and other templates still render', async () => {
    const templates = [
      configMap('homeless'),
      manifest('example.com/v1', 'Widget', 'homeless'),
      configMap('{{ .Name }}-system/x'),
      manifest('project.openshift.io/v1', 'ProjectRequest', 'x'),
      '\n{{ .Labels.missing | lower }}',
      configMap('a/b/c'),
      withMetadata(namespace('fine'), { namespace: 'dropped' }),
    ];
    const objects = [groupConfig('c', TEAM, templates), group('kube', TEAM), crd('example.com', 'Widget')];
    const { code, stderr, paths } = await render({ 'a.yaml': yaml(...objects) });
    expect({ code, paths }).toEqual({ code: 1, paths: ['/fine'] });
    expect(stderr.trim().split('\n')).toEqual(
      [
        /template 0, Group kube: ConfigMap homeless: .*must name its namespace/,
        /Widget homeless: .*must name its namespace/,
        /kube-system is a system namespace/,
        /render a Namespace instead/,
        /^error: a\.yaml:\d+: GroupConfig c: template 4, line 2, Group kube: lower/,
        /hold a slash/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
  });

  test('warns of <no value> and of a misspelt kind', async () => {
    const templates = [configMap('a/b', { c: '{{ .Labels.missing }}' }), manifest('v1', 'Namespce', 'x')];
    const { code, stderr } = await render({ 'a.yaml': yaml(groupConfig('c', TEAM, templates), group('g', TEAM)) });
    expect(code).toBe(0);
    expect(stderr).toMatch(/^warning: .*<no value>.*\nwarning: .*did you mean Namespace\?\n$/);
  });

  test('an Audit template gives way to one that writes', async () => {
    const templates = [
      template(configMap('a/x', { by: 'audit' }), { mode: 'Audit' }),
      configMap('a/x', { by: 'enforce' }),
    ];
    const { code, items } = await render({ 'a.yaml': yaml(groupConfig('c', TEAM, templates), group('a', TEAM)) });
    expect({ code, items }).toEqual({ code: 0, items: [templates[1]] });
  });

  test('a shared object is printed once, and a disagreement is an error', async () => {
    const templates = [namespace('shared', { by: '{{ .Name }}' }), configMap('shared/x', { by: '{{ .Name }}' })];
    const { code, stderr, items } = await render({
      'a.yaml': yaml(groupConfig('c', TEAM, templates), group('b', TEAM), group('a', TEAM)),
    });
    expect(items).toEqual([namespace('shared', { by: 'a' }), configMap('shared/x', { by: 'a' })]);
    expect(code).toBe(1);
    expect(stderr).toMatch(/^error: .*Group b: Conflict: ConfigMap shared\/x differs at \.data\.by .*Group a\n$/);
  });
});

test('help for a reader that has stopped, such as head, is no error', async () => {
  const child = spawn(process.execPath, [repoPath('dist/nco.js'), 'diff', '--help']);
  child.stdout.destroy();
  expect(await once(child, 'exit')).toEqual([0, null]);
});

import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import {
  configMap,
  crd,
  group,
  groupConfig,
  manifest,
  namespace,
  namespaceConfig,
  networkPolicy,
  objectConfig,
  secret,
  serviceAccount,
  template,
  user,
  userConfig,
  volumeClaim,
} from '../../support/manifests.ts';
import { useOfflineCommands, yaml } from '../../support/offline.ts';
import { repoPath } from '../../support/repo.ts';

const { folderOf, nco, render } = useOfflineCommands();
const ON = { tier: 'gold' };

function diff(base, tree, ...flags) {
  const cwd = folderOf({ 'base/all.yaml': yaml(...base), 'tree/all.yaml': yaml(...tree) });
  return nco(['diff', '--base', 'base', '-f', 'tree', ...flags], { cwd });
}

const actionsIn = ({ stdout }) =>
  JSON.parse(stdout).changes.flatMap(({ action, kind, objects }) =>
    objects.map(({ namespace = '', name }) => `${action} ${kind} ${namespace}/${name}`),
  );

describe.concurrent('nco diff --base', () => {
  test('shows equal changes once, and JSON and Markdown name every object', async () => {
    const namespaces = Array.from({ length: 12 }, (_, i) => namespace(`shop-${i}`, { ...ON, team: `team-${i}` }));
    const tree = (host) => [
      ...namespaces,
      namespaceConfig('c', ON, [
        configMap('{{ .Name }}/s', { url: `{{ .Name }}.${host}/{{ .Labels.team }}`, same: 'x' }),
      ]),
    ];
    const [text, json, markdown] = await Promise.all(
      ['text', 'json', 'markdown'].map((format) => diff(tree('old'), tree('new'), '-o', format)),
    );
    const lines = ['  data:', '-   url: <namespace>.old/<label team>', '+   url: <namespace>.new/<label team>'];
    expect(text).toMatchObject({ code: 1, stderr: '' });
    expect(text.stdout).toMatch(
      /^~ update 12 ConfigMap objects \(NamespaceConfig\/c\)\n {2}\* shop-0\/s, <label team> is team-0\n/,
    );
    expect(text.stdout).toContain(`* and 2 more; -o json lists all\n  ${lines.join('\n  ')}\n\n12 to update.\n`);
    const { summary, changes } = JSON.parse(json.stdout);
    expect(summary).toEqual({ update: 12 });
    expect(changes).toMatchObject([{ action: 'update', config: 'NamespaceConfig/c', count: 12, diff: lines }]);
    const values = { '<namespace>': 'shop-9', '<label team>': 'team-9' };
    expect(changes[0].objects.at(-1)).toEqual({ namespace: 'shop-9', name: 's', source: 'shop-9', values });
    expect(markdown.stdout.match(/^shop-\d+\/s/gm)).toHaveLength(12);
  });

  test('hides Secret values in every format, and keeps text from becoming Markdown', async () => {
    const hostile = '````\n</details>\n@everyone <img src=x> \u001b[31m';
    const value = '{{ (lookup "v1" "Secret" "hub" "token").data.value | b64dec }}';
    const templates = [
      configMap('{{ .Name }}/url', { url: `db://${value}` }),
      secret('{{ .Name }}/copy', { value }),
      configMap(`{{ .Name }}/of-${value}`),
    ];
    const tree = (password, note) => [
      ...[namespace('a', ON, { note }), namespace('b', ON), secret('hub/token', { value: password })],
      namespaceConfig('c', ON, templates),
    ];
    const [text, json, markdown] = await Promise.all(
      ['text', 'json', 'markdown'].map((format) =>
        diff(tree('old-password', ''), tree('new-password', hostile), '-o', format),
      ),
    );
    for (const { code, stdout, stderr } of [text, json, markdown]) {
      expect({ code, stderr }).toEqual({ code: 1, stderr: '' });
      expect(stdout).toContain('url: <hidden, new>');
      for (const part of ['password', btoa('old-password'), btoa('new-password'), '\u001b'])
        expect(stdout).not.toContain(part);
    }
    expect(markdown.stdout).toContain('@everyone');
    const outsideCode = markdown.stdout.replace(/^(`{3,})\w+\n[\s\S]*?^ {0,3}\1`*$/gm, '');
    expect(outsideCode.split('\n').filter(Boolean)).toEqual([
      expect.stringMatching(/^### \d+ to /),
      '**Changes:**',
      '**Notes:**',
    ]);
  });

  test('says what is retained, what goes with a deleted Namespace, and which keys a release takes', async () => {
    const copy = secret('hub/copy', { value: '{{ (lookup "v1" "Secret" "hub" "token").data.value | b64dec }}' });
    const staying = [
      ...[namespace('hub'), secret('hub/token', { value: 'password' }), secret('hub/copy', { theirs: 'x' })],
      groupConfig('homes', ON, [namespace('{{ .Name }}-home', ON), copy]),
      namespaceConfig('claims', ON, [volumeClaim('{{ .Name }}/data')]),
    ];
    const result = await diff([...staying, group('red', ON), namespace('own', ON)], staying, '-o', 'json');
    expect(actionsIn(result)).toEqual([
      'delete Group /red',
      'delete Namespace /own',
      'release Secret hub/copy',
      'delete PersistentVolumeClaim own/data',
      'retain Namespace /red-home',
    ]);
    expect(JSON.parse(result.stdout).changes[2].diff).toContain('-   value: <hidden>');
  });

  test('follows a rendered CRD and a rendered config, and supplies what a cluster would', async () => {
    const widget = manifest('example.com/v1', 'Widget', '{{ .Name }}/w');
    const inner = namespaceConfig('inner', ON, [configMap('a/inner')]);
    const patch = template(serviceAccount('{{ .Name }}/default', { automountServiceAccountToken: false }), {
      mode: 'Patch',
    });
    const identity = manifest('user.openshift.io/v1', 'Identity', 'sso.ann', {
      providerName: 'sso',
      user: { name: 'ann' },
    });
    const sources = [namespace('a', ON), user('ann', ON), identity];
    const configs = [
      namespaceConfig('outer', ON, [
        crd('example.com', 'Widget'),
        inner,
        patch,
        manifest('example.org/v1', 'Gadget', 'g'),
      ]),
      objectConfig('widgets', {}, [configMap('a/of-{{ .Name }}')], {
        source: { apiVersion: widget.apiVersion, kind: 'Widget' },
      }),
      namespaceConfig('widget', ON, [widget]),
      userConfig('users', ON, [configMap('elsewhere/{{ .Name }}')]),
    ];
    const result = await diff(sources, [...sources, ...configs], '-o', 'json');
    expect(result.stderr).toBe('');
    expect(actionsIn(result).sort()).toEqual([
      'create ConfigMap a/inner',
      'create ConfigMap a/of-w',
      'create ConfigMap elsewhere/ann',
      'create CustomResourceDefinition /widgets.example.com',
      'create Gadget /g',
      'create NamespaceConfig /inner',
      'create Widget a/w',
      'update ServiceAccount a/default',
    ]);
    expect(JSON.parse(result.stdout).notes).toEqual([expect.stringMatching(/taken to exist: elsewhere$/)]);
  });

  test('says what a suspended, invalid or rejecting base may have left, and warns of a deleted CRD', async () => {
    const config = (name, text, spec) => namespaceConfig(name, ON, [text], spec);
    const [rejecting, copies] = [
      config('rejecting', '{{ reject "no" }}'),
      ['1', '2'].map((n) => configMap('a/twice', { n })),
    ];
    const base = [
      ...[namespace('a', ON), crd('example.com', 'Widget'), rejecting, ...copies],
      config('resumed', configMap('a/old'), { suspend: true }),
      config('invalid', configMap('a/unknown'), { selector: {} }),
    ];
    const result = await diff(
      base,
      [namespace('a', ON), config('resumed', configMap('a/new')), ...copies],
      '-o',
      'json',
    );
    const { changes, notes } = JSON.parse(result.stdout);
    expect(actionsIn(result)).toContain('delete ConfigMap a/old');
    expect(changes[0]).toMatchObject({ kind: 'CustomResourceDefinition', losesData: true });
    expect(notes).toEqual([
      expect.stringContaining('differing copies of ConfigMap a/twice'),
      expect.stringContaining(
        'in the base, NamespaceConfig/invalid (and 2 more) is suspended, invalid or not rendered',
      ),
    ]);
  });

  test('refuses a base inside the tree, and lets neither an error nor a tenant say "No changes."', async () => {
    const cwd = folderOf({ 'base/all.yaml': yaml(namespace('deleted')), 'all.yaml': yaml(namespace('a')) });
    const tree = [
      namespace('a', ON, { text: '\nNo changes.\n' }),
      namespaceConfig('c', ON, ['{{ reject .Annotations.text }}', '{{ fail .Annotations.text }}']),
    ];
    const [nested, forged] = await Promise.all([nco(['diff', '--base', 'base', '-f', '.'], { cwd }), diff(tree, tree)]);
    expect(nested).toMatchObject({ code: 2, stderr: expect.stringContaining('--base base lies inside -f .') });
    expect(forged.stdout + forged.stderr).not.toMatch(/^No changes/m);
    expect(forged.stdout).toContain('Errors may leave this incomplete.');
  });

  test('exits 0 for equal trees and 2 for an error, and lets a change mend the base', async () => {
    const config = (name, spec) => namespaceConfig('c', ON, [configMap(`{{ .Name }}/${name}`)], spec);
    const good = [namespace('a', ON), config('s')];
    const [same, illegal, mended, usage] = await Promise.all([
      diff(good, good),
      diff(good, [namespace('a', ON), config('Not Legal')], '-o', 'json'),
      diff([namespace('a', ON), config('s', { selector: {} })], good),
      nco(['diff', '--base', '.']),
    ]);
    expect(same).toEqual({ code: 0, stdout: 'No changes.\n', stderr: '' });
    expect(illegal.code).toBe(2);
    expect(JSON.parse(illegal.stdout).errors).toEqual([expect.stringContaining('ConfigMap/a/Not Legal: Invalid')]);
    expect(mended).toMatchObject({ code: 1, stderr: expect.stringMatching(/^warning: in the base: .*unknown field/) });
    expect(usage).toMatchObject({ code: 2, stderr: expect.stringContaining('--base needs -f') });
  });
});

describe.concurrent('nco render and nco test', () => {
  const homes = groupConfig('homes', ON, [namespace('{{ .Name }}-home', ON)]);
  const policies = namespaceConfig('policies', ON, [networkPolicy('{{ .Name }}/deny')]);

  test('fail a test of absence when a chain makes the object', async () => {
    const tests = [{ name: 'no policy', given: [group('red', ON)], absent: [{ kind: 'NetworkPolicy' }] }];
    const cwd = folderOf({
      'configs.yaml': yaml(homes, policies),
      'a.test.yaml': yaml({ files: ['configs.yaml'], tests }),
    });
    expect(await nco(['test', '.'], { cwd })).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('NetworkPolicy red-home/deny'),
    });
  });

  test('let a lookup find what another template makes or patches, and never its own object', async () => {
    const found = (name) => `{{ (lookup "v1" "ConfigMap" .Name "${name}").data.value | default "none" }}`;
    const own = configMap('{{ .Name }}/own', { value: `${found('own')}+` });
    const reader = configMap('{{ .Name }}/reader', {
      value: '{{ (mustLookup "v1" "ConfigMap" .Name "own").data.value }}',
    });
    const labelling = template(namespace('{{ .Name }}', { ...ON, trail: '{{ .Labels.trail | default "" }}x' }), {
      mode: 'Patch',
    });
    const configs = [namespaceConfig('a', ON, [reader, own]), namespaceConfig('b', { plain: 'yes' }, [labelling])];
    const { items, stderr } = await render({ 'all.yaml': yaml(namespace('shop', { plain: 'yes' }), ...configs) });
    expect(stderr).toBe('');
    expect(items.map(({ data, metadata }) => data?.value ?? metadata.labels.trail)).toEqual(['none+', 'none+', 'x']);
  });

  test('stop a config that selects its own output, where the operator does', async () => {
    const growing = namespaceConfig('growing', ON, [namespace('{{ .Name }}x', ON)]);
    const { code, paths, stderr } = await render({ 'all.yaml': yaml(namespace('a', ON), growing) });
    expect({ code, paths }).toEqual({ code: 1, paths: ['/ax', '/axx', '/axxx', '/axxxx', '/axxxxx'] });
    expect(stderr).toContain('SelfSelecting: Namespace axxxxxx');
  });
});

test.concurrent("the example repository's README and workflow preview a change", async () => {
  const command = `#!/bin/sh\nexec "${process.execPath}" "${repoPath('dist/nco.js')}" "$@"\n`;
  const folder = folderOf({});
  const [cwd, bin] = [join(folder, 'repository'), join(folder, 'repository/node_modules/.bin')];
  cpSync(repoPath('examples/platform'), cwd, { recursive: true });
  mkdirSync(bin, { recursive: true });
  writeFileSync(join(bin, 'nco'), command, { mode: 0o755 });
  writeFileSync(join(bin, 'gh'), '#!/bin/sh\ncp "$5" ../comment.md\n', { mode: 0o755 });
  const PATH = [bin, process.env.PATH].join(delimiter);
  const env = {
    PATH,
    HOME: folder,
    RUNNER_TEMP: join(folder, 'runner'),
    GITHUB_STEP_SUMMARY: join(folder, 'summary.md'),
  };
  const sh = (script) =>
    promisify(execFile)('bash', ['-ec', script], {
      cwd,
      env: { ...env, PULL_REQUEST: '1', npm_config_offline: 'true' },
    });
  const commit = 'git add cluster && git -c user.name=test -c user.email=test@example.com commit -qm change';
  await sh(`git init -q && ${commit}`);

  const [, tryIt] = /```sh\n(.*?)```/s.exec(readFileSync(join(cwd, 'README.md'), 'utf8'));
  const { code, stdout } = await sh(tryIt).catch((error) => error);
  expect(code).toBe(1);
  expect(stdout).toContain('2 passed, 0 failed.');
  expect(stdout).toContain('- delete Namespace payments-prod (ObjectConfig/teams)');

  await sh(`sed -i.bak 's/"20"/"30"/' cluster/sizes.yaml tests/teams.test.yaml && ${commit}`);
  const { steps } = parse(readFileSync(join(cwd, '.github/workflows/preview.yaml'), 'utf8')).jobs.preview;
  for (const { run, name } of steps) if (run && name !== 'Install nco') await sh(run);
  const comment = readFileSync(join(folder, 'comment.md'), 'utf8');
  expect(comment).toBe(readFileSync(env.GITHUB_STEP_SUMMARY, 'utf8'));
  expect(comment).toMatch(/^### 5 to update, 4 to delete\.\n/);
  expect(comment).toContain('# update 3 ResourceQuota objects (NamespaceConfig/baseline)');
});

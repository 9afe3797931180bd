import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { useCluster } from '../../support/cluster.ts';
import { actionLines, runNco } from '../../support/command.ts';
import { eventually } from '../../support/eventually.ts';
import {
  binding,
  configMap,
  group,
  groupConfig,
  namespace,
  namespaceConfig,
  networkPolicy,
  quota,
  role,
  secret,
  serviceAccount,
  template,
  volumeClaim,
} from '../../support/manifests.ts';

const cluster = await useCluster({ controllers: ['namespace'] });
const { admin, audit, ready, gone } = cluster;

function diff(configs = [], { env = {}, access = {}, flags = [] } = {}) {
  const file = join(cluster.directory, 'configs.yaml');
  writeFileSync(file, configs.map((config) => stringify(config, { version: '1.1' })).join('---\n'));
  const kubeconfig = cluster.kubeconfig({ user: 'operator', ...access });
  const args = ['diff', '--kubeconfig', kubeconfig, ...(configs.length ? ['-f', file] : [])];
  return runNco([...args, ...flags], { env });
}

const headings = (result) =>
  actionLines(result)
    .flatMap((line) => /^\S (.*?) \(\w+Config\//.exec(line)?.[1] ?? [])
    .sort();

/** Runs the operator until the configs are Ready, and gives what it did in the words of a diff. */
async function whatHappens(...configs) {
  for (const config of configs) await admin.apply(config);
  const operator = await cluster.startOperator({ args: ['--zap-log-level=debug'] });
  for (const config of configs) await ready(config);
  const verbs = {
    created: 'create',
    updated: 'update',
    adopted: 'update',
    repaired: 'update',
    recreated: 'recreate',
    pruned: 'delete',
    released: 'release',
    retained: 'retain',
  };
  const actions = () =>
    operator.logs.filter(({ msg }) => msg in verbs).map(({ msg, object }) => `${verbs[msg]} ${object}`);
  return { operator, actions: () => actions().sort() };
}

async function expectAsShown(shown, ...configs) {
  const { operator, actions } = await whatHappens(...configs);
  await eventually(() => expect(actions()).toEqual(headings(shown)));
  await operator.stop();
  expect(await diff()).toMatchObject({ code: 0, stdout: 'No changes.\n' });
}

test('it shows creations, changes and prunes, writes nothing, and what it shows then happens', async () => {
  const home = namespace('{{ .Name }}-home', { made: 'by-team' });
  const team = (...templates) => groupConfig('team', { team: 'yes' }, [home, ...templates]);
  const follower = namespaceConfig('follower', { made: 'by-team' }, [networkPolicy('{{ .Name }}/deny')]);
  const first = team(
    configMap('{{ .Name }}-home/settings', { size: 'small', old: 'x' }),
    configMap('{{ .Name }}-home/dropped'),
    template(configMap('{{ .Name }}-home/kept'), { deletionPolicy: 'Orphan' }),
    binding('{{ .Name }}-home/access', 'view', 'alice'),
  );
  await admin.create(group('red', { team: 'yes' }));
  let since = audit.mark();
  const creation = await diff([first, follower]);
  expect(creation).toMatchObject({ code: 1, stderr: '' });
  expect(headings(creation)).toContain('create NetworkPolicy red-home/deny');
  expect(creation.stdout).toContain('  +   size: small\n');
  expect(creation.stdout).toMatch(/^6 to create\.$/m);
  expect(audit.writes({ since })).toEqual([]);
  await expectAsShown(creation, first, follower);

  await admin.patch(configMap('red-home/settings'), { data: { theirs: 'x' } });
  const second = team(
    template(configMap('{{ .Name }}-home/settings', { size: 'large' }), { mode: 'Exact' }),
    binding('{{ .Name }}-home/access', 'edit', 'alice'),
  );
  since = audit.mark();
  const change = await diff([second]);
  expect(headings(change)).toEqual([
    'delete ConfigMap red-home/dropped',
    'recreate RoleBinding red-home/access',
    'release ConfigMap red-home/kept',
    'update ConfigMap red-home/settings',
  ]);
  for (const line of ['-   old: x', '-   size: small', '-   theirs: x', '+   size: large', '+   name: edit']) {
    expect(change.stdout).toContain(`  ${line}\n`);
  }
  expect(audit.writes({ since })).toEqual([]);
  await expectAsShown(change, second);
  expect((await admin.get(configMap('red-home/settings'))).data).toEqual({ size: 'large' });

  // The orphan in it keeps the Namespace.
  await admin.delete(group('red'));
  const removal = await diff();
  expect(headings(removal)).toContain('retain Namespace red-home');
  await expectAsShown(removal, second);
  await gone(binding('red-home/access'));
  await admin.get(configMap('red-home/settings'));
});

test('objects that are already right, as the server normalises them, are no change', async () => {
  await admin.create(namespace('same', { same: 'yes' }));
  const policy = (name) => networkPolicy(`${name}/web`, { ingress: [{ ports: [{ port: 80 }] }] });
  await admin.create(policy('same'));
  const config = namespaceConfig('same', { same: 'yes' }, [policy('{{ .Name }}')]);
  expect(await diff([config])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(
      /^note: .* the files lack .*\nNo changes. 1 object gets only the operator's markers.\n$/,
    ),
  });
});

test('Secret values are masked, also where a lookup has copied them, and a terminal gets colour', async () => {
  await admin.create(namespace('vault', { vault: 'yes' }));
  await admin.create(
    secret('vault/token', { value: 'old-password' }, { metadata: { annotations: { token: 'annotated-password' } } }),
  );
  await admin.patch(secret('vault/token'), { stringData: { same: 'steady-password' } });
  await admin.create(secret('vault/source', { value: 'looked-up-password' }));
  await admin.create(configMap('vault/copy', { url: 'db://earlier-password' }));
  const config = namespaceConfig('vault', { vault: 'yes' }, [
    secret('vault/token', { value: 'new-password', same: 'steady-password' }, { metadata: { labels: { a: 'b' } } }),
    configMap('vault/copy', { url: 'db://{{ (lookup "v1" "Secret" "vault" "source").data.value | b64dec }}' }),
    configMap('vault/header', {
      auth: 'Basic {{ (lookup "v1" "Secret" "vault" "source").data.value | b64dec | printf "u:%s" | b64enc }}',
    }),
  ]);
  const { code, stdout, stderr } = await diff([config], { env: { FORCE_COLOR: '1' } });
  expect({ code, stderr }).toEqual({ code: 1, stderr: '' });
  expect(stdout).toContain('\u001b[32m  +   value: <hidden, new>');
  expect(stdout).toContain('-   url: <hidden, old>');
  expect(stdout).toContain('+   auth: <hidden>');
  expect(stdout).not.toContain('password');
  for (const value of ['old-password', 'new-password', 'steady-password']) expect(stdout).not.toContain(btoa(value));
});

test('a delayed prune is shown as such, and errors exit 2', async () => {
  await admin.create(namespace('slow', { slow: 'yes' }));
  const config = (...templates) =>
    namespaceConfig('slow', { slow: 'yes' }, templates, { prune: { delaySeconds: 600 } });
  const { operator } = await whatHappens(config(configMap('slow/notes')));
  await operator.stop();
  const delayed = await diff([config()]);
  expect(delayed.code).toBe(1);
  expect(headings(delayed)).toEqual(['prune later ConfigMap slow/notes']);

  const broken = await diff([config('{{ .Name ')]);
  expect(broken.code).toBe(2);
  expect(broken.stderr).toContain('NamespaceConfig/slow: template 0, line 1');
  expect(headings(broken)).toEqual([]);

  const forbidden = await diff([], { access: { user: 'alice' } });
  expect(forbidden.code).toBe(2);
  expect(forbidden.stderr).toMatch(/^nco: cannot read the cluster's configs: Forbidden: grant alice/);
});

test('shows a generated value as a stable word, and sees no change once it is made', async () => {
  const object = configMap('{{ .Name }}/cookie', { id: 'id-{{ uuidv4 }}' });
  object.metadata.annotations = { salt: '{{ randAlpha 9 }}' };
  const excludedPaths = ['.data.id', '.metadata.annotations.salt'];
  const config = namespaceConfig('cookie', { cookie: 'yes' }, [template(object, { excludedPaths })]);
  await admin.apply(namespace('cookie', { cookie: 'yes' }));
  const { stdout } = await diff([config]);
  expect(stdout).toMatch(/id: id-generated-uuidv4-\d\n/);
  expect(stdout).toMatch(/salt: generated-randAlpha-\d\n/);

  await admin.apply(config);
  const operator = await cluster.startOperator();
  await ready(config);
  await operator.stop();
  expect((await admin.get(configMap('cookie/cookie'))).data.id).toMatch(/^id-[-0-9a-f]{36}$/);
  expect(headings(await diff([config]))).toEqual([]);
});

test('a note counts the configs that the files lack, and --prune shows their deletion, with data last', async () => {
  await admin.applyAll(group('blue', { lacking: 'yes' }), namespace('spare'));
  const selector = { lacking: 'yes' };
  const home = [namespace('blue-home'), volumeClaim('blue-home/data'), networkPolicy('blue-home/deny')];
  const removed = groupConfig('removed', selector, [...home, configMap('spare/moved')]);
  const keeping = groupConfig('keeping', selector, [configMap('spare/left')], { prune: { keepOnDelete: true } });
  const { operator } = await whatHappens(removed, keeping);
  const renamed = groupConfig('renamed', selector, [configMap('spare/moved')]);
  const stored = async (kind) => (await admin.list(renamed.apiVersion, kind)).map((config) => ({ ...config, kind }));
  const all = [...(await stored('NamespaceConfig')), ...(await stored('GroupConfig'))];
  const files = [renamed, ...all.filter(({ metadata }) => !['removed', 'keeping'].includes(metadata.name))];

  const noted = await diff(files);
  expect(headings(noted).filter((heading) => heading.startsWith('delete'))).toEqual([]);
  expect(noted.stdout).toContain('has 2 configs that the files lack (GroupConfig/keeping, GroupConfig/removed)');

  const since = audit.mark();
  expect(
    headings(await diff(files, { flags: ['--prune'] })).filter((heading) => heading.includes('blue-home')),
  ).toEqual(['retain Namespace blue-home', 'retain PersistentVolumeClaim blue-home/data']);
  const pruned = await diff(files, { flags: ['--prune', '--delete-data'] });
  expect(pruned).toMatchObject({ code: 1, stderr: '' });
  expect(pruned.stdout.split('\n').filter((line) => !/^note:|prune later/.test(line))).toEqual([
    '- delete NetworkPolicy blue-home/deny (GroupConfig/removed)',
    // The flag also covers what the first test has left retained.
    '= release Namespace red-home (GroupConfig/team)',
    '- delete ConfigMap red-home/settings (GroupConfig/team)',
    '- delete GroupConfig keeping (the files lack it; keepOnDelete leaves its objects)',
    '- delete GroupConfig removed (the files lack it)',
    '',
    expect.stringMatching(/^WARNING: deleting a Namespace/),
    '- delete Namespace blue-home (GroupConfig/removed)',
    '- delete PersistentVolumeClaim blue-home/data (GroupConfig/removed)',
    expect.stringContaining('6 to delete'),
    '',
  ]);
  expect(audit.writes({ since })).toEqual([]);

  await ready(await admin.apply(renamed));
  for (const config of [removed, keeping]) await admin.delete(config);
  for (const config of [removed, keeping]) await gone(config);
  await operator.stop();
  for (const name of ['moved', 'left']) await admin.get(configMap(`spare/${name}`));
  expect((await admin.get(namespace('blue-home'))).status.phase).toBe('Active');
  expect((await diff([], { flags: ['--prune'] })).stderr).toMatch(/^nco: --prune needs -f/);
});

test("a reader without the operator's key sees what follows from a looked-up object, and nothing unrelated", async () => {
  const sizes = (data) => configMap('hub/sizes', data);
  const applied = sizes({ pods: '20', memory: '1024Mi', old: 'x' });
  applied.metadata.annotations = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(applied) };
  const reading = {
    apiGroups: [''],
    resources: ['namespaces', 'configmaps', 'resourcequotas'],
    verbs: ['get', 'list'],
  };
  const reader = role('reader', [reading, { ...reading, apiGroups: ['redhatcop.redhat.io'], resources: ['*'] }]);
  const sizer = binding('sizer', 'cluster-admin', serviceAccount('hub/sizer'));
  await admin.applyAll(
    namespace('hub'),
    namespace('sized', { sized: 'yes' }),
    reader,
    binding('reader', reader, 'bob'),
  );
  for (const object of [applied, sizer]) await admin.create(object);
  await admin.patch(applied, { data: { theirs: 'x' } });
  const value = (key) => `{{ (lookup "v1" "ConfigMap" "hub" "sizes").data.${key} | required "no ${key}" }}`;
  const services = '{{ len (mustLookup "v1" "Namespace" "" "hub").metadata.name }}';
  const templates = [quota('{{ .Name }}/q', { pods: value('pods'), memory: value('memory'), services })];
  const spec = { serviceAccount: { namespace: 'hub', name: 'sizer' } };
  const { operator } = await whatHappens(namespaceConfig('sized', { sized: 'yes' }, templates, spec));
  await operator.stop();
  await admin.create(namespaceConfig('unrelated', { sized: 'yes' }, [configMap('{{ .Name }}/unrelated')]));

  const options = { access: { user: 'bob' }, flags: ['-o', 'json'] };
  const [lowered, broken] = [
    await diff([sizes({ pods: '10', memory: '1024Mi' })], options),
    await diff([sizes({ memory: '1Gi' })], options),
  ];
  expect(lowered).toMatchObject({ code: 1, stderr: '' });
  const { changes, notes } = JSON.parse(lowered.stdout);
  expect(changes.map(({ kind, diff }) => [kind, ...diff.filter((line) => line[0] !== ' ')])).toEqual([
    ['ConfigMap', '-   old: x', '-   pods: "20"', '+   pods: "10"'],
    ['ResourceQuota', '-     pods: "20"', '+     pods: "10"'],
  ]);
  expect(notes.join()).toMatch(/without dry runs.*serviceAccount.*operator's key/);
  expect(broken).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^error: NamespaceConfig\/sized: .*no pods\n$/),
  });
});

test('a reader who cannot look into a Namespace sees its deletion, and what follows through a lookup', async () => {
  const selector = { doomed: 'yes' };
  const groups = ['', 'redhatcop.redhat.io', 'user.openshift.io', 'apiextensions.k8s.io'];
  const reading = (apiGroup) => ({
    apiGroups: [apiGroup],
    resources: apiGroup ? ['*'] : ['namespaces', 'configmaps', 'secrets', 'resourcequotas'],
    verbs: ['get', 'list'],
  });
  await admin.applyAll(role('narrow', groups.map(reading)), binding('narrow', 'narrow', 'carol'));
  await admin.applyAll(namespace('onlooker', selector), group('doomed', selector), group('other', { other: 'yes' }));
  const homes = groupConfig('doomed', selector, [template(namespace('doomed'), { deletionPolicy: 'Delete' })]);
  const plain = groupConfig('doomed-plain', selector, [namespace('doomed-plain')]);
  const follower = template(configMap('onlooker/follower')).objectTemplate;
  const operator = await cluster.startOperator();
  for (const config of [homes, plain]) await ready(await admin.apply(config));
  await admin.create(secret('doomed/flag'));
  const looking = `{{ if lookup "v1" "Secret" "doomed" "flag" }}\n${follower}{{ end }}`;
  await ready(await admin.apply(namespaceConfig('onlooker', selector, [looking])));
  await ready(await admin.apply(namespaceConfig('unreadable', selector, [binding('onlooker/viewers')])));
  await operator.stop();

  const blind = await diff([group('doomed', { doomed: 'no' })], { access: { user: 'carol' } });
  expect(blind).toMatchObject({ code: 2, stderr: expect.stringMatching(/Namespace\/\/doomed: .* cannot be watched/) });
  await admin.apply(role('narrow', [...groups, 'networking.k8s.io', 'rbac.authorization.k8s.io'].map(reading)));
  const result = await diff([group('doomed', { doomed: 'no' })], { access: { user: 'carol' } });
  expect(result).toMatchObject({ code: 1, stderr: '' });
  expect(headings(result), result.stdout).toEqual([
    'delete ConfigMap onlooker/follower',
    'delete Namespace doomed',
    'delete Namespace doomed-plain',
  ]);
  expect(result.stdout).toContain('the operator may find data, and retain one');
  const { stdout } = await diff([homes, plain, configMap('nowhere/lost'), group('other', { other: 'yes' })], {
    flags: ['--prune'],
  });
  expect(stdout).toContain('nothing makes these namespaces, which the files need: nowhere\n');
  expect(stdout).toMatch(/the files also lack the source Group \w+.*, which --prune does not count as deleted/);
});

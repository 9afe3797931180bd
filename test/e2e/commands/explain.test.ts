import { execFile } from 'node:child_process';
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { APPROVAL_ANNOTATION, encodePause, PAUSE_PREFIX } from '../../../src/api/interventions.ts';
import { useCluster } from '../../support/cluster.ts';
import { nco } from '../../support/command.ts';
import { eventually } from '../../support/eventually.ts';
import { FaultProxy, listsOf } from '../../support/fault-proxy.ts';
import * as make from '../../support/manifests.ts';
import { repoPath } from '../../support/repo.ts';
import { toolPath } from '../../support/tools.ts';
import { conditionOf } from '../../support/waits.ts';

const { binding, configMap, group, groupConfig, namespace, namespaceConfig, quota, role, secret, template } = make;

const cluster = await useCluster();
const { admin, audit, ready, reports, objectReports, statusOf } = cluster;
const operator = await cluster.startOperator();
const reader = role('reader', [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list'] }]);
await admin.applyAll(reader, binding('readers', reader, 'alice'), binding('bob-admin', 'cluster-admin', 'bob'));

const run = (words, user = 'admin') => nco([...words.split(' '), `--kubeconfig=${cluster.kubeconfig({ user })}`]);

async function json(words, user = 'admin') {
  const { code, stdout, stderr } = await run(`${words} -o json`, user);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  return JSON.parse(stdout);
}

const keyOf = ({ apiVersion, kind, namespace = '', name }) => `${apiVersion}/${kind}/${namespace}/${name}`;
const told = (objects) => Object.fromEntries(objects.map((each) => [keyOf(each), [each.state, each.message ?? '']]));
const by = (config, { asSource }) => asSource.find((each) => each.config.endsWith(`/${config.metadata.name}`));

async function inStatus(config) {
  const entries = Object.entries((await statusOf(config)).lockedResourceStatuses ?? {});
  return Object.fromEntries(entries.map(([key, all]) => [key, [conditionOf(all).reason, conditionOf(all).message]]));
}

describe.concurrent('beside the operator', () => {
  test('what the caller may not read is unknown, and not a failure or an object on its way out', async () => {
    const labels = { blind: 'yes' };
    const copy = configMap('blind/copy', { uid: '{{ (mustLookup "v1" "Secret" "blind" "original").metadata.uid }}' });
    const configs = [namespaceConfig('blind', labels, [copy]), groupConfig('blind', labels, [configMap('blind/team')])];
    const partly = role('partly', [
      { apiGroups: ['redhatcop.redhat.io'], resources: ['*'], verbs: ['list'] },
      { apiGroups: [''], resources: ['namespaces', 'configmaps'], verbs: ['get', 'list'] },
    ]);
    await admin.applyAll(partly, binding('partly', partly, 'dave'), namespace('blind', labels), group('blind', labels));
    await admin.apply(secret('blind/original'));
    for (const config of configs) await ready(await admin.apply(config));
    const kubeconfig = parse(readFileSync(cluster.kubeconfig(), 'utf8'));
    kubeconfig.users[0].user.as = 'dave';
    const path = join(cluster.directory, 'dave.kubeconfig');
    writeFileSync(path, JSON.stringify(kubeconfig));
    for (const [target, resource] of [
      ['cm/team', 'groups'],
      ['cm/copy', 'secrets'],
      ['ns/blind', 'secrets'],
    ]) {
      const { stdout } = await nco(['explain', target, '-n', 'blind', '--kubeconfig', path]);
      expect(stdout).toMatch(new RegExp(`Unknown:? +your rights do not allow the check: grant dave .* ${resource} `));
      expect(stdout).not.toMatch(/PruneHeld|RenderFailed|Render error|none renders/);
    }
  });

  test('explain and get say of each object what the status says', async () => {
    const here = (name, data, fields) => template(configMap(`{{ .Name }}/${name}`, data), fields);
    const config = (...more) =>
      namespaceConfig('all', { all: 'yes' }, [
        quota('{{ .Name }}/quota', { cpu: '1000m' }),
        here('audited', { a: 'b' }, { mode: 'Audit' }),
        here('theirs', { a: 'b' }, { adopt: false }),
        here('held-by-rival', { a: 'mine' }),
        quota('{{ .Name }}/invalid', { 'no such thing': '1' }),
        here('patched', { a: 'b' }, { mode: 'Patch' }),
        here('absent', { a: 'b' }, { mode: 'Patch' }),
        here('once', {}, { mode: 'Once' }),
        configMap('nowhere/homeless'),
        make.manifest('example.com/v1', 'Widget', '{{ .Name }}/unserved'),
        ...more,
      ]);
    await admin.applyAll(namespace('all', { all: 'yes' }), configMap('all/theirs'), group('rival', { rival: 'yes' }));
    await ready(
      await admin.apply(groupConfig('rival', { rival: 'yes' }, [configMap('all/held-by-rival', { a: 'x' })])),
    );
    await admin.applyAll(configMap('all/patched', { a: 'was' }), configMap('all/unpatched'));
    await admin.apply(config(here('dropped'), here('unpatched', { a: 'b' }, { mode: 'Patch' })));
    for (const name of ['dropped', 'unpatched', 'once'])
      await objectReports(config(), configMap(`all/${name}`), 'InSync');
    await admin.delete(configMap('all/once'));
    await admin.apply(config());
    const expected =
      'Conflict Conflict Drifted InSync InSync Invalid KindNotServed MadeOnce NamespaceMissing PruneHeld TargetMissing';
    const status = await eventually(async () => {
      const states = await inStatus(config());
      const reasons = Object.values(states).map(([reason]) => reason);
      expect(reasons.sort().join(' ')).toBe(expected);
      return states;
    });

    const since = audit.mark();
    expect(told(by(config(), await json('explain ns/all', 'bob')).objects)).toEqual(status);
    expect(audit.writes({ since, user: 'bob' })).toEqual([]);
    expect(told(await json('get all', 'alice'))).toEqual(status);
  });

  test('among many failing sources, it names the error of the one asked about, at the same cost', async () => {
    const sized = quota('{{ .Name }}/quota', { pods: '{{ required "no size" .Labels.size }}' });
    // One object that is patched for every source.
    const listed = template(configMap('default/sizes', { '{{ .Name }}': 'listed' }), { mode: 'Patch' });
    await admin.create(configMap('default/sizes'));
    const config = await admin.apply(namespaceConfig('sized', { sized: 'yes' }, [sized, listed]));
    await admin.applyAll(namespace('fine', { sized: 'yes', size: '5' }), namespace('typo', { sized: 'yse' }));
    await Promise.all(Array.from({ length: 21 }, (_, i) => admin.create(namespace(`bad-${i + 10}`, { sized: 'yes' }))));
    await reports(config, 'RenderFailed');
    await cluster.present(quota('fine/quota', {}));

    const { stdout } = await run('explain namespaces/bad-30');
    expect(stdout).toMatch(/sized selects it:\n {4}RenderFailed: template 0, line \d+, for bad-30: .*no size/);
    await objectReports(config, configMap('default/sizes'), 'InSync');
    expect(by(config, await json('explain ns/fine')).objects).toMatchObject([
      { name: 'quota', state: 'InSync' },
      { name: 'sizes', state: 'InSync', patch: true },
    ]);
    expect(by(config, await json('explain Namespace/typo'))).toMatchObject({
      selected: false,
      reason: 'labelSelector needs sized to be "yes", but it is "yse"',
    });
    const missing = await json('explain quota/quota -n bad-30');
    expect(missing.target.exists).toBe(false);
    expect(missing.asObject.renderErrors).toContainEqual(expect.objectContaining({ config: 'NamespaceConfig/sized' }));
  });

  test("it follows a Group to its Namespace and its leftovers, and an ObjectConfig to its source's", async () => {
    const home = [
      namespace('{{ .Name }}-home'),
      template(configMap('{{ .Name }}-home/kept'), { deletionPolicy: 'Orphan' }),
    ];
    const teams = groupConfig('teams', { team: 'yes' }, home, { prune: { delaySeconds: 600 } });
    const red = await admin.create(group('red', { team: 'yes' }));
    await ready(await admin.apply(teams));
    expect((await json('explain ns/red-home')).asObject).toMatchObject({
      configs: [{ config: 'GroupConfig/teams', source: 'red', template: 0, state: 'InSync' }],
      pruning: expect.stringMatching(/^retain it if it holds data.*, after 600 s$/),
    });
    await admin.patch(red, { metadata: { labels: { team: null } } });
    await objectReports(teams, namespace('red-home'), 'Retained');
    await objectReports(teams, configMap('red-home/kept'), 'PrunePending');
    expect(told(by(teams, await json('explain group/red')).objects)).toEqual(await inStatus(teams));

    const source = { apiVersion: 'v1', kind: 'Secret' };
    const copy = configMap('default/{{ .Name }}-copy', { of: '{{ .data.key | b64dec }}' });
    const copies = make.objectConfig('copies', undefined, [copy], {
      source,
      nameSelector: { include: ['shared-*'] },
      crossNamespace: true,
      prune: { delaySeconds: 600 },
    });
    const picky = make.objectConfig('picky', {}, [], { source, namespaceSelector: { matchLabels: { tier: 'gold' } } });
    await admin.applyAll(namespace('vault'), secret('vault/shared-key', { key: 'a-password' }), picky);
    await ready(await admin.apply(copies));
    const explained = await json('explain secret/shared-key -n vault');
    expect(told(by(copies, explained).objects)).toEqual(await inStatus(copies));
    expect(by(picky, explained).reason).toBe('namespaceSelector needs tier to be "gold", but it is not set');
    await admin.delete(secret('vault/shared-key'));
    await objectReports(copies, configMap('default/shared-key-copy'), 'PrunePending');
    expect(told(by(copies, await json('explain secret/shared-key -n vault')).objects)).toEqual(await inStatus(copies));
  });

  test('get narrows by namespace, and finds what a deleted config left, of any kind', async () => {
    const objects = [make.serviceAccount('{{ .Name }}/robot')];
    const config = namespaceConfig('leaver', { left: 'yes' }, objects, { prune: { keepOnDelete: true } });
    await admin.applyAll(namespace('left', { left: 'yes' }), config);
    await admin.create(
      make.withMetadata(make.serviceAccount('left/fake'), { labels: { 'nco.redhatcop.redhat.io/managed': 'true' } }),
    );
    await ready(config);
    expect((await run('get -n left', 'alice')).stdout).toBe(
      'NAMESPACE   KIND             NAME    CONFIG                   SOURCE   STATE\n' +
        'left        ServiceAccount   robot   NamespaceConfig/leaver   left     InSync\n',
    );
    await admin.delete(config);
    await cluster.gone(config);
    expect(parse((await run('get --orphans -o yaml', 'alice')).stdout)).toMatchObject([
      { name: 'robot', config: 'NamespaceConfig/leaver', state: 'ConfigGone' },
    ]);
  });

  test.for([
    ['explain shop', 'admin', 'a target is KIND/NAME, such as namespace/shop, not "shop"'],
    ['explain namspace/shop', 'admin', 'the cluster has no kind called namspace; did you mean namespace?'],
    ['explain deploy.apps/web', 'admin', expect.stringMatching(/^there is no Deployment default\/web, /)],
    ['explain ns/default', 'carol', expect.stringMatching(/^cannot read the cluster's configs: .*grant carol/)],
    ['get nothing', 'admin', 'there is no config called nothing'],
  ])('%s, as %s, gets one sentence', async ([words, user, sentence]) => {
    const { code, stdout, stderr } = await run(words, user);
    expect([code, stdout, stderr.replace(/^nco: (.*)\n$/, '$1')]).toEqual([2, '', sentence]);
  });

  test('kubectl runs it as a plugin', async () => {
    const { bin } = JSON.parse(readFileSync(repoPath('package.json'), 'utf8'));
    symlinkSync(repoPath(bin['kubectl-nco']), join(cluster.directory, 'kubectl-nco'));
    const env = { PATH: `${cluster.directory}:${dirname(process.execPath)}` };
    const { stdout } = await promisify(execFile)(await toolPath('kubectl'), ['nco', 'explain', '--help'], { env });
    expect(stdout).toContain('\n  kubectl nco explain ns/shop\n');
  });
});

describe('an object whose config was not read is no orphan', async () => {
  const labels = { unread: 'yes' };
  const proxy = await FaultProxy.start(cluster);
  const kubeconfig = cluster.kubeconfig({ server: proxy.server });
  beforeAll(async () => {
    await admin.apply(namespace('unread', labels));
    const source = { apiVersion: 'v1', kind: 'Secret' };
    await admin.apply(make.withMetadata(secret('unread/origin'), { labels }));
    await ready(await admin.apply(make.objectConfig('unread', labels, [configMap('unread/made')], { source })));
    await cluster.present(configMap('unread/made'));
    return () => proxy.close();
  });

  // To the command, a config that its first list lacks is one that was created a moment later.
  test.for([
    ['was created after the command began', 404, 1, /was created while/],
    ['is of a kind that the caller may not list', 403, Number.POSITIVE_INFINITY, /cannot list ObjectConfigs/],
  ])('when the config %s', async ([, code, times, why]) => {
    const ask = async (words) => {
      const fault = proxy.inject(listsOf('objectconfigs'), { code }, { times });
      const result = await nco([...words.split(' '), '-n', 'unread', '-o', 'json', '--kubeconfig', kubeconfig]);
      fault.lift();
      return { ...result, answer: JSON.parse(result.stdout) };
    };
    const unknown = { config: 'ObjectConfig/unread', state: 'Unknown', message: expect.stringMatching(why) };
    const orphans = await ask('get --orphans');
    expect(orphans.answer).toEqual([]);
    expect(orphans.code).toBe(code === 403 ? 2 : 0);
    expect((await ask('get')).answer).toMatchObject([unknown]);
    expect((await ask('explain cm/made')).answer.asObject.configs).toMatchObject([unknown]);
  });
});

test('with the operator away, it shows an edit and its author, and hides Secret values', async () => {
  const fields = { excludedPaths: ['.data.free'] };
  const token = template(secret('{{ .Name }}/token', { key: 'right-password', free: 'first-password' }), fields);
  await admin.applyAll(namespace('edited', { edited: 'yes' }));
  await ready(await admin.apply(namespaceConfig('edited', { edited: 'yes' }, [token])));
  await operator.stop();
  await admin.patch(secret('edited/token'), { stringData: { key: 'wrong-password' } }, { fieldManager: 'meddler' });

  const { stdout } = await run('explain secret/token -n edited');
  for (const line of [
    /Template: +0, in mode Enforce$/m,
    /State: +Pending: the operator has yet to update it; if this lasts, check that the operator is running$/m,
    /Held: +\.data\.key$/m,
    /Excluded: +\.data\.free$/m,
    /Differs at: +\.data\.key$/m,
    /Changed by: +meddler at 2/,
    /Pruning would: +delete it$/m,
    /\+ +key: <hidden, new>$/m,
  ])
    expect(stdout).toMatch(line);
  for (const value of ['password', btoa('right-password'), btoa('wrong-password')]) expect(stdout).not.toContain(value);

  expect((await json('explain secret/token -n edited', 'alice')).asObject).toMatchObject({
    configs: [{ state: 'Unknown', message: expect.stringMatching(/^your rights do not allow the check: grant alice/) }],
    differs: ['.data.key'],
    changedBy: [{ manager: 'meddler' }],
  });
});

test('with the operator away, it shows a pause, an approval, a malformed one, and an edit to a patch', async () => {
  const annotate = (config, annotations) => admin.patch(config, { metadata: { annotations } });
  const teams = groupConfig('teams');
  expect((await run('approve teams --yes')).code).toBe(0);
  const approved = { name: 'kept', state: 'Pending', message: expect.stringContaining('approved') };
  expect(by(teams, await json('explain group/red')).objects).toContainEqual(expect.objectContaining(approved));
  expect(await json('get teams -n red-home')).toMatchObject([approved]);

  const pause = encodePause({ target: 'Group.user.openshift.io//red', from: Date.now(), until: Date.now() + 60_000 });
  await annotate(teams, { [PAUSE_PREFIX]: pause, [APPROVAL_ANNOTATION]: 'all' });
  expect(await json('explain group/red')).toMatchObject({
    asSource: expect.arrayContaining([expect.objectContaining({ paused: expect.stringContaining('is paused until') })]),
    warnings: [expect.stringMatching(/^GroupConfig\/teams: .* it approves nothing/)],
  });

  await admin.patch(configMap('all/patched'), { data: { a: 'edited' } }, { fieldManager: 'meddler' });
  const { stdout } = await run('explain cm/patched -n all');
  for (const line of [
    /^ConfigMap all\/patched as a patched object:$/m,
    /State: +Pending: the operator has yet to patch it/,
    /Pruning would: +withdraw the fields/,
    /Differs at: +\.data\.a$/m,
    /Changed by: +meddler at 2\S+$/m,
    /\+ +a: b$/m,
  ])
    expect(stdout).toMatch(line);
});

test('its requests do not depend on the other sources', async () => {
  const requestsOf = async () => {
    const since = audit.mark();
    await json('explain ns/fine', 'bob');
    // The server logs a request after its answer.
    await cluster.client({ user: 'bob' }).request('GET', '/version');
    await eventually(() => expect(audit.requests({ since, user: 'bob', uri: '/version' })).toHaveLength(1));
    return audit.requests({ since, user: 'bob' }).filter(({ resource }) => resource);
  };
  const few = await requestsOf();
  const labels = { sized: 'yes', size: '1' };
  await Promise.all(Array.from({ length: 100 }, (_, i) => admin.create(namespace(`more-${i}`, labels))));
  const many = await requestsOf();
  expect(few.filter(({ resource }) => resource === 'namespaces').length).toBeLessThan(4);
  expect(many.map(({ uri }) => uri).sort()).toEqual(few.map(({ uri }) => uri).sort());
  const wide = many.filter(
    ({ verb, namespace }) => verb !== 'get' && !['fine', 'namespace-configuration-operator'].includes(namespace),
  );
  expect(wide.filter(({ resource }) => !resource.endsWith('configs'))).toEqual([]);
});

test('with the operator away, an object whose holder is gone is no orphan while its sharer cannot be read', async () => {
  const helper = await cluster.startOperator();
  const labels = { handed: 'yes' };
  const shared = configMap('handed/shared');
  const holder = namespaceConfig('handed', labels, [shared]);
  await admin.applyAll(namespace('handed', labels), make.withMetadata(secret('handed/origin'), { labels }));
  await ready(await admin.apply(holder));
  const source = { apiVersion: 'v1', kind: 'Secret' };
  await ready(await admin.apply(make.objectConfig('handed', labels, [shared], { source })));
  await helper.stop();
  await admin.patch(holder, { metadata: { finalizers: null } });
  await admin.delete(holder);

  const proxy = await FaultProxy.start(cluster);
  onTestFinished(() => proxy.close());
  proxy.inject(listsOf('objectconfigs'), { code: 403 });
  const flags = ['-n', 'handed', '-o', 'json', '--kubeconfig', cluster.kubeconfig({ server: proxy.server })];
  const unknown = { config: 'NamespaceConfig/handed', state: 'Unknown' };
  expect(JSON.parse((await nco(['get', ...flags])).stdout)).toMatchObject([unknown]);
  expect(JSON.parse((await nco(['explain', 'cm/shared', ...flags])).stdout).asObject.configs).toMatchObject([unknown]);
});

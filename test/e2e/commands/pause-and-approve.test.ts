import { execFile } from 'node:child_process';
import { afterAll, describe, expect, test } from 'vitest';
import { encodePause } from '../../../src/api/interventions.ts';
import { useCluster } from '../../support/cluster.ts';
import { nco } from '../../support/command.ts';
import { consistently, eventually } from '../../support/eventually.ts';
import { FaultProxy } from '../../support/fault-proxy.ts';
import {
  configMap,
  crd,
  manifest,
  namespace,
  namespaceConfig,
  objectConfig,
  secret,
  serviceAccount,
  template,
  withMetadata,
} from '../../support/manifests.ts';
import { repoPath } from '../../support/repo.ts';
import { scenariosOn } from '../../support/scenario.ts';
import { toolPath } from '../../support/tools.ts';
import { conditionOf } from '../../support/waits.ts';

const cluster = await useCluster({ controllers: [], userApi: false });
const { admin, audit, ready, reports, objectReports, present, gone, eventsOf } = cluster;
const { scenario, matches, holds } = scenariosOn(cluster);
const proxy = await FaultProxy.start(cluster);
afterAll(() => proxy.close());
const operator = await cluster.startOperator({ server: proxy.server });

const PREFIX = 'nco.redhatcop.redhat.io/';
const access = ['--kubeconfig', cluster.kubeconfig()];
const run = (words) => nco([...words.split(' '), ...access]);
const answering = (input, program, ...args) =>
  new Promise((resolve) => {
    const child = execFile(program, [...args, ...access], (_, stdout) => resolve({ code: child.exitCode, stdout }));
    child.stdin.end(input);
  });
const annotate = (config, key, value) => admin.patch(config, { metadata: { annotations: { [PREFIX + key]: value } } });
const pauseFor = (ms, target) => encodePause({ target, from: Date.now(), until: Date.now() + ms });
const says = (config, text) =>
  eventually(async () => expect(conditionOf((await admin.get(config)).status.conditions).message).toMatch(text));
const json = async (words) => JSON.parse((await run(`${words} -o json`)).stdout);
const patch = (object) => template(object, { mode: 'Patch' });
const eventMessages = async (...args) => (await eventsOf(...args)).map(({ message }) => message);

describe.concurrent('a pause', () => {
  test('spares one object, shows, outlasts a sync, and on resuming the tenant is told of the repair', async () => {
    const { enforce, config, writes } = await scenario('edited');
    const [paused, other] = ['paused', 'other'].map((name) => configMap(`edited/${name}`, { a: '1' }));
    await enforce([paused, other]);
    expect(await run('pause cm/paused -n edited --for 1h --reason testing')).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^NamespaceConfig\/edited: ConfigMap edited\/paused is paused until \S+Z\n$/),
    });
    const since = audit.mark();
    for (const object of [paused, other]) await admin.patch(object, { data: { a: 'x' } });
    await holds(other, 'data.a', '1');
    const pauses = [{ target: 'ConfigMap/edited/paused', reason: 'testing' }];
    const { spec } = await matches(config, { status: { paused: 1, inSync: 1, pauses } });
    const labels = { config: 'edited' };
    expect(await operator.metric('nco_objects', { ...labels, state: 'paused' })).toBe(1);
    expect(await operator.metric('nco_pauses', labels)).toBe(1);

    const kubectl = await toolPath('kubectl');
    for (const [i, flags] of [[], ['--server-side', '--force-conflicts']].entries()) {
      const synced = JSON.stringify({ ...withMetadata(config, { annotations: { sync: `${i}` } }), spec });
      const args = ['apply', '--validate=false', '--cache-dir', cluster.directory, '-f', '-', ...flags];
      expect((await answering(synced, kubectl, ...args)).code).toBe(0);
    }
    expect(writes({ name: 'paused', since })).toEqual([]);

    expect((await run('resume cm/paused -n edited')).code).toBe(0);
    await holds(paused, 'data.a', '1');
    await eventually(async () => {
      const events = await admin.list('v1', 'Event', { namespace: 'edited' });
      expect(events.find(({ involvedObject }) => involvedObject.name === 'paused')).toMatchObject({
        reason: 'Repaired',
        involvedObject: { kind: 'ConfigMap', uid: (await admin.get(paused)).metadata.uid },
        message: expect.stringMatching(/^NamespaceConfig\/edited manages .*\.data\.a changed by/),
      });
      expect(await eventMessages(config, 'Paused')).toEqual([expect.stringContaining('(testing)')]);
      expect(await eventMessages(config, 'Resumed')).toHaveLength(1);
    });
    await says(config, /^all objects are in place$/);
  });

  test('ends by itself, and a deleted config waits for that', async () => {
    const { enforce, config, writes } = await scenario('expiring');
    await enforce([configMap('expiring/paused'), configMap('expiring/other')]);
    const text = pauseFor(4000, 'ConfigMap/expiring/paused');
    await annotate(config, 'pause', text);
    await admin.delete(config);
    await gone(config);
    const [deletion] = writes({ verb: 'delete', name: 'paused' });
    expect(deletion.time).toBeGreaterThanOrEqual(Date.parse(JSON.parse(text).until));
  });

  test('covers a source in a namespace, also one that has gone', async () => {
    await scenario('copied');
    const [source, copy] = [withMetadata(secret('copied/db'), { labels: { copy: 'yes' } }), configMap('copied/db')];
    const spec = { source: { apiVersion: 'v1', kind: 'Secret' }, prune: { delaySeconds: 3600 } };
    const config = objectConfig('copies', { copy: 'yes' }, [configMap('{{ .Namespace }}/{{ .Name }}')], spec);
    await admin.applyAll(source, config);
    await present(copy);
    await admin.delete(source);
    await objectReports(config, copy, 'PrunePending');
    expect((await run('pause secret/db -n copied --for 7d')).code).toBe(0);
    await admin.patch(config, { spec: { prune: null } });
    await objectReports(config, copy, 'Paused');
    await says(config, /^no Secret is selected; 1 object is paused; Secret\/copied\/db is paused until/);
  });

  test("on a patched object stops every config's patch, and its withdrawal", async () => {
    const { enforce, config, select, writes } = await scenario('patched');
    const [theirs, other] = ['theirs', 'other'].map((name) => configMap(`patched/${name}`, { a: 'was' }));
    await admin.applyAll(theirs, other);
    await enforce(['theirs', 'other'].map((name) => patch(configMap(`patched/${name}`, { a: '1', c: '3' }))));
    expect((await run('pause cm/theirs -n patched --for 1h')).code).toBe(0);
    const since = audit.mark();

    const late = namespaceConfig('late', { scenario: 'patched' }, [patch(configMap('patched/theirs', { b: '2' }))]);
    await objectReports(await admin.apply(late), theirs, 'Paused');
    for (const object of [theirs, other]) await admin.patch(object, { data: { a: 'x' } }, { fieldManager: 'meddler' });
    await holds(other, 'data.a', '1');
    expect((await json('explain cm/theirs -n patched')).asObject).toMatchObject({
      configs: expect.arrayContaining([
        expect.objectContaining({ config: 'NamespaceConfig/patched', state: 'Paused', held: ['.data.a', '.data.c'] }),
      ]),
      differs: expect.arrayContaining(['.data.a']),
      changedBy: [{ manager: 'meddler' }],
    });
    await select(false);
    await holds(other, 'data.a', 'was');
    await objectReports(config, theirs, 'Paused');
    expect(writes({ name: 'theirs', since })).toEqual([]);

    await run('resume cm/theirs -n patched');
    // What was set during the pause is no longer the patch's to take back.
    await holds(theirs, 'data', { a: 'x' });
  });

  test('on a source holds back its Once object, and forgets none that was made', async () => {
    const { enforce, configure, config, writes } = await scenario('once');
    const [made, coming] = ['made', 'coming'].map((name) => configMap(`once/${name}`));
    const templates = [made, coming].map((object) => template(object, { mode: 'Once' }));
    await enforce(templates.slice(0, 1));
    await annotate(config, 'pause', pauseFor(3_600_000, 'Namespace//once'));
    await configure(templates);
    await objectReports(config, coming, 'Paused');
    await admin.delete(made);
    await objectReports(config, made, 'MadeOnce');
    expect(writes({ verb: 'create', resource: 'configmaps' })).toHaveLength(1);
    await annotate(config, 'pause', null);
    await present(coming);
    await objectReports(await admin.get(config), coming, 'InSync');
    expect(writes({ verb: 'create', resource: 'configmaps' })).toHaveLength(2);
  });

  test.for([
    ['pause ns/default --for 8d', 'a pause lasts between a second and 7 days, not 8d'],
    ['pause ns/misspelt --for 1h', 'there is no Namespace misspelt'],
    ['pause svc/kubernetes --for 1h', 'no config manages Service default/kubernetes, or selects from its kind'],
    ['resume ns/default', 'Namespace default is not paused'],
  ])('nco %s is refused', async ([words, problem]) => {
    await eventually(async () =>
      expect(await run(words)).toEqual({ code: 2, stdout: '', stderr: `nco: ${problem}\n` }),
    );
  });
});

test.concurrent('an approval lets exactly what was shown go, and a malformed one nothing', async () => {
  const { enforce, configure, config, writes } = await scenario('approved');
  const prune = { delaySeconds: 3600, maxPending: 2 };
  const late = configMap('approved/late');
  const shown = [1, 2, 3, 4, 5].map((i) => configMap(`approved/shown-${i}`));
  await enforce([late, ...shown], { prune });
  await configure([late], { prune });
  for (const object of shown) await objectReports(config, object, 'PruneBlocked');

  await annotate(config, 'approve', 'all');
  expect((await reports(config, 'InvalidAnnotation')).message).toContain('it approves nothing: it is not JSON');
  await eventually(async () => expect(await eventsOf(config, 'InvalidAnnotation')).toHaveLength(1));
  const declined = await answering('n\n', process.execPath, repoPath('dist/nco.js'), 'approve', 'approved');
  expect(declined).toMatchObject({ code: 1, stdout: expect.stringMatching(/Nothing was approved.\n$/) });
  expect(declined.stdout.match(/^approved +ConfigMap +\S+/gm)).toHaveLength(5);
  expect(writes({ verb: 'delete' })).toEqual([]);

  // Another object joins them while the question is open.
  const asking = execFile(process.execPath, [repoPath('dist/nco.js'), 'approve', 'approved', ...access]);
  await new Promise((resolve) => asking.stderr.once('data', resolve));
  await objectReports(await configure([], { prune }), late, 'PruneBlocked');
  asking.stdin.end('y\n');
  for (const object of shown) await gone(object);
  await objectReports(config, late, 'PrunePending');
  await says(config, /; 5 objects that were no longer rendered were deleted at \S+; 1 object is waiting to be pruned$/);
  expect(await operator.metric('nco_prunes_total', { config: 'approved' })).toBe(5);
});

test.concurrent("a pause and an approval each cover one source's part of a patch", async () => {
  const sources = ['part-a', 'part-b', 'part-c'].map((name) => namespace(name, { part: 'yes' }));
  const directory = configMap('default/directory', { theirs: 'x' });
  const entry = patch(configMap('default/directory', { '{{ .Name }}': 'here' }));
  const config = namespaceConfig('parts', { part: 'yes' }, [entry], { prune: { delaySeconds: 3600 } });
  const states = async () => (await json('get parts')).map(({ source, state }) => `${source} ${state}`);
  await admin.applyAll(directory, ...sources);
  await ready(await admin.apply(config));
  for (const source of sources.slice(0, 2)) await admin.patch(source, { metadata: { labels: { part: null } } });
  await eventually(async () => {
    expect(JSON.stringify((await admin.get(directory)).metadata.annotations).match(/unwantedSince/g)).toHaveLength(2);
  });
  expect((await run('diff')).stdout).toContain('- prune later the patch on ConfigMap default/directory');
  expect((await run('pause ns/part-b --for 1h --config parts')).code).toBe(0);
  expect(await states()).toEqual(['part-a PrunePending', 'part-b Paused', 'part-c InSync']);

  const { stdout } = await run('approve parts --yes');
  expect(stdout).toMatch(
    /ConfigMap \(patch\) +directory +part-a .*\nLeft out: 1 object that is paused.\n.* 1 patch\n$/,
  );
  await holds(directory, 'data', { theirs: 'x', 'part-b': 'here', 'part-c': 'here' });
  await annotate(config, 'pause', pauseFor(3_600_000, 'Namespace//part-c'));
  await run('resume ns/part-b');
  await objectReports(config, directory, 'Paused');
  expect(await states()).toEqual(['part-b PrunePending', 'part-c Paused']);
});

test.concurrent('an approved patch for many sources goes in one request', async () => {
  const roster = await admin.create(configMap('default/roster', { theirs: 'x', both: 'was' }));
  await Promise.all(Array.from({ length: 40 }, (_, i) => admin.create(namespace(`many-${i}`, { many: 'yes' }))));
  const entry = patch(configMap('default/roster', { '{{ .Name }}': 'here', both: 'ours' }));
  const config = namespaceConfig('many', { many: 'yes' }, [entry], { prune: { delaySeconds: 3600 } });
  await ready(await admin.apply(config));
  await admin.patch(config, { spec: { templates: [] } });
  await eventually(async () => {
    expect(JSON.stringify((await admin.get(roster)).metadata.annotations).match(/unwantedSince/g)).toHaveLength(40);
  });
  await ready(config);
  const since = audit.mark();
  expect((await run('approve many --yes')).stdout).toContain('40 patches');
  await holds(roster, 'data', roster.data);
  // A second write gives the restored key back to its owner, and takes the record off.
  await holds(roster, 'metadata.annotations', undefined);
  await eventually(() => expect(audit.writes({ user: 'operator', name: 'roster', since })).toHaveLength(2));
});

test.concurrent('the status counts every source that fails to render', async () => {
  const { configure, config } = await scenario('failing');
  await configure([template('{{ fail "no" }}'), template('{{ fail "nor this" }}')]);
  await matches(config, { status: { sources: 1, failedSources: 1, failed: 0 } });
  expect(await operator.metric('nco_failed_sources', { config: 'failing' })).toBe(1);
  await reports(await configure(['{{ fail "no" }}'], { suspend: true }), 'Suspended');
  expect(await operator.metric('nco_config_suspended', { config: 'failing' })).toBe(1);
});

test('a prune does not miss a pause that the watch has not shown', async () => {
  const { enforce, config, select, writes } = await scenario('unheard');
  const settings = configMap('unheard/settings');
  await enforce([settings]);
  const endSilence = proxy.silenceWatches('namespaceconfigs');
  await annotate(config, 'pause', pauseFor(3_600_000, 'Namespace//unheard'));
  await select(false);
  await eventually(() =>
    expect(operator.logs).toContainEqual(expect.objectContaining({ target: 'Namespace//unheard' })),
  );
  endSilence();
  await objectReports(config, settings, 'Paused');
  await ready(config);
  expect(writes({ verb: 'delete' })).toEqual([]);
});

// Alone and last, since it puts a pause on every NamespaceConfig, of which there are over ten by now.
test('pausing a namespace says what goes on in it, and resuming an object names its paused source', async () => {
  const { enforce } = await scenario('visited');
  const [own, visitor] = ['own', 'visitor'].map((name) => configMap(`visited/${name}`));
  const { enforce: visit } = await scenario('visiting');
  await Promise.all([enforce([own]), visit([visitor])]);
  expect(await run('pause ns visited --for 1h')).toMatchObject({
    code: 0,
    stderr:
      'note: NamespaceConfig/visiting goes on writing what it renders there; to stop that, pause namespace/visiting\n',
  });
  expect((await run('resume cm own -n visited')).stderr).toBe(
    'nco: ConfigMap visited/own is not paused itself; its source is, so run nco resume namespace/visited\n',
  );
  expect((await run('resume namespace/visited')).code).toBe(0);
});

test.concurrent.for([
  ['invalid', 'Service Account'],
  ['unknown', 'ServiceAcount'],
])("a source's pause holds its objects when a config with an %s source kind is deleted", async ([name, misspelt]) => {
  const output = configMap(`${name}/output`, { a: '1' });
  const configOf = (kind) => objectConfig(name, { slip: name }, [output], { source: { apiVersion: 'v1', kind } });
  await admin.applyAll(namespace(name), serviceAccount(`${name}/robot`, { metadata: { labels: { slip: name } } }));
  const config = await admin.apply(configOf('ServiceAccount'));
  await ready(config);
  await annotate(config, 'pause-robot', pauseFor(3_600_000, `ServiceAccount/${name}/robot`));
  await objectReports(config, output, 'Paused');
  await admin.apply(configOf(misspelt));
  await says(config, misspelt);
  await admin.delete(config);
  await consistently(() => admin.get(output));
  await annotate(config, 'pause-robot', null);
  await gone(output);
});

test.concurrent("a deleted config's CRD waits for its paused object, and then goes too", async () => {
  const kind = crd('held.example.com', 'Cache');
  const cache = manifest('held.example.com/v1', 'Cache', 'held-cache/own');
  const { config, enforce } = await scenario('held-cache');
  await enforce([kind, cache]);
  await annotate(config, 'pause-cache', pauseFor(3_600_000, 'Cache.held.example.com/held-cache/own'));
  await objectReports(config, cache, 'Paused');
  await admin.delete(config);
  await consistently(() => admin.get(cache));
  await annotate(config, 'pause-cache', null);
  await Promise.all([gone(config), gone(kind)]);
});

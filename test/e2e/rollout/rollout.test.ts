import { describe, expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { nco, runNco } from '../../support/command.ts';
import { consistently, eventually } from '../../support/eventually.ts';
import {
  binding,
  configMap,
  deployment,
  namespace,
  objectConfig,
  quota,
  role,
  serviceAccount,
  template,
  withMetadata,
} from '../../support/manifests.ts';
import { conditionOf } from '../../support/waits.ts';
import { policyOf } from '../enforce/protection/kit.ts';
import { fleetOn, marker, wave } from './kit.ts';

const cluster = await useCluster({ controllers: [], userApi: false });
const { admin, ready, reports, present, gone, eventsOf } = cluster;
const operator = await cluster.startOperator();

const fleet = (...args) => fleetOn(cluster, ...args);
const run = (words, input) => runNco([...words.split(' '), '--kubeconfig', cluster.kubeconfig()], { input });
const AWAITING = { phase: 'AwaitingPromotion', wave: 'prod' };
const access = (ns = '{{ .Name }}') => binding(`${ns}/access`, 'view', 'someone');
const reader = role('reader', [
  { apiGroups: [''], resources: ['namespaces', 'configmaps'], verbs: ['get', 'list'] },
  { apiGroups: ['redhatcop.redhat.io'], resources: ['*'], verbs: ['get', 'list'] },
]);
/** The server refuses it in a namespace that has the label `broken`. */
const fragile = quota('{{ .Name }}/pods', { pods: '{{ if .Labels.broken }}many{{ else }}5{{ end }}' });

describe.concurrent('a rollout', () => {
  test('goes from a canary through a soak to a manual wave, and repairs each source by its own revision', async () => {
    const names = ['dev1', 'dev2', 'dev3', 'prod1', 'other1'];
    const waves = [wave('dev', { name: 'canary', maxSources: '30%', soakSeconds: 3 }), wave('dev')];
    const f = await fleet('waves', names, { waves: [...waves, wave('prod', { manual: true })] });
    await f.edit([marker('1')]);
    expect((await ready(f.config)).rollout.phase).toBe('Complete');

    const { spec } = await admin.get(f.config);
    const edited = { ...f.config, spec: { ...spec, templates: [template(marker('2'))] } };
    const { stdout: preview } = await nco(['diff', '--kubeconfig', cluster.kubeconfig(), '-o', 'json'], edited);
    const planned = JSON.parse(preview).changes.filter(({ kind }) => kind === 'ConfigMap');
    expect(Object.fromEntries(planned.map(({ why, count }) => [why, count]))).toEqual({
      'wave canary': 1,
      'wave dev': 2,
      'wave prod, once promoted': 1,
      'wave (rest)': 1,
    });

    await f.edit([marker('2')]);
    await f.stands(AWAITING);
    await f.reaches({ dev1: '2', dev2: '2', dev3: '2', prod1: '1', other1: '1' });
    const written = await Promise.all([1, 2, 3].map((n) => admin.get(configMap(`waves-dev${n}/marker`))));
    const lastWrite = ({ metadata }) => Math.max(...metadata.managedFields.map(({ time }) => Date.parse(time)));
    const [first, ...later] = written.map(lastWrite).sort();
    for (const time of later) expect(time - first).toBeGreaterThanOrEqual(3000);
    const status = await f.stands({
      waves: [
        { name: 'canary', sources: 1, updated: 1, healthy: 1, failed: 0 },
        { name: 'dev', sources: 2, updated: 2, healthy: 2 },
        { name: 'prod', sources: 1, updated: 0 },
        { name: '(rest)', sources: 1, updated: 0 },
      ],
    });
    expect(conditionOf(status.conditions, 'Reconciling')).toMatchObject({ status: 'True', reason: 'Progressing' });
    expect(await operator.metric('nco_rollout_sources', { config: 'waves', state: 'waiting' })).toBe(2);

    await Promise.all([f.tamper('prod1'), f.tamper('dev1'), f.join('prod2'), f.join('dev4')]);
    await f.reaches({ prod1: '1', dev1: '2', prod2: '1', dev4: '2' });
    const following = run('rollout status waves');
    expect((await run('rollout promote waves')).stdout).toMatch(/promoted revision \w+ to wave prod\n$/);
    expect(await following).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/every source has revision \w+\n$/),
    });
    await f.reaches({ prod1: '2', prod2: '2', other1: '2' });
    expect(await f.storedRevisions()).toEqual([(await ready(f.config)).rollout.revision]);

    // The promotion is still on the config, and must not serve a second time.
    await f.edit([marker('1')], { rollout: { waves: [wave('prod', { manual: true })] } });
    await f.stands(AWAITING);
    await f.stays({ prod1: '2', dev1: '2' });
    await f.edit([marker('1')], { rollout: undefined });
    await f.reaches({ prod1: '1', dev1: '1' });
    await gone(f.store);
  });

  test('halts on a refusal, cannot be relabelled past it, and goes on when the source recovers', async () => {
    const f = await fleet('halt', ['dev1', 'dev2', 'prod1'], { waves: [wave('dev')] });
    await f.edit([marker('1')]);
    await ready(f.config);
    await f.relabel('dev1', { broken: 'yes' });
    await f.edit([marker('2'), fragile]);
    const { message } = await reports(f.config, 'RolloutHalted');
    expect(message).toMatch(/halted in wave dev, where halt-dev1 failed: ResourceQuota halt-dev1\/pods: a quantity/);
    expect(conditionOf((await cluster.statusOf(f.config)).conditions, 'Stalled').status).toBe('True');
    expect(await operator.metric('nco_rollout_phase', { config: 'halt', phase: 'Halted' })).toBe(1);
    await eventually(async () => expect(await eventsOf(f.config, 'RolloutHalted')).toHaveLength(1));

    await f.relabel('dev1', { env: 'prod' });
    await f.stays({ dev1: '2', dev2: '2', prod1: '1' });
    await f.relabel('dev1', { broken: null });
    await ready(f.config);
    await f.reaches({ prod1: '2' });
  });

  test('is promoted past a halt only after showing what failed, and still waits at a manual wave', async () => {
    const f = await fleet('past', ['dev1', 'prod1']);
    await f.edit([marker('1')]);
    await ready(f.config);
    await f.edit([marker('2'), '{{ if eq .Labels.env "dev" }}{{ fail "not here" }}{{ end }}']);
    await reports(f.config, 'RolloutHalted');
    const shown = expect.stringMatching(/past-dev1 +template 1: .*not here/);
    expect(await Promise.all([run('rollout status past'), run('rollout promote past', 'n\n')])).toMatchObject([
      { code: 1, stdout: shown },
      { code: 1, stdout: shown },
    ]);
    expect((await admin.get(f.config)).metadata.annotations).toBeUndefined();
    expect(await run('rollout promote past', 'y\n')).toMatchObject({ code: 0, stdout: shown });
    await f.stands(AWAITING);
    await f.stays({ prod1: '1' });
  });

  test('passes over a rejected source, but not over a wave that has no other', async () => {
    const f = await fleet('reject', ['dev1', 'dev2', 'prod1'], { waves: [wave('qa'), wave('dev')] });
    const check = '{{ if .Labels.broken }}{{ reject "not so" }}{{ end }}';
    await f.edit([marker('1'), check]);
    expect(JSON.stringify(await ready(f.config))).toContain('wave qa takes no source');
    await Promise.all(['dev1', 'prod1'].map((name) => f.relabel(name, { broken: 'yes' })));
    await f.edit([marker('2'), check]);
    await f.stands({ phase: 'Complete' });
    await f.reaches({ dev2: '2', prod1: '2' });

    await f.edit([marker('3'), '{{ reject "not so" }}']);
    const { message } = await reports(f.config, 'RolloutHalted');
    expect(message).toMatch(/in wave dev, .*every source of the wave is rejected: .*not so/);
    await f.stays({ prod1: '2' });
    await f.promote(2);
    await f.stands({ phase: 'Complete' });
  });

  test('allows maxFailures, halts on what is not healthy in time, and a revert takes no waves', async () => {
    const waves = [wave('test'), wave('dev'), wave('prod')];
    const f = await fleet('image', ['test1', 'dev1', 'dev2', 'prod1'], {
      waves,
      maxFailures: 1,
      progressDeadlineSeconds: 1,
    });
    await f.edit([marker('1')]);
    await ready(f.config);
    await f.edit([marker('2'), deployment('{{ .Name }}/web')]);
    const late = expect.stringMatching(/^not healthy after 1 s: Deployment image-dev\d\/web: /);
    await f.stands({ phase: 'Halted', wave: 'dev', failures: [{ message: late }, { message: late }] });
    await f.stays({ test1: '2', prod1: '1' });

    await f.edit([marker('1')], { rollout: { waves: [wave('dev', { manual: true })] } });
    await ready(f.config);
    await f.stays({ test1: '1', dev1: '1', dev2: '1', prod1: '1' });
    expect(await admin.find(deployment('image-dev1/web'))).toBeUndefined();
    expect(await f.storedRevisions()).toHaveLength(1);
  });

  test('starts again at a further edit, and each source stays on the revision that it has', async () => {
    const waves = [wave('test'), wave('dev', { manual: true }), wave('prod', { manual: true })];
    const f = await fleet('overlap', ['test1', 'dev1', 'prod1'], { waves });
    await f.edit([marker('1')]);
    await ready(f.config);
    await f.edit([marker('2')]);
    await f.stands({ phase: 'AwaitingPromotion', wave: 'dev' });
    await f.promote();
    await f.stands(AWAITING);
    await f.edit([marker('3')]);
    await f.stands({ phase: 'AwaitingPromotion', wave: 'dev' });
    await Promise.all([f.tamper('dev1'), f.join('dev2'), f.join('prod2')]);
    await f.reaches({ test1: '3', dev1: '2', dev2: '2', prod1: '1', prod2: '1' });
    expect(await f.storedRevisions()).toHaveLength(3);

    await f.edit([marker('4')]);
    await f.reaches({ test1: '4', dev1: '2', prod1: '1' });
    await f.stands({ phase: 'AwaitingPromotion', wave: 'dev' });
    await f.promote();
    await f.reaches({ dev1: '4', prod1: '1' });
    const { revision, completeRevision } = (await f.stands(AWAITING)).rollout;
    await admin.applyAll(reader, binding('reader', reader, 'alice'));
    const [explained, reported, hidden] = await Promise.all([
      run('explain ns/overlap-prod1'),
      run('report overlap'),
      nco(['explain', 'ns/overlap-prod1', '--kubeconfig', cluster.kubeconfig({ user: 'alice' })]),
    ]);
    expect(explained.stdout).toMatch(
      new RegExp(`revision is ${completeRevision}, until its wave brings ${revision}\\n.*marker +InSync`),
    );
    expect(reported.code).toBe(1);
    expect(reported.stdout).toMatch(/ RollingOut .* overlap-dev1 +\S+ +InSync\n.* overlap-prod1 +\S+ +AwaitsWave/s);
    expect(hidden.stdout).toMatch(/revision is not known, since you may not read.*\n.*marker +Unknown/);
    expect(await f.storedRevisions()).toHaveLength(3);
  });

  test('removes by waves, prunes a waiting source by its revision, and no label brings access back', async () => {
    const f = await fleet('remove', ['dev1', 'dev2', 'prod1', 'prod2', 'prod3', 'prod4']);
    await Promise.all(['dev2', 'prod2'].map((name) => f.relabel(name, { old: 'yes' })));
    await f.edit([marker('1'), access()]);
    await ready(f.config);
    const matchExpressions = [{ key: 'old', operator: 'DoesNotExist' }];
    await f.edit([marker('2')], { labelSelector: { matchLabels: { fleet: 'remove' }, matchExpressions } });
    await f.stands(AWAITING);
    await f.reaches({ dev1: '2', dev2: undefined, prod1: '1', prod2: '1' });
    expect(await admin.find(access('remove-dev1'))).toBeUndefined();

    await f.relabel('dev1', { env: 'prod' });
    await f.relabel('prod3', { fleet: null });
    await f.relabel('prod4', { env: 'dev' });
    await Promise.all(['prod3', 'prod4'].map((name) => gone(access(`remove-${name}`))));
    await f.relabel('prod4', { env: 'prod' });
    await f.stays({ dev1: '2', prod4: '2', prod2: '1' });
    await admin.get(access('remove-prod1'));
    await f.promote();
    await ready(f.config);
    await f.stays({ prod1: '2', prod2: undefined });
    expect(await admin.find(access('remove-prod1'))).toBeUndefined();
  });

  test('changes a shared object, and a field that several sources patch, when all of them are reached', async () => {
    const f = await fleet('share', ['dev1', 'prod1']);
    const [shared, patched] = [configMap('share-dev1/shared'), configMap('share-dev1/patched')];
    await admin.apply(patched);
    const templates = (version) => [
      marker(version),
      configMap('share-dev1/shared', { version }),
      template(configMap('share-dev1/patched', { version }), { mode: 'Patch' }),
    ];
    const versions = () => Promise.all([shared, patched].map(async (each) => (await admin.get(each)).data.version));
    await f.edit(templates('1'));
    await ready(f.config);
    await f.edit(templates('2'));
    await f.stands(AWAITING);
    expect(await versions()).toEqual(['1', '1']);
    for (const object of [shared, patched]) await admin.patch(object, { data: { version: 'tampered' } });
    await eventually(async () => expect(await versions()).toEqual(['1', '1']));
    await f.promote();
    await ready(f.config);
    expect(await versions()).toEqual(['2', '2']);
    expect(await eventsOf(f.config, 'RolloutHalted')).toEqual([]);
  });

  test('stages the edit that adds it, and takes suspend and a stricter deletionPolicy at once', async () => {
    const f = await fleet('now', ['dev1', 'prod1', 'prod2']);
    await f.edit([marker('1')], { rollout: undefined });
    await ready(f.config);
    const kept = [template(marker('2'), { deletionPolicy: 'Orphan' })];
    await f.edit(kept);
    await f.stands(AWAITING);
    await f.relabel('prod2', { fleet: null });
    await eventually(async () =>
      expect((await admin.get(configMap('now-prod2/marker'))).metadata.labels).toBeUndefined(),
    );

    await f.edit(kept, { suspend: true });
    await reports(f.config, 'Suspended');
    await f.tamper('prod1');
    await f.stays({ prod1: 'tampered' });
    await f.edit(kept, { rollout: { waves: [wave('dev'), wave('dev')] } });
    await reports(f.config, 'InvalidConfig');
    await f.edit(kept);
    await f.reaches({ dev1: '2', prod1: '1', prod2: '1' });
    await admin.delete(f.config);
    await gone(f.store);
  });

  test('of an ObjectConfig keeps the sources that its new selector drops until their wave', async () => {
    const account = (name, tier) =>
      withMetadata(serviceAccount(`query/${name}`), { labels: { env: name, query: tier } });
    const config = (query, spec) =>
      objectConfig('query', { query }, [configMap('query/{{ .metadata.name }}', { query })], {
        source: { apiVersion: 'v1', kind: 'ServiceAccount' },
        rollout: { waves: [wave('dev'), wave('prod', { manual: true })] },
        ...spec,
      });
    await admin.applyAll(
      namespace('query'),
      account('dev', 'a'),
      account('prod', 'a'),
      account('other', 'b'),
      config('a'),
    );
    await ready(config('a'));
    await admin.apply(config('b'));
    await gone(configMap('query/dev'));
    await eventually(async () => expect((await cluster.statusOf(config('b'))).rollout).toMatchObject(AWAITING));
    expect((await admin.get(configMap('query/prod'))).data).toEqual({ query: 'a' });
    expect(await admin.find(configMap('query/other'))).toBeUndefined();

    await admin.apply(config('b', { source: { apiVersion: 'v1', kind: 'Secret' } }));
    expect((await reports(config('b'), 'InvalidConfig')).message).toContain('another kind of source');
    await admin.apply(config('b', { rollout: { waves: [] } }));
    await Promise.all([gone(configMap('query/prod')), present(configMap('query/other'))]);
  });
});

test('a restart carries on where it was, and a lost revision leaves its sources alone', async () => {
  const [held, lost, added] = await Promise.all(
    ['held', 'lost', 'added'].map((id) => fleet(id, ['dev1', 'prod1', 'prod2'])),
  );
  const all = [held, lost, added];
  await held.relabel('dev1', { broken: 'yes' });
  for (const f of all) await f.edit([marker('1'), access()], f === added ? { rollout: undefined } : {});
  await Promise.all(all.map((f) => ready(f.config)));
  await Promise.all([held.edit([marker('2'), fragile]), lost.edit([marker('2')])]);
  const [{ rollout }] = await Promise.all([held.stands({ phase: 'Halted' }), lost.stands(AWAITING)]);
  await eventually(async () => expect(await eventsOf(held.config, 'RolloutHalted')).toHaveLength(1));

  await operator.kill();
  await Promise.all([held.tamper('prod1'), held.relabel('prod2', { fleet: null }), lost.tamper('prod1')]);
  await Promise.all([admin.delete(lost.store), added.edit([marker('2')], { gatePods: true })]);
  await cluster.startOperator();
  await held.reaches({ dev1: '2', prod1: '1', prod2: undefined });
  await admin.get(access('held-prod1'));

  for (const f of [lost, added]) {
    const status = await f.stands({ ...AWAITING, lostRevisions: [expect.any(String)] });
    expect(conditionOf(status.conditions).message).toMatch(/revision \w+ is lost/);
  }
  await lost.join('prod3');
  await lost.reaches({ dev1: '2', prod1: 'tampered', prod2: '1', prod3: '2' });
  await added.stays({ dev1: '2', prod1: '1' });
  await Promise.all(['lost', 'added'].map((id) => admin.get(access(`${id}-prod1`))));
  // A new gate waits too, since it would close the namespaces whose revision is lost.
  await eventually(async () =>
    JSON.stringify((await admin.get(namespace('added-dev1'))).metadata.labels).includes('open'),
  );
  await consistently(async () => expect(await admin.find(policyOf('gate', 'added'))).toBeUndefined());
  await added.promote();
  await present(policyOf('gate', 'added'));
  await lost.promote();
  await lost.reaches({ prod1: '2', prod2: '2' });
  await gone(access('lost-prod1'));
  await held.stands({ phase: 'Halted', id: rollout.id });
  expect(await eventsOf(held.config, 'RolloutHalted')).toHaveLength(1);
});

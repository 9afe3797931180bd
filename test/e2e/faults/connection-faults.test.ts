import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { consistently, eventually } from '../../support/eventually.ts';
import { type Fault, FaultProxy, listsOf, watchesOf } from '../../support/fault-proxy.ts';
import {
  binding,
  configMap,
  crd,
  group,
  groupConfig,
  type Manifest,
  manifest,
  namespace,
  namespaceConfig,
  readManifests,
  serviceAccount,
  type TemplateInput,
} from '../../support/manifests.ts';
import { repoPath } from '../../support/repo.ts';
import { scenariosOn } from '../../support/scenario.ts';
import { testSilentWatches } from './connection-faults/silent-watches.ts';

const cluster = await useCluster({ userApi: false, controllers: [] });
const { admin, audit, ready, reports, objectReports, present, gone } = cluster;
const { scenario } = scenariosOn(cluster);
const proxy = await FaultProxy.start(cluster);
afterAll(() => proxy.close());

// Faults on a watch reach a whole kind, so each test that needs them has a kind of its own.
const KINDS = ['Muted', 'Expired', 'Unlisted', 'Flapping'];
const custom = (kind: string, path: string, size = 1) => manifest('example.com/v1', kind, path, { spec: { size } });
const unavailableApi = manifest('apiregistration.k8s.io/v1', 'APIService', 'v1.down.example.com', {
  spec: {
    group: 'down.example.com',
    version: 'v1',
    service: { namespace: 'default', name: 'absent' },
    groupPriorityMinimum: 100,
    versionPriority: 100,
  },
});
await admin.applyAll(unavailableApi, ...KINDS.map((kind) => crd('example.com', kind)));

const tokenFile = join(cluster.directory, 'token');
writeFileSync(tokenFile, await tokenOfNewAccount('first'));
const operator = await cluster.startOperator({ server: proxy.server, tokenFile });

async function tokenOfNewAccount(name: string): Promise<string> {
  const account = serviceAccount(`default/${name}`);
  await eventually(() => admin.applyAll(account, binding(name, 'cluster-admin', account)));
  return cluster.serviceAccountToken('default', name);
}

const keep = async (name: string, ...templates: TemplateInput[]) => (await scenario(name)).configure(templates);

const deletesIn = (name: string) => audit.writes({ verb: 'delete', namespace: name });
const restored = (object: Manifest) =>
  eventually(async () => expect(await admin.get(object)).toMatchObject(JSON.parse(JSON.stringify(object))), {
    timeout: 90_000,
  });

describe.concurrent('through a faulty connection', () => {
  test('a watch that goes silent is replaced, and what it missed is repaired', async () => {
    const object = custom('Muted', 'muted/one');
    await ready(await keep('muted', object));
    await eventually(() => proxy.streaming(watchesOf('muteds')) > 0);
    proxy.mute(watchesOf('muteds'));
    await admin.patch(object, { spec: { size: 2 } });
    await restored(object);
    await eventually(() => expect(proxy.arrivals(watchesOf('muteds')).length).toBeGreaterThan(1));
  });

  test.for<[string, Fault, number, number]>([
    ['failed', { code: 500 }, 3, 3],
    ['dropped', 'drop', 3, 3],
    ['unanswered', 'lose answer', 1, 1],
    ['silent-create', 'silence', 1, 0],
    ['silent-delete', 'silence', 0, 1],
  ])('%s: the write is tried again', async ([name, fault, createFaults, deleteFaults]) => {
    const [old, next] = [configMap(`${name}/old`, { a: '1' }), configMap(`${name}/next`, { a: '1' })];
    await ready(await keep(name, old));
    const creates = proxy.inject(new RegExp(`^POST .*/${name}/configmaps`), fault, { times: createFaults });
    const deletes = proxy.inject(new RegExp(`^DELETE .*/${name}/configmaps/old`), fault, { times: deleteFaults });
    const config = await keep(name, next);
    await gone(old, { timeout: 90_000 });
    await ready(config);
    await restored(next);
    expect([creates.hits.length, deletes.hits.length]).toEqual([createFaults, deleteFaults]);

    // Whatever became of the first answer, the operator made this object and did not adopt it.
    await admin.delete(config);
    await gone(next);
  });

  test('an old object stays while its successor cannot be written', async () => {
    const [old, next] = [configMap('stuck/old'), configMap('stuck/next')];
    await ready(await keep('stuck', old));
    const failures = proxy.inject(/^POST .*\/stuck\/configmaps/, { code: 500 });
    const config = await keep('stuck', next);
    expect((await objectReports(config, next, 'WriteFailed')).message).toContain('injected 500');
    await consistently(() => admin.get(old));
    failures.lift();
    await ready(config);
    await gone(old);
  });

  test('a 429 is tried again no sooner than Retry-After', async () => {
    const pattern = /^POST .*\/throttled\/configmaps/;
    proxy.inject(pattern, { code: 429, retryAfter: 3 }, { times: 2 });
    await ready(await keep('throttled', configMap('throttled/one')));
    const [first = 0, second = 0, third = 0] = proxy.arrivals(pattern);
    expect(Math.min(second - first, third - second)).toBeGreaterThanOrEqual(2_950);
  });

  test.for<[string, string, Fault]>([
    ['as an event', 'Expired', 'expire'],
    ['as the answer', 'Unlisted', { code: 410 }],
  ])('a 410 %s leads to a new list, which shows what was missed', async ([, kind, fault]) => {
    const name = kind.toLowerCase();
    const [edited, deleted] = [custom(kind, `${name}/edited`), custom(kind, `${name}/deleted`)];
    await ready(await keep(name, edited, deleted));
    const [watches, lists] = [watchesOf(`${name}s`), listsOf(`${name}s`)];
    await eventually(() => proxy.streaming(watches) > 0);
    const expiry = proxy.inject(watches, fault, { times: 1 });
    const failedLists = proxy.inject(lists, { code: 500 }, { times: 2 });
    proxy.mute(watches);
    await admin.patch(edited, { spec: { size: 2 } });
    await admin.delete(deleted);
    proxy.cut(watches);

    await Promise.all([restored(edited), restored(deleted)]);
    expect([expiry.hits.length, failedLists.hits.length]).toEqual([1, 2]);
    expect(deletesIn(name)).toEqual([]);
  });

  test('a watch that keeps being dropped is retried with pauses', async () => {
    const object = custom('Flapping', 'flapping/one');
    await ready(await keep('flapping', object));
    await eventually(() => proxy.streaming(watchesOf('flappings')) > 0);
    const drops = proxy.inject(watchesOf('flappings'), 'drop');
    proxy.cut(watchesOf('flappings'));
    await consistently(() => expect(drops.hits.length).toBeLessThan(30), 3_000);
    await admin.delete(object);
    drops.lift();
    await restored(object);
  });

  test('a failed lookup is not taken for "not found"', async () => {
    const copy = configMap('lookup/copy');
    const guarded = (name: string) =>
      namespaceConfig('lookup', { scenario: 'lookup' }, [
        `{{ if lookup "v1" "Secret" "lookup" "${name}" }}${JSON.stringify(copy)}{{ end }}`,
      ]);
    const secrets = ['readable', 'unreadable'].map((name) => manifest('v1', 'Secret', `lookup/${name}`));
    await admin.applyAll(namespace('lookup', { scenario: 'lookup' }), ...secrets, guarded('readable'));
    await present(copy);
    const failures = proxy.inject(/^GET .*\/secrets.*unreadable/, { code: 500 });
    const config = await admin.apply(guarded('unreadable'));
    await reports(config, 'RenderFailed');
    failures.lift();
    await ready(config);
    expect(deletesIn('lookup')).toEqual([]);
  });

  test('the Group API may be absent, arrive later and fail, and nothing is pruned meanwhile', async () => {
    const config = groupConfig('teams', { type: 'team' }, [configMap('teams/{{ .Name }}')]);
    await admin.applyAll(namespace('teams'), config);
    await reports(config, 'SourceAPIUnavailable');
    await ready(await keep('no-groups', configMap('no-groups/one')));

    await admin.applyAll(...readManifests(repoPath('config/user-api')));
    await admin.applyAll(group('stays', { type: 'team' }), group('leaves', { type: 'team' }));
    await Promise.all([present(configMap('teams/stays')), present(configMap('teams/leaves'))]);
    await ready(config);

    const groupApi = /^GET \/apis\/user\.openshift\.io/;
    const outage = proxy.inject(groupApi, { code: 503 });
    proxy.cut(groupApi);
    await reports(config, 'SourceAPIUnavailable');
    await admin.delete(group('leaves'));
    await admin.apply(group('joins', { type: 'team' }));
    await ready(await keep('no-groups', configMap('no-groups/two')));
    expect(deletesIn('teams')).toEqual([]);

    outage.lift();
    await Promise.all([present(configMap('teams/joins')), gone(configMap('teams/leaves'))]);
    await ready(config);
    await eventually(() => expect(deletesIn('teams').map(({ name }) => name)).toEqual(['leaves']));
  });
});

testSilentWatches(cluster, proxy);

test('a rotated token is used without a restart', async () => {
  const object = configMap('rotated/one', { a: '1' });
  await ready(await keep('rotated', object));
  writeFileSync(tokenFile, `${await tokenOfNewAccount('second')}\n`);
  await admin.delete(binding('first'));
  await admin.delete(serviceAccount('default/first'));

  await eventually(async () => {
    await admin.delete(object);
    await restored(object);
    expect(audit.writes({ namespace: 'rotated' }).at(-1)?.user).toBe('system:serviceaccount:default:second');
  });
});

test('after the API server restarts, what changed meanwhile is caught up with, and nothing else is deleted', async () => {
  const config = namespaceConfig('restart', { scenario: 'restart' }, [configMap('{{ .Name }}/one', { a: '1' })]);
  await admin.applyAll(
    namespace('stays', { scenario: 'restart' }),
    namespace('leaves', { scenario: 'restart' }),
    config,
  );
  await Promise.all([present(configMap('stays/one')), present(configMap('leaves/one'))]);
  const since = audit.mark();

  await cluster.stopApiServer();
  expect(await operator.probe('/healthz')).toBe(200);
  await cluster.startApiServer();
  await admin.applyAll(namespace('leaves'), namespace('joins', { scenario: 'restart' }));
  await admin.patch(configMap('stays/one'), { data: { a: '2' } });

  await Promise.all([restored(configMap('stays/one', { a: '1' })), restored(configMap('joins/one', { a: '1' }))]);
  await gone(configMap('leaves/one'));
  await ready(config);
  const prunedIn = () => new Set(audit.writes({ since, verb: 'delete' }).map((request) => request.namespace));
  await eventually(() => expect(prunedIn()).toEqual(new Set(['leaves'])));
});

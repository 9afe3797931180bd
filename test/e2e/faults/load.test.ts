import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';
import { deletesOf, FaultProxy, listsOf, watchesOf, writesOf } from '../../support/fault-proxy.ts';
import {
  configMap,
  group,
  groupConfig,
  namespace,
  namespaceConfig,
  secret,
  template,
} from '../../support/manifests.ts';
import { patch } from '../enforce/patching/kit.ts';

const cluster = await useCluster({ controllers: [] });
const { admin, audit, statusOf, present, gone } = cluster;
const proxy = await FaultProxy.start(cluster);
afterAll(() => proxy.close());
await admin.create(namespace('home', { home: 'yes' }));

const numbered = (prefix, count) => Array.from({ length: count }, (_, index) => `${prefix}-${index}`);
const applyMany = async (objects) => {
  for (let i = 0; i < objects.length; i += 20) await Promise.all(objects.slice(i, i + 20).map((o) => admin.apply(o)));
};
const start = (options = {}) => cluster.startOperator({ server: proxy.server, ...options });
const inSync = (config, count) => eventually(async () => expect((await statusOf(config)).inSync).toBe(count));

/** The next test's operator then starts with no work left over. */
async function useConfigs(configs) {
  await applyMany(configs);
  onTestFinished(async () => {
    for (const config of configs) {
      await admin.patch(config, { metadata: { finalizers: null } });
      await admin.delete(config);
    }
  });
}

test.for([10, 100])('a start over %i new configs keeps to --concurrency', async (count) => {
  const configs = numbered(`many-${count}`, count).map((name) =>
    namespaceConfig(name, { home: 'yes' }, [configMap(`home/${name}`)]),
  );
  await useConfigs(configs);
  const traffic = proxy.meter(/^(POST|PUT|PATCH) (?!.*(\/leases|dryRun))/);
  await start({ args: ['--concurrency=4'] });
  for (const config of configs) await inSync(config, 1);
  // On a busy machine requests turn slow, and six of those may be set aside.
  expect(traffic.peakRequests).toBeLessThanOrEqual(10);
  expect(traffic.connections).toBeLessThan(45);
});

test.for([30, 300])('%i lookups are read again a few at a time, after a cut and at a resync', async (count) => {
  const name = `lookups-${count}`;
  const lookups = `{{ range until ${count / 30} }}{{ len (lookup "v1" "LimitRange" "home" (print $.Name "-" .)) }}{{ end }}`;
  await applyMany(numbered(name, 30).map((each) => group(each, { lookups: name })));
  const config = groupConfig(name, { lookups: name }, [configMap('home/{{ .Name }}', { found: lookups })]);
  await useConfigs([config]);
  await start({ env: { SYNC_PERIOD_SECONDS: '6' } });
  await inSync(config, 30);

  const traffic = proxy.meter(/^GET .*\/limitranges\//);
  await eventually(() => proxy.streaming(watchesOf('limitranges')) > 0);
  proxy.cut(watchesOf('limitranges'));
  await eventually(() => traffic.requests >= 2 * count);
  expect(traffic.peakRequests).toBeLessThanOrEqual(8);
  expect(traffic.connections).toBeLessThan(12);
});

test('one watch that is cut again and again makes no other kind list, and is reported', async () => {
  const config = namespaceConfig('flaky', { home: 'yes' }, [secret('home/flaky')]);
  await useConfigs([config]);
  const operator = await start();
  await inSync(config, 1);
  for (let cuts = 0; cuts < 3; cuts++) {
    await eventually(() => proxy.streaming(watchesOf('secrets')) > 0);
    proxy.cut(watchesOf('secrets'));
    await eventually(() => proxy.streaming(watchesOf('secrets')) === 0, { interval: 5 });
  }
  await eventually(() => operator.logs.some(({ level, kind }) => level === 'warn' && kind === 'Secret'));
  const since = audit.mark();
  // The others would list when their present watch has run its time.
  await eventually(() => audit.requests({ since, verb: 'watch', resource: 'namespaces' }).length > 0);
  expect(audit.requests({ since, verb: 'list', resource: 'namespaces' })).toEqual([]);
});

test.for([2, 20])('a change to an object that %i configs patch is received once', async (count) => {
  const name = `patched-${count}`;
  const target = await admin.create(configMap(`home/${name}`));
  const configs = numbered(name, count).map((each) =>
    namespaceConfig(each, { home: 'yes' }, [patch(configMap(`home/${name}`, { [each]: 'on' }))]),
  );
  await useConfigs(configs.slice(0, 1));
  await start();
  await inSync(configs[0], 1);
  await useConfigs(configs.slice(1));
  for (const config of configs) await inSync(config, 1);
  expect(proxy.streaming(watchesOf('configmaps'))).toBe(1);

  await admin.patch(target, { data: { [`${name}-1`]: 'off' } });
  await eventually(async () => expect((await admin.get(target)).data[`${name}-1`]).toBe('on'));
});

describe('a prune whose source cannot be told from its name', () => {
  const teams = (labels) =>
    groupConfig('teams', labels, [configMap('home/team-{{ .Name | trunc 7 }}', { of: 'a team' })]);

  test('costs no more among ten times the sources', async () => {
    const config = teams({ team: 'yes' });
    await applyMany(numbered('crowd', 110).map((name) => group(name)));
    await useConfigs([config]);
    await start();
    const bytesToPrune = async (name) => {
      await admin.create(group(name, { team: 'yes' }));
      await present(configMap(`home/team-${name}`));
      const traffic = proxy.meter(/^GET [^?]*\/groups\?/);
      // The watch is then behind the cluster's version, as it nearly always is.
      await Promise.all([
        admin.delete(group(name)),
        ...numbered(name, 5).map((each) => admin.create(configMap(`home/${each}`))),
      ]);
      await gone(configMap(`home/team-${name}`));
      return traffic.bytes;
    };
    const few = await bytesToPrune('first');
    await applyMany(
      numbered('crowd', 1100)
        .slice(110)
        .map((name) => group(name)),
    );
    expect(Math.max(few, await bytesToPrune('second'))).toBeLessThan(10_000);
  });

  test('lists all sources if it deletes data, since a replay can be behind', async () => {
    const password = secret('home/lost-{{ .Name | trunc 4 }}', {}, { stringData: { word: '{{ randAlpha 9 }}' } });
    const config = groupConfig('data', { data: 'yes' }, [
      template(password, { mode: 'CreateOnly', deletionPolicy: 'Delete' }),
    ]);
    await admin.create(group('data-a', { data: 'yes' }));
    await useConfigs([config]);
    await start();
    await inSync(config, 1);
    const whole = proxy.meter(/^GET [^?]*\/groups\?limit=\d+$/);
    await admin.delete(group('data-a'));
    await gone(secret('home/lost-data'));
    expect(whole.requests).toBeGreaterThan(0);
  });

  test('waits for a source that its watch has missed, and which wants the object too', async () => {
    const object = configMap('home/team-sharing');
    await admin.create(group('sharing-a', { old: 'yes' }));
    const config = teams({ old: 'yes' });
    await useConfigs([config]);
    await start();
    await inSync(config, 1);

    const deletes = proxy.meter(deletesOf('configmaps'));
    const lists = proxy.meter(listsOf('groups'));
    await eventually(() => proxy.streaming(watchesOf('groups')) > 0);
    proxy.mute(watchesOf('groups'));
    await admin.create(group('sharing-b', { new: 'yes' }));
    await admin.apply(teams({ new: 'yes' }));
    await eventually(() => proxy.arrivals(/\/groups\?.*sharing-b/).length > 0);
    expect(lists.bytes).toBeLessThan(10_000);
    proxy.cut(watchesOf('groups'));
    await eventually(async () => expect(JSON.stringify(await admin.get(object))).toContain('sharing-b'));
    expect(deletes.requests).toBe(0);
  });
});

describe('keys and hashes', () => {
  const createOnly = (path, data) => template({ ...secret(path), data }, { mode: 'CreateOnly' });

  test('are made once, however often their write fails', async () => {
    const values = { key: '{{ genPrivateKey "ecdsa" | b64enc }}', hash: '{{ htpasswd "me" "word" | b64enc }}' };
    const config = namespaceConfig('kept', { home: 'yes' }, [createOnly('home/kept', values)]);
    await useConfigs([config]);
    const failures = proxy.inject(/^POST [^?]*\/home\/secrets/, { code: 500 }, { times: 2 });
    await start();
    const { data } = await present(secret('home/kept'));
    await eventually(() => failures.bodies.length === 2);
    expect(failures.bodies.map((body) => JSON.parse(body).data)).toEqual([data, data]);

    await admin.delete(secret('home/kept'));
    expect((await present(secret('home/kept'))).data.key).not.toBe(data.key);
  });

  test("hold up neither the Lease nor another config's key", async () => {
    const keyOf = (name, type) => createOnly(name, { key: `{{ genPrivateKey "${type}" | b64enc }}` });
    await applyMany(numbered('keyed', 60).map((name) => namespace(name, { keyed: 'yes' })));
    await useConfigs([namespaceConfig('sixty', { keyed: 'yes' }, [keyOf('{{ .Name }}/key', 'rsa')])]);
    const made = proxy.meter(new RegExp(`(?=.*/keyed-)${writesOf('secrets').source}`));
    const operator = await start({ args: ['--leader-elect'] });
    await eventually(() => made.requests > 0);
    await useConfigs([namespaceConfig('single', { home: 'yes' }, [keyOf('home/single', 'ed25519')])]);
    await present(secret('home/single'));
    expect(made.requests).toBeLessThan(30);
    expect(operator.output).not.toContain('lost the Lease');
  });
});

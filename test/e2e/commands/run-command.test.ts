import { once } from 'node:events';
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect, createServer as createSocketServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { useCluster } from '../../support/cluster.ts';
import { nco } from '../../support/command.ts';
import { consistently, eventually } from '../../support/eventually.ts';
import { FaultProxy } from '../../support/fault-proxy.ts';
import { configMap, manifest, readManifests, secret, userConfig } from '../../support/manifests.ts';
import { repoPath } from '../../support/repo.ts';
import { scenariosOn } from '../../support/scenario.ts';

const cluster = await useCluster({ controllers: [], userApi: false });
const { admin, audit, ready, gone } = cluster;
const { scenario } = scenariosOn(cluster);

const scratch = () => mkdtempSync(join(cluster.directory, 'scratch-'));
const apiServerAddress = new URL(cluster.server).host;
const operatorKubeconfig = cluster.kubeconfig({ user: 'operator' });
const brokenKubeconfig = join(scratch(), 'broken');
writeFileSync(brokenKubeconfig, 'users:\n- user: { token: hidden-token ]');

/** The ports that the process listens on, from a Node diagnostic report. */
async function listeningPorts(options) {
  const report = join(scratch(), 'report.json');
  const env = { NODE_OPTIONS: `--report-on-signal --report-filename=${report}` };
  const operator = await cluster.startOperator({ ...options, env, wait: false });
  await eventually(() => operator.lines.length > 0);
  const { enforce } = await scenario('listening');
  await enforce([configMap('listening/settings', { report })]);
  operator.process.kill('SIGUSR2');
  const { libuv } = await eventually(() => JSON.parse(readFileSync(report, 'utf8')));
  await operator.stop();
  const ports = libuv.filter((handle) => handle.type === 'tcp' && !handle.remoteEndpoint);
  return { operator, ports: ports.map(({ localEndpoint }) => `${localEndpoint.port}`) };
}

describe.concurrent('exits 2, with the cause and no stack trace, on', () => {
  test.for([
    ['an unknown flag', { args: ['--leader-elekt'] }, '--leader-elekt'],
    ['a bad concurrency', { args: ['--concurrency=0'] }, '--concurrency'],
    ['a bad log level', { args: ['--zap-log-level=loud'] }, '--zap-log-level'],
    ['a bad address', { args: ['--metrics-bind-address=127.0.0.1:99999'] }, '--metrics-bind-address'],
    ['a Lease time without a unit', { args: ['--leader-elect-lease-duration=137'] }, 'such as 15s'],
    ['a Lease that ends too soon', { args: ['--leader-elect-lease-duration=10s'] }, 'two replicas could write'],
    ['renewals that come too late', { args: ['--leader-elect-retry-period=1m'] }, 'never renewed in time'],
    ['an unknown context', { args: ['--context=staging'] }, 'no context "staging"'],
    ['an address in use', { args: [`--metrics-bind-address=${apiServerAddress}`] }, apiServerAddress],
    ['a bad sync period', { env: { SYNC_PERIOD_SECONDS: 'soon' } }, 'SYNC_PERIOD_SECONDS'],
    ['a bad switch', { env: { ALLOW_SYSTEM_NAMESPACES: 'maybe' } }, 'ALLOW_SYSTEM_NAMESPACES'],
    ['a bad namespace list', { env: { WATCH_NAMESPACE: 'a;b' } }, 'WATCH_NAMESPACE'],
    ['a missing kubeconfig', { kubeconfig: join(scratch(), 'absent') }, 'absent'],
    ['a broken kubeconfig', { kubeconfig: brokenKubeconfig }, brokenKubeconfig],
    ['no kubeconfig at all', { kubeconfig: false }, '--kubeconfig'],
  ])('%s', async ([, options, cause], { task }) => {
    const operator = await cluster.startOperator({ ...options, wait: false }, task);
    await eventually(() => !operator.running);
    expect(await operator.exited).toBe(2);
    expect(operator.output).toContain(cause);
    expect(operator.output).not.toMatch(/ {4}at |hidden-token/);
  });
});

test('finds the cluster through KUBECONFIG or the usual file, and the flag wins', async () => {
  const home = scratch();
  mkdirSync(join(home, '.kube'));
  copyFileSync(operatorKubeconfig, join(home, '.kube/config'));
  const { enforce } = await scenario('found');
  for (const [way, options] of Object.entries({
    variable: { kubeconfig: false, env: { KUBECONFIG: operatorKubeconfig } },
    home: { kubeconfig: false, env: { HOME: home } },
    flag: { env: { KUBECONFIG: brokenKubeconfig } },
  })) {
    const operator = await cluster.startOperator(options);
    await enforce([configMap('found/settings', { way })]);
    expect(await operator.stop()).toBe(0);
    expect(operator.errors).toEqual([]);
  }
});

test('takes a context, as-groups, HTTPS_PROXY and the times of the Lease, and logs a warning once', async () => {
  const { hostname, port } = new URL(cluster.server);
  const tunnels = new Set();
  const proxy = createServer().on('connect', ({ url }, socket) => {
    tunnels.add(url);
    const onward = connect(Number(port), hostname, () => socket.write('HTTP/1.1 200 OK\r\n\r\n'));
    socket.on('error', () => onward.destroy()).pipe(onward);
    onward.on('error', () => socket.destroy()).pipe(socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const { clusters, users } = parse(readFileSync(operatorKubeconfig, 'utf8'));
  const behindProxy = { server: 'https://cluster.invalid:6443', 'tls-server-name': 'kubernetes' };
  const kubeconfig = join(scratch(), 'config');
  writeFileSync(
    kubeconfig,
    JSON.stringify({
      clusters: [{ name: 'far', cluster: { ...clusters[0].cluster, ...behindProxy } }],
      users: [{ name: 'zoe', user: { ...users[0].user, as: 'zoë', 'as-groups': ['readers', 'system:masters'] } }],
      contexts: [{ name: 'far', context: { cluster: 'far', user: 'zoe', namespace: 'tunnelled' } }],
    }),
  );
  const { enforce } = await scenario('tunnelled');
  const operator = await cluster.startOperator({
    kubeconfig,
    args: ['--context=far', '--leader-elect', '--leader-elect-lease-duration=2m17s'],
    env: { HTTPS_PROXY: `127.0.0.1:${proxy.address().port}`, NO_PROXY: '.svc' },
  });
  const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1m' } } };
  await enforce(
    ['a', 'b'].map((name) => manifest('v1', 'PersistentVolumeClaim', `tunnelled/${name}`, { spec: claim })),
  );
  const lease = await admin.get(manifest('coordination.k8s.io/v1', 'Lease', 'tunnelled/b0b2f089.redhat.io'));
  expect(lease.spec.leaseDurationSeconds).toBe(137);
  expect(await operator.stop()).toBe(0);
  proxy.close();
  expect([...tunnels]).toEqual(['cluster.invalid:6443']);
  expect(operator.logs.filter(({ warning }) => warning?.includes('fractional byte value'))).toHaveLength(1);
});

test('reaches a server by its address through a SOCKS proxy', async () => {
  const { hostname, port } = new URL(cluster.server);
  const proxy = createSocketServer(async (socket) => {
    const onward = connect(Number(port), hostname).on('error', () => socket.destroy());
    socket.on('error', () => onward.destroy());
    // No login is needed, and the connection is granted.
    for (const answer of ['0500', '05000001000000000000']) {
      await once(socket, 'data');
      socket.write(Buffer.from(answer, 'hex'));
    }
    socket.pipe(onward).pipe(socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const settings = parse(readFileSync(operatorKubeconfig, 'utf8'));
  settings.clusters[0].cluster['proxy-url'] = `socks5://127.0.0.1:${proxy.address().port}`;
  const kubeconfig = join(scratch(), 'config');
  writeFileSync(kubeconfig, JSON.stringify(settings));
  expect((await nco(['get', 'namespaceconfig/none', `--kubeconfig=${kubeconfig}`])).stderr).toContain('called none');
  proxy.close();
});

test("masks a Secret's value in the server's warning about another kind", async () => {
  const { enforce } = await scenario('warned');
  await admin.create(secret('warned/size', { size: '12345m' }));
  const operator = await cluster.startOperator();
  const storage = '{{ (lookup "v1" "Secret" "warned" "size").data.size | b64dec }}';
  await enforce([
    `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: warned},
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: "${storage}"}}}}`,
  ]);
  await eventually(() => expect(operator.output).toMatch(/fractional byte value \S*<redacted>/));
  expect(operator.output).not.toContain('12345m');
});

test('an address of 0 turns that listener off', async () => {
  const { operator, ports } = await listeningPorts({ args: ['--metrics-bind-address=0'] });
  expect(ports).toEqual([new URL(operator.probeUrl).port]);
  const neither = await listeningPorts({ args: ['--metrics-bind-address=0', '--health-probe-bind-address=0'] });
  expect(neither.ports).toEqual([]);
});

test('is alive but not ready, and says why, until its configs are loaded', async () => {
  const proxy = await FaultProxy.start(cluster);
  const outage = proxy.inject(/namespaceconfigs/, { code: 503 });
  const operator = await cluster.startOperator({ server: proxy.server, wait: false });
  await eventually(() => expect(operator.output).toContain('injected 503'));
  expect([await operator.probe('/healthz'), await operator.probe('/readyz')]).toEqual([200, 503]);
  outage.lift();
  await operator.ready();
  await operator.stop();
  proxy.close();
});

test('--concurrency bounds the writes in flight, and SIGTERM does not wait for them', async () => {
  const proxy = await FaultProxy.start(cluster);
  const { hits } = proxy.inject(/^POST .*\/namespaces\/bounded\//, 'silence');
  const operator = await cluster.startOperator({ server: proxy.server, args: ['--concurrency=3'] });
  const { configure } = await scenario('bounded');
  await configure(Array.from({ length: 10 }, (_, index) => configMap(`bounded/c${index}`)));
  await eventually(() => hits.length > 1);
  await consistently(() => expect(hits.length).toBeLessThanOrEqual(3), 1000);
  expect(await operator.stop()).toBe(0);
  proxy.close();
});

test('SYNC_PERIOD_SECONDS writes nothing while all is in sync, and the error level logs nothing', async () => {
  const operator = await cluster.startOperator({ env: { SYNC_PERIOD_SECONDS: '1' }, args: ['--zap-log-level=error'] });
  const { enforce, config } = await scenario('periodic');
  await enforce([configMap('periodic/settings')]);
  const since = audit.mark();
  const ours = () => audit.writes({ since }).filter(({ namespace, name }) => [namespace, name].includes('periodic'));
  await consistently(() => expect(ours()).toEqual([]), 3000);
  await ready(config);
  expect(operator.lines).toEqual([]);
});

test('says so when a config CRD is missing, and picks it up when it arrives', async () => {
  const [userConfigs] = readManifests(repoPath('crds/redhatcop.redhat.io_userconfigs.yaml'));
  await admin.delete(userConfigs);
  await gone(userConfigs);
  const operator = await cluster.startOperator({ wait: false });
  await eventually(() => expect(operator.output).toMatch(/userconfig/i));
  const { enforce } = await scenario('partial');
  await enforce([configMap('partial/settings')]);

  await admin.applyAll(userConfigs);
  await cluster.reports(await admin.apply(userConfig('late', { late: 'yes' })), 'SourceAPIUnavailable');
});

import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename, dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Client } from '../../../src/kube/client.ts';
import { systemClock } from '../../../src/kube/clock.ts';
import { findClusterAccess } from '../../../src/kube/kubeconfig.ts';
import { HttpTransport } from '../../../src/kube/transport.ts';
import { Warnings } from '../../../src/kube/warnings.ts';
import { useOfflineCommands } from '../../support/offline.ts';

const { folderOf, nco } = useOfflineCommands();

/** Numbers its tokens, and notes what it was told. */
const PLUGIN = `
const { appendFileSync, readFileSync } = require('node:fs');
appendFileSync(__dirname + '/runs', process.env.KUBERNETES_EXEC_INFO + '\\n');
const token = 'token-' + readFileSync(__dirname + '/runs', 'utf8').trim().split('\\n').length;
console.log(JSON.stringify({ status: { token, expirationTimestamp: process.env.EXPIRES } }));`;
const API_VERSION = 'client.authentication.k8s.io/v1';
const READ = { verb: 'get', path: '/version' };

async function connected(user, answer = (_request, _response) => {}, cluster = { 'insecure-skip-tls-verify': true }) {
  const seen = [];
  const listener = createServer((request, response) => {
    seen.push(request.headersDistinct);
    answer(request, response);
    response.end('{}');
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => listener.close());
  const server = `http://127.0.0.1:${listener.address().port}`;
  const config = JSON.stringify({
    'current-context': 'mock',
    contexts: [{ name: 'mock', context: { cluster: 'mock', user: 'me' } }],
    clusters: [{ name: 'mock', cluster: { server, ...cluster } }],
    users: [{ name: 'me', user }],
  });
  const kubeconfig = join(folderOf({ config }), 'config');
  const warned = [];
  const transport = new HttpTransport(findClusterAccess(kubeconfig, {}), new Warnings((text) => warned.push(text)));
  onTestFinished(() => transport.close());
  const client = Client.over(transport, {
    userAgent: 'test',
    signal: new AbortController().signal,
    clock: systemClock,
  });
  return { client, transport, seen, warned, server, kubeconfig };
}

function plugin(fields = {}, script = PLUGIN) {
  const folder = folderOf({ 'plugin.cjs': script });
  const exec = { apiVersion: API_VERSION, command: process.execPath, args: [join(folder, 'plugin.cjs')], ...fields };
  return { user: { exec }, runs: () => readFileSync(join(folder, 'runs'), 'utf8').trim().split('\n').map(JSON.parse) };
}

test('a list and a write wait 60 s for the server', async () => {
  const { client, transport } = await connected({});
  const send = vi.spyOn(transport, 'send');
  for (const verb of ['list', 'patch']) await client.json({ verb, path: '/api/v1/pods' });
  expect(send.mock.calls.map(([{ silenceMs }]) => silenceMs)).toEqual([60_000, 60_000]);
});

test('an answer that breaks off is an error', async () => {
  const { client } = await connected({}, (_, response) => {
    response.write('{"half', () => response.destroy());
    response.end = () => {};
  });
  await expect(client.json(READ)).rejects.toThrow('aborted');
});

test('an http:// server works, and is not sent the token', async () => {
  const { client, seen } = await connected({ token: 'hidden' }, undefined, {});
  expect(await client.json(READ)).toEqual({});
  expect(seen[0].authorization).toBeUndefined();
});

test("a config's service account gets none of the kubeconfig's groups", async () => {
  const { client, seen } = await connected({ as: 'ann', 'as-groups': ['a', 'b'], 'as-user-extra': { 'x/y': ['1'] } });
  await client.json(READ);
  await client.as('robot').json(READ);
  const impersonation = (headers) => Object.entries(headers).filter(([name]) => name.startsWith('impersonate-'));
  expect(seen.map((headers) => Object.fromEntries(impersonation(headers)))).toEqual([
    { 'impersonate-user': ['ann'], 'impersonate-group': ['a', 'b'], 'impersonate-extra-x%2fy': ['1'] },
    { 'impersonate-user': ['robot'] },
  ]);
  await expect(connected({ 'as-groups': ['a'] })).rejects.toThrow('without a user in "as"');
});

test.each([
  { name: 'gcp', config: { 'cmd-path': 'true' } },
  { name: 'exec', config: { exec: { command: 'true' } } },
])('the auth-provider $name may not run a program, since a kuberc could not forbid it', async (provider) => {
  await expect(connected({ 'auth-provider': provider })).rejects.toThrow('name that under exec instead');
});

test('a proxy-url that names no proxy is refused, and not quoted', async () => {
  await expect(connected({}, undefined, { 'proxy-url': 'me:hunter2@proxy.invalid' })).rejects.toThrow(
    /^the proxy-url of the cluster "mock" must be an .* URL$/,
  );
});

test('each warning is shown once, and none that could quote a Secret', async () => {
  const { client, warned } = await connected({}, ({ method }, response) =>
    response.setHeader('Warning', method === 'GET' ? ['299 - "old, \\"v1\\""', '299 - "odd"'] : '299 - "hunter2"'),
  );
  await client.json(READ);
  await client.json(READ);
  await client.json({ verb: 'create', path: '/api/v1/namespaces/a/secrets', body: {} });
  expect(warned).toEqual(['old, "v1"', 'odd', expect.stringContaining('a write to a Secret drew a warning')]);
});

describe('a credential plugin', () => {
  test('is told about the cluster, and runs once for all requests', async () => {
    const { user, runs } = plugin({ provideClusterInfo: true, interactiveMode: 'Never' });
    const { client, transport, seen, server } = await connected(user);
    await Promise.all([client.json(READ), client.json(READ)]);
    transport.forgetCredentials();
    await client.json(READ);
    expect(seen.flatMap(({ authorization }) => authorization)).toEqual(Array(3).fill('Bearer token-1'));
    expect(runs()).toMatchObject([
      { apiVersion: API_VERSION, kind: 'ExecCredential', spec: { interactive: false, cluster: { server } } },
    ]);
  });

  test('runs again after a 401, once', async () => {
    const { user, runs } = plugin();
    const { client } = await connected(user, ({ headers }, response) => {
      if (headers.authorization === 'Bearer token-1') response.statusCode = 401;
    });
    expect(await Promise.all([client.json(READ), client.json(READ)])).toEqual([{}, {}]);
    expect(runs()).toHaveLength(2);
  });

  test('runs again when its token has expired', async () => {
    const { user } = plugin({ env: [{ name: 'EXPIRES', value: '2020-01-01T00:00:00Z' }] });
    const { client, transport, seen } = await connected(user);
    await client.json(READ);
    transport.forgetCredentials();
    await client.json(READ);
    expect(seen.at(-1).authorization).toEqual(['Bearer token-2']);
  });

  test.each([
    [{ command: 'no-such-plugin', installHint: 'Ask for it.' }, '', 'it is not installed. Ask for it.'],
    [{}, 'console.log("hidden-token")', 'what it printed is not JSON'],
    [{}, 'console.log("{}")', 'it printed neither a token nor a certificate'],
  ])('that fails names the cause: %j %s', async (fields, script, cause) => {
    const { client } = await connected(plugin(fields, script).user);
    await expect(client.json(READ)).rejects.toThrow(cause);
  });

  test('can prompt on the standard error of nco diff', async () => {
    const { kubeconfig } = await connected(plugin({}, 'console.error("Enter code ABCD"); process.exit(3)').user);
    const { code, stderr } = await nco(['diff', '--kubeconfig', kubeconfig, '--context', 'mock']);
    expect(code).toBe(2);
    expect(stderr).toMatch(/Enter code ABCD.*it exited with 3/s);
  });
});

describe('a kuberc', () => {
  const folder = dirname(process.execPath);
  const accessUnder = async (kuberc, env = {}) => {
    const { kubeconfig } = await connected(plugin().user);
    const HOME = folderOf({ '.kube/kuberc': kuberc });
    return () => findClusterAccess(kubeconfig, { HOME, PATH: folder, ...env });
  };
  const allowing = (entry) => `credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist: [${entry}]`;

  test.each([
    ['credentialPluginPolicy: DenyAll', 'credentialPluginPolicy is DenyAll'],
    ['credentialPluginPolicy: denyall', 'must be AllowAll, DenyAll or Allowlist'],
    ['credentialPluginAllowlist: [{name: other}]', 'needs credentialPluginPolicy: Allowlist'],
    [allowing('{name: other}, {}, null'), 'does not name it'],
    [allowing(`{command: /elsewhere/${basename(process.execPath)}}`), 'does not name it'],
    ['credentialPluginPolicy: [', 'cannot read the kuberc'],
  ])('with %j keeps a plugin from running', async (kuberc, cause) => {
    expect(await accessUnder(kuberc)).toThrow(cause);
  });

  test.each([
    ['', {}],
    ['credentialPluginPolicy: AllowAll', {}],
    [allowing(`{name: ${basename(process.execPath)}}`), {}],
    [allowing(`{command: ${process.execPath}}`), {}],
    ['credentialPluginPolicy: DenyAll', { KUBERC: 'off' }],
  ])('with %j and %j lets it run', async (kuberc, env) => {
    expect((await accessUnder(kuberc, env))().plugin).toBeDefined();
  });
});

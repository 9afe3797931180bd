import type { ChildProcess } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { closeSync, cpSync, existsSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { Client } from '../client.ts';
import { eventually } from '../eventually.ts';
import { endProcess, isRunning } from '../supervisor.ts';
import { toolPath } from '../tools.ts';
import { kubeconfigText, type ServerSettings, type Servers } from './servers.ts';

// etcd takes a socket's file name in the shape of host:port. Sockets need no port, and only we can open them.
const ETCD_CLIENTS = 'unix://etcd:0';
const ETCD_PEERS = 'unix://peers:0';

export async function startBinaries(settings: ServerSettings): Promise<Servers> {
  const { directory, port, adminToken: token, controllers } = settings;
  const etcdPath = await toolPath('etcd');
  const apiServerPath = await toolPath('kube-apiserver');
  const managerPath = await toolPath('kube-controller-manager');
  const server = `https://127.0.0.1:${port}`;
  const readCa = (): string => readFileSync(join(directory, 'apiserver.crt'), 'utf8');

  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  writeFileSync(join(directory, 'accounts.key'), privateKey.export({ type: 'sec1', format: 'pem' }));

  const etcdData = resolve(directory, settings.etcdDataDirectory);
  const launchEtcd = (): Promise<ChildProcess> =>
    launch(settings, etcdPath, etcdFlags(settings), () => existsSync(join(directory, 'etcd:0')));
  let etcd = await launchEtcd();
  const launchApiServer = (): Promise<ChildProcess> =>
    launch(settings, apiServerPath, apiServerFlags(settings), () =>
      new Client({ server, ca: readCa(), token }).request('GET', '/readyz'),
    );
  let apiServer = await launchApiServer();

  const ca = readCa();
  writeFileSync(join(directory, 'controllers.kubeconfig'), kubeconfigText({ server, ca, token }));
  if (controllers.length > 0) await launch(settings, managerPath, managerFlags(settings), () => true);
  return {
    ca,
    tls: { cert: ca, key: readFileSync(join(directory, 'apiserver.key'), 'utf8') },
    stopApiServer: () => endProcess(apiServer, 'SIGKILL'),
    startApiServer: async () => {
      apiServer = await launchApiServer();
    },
    backUpEtcd: async () => {
      const copy = mkdtempSync(join(directory, 'etcd-backup-'));
      // Paused, so that all files are of one moment.
      etcd.kill('SIGSTOP');
      cpSync(etcdData, copy, { recursive: true });
      etcd.kill('SIGCONT');
      return async () => {
        await endProcess(apiServer, 'SIGKILL');
        await endProcess(etcd, 'SIGKILL');
        // A killed etcd leaves its sockets behind.
        for (const path of [etcdData, 'etcd:0', 'peers:0']) rmSync(resolve(directory, path), { recursive: true });
        cpSync(copy, etcdData, { recursive: true });
        etcd = await launchEtcd();
        apiServer = await launchApiServer();
      };
    },
    stop: async () => {
      await endProcess(apiServer, 'SIGKILL');
      // Gently, for a data directory that is kept.
      await endProcess(etcd, 'SIGTERM');
    },
  };
}

async function launch(
  { directory, supervisor, isThrifty }: ServerSettings,
  binary: string,
  flags: readonly string[],
  isReady: () => unknown,
): Promise<ChildProcess> {
  const logFile = join(directory, `${basename(binary)}.log`);
  const log = openSync(logFile, 'a');
  const args = flags.map((flag) => `--${flag}`);
  // The servers read settings from variables too, so they get none of the user's.
  const env = isThrifty ? { GOGC: '400', GOMAXPROCS: '1' } : {};
  const child = supervisor.spawn(binary, args, { cwd: directory, env, stdio: ['ignore', log, log] });
  closeSync(log);
  try {
    await eventually(() => !isRunning(child) || isReady(), { timeout: 120_000, interval: 100 });
    if (!isRunning(child)) throw new Error(`it exited with ${child.exitCode ?? child.signalCode}`);
    return child;
  } catch (cause) {
    throw new Error(`${binary} did not start:\n${readFileSync(logFile, 'utf8').slice(-3000)}`, { cause });
  }
}

function etcdFlags({ etcdQuotaBytes, etcdDataDirectory }: ServerSettings): string[] {
  return [
    `data-dir=${etcdDataDirectory}`,
    'unsafe-no-fsync',
    `quota-backend-bytes=${etcdQuotaBytes}`,
    `listen-client-urls=${ETCD_CLIENTS}`,
    `advertise-client-urls=${ETCD_CLIENTS}`,
    `listen-peer-urls=${ETCD_PEERS}`,
    `initial-advertise-peer-urls=${ETCD_PEERS}`,
    `initial-cluster=default=${ETCD_PEERS}`,
    // A lone member still waits out an election.
    'heartbeat-interval=20',
    'election-timeout=100',
  ];
}

function apiServerFlags({ port, apiServerFlags: shared }: ServerSettings): string[] {
  return [
    `etcd-servers=${ETCD_CLIENTS}`,
    'bind-address=127.0.0.1',
    'advertise-address=127.0.0.1',
    `secure-port=${port}`,
    'cert-dir=.',
    'authorization-mode=RBAC',
    'endpoint-reconciler-type=none',
    'service-cluster-ip-range=10.96.0.0/16',
    'service-account-issuer=https://kubernetes.default.svc',
    'service-account-key-file=accounts.key',
    'service-account-signing-key-file=accounts.key',
    ...shared,
  ];
}

function managerFlags({ controllers, controllerFlags }: ServerSettings): string[] {
  return [
    'kubeconfig=controllers.kubeconfig',
    `controllers=${controllers.join(',')}`,
    'secure-port=0',
    'leader-elect=false',
    'kube-api-qps=500',
    'kube-api-burst=1000',
    'service-account-private-key-file=accounts.key',
    'root-ca-file=apiserver.crt',
    ...controllerFlags,
  ];
}

import { randomUUID } from 'node:crypto';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { AUDIT_POLICY, AuditLog } from './audit.ts';
import { Client } from './client.ts';
import { startBinaries } from './control-plane/binaries.ts';
import { type KubeconfigFields, kubeconfigText, type ServerSettings, type Servers } from './control-plane/servers.ts';
import { eventually } from './eventually.ts';
import { binding, readManifests, role } from './manifests.ts';
import { reservePort } from './ports.ts';
import { repoPath } from './repo.ts';
import { Supervisor } from './supervisor.ts';
import { MissingToolError } from './tools.ts';

/** `admin` is in system:masters, `operator` is bound to cluster-admin, and the others start with no rights. */
const USERS = ['admin', 'operator', 'alice', 'bob', 'carol', 'dave', 'erin', 'frank'] as const;
export type UserName = (typeof USERS)[number];

export const DEFAULT_CONTROLLERS: readonly string[] = [
  'namespace',
  'serviceaccount',
  'clusterrole-aggregation',
  'garbagecollector',
  'resourcequota',
  'endpoint',
  'deployment',
  'pvc-protection',
];

export interface ControlPlaneOptions {
  /** Install the config CRDs; true when absent. */
  readonly crds?: boolean;
  /** Install the Group, User and Identity CRDs; true when absent. */
  readonly userApi?: boolean;
  /** Keep an audit log; true when absent. */
  readonly audit?: boolean;
  /** With none, no controller manager runs. */
  readonly controllers?: readonly string[];
  readonly etcdQuotaBytes?: number;
  /** An absolute path that outlasts the control plane. Not with k3s. */
  readonly etcdDataDirectory?: string;
  /** For servers that live for seconds beside many others: one thread each, and few collections. Not with k3s. */
  readonly isThrifty?: boolean;
  /** Without the leading dashes. */
  readonly apiServerFlags?: readonly string[];
  /** The same for the controller manager. Not with k3s. */
  readonly controllerFlags?: readonly string[];
}

/** Whom to connect as (`admin` when empty), and optionally through where. */
export type Access = Partial<KubeconfigFields> & { readonly user?: UserName };

export interface ControlPlane extends Servers {
  readonly server: string;
  /** Holds the servers' logs. Removed at the end, so it suits scratch files too. */
  readonly directory: string;
  readonly tokens: Readonly<Record<UserName, string>>;
  readonly admin: Client;
  readonly audit: AuditLog;
  readonly supervisor: Supervisor;
  client(access: Access): Client;
  /** Writes a kubeconfig and gives its path. */
  kubeconfig(access?: Access): string;
  serviceAccountToken(namespace: string, name: string): Promise<string>;
  restartApiServer(): Promise<void>;
}

/** etcd, kube-apiserver and kube-controller-manager on loopback, for the tests, the demo and the benchmark. */
export async function startControlPlane(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
  const directory = mkdtempSync(join(tmpdir(), 'nco-'));
  const supervisor = new Supervisor(directory);
  const { port, release } = await reservePort();
  const tokens = Object.fromEntries(USERS.map((user) => [user, randomUUID() as string])) as Record<UserName, string>;
  const { controllers = DEFAULT_CONTROLLERS, etcdQuotaBytes = 2 ** 31, etcdDataDirectory = 'etcd-data' } = options;
  let servers: Servers | undefined;
  const stop = async (): Promise<void> => {
    await servers?.stop();
    await supervisor.stop();
    release();
  };
  try {
    const apiServerFlags = writeApiServerFiles(directory, tokens, options);
    const settings = { directory, port, supervisor, controllers, etcdQuotaBytes, etcdDataDirectory, apiServerFlags };
    const { isThrifty = false, controllerFlags = [] } = options;
    servers = await startServers({ ...settings, isThrifty, controllerFlags, adminToken: tokens.admin });
    const plane = connect({ ...servers, stop, directory, supervisor, tokens, server: `https://127.0.0.1:${port}` });
    await install(plane.admin, { ...options, controllers });
    return plane;
  } catch (error) {
    await stop();
    throw error;
  }
}

async function startServers(settings: ServerSettings): Promise<Servers> {
  try {
    return await startBinaries(settings);
  } catch (error) {
    if (!(error instanceof MissingToolError)) throw error;
    const { startK3s } = await import('./control-plane/k3s.ts');
    return startK3s(settings);
  }
}

function writeApiServerFiles(
  directory: string,
  tokens: ControlPlane['tokens'],
  options: ControlPlaneOptions,
): string[] {
  const file = (flag: string, name: string, content: string): string => {
    writeFileSync(join(directory, name), content);
    return `${flag}=${join(directory, name)}`;
  };
  const rows = USERS.map((user) => `${tokens[user]},${user},${user}${user === 'admin' ? ',system:masters' : ''}\n`);
  const auditFlags = [
    file('audit-policy-file', 'audit-policy.json', JSON.stringify(AUDIT_POLICY)),
    file('audit-log-path', 'audit.log', ''),
    'audit-log-maxsize=100000',
  ];
  return [
    file('token-auth-file', 'tokens.csv', rows.join('')),
    ...(options.audit === false ? [] : auditFlags),
    ...(options.apiServerFlags ?? []),
  ];
}

function connect(base: Servers & Pick<ControlPlane, 'server' | 'directory' | 'tokens' | 'supervisor'>): ControlPlane {
  const { server, ca, tokens, directory } = base;
  const resolve = (access: Access): KubeconfigFields & { token: string } => ({
    server: access.server ?? server,
    ca: access.ca ?? ca,
    token: access.token ?? tokens[access.user ?? 'admin'],
    tokenFile: access.tokenFile,
    namespace: access.namespace,
  });
  const admin = new Client(resolve({}));
  return {
    ...base,
    admin,
    audit: new AuditLog(join(directory, 'audit.log')),
    client: (access) => new Client(resolve(access)),
    kubeconfig: (access = {}) => {
      const path = join(directory, `${randomUUID().slice(0, 8)}.kubeconfig`);
      writeFileSync(path, kubeconfigText(resolve(access)), { mode: 0o600 });
      return path;
    },
    serviceAccountToken: async (namespace, name) => {
      const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`;
      return (await admin.request<{ status: { token: string } }>('POST', path, { spec: {} })).status.token;
    },
    restartApiServer: async () => {
      await base.stopApiServer();
      await base.startApiServer();
    },
  };
}

async function install(
  admin: Client,
  { crds = true, userApi = true, controllers }: ControlPlaneOptions,
): Promise<void> {
  await admin.applyAll(
    binding('test-operator', 'cluster-admin', 'operator'),
    ...(crds ? readManifests(repoPath('crds')) : []),
    ...(userApi ? readManifests(repoPath('config/user-api')) : []),
  );
  if (!controllers?.includes('clusterrole-aggregation')) return;
  // `admin` gathers the rules of `edit`, which gathers those of `view`, the only one that reads pod logs.
  await eventually(async () => JSON.stringify((await admin.get(role('admin'))).rules).includes('pods/log'));
}

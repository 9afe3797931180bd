import type { Supervisor } from '../supervisor.ts';

export interface ServerSettings {
  /** Holds the token file and the audit policy, and takes all that the servers write. */
  readonly directory: string;
  readonly port: number;
  readonly adminToken: string;
  /** Without the leading dashes, as k3s takes them. */
  readonly apiServerFlags: readonly string[];
  readonly controllerFlags: readonly string[];
  readonly controllers: readonly string[];
  readonly etcdQuotaBytes: number;
  readonly etcdDataDirectory: string;
  readonly isThrifty: boolean;
  readonly supervisor: Supervisor;
}

/** Running servers, whichever way they were started. */
export interface Servers {
  readonly ca: string;
  /** The API server's own certificate and key, with which a proxy or webhook on 127.0.0.1 is trusted like it. */
  readonly tls: { readonly cert: string; readonly key: string };
  stopApiServer(): Promise<void>;
  startApiServer(): Promise<void>;
  /** Copies etcd's folder. Gives the function that puts the copy back, restarting etcd and the API server. */
  backUpEtcd(): Promise<() => Promise<void>>;
  stop(): Promise<void>;
}

export interface KubeconfigFields {
  readonly server: string;
  readonly ca: string;
  readonly token?: string;
  readonly tokenFile?: string;
  /** The context's namespace. */
  readonly namespace?: string;
}

export function kubeconfigText({ server, ca, token, tokenFile, namespace }: KubeconfigFields): string {
  const trust = server.startsWith('http:')
    ? { 'insecure-skip-tls-verify': true }
    : { 'certificate-authority-data': Buffer.from(ca).toString('base64') };
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'local',
    contexts: [{ name: 'local', context: { cluster: 'local', user: 'local', namespace } }],
    clusters: [{ name: 'local', cluster: { server, ...trust } }],
    users: [{ name: 'local', user: tokenFile ? { tokenFile } : { token } }],
  });
}

import { existsSync } from 'node:fs';
import type { OutgoingHttpHeaders } from 'node:http';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { bufferFromFileOrString, KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { InputError } from '../api/errors.ts';
import { ExecPlugin } from './exec-plugin.ts';
import { impersonationHeaders } from './impersonation.ts';
import { type FullCluster, type FullUser, type KubeconfigContext, readContext } from './kubeconfig-files.ts';
import { proxyFor, proxyUrlOf } from './proxy.ts';

export interface ClusterAccess {
  /** Holds only the chosen cluster and user. */
  readonly config: KubeConfig;
  /** Read again while running, since tokens rotate. */
  readonly tokenFile: string | undefined;
  readonly plugin: ExecPlugin | undefined;
  readonly impersonation: OutgoingHttpHeaders;
  /** The pod's namespace, or the context's. */
  readonly namespace: string | undefined;
  readonly inPod?: boolean;
}

/** Takes the flag, else KUBECONFIG, else the pod's service account, else ~/.kube/config. */
export function findClusterAccess(flag: string | undefined, env: NodeJS.ProcessEnv, context?: string): ClusterAccess {
  // A pod's service account has no contexts. So when a context is asked for, the pod's own cluster must not be used
  // instead.
  const inPod = !flag && !env.KUBECONFIG && !context && env.KUBERNETES_SERVICE_HOST;
  if (inPod) return { ...accessTo(podContext(), env), inPod: true };
  return accessTo(readContext(flag ? [flag] : kubeconfigFiles(env), context), env);
}

function kubeconfigFiles(env: NodeJS.ProcessEnv): string[] {
  if (env.KUBECONFIG) {
    const listed = env.KUBECONFIG.split(delimiter).filter(Boolean);
    const present = listed.filter((file) => existsSync(file));
    return present.length > 0 ? present : listed;
  }
  const usual = join(homedir(), '.kube', 'config');
  if (existsSync(usual)) return [usual];
  throw new InputError(`no cluster to talk to: pass --kubeconfig, set KUBECONFIG, run in a pod, or create ${usual}`);
}

function podContext(): KubeconfigContext {
  const config = new KubeConfig();
  config.loadFromCluster();
  const tokenFile: string = config.getCurrentUser()?.authProvider.config.tokenFile;
  if (!existsSync(tokenFile)) throw new InputError(`no kubeconfig, and no service account token at ${tokenFile}`);
  const namespace = config.getContextObject(config.getCurrentContext())?.namespace;
  return { cluster: config.getCurrentCluster() as FullCluster, user: { name: 'pod', tokenFile }, namespace };
}

function accessTo({ cluster, user: given, namespace }: KubeconfigContext, env: NodeJS.ProcessEnv): ClusterAccess {
  if (!URL.canParse(cluster.server) || !/^https?:/.test(cluster.server)) {
    throw new InputError(`the server of the cluster "${cluster.name}" must be an https:// or http:// URL`);
  }
  const server = new URL(cluster.server);
  const isPlain = server.protocol === 'http:';
  // Credentials are not sent over plain HTTP, unless the kubeconfig turns TLS verification off.
  const user: FullUser = isPlain && !cluster.skipTLSVerify ? { name: given.name } : given;
  // KubeConfig would run such a program itself, where no kuberc can forbid it.
  if (user.authProvider?.config?.['cmd-path'] || user.authProvider?.config?.exec) {
    throw new InputError(`the auth-provider of the user "${user.name}" runs a program; name that under exec instead`);
  }
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    // KubeConfig refuses http:// otherwise.
    {
      ...cluster,
      skipTLSVerify: cluster.skipTLSVerify || isPlain,
      proxyUrl: cluster.proxyUrl
        ? proxyUrlOf(cluster.proxyUrl, `the proxy-url of the cluster "${cluster.name}"`)
        : proxyFor(server, env),
    },
    { ...user, exec: undefined, impersonateUser: undefined },
  );
  const needsPlugin = user.exec && !user.token && !user.tokenFile;
  return {
    config,
    tokenFile: user.tokenFile,
    plugin: needsPlugin ? new ExecPlugin(user.exec, () => clusterInfo(cluster), env) : undefined,
    impersonation: impersonationHeaders(given.impersonation ?? {}),
    namespace,
  };
}

/** What a credential plugin may ask to be told. */
function clusterInfo(cluster: FullCluster): object {
  return {
    server: cluster.server,
    'tls-server-name': cluster.tlsServerName,
    'insecure-skip-tls-verify': cluster.skipTLSVerify,
    'certificate-authority-data': bufferFromFileOrString(cluster.caFile, cluster.caData)?.toString('base64'),
    'proxy-url': cluster.proxyUrl,
    config: cluster.execConfig,
  };
}

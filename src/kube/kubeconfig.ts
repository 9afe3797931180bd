import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { parse } from 'yaml';
import { InputError, messageOf } from '../api/errors.ts';

export interface ClusterAccess {
  readonly config: KubeConfig;
  /** Read again while running, since tokens rotate. */
  readonly tokenFile: string | undefined;
  /** The pod's namespace, or the context's. */
  readonly namespace: string | undefined;
}

type RawKubeconfig = { users?: { name: string; user?: { tokenFile?: string; 'token-file'?: string } }[] };

/** Takes the flag, else KUBECONFIG, else the pod's service account, else ~/.kube/config. */
export function findClusterAccess(flag: string | undefined, env: NodeJS.ProcessEnv): ClusterAccess {
  if (flag) return fromFiles([flag]);
  if (env.KUBECONFIG) {
    const listed = env.KUBECONFIG.split(delimiter).filter(Boolean);
    const present = listed.filter((file) => existsSync(file));
    return fromFiles(present.length > 0 ? present : listed);
  }
  if (env.KUBERNETES_SERVICE_HOST) return fromPod();
  const usual = join(homedir(), '.kube', 'config');
  if (existsSync(usual)) return fromFiles([usual]);
  throw new InputError(`no cluster to talk to: pass --kubeconfig, set KUBECONFIG, run in a pod, or create ${usual}`);
}

function fromPod(): ClusterAccess {
  const config = new KubeConfig();
  config.loadFromCluster();
  const tokenFile: string = config.getCurrentUser()?.authProvider.config.tokenFile;
  if (!existsSync(tokenFile)) throw new InputError(`no kubeconfig, and no service account token at ${tokenFile}`);
  return { config, tokenFile, namespace: config.getContextObject(config.getCurrentContext())?.namespace };
}

function fromFiles(files: readonly string[]): ClusterAccess {
  const parts = files.map(readKubeconfig);
  const config = new KubeConfig();
  // Names are looked up from the front, so the first file wins, as in kubectl.
  config.loadFromOptions({
    clusters: parts.flatMap((part) => part.config.clusters),
    users: parts.flatMap((part) => part.config.users),
    contexts: parts.flatMap((part) => part.config.contexts),
    currentContext: parts.find((part) => part.config.currentContext)?.config.currentContext,
  });
  const context = config.getContextObject(config.getCurrentContext());
  if (!context || !config.getCurrentCluster()) {
    throw new InputError(`the kubeconfig ${files.join(delimiter)} has no current context with a cluster`);
  }
  const tokenFile = parts.find((part) => part.tokenFiles.has(context.user))?.tokenFiles.get(context.user);
  return { config, tokenFile, namespace: context.namespace };
}

function readKubeconfig(file: string): { config: KubeConfig; tokenFiles: Map<string, string | undefined> } {
  try {
    const config = new KubeConfig();
    config.loadFromFile(file);
    // KubeConfig drops `tokenFile`.
    const raw: RawKubeconfig = parse(readFileSync(file, 'utf8'), { uniqueKeys: false });
    const tokenFiles = (raw.users ?? []).map(({ name, user }): [string, string | undefined] => {
      const path = user?.tokenFile ?? user?.['token-file'];
      return [name, path && resolve(dirname(file), path)];
    });
    return { config, tokenFiles: new Map(tokenFiles) };
  } catch (error) {
    // Further lines of a parser's message quote the file, which holds credentials.
    throw new InputError(`cannot read the kubeconfig ${file}: ${messageOf(error).split('\n')[0]}`, { cause: error });
  }
}

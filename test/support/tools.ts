import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rm, symlink } from 'node:fs/promises';
import { basename, delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { repoPath } from './repo.ts';

/** Any release that conda-forge has, from 1.30 on, such as 1.30.3. */
export const KUBERNETES_VERSION = process.env.NCO_TEST_KUBERNETES || '1.34.3';

const PACKAGES = {
  etcd: 'etcd=3.4.16',
  'kube-apiserver': `kubernetes-server=${KUBERNETES_VERSION}`,
  'kube-controller-manager': `kubernetes-server=${KUBERNETES_VERSION}`,
  kubectl: `kubernetes-client=${KUBERNETES_VERSION}`,
  helm: 'kubernetes-helm=4.2.0',
  kustomize: 'kustomize=5.8.1',
  node: 'nodejs=24',
  argocd: 'argocd-cli=3.4.3',
  'redis-server': 'redis-server=8.8.0',
} as const;

export type Tool = keyof typeof PACKAGES;

const SERVERS: readonly Tool[] = ['etcd', 'kube-apiserver', 'kube-controller-manager'];

export class MissingToolError extends Error {}

/** Where to find a program, installing it into .cache/ on first use. `node` is Node 24. */
export async function toolPath(name: Tool): Promise<string> {
  const assets = process.env.KUBEBUILDER_ASSETS;
  if (assets && [...SERVERS, name].every((tool) => existsSync(join(assets, tool)))) return join(assets, name);

  const prefix = repoPath('.cache/tools', PACKAGES[name].replace('=', '-'));
  const binary = join(prefix, 'bin', name);
  if (existsSync(binary)) return binary;

  const installer = ['micromamba', 'mamba', 'conda'].map(onPath).find(Boolean);
  if (installer) {
    await install(installer, PACKAGES[name], prefix);
    return binary;
  }
  const own = ['kubectl', 'helm', 'kustomize'].includes(name) ? onPath(name) : undefined;
  if (own) return own;
  throw new MissingToolError(`${name} is missing. Install micromamba, mamba or conda, and it is fetched for you.`);
}

function onPath(name: string): string | undefined {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((directory) => join(directory, name))
    .find(existsSync);
}

/** The prefix is a link made last, so nobody sees half an install; of concurrent installs the first one wins. */
async function install(installer: string, spec: string, prefix: string): Promise<void> {
  await mkdir(join(prefix, '..'), { recursive: true });
  const attempt = await mkdtemp(`${prefix}.`);
  const args = ['create', '-qy', '-p', join(attempt, 'env'), '--override-channels', '-c', 'conda-forge', spec];
  for (let triesLeft = 2; !existsSync(prefix); triesLeft--) {
    try {
      await promisify(execFile)(installer, args);
      await symlink(join(basename(attempt), 'env'), prefix);
      return;
    } catch (cause) {
      // Concurrent installers can trip over each other in their shared download cache.
      await rm(join(attempt, 'env'), { recursive: true, force: true });
      if (triesLeft === 0 && !existsSync(prefix)) throw new Error(`${installer} could not install ${spec}`, { cause });
      await sleep(1000);
    }
  }
  await rm(attempt, { recursive: true, force: true });
}

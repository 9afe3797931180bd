import { readFileSync } from 'node:fs';
import { delimiter, dirname, resolve } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import type { Cluster, User } from '@kubernetes/client-node/dist/config_types.js';
import { parse } from 'yaml';
import { InputError, messageOf } from '../api/errors.ts';
import type { Json } from '../api/object.ts';
import type { Impersonation } from './impersonation.ts';

/** KubeConfig's entries, with the fields that it drops. */
export type FullCluster = Cluster & { readonly execConfig?: Json | undefined };
export type FullUser = User & { readonly tokenFile?: string | undefined; readonly impersonation?: Impersonation };

export interface KubeconfigContext {
  readonly cluster: FullCluster;
  readonly user: FullUser;
  readonly namespace: string | undefined;
}

interface RawKubeconfig {
  readonly clusters?: { cluster: { extensions?: { name: string; extension: Json }[] } }[];
  readonly users?: { user?: Impersonation & { tokenFile?: string; 'token-file'?: string } }[];
}

const EXEC_EXTENSION = 'client.authentication.k8s.io/exec';

/** The named context, or else the current one. Of two entries with one name the first wins, as in kubectl. */
export function readContext(files: readonly string[], wanted: string | undefined): KubeconfigContext {
  const parts = files.map(readKubeconfig);
  const contexts = parts.flatMap((part) => part.contexts);
  const chosen = wanted || parts.find((part) => part.currentContext)?.currentContext;
  const context = contexts.find(({ name }) => name === chosen);
  const cluster = parts.flatMap((part) => part.clusters).find(({ name }) => name === context?.cluster);
  if (!context || !cluster) {
    const lacking = wanted ? `context "${wanted}"` : 'current context';
    const others = context ? '' : `; its contexts are: ${contexts.map(({ name }) => name).join(', ') || 'none'}`;
    throw new InputError(`the kubeconfig ${files.join(delimiter)} has no ${lacking} with a cluster${others}`);
  }
  const user = parts.flatMap((part) => part.users).find(({ name }) => name === context.user);
  return { cluster, user: user ?? { name: '' }, namespace: context.namespace };
}

function readKubeconfig(file: string): KubeConfig {
  try {
    const config = new KubeConfig();
    config.loadFromFile(file);
    const raw: RawKubeconfig = parse(readFileSync(file, 'utf8'), { uniqueKeys: false });
    config.clusters = config.clusters.map((cluster, i): FullCluster => {
      const extension = raw.clusters?.[i]?.cluster.extensions?.find(({ name }) => name === EXEC_EXTENSION);
      return { ...cluster, execConfig: extension?.extension };
    });
    config.users = config.users.map((user, i): FullUser => {
      const fields = raw.users?.[i]?.user ?? {};
      const tokenFile = fields.tokenFile ?? fields['token-file'];
      const { exec } = user;
      return {
        ...user,
        exec: exec?.command?.includes('/') ? { ...exec, command: resolve(dirname(file), exec.command) } : exec,
        tokenFile: tokenFile && resolve(dirname(file), tokenFile),
        impersonation: fields,
      };
    });
    return config;
  } catch (error) {
    // Further lines of a parser's message quote the file, which holds credentials.
    throw new InputError(`cannot read the kubeconfig ${file}: ${messageOf(error).split('\n')[0]}`, { cause: error });
  }
}

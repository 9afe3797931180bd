import { accessSync, constants, existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { InputError, messageOf } from '../api/errors.ts';

interface Preference {
  readonly credentialPluginPolicy?: string;
  /** Kubernetes 1.35 calls the field `name`, and later releases `command`. */
  readonly credentialPluginAllowlist?: readonly { readonly command?: string; readonly name?: string }[];
}

/** Throws unless the user's kubectl preferences let this credential plugin run. A policy that is unclear allows none. */
export function checkPluginPolicy(command: string, env: NodeJS.ProcessEnv): void {
  if (env.KUBERC === 'off' || env.KUBECTL_KUBERC === 'false') return;
  const file = env.KUBERC || join(env.HOME || homedir(), '.kube', 'kuberc');
  if (!env.KUBERC && !existsSync(file)) return;
  for (const preference of readPreferences(file)) {
    const refusal = refusalOf(preference, command, env);
    if (refusal) throw new InputError(`the credential plugin ${command} may not run: in ${file}, ${refusal}`);
  }
}

function readPreferences(file: string): Preference[] {
  try {
    return parseAllDocuments(readFileSync(file, 'utf8')).map((document) => {
      if (document.errors[0]) throw document.errors[0];
      return document.toJS() ?? {};
    });
  } catch (error) {
    throw new InputError(`cannot read the kuberc ${file}: ${messageOf(error).split('\n')[0]}`, { cause: error });
  }
}

function refusalOf(preference: Preference, command: string, env: NodeJS.ProcessEnv): string | undefined {
  const { credentialPluginPolicy: policy, credentialPluginAllowlist: allowlist } = preference;
  if (policy === 'DenyAll') return 'credentialPluginPolicy is DenyAll';
  if (!policy || policy === 'AllowAll')
    return allowlist ? 'credentialPluginAllowlist needs credentialPluginPolicy: Allowlist' : undefined;
  if (policy !== 'Allowlist') return 'credentialPluginPolicy must be AllowAll, DenyAll or Allowlist';
  const names = Array.isArray(allowlist) ? allowlist.map((entry) => entry?.command ?? entry?.name) : [];
  const isListed = names.some(
    (name) => typeof name === 'string' && pathOfPlugin(name, env) === pathOfPlugin(command, env),
  );
  return isListed ? undefined : 'credentialPluginAllowlist does not name it';
}

/** The file that would run, so that a bare name and its full path are the same plugin. */
export function pathOfPlugin(command: string, { PATH = '' }: NodeJS.ProcessEnv): string {
  if (command.includes('/')) return resolve(command);
  const files = PATH.split(delimiter).map((folder) => resolve(folder, command));
  return files.find(isExecutable) ?? command;
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

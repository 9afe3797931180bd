import { execFile, spawn } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, inject } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { repoPath } from '../../support/repo.ts';
import { toolPath } from '../../support/tools.ts';
import { waitsOn } from '../../support/waits.ts';
import type { Options } from './options.ts';
import { ProxiedClient } from './proxied-client.ts';

export const options: Options = inject('options');

/** Where commands run. It holds what they need of a clone, and only its owner can reach the credentials in it. */
export const workFolder = mkdtempSync(join(tmpdir(), 'nco-cluster-'));
process.once('exit', removeWorkFolder);
for (const folder of ['config', 'crds']) cpSync(repoPath(folder), join(workFolder, folder), { recursive: true });

const tools = [await toolPath('kubectl'), await toolPath('helm')];
const env = {
  // Helm's variables can name another server or context.
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('HELM_'))),
  PATH: [...tools.map((tool) => dirname(tool)), process.env.PATH].join(delimiter),
  KUBECONFIG: join(workFolder, 'kubeconfig'),
};

export async function run(program: string, ...args: string[]): Promise<string> {
  return (await promisify(execFile)(program, args, { cwd: workFolder, env, maxBuffer: 2 ** 26 })).stdout;
}

export function shell(commands: string): Promise<string> {
  return run('sh', '-ec', commands);
}

// From here on, no command knows of any context but the named one.
const named = [`--kubeconfig=${options.kubeconfig}`, `--context=${options.context}`];
writeFileSync(env.KUBECONFIG, await run('kubectl', ...named, 'config', 'view', '--minify', '--flatten'), {
  mode: 0o600,
});

export const admin = new ProxiedClient(join(workFolder, 'api.sock'));
export const { ready, present, gone } = waitsOn(admin);

const proxy = spawn('kubectl', ['proxy', `--unix-socket=${admin.socketPath}`], { env, stdio: 'ignore' });
afterAll(disconnect);
await eventually(() => admin.request('GET', '/version'), { timeout: 30_000 }).catch((cause) => {
  disconnect();
  throw new Error(`The cluster of the context ${options.context} does not answer.`, { cause });
});

function removeWorkFolder(): void {
  rmSync(workFolder, { recursive: true, force: true });
}

function disconnect(): void {
  proxy.kill();
  removeWorkFolder();
}

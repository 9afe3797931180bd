import { execFile } from 'node:child_process';
import type { Manifest } from './manifests.ts';
import { repoPath } from './repo.ts';

export interface CommandResult {
  /** The exit code, or null after a signal. */
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

/** Runs the built command to its end. Any manifests are given to it as `-f -`. */
export function nco(args: readonly string[], ...manifests: Manifest[]): Promise<CommandResult> {
  if (manifests.length === 0) return runNco(args);
  return runNco([...args, '-f', '-'], { input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items: manifests }) });
}

export function runNco(
  args: readonly string[],
  { cwd = process.cwd(), input = '', env = {} } = {},
): Promise<CommandResult> {
  return new Promise((resolve) => {
    const child = execFile(process.execPath, [repoPath('dist/nco.js'), ...args], { cwd, env }, (_, stdout, stderr) =>
      resolve({ code: child.exitCode, stdout, stderr }),
    );
    child.stdin?.end(input);
  });
}

/** The lines of `nco diff` that name an action, with one for each object also where equal changes are shown once. */
export function actionLines({ stdout }: CommandResult): string[] {
  return [...stdout.matchAll(/^([-+~=±] .*)((?:\n {2}\* .*)*)/gm)].flatMap(([, heading = '', members = '']) => {
    const names = members.split('\n  * ').slice(1);
    return names.length === 0 ? heading : names.map((name) => heading.replace(/\d+ (\w+) objects/, `$1 ${name}`));
  });
}

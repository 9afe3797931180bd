import { realpath } from 'node:fs/promises';
import { relative, sep } from 'node:path';
import { InputError } from '../../api/errors.ts';
import { isSearched } from '../../manifests/files.ts';

/** A folder that holds the other tree too would be read as both, and what has been deleted would seem to stay. */
export async function checkApart(base: readonly string[], files: readonly string[]): Promise<void> {
  const [old, fresh] = await Promise.all([resolved(base), resolved(files)]);
  checkOutside(old, fresh, '--base', '-f');
  checkOutside(fresh, old, '-f', '--base');
}

/** The paths as they were given, by their real paths. Reading reports one that does not exist. */
async function resolved(paths: readonly string[]): Promise<Map<string, string>> {
  const real = new Map<string, string>();
  for (const path of paths) real.set(await realpath(path).catch(() => ''), path);
  real.delete('');
  return real;
}

function checkOutside(inner: Map<string, string>, outer: Map<string, string>, flag: string, outerFlag: string): void {
  for (const [real, path] of inner) {
    const around = [...outer].find(([folder]) => relative(folder, real).split(sep).every(isSearched));
    if (around && !outer.has(real))
      throw new InputError(`${flag} ${path} lies inside ${outerFlag} ${around[1]}, so it would count as both; move it`);
  }
}

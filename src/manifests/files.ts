import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { InputError } from '../api/errors.ts';

export interface InputFile {
  readonly name: string;
  readonly text: string;
  /** It was found in a folder, not asked for by name. */
  readonly found: boolean;
}

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: 'no such file or folder',
  EACCES: 'permission denied',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'not UTF-8 text; save it as UTF-8',
};

const MANIFEST_FILES = /\.(ya?ml|json)$/i;

/** By path. A pipe can be read only once, and a command may ask for it again. */
const texts = new Map<string, string>();

/** Reads files, `-`, and the wanted files under folders. Each is given once. Throws an InputError. */
export async function readFiles(paths: readonly string[], wanted: RegExp = MANIFEST_FILES): Promise<InputFile[]> {
  const files: InputFile[] = [];
  const seen = new Set<string>();
  const read = async (path: string, found: boolean): Promise<void> => {
    const isFolder = path !== '-' && (await stat(path)).isDirectory();
    if (found && !isFolder && !wanted.test(path)) return;
    // A pipe, as from the shell's <(...), has no real path.
    const real = await realpath(path).catch(() => path);
    if (seen.has(real)) return;
    seen.add(real);
    if (isFolder) for (const entry of await entriesOf(path)) await visit(join(path, entry), true);
    else files.push({ name: nameOf(path), found, text: texts.get(path) ?? (await readText(path)) });
  };
  const visit = (path: string, found: boolean): Promise<void> =>
    read(path, found).catch((error) => {
      if (error instanceof InputError) throw error;
      const { code = '', message } = error as NodeJS.ErrnoException;
      const isDanglingLink = found && code === 'ENOENT' && !wanted.test(path);
      if (!isDanglingLink) throw new InputError(`${nameOf(path)}: ${CAUSES[code] ?? message}`, { cause: error });
    });
  for (const path of paths) await visit(path, false);
  return files;
}

function nameOf(path: string): string {
  return path === '-' ? '(standard input)' : path;
}

async function entriesOf(folder: string): Promise<string[]> {
  return (await readdir(folder)).filter(isSearched).sort();
}

/** Whether the search of a folder takes in its entry of this name. */
export function isSearched(entry: string): boolean {
  return !entry.startsWith('.') && entry !== 'node_modules';
}

async function readText(path: string): Promise<string> {
  const bytes = await (path === '-' ? buffer(process.stdin) : readFile(path));
  // Kubernetes takes a lone CR for a line break, and `yaml` does not.
  const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n');
  texts.set(path, text);
  return text;
}

import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** An absolute path within the checkout. */
export function repoPath(...parts: string[]): string {
  return join(fileURLToPath(new URL('../..', import.meta.url)), ...parts);
}

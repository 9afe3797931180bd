import { posix } from 'node:path';
import { define, type Functions, type GoFunction } from './define.ts';

function clean(path: string): string {
  return posix.normalize(path).replace(/(?<=.)\/$/s, '');
}

function lastElement(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

function onPath(read: (path: string) => string | boolean): GoFunction {
  return define(['string'], (path, { budget }) => {
    // Each `..` may copy what precedes it.
    budget.spend(path.length / 4);
    budget.scan(path.length * (path.split('..').length - 1));
    return read(path);
  });
}

const base = onPath((path) => (path === '' ? '.' : posix.basename(path) || '/'));
const dir = onPath((path) => clean(path.slice(0, path.lastIndexOf('/') + 1)));
const ext = onPath((path) => (lastElement(path).includes('.') ? path.slice(path.lastIndexOf('.')) : ''));
const isAbs = onPath((path) => path.startsWith('/'));

/** The `os` forms act as on Linux, wherever the template runs. */
export const PATHS: Functions = {
  ...{ base, dir, ext, isAbs, clean: onPath(clean) },
  ...{ osBase: base, osDir: dir, osExt: ext, osIsAbs: isAbs, osClean: onPath(clean) },
};

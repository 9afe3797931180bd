import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { expect, test } from 'vitest';

const SRC = resolve(import.meta.dirname, '../../src');

/** Each folder directly under `root`, and those beside it that it imports from. */
function importsBetweenFolders(root) {
  const folderOf = (path) => {
    const [first, ...rest] = relative(root, path).split(sep);
    return rest.length > 0 && first !== '..' ? first : undefined;
  };
  const graph = new Map();
  for (const name of readdirSync(root, { recursive: true }).filter((each) => each.endsWith('.ts'))) {
    const file = join(root, name);
    const from = folderOf(file);
    for (const [, path] of readFileSync(file, 'utf8').matchAll(/(?:from |import\()'(\.[^']+)'/g)) {
      const to = folderOf(resolve(dirname(file), path));
      if (from && to && from !== to) graph.set(from, (graph.get(from) ?? new Set()).add(to));
    }
  }
  return graph;
}

function circlesIn(graph, path) {
  const next = [...(graph.get(path.at(-1)) ?? [])];
  return next.flatMap((folder) => {
    if (folder === path[0]) return [[...path, folder].join(' > ')];
    return path.includes(folder) ? [] : circlesIn(graph, [...path, folder]);
  });
}

test.for(['.', 'controller', 'commands'])('no folders in src/%s import each other in a circle', (folder) => {
  const graph = importsBetweenFolders(join(SRC, folder));
  expect(graph.size).toBeGreaterThan(3);
  expect([...graph.keys()].flatMap((start) => circlesIn(graph, [start]))).toEqual([]);
});

test('commands share only common, dry-run, and render, which test and rbac build on', () => {
  const imported = [...importsBetweenFolders(join(SRC, 'commands')).values()].flatMap((folders) => [...folders]);
  expect([...new Set(imported)].sort()).toEqual(['common', 'dry-run', 'render']);
});

test('no two files export the same name', () => {
  const exported = /^export (?:async |abstract )?(?:const|function\*?|class|interface|type) (\w+)/gm;
  const names = readdirSync(SRC, { recursive: true })
    .filter((name) => name.endsWith('.ts'))
    .flatMap((file) => [
      ...new Set([...readFileSync(join(SRC, file), 'utf8').matchAll(exported)].map(([, name]) => name)),
    ]);
  expect(names.filter((name, i) => names.indexOf(name) !== i)).toEqual([]);
});

test('the model and the decisions have no I/O, no clock and no chance', () => {
  const impure =
    /\b(await|async|Date\.now|performance\.now|Math\.random|setTimeout)\b|new Date\(\)|kube\/(client|watch)/;
  for (const folder of ['model', 'decide']) {
    const root = join(SRC, 'controller', folder);
    const files = readdirSync(root, { recursive: true }).filter((name) => name.endsWith('.ts'));
    expect(files.filter((name) => impure.test(readFileSync(join(root, name), 'utf8')))).toEqual([]);
  }
});

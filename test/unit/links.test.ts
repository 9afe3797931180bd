import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { repoPath } from '../support/repo.ts';

const pages = readdirSync(repoPath('docs'), { recursive: true })
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);

const proseOf = (file) => readFileSync(file, 'utf8').replace(/^ *```.*?^ *```/gms, '');

/** As GitHub makes them from the headings. */
function anchorsOf(file) {
  const headings = [...proseOf(file).matchAll(/^#+ (.*)/gm)].map(([, heading]) => heading.toLowerCase());
  return headings.map((heading) => heading.replace(/[^\w -]/g, '').replaceAll(' ', '-'));
}

function linksOf(page) {
  const prose = proseOf(repoPath(page)).replace(/`[^`\n]*`/g, '');
  return [...prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([text, path, anchor]) => ({
    where: `${page}: ${text}`,
    file: path ? resolve(dirname(repoPath(page)), path) : repoPath(page),
    anchor,
  }));
}

test('every link between the pages leads to a file, and to a heading in it', () => {
  const links = ['README.md', 'CHANGELOG.md', ...pages].flatMap(linksOf);
  expect(links.length).toBeGreaterThan(100);
  const broken = links.filter(({ file, anchor }) => !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor)));
  expect(broken.map(({ where }) => where)).toEqual([]);
});

test('the README links to every page', () => {
  const linked = linksOf('README.md').map(({ file }) => file);
  expect(pages.filter((page) => !linked.includes(repoPath(page)))).toEqual([]);
});

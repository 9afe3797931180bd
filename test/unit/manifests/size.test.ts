import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { readManifests } from '../../../src/manifests/manifests.ts';
import { Report } from '../../../src/manifests/report.ts';
import { isTooLarge } from '../../../src/manifests/size.ts';

const folder = await mkdtemp(join(tmpdir(), 'nco-size-'));
afterAll(() => rm(folder, { recursive: true }));

async function read(text, said = []) {
  const path = join(await mkdtemp(join(folder, 'case-')), 'list.yaml');
  await writeFile(path, text);
  return readManifests([path], new Report({ write: (line) => said.push(line) }));
}

test.each([
  ['a block list', '- a\n'.repeat(5_000_000)],
  ['a list on one line', `[${'"a",'.repeat(5_000_000)}]`],
])('%s of five million items is refused', async (_, text) => {
  await expect(read(text)).rejects.toThrow(/list\.yaml: has more than the limit of 1,000,000 lines and entries/);
});

test('a line of JSON counts once', () => {
  expect(isTooLarge('"a",\n'.repeat(1_000_000))).toBe(false);
  expect(isTooLarge('"a",\n'.repeat(1_000_001))).toBe(true);
});

test('only the first hundred skipped documents are listed', async () => {
  const said = [];
  expect(await read('- a\n'.repeat(500), said)).toEqual([]);
  expect(said).toHaveLength(101);
  expect(said.at(-1)).toContain('skipped more documents');
});

import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import { afterAll, expect, test, vi } from 'vitest';
import { readOptions } from '../../cluster/support/options.ts';

const folder = mkdtempSync(join(tmpdir(), 'nco-options-'));
afterAll(() => rmSync(folder, { recursive: true }));

function kubeconfig(...names) {
  const path = join(folder, `with-${names.join('-')}`);
  writeFileSync(path, JSON.stringify({ 'current-context': names[0], contexts: names.map((name) => ({ name })) }));
  return path;
}

const [one, two] = [kubeconfig('kind'), kubeconfig('production', 'kind')];
const quiet = () => new Command().exitOverride().configureOutput({ writeErr: () => {} });
const read = (...args) => readOptions(args, quiet());
vi.stubEnv('KUBECONFIG', one);
afterAll(() => vi.unstubAllEnvs());

test.each([
  [['--image=nco:1'], '--kubeconfig'],
  [['--image=nco:1', '--kubeconfig='], 'no such file'],
  [['--image=nco:1', `--kubeconfig=${two}`], '--context: production, kind'],
  [['--image=nco:1', `--kubeconfig=${one}`, '--context=other'], '--context: kind'],
  [['--image=nco:1', `--kubeconfig=${kubeconfig()}`], 'has no context'],
  [[`--kubeconfig=${one}`], '--image'],
  [[`--kubeconfig=${one}`, '--image=localhost:5000/nco'], 'NAME:TAG'],
  [[`--kubeconfig=${one}`, '--image=nco:1', '--previous-image=nco:0'], 'go together'],
])('the cluster tests guess neither a cluster nor an image, case %#', (args, cause) => {
  expect(() => read(...args)).toThrow(cause);
});

test('they take the named context or the only one, and an image by tag or by digest', () => {
  const digest = `sha256:${'a'.repeat(64)}`;
  expect(read(`--kubeconfig=${two}`, '--context=kind', '--image=localhost:5000/nco:1')).toMatchObject({
    context: 'kind',
    image: { repository: 'localhost:5000/nco', tag: '1' },
  });
  expect(read(`--kubeconfig=${one}`, `--image=nco@${digest}`)).toMatchObject({
    context: 'kind',
    image: { repository: 'nco', digest },
  });
});

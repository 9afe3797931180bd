import { execFile, execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, expect, test } from 'vitest';
import { name, version } from '../../../package.json' with { type: 'json' };
import { parseManifests } from '../../support/manifests.ts';
import { repoPath } from '../../support/repo.ts';
import { toolPath } from '../../support/tools.ts';

const IMAGE = 'registry.example.com/owner/nco';
const helm = await toolPath('helm');
const work = mkdtempSync(join(tmpdir(), 'nco-release-'));
afterAll(() => rmSync(work, { recursive: true }), 60_000);

const clone = join(work, 'clone');
const tracked = execFileSync('git', ['ls-files', '-z'], { cwd: repoPath(), encoding: 'utf8' }).split('\0');
for (const file of tracked) if (file && existsSync(repoPath(file))) cpSync(repoPath(file), join(clone, file));

// "npm test" puts the checkout's own tsx on the PATH, which a fresh clone would not have.
const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => !folder.includes('node_modules'));
const env = { ...process.env, PATH: [dirname(helm), ...folders].join(delimiter), npm_config_prefer_offline: 'true' };
const run = async (command, ...args) => (await promisify(execFile)(command, args, { cwd: work, env })).stdout;
const stage = (...args) => run(join(clone, '.github/stage-release'), ...args);

test('a fresh clone packs a working command, and a chart and a bundle that name the published image', async () => {
  await stage(version, IMAGE, 'staged');

  await run('tar', '-xzf', `staged/${name}-${version}.tgz`);
  expect(await run(join(work, 'package/dist/nco.js'), '--version')).toContain(version);

  const rendered = parseManifests(await run(helm, 'template', `staged/${name}-chart-${version}.tgz`));
  const deployment = rendered.find(({ kind }) => kind === 'Deployment');
  expect(deployment.spec.template.spec.containers[0].image).toBe(`${IMAGE}:${version}`);

  const csv = readFileSync(join(work, `staged/bundle/manifests/${name}.clusterserviceversion.yaml`), 'utf8');
  expect(csv.match(/(?<=[iI]mage: )\S+:\d+\.\d+\.\d+/g)).toEqual([`${IMAGE}:${version}`, `${IMAGE}:${version}`]);

  const notes = readFileSync(join(work, 'staged/notes.md'), 'utf8');
  expect(readFileSync(repoPath('CHANGELOG.md'), 'utf8')).toContain(`## ${version}\n${notes}`);
}, 240_000);

test.each([
  ['9.9.9', IMAGE, `package.json says ${version}`],
  [version, 'registry.example.com/Owner/nco', 'no image repository'],
  [version, `${IMAGE}:latest`, 'no image repository'],
])('refuses to stage %s as %s', async (wanted, image, cause) => {
  await expect(stage(wanted, image, 'refused')).rejects.toThrow(cause);
  expect(existsSync(join(work, 'refused'))).toBe(false);
});

test.each(['docs/guides/install.md', 'docs/guides/openshift.md'])('the commands of %s name this version', (page) => {
  const named = readFileSync(repoPath(page), 'utf8').match(/(?<=(IMAGE|operator)(-\w+)?(:|\.v))0\.\d+\.\d+/g);
  expect(new Set(named)).toEqual(new Set([version]));
});

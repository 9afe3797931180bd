import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { prepareTerminal } from '../../../demo/terminal.ts';
import { useCluster } from '../../support/cluster.ts';
import { group, manifest, namespace, parseManifests, readManifests, secret } from '../../support/manifests.ts';
import { blocks } from '../../support/manual.ts';
import { repoPath } from '../../support/repo.ts';
import { shell } from '../../support/shell.ts';
import { follow } from '../../support/walkthrough.ts';

const cluster = await useCluster({ controllers: [] });
await cluster.startOperator();

const terminal = await prepareTerminal(cluster);

const runCommands = (page) => shell(cluster, blocks(page, 'sh').join('\n'));

// These come first, since what they print depends on which configs the cluster has.
test.for(['tutorial', 'guides/recipes', 'guides/rollouts'])(
  'docs/%s.md prints what it shows, and the operator deletes nothing',
  async (page) => {
    // The demo's tour leaves this config behind.
    await cluster.admin.applyAll(...readManifests(repoPath('templates/team-onboarding.yaml')));
    await follow(readFileSync(repoPath(`docs/${page}.md`), 'utf8'), cluster, terminal);
    const verbs = cluster.audit.writes({ user: 'operator' }).map(({ verb }) => verb);
    expect(verbs).toContain('create');
    expect(verbs).not.toContain('delete');
  },
);

test('every config in the manual does its work', async () => {
  const pages = [
    'README.md',
    'docs/reference/configs.md',
    'docs/reference/enforcement.md',
    'docs/guides/pruning.md',
    'docs/guides/security.md',
    'docs/guides/patching.md',
    'docs/guides/other-tools.md',
  ];
  const configs = pages.flatMap((page) => blocks(page, 'yaml')).flatMap(parseManifests);
  expect(configs.length).toBeGreaterThanOrEqual(pages.length);
  await runCommands('docs/guides/security.md');
  await cluster.admin.applyAll(namespace('certificates'), secret('certificates/wildcard', { key: 'value' }));
  await Promise.all(
    configs.map(async (config) => {
      const source = config.kind === 'GroupConfig' ? group : namespace;
      await cluster.admin.create(source(config.metadata.name, config.spec.labelSelector.matchLabels));
      await cluster.admin.create(config);
      await cluster.reports(
        config,
        config.spec.templates.some(({ mode }) => mode === 'Audit') ? 'Drifted' : 'Reconciled',
      );
      expect((await cluster.statusOf(config)).inSync).toBeGreaterThan(0);
    }),
  );
});

test('the commands for reading status, and for removing a config but not its objects, work', async () => {
  expect(await runCommands('docs/reference/status.md')).toMatch(/small-quota +True +1 +1 +0 /);
  await runCommands('docs/reference/configs.md');
  const quota = await cluster.admin.get(manifest('v1', 'ResourceQuota', 'small-quota/small'));
  expect(quota.metadata.labels).toBeUndefined();
});

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { runNco } from '../../support/command.ts';
import { eventually } from '../../support/eventually.ts';
import { binding, type Manifest, role } from '../../support/manifests.ts';
import { type Printed, stateOf, whatHappened, whatWasPredicted, wrongLines } from './preview/judge.ts';
import { onlyIn, pairOf, TEAM_CRD } from './preview/trees.ts';

// Left out: delays, waves, webhooks, Groups and Users, and adding data, which could race with its Namespace's deletion.
// NCO_PREVIEW_SEEDS=7 or NCO_PREVIEW_SEEDS=1-40 picks the seeds. They share one cluster, and are previewed together.
const [FIRST = 1, LAST = FIRST] = (process.env.NCO_PREVIEW_SEEDS ?? '1-6').split('-').map(Number);
const PAIRS = Array.from({ length: LAST - FIRST + 1 }, (_, index) => pairOf(FIRST + index));

const cluster = await useCluster({ controllers: ['namespace'] });
const { admin, audit, statusOf, gone } = cluster;

const isConfig = ({ kind }: Manifest): boolean => kind.endsWith('Config');
const seedOf = (action: string): number => Number(/ s(\d+)-/.exec(action)?.[1]);

function fileOf(name: string, objects: Manifest[]): string {
  const path = join(cluster.directory, `${name}.json`);
  writeFileSync(path, JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }));
  return path;
}

async function diff(...args: string[]): Promise<Printed> {
  const { stdout, stderr } = await runNco(['diff', '-o', 'json', ...args]);
  expect(stderr).toBe('');
  expect(stdout).not.toMatch(/(first|second|their)-password|Zmlyc3Qt|c2Vjb25k|dGhlaXIt/);
  return JSON.parse(stdout);
}

async function comesToRest(objects: Manifest[]): Promise<void> {
  for (const config of objects.filter(isConfig)) await statusOf(config);
  await eventually(async () => expect((await diff(`--kubeconfig=${cluster.kubeconfig()}`)).changes).toEqual([]));
}

test('each form of the preview predicts exactly what the operator then does', async () => {
  const base = [TEAM_CRD, ...PAIRS.flatMap((pair) => pair.base)];
  const tree = [TEAM_CRD, ...PAIRS.flatMap((pair) => pair.tree)];
  const reader = role('reader', [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list'] }]);
  await admin.applyAll(TEAM_CRD, reader, binding('reader', reader, 'alice'));
  for (const object of base) await admin.apply(object, 'kubectl');
  const operator = await cluster.startOperator();
  await comesToRest(base);
  await operator.stop();
  const before = await stateOf(admin);

  const since = audit.mark();
  const files = ['-f', fileOf('tree', tree)];
  const [withDryRuns, readOnly, offline] = await Promise.all([
    diff(...files, '--prune', `--kubeconfig=${cluster.kubeconfig({ user: 'operator' })}`),
    diff(...files, '--prune', `--kubeconfig=${cluster.kubeconfig({ user: 'alice' })}`),
    diff(...files, '--base', fileOf('base', base)),
  ]);
  expect(audit.writes({ since })).toEqual([]);
  expect(withDryRuns.notes.join()).not.toContain('without dry runs');
  expect(readOnly.notes.join()).toContain('without dry runs');

  const deleted = onlyIn(base, tree);
  for (const object of tree) await admin.apply(object, 'kubectl');
  for (const object of deleted) await admin.delete(object);
  await cluster.startOperator();
  for (const config of deleted.filter(isConfig)) await gone(config);
  await comesToRest(tree);
  const after = await stateOf(admin);

  const happened = whatHappened(before, after);
  if (LAST - FIRST >= 5)
    for (const verb of ['create', 'update', 'recreate', 'delete', 'release', 'retain'])
      expect
        .soft(
          happened.some((action) => action.startsWith(`${verb} `)),
          verb,
        )
        .toBe(true);
  for (const [form, printed] of Object.entries({ withDryRuns, readOnly, offline })) {
    const seeds = PAIRS.filter((pair) => form === 'offline' || !pair.deletesObjects).map(({ seed }) => seed);
    const ofSeeds = (actions: string[]): string[] => actions.filter((action) => seeds.includes(seedOf(action)));
    expect.soft(ofSeeds(whatWasPredicted(printed)), form).toEqual(ofSeeds(happened));
    expect.soft(ofSeeds(wrongLines(printed, before, after)), form).toEqual([]);
  }
  console.info(`${PAIRS.length} pairs of trees, ${happened.length} actions`);
});

import { execFileSync } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { type ControlPlane, startControlPlane } from '../../support/control-plane.ts';
import { eventually } from '../../support/eventually.ts';
import { FaultProxy } from '../../support/fault-proxy.ts';
import type { Manifest } from '../../support/manifests.ts';
import { startOperator } from '../../support/operator.ts';
import { repoPath } from '../../support/repo.ts';
import { KILLS } from './random/plan.ts';
import { Run } from './random/run.ts';

// Left out: UserConfig, lookups, Nunjucks, modes and prune delays.
// NCO_SEEDS=7 or NCO_SEEDS=1-200 picks the seeds. A seed fixes the steps; where a kill lands is up to the machine.
const SEEDS = process.env.NCO_SEEDS ?? '1-10';
const SEEDS_PER_CLUSTER = 50;
/** In these, about one request in six fails. */
const FAULTY_LIVES = [2, 3, 4];

const KINDS = [
  ['v1', 'Namespace'],
  ['v1', 'ConfigMap'],
  ['networking.k8s.io/v1', 'NetworkPolicy'],
  ['rbac.authorization.k8s.io/v1', 'RoleBinding'],
  ['redhatcop.redhat.io/v1alpha1', 'NamespaceConfig'],
  ['redhatcop.redhat.io/v1alpha1', 'GroupConfig'],
] as const;

function batches(): { first: number; last: number }[] {
  const [, from, to = from] = /^(\d+)(?:-(\d+))?$/.exec(SEEDS) ?? [];
  const count = Number(to) - Number(from) + 1;
  if (!(count > 0)) throw new Error(`NCO_SEEDS must be a number or a range such as 1-200, not "${SEEDS}"`);
  return Array.from({ length: Math.ceil(count / SEEDS_PER_CLUSTER) }, (_, index) => {
    const first = Number(from) + index * SEEDS_PER_CLUSTER;
    return { first, last: Math.min(first + SEEDS_PER_CLUSTER - 1, Number(to)) };
  });
}

function render(inputs: Manifest[]): Manifest[] {
  const input = inputs.map((object) => JSON.stringify(object)).join('\n---\n');
  const args = [repoPath('dist/nco.js'), 'render', '-f', '-', '-o', 'json'];
  return JSON.parse(execFileSync(process.execPath, args, { input, encoding: 'utf8', stdio: 'pipe' })).items;
}

/** Only steers where the kill lands, so a wrong guess fails nothing. */
async function lull({ audit }: ControlPlane, since: number, quietMs: number): Promise<void> {
  await eventually(
    () => {
      const last = audit.writes({ since, subresource: undefined }).findLast(({ code }) => code < 300);
      return last !== undefined && Date.now() - last.time >= quietMs;
    },
    { timeout: 10_000, interval: 50 },
  ).catch(() => {});
}

/** The cluster's objects once they are as rendered, or else when patience runs out. */
async function converged({ admin }: ControlPlane, runs: Run[], rendered: Manifest[]): Promise<Manifest[]> {
  const list = async () => (await Promise.all(KINDS.map(([apiVersion, kind]) => admin.list(apiVersion, kind)))).flat();
  const check = async () => {
    const live = await list();
    expect(runs.flatMap((run) => run.differences(rendered, live))).toEqual([]);
    return live;
  };
  return eventually(check, { timeout: 90_000, interval: 2_000 }).catch(list);
}

function requireNoReport(runs: Run[], rendered: Manifest[], live: Manifest[], when: string): void {
  const reports = runs.map((run) => run.report(rendered, live)).join('');
  if (reports) expect.fail(`${when}:\n${reports}`);
}

test.for(batches())(
  'seeds $first to $last end as nco render says, and nothing that stayed wanted is deleted',
  { timeout: 600_000 },
  async ({ first, last }) => {
    const plane = await startControlPlane({ controllers: ['namespace'] });
    onTestFinished(() => plane.stop());
    const { admin, audit } = plane;
    const faulty = await FaultProxy.start(plane);
    onTestFinished(() => faulty.close());
    faulty.inject(/./, { code: 500 }, { after: 4, every: 11 });
    faulty.inject(/./, 'lose answer', { after: 8, every: 13 });
    const runs = Array.from({ length: last - first + 1 }, (_, index) => new Run(first + index, admin));
    const rendered = render(runs.flatMap((run) => run.inputs));

    const starts: number[] = [];
    for (let life = 0; life <= KILLS; life++) {
      await Promise.all(runs.map((run) => run.play(life, 'down')));
      const since = audit.mark();
      starts.push(Date.now());
      const operator = await startOperator(plane, FAULTY_LIVES.includes(life) ? { server: faulty.server } : {});
      // By turns, changes meet an operator that is still catching up and one that is at rest.
      if (life % 3 === 2) await lull(plane, since, 500);
      await Promise.all(runs.map((run) => run.play(life, 'up')));
      await lull(plane, since, life % 2 === 0 ? 500 : 0);
      expect(operator.running, operator.output).toBe(true);
      if (life < KILLS) await operator.kill();
    }

    const live = await converged(plane, runs, rendered);
    const deletions = audit.writes({ verb: 'delete' }).filter(({ code }) => code < 300);
    for (const life of starts.keys()) {
      const ofLife = deletions.filter(({ time }) => starts.findLastIndex((start) => start <= time) === life);
      for (const run of runs) run.judgeDeletions(life, ofLife);
    }
    requireNoReport(runs, rendered, live, 'At the end of the steps');

    await Promise.all(runs.map((run) => run.deleteConfigs()));
    requireNoReport(runs, [], await converged(plane, runs, []), 'After deleting every config at once');
  },
);

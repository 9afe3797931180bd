import { Random } from '../runtime/random.ts';
import * as faults from '../schedules/faults.ts';
import { gap, randomSpell, someRequest } from '../schedules/random-schedule.ts';
import type { Scenario } from '../schedules/scenario.ts';
import { act, backUp, strike, trap } from '../schedules/steps.ts';
import type { Schedule, Step } from '../simulation.ts';
import { type Action, addSource, put, remove, toggleLabel, toggleSuspend } from '../world/actions.ts';
import { SERVE_POLICIES } from '../world/admission.ts';
import { pause } from '../world/interventions.ts';
import { RolloutJudge } from './judge.ts';
import {
  accessOf,
  applyEdit,
  type Edit,
  LOSE_REVISIONS,
  noteOf,
  patchedOf,
  promote,
  type RolloutPlan,
  revert,
  SHARED,
  type WavePlan,
} from './world.ts';

const SOURCES = ['g1', 'g2', 'g3', 'g4'];
const wave = (name: string): WavePlan => ({ name, labelSelector: { matchLabels: { [name]: 'yes' } } });
const DOWN = strike(0, faults.kill(3000));

function scenario(
  plan: RolloutPlan,
  first: Edit,
  labels: readonly (readonly string[])[],
  steps: readonly Step[],
): Scenario {
  return {
    given: [
      SERVE_POLICIES,
      ...SOURCES.flatMap((name, i) => [addSource(`Group/${name}`, ...(labels[i] ?? [])), put(patchedOf(name), 'pink')]),
      applyEdit(plan, first),
    ],
    steps,
    judge: (simulation, fail) => new RolloutJudge(simulation, plan, SOURCES, fail),
  };
}

const PLAN: RolloutPlan = {
  key: 'GroupConfig/waves',
  waves: [
    { ...wave('dev'), soakSeconds: 6 },
    { ...wave('prod'), manual: true },
  ],
  maxFailures: 0,
};
const PLAN_OF_OBJECTS: RolloutPlan = { ...PLAN, key: 'ObjectConfig/waves' };
const FIRST: Edit = { number: 1, selects: 'a', access: true, shared: true, patch: true };
const SECOND: Edit = { number: 2, selects: 'a', shared: true };
const scripted = (...steps: Step[]): Scenario =>
  scenario(PLAN, FIRST, [['a', 'dev', 'broken'], ['a', 'dev'], ['a', 'prod'], ['a']], steps);

export const ROLLOUT_SCENARIOS: Readonly<Record<string, Scenario>> = {
  'waves-promoted': scripted(act(0, applyEdit(PLAN, SECOND)), act(12_000, promote(PLAN))),
  'waves-halted': scripted(
    act(0, applyEdit({ ...PLAN, waves: [wave('dev')] }, { ...SECOND, fails: 'when broken' })),
    act(3000, toggleLabel('Group/g1', 'dev')),
    DOWN,
    act(0, put(noteOf('g3'), 'pink')),
  ),
  'waves-unhealthy': scripted(act(0, applyEdit(PLAN, { ...SECOND, unhealthy: true })), act(15_000, revert(PLAN))),
  'waves-overlap': scripted(
    act(0, applyEdit(PLAN, SECOND)),
    act(3000, applyEdit({ ...PLAN, waves: [{ ...wave('prod'), manual: true }] }, { number: 3, selects: 'dev' })),
    DOWN,
  ),
  'waves-mended': scripted(
    act(0, applyEdit({ ...PLAN, waves: [] }, { number: 2, selects: 'a', fails: 'always' })),
    act(
      3000,
      applyEdit({ ...PLAN, waves: [wave('prod'), { ...wave('dev'), manual: true }] }, { ...SECOND, number: 3 }),
    ),
  ),
  'waves-lost': scripted(act(0, applyEdit(PLAN, SECOND)), strike(12_000, faults.kill(3000)), act(1000, LOSE_REVISIONS)),
  'waves-lost-and-shared-object-deleted': scripted(
    act(0, applyEdit(PLAN, SECOND)),
    strike(12_000, faults.kill(3000)),
    act(1000, LOSE_REVISIONS),
    act(15_000, remove(SHARED)),
  ),
  'waves-lost-and-source-made-anew': scenario(
    PLAN_OF_OBJECTS,
    FIRST,
    [['a', 'prod']],
    [
      DOWN,
      ...[LOSE_REVISIONS, applyEdit(PLAN_OF_OBJECTS, SECOND), remove('Group/g1')].map((action) => act(0, action)),
      act(20_000, addSource('Group/g1', 'a', 'prod')),
    ],
  ),
  'waves-lost-and-reverted': scripted(
    DOWN,
    ...[LOSE_REVISIONS, applyEdit(PLAN, SECOND), toggleSuspend(PLAN.key)].map((action) => act(0, action)),
    act(8000, unsuspend(PLAN)),
    act(0, applyEdit(PLAN, FIRST)),
  ),
};

/** A config with waves, its edits, what tenants do meanwhile and what goes wrong all follow from the seed. */
export function randomRollout(seed: number): Schedule {
  const random = new Random(seed).fork();
  const key = random.pick(['GroupConfig/waves', 'GroupConfig/waves', 'ObjectConfig/waves'] as const);
  const plan: RolloutPlan = { key, waves: randomWaves(random), maxFailures: random.pick([0, 0, 1]) };
  let edits = 1;
  const nextEdit = (): Action =>
    applyEdit(random.chance(0.15) ? { ...plan, waves: randomWaves(random) } : plan, randomEdit(random, ++edits));
  const rounds = Array.from({ length: random.between(6, 18) }, () =>
    random.chance(0.35) ? randomFault(random) : randomAction(random, plan, nextEdit),
  );
  const first: Edit = { ...randomEdit(random, 1), fails: undefined, unhealthy: undefined };
  const labels = SOURCES.map(() => randomLabels(random));
  return {
    ...scenario(plan, first, labels, [backUp(4000), ...rounds.flat()]),
    seed,
    deployment: {
      elected: random.chance(0.25),
      defaults: {},
      concurrency: random.pick([1, 4, 16]),
      syncPeriodMs: 36_000_000,
    },
  };
}

function randomLabels(random: Random): string[] {
  const chances = { a: 0.9, b: 0.6, dev: 0.4, prod: 0.5, broken: 0.25 };
  return Object.entries(chances).flatMap(([label, chance]) => (random.chance(chance) ? label : []));
}

function randomWaves(random: Random): WavePlan[] {
  return [{ name: 'canary', maxSources: 1 }, wave('dev'), wave('prod')]
    .filter(() => random.chance(0.8))
    .map((each) => ({
      ...each,
      soakSeconds: random.pick([0, 0, 6]),
      manual: random.chance(each.name === 'prod' ? 0.7 : 0.15),
    }));
}

function randomEdit(random: Random, number: number): Edit {
  return {
    number,
    selects: random.pick(['a', 'a', 'a', 'b']),
    access: random.chance(0.5),
    shared: random.chance(0.5),
    patch: random.chance(0.4),
    protect: random.chance(0.15),
    fails: random.weighted<Edit['fails']>([
      [6, undefined],
      [3, 'when broken'],
      [1, 'always'],
    ]),
    unhealthy: random.chance(0.1),
  };
}

function randomAction(random: Random, plan: RolloutPlan, nextEdit: () => Action): Step[] {
  const name = random.pick(SOURCES);
  const group = `Group/${name}`;
  const now = (action: Action): Step => act(gap(random), action);
  return random.weighted<() => Step[]>([
    [6, () => [now(nextEdit())]],
    [1, () => [now(revert(plan))]],
    [3, () => [act(random.pick([3000, 15_000]), promote(plan))]],
    [5, () => [now(toggleLabel(group, random.pick(['a', 'b', 'dev', 'dev', 'prod', 'broken'])))]],
    [2, () => [now(remove(group)), now(addSource(group, ...randomLabels(random)))]],
    [3, () => [now(remove(random.pick([noteOf(name), accessOf(name), SHARED])))]],
    [1, () => [now(pause(plan.key, group, random.pick([5, 15])))]],
    [1, () => [now(toggleSuspend(plan.key)), act(gap(random), unsuspend(plan))]],
  ])();
}

function unsuspend({ key }: RolloutPlan): Action {
  return { label: `unsuspend ${key}`, run: (cluster) => cluster.edit(key, ({ spec }) => delete spec?.suspend) };
}

function randomFault(random: Random): Step[] {
  const plural = random.pick(['groups', 'configs', 'configmaps', 'secrets', 'secrets', 'rolebindings']);
  const onProcess = random.pick(Object.values({ ...faults.PROCESS_FAULTS, ...faults.LEADER_FAULTS }));
  const fault = random.pick([onProcess, random.pick(Object.values(faults.REQUEST_FAULTS))]);
  const afterMs = gap(random);
  return random.weighted<Step[]>([
    [5, [trap(afterMs, someRequest(random), fault)]],
    [4, [trap(afterMs, ({ request }) => request.path.includes('nco-rollout-'), fault)]],
    [3, [strike(afterMs, randomSpell(random, plural))]],
    [
      4,
      [
        strike(
          afterMs,
          faults.troubleWatches(random.pick(['late', 'silent', 'expired'] as const), new RegExp(`${plural}$`)),
        ),
      ],
    ],
    [3, [strike(afterMs, faults.kill(random.between(1000, 25_000)))]],
    [1, [strike(afterMs, faults.kill(4000)), act(2000, LOSE_REVISIONS)]],
    [1, [strike(afterMs, faults.restore(random.chance(0.5)))]],
    [1, [backUp(afterMs)]],
  ]);
}

// The process that makes the runs. It is bundled with the operator, and prints each run's name and then its result, as lines of JSON.

import type { Job, Result } from './job.ts';
import { randomRollout } from './rollout/schedules.ts';
import { randomSchedule } from './schedules/random-schedule.ts';
import { STORIES } from './schedules/stories.ts';
import { SCENARIOS, sweepOf, sweptSchedule } from './schedules/sweep.ts';
import { type Schedule, Simulation } from './simulation.ts';

const SEEDS_PER_ROLLOUT = 10;

const { job, part, parts }: { job: Job; part: number; parts: number } = JSON.parse(process.argv[2] ?? '');

async function* namesOf({ names = [], scenarios, seeds = { from: 0, count: 0 }, sweep }: Job): AsyncGenerator<string> {
  yield* names;
  if (scenarios) yield* Object.keys(SCENARIOS);
  for (let seed = seeds.from; seed < seeds.from + seeds.count; seed++) {
    yield String(seed);
    if (seed % SEEDS_PER_ROLLOUT === 0) yield `waves-${seed / SEEDS_PER_ROLLOUT}`;
  }
  if (!sweep) return;
  for (const scenario of sweep.scenario ? [sweep.scenario] : Object.keys(STORIES))
    yield* (await sweepOf(scenario)).filter((_, index) => index % sweep.every === 0);
}

function scheduleNamed(name: string): Schedule {
  const [, isRollout, seed] = /^(waves-)?(\d+)$/.exec(name) ?? [];
  if (seed === undefined) return sweptSchedule(name);
  return isRollout ? randomRollout(Number(seed)) : randomSchedule(Number(seed));
}

/** Leaves out each action and step in turn, and keeps the smaller schedule if it fails for the same reason. */
async function shrunk(make: () => Schedule): Promise<Schedule> {
  const dropped = new Set<number>();
  const remaining = (): Schedule => {
    const { given, steps, ...rest } = make();
    return {
      ...rest,
      given: given.filter((_, index) => !dropped.has(index)),
      steps: steps.map((step, index) => (dropped.has(given.length + index) ? { ...step, run: () => {} } : step)),
    };
  };
  const reason = async (): Promise<string | undefined> =>
    (await new Simulation(remaining(), false).run()).failure?.split(';')[0];
  const original = await reason();
  const size = make().given.length + make().steps.length;
  for (let turn = 2 * size - 1; original && turn >= 0; turn--) {
    if (dropped.has(turn % size)) continue;
    dropped.add(turn % size);
    if ((await reason()) !== original) dropped.delete(turn % size);
  }
  return remaining();
}

// Each refusal of a request makes two errors. A replay shows where a crash happened.
if (!job.trace) Error.stackTraceLimit = 0;

let position = 0;
for await (const name of namesOf(job)) {
  if (position++ % parts !== part) continue;
  console.log(JSON.stringify(name));
  const make = (): Schedule => scheduleNamed(name);
  const outcome = await new Simulation(job.shrink ? await shrunk(make) : make(), job.trace ?? false).run();
  const result: Result = { name, ...outcome };
  console.log(JSON.stringify(result));
  if (result.failure && job.stopAtFailure) break;
}

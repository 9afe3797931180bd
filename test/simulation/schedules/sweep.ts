import { ROLLOUT_SCENARIOS } from '../rollout/schedules.ts';
import { isWrite } from '../runtime/call.ts';
import type { Interceptor } from '../runtime/network.ts';
import { type Schedule, Simulation, type Step } from '../simulation.ts';
import { FAULTS, LEADER_FAULTS, REQUEST_FAULTS } from './faults.ts';
import { FEATURE_HAZARDS } from './feature-hazards.ts';
import { HALFWAY_HAZARDS } from './halfway-hazards.ts';
import { HAZARDS } from './hazards.ts';
import { LAG_HAZARDS } from './lag-hazards.ts';
import { ORDER_HAZARDS } from './order.ts';
import { PROMISE_HAZARDS } from './promise-hazards.ts';
import { RESTORE_HAZARDS } from './restore-hazards.ts';
import { SHARING_HAZARDS } from './sharing-hazards.ts';
import { backUp, strike } from './steps.ts';
import { STORIES } from './stories.ts';

export const SCENARIOS: typeof STORIES = {
  ...STORIES,
  ...HAZARDS,
  ...FEATURE_HAZARDS,
  ...LAG_HAZARDS,
  ...SHARING_HAZARDS,
  ...HALFWAY_HAZARDS,
  ...ORDER_HAZARDS,
  ...PROMISE_HAZARDS,
  ...RESTORE_HAZARDS,
  ...ROLLOUT_SCENARIOS,
};

/** Time for the operator to put the given world in place. */
const OPENING_MS = 8000;
/** Beyond this, a scenario's requests only repeat themselves. */
const MAX_REQUESTS = 80;

/** `SCENARIO`, or `SCENARIO/REQUEST/FAULT`. Request 0 is the moment before the scenario's first step. */
export function sweptSchedule(name: string): Schedule {
  const [scenario = '', request, faultName] = name.split('/');
  if (faultName === undefined) return scheduleOf(scenario, []);
  const fault = FAULTS[faultName];
  if (!fault) throw new Error(`there is no fault "${faultName}"; there are ${Object.keys(FAULTS).join(', ')}`);
  const atRequest = onEachRequest((simulation, number) =>
    number === Number(request) ? (call) => fault(simulation, call) : undefined,
  );
  return scheduleOf(scenario, [request === '0' ? strike(0, fault) : atRequest], faultName in LEADER_FAULTS);
}

/** The scenario with each fault at each request up to its last write. */
export async function sweepOf(scenario: string): Promise<string[]> {
  let lastWrite = 0;
  const count = onEachRequest((_, number) => (call) => {
    if (isWrite(call)) lastWrite = number;
    return undefined;
  });
  await new Simulation(scheduleOf(scenario, [count]), false).run();
  const requests = Array.from({ length: Math.min(lastWrite, MAX_REQUESTS) + 1 }, (_, number) => number);
  const faultsAt = (request: number): string[] =>
    Object.keys(FAULTS).filter((name) => request > 0 || !(name in REQUEST_FAULTS));
  return requests.flatMap((request) => faultsAt(request).map((fault) => `${scenario}/${request}/${fault}`));
}

function onEachRequest(interceptorFor: (simulation: Simulation, number: number) => Interceptor | undefined): Step {
  return {
    afterMs: 0,
    run: (simulation): void => {
      let number = 0;
      simulation.network.interceptors.add((call) =>
        call.resource === 'leases' ? undefined : interceptorFor(simulation, ++number)?.(call),
      );
    },
  };
}

function scheduleOf(name: string, first: readonly Step[], elected = false): Schedule {
  const scenario = SCENARIOS[name];
  if (!scenario) throw new Error(`there is no scenario "${name}"; there are ${Object.keys(SCENARIOS).join(', ')}`);
  const { given, steps, defaults = {}, syncPeriodMs = 36_000_000, judge } = scenario;
  return {
    seed: 1,
    deployment: { elected, defaults, concurrency: 8, syncPeriodMs },
    given,
    judge,
    steps: [backUp(OPENING_MS), ...first, ...steps],
  };
}

import type { Call } from '../runtime/call.ts';
import type { Interceptor } from '../runtime/network.ts';
import type { Step } from '../simulation.ts';
import type { Action } from '../world/actions.ts';
import { backToFormat1, type Fault, kill } from './faults.ts';

/** How long a trap waits for its request. */
const TRAP_MS = 30_000;

export function act(afterMs: number, action: Action): Step {
  return { afterMs, run: (simulation) => simulation.act(action) };
}

export function strike(afterMs: number, fault: Fault): Step {
  return { afterMs, run: (simulation) => void fault(simulation) };
}

export function backUp(afterMs: number): Step {
  return {
    afterMs,
    run: (simulation): void => {
      simulation.trace.add('user', () => 'back up etcd');
      simulation.restore = simulation.backUp();
    },
  };
}

/** The fault strikes the next request that matches, and a person may act at that very moment. */
export function trap(afterMs: number, matches: (call: Call) => boolean, fault?: Fault, action?: Action): Step {
  return {
    afterMs,
    run: (simulation): void => {
      const spring: Interceptor = (call) => {
        if (call.resource === 'leases' || !matches(call)) return undefined;
        simulation.network.interceptors.delete(spring);
        const treatment = fault?.(simulation, call);
        if (action) simulation.act(action);
        return treatment;
      };
      simulation.network.intercept(spring, TRAP_MS);
    },
  };
}

/** The operator is stopped, and starts a moment later on what the release before format 2 stored. */
export function upgrade(afterMs: number): Step[] {
  return [strike(afterMs, kill(3000)), strike(1000, backToFormat1)];
}

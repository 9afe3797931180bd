import { addSource, put, remove, TENANT_EDITS, toggleSuspend } from '../world/actions.ts';
import { troubleWatches } from './faults.ts';
import { calls, config, G1, NOTE, type Scenario, SPACE, TEAMS } from './scenario.ts';
import { act, strike, trap } from './steps.ts';

const G1_SPACE = 'Namespace/g1-space';

/** Hazards of acting on what was true when it was last seen. */
export const LAG_HAZARDS: Readonly<Record<string, Scenario>> = {
  'recreate-while-suspended-unheard': {
    given: [
      addSource('Group/g2', 'a'),
      put('RoleBinding/platform/of-g1', 'pink'),
      config(TEAMS, [{ ...NOTE, kind: 'RoleBinding', seeded: false }]),
    ],
    steps: [strike(0, troubleWatches('silent', /configs/)), act(0, toggleSuspend(TEAMS)), act(6000, G1)],
  },
  'unlabelled-namespace-goes': {
    given: [G1, config(TEAMS, [SPACE])],
    steps: [trap(0, calls(/get namespaces/), undefined, remove(G1_SPACE)), act(0, TENANT_EDITS.unlabel(G1_SPACE))],
  },
};

import { remove, TENANT_EDITS } from '../world/actions.ts';
import { calls, config, G1, type Scenario, SPACE, TEAMS } from './scenario.ts';
import { act, trap } from './steps.ts';

const G1_SPACE = 'Namespace/g1-space';

/** Hazards of acting on what was true when it was last seen. */
export const LAG_HAZARDS: Readonly<Record<string, Scenario>> = {
  'unlabelled-namespace-goes': {
    given: [G1, config(TEAMS, [SPACE])],
    steps: [trap(0, calls(/get namespaces/), undefined, remove(G1_SPACE)), act(0, TENANT_EDITS.unlabel(G1_SPACE))],
  },
};

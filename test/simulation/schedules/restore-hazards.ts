import { addTemplate, type TemplatePlan } from '../world/actions.ts';
import { kill, restore, troubleWatches } from './faults.ts';
import { calls, config, failing, G1, type Scenario, SPACE, TEAMS } from './scenario.ts';
import { act, backUp, strike, trap } from './steps.ts';

const GRANT: TemplatePlan = { kind: 'RoleBinding', namespace: 'platform', name: 'of-*', value: 'blue' };

/** Hazards of a cluster that goes back to an earlier state, or that an earlier release left. */
export const RESTORE_HAZARDS: Readonly<Record<string, Scenario>> = {
  'restore-of-config-heard-late': {
    given: [G1, config(TEAMS, [SPACE])],
    steps: [
      backUp(0),
      act(0, addTemplate(TEAMS, GRANT)),
      strike(3000, troubleWatches('silent', /configs/)),
      strike(0, restore(true)),
      failing(/patch groupconfigs/, 28_000),
      trap(0, calls(/delete rolebindings/), kill(2000, { swallow: true })),
    ],
  },
};

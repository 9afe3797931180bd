import { addSource, put, remove, TENANT_EDITS, together, toggleSuspend } from '../world/actions.ts';
import { kill, troubleWatches } from './faults.ts';
import { calls, config, failing, G1, NOTE, type Scenario, SHARED, SPACE, TEAMS } from './scenario.ts';
import { act, strike, trap } from './steps.ts';

const CHAINED = 'NamespaceConfig/chained';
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
  'sharers-of-two-kinds-go': {
    given: [G1, addSource('User/u1', 'a'), config(TEAMS, [SHARED]), config('UserConfig/people', [SHARED])],
    steps: [failing(/patch configmaps/, 2000), act(0, together(remove('Group/g1'), remove('User/u1')))],
  },
  'unlabelled-namespace-goes': {
    given: [G1, config(TEAMS, [SPACE])],
    steps: [trap(0, calls(/get namespaces/), undefined, remove(G1_SPACE)), act(0, TENANT_EDITS.unlabel(G1_SPACE))],
  },
  'config-goes-while-its-namespace-is-in-doubt': {
    given: [G1, config(TEAMS, [SPACE]), config(CHAINED, [{ ...NOTE, namespace: '*', name: 'note' }], 'made')],
    steps: [strike(0, kill(2000)), failing(/list groups/, 20_000), act(0, remove(CHAINED))],
  },
};

import {
  addSource,
  addTemplate,
  editTemplate,
  put,
  remove,
  TENANT_EDITS,
  together,
  toggleSuspend,
} from '../world/actions.ts';
import { pause } from '../world/interventions.ts';
import { moveIn } from '../world/tenants.ts';
import { kill, loseCrd, REQUEST_FAULTS, spell, troubleWatches } from './faults.ts';
import {
  calls,
  config,
  failing,
  G1,
  G1_NOTE,
  NOTE,
  type Scenario,
  SHARED,
  SPACE,
  slow,
  TEAMS,
  VISITORS,
} from './scenario.ts';
import { act, strike, trap } from './steps.ts';

const CHAINED = 'NamespaceConfig/chained';
const G1_SPACE = 'Namespace/g1-space';
const G1_COPY = 'Secret/g1-space/copy';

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
  'namespace-goes-while-a-source-may-return': {
    given: [
      G1,
      config(TEAMS, [{ ...SPACE, deletionPolicy: 'Delete' }]),
      config(VISITORS, [{ kind: 'RoleBinding', namespace: '*-space', name: 'grant', value: 'blue' }]),
    ],
    steps: [strike(0, loseCrd('Group', false)), act(25_000, remove(TEAMS))],
  },
  'release-unanswered-and-heard-late': {
    given: [G1, put(G1_NOTE, 'blue'), config(TEAMS, [NOTE], 'a', { delaySeconds: 4 })],
    steps: [
      strike(0, troubleWatches('late', /configmaps/)),
      strike(0, spell('no answer to a patch', calls(/patch configmaps/), { lose: 'reset' }, 7000)),
      act(0, remove('Group/g1')),
      act(6000, editTemplate(TEAMS, 0, { deletionPolicy: 'Delete' })),
    ],
  },
  'taken-namespace-cannot-be-listed': {
    given: [
      put(G1_SPACE, 'blue'),
      config(TEAMS, [
        { ...SPACE, adopt: false },
        { ...NOTE, namespace: '*-space' },
      ]),
    ],
    steps: [strike(0, kill(2000)), failing(/list namespaces/, 10_000), act(0, G1)],
  },
  'recreate-for-a-source-gone-unheard': {
    given: [G1, put(G1_NOTE, 'blue'), config(TEAMS, [NOTE])],
    steps: [
      act(0, TENANT_EDITS.freeze(G1_NOTE)),
      strike(2000, troubleWatches('silent', /groups/)),
      act(0, remove('Group/g1')),
      act(0, editTemplate(TEAMS, 0, { value: 'pink' })),
    ],
  },
  'unlabelled-copy-held-as-its-namespace-goes': {
    given: [
      G1,
      config(TEAMS, [SPACE, { kind: 'Secret', namespace: '*-space', name: 'copy', value: 'blue', copied: true }]),
    ],
    steps: [
      act(0, pause(TEAMS, 'Group/g1', 5)),
      act(1000, together(TENANT_EDITS.hold(G1_COPY), TENANT_EDITS.unlabel(G1_COPY))),
      act(1000, together(remove('Group/g1'), remove(G1_SPACE))),
    ],
  },
  'tenant-moves-in-during-a-slow-look': {
    given: [G1, config(TEAMS, [SPACE])],
    steps: [
      trap(0, calls(/list rolebindings/), REQUEST_FAULTS['slow-answer']),
      act(0, remove('Group/g1')),
      act(1500, moveIn('ConfigMap', 'g1-space')),
      slow(/list persistentvolumeclaims/, 6000, 8000),
    ],
  },
  'once-made-while-its-namespace-is-deleted': {
    given: [G1, config(TEAMS, [SPACE])],
    steps: [
      trap(0, calls(/delete namespaces/), REQUEST_FAULTS['slow-request']),
      act(0, remove('Group/g1')),
      act(3000, together(G1, addTemplate(TEAMS, { ...NOTE, namespace: '*-space', seeded: false, mode: 'Once' }))),
    ],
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

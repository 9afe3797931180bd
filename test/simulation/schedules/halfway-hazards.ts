import {
  addSource,
  put,
  reapply,
  remove,
  removeByForce,
  reselect,
  sourceOf,
  TENANT_EDITS,
  type TemplatePlan,
  together,
  toggleInvalid,
  toggleLabel,
} from '../world/actions.ts';
import { pause } from '../world/interventions.ts';
import { ORIGINAL } from '../world/shapes.ts';
import { kill, loseCrd, REQUEST_FAULTS, troubleWatches } from './faults.ts';
import {
  calls,
  config,
  failing,
  G1,
  G1_NOTE,
  NOTE,
  OVERRIDE,
  REMARK,
  ROBOTS,
  robots,
  S1,
  type Scenario,
  SHARED,
  SPACE,
  TEAMS,
  VISITORS,
} from './scenario.ts';
import { act, strike, trap } from './steps.ts';

const GRANT: TemplatePlan = { ...NOTE, kind: 'RoleBinding', seeded: false };
const SEEDING = config(TEAMS, [{ ...GRANT, mode: 'Once', deletionPolicy: 'Orphan' }]);
const SELF = 'NamespaceConfig/self';
const LIMIT = { delaySeconds: 4, maxPending: 1 };
const G1_SPACE = 'Namespace/g1-space';

/** Hazards of a change that meets another one halfway, such as a delete that a finalizer holds. */
export const HALFWAY_HAZARDS: Readonly<Record<string, Scenario>> = {
  'once-is-back-while-its-prune-is-held': {
    given: [G1, config(TEAMS, [{ ...NOTE, seeded: false, mode: 'Once' }], 'a', { delaySeconds: 4 })],
    steps: [
      act(0, TENANT_EDITS.hold(G1_NOTE)),
      act(0, toggleLabel('Group/g1', 'a')),
      act(9000, toggleLabel('Group/g1', 'a')),
    ],
  },
  'config-goes-while-foreign-object-is-recreated': {
    given: [put(G1_NOTE, 'pink'), TENANT_EDITS.freeze(G1_NOTE), config(TEAMS, [NOTE])],
    steps: [trap(0, calls(/delete configmaps/), REQUEST_FAULTS['slow-answer'], remove(TEAMS)), act(0, G1)],
  },
  'source-goes-while-foreign-object-is-held': {
    given: [put(G1_NOTE, 'pink'), TENANT_EDITS.freeze(G1_NOTE), TENANT_EDITS.hold(G1_NOTE), config(TEAMS, [NOTE])],
    steps: [act(0, G1), act(5000, remove('Group/g1'))],
  },
  'limit-of-a-config-that-is-made-again': {
    given: [
      G1,
      config(VISITORS, [{ ...SHARED, name: 'other' }], 'b'),
      addSource('Group/g2', 'b'),
      config(
        TEAMS,
        [
          { ...NOTE, seeded: false },
          { ...NOTE, kind: 'RoleBinding', seeded: false },
        ],
        'a',
        LIMIT,
      ),
    ],
    steps: [act(0, remove('Group/g1')), act(8000, reapply(TEAMS))],
  },
  'patched-subject-in-terminating-namespace': {
    given: [
      G1,
      put(G1_SPACE, 'blue'),
      put('RoleBinding/g1-space/y', 'blue'),
      TENANT_EDITS.hold('RoleBinding/g1-space/y'),
      config(TEAMS, [{ kind: 'RoleBinding', namespace: '*-space', name: 'y', value: 'blue', slot: 'subject' }]),
    ],
    steps: [act(0, remove(G1_SPACE)), act(2000, remove('Group/g1'))],
  },
  'frozen-patch-has-a-dependency': {
    given: [
      G1,
      put(G1_NOTE, 'blue'),
      config(TEAMS, [
        { ...SPACE, order: { name: 'space', dependsOn: [] } },
        { ...REMARK, order: { name: 'remark', dependsOn: ['space'] } },
      ]),
    ],
    steps: [act(0, TENANT_EDITS.freeze(G1_NOTE)), act(2000, remove('Group/g1'))],
  },
  'unhealthy-once-dependency-is-unmarked': {
    given: [
      G1,
      config(TEAMS, [
        { ...NOTE, kind: 'PersistentVolumeClaim', seeded: false, mode: 'Once', order: { name: 'disk', dependsOn: [] } },
        { ...NOTE, order: { name: 'note', dependsOn: ['disk'] } },
      ]),
    ],
    steps: [strike(0, kill(3000)), act(1000, TENANT_EDITS.unlabel('PersistentVolumeClaim/platform/of-g1'))],
  },
  'kind-is-discovered-while-its-crd-goes': {
    given: [addSource('Group/g2'), TENANT_EDITS.hold('Group/g2'), addSource('User/u1', 'a')],
    steps: [
      strike(0, loseCrd('Group')),
      act(3000, config('UserConfig/people', [{ kind: 'Group', name: '*-team', value: 'pink' }])),
    ],
  },
  'killed-while-foreign-object-is-recreated': {
    given: [put(G1_NOTE, 'pink'), TENANT_EDITS.freeze(G1_NOTE), config(TEAMS, [NOTE])],
    steps: [trap(0, calls(/delete configmaps/), kill(3000), remove('Group/g1')), act(0, G1)],
  },
  'held-binding-is-wanted-again': {
    given: [G1, config(TEAMS, [{ ...NOTE, kind: 'RoleBinding', seeded: false }])],
    steps: [act(0, TENANT_EDITS.hold('RoleBinding/platform/of-g1')), act(0, remove('Group/g1')), act(3000, G1)],
  },
  'source-kind-changes-and-changes-back': {
    given: [G1, robots([SPACE], { ...sourceOf('Group'), crossNamespace: true })],
    steps: [
      strike(0, troubleWatches('silent', /groups/)),
      failing(/list serviceaccounts/, 3000),
      act(0, together(toggleLabel('Group/g1', 'a'), reselect(ROBOTS, sourceOf('ServiceAccount')))),
      act(1000, reselect(ROBOTS, sourceOf('Group'))),
    ],
  },
  'sharer-fails-for-another-source': {
    given: [
      G1,
      addSource('Group/g2', 'a'),
      config(TEAMS, [GRANT]),
      config(VISITORS, [{ ...GRANT, json: true, fails: 'when broken' }]),
    ],
    steps: [act(0, toggleLabel('Group/g2', 'broken')), act(2000, remove('Group/g1'))],
  },
  'sharer-of-several-sources-fails': {
    given: [
      G1,
      addSource('Group/g2', 'b'),
      config(TEAMS, [{ ...GRANT, name: 'shared' }]),
      config(VISITORS, [{ ...GRANT, name: 'shared', json: true, fails: 'when broken' }], 'b'),
    ],
    steps: [act(0, toggleLabel('Group/g2', 'broken')), act(2000, remove('Group/g1'))],
  },
  'patch-agrees-with-the-loser-of-a-conflict': {
    given: [
      G1,
      put(G1_NOTE, 'blue'),
      config(VISITORS, [{ ...NOTE, seeded: false, value: 'gray' }]),
      config(TEAMS, [{ ...NOTE, seeded: false, lookup: 'unless' }]),
    ],
    steps: [act(0, config('GroupConfig/patches', [OVERRIDE]))],
  },
  'sharer-is-left-with-its-own-source': {
    given: [G1, config(TEAMS, [{ ...SPACE, label: 'a' }]), config(SELF, [{ kind: 'Namespace', name: '*' }])],
    steps: [strike(0, kill(3000)), act(0, together(remove(SELF), removeByForce(TEAMS)))],
  },
  'config-goes-while-foreign-object-is-held': {
    given: [put(G1_NOTE, 'pink'), TENANT_EDITS.freeze(G1_NOTE), TENANT_EDITS.hold(G1_NOTE), config(TEAMS, [NOTE])],
    steps: [act(0, G1), act(5000, remove(TEAMS))],
  },
  'audit-of-another-config-fails': {
    given: [
      G1,
      config(TEAMS, [SPACE]),
      config(
        SELF,
        [
          { ...NOTE, namespace: '*', optional: true, deletionPolicy: 'Orphan' },
          { ...NOTE, json: true, lookup: 'must', mode: 'Audit' },
        ],
        'made',
      ),
    ],
    steps: [act(0, remove(TEAMS))],
  },
  'new-sharer-cannot-look-up': {
    given: [G1, put(ORIGINAL, 'blue'), config(TEAMS, [{ ...SHARED, seeded: false, lookup: 'if' }])],
    steps: [
      strike(0, kill(3000)),
      act(0, together(remove('Group/g1'), addSource('Group/g2', 'a'))),
      failing(/get configmaps/, 12_000),
    ],
  },
  'paused-source-of-invalid-config': {
    given: [S1, robots([{ ...NOTE, seeded: false }])],
    steps: [
      act(0, pause(ROBOTS, 'ServiceAccount/platform/s1', 20)),
      act(1000, toggleInvalid(ROBOTS)),
      act(1000, remove(ROBOTS)),
    ],
  },
  'patch-overrides-its-own-dependency': {
    given: [
      G1,
      put(G1_NOTE, 'blue'),
      config(TEAMS, [
        { ...OVERRIDE, value: 'gray', order: { name: 'later', dependsOn: ['sooner'] } },
        { ...OVERRIDE, value: 'pink', order: { name: 'sooner', dependsOn: [], readyWhen: '{{ true }}' } },
      ]),
    ],
    steps: [],
  },
  'once-comes-back-during-a-rivals-recreate': {
    given: [G1, SEEDING, config(VISITORS, [{ ...GRANT, value: 'pink' }])],
    steps: [act(0, TENANT_EDITS.hold('RoleBinding/platform/of-g1')), act(0, remove(TEAMS)), act(3000, SEEDING)],
  },
  'holder-of-patched-field-goes-unseen': {
    given: [G1, config(TEAMS, [{ ...NOTE, seeded: false }]), config(VISITORS, [{ ...OVERRIDE, value: 'pink' }])],
    steps: [strike(0, kill(3000)), act(0, removeByForce(TEAMS)), failing(/watch groupconfigs/, 10_000)],
  },
  'source-of-once-is-replaced-unseen': {
    given: [G1, config(TEAMS, [{ ...NOTE, seeded: false, mode: 'Once' }])],
    steps: [strike(0, troubleWatches('silent', /groups/)), act(0, together(remove('Group/g1'), G1))],
  },
};

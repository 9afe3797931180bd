import {
  addSource,
  dropTemplate,
  editTemplate,
  put,
  remove,
  removeByForce,
  type TemplatePlan,
  together,
  toggleLabel,
} from '../world/actions.ts';
import { ORIGINAL } from '../world/shapes.ts';
import { moveIn } from '../world/tenants.ts';
import { kill, REQUEST_FAULTS, spell } from './faults.ts';
import { calls, config, G1, G1_NOTE, NOTE, REMARK, type Scenario, SHARED, SPACE, TEAMS, VISITORS } from './scenario.ts';
import { act, strike, trap } from './steps.ts';

const G1_GRANT = 'RoleBinding/platform/of-g1';
const SHARED_GRANT: TemplatePlan = { ...SHARED, kind: 'RoleBinding', seeded: false };
const GUESTS: TemplatePlan = { ...REMARK, kind: 'RoleBinding', slot: 'subject' };

/** Hazards of one object that several sources, templates or configs have a say in. */
export const SHARING_HAZARDS: Readonly<Record<string, Scenario>> = {
  'sharer-fails-for-another-template': {
    given: [G1, addSource('Group/g2', 'a', 'broken'), config(TEAMS, [{ ...NOTE, fails: 'when broken' }, SHARED_GRANT])],
    steps: [act(0, dropTemplate(TEAMS, 1))],
  },
  'sharer-outlasts-a-holder-with-delete': {
    given: [
      G1,
      put(G1_NOTE, 'blue'),
      config(TEAMS, [{ ...NOTE, deletionPolicy: 'Delete' }], 'a', { keepOnDelete: true }),
      config(VISITORS, [{ ...NOTE, json: true }]),
    ],
    steps: [strike(0, kill(2000)), act(0, together(removeByForce(TEAMS), remove('Group/g1')))],
  },
  'patch-dropped-beside-an-orphan': {
    given: [G1, put(G1_GRANT, 'blue'), config(TEAMS, [GUESTS, { ...REMARK, deletionPolicy: 'Orphan' }])],
    steps: [act(0, dropTemplate(TEAMS, 0)), act(3000, remove(TEAMS))],
  },
  'delete-taken-back-from-a-shared-object': {
    given: [G1, put(G1_NOTE, 'blue'), config(TEAMS, [{ ...NOTE, deletionPolicy: 'Delete' }]), config(VISITORS, [NOTE])],
    steps: [
      strike(0, kill(2000)),
      act(0, together(editTemplate(TEAMS, 0, { deletionPolicy: undefined }), remove('Group/g1'))),
    ],
  },
  'blocked-by-a-sharer-through-resyncs': {
    given: [
      G1,
      addSource('Group/g2', 'a'),
      config(TEAMS, [SPACE, { ...NOTE, namespace: '*-space', seeded: false }], 'a', { delaySeconds: 15 }),
      config(VISITORS, [SPACE, { ...NOTE, json: true }], 'a', { delaySeconds: 4, maxPending: 1 }),
    ],
    steps: [act(0, remove('Group/g1'))],
    syncPeriodMs: 25_000,
  },
  'neighbouring-patch-withdrawn-unanswered': {
    given: [G1, put(G1_GRANT, 'blue'), config(TEAMS, [GUESTS]), config(VISITORS, [GUESTS])],
    steps: [
      strike(
        0,
        spell('a slow answer to each read of a binding', calls(/get rolebindings/), { answerDelayMs: 6000 }, 9000),
      ),
      trap(0, calls(/patch rolebindings/), REQUEST_FAULTS['answer-lost']),
      act(0, remove('Group/g1')),
    ],
  },
  'sharer-has-an-orphan-of-its-own': {
    given: [
      G1,
      config(TEAMS, [{ ...NOTE, seeded: false }]),
      config(VISITORS, [
        { ...NOTE, seeded: false, fails: 'when broken' },
        { ...NOTE, name: 'kept', json: true, deletionPolicy: 'Orphan' },
      ]),
    ],
    steps: [strike(0, kill(2000)), act(0, together(removeByForce(TEAMS), remove('Group/g1')))],
  },
  'orphan-that-is-never-adopted': {
    given: [G1, config(TEAMS, [SPACE])],
    steps: [
      act(
        0,
        config(
          'NamespaceConfig/accounts',
          [{ kind: 'ServiceAccount', namespace: '*', name: 'default', adopt: false, deletionPolicy: 'Orphan' }],
          'made',
        ),
      ),
      act(3000, remove('Group/g1')),
    ],
  },
  'subject-lapses-beside-a-failing-patch': {
    given: [
      addSource('Group/g1', 'a', 'broken', 'extra'),
      put(G1_GRANT, 'blue'),
      config(TEAMS, [
        { ...GUESTS, optional: true },
        { ...GUESTS, fails: 'when broken' },
      ]),
    ],
    steps: [strike(0, kill(2000)), act(0, toggleLabel('Group/g1', 'extra'))],
  },
  'shared-access-expires-beside-a-failing-twin': {
    given: [
      G1,
      addSource('Group/g2', 'a', 'broken'),
      config(TEAMS, [
        { ...SHARED_GRANT, expires: 20 },
        { ...SHARED_GRANT, optional: true, fails: 'when broken' },
      ]),
    ],
    steps: [],
  },
  'copy-in-a-retained-namespace': {
    given: [
      G1,
      config(TEAMS, [SPACE]),
      config(
        'NamespaceConfig/copies',
        [{ kind: 'Secret', namespace: '*', name: 'copy', value: 'blue', copied: true }],
        'made',
      ),
    ],
    steps: [
      act(0, moveIn('PersistentVolumeClaim', 'g1-space')),
      act(3000, remove('Group/g1')),
      strike(7000, kill(2000)),
    ],
  },
  'orphaning-patch-fails-in-an-unwanted-namespace': {
    given: [
      G1,
      config(TEAMS, [SPACE]),
      config(
        'NamespaceConfig/remarks',
        [
          { ...REMARK, namespace: '*', lookup: 'must', deletionPolicy: 'Orphan' },
          { ...NOTE, namespace: '*', optional: true, deletionPolicy: 'Orphan' },
        ],
        'made',
      ),
    ],
    steps: [act(0, remove('Group/g1'))],
  },
  'new-config-meets-a-vanished-lookup': {
    given: [G1, put(ORIGINAL, 'blue'), config(TEAMS, [{ ...NOTE, lookup: 'must' }], 'a', { delaySeconds: 15 })],
    steps: [
      act(0, remove(ORIGINAL)),
      act(3000, config(VISITORS, [{ ...SHARED_GRANT, lookup: 'must' }], 'a', { delaySeconds: 15 })),
    ],
  },
  'next-source-cannot-look-up': {
    given: [G1, config(TEAMS, [{ ...SHARED, seeded: false, lookup: 'copy', json: true }], 'a', { delaySeconds: 4 })],
    steps: [
      act(0, remove('Group/g1')),
      strike(1000, spell('500 for each lookup', calls(/get configmaps/), { refuse: 500 }, 9000)),
      act(0, addSource('Group/g2', 'a')),
    ],
  },
};

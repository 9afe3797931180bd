import * as people from '../world/actions.ts';
import { approve, pause } from '../world/interventions.ts';
import { ORIGINAL } from '../world/shapes.ts';
import { moveIn } from '../world/tenants.ts';
import { ADMISSION_STORIES } from './admission-stories.ts';
import {
  ARCHIVE,
  config,
  G1,
  G1_NOTE,
  GROUPS,
  NOTE,
  OVERRIDE,
  REMARK,
  ROBOTS,
  robots,
  S1,
  type Scenario,
  SETTINGS,
  SHARED,
  SPACE,
  TEAMS,
  VISITORS,
} from './scenario.ts';
import { act, upgrade } from './steps.ts';

const { addSource, editTemplate, put, remove, together, toggleLabel, TENANT_EDITS } = people;

/** What people do, with no fault in it. The sweep adds each fault at each request. */
export const STORIES: Readonly<Record<string, Scenario>> = {
  'config-comes-and-goes': {
    given: [G1],
    steps: [act(0, config(TEAMS, [SPACE, SETTINGS])), act(6000, remove(TEAMS))],
  },
  'source-comes-back': { given: [G1, config(TEAMS, [SPACE])], steps: [act(0, remove('Group/g1')), act(1500, G1)] },
  'selector-moves': {
    given: [G1, config(TEAMS, [SPACE])],
    steps: [
      act(0, together(toggleLabel('Group/g1', 'b'), people.select(TEAMS, 'b'), toggleLabel('Group/g1', 'a'))),
      act(3000, together(toggleLabel('Group/g1', 'a'), people.select(TEAMS, 'a'), toggleLabel('Group/g1', 'b'))),
    ],
  },
  'source-kind-changes': {
    given: [S1, addSource('Group/s1', 'a'), G1, robots([SPACE], { crossNamespace: true })],
    steps: [
      act(0, people.reselect(ROBOTS, people.sourceOf('Group'))),
      act(3000, people.reselect(ROBOTS, people.sourceOf('ServiceAccount'))),
    ],
  },
  'namespace-selector-moves': {
    given: [
      S1,
      toggleLabel('Namespace/platform', 'old'),
      robots([NOTE], { namespaceSelector: { matchLabels: { old: 'yes' } } }),
    ],
    steps: [
      act(0, toggleLabel('Namespace/platform', 'new')),
      act(0, people.reselect(ROBOTS, { namespaceSelector: { matchLabels: { new: 'yes' } } })),
      act(3000, toggleLabel('Namespace/platform', 'new')),
    ],
  },
  'orphan-chained': {
    given: [G1, config(TEAMS, [SPACE]), config('NamespaceConfig/archives', [{ ...ARCHIVE, namespace: '*' }], 'made')],
    steps: [act(0, remove('Group/g1'))],
  },
  'orphan-released': {
    given: [G1, config(TEAMS, [SPACE, ARCHIVE])],
    steps: [act(0, people.dropTemplate(TEAMS, 1)), act(3000, remove('Group/g1'))],
  },
  'config-reapplied': {
    given: [G1, put('ConfigMap/platform/of-g2', 'pink', 'manager'), config(TEAMS, [NOTE])],
    steps: [act(0, people.reapply(TEAMS)), act(2000, addSource('Group/g2', 'a')), act(3000, remove('Group/g2'))],
  },
  recreate: {
    given: [G1, config(TEAMS, [NOTE])],
    steps: [
      act(0, together(TENANT_EDITS.personalise(G1_NOTE), TENANT_EDITS.freeze(G1_NOTE))),
      act(500, editTemplate(TEAMS, 0, { value: 'pink' })),
      act(2000, editTemplate(TEAMS, 0, { value: 'gray' })),
    ],
  },
  'lookup-vanishes': {
    given: [
      G1,
      put(ORIGINAL, 'blue'),
      config(TEAMS, [
        { ...NOTE, seeded: false, lookup: 'copy' },
        { ...NOTE, kind: 'Secret', lookup: 'if' },
      ]),
    ],
    steps: [act(0, remove(ORIGINAL)), act(3000, put(ORIGINAL, 'pink'))],
  },
  handover: {
    given: [G1, addSource('User/u1', 'b'), config(TEAMS, [SHARED]), config('UserConfig/people', [SHARED])],
    steps: [
      act(0, together(toggleLabel('User/u1', 'a'), remove('Group/g1'))),
      act(3000, together(G1, remove('UserConfig/people'))),
    ],
  },
  'sync-returns-nothing': {
    given: [...GROUPS.map((key) => addSource(key, 'a')), config(TEAMS, [NOTE])],
    defaults: { delaySeconds: 8, maxPending: 2 },
    steps: [act(0, together(...GROUPS.map(remove))), act(18_000, G1)],
  },
  'keep-on-delete': {
    given: [G1, config(TEAMS, [SPACE], 'a', { keepOnDelete: true })],
    steps: [act(0, remove(TEAMS)), act(7000, config('GroupConfig/heir', [SPACE])), act(4000, remove('Group/g1'))],
  },
  'cascade-orphan': { given: [G1, config(TEAMS, [SPACE, SETTINGS])], steps: [act(0, people.removeOrphaning(TEAMS))] },
  'patch-comes-and-goes': {
    given: [G1, put(G1_NOTE, 'pink')],
    steps: [
      act(0, config(TEAMS, [OVERRIDE, REMARK])),
      act(3000, people.PATCH_EDITS.overwrite(G1_NOTE)),
      act(3000, remove(TEAMS)),
    ],
  },
  'patch-handed-over': {
    given: [G1, put(G1_NOTE, 'pink'), config(TEAMS, [OVERRIDE])],
    steps: [
      act(0, config(VISITORS, [{ ...OVERRIDE, value: 'blue' }])),
      act(2000, people.dropTemplate(TEAMS, 0)),
      act(3000, remove('Group/g1')),
    ],
  },
  'patch-beside-exact': {
    given: [G1, config(TEAMS, [{ ...NOTE, mode: 'Exact' }])],
    steps: [act(0, config(VISITORS, [REMARK])), act(3000, remove(G1_NOTE)), act(3000, remove(VISITORS))],
  },
  'made-once': {
    given: [config(TEAMS, [{ ...NOTE, mode: 'Once', generated: true }])],
    steps: [act(0, G1), act(7000, remove(G1_NOTE)), act(3000, remove('Group/g1')), act(3000, G1)],
  },
  'name-is-taken': {
    given: [G1, put(G1_NOTE, 'pink')],
    steps: [act(0, config(TEAMS, [{ ...NOTE, adopt: false }])), act(3000, remove(G1_NOTE)), act(3000, remove(TEAMS))],
  },
  upgrade: {
    given: [
      G1,
      put(G1_NOTE, 'pink'),
      config(TEAMS, [SPACE, { ...SETTINGS, generated: true }, OVERRIDE, { ...SHARED, mode: 'Once' }]),
      config(VISITORS, [{ kind: 'RoleBinding', namespace: 'platform', name: 'of-*', value: 'blue' }]),
    ],
    steps: [
      ...upgrade(0),
      act(0, together(remove('ConfigMap/platform/shared'), remove(VISITORS))),
      act(8000, remove('Group/g1')),
    ],
  },
  offboarding: {
    given: [
      G1,
      config(TEAMS, [SPACE, SETTINGS, { kind: 'RoleBinding', namespace: '*-space', name: 'team', value: 'blue' }]),
    ],
    steps: [
      act(0, moveIn('PersistentVolumeClaim', 'g1-space')),
      act(6000, remove('Group/g1')),
      act(3000, G1),
      act(3000, remove(TEAMS)),
    ],
  },
  'grant-expires': { given: [G1, config(TEAMS, [{ ...NOTE, kind: 'RoleBinding', expires: 12 }])], steps: [] },
  paused: {
    given: [G1, config(TEAMS, [SPACE, NOTE])],
    steps: [act(0, pause(TEAMS, 'Group/g1', 12)), act(1000, put(G1_NOTE, 'pink')), act(1000, remove('Group/g1'))],
  },
  approved: {
    given: [...GROUPS.map((key) => addSource(key, 'a')), config(TEAMS, [NOTE])],
    defaults: { delaySeconds: 15, maxPending: 1 },
    steps: [act(0, together(...GROUPS.map(remove))), act(4000, approve(TEAMS, 1))],
  },
  ...ADMISSION_STORIES,
};

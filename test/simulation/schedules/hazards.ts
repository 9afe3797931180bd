import * as people from '../world/actions.ts';
import { DENIED } from '../world/objects.ts';
import { ORIGINAL } from '../world/shapes.ts';
import { kill, LEADER_FAULTS, loseCrd, narrowScope, REQUEST_FAULTS, restore, spell, troubleWatches } from './faults.ts';
import {
  ARCHIVE,
  calls,
  config,
  failing,
  G1,
  G1_NOTE,
  GROUPS,
  NOTE,
  type Scenario,
  SETTINGS,
  SHARED,
  SPACE,
  slow,
  TEAMS,
  VISITORS,
} from './scenario.ts';
import { act, backUp, strike, trap } from './steps.ts';

const { addSource, dropTemplate, editTemplate, put, remove, together, toggleLabel, TENANT_EDITS } = people;
const ARCHIVES = 'GroupConfig/archives';
const DELETE = calls(/^delete/);

/** Each sets up one way to lose something, which chance would seldom find. */
export const HAZARDS: Readonly<Record<string, Scenario>> = {
  'orphan-unlisted': {
    given: [G1, config(TEAMS, [SPACE]), config(ARCHIVES, [ARCHIVE])],
    steps: [strike(0, kill(2000)), act(500, remove('Group/g1')), failing(/list persistentvolumeclaims/, 22_000)],
  },
  'orphan-config-unlisted': {
    given: [G1, config(TEAMS, [SPACE]), config('NamespaceConfig/archives', [{ ...ARCHIVE, namespace: '*' }], 'made')],
    steps: [strike(0, kill(2000)), act(500, remove('Group/g1')), failing(/list namespaceconfigs/, 22_000)],
  },
  'orphan-abandoned': {
    given: [G1, config(TEAMS, [SPACE]), config(ARCHIVES, [ARCHIVE], 'a', { keepOnDelete: true })],
    steps: [act(0, remove(ARCHIVES)), strike(4000, kill(2000)), act(7000, remove('Group/g1'))],
  },
  'orphan-in-doubt': {
    given: [G1, config(TEAMS, [SPACE]), config(ARCHIVES, [ARCHIVE], 'b')],
    steps: [
      act(0, people.addTemplate(TEAMS, { ...ARCHIVE, namespace: 'platform' })),
      strike(3000, troubleWatches('silent', /claims/)),
      trap(0, calls(/(create|patch) persistentvolumeclaims/), REQUEST_FAULTS['answer-never']),
      act(0, toggleLabel('Group/g1', 'b')),
      act(8000, remove('Group/g1')),
    ],
  },
  'namespace-in-use': { given: [G1, config(TEAMS, [SPACE, SETTINGS])], steps: [act(0, dropTemplate(TEAMS, 0))] },
  'contents-out-of-scope': {
    given: [G1, config(TEAMS, [SPACE]), config(ARCHIVES, [ARCHIVE])],
    steps: [strike(0, narrowScope(['platform'])), act(0, remove('Group/g1'))],
  },
  'source-out-of-scope': {
    given: [addSource('Namespace/n1', 'a'), config('NamespaceConfig/notes', [NOTE])],
    steps: [strike(0, narrowScope(['platform']))],
  },
  'delete-throttled': {
    given: [G1, config(TEAMS, [SPACE])],
    steps: [trap(0, DELETE, REQUEST_FAULTS.throttled, G1), act(0, remove('Group/g1'))],
  },
  'replaced-by-a-stranger': {
    given: [G1, config(TEAMS, [NOTE])],
    steps: [trap(0, DELETE, undefined, together(remove(G1_NOTE), put(G1_NOTE, 'pink'))), act(0, remove('Group/g1'))],
  },
  'markers-copied': { given: [G1, config(TEAMS, [NOTE])], steps: [act(0, TENANT_EDITS.copy(G1_NOTE))] },
  'etcd-restored': {
    given: [G1, config(TEAMS, [SPACE])],
    steps: [
      backUp(0),
      act(0, toggleLabel('Group/g1', 'a')),
      strike(5000, troubleWatches('silent', /groups/)),
      strike(0, restore(true)),
    ],
  },
  'check-grows-old': {
    given: [G1, config(TEAMS, [SPACE, NOTE])],
    steps: [
      failing(/^delete/, 12_000),
      act(0, remove('Group/g1')),
      strike(1500, troubleWatches('silent', /groups/)),
      act(0, G1),
    ],
  },
  'restored-during-check': {
    given: [G1, config(TEAMS, [SPACE])],
    steps: [
      backUp(0),
      failing(/list groups$/, 7000),
      act(0, toggleLabel('Group/g1', 'a')),
      strike(1000, troubleWatches('silent', /./)),
      strike(0, restore(false)),
    ],
  },
  'restored-while-frozen': {
    given: [G1, config(TEAMS, [SPACE])],
    steps: [
      backUp(0),
      act(0, toggleLabel('Group/g1', 'a')),
      strike(4000, LEADER_FAULTS['leader-frozen']),
      strike(1000, restore(true)),
    ],
  },
  'answer-from-before-restore': {
    given: [G1, config(TEAMS, [SPACE], 'b')],
    steps: [
      backUp(0),
      act(0, together(...Array.from({ length: 20 }, () => toggleLabel('Namespace/default', 'busy')))),
      trap(0, calls(/patch groupconfigs/), REQUEST_FAULTS['slow-answer']),
      act(0, people.select(TEAMS, 'none')),
      strike(3000, restore(false)),
      act(10_000, people.select(TEAMS, 'a')),
    ],
  },
  'delete-answered-after-restore': {
    given: [G1, config(TEAMS, [{ ...NOTE, expires: 12 }])],
    steps: [
      backUp(0),
      trap(0, calls(/^delete configmaps/), REQUEST_FAULTS['slow-answer']),
      act(0, toggleLabel('Group/g1', 'a')),
      strike(3000, restore(true)),
    ],
  },
  'check-is-slow': {
    given: [G1, config(TEAMS, [SPACE])],
    steps: [
      trap(0, calls(/list groupconfigs/), REQUEST_FAULTS['slow-request']),
      act(0, remove('Group/g1')),
      strike(1500, troubleWatches('silent', /groups/)),
      act(0, G1),
    ],
  },
  'source-returns-during-check': {
    given: [G1, config(TEAMS, [SPACE])],
    steps: [slow(/(get|list) groups/, 3000, 2000), act(0, remove('Group/g1')), act(1500, G1)],
  },
  'config-heard-late': {
    given: [G1, config(TEAMS, [SPACE])],
    steps: [
      strike(0, troubleWatches('silent', /configs/)),
      act(0, together(toggleLabel('Group/g1', 'b'), people.select(TEAMS, 'b'), toggleLabel('Group/g1', 'a'))),
    ],
  },
  'source-heard-late': {
    given: [G1, config(TEAMS, [SPACE])],
    steps: [
      strike(0, troubleWatches('silent', /groups/)),
      act(0, together(toggleLabel('Group/g1', 'b'), people.select(TEAMS, 'b'))),
    ],
  },
  'lookup-heard-late': {
    given: [G1, config(TEAMS, [NOTE, { ...SHARED, lookup: 'unless' }])],
    steps: [
      strike(0, troubleWatches('silent', /configmaps/)),
      act(0, together(put(ORIGINAL, 'blue'), editTemplate(TEAMS, 0, { lookup: 'if' }))),
    ],
  },
  'identity-heard-late': {
    given: [addSource('User/u1', 'a'), config('UserConfig/people', [SPACE], 'a', { delaySeconds: 8 })],
    steps: [
      act(0, remove('Identity/u1')),
      strike(1000, troubleWatches('silent', /identities/)),
      act(0, people.logIn('u1')),
    ],
  },
  'heir-renders-slowly': {
    given: [G1, put(ORIGINAL, 'blue'), config(TEAMS, [SHARED])],
    steps: [
      slow(/get configmaps/, 4000, 10_000),
      act(0, together(config(VISITORS, [{ ...SHARED, lookup: 'if' }]), dropTemplate(TEAMS, 0))),
    ],
  },
  'sharer-breaks': {
    given: [G1, addSource('Group/g2', 'b'), config(TEAMS, [SHARED]), config(VISITORS, [SHARED], 'b')],
    steps: [act(0, people.toggleInvalid(VISITORS)), act(7000, remove('Group/g1'))],
  },
  'config-in-trouble': {
    given: [G1, config(TEAMS, [SPACE, { ...NOTE, fails: 'when broken' }])],
    steps: [
      act(0, toggleLabel('Group/g1', 'broken')),
      act(7000, people.toggleInvalid(TEAMS)),
      act(12_000, together(people.toggleSuspend(TEAMS), people.toggleInvalid(TEAMS), remove('Group/g1'))),
      act(7000, remove(TEAMS)),
    ],
  },
  'successor-fails': {
    given: [G1, config(TEAMS, [NOTE])],
    steps: [failing(/(create|patch) secrets/, 8000), act(0, editTemplate(TEAMS, 0, { kind: 'Secret' }))],
  },
  'turned-to-audit': {
    given: [G1, config(TEAMS, [NOTE])],
    steps: [act(0, editTemplate(TEAMS, 0, { mode: 'Audit' })), act(7000, remove('Group/g1'))],
  },
  'own-source': {
    given: [G1, config(TEAMS, [SPACE])],
    steps: [
      act(0, config('NamespaceConfig/labels', [{ ...SPACE, name: '*' }], 'made')),
      act(3000, people.removeByForce(TEAMS)),
      act(7000, remove('NamespaceConfig/labels')),
    ],
  },
  'counted-slowly': {
    given: [...GROUPS.map((key) => addSource(key, 'a')), config(TEAMS, [NOTE, { ...NOTE, kind: 'Secret' }])],
    defaults: { delaySeconds: 8, maxPending: 4 },
    steps: [act(0, together(...GROUPS.map(remove))), strike(3000, kill(10_000)), failing(/list secrets/, 40_000)],
  },
  'killed-as-block-lifts': {
    given: [...GROUPS.map((key) => addSource(key, 'a')), config(TEAMS, [NOTE])],
    defaults: { delaySeconds: 8, maxPending: 2 },
    steps: [act(0, together(...GROUPS.map(remove))), act(18_000, G1), strike(1500, kill(2000))],
  },
  'heir-unanswered': {
    given: [G1, config(TEAMS, [SPACE], 'a', { keepOnDelete: true })],
    steps: [
      act(0, remove(TEAMS)),
      trap(7000, calls(/patch namespaces/), REQUEST_FAULTS['answer-never']),
      act(0, config(VISITORS, [SPACE])),
      act(4000, remove('Group/g1')),
    ],
  },
  'delay-starts-afresh': {
    given: [G1, config(TEAMS, [NOTE], 'a', { delaySeconds: 15 })],
    steps: [
      act(0, remove('Group/g1')),
      act(7000, G1),
      failing(/patch configmaps/, 7000),
      act(6000, remove('Group/g1')),
    ],
  },
  'sources-lost-with-crd': { given: [G1, config(TEAMS, [SPACE])], steps: [strike(0, loseCrd('Group'))] },
  'users-lost-while-identities-are-listed': {
    given: [
      ...['u1', 'u2', 'u3', 'u4', 'u5'].map((name) => addSource(`User/${name}`, 'a')),
      config('UserConfig/people', [{ ...SPACE, deletionPolicy: 'Delete' }]),
    ],
    steps: [
      // The watch of Users begins later, so that of Identities is the first to be given up.
      strike(16_000, troubleWatches('expired', /users/)),
      strike(4000, troubleWatches('silent', /users|identities/)),
      strike(0, loseCrd('User')),
    ],
  },
  'configs-lost-with-crd': { given: [G1, config(TEAMS, [SPACE])], steps: [strike(0, loseCrd('GroupConfig'))] },
  'uninstalled-during-a-delay': {
    given: [G1, config(TEAMS, [SPACE], 'a', { delaySeconds: 15 })],
    steps: [act(0, remove('Group/g1')), slow(/get custom/, 4000, 12_000), strike(9000, loseCrd('GroupConfig'))],
  },
  'account-made-first': {
    given: [config('NamespaceConfig/accounts', [{ kind: 'ServiceAccount', namespace: '*', name: 'default' }])],
    steps: [act(0, addSource('Namespace/n1', 'a')), act(7000, toggleLabel('Namespace/n1', 'a'))],
  },
  'killed-while-recreating': {
    given: [G1, config(TEAMS, [NOTE])],
    steps: [
      act(0, together(TENANT_EDITS.personalise(G1_NOTE), TENANT_EDITS.freeze(G1_NOTE))),
      trap(0, calls(/delete configmaps/), kill(2000)),
      slow(/list secrets/, 3000, 6000),
      act(500, editTemplate(TEAMS, 0, { value: 'pink' })),
    ],
  },
  'answers-keep-getting-lost': {
    given: [addSource('Namespace/n1', 'a', 'b'), config('NamespaceConfig/labels', [{ kind: 'Namespace', name: '*' }])],
    steps: [
      strike(0, spell('no answer to any patch', calls(/patch namespaces/), { lose: 'reset' }, 200_000)),
      act(0, editTemplate('NamespaceConfig/labels', 0, { mode: 'Exact' })),
    ],
  },
  'replacement-denied': {
    given: [G1, config(TEAMS, [{ ...NOTE, kind: 'RoleBinding', seeded: false }])],
    steps: [act(0, editTemplate(TEAMS, 0, { value: DENIED })), act(7000, editTemplate(TEAMS, 0, { value: 'blue' }))],
  },
  'immutable-must-change': {
    given: [G1, config(TEAMS, [SPACE, { ...ARCHIVE, recreate: true }, { ...NOTE, immutable: true }])],
    steps: [act(0, together(editTemplate(TEAMS, 1, { value: 'pink' }), editTemplate(TEAMS, 2, { value: 'pink' })))],
  },
};

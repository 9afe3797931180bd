import * as people from '../world/actions.ts';
import { approve, pause } from '../world/interventions.ts';
import { belonging, forgeObject, forgePolicy, moveIn } from '../world/tenants.ts';
import { leftByUpstream, UPSTREAM } from '../world/upstream.ts';
import { denyAccounts, kill, loseCrd, REQUEST_FAULTS, restore, troubleWatches } from './faults.ts';
import {
  ARCHIVE,
  calls,
  config,
  failing,
  G1,
  G1_NOTE,
  NOTE,
  OVERRIDE,
  ROBOTS,
  type Scenario,
  SETTINGS,
  SHARED,
  SPACE,
  TEAMS,
  VISITORS,
} from './scenario.ts';
import { act, backUp, strike, trap, upgrade } from './steps.ts';

const { addSource, dropTemplate, editTemplate, put, remove, together, toggleLabel, TENANT_EDITS } = people;
const { personalise, freeze, hold } = TENANT_EDITS;

const GRANT: people.TemplatePlan = { kind: 'RoleBinding', namespace: '*-space', name: 'team', value: 'blue' };
const G1_GRANT = 'RoleBinding/g1-space/team';
const PASSWORD: people.TemplatePlan = { ...NOTE, generated: true };
const CLAIM: people.TemplatePlan = { ...ARCHIVE, deletionPolicy: undefined };
const COPY: people.TemplatePlan = { kind: 'Secret', namespace: 'platform', name: 'of-*', value: 'blue', copied: true };
const TEAM = [G1, config(TEAMS, [SPACE, SETTINGS, GRANT])];
const MOVE_IN = moveIn('PersistentVolumeClaim', 'g1-space');
const FLAP = toggleLabel('Group/g1', 'a');
const G1_GOES = remove('Group/g1');
const DOWN = strike(0, kill(2000));

/** Ways to lose data under default settings. */
const DATA: Readonly<Record<string, Scenario>> = {
  'label-flaps': { given: TEAM, steps: [act(0, MOVE_IN), act(7000, FLAP), act(7000, FLAP)] },
  'config-renamed': {
    given: TEAM,
    steps: [act(0, MOVE_IN), act(7000, remove(TEAMS)), act(7000, config(VISITORS, [SPACE, SETTINGS, GRANT]))],
  },
  'data-approved': { given: TEAM, steps: [act(0, MOVE_IN), act(7000, G1_GOES), act(7000, approve(TEAMS))] },
  'data-moves-out': {
    given: TEAM,
    steps: [act(0, MOVE_IN), act(7000, G1_GOES), act(7000, remove(belonging('PersistentVolumeClaim', 'g1-space')))],
  },
  'data-unlisted': {
    given: TEAM,
    steps: [act(0, MOVE_IN), failing(/list persistentvolumeclaims/, 20_000), act(7000, G1_GOES)],
  },
  'data-arrives-late': {
    given: TEAM,
    steps: [failing(/^delete namespaces/, 20_000), act(0, G1_GOES), act(4000, MOVE_IN)],
  },
  'claim-unwanted': {
    given: [G1, config(TEAMS, [SPACE, CLAIM])],
    steps: [act(0, dropTemplate(TEAMS, 1)), act(7000, G1_GOES)],
  },
  'password-unwanted': { given: [G1, config(TEAMS, [PASSWORD])], steps: [DOWN, act(0, dropTemplate(TEAMS, 0))] },
  'excluded-value-unwanted': {
    given: [G1, config(TEAMS, [NOTE])],
    steps: [act(0, personalise(G1_NOTE)), act(3000, G1_GOES)],
  },
  'unwanted-while-recreating': {
    given: [G1, config(TEAMS, [PASSWORD])],
    steps: [
      act(0, together(freeze(G1_NOTE), hold(G1_NOTE))),
      act(1000, editTemplate(TEAMS, 0, { value: 'pink' })),
      act(7000, G1_GOES),
    ],
  },
  'once-while-recreating': {
    given: [G1, config(TEAMS, [{ ...NOTE, seeded: false, mode: 'Once' }])],
    steps: [
      act(0, together(personalise(G1_NOTE), freeze(G1_NOTE), hold(G1_NOTE))),
      act(1000, editTemplate(TEAMS, 0, { mode: undefined, value: 'pink' })),
      act(7000, editTemplate(TEAMS, 0, { mode: 'Once' })),
    ],
  },
  'once-deleted-by-a-dead-process': {
    given: [G1, config(TEAMS, [{ ...NOTE, mode: 'Once' }])],
    steps: [trap(0, calls(/delete configmaps/), kill(2000, { requestDelayMs: 8000 }), FLAP), act(0, FLAP)],
  },
  'frozen-copy-flaps': {
    given: [G1, config(TEAMS, [{ ...COPY, mode: 'CreateOnly' }])],
    steps: [
      act(0, personalise('Secret/platform/of-g1')),
      act(1000, FLAP),
      act(3000, freeze('Secret/platform/of-g1')),
      act(3000, FLAP),
    ],
  },
  'copy-adopted-by-recreate': {
    given: [
      put('Secret/platform/of-g1', 'blue'),
      personalise('Secret/platform/of-g1'),
      freeze('Secret/platform/of-g1'),
      config(TEAMS, [COPY]),
    ],
    steps: [act(0, G1), strike(5000, kill(2000)), act(0, G1_GOES)],
  },
  'orphan-flaps': {
    given: [G1, config(TEAMS, [{ ...SPACE, deletionPolicy: 'Delete' }, ARCHIVE])],
    steps: [act(0, dropTemplate(TEAMS, 1)), act(7000, FLAP), act(7000, FLAP), act(7000, FLAP)],
  },
  'orphan-of-a-config-forced-out': {
    given: [G1, config(TEAMS, [{ ...SPACE, deletionPolicy: 'Delete' }]), config(VISITORS, [ARCHIVE])],
    steps: [DOWN, act(0, people.removeByForce(VISITORS)), act(7000, G1_GOES)],
  },
  'orphan-set-while-paused': {
    given: [G1, config(TEAMS, [NOTE])],
    steps: [
      act(0, pause(TEAMS, G1_NOTE, 15)),
      act(1000, editTemplate(TEAMS, 0, { deletionPolicy: 'Orphan' })),
      act(3000, dropTemplate(TEAMS, 0)),
      strike(1000, kill(2000)),
    ],
  },
  'made-after-takeover': {
    given: [G1, ...leftByUpstream({ key: TEAMS, selects: 'a', templates: [SPACE] }, [['Namespace/g1-space', '']])],
    steps: [
      act(0, put('Namespace/g2-space', '', UPSTREAM)),
      act(1000, addSource('Group/g2', 'a')),
      act(7000, remove(TEAMS)),
    ],
  },
  'sharer-lost-with-crd': {
    given: [G1, addSource('Group/g2', 'a'), config(TEAMS, [SHARED])],
    steps: [strike(0, loseCrd('Group', false)), act(22_000, G1), act(2000, G1_GOES)],
  },
  'suspended-sharer-says-delete': {
    given: [G1, put(G1_NOTE, 'blue'), config(TEAMS, [NOTE]), config(VISITORS, [{ ...NOTE, deletionPolicy: 'Delete' }])],
    steps: [act(0, people.toggleSuspend(VISITORS)), act(7000, G1_GOES)],
  },
};

/** Ways for a tenant to keep access, or to gain something. */
const ACCESS: Readonly<Record<string, Scenario>> = {
  'rival-fails-elsewhere': {
    given: [
      G1,
      config(TEAMS, [NOTE]),
      config(VISITORS, [
        { ...NOTE, optional: true },
        { ...NOTE, name: 'other', lookup: 'must' },
      ]),
    ],
    steps: [act(0, dropTemplate(TEAMS, 0))],
  },
  'shared-access-beside-failure': {
    given: [G1, addSource('Group/g2', 'a'), config(TEAMS, [{ ...GRANT, namespace: 'platform', expires: 20 }, NOTE])],
    steps: [act(0, editTemplate(TEAMS, 1, { fails: 'always' }))],
  },
  'shared-access-fails-and-expires': {
    given: [
      G1,
      addSource('Group/g2', 'a'),
      config(TEAMS, [{ ...GRANT, namespace: 'platform', expires: 20, fails: 'when broken' }]),
    ],
    steps: [act(0, toggleLabel('Group/g2', 'broken'))],
  },
  'audited-access-expires': {
    given: [G1, config(TEAMS, [SPACE, { ...GRANT, expires: 12 }, { ...GRANT, mode: 'Audit' }])],
    steps: [],
  },
  'audited-access-deselected': {
    given: [
      G1,
      config(TEAMS, [
        { ...GRANT, namespace: 'platform' },
        { ...GRANT, namespace: 'platform', mode: 'Audit', json: true },
      ]),
    ],
    steps: [act(0, FLAP)],
  },
  'access-held': {
    given: [G1, config(TEAMS, [SPACE, GRANT, COPY])],
    steps: [act(0, together(MOVE_IN, hold(G1_GRANT), hold('Secret/platform/of-g1'))), act(7000, G1_GOES)],
  },
  'config-breaks-before-revoke': {
    given: TEAM,
    steps: [
      act(0, hold(G1_GRANT)),
      trap(0, calls(/delete rolebindings/), REQUEST_FAULTS['slow-answer'], people.toggleInvalid(TEAMS)),
      act(2000, dropTemplate(TEAMS, 2)),
    ],
  },
  'config-suspended-before-revoke': {
    given: TEAM,
    steps: [
      act(0, hold(G1_GRANT)),
      trap(0, calls(/delete rolebindings/), REQUEST_FAULTS['slow-answer'], people.toggleSuspend(TEAMS)),
      act(2000, dropTemplate(TEAMS, 2)),
    ],
  },
  'held-binding-is-patched': {
    given: [
      G1,
      config(TEAMS, [{ ...GRANT, namespace: 'platform' }]),
      config(VISITORS, [{ ...GRANT, namespace: 'platform', slot: 'subject' }]),
    ],
    steps: [act(0, hold('RoleBinding/platform/team')), act(2000, remove(TEAMS))],
  },
  'neighbour-stuck': {
    given: TEAM,
    steps: [
      act(
        0,
        together(
          put('ConfigMap/g1-space/settings', 'pink'),
          freeze('ConfigMap/g1-space/settings'),
          hold('ConfigMap/g1-space/settings'),
        ),
      ),
      act(7000, dropTemplate(TEAMS, 2)),
    ],
  },
  'neighbour-fails': {
    given: [G1, config(TEAMS, [SPACE, { ...SETTINGS, fails: 'when broken' }, GRANT])],
    steps: [act(0, toggleLabel('Group/g1', 'broken')), act(3000, dropTemplate(TEAMS, 2))],
  },
  'expires-while-failing': {
    given: [G1, config(TEAMS, [SPACE, { ...GRANT, expires: 20, fails: 'when broken' }])],
    steps: [act(0, toggleLabel('Group/g1', 'broken')), strike(3000, kill(2000))],
  },
  'expires-while-rejected': {
    given: [G1, config(TEAMS, [SPACE, SETTINGS, { ...GRANT, expires: 20, fails: 'when broken', rejects: true }])],
    steps: [act(0, toggleLabel('Group/g1', 'broken')), strike(3000, kill(2000)), act(6000, dropTemplate(TEAMS, 1))],
  },
  'rival-fails': {
    given: [
      G1,
      toggleLabel('Group/g1', 'broken'),
      config(TEAMS, [SPACE, { ...GRANT, expires: 20 }]),
      config(VISITORS, [{ ...GRANT, fails: 'when broken' }]),
    ],
    steps: [],
  },
  'policy-forged': { given: TEAM, steps: [act(0, together(MOVE_IN, forgePolicy(G1_GRANT), G1_GOES))] },
  'records-forged': {
    given: [
      G1,
      config(TEAMS, [{ ...SPACE, deletionPolicy: 'Delete' }, GRANT], 'a', { delaySeconds: 4, maxPending: 2 }),
    ],
    steps: [
      act(
        0,
        together(...['f1', 'f2', 'f3'].map((name) => forgeObject('platform', name, { config: TEAMS, source: 'g2' }))),
      ),
      act(0, forgeObject('g1-space', 'f4', { config: TEAMS, source: 'g1', policy: 'Orphan' })),
      strike(1000, kill(2000)),
      act(7000, G1_GOES),
    ],
  },
  'namespace-is-taken': {
    given: [G1, put('Namespace/g1-space', '')],
    steps: [act(0, config(TEAMS, [{ ...SPACE, adopt: false }, GRANT]))],
  },
  'sharer-has-no-rights': {
    given: [G1, config(TEAMS, [SPACE])],
    steps: [
      strike(0, denyAccounts(20_000)),
      act(
        0,
        people.applyConfig({
          key: VISITORS,
          selects: 'a',
          templates: [{ ...SPACE, label: 'privileged' }],
          account: 'weak',
        }),
      ),
    ],
  },
  'template-restored-unheard': {
    given: [G1, config(TEAMS, [SPACE, { ...GRANT, expires: 20 }])],
    steps: [
      act(0, dropTemplate(TEAMS, 1)),
      strike(2000, troubleWatches('silent', /configs/)),
      strike(20_000, restore(false)),
    ],
  },
  'written-just-after-a-restore': {
    given: [config(TEAMS, [{ ...GRANT, namespace: 'platform' }])],
    steps: [
      backUp(0),
      trap(0, calls(/(create|patch) rolebindings/), (simulation, call) => {
        restore(false)(simulation);
        return kill(2000)(simulation, call);
      }),
      act(0, G1),
    ],
  },
};

const DISPOSABLE_NOTE = { ...NOTE, deletionPolicy: 'Delete' } as const;

/** What the operator remembers or has heard is at odds with the cluster. */
const KNOWLEDGE: Readonly<Record<string, Scenario>> = {
  'release-unanswered': {
    given: [G1, put(G1_NOTE, 'blue'), config(TEAMS, [NOTE])],
    steps: [
      trap(0, calls(/patch configmaps/), REQUEST_FAULTS['answer-never']),
      act(0, G1_GOES),
      act(7000, editTemplate(TEAMS, 0, { deletionPolicy: 'Delete' })),
    ],
  },
  'adoption-undone-by-restore': {
    given: [put(G1_NOTE, 'blue'), config(TEAMS, [DISPOSABLE_NOTE])],
    steps: [backUp(0), act(0, G1), strike(7000, restore(false))],
  },
  'source-back-on-another-watch': {
    given: [
      G1,
      config(TEAMS, [SHARED], 'none'),
      people.applyConfig({
        key: ROBOTS,
        selects: 'a',
        templates: [NOTE],
        selection: { ...people.sourceOf('Group'), crossNamespace: true },
      }),
    ],
    steps: [
      trap(0, calls(/list groups/), ({ network }) => {
        for (const watch of network.watches)
          if (/groups.*labelSelector/.test(watch.call.request.path)) watch.delay(8000);
        return { answerDelayMs: 2000 };
      }),
      act(0, G1_GOES),
      act(1000, G1),
    ],
  },
  'adoption-by-recreate-called-off': {
    given: [put(G1_NOTE, 'pink'), personalise(G1_NOTE), freeze(G1_NOTE), config(TEAMS, [NOTE])],
    steps: [failing(/delete configmaps/, 10_000), act(0, G1), act(3000, G1_GOES)],
  },
  'patch-gives-back-an-open-key': {
    given: [G1, config(TEAMS, [{ ...NOTE, mode: 'Once' }]), config(VISITORS, [OVERRIDE])],
    steps: [act(0, remove(VISITORS)), act(7000, G1_GOES)],
  },
  'config-remade-at-upgrade': {
    given: [G1, config(TEAMS, [{ ...GRANT, namespace: 'platform' }])],
    steps: [
      ...upgrade(0),
      act(0, together(G1_GOES, people.removeByForce(TEAMS), config(TEAMS, [{ ...GRANT, namespace: 'platform' }]))),
    ],
  },
  'blocked-by-a-sharer': {
    given: [G1, config(TEAMS, [SPACE]), config(VISITORS, [SPACE, NOTE], 'a', { delaySeconds: 15, maxPending: 1 })],
    steps: [act(0, G1_GOES)],
  },
};

export const PROMISE_HAZARDS: Readonly<Record<string, Scenario>> = { ...DATA, ...ACCESS, ...KNOWLEDGE };

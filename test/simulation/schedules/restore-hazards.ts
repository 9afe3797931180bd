import { type Call, patcherOf } from '../runtime/call.ts';
import {
  addSource,
  addTemplate,
  dropTemplate,
  put,
  remove,
  removeByForce,
  type TemplatePlan,
  together,
  toggleLabel,
} from '../world/actions.ts';
import { forgeObject } from '../world/tenants.ts';
import { kill, REQUEST_FAULTS, restore, spell, troubleWatches } from './faults.ts';
import {
  calls,
  config,
  failing,
  G1,
  G1_NOTE,
  NOTE,
  OVERRIDE,
  type Scenario,
  SETTINGS,
  SPACE,
  slow,
  TEAMS,
  VISITORS,
} from './scenario.ts';
import { act, backUp, strike, trap, upgrade } from './steps.ts';

const GRANT: TemplatePlan = { kind: 'RoleBinding', namespace: 'platform', name: 'of-*', value: 'blue' };
const LIMIT = { delaySeconds: 15, maxPending: 1 };
const G1_GOES = remove('Group/g1');
const isPatching = (call: Call): boolean => patcherOf(call) !== undefined;
const endsTrust = ({ verb, request }: Call): boolean => verb === 'delete' && request.path.includes('/nco-trusted-');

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
  'restore-of-objects-heard-late': {
    given: [G1, config(TEAMS, [GRANT])],
    steps: [
      act(0, G1_GOES),
      strike(3000, troubleWatches('silent', /rolebindings/)),
      strike(0, restore(true)),
      act(0, remove(TEAMS)),
    ],
  },
  'restore-of-objects-alone-heard-late': {
    given: [G1, config(TEAMS, [GRANT])],
    steps: [
      backUp(0),
      failing(/patch groupconfigs/, 3000),
      act(0, G1_GOES),
      strike(2000, troubleWatches('silent', /rolebindings/)),
      strike(0, restore(true)),
      act(0, remove(TEAMS)),
    ],
  },
  'restored-to-before-the-upgrade': {
    given: [G1, config(TEAMS, [GRANT])],
    steps: [
      ...upgrade(0),
      act(0, together(remove('RoleBinding/platform/of-g1'), G1_GOES)),
      strike(7000, restore(false)),
      act(0, G1_GOES),
    ],
  },
  'config-applied-after-the-upgrade': {
    given: [G1, config(TEAMS, [GRANT])],
    steps: [...upgrade(0), act(0, together(removeByForce(TEAMS), G1_GOES)), act(10_000, config(TEAMS, [GRANT]))],
  },
  'end-of-trust-unanswered': {
    given: [G1, config(TEAMS, [GRANT])],
    steps: [
      ...upgrade(0),
      act(0, together(remove('RoleBinding/platform/of-g1'), G1_GOES)),
      strike(0, spell('no answer as a trusted document is deleted', endsTrust, { lose: 'silence' }, 5000)),
      act(7000, forgeObject('platform', 'forged', { config: TEAMS, source: 'g2' })),
    ],
  },
  'patch-undone-by-restore': {
    given: [put(G1_NOTE, 'blue'), put('ConfigMap/platform/of-g2', 'blue'), config(TEAMS, [OVERRIDE], 'a', LIMIT)],
    steps: [
      backUp(0),
      act(0, together(G1, addSource('Group/g2', 'a'))),
      strike(5000, restore(false)),
      strike(5000, restore(true)),
    ],
  },
  'once-of-format-1-goes-with-its-namespace': {
    given: [
      G1,
      config(TEAMS, [
        { ...SPACE, deletionPolicy: 'Delete' },
        { ...SETTINGS, mode: 'Once' },
      ]),
    ],
    steps: [...upgrade(0), act(0, toggleLabel('Group/g1', 'a')), act(15_000, toggleLabel('Group/g1', 'a'))],
  },
  'old-patch-on-released-object': {
    given: [G1, put(G1_NOTE, 'blue'), config(TEAMS, [NOTE]), config(VISITORS, [{ ...OVERRIDE, slot: 'label' }])],
    steps: [...upgrade(0), act(0, G1_GOES), trap(0, isPatching, REQUEST_FAULTS['slow-request'])],
  },
  'restored-while-configs-are-held-back': {
    given: [G1, config(TEAMS, [GRANT])],
    steps: [
      act(0, addTemplate(TEAMS, { ...GRANT, optional: true })),
      backUp(0),
      strike(2000, kill(1000)),
      slow(/list userconfigs/, 8000, 3000),
      strike(5000, restore(false)),
    ],
  },
  'status-lands-on-restored-config': {
    given: [G1, config(TEAMS, [SPACE, GRANT])],
    steps: [
      backUp(0),
      act(0, dropTemplate(TEAMS, 1)),
      act(20_000, addSource('Group/g2', 'a')),
      failing(/list groupconfigs/, 8000),
      strike(500, restore(false)),
      act(0, dropTemplate(TEAMS, 1)),
    ],
  },
  'restored-while-configs-are-listed': {
    given: [G1, config(TEAMS, [SPACE])],
    steps: [
      backUp(0),
      act(0, addTemplate(TEAMS, GRANT)),
      strike(3000, kill(1000)),
      slow(/list \w+configs/, 8000, 3000),
      strike(4000, restore(false)),
      act(10_000, addSource('Group/g2', 'a')),
    ],
  },
  'restored-while-a-new-config-is-listed': {
    given: [G1],
    steps: [
      backUp(0),
      strike(0, kill(1000)),
      act(0, config(TEAMS, [GRANT])),
      slow(/list \w+configs/, 8000, 3000),
      strike(4000, restore(false)),
    ],
  },
  'create-overtaken-by-restore': {
    given: [G1, config(TEAMS, [SPACE])],
    steps: [
      backUp(0),
      trap(0, calls(/create rolebindings/), REQUEST_FAULTS['slow-request']),
      act(0, addTemplate(TEAMS, GRANT)),
      strike(5000, restore(false)),
    ],
  },
  'restored-just-after-the-key': {
    given: [G1, config(TEAMS, [GRANT])],
    steps: [
      ...upgrade(0),
      trap(
        0,
        ({ verb, request }) => verb === 'list' && request.path.includes('carried'),
        (simulation) => {
          restore(false)(simulation);
          simulation.act(G1_GOES);
          return undefined;
        },
      ),
    ],
  },
  'restored-while-the-store-is-read': {
    given: [G1, config(TEAMS, [GRANT])],
    steps: [
      ...upgrade(0),
      strike(5000, kill(1000)),
      slow(/list secrets/, 6000, 3000),
      strike(4000, restore(false)),
      act(0, G1_GOES),
    ],
  },
  'restored-while-namespaces-are-listed': {
    given: [
      G1,
      config(TEAMS, [SPACE]),
      config('NamespaceConfig/spaces', [{ ...SETTINGS, namespace: '*', json: true }], 'made'),
    ],
    steps: [
      backUp(0),
      strike(0, kill(1000)),
      act(0, together(...Array.from({ length: 21 }, () => toggleLabel('Namespace/g1-space', 'b')))),
      slow(/list (namespaces|\w+configs)/, 6000, 3000),
      strike(4000, restore(false)),
      act(10_000, G1_GOES),
    ],
  },
  'restored-again-while-all-is-listed': {
    given: [G1, config(TEAMS, [GRANT])],
    steps: [
      backUp(0),
      slow(/list/, 6000, 2000),
      strike(0, restore(true)),
      strike(1000, restore(false)),
      act(0, G1_GOES),
    ],
  },
  'restored-just-before-the-key': {
    given: [G1, config(TEAMS, [GRANT])],
    steps: [
      ...upgrade(0),
      act(0, G1_GOES),
      trap(
        0,
        ({ request }) => request.body?.includes('nco-key-seal') === true,
        (simulation) => {
          restore(false)(simulation);
          simulation.act(G1_GOES);
          return undefined;
        },
      ),
    ],
  },
};

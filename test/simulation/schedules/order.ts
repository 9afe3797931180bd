import type { Random } from '../runtime/random.ts';
import {
  addSource,
  applyConfig,
  type ConfigPlan,
  editTemplate,
  put,
  remove,
  type TemplatePlan,
  together,
  toggleLabel,
} from '../world/actions.ts';
import { SICK } from '../world/objects.ts';
import { type Fault, kill, loseCrd, spell, troubleWatches } from './faults.ts';
import {
  calls,
  config,
  failing,
  G1,
  G1_NOTE,
  NOTE,
  OVERRIDE,
  REMARK,
  type Scenario,
  SETTINGS,
  SPACE,
  slow,
  TEAMS,
} from './scenario.ts';
import { act, strike } from './steps.ts';

const UNLESS_SICK = `{{ not (index .Labels "${SICK}") }}`;

/** Has some configs' templates depend on others, in either direction, and some configs wait for health. */
export function withOrder(random: Random, plan: ConfigPlan): ConfigPlan {
  if (!random.chance(0.35)) return plan;
  const ranks = plan.templates.map(({ kind }) => (kind === 'Namespace' ? 0 : random.between(1, 99)));
  const templates = plan.templates.map((template, index) => {
    const earlier = ranks.flatMap((rank, other) =>
      rank < (ranks[index] ?? 0) && random.chance(0.8) ? `t${other}` : [],
    );
    const readyWhen = random.chance(0.6) ? UNLESS_SICK : undefined;
    return { ...template, order: { name: `t${index}`, dependsOn: earlier, readyWhen } };
  });
  return { ...plan, templates, wait: random.chance(0.4) };
}

const FIRST: TemplatePlan = { ...NOTE, order: { name: 'first', readyWhen: UNLESS_SICK } };
const SECOND: TemplatePlan = { ...NOTE, name: 'after-*', order: { dependsOn: ['first'] } };
const ACCESS: TemplatePlan = { ...SECOND, kind: 'RoleBinding', seeded: false };
const UNBOUND: TemplatePlan = { ...NOTE, kind: 'PersistentVolumeClaim', seeded: false, order: { name: 'first' } };
const FALLS_SICK = toggleLabel(G1_NOTE, SICK);
const G1_SECOND = 'ConfigMap/platform/after-g1';

/** The watch of managed Namespaces goes on. */
const muteNamespaceSources: Fault = (simulation) => {
  simulation.fault('the watch of all namespaces is silent', 35_000);
  for (const watch of simulation.network.watches)
    if (watch.call.resource === 'namespaces' && !watch.call.request.path.includes('labelSelector')) watch.mute();
  return undefined;
};

/** Hazards of `dependsOn` and `wait`. */
export const ORDER_HAZARDS: Readonly<Record<string, Scenario>> = {
  'dependency-never-healthy': { given: [G1], steps: [act(0, config(TEAMS, [ACCESS, UNBOUND]))] },
  'dependency-flickers': {
    given: [G1, applyConfig({ key: TEAMS, selects: 'a', templates: [SECOND, FIRST], wait: true })],
    steps: [act(0, FALLS_SICK), act(3000, FALLS_SICK), act(3000, FALLS_SICK), act(3000, remove(G1_SECOND))],
  },
  'dependant-deleted-while-down': {
    given: [G1, config(TEAMS, [SECOND, FIRST])],
    steps: [strike(0, kill(2000)), act(0, together(FALLS_SICK, remove(G1_SECOND)))],
  },
  'dependency-on-same-object': {
    given: [G1, put(G1_NOTE, 'blue')],
    steps: [
      act(
        0,
        config(TEAMS, [
          { ...OVERRIDE, order: FIRST.order },
          { ...REMARK, order: SECOND.order },
        ]),
      ),
    ],
  },
  'started-before-namespaces-are-listed': {
    given: [config(TEAMS, [SECOND, FIRST])],
    steps: [strike(0, kill(2000)), failing(/list namespaces/, 10_000), act(0, G1)],
  },
  'started-for-a-source-that-came-back': {
    given: [G1, config(TEAMS, [SECOND, FIRST])],
    steps: [
      strike(0, troubleWatches('silent', /groups/)),
      strike(0, loseCrd('Group')),
      strike(0, spell('404 for each list of groups', calls(/list groups/), { refuse: 404 }, 40_000)),
    ],
  },
  'started-in-a-new-namespace': {
    given: [G1, addSource('Namespace/n1'), config(TEAMS, [{ ...SECOND, namespace: 'n1' }, FIRST])],
    steps: [
      strike(0, troubleWatches('silent', /namespaces/)),
      act(0, remove('Namespace/n1')),
      act(4000, addSource('Namespace/n1')),
    ],
  },
  'started-after-a-prune-unheard': {
    given: [
      G1,
      config(TEAMS, [SPACE, FIRST, { ...SECOND, namespace: '*-space' }, { ...SETTINGS, seeded: false, mode: 'Once' }]),
    ],
    steps: [
      strike(0, muteNamespaceSources),
      act(0, toggleLabel('Group/g1', 'a')),
      act(4000, toggleLabel('Group/g1', 'a')),
    ],
  },
  'target-of-a-waiting-patch-goes': {
    given: [G1, put(G1_NOTE, 'blue'), config(TEAMS, [UNBOUND, { ...REMARK, order: SECOND.order }])],
    steps: [act(0, remove(G1_NOTE))],
  },
  'patch-of-another-source-waits': {
    given: [
      G1,
      put('ConfigMap/platform/shared', 'blue'),
      config(TEAMS, [FIRST, { ...REMARK, name: 'shared', order: SECOND.order }]),
    ],
    steps: [
      act(
        0,
        together(
          put('ConfigMap/platform/of-g2', 'blue'),
          toggleLabel('ConfigMap/platform/of-g2', SICK),
          addSource('Group/g2', 'a'),
        ),
      ),
      act(3000, remove('Group/g1')),
    ],
  },
  'successor-waits': {
    given: [G1, config(TEAMS, [ACCESS, FIRST])],
    steps: [act(0, FALLS_SICK), act(3000, editTemplate(TEAMS, 0, { name: 'renamed-*' }))],
  },
  'dependant-listed-late': {
    given: [G1, config(TEAMS, [FIRST, ACCESS])],
    steps: [strike(0, kill(2000)), slow(/list rolebindings/, 6000, 10_000), act(0, remove('Group/g1'))],
  },
};

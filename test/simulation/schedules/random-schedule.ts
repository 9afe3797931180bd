import { type Call, isWrite, type Treatment } from '../runtime/call.ts';
import { Random } from '../runtime/random.ts';
import type { Schedule, Step } from '../simulation.ts';
import * as people from '../world/actions.ts';
import { BINDING, deletePolicies, POLICY, prevent, stripPrevention } from '../world/admission.ts';
import { approve, pause, resume } from '../world/interventions.ts';
import { SICK } from '../world/objects.ts';
import { ORIGINAL, VALUES } from '../world/shapes.ts';
import * as tenants from '../world/tenants.ts';
import * as faults from './faults.ts';
import { act, backUp, strike, trap, upgrade } from './steps.ts';
import * as worlds from './worlds.ts';

const PLURALS = 'groups users identities namespaces configs configmaps secrets rolebindings claims definitions'.split(
  ' ',
);

/** The world, what people do in it and what goes wrong all follow from the seed. */
export function randomSchedule(seed: number): Schedule {
  const root = new Random(seed);
  const random = root.fork();
  const world = worlds.randomWorld(random, root.chance(0.12));
  const deployment = {
    elected: random.chance(0.25),
    defaults: {
      ...(random.chance(0.4) && worlds.randomGuards(random)),
      ...(random.chance(0.08) && { deleteData: true }),
    },
    concurrency: random.pick([1, 4, 16]),
    // Mostly too long to come round, since a resync would hide a wake-up that was lost.
    syncPeriodMs: random.chance(0.1) ? 25_000 : 36_000_000,
  };
  const faultShare = random.pick([0.2, 0.4, 0.6]);
  const steps = Array.from({ length: random.between(6, 20) }, () =>
    random.chance(faultShare) ? randomFault(random, world) : randomActions(random, world),
  );
  const opening = random.weighted<Step[]>([
    [6, [backUp(4000)]],
    [2, []],
    // The release of format 1 had no admission policies.
    [world.prevents ? 0 : 2, upgrade(5000)],
  ]);
  return { seed, deployment, given: world.given, steps: [...opening, ...steps.flat()] };
}

export function gap(random: Random): number {
  return random.between(0, random.pick([5, 100, 1000, 3000, 3000, 20_000]));
}

function randomActions(random: Random, world: worlds.World): Step[] {
  const [action, undo] = random.weighted([
    [4, sourceAction],
    [4, configAction],
    [3, objectAction],
    [3, tenantAction],
    [world.patched.length > 0 ? 2 : 0, patchAction],
    [2, intervention],
    [world.prevents ? 4 : 0, preventionAction],
  ])(random, world);
  const steps = [act(gap(random), action)];
  if (!undo || random.chance(0.55)) return steps;
  // People change their minds, also just as the operator deletes.
  const fault = random.pick([undefined, ...Object.values(faults.REQUEST_FAULTS)]);
  return [
    ...steps,
    random.chance(0.6) ? act(gap(random), undo) : trap(0, ({ verb }) => verb === 'delete', fault, undo),
  ];
}

type Undoable = readonly [action: people.Action, undo?: people.Action];

function twice(action: people.Action): Undoable {
  return [action, action];
}

function sourceAction(random: Random, { sources }: worlds.World): Undoable {
  const key = random.pick(sources);
  const create = worlds.randomSource(random, key);
  const user = random.pick(['u1', 'u2']);
  return random.weighted<Undoable>([
    [4, twice(people.toggleLabel(key, random.pick(worlds.SELECTED_LABELS)))],
    [2, twice(people.toggleLabel(key, random.pick(['extra', 'broken'])))],
    [4, [people.remove(key), create]],
    [1, [people.together(...sources.map(people.remove)), create]],
    [2, [create]],
    [sources.includes('User/u1') ? 2 : 0, [people.remove(`Identity/${user}`), people.logIn(user)]],
    [2, [people.remove(ORIGINAL), people.put(ORIGINAL, random.pick(VALUES))]],
    [1, twice(people.toggleLabel(ORIGINAL, 'offered'))],
    [1, [people.put(ORIGINAL, random.pick(VALUES)), people.remove(ORIGINAL)]],
  ]);
}

function configAction(random: Random, { configs }: worlds.World): Undoable {
  const config = random.pick(configs);
  const { key } = config;
  const index = random.between(0, config.templates.length - 1);
  const apply = people.applyConfig(config);
  const edit = (change: Partial<people.TemplatePlan>): Undoable => [people.editTemplate(key, index, change), apply];
  return random.weighted<Undoable>([
    [3, [apply]],
    [3, [people.remove(key), apply]],
    [1, [people.removeOrphaning(key), apply]],
    [1, [people.removeByForce(key), apply]],
    [1, [people.reapply(key)]],
    [2, [people.select(key, random.pick(['a', 'b', 'none'])), apply]],
    [config.selection?.source ? 3 : 1, [people.reselect(key, worlds.randomSelection(random, config)), apply]],
    [1, twice(people.toggleInvalid(key))],
    [2, twice(people.toggleSuspend(key))],
    [1, [people.setGuards(key, worlds.randomGuards(random))]],
    [2, [people.addTemplate(key, worlds.randomTemplate(random, config)), apply]],
    [3, [people.dropTemplate(key, index), apply]],
    [4, edit({ value: random.pick(VALUES) })],
    [1, edit({ fails: 'always' })],
    [2, edit({ mode: random.pick([undefined, 'Exact', 'CreateOnly', 'Once', 'Patch', 'Audit'] as const) })],
    [2, edit({ deletionPolicy: random.pick([undefined, 'Delete', 'Orphan'] as const) })],
  ]);
}

function objectAction(random: Random, { objects, configs }: worlds.World): Undoable {
  const isOrdered = configs.some(({ templates }) => templates.some(({ order }) => order));
  const key = random.pick(objects);
  const { personalise, freeze } = people.TENANT_EDITS;
  return random.weighted<Undoable>([
    [6, [random.pick(tenants.TENANT_ACTIONS)(key)]],
    [2, [people.together(personalise(key), freeze(key))]],
    [2, [worlds.foreignObject(random, key)]],
    [isOrdered ? 4 : 0, twice(people.toggleLabel(key, SICK))],
  ]);
}

function tenantAction(random: Random, world: worlds.World): Undoable {
  const namespace = random.pick(world.namespaces);
  const kind = random.pick(['PersistentVolumeClaim', 'ConfigMap', 'RoleBinding'] as const);
  const config = random.pick(world.configs);
  const source = random.pick(worlds.SOURCES[worlds.kindOf(config)]);
  const record = {
    config: config.key,
    source: source.slice(source.indexOf('/') + 1),
    policy: random.pick([undefined, 'Orphan']),
  };
  const moveIn = tenants.moveIn(kind, namespace);
  const cling = people.together(...worlds.objectsOf(config).map(random.pick(tenants.TENANT_ACTIONS)));
  return random.weighted<Undoable>([
    [3, [moveIn, people.remove(tenants.belonging(kind, namespace))]],
    [2, [people.together(...world.namespaces.map((each) => tenants.moveIn(kind, each)))]],
    [2, [people.remove(source), moveIn]],
    [2, [cling, people.remove(source)]],
    [2, [people.together(...['forged-1', 'forged-2'].map((name) => tenants.forgeObject(namespace, name, record)))]],
  ]);
}

function patchAction(random: Random, { patched }: worlds.World): Undoable {
  const key = random.pick(patched);
  const create = worlds.foreignObject(random, key);
  return random.weighted<Undoable>([
    [5, [random.pick(Object.values(people.PATCH_EDITS))(key)]],
    [3, [create]],
    [1, [people.remove(key), create]],
  ]);
}

function preventionAction(random: Random, { configs, objects, sources }: worlds.World): Undoable {
  const { key } = random.pick(configs);
  const isOn = random.chance(0.5);
  return random.weighted<Undoable>([
    [4, [prevent(key, isOn), prevent(key, !isOn)]],
    [2, [deletePolicies(random.pick([POLICY, BINDING] as const))]],
    [2, [stripPrevention(random.pick([...objects, ...sources]))]],
  ]);
}

/** Each pause ends before the cluster is expected to come to rest. */
function intervention(random: Random, world: worlds.World): Undoable {
  const config = random.pick(world.configs);
  const source = random.pick(worlds.SOURCES[worlds.kindOf(config)]);
  const object = random.pick([...worlds.objectsOf(config), source]);
  const paused = (key: string): people.Action => pause(config.key, key, random.pick([5, 15, 40]));
  return random.weighted<Undoable>([
    [2, [paused(object), resume(config.key)]],
    [2, [paused(object), worlds.foreignObject(random, object)]],
    [3, [paused(random.pick([source, object])), people.remove(source)]],
    [3, [approve(config.key, random.pick([1, 99]))]],
    [2, [people.remove(source), approve(config.key)]],
  ]);
}

function randomFault(random: Random, world: worlds.World): Step[] {
  const plural = random.pick(world.prevents ? [...PLURALS, 'policies', 'policybindings'] : PLURALS);
  const resources = random.pick([...Object.values(faults.RESOURCES), new RegExp(`${plural}$`)]);
  const trouble = random.pick(['late', 'silent', 'expired'] as const);
  const onRequest = random.pick(Object.values(faults.REQUEST_FAULTS));
  const onProcess = random.pick(Object.values({ ...faults.PROCESS_FAULTS, ...faults.LEADER_FAULTS }));
  const crd = random.pick([...world.configs.map(worlds.kindOf), 'Group', 'Group', 'User', 'Identity']);
  const afterMs = gap(random);
  return random.weighted<Step[]>([
    [5, [trap(afterMs, someRequest(random), onRequest)]],
    [4, [trap(afterMs, someRequest(random), onProcess)]],
    [3, [strike(afterMs, randomSpell(random, plural))]],
    [5, [strike(afterMs, faults.troubleWatches(trouble, resources))]],
    [2, [strike(afterMs, faults.kill(random.between(1000, 25_000)))]],
    [2, [strike(afterMs, faults.kill(4000)), strike(0, randomSpell(random, plural)), ...randomActions(random, world)]],
    [1, [strike(afterMs, faults.loseCrd(crd, random.chance(0.8)))]],
    [2, [strike(afterMs, faults.restore(random.chance(0.5)))]],
    [
      world.configs.some(({ account }) => account) ? 2 : 0,
      [strike(afterMs, faults.denyAccounts(random.between(2, 25) * 1000))],
    ],
    [1, [backUp(afterMs)]],
  ]);
}

/** The next delete, or some write or request soon to come. */
export function someRequest(random: Random): (call: Call) => boolean {
  const counts = random.pick([({ verb }: Call) => verb === 'delete', isWrite, () => true]);
  let toSkip = random.pick([0, 0, random.between(0, 4), random.between(0, 15)]);
  return (call) => counts(call) && toSkip-- <= 0;
}

export function randomSpell(random: Random, plural: string): faults.Fault {
  const treatment = random.pick<Treatment>([
    { refuse: 500 },
    { refuse: 503 },
    { refuse: 429 },
    { lose: 'reset' },
    { answerDelayMs: 6000 },
  ]);
  const own = random.fork();
  const [which, matches] = random.pick<[string, (call: Call) => boolean]>([
    [`each request for ${plural}`, ({ resource }) => resource.endsWith(plural)],
    [`each read of ${plural}`, (call) => call.resource.endsWith(plural) && !isWrite(call)],
    ['each write', isWrite],
    ['one request in three', () => own.chance(1 / 3)],
    ['every request', () => true],
  ]);
  return faults.spell(`${JSON.stringify(treatment)} for ${which}`, matches, treatment, random.between(2, 25) * 1000);
}

import type { Random } from '../runtime/random.ts';
import {
  type Action,
  addSource,
  applyConfig,
  type ConfigPlan,
  put,
  type Selection,
  sourceOf,
  type TemplatePlan,
} from '../world/actions.ts';
import { SERVE_POLICIES } from '../world/admission.ts';
import { type ConfigKind, type Guards, keyOf } from '../world/objects.ts';
import { EXPIRIES, ORIGINAL, objectOf, type Shape, VALUES } from '../world/shapes.ts';
import { leftByUpstream, UPSTREAM } from '../world/upstream.ts';
import { withOrder } from './order.ts';

export const SOURCES: Readonly<Record<ConfigKind, readonly string[]>> = {
  NamespaceConfig: ['Namespace/n1', 'Namespace/n2'],
  GroupConfig: ['Group/g1', 'Group/g2', 'Group/g3'],
  UserConfig: ['User/u1', 'User/u2'],
  ObjectConfig: [
    'Namespace/n1',
    'ServiceAccount/n1/s1',
    'ServiceAccount/n1/s2',
    'ServiceAccount/platform/s1',
    'Group/g1',
    'Group/g2',
  ],
};

/** Generated Namespaces and Groups carry `a` too, which chains the configs. */
export const SELECTED_LABELS = ['a', 'a', 'b'];

/** A small world, whose few names make configs meet: they chain, share, conflict and adopt. */
export interface World {
  readonly configs: readonly ConfigPlan[];
  readonly sources: readonly string[];
  /** The objects that the configs may come to render. */
  readonly objects: readonly string[];
  /** Of those, the ones that are patched. */
  readonly patched: readonly string[];
  /** Where tenants may keep things of their own. */
  readonly namespaces: readonly string[];
  readonly given: readonly Action[];
  /** Its cluster serves admission policies, and its configs use `protect` and `gatePods`. */
  readonly prevents: boolean;
}

export function kindOf({ key }: Pick<ConfigPlan, 'key'>): ConfigKind {
  return key.split('/')[0] as ConfigKind;
}

export function randomWorld(random: Random, prevents: boolean): World {
  const configs = ['one', 'two', 'three']
    .slice(0, random.between(1, 3))
    .map((name) => withOrder(random, randomConfig(random, name)))
    .map((config) => (prevents ? withPrevention(random, config) : config));
  if (random.chance(0.25)) configs.push(patcherOf(random, random.pick(configs)));
  const sources = [...new Set(configs.flatMap((config) => SOURCES[kindOf(config)]))];
  const objects = [...new Set(configs.flatMap(objectsOf))];
  const patched = configs.flatMap((config) => objectsOf({ ...config, templates: config.templates.filter(isPatch) }));
  const given = [
    ...(prevents ? [SERVE_POLICIES] : []),
    ...sources.filter(() => random.chance(0.85)).map((key) => randomSource(random, key)),
    ...(random.chance(0.7) ? [put(ORIGINAL, random.pick(VALUES))] : []),
    ...objects
      .filter((key) => random.chance(patched.includes(key) ? 0.6 : 0.15))
      .map((key) => foreignObject(random, key)),
    ...configs.filter((_, index) => index === 0 || random.chance(0.8)).flatMap((config) => installed(random, config)),
  ];
  const namespaces = [
    'platform',
    ...objects.flatMap((key) => (key.startsWith('Namespace/') ? key.slice('Namespace/'.length) : [])),
  ];
  return { configs, sources, objects, patched, namespaces, given, prevents };
}

function withPrevention(random: Random, config: ConfigPlan): ConfigPlan {
  const templates = config.templates.map((template) => ({ ...template, protect: random.chance(0.6) }));
  return { ...config, templates, gatePods: kindOf(config) === 'NamespaceConfig' && random.chance(0.75) };
}

function installed(random: Random, config: ConfigPlan): Action[] {
  if (kindOf(config) === 'ObjectConfig' || !random.chance(0.12)) return [applyConfig(config)];
  const made = objectsOf({ ...config, templates: config.templates.filter((template) => !isPatch(template)) });
  return leftByUpstream(
    config,
    made.filter(() => random.chance(0.7)).map((key) => [key, random.pick(['blue', 'blue', 'pink'])]),
  );
}

export function randomSource(random: Random, key: string): Action {
  return addSource(key, ...['a', 'b', 'extra'].filter((label) => random.chance(label === 'a' ? 0.85 : 0.5)));
}

/** Many controllers write as `manager`, which is upstream's name too. */
export function foreignObject(random: Random, key: string): Action {
  return put(key, random.pick(VALUES), random.pick(['kubectl', UPSTREAM]));
}

export function randomGuards(random: Random): Guards | undefined {
  const delaySeconds = random.pick([4, 15]);
  return random.weighted<Guards | undefined>([
    [8, undefined],
    [3, { delaySeconds }],
    [3, { delaySeconds, maxPending: random.between(1, 3) }],
    [2, { keepOnDelete: random.chance(0.8) }],
  ]);
}

export function randomTemplate(random: Random, config: Pick<ConfigPlan, 'key' | 'selection'>): TemplatePlan {
  return {
    ...(random.chance(0.2) ? randomPatch(random, randomShape(random, config)) : randomShape(random, config)),
    ...(random.chance(0.3) && { json: true }),
    ...(random.chance(0.08) && { expires: random.pick(EXPIRIES) }),
    ...(random.chance(0.12) && { adopt: false }),
    ...(random.chance(0.12) && { optional: true }),
    ...random.weighted<Partial<Shape>>([
      [6, { fails: 'when broken' }],
      [6, { fails: 'when broken', rejects: true }],
      [88, {}],
    ]),
    ...(random.chance(0.3) && { mode: random.pick(['Exact', 'CreateOnly', 'Once', 'Once', 'Audit'] as const) }),
    ...(random.chance(0.3) && { deletionPolicy: random.pick(['Delete', 'Orphan', 'Orphan'] as const) }),
  };
}

/** An ObjectConfig that is not confined stays so, and has templates that suit either kind of source. */
export function randomSelection(random: Random, config: Pick<ConfigPlan, 'key' | 'selection'>): Selection {
  const nameSelector = random.chance(0.2) ? { exclude: [random.pick(['*1', '*2'])] } : undefined;
  if (kindOf(config) !== 'ObjectConfig') return { nameSelector };
  if (!isConfined(config))
    return { nameSelector, ...sourceOf(random.pick(['Group', 'ServiceAccount'])), crossNamespace: true };
  const namespaceSelector = random.chance(0.4) ? { matchLabels: { [random.pick(SELECTED_LABELS)]: 'yes' } } : undefined;
  return { nameSelector, ...sourceOf('ServiceAccount'), namespaceSelector };
}

function isConfined(config: Pick<ConfigPlan, 'key' | 'selection'>): boolean {
  return kindOf(config) === 'ObjectConfig' && !config.selection?.crossNamespace;
}

function randomConfig(random: Random, name: string): ConfigPlan {
  const kind = random.weighted<ConfigKind>([
    [2, 'NamespaceConfig'],
    [2, 'GroupConfig'],
    [1, 'UserConfig'],
    [2, 'ObjectConfig'],
  ]);
  const key = `${kind}/${name}` as const;
  const config = {
    key,
    selection: randomSelection(random, { key, selection: { crossNamespace: random.chance(0.5) } }),
  };
  const templates = Array.from({ length: random.between(1, 2) }, () => randomTemplate(random, config));
  if (kind !== 'NamespaceConfig' && !isConfined(config) && random.chance(0.75))
    templates.unshift({
      kind: 'Namespace',
      name: '*-space',
      label: 'a',
      ...(random.chance(0.2) && { deletionPolicy: 'Delete' }),
    });
  const account = random.chance(0.2) ? name : undefined;
  return { ...config, account, selects: random.pick(SELECTED_LABELS), templates, prune: randomGuards(random) };
}

/** A config that patches what this one renders, so that patches meet managed objects and each other. */
function patcherOf(random: Random, config: ConfigPlan): ConfigPlan {
  const templates = config.templates.map((template) => ({
    ...randomPatch(random, template),
    ...(random.chance(0.15) && { deletionPolicy: 'Orphan' as const }),
  }));
  return { ...config, key: `${kindOf(config)}/patches`, templates, prune: randomGuards(random) };
}

function isPatch({ mode, slot }: TemplatePlan): boolean {
  return mode === 'Patch' || slot !== undefined;
}

function randomPatch(random: Random, { kind, name, namespace, lookup }: Shape): TemplatePlan {
  const patch = { kind, name, namespace, value: random.pick(VALUES), lookup: lookup === 'copy' ? undefined : lookup };
  if (kind === 'RoleBinding') return { ...patch, slot: 'subject' };
  if (kind !== 'ConfigMap' && kind !== 'Secret') return { ...patch, slot: 'label' };
  return { ...patch, mode: 'Patch', slot: random.pick([undefined, undefined, 'note', 'note', 'label'] as const) };
}

function randomShape(random: Random, config: Pick<ConfigPlan, 'key' | 'selection'>): TemplatePlan {
  const kind = kindOf(config);
  const confined = isConfined(config);
  const value = random.pick(['blue', 'blue', 'pink']);
  const home = confined ? '@' : kind === 'NamespaceConfig' ? '*' : '*-space';
  const common = confined ? home : 'platform';
  const place = random.weighted([
    [6, { namespace: home, name: random.pick(['x', 'x', 'y']) }],
    [2, { namespace: common, name: 'of-*' }],
    [1, { namespace: common, name: 'shared' }],
  ]);
  const generated: Shape =
    kind === 'UserConfig' ? { kind: 'Group', name: '*-team', label: 'a', value } : { kind: 'Namespace', name: home };
  return random.weighted<TemplatePlan>([
    [4, { kind: 'ConfigMap', ...place, value, seeded: true, ...(random.chance(0.3) && { generated: true }) }],
    [1, { kind: 'ConfigMap', ...place, value, seeded: true, immutable: true, recreate: random.chance(0.7) }],
    [2, { kind: 'ConfigMap', ...place, name: `${place.name}-copy`, lookup: 'copy' }],
    [3, { kind: 'Secret', ...place, value, lookup: random.pick(['if', 'unless', 'if offered', 'must'] as const) }],
    [2, { kind: 'Secret', ...place, value }],
    [2, { kind: 'Secret', ...place, name: `${place.name}-copy`, value, copied: true }],
    [4, { kind: 'RoleBinding', ...place, value }],
    [1, { kind: 'ServiceAccount', ...place, ...(random.chance(0.5) && { name: 'default' }) }],
    [1, { kind: 'PersistentVolumeClaim', ...place, value, recreate: random.chance(0.5) }],
    [confined ? 0 : 2, generated],
  ]);
}

export function objectsOf(config: ConfigPlan): string[] {
  const sources = SOURCES[kindOf(config)].filter((key) => !isConfined(config) || key.startsWith('ServiceAccount/'));
  const names = sources.map((key) => key.slice(key.indexOf('/') + 1));
  if (kindOf(config) === 'NamespaceConfig') names.push('g1-space');
  const objects = config.templates.flatMap((template) => names.map((name) => objectOf(template, name)));
  return objects.map(({ kind, namespace, name }) => keyOf(kind, namespace, name));
}

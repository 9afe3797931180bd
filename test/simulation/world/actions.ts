import type { Cluster } from './cluster.ts';
import { apiVersionOf } from './installation.ts';
import {
  type ConfigKind,
  type ConfigSpec,
  type Guards,
  keyOfObject,
  MANAGED_LABEL,
  RECORD_ANNOTATION,
  type Stored,
  type TemplateSpec,
} from './objects.ts';
import { PATCH_MARKER } from './patches.ts';
import { canPatch, manifestOf, ORIGINAL, type Shape, shapeOf, textOf } from './shapes.ts';

/** Something that a person does. */
export interface Action {
  readonly label: string;
  run(cluster: Cluster): void;
}

export type TemplatePlan = Shape &
  Pick<TemplateSpec, 'mode' | 'deletionPolicy' | 'recreate' | 'adopt' | 'protect'> & {
    readonly order?: Pick<TemplateSpec, 'name' | 'dependsOn' | 'readyWhen'>;
  };

export interface ConfigPlan {
  /** `<kind>/<name>`. */
  readonly key: `${ConfigKind}/${string}`;
  /** It selects the sources that have this label. */
  readonly selects: string;
  readonly templates: readonly TemplatePlan[];
  readonly prune?: Guards;
  readonly selection?: Selection;
  /** The name of its `serviceAccount`. */
  readonly account?: string;
  readonly wait?: boolean;
  readonly gatePods?: boolean;
}

export type Selection = Pick<ConfigSpec, 'nameSelector' | 'source' | 'namespaceSelector' | 'crossNamespace'>;

export const TENANT_FINALIZER = 'tenant.example.com/hold';

function blank(key: string): Stored {
  const [kind = '', ...rest] = key.split('/');
  const name = rest.pop() ?? '';
  return { apiVersion: apiVersionOf(kind), kind, metadata: { name, ...(rest[0] && { namespace: rest[0] }) } };
}

function edit(label: string, key: string, change: (object: Stored) => void): Action {
  return { label: `${label} ${key}`, run: (cluster) => cluster.edit(key, change) };
}

function show(value: unknown): string {
  return String(JSON.stringify(value)).replaceAll('"', '');
}

export function together(...actions: Action[]): Action {
  return {
    label: actions.map(({ label }) => label).join(', and '),
    run: (cluster): void => {
      for (const action of actions) action.run(cluster);
    },
  };
}

export function remove(key: string): Action {
  return { label: `delete ${key}`, run: (cluster) => cluster.delete(key) };
}

/** A User comes with an Identity. */
export function addSource(key: string, ...labels: string[]): Action {
  const source = blank(key);
  source.metadata.labels = Object.fromEntries(labels.map((label) => [label, 'yes']));
  if (source.kind === 'Group') source.users = ['someone'];
  const create: Action = {
    label: `create ${key} with the labels ${show(labels)}`,
    run: (cluster) => cluster.create(source),
  };
  return source.kind === 'User' ? together(create, logIn(source.metadata.name)) : create;
}

export function logIn(name: string): Action {
  return {
    label: `give User/${name} an Identity`,
    run: (cluster): void => {
      const user = { name, uid: cluster.get(`User/${name}`)?.metadata.uid ?? '' };
      cluster.create({ ...blank(`Identity/${name}`), user });
      cluster.edit(`Identity/${name}`, (identity) => Object.assign(identity, { user }));
    },
  };
}

export function toggleLabel(key: string, label: string): Action {
  return edit(`toggle the label ${label} of`, key, ({ metadata }) => {
    const { [label]: had, ...others } = metadata.labels ?? {};
    metadata.labels = had ? others : { ...others, [label]: 'yes' };
  });
}

/** Someone other than the operator creates an object, or sets its value. */
export function put(key: string, value: string, manager = 'kubectl'): Action {
  const { kind, metadata } = blank(key);
  const object = manifestOf({
    kind,
    ...metadata,
    value,
    ...(key === ORIGINAL && { label: 'offered' }),
  } as Shape) as Stored;
  const change = (existing: Stored): void => {
    if (object.data) existing.data = { ...existing.data, value };
    if (object.users) existing.users = [value];
  };
  return {
    label: `as ${manager}, make ${key} hold ${value}`,
    run: (cluster) => (cluster.get(key) ? cluster.edit(key, change) : cluster.create(object, manager)),
  };
}

function templateSpec({ order, ...plan }: TemplatePlan): TemplateSpec {
  return { ...order, ...unorderedSpec(plan) };
}

/** What does not suit the shape is left out, so that any edit gives a valid config. */
function unorderedSpec({
  mode: asked,
  deletionPolicy,
  recreate,
  adopt,
  protect,
  ...shape
}: TemplatePlan): TemplateSpec {
  if (shape.slot || (asked === 'Patch' && canPatch(shape)))
    return { objectTemplate: textOf(shape), mode: 'Patch', ...(deletionPolicy === 'Orphan' && { deletionPolicy }) };
  const mode = asked === 'Patch' ? undefined : asked;
  const excludedPaths = shape.seeded ? ['.data.seed'] : undefined;
  const spec = { objectTemplate: textOf(shape), mode, deletionPolicy, recreate, adopt, excludedPaths };
  return protect && canProtect(spec) ? { ...spec, protect } : spec;
}

export function canProtect({ mode = 'Enforce' }: TemplateSpec): boolean {
  return ['Enforce', 'Exact', 'CreateOnly'].includes(mode);
}

function selector(key: string): ConfigSpec['labelSelector'] {
  return { matchExpressions: [{ key, operator: 'Exists' }] };
}

/** Creates the config, or puts its spec back. */
export function applyConfig({
  key,
  wait,
  gatePods,
  selects,
  templates,
  prune,
  selection,
  account,
}: ConfigPlan): Action {
  const serviceAccount = account && { namespace: 'default', name: account };
  const spec = {
    labelSelector: selector(selects),
    templates: templates.map(templateSpec),
    ...(wait && { wait }),
    ...(gatePods && { gatePods }),
    prune,
    ...selection,
    ...(serviceAccount && { serviceAccount }),
  };
  return {
    label: `apply ${key} ${show({ selects, wait, gatePods, ...selection, account, prune, templates })}`,
    run: (cluster): void => {
      if (cluster.get(key)) cluster.edit(key, (config) => Object.assign(config, { spec }));
      else cluster.create({ ...blank(key), spec });
    },
  };
}

function editSpec(label: string, key: string, change: (spec: ConfigSpec) => void): Action {
  return edit(label, key, ({ spec }) => spec && change(spec));
}

export function select(key: string, label: string): Action {
  return editSpec(`select by the label ${label} in`, key, (spec) =>
    Object.assign(spec, { labelSelector: selector(label) }),
  );
}

export function sourceOf(kind: string): Selection {
  return { source: { apiVersion: apiVersionOf(kind), kind } };
}

export function reselect(key: string, selection: Selection): Action {
  return editSpec(`set ${show(selection)} in`, key, (spec) => Object.assign(spec, selection));
}

export function toggleInvalid(key: string): Action {
  return editSpec(
    'toggle a misspelt selector in',
    key,
    ({
      labelSelector: {
        matchExpressions: [requirement],
      },
    }) => {
      requirement.operator = requirement.operator === 'Exists' ? 'Exits' : 'Exists';
    },
  );
}

export function toggleSuspend(key: string): Action {
  return editSpec('toggle suspend of', key, (spec) => Object.assign(spec, { suspend: !spec.suspend }));
}

export function setGuards(key: string, prune: Guards | undefined): Action {
  return editSpec(`set prune to ${show(prune)} in`, key, (spec) => Object.assign(spec, { prune }));
}

export function addTemplate(key: string, template: TemplatePlan): Action {
  return editSpec(`add the template ${show(template)} to`, key, (spec) => {
    spec.templates = [...(spec.templates ?? []), templateSpec(template)];
  });
}

export function dropTemplate(key: string, index: number): Action {
  return editSpec(`drop template ${index} of`, key, ({ templates = [] }) => {
    const [dropped] = templates.splice(index, 1);
    for (const template of templates)
      template.dependsOn &&= template.dependsOn.filter((name) => name !== dropped?.name);
  });
}

export function editTemplate(key: string, index: number, change: Partial<TemplatePlan>): Action {
  const words = Object.entries(change).map(([name, value]) => `${name}=${value}`);
  return editSpec(`set ${words} in template ${index} of`, key, ({ templates = [] }) => {
    const old = templates[index];
    if (!old) return;
    const { objectTemplate, excludedPaths: _paths, name, dependsOn, readyWhen, ...settings } = old;
    const order = { name, dependsOn, readyWhen };
    templates[index] = templateSpec({ ...shapeOf(objectTemplate), ...settings, order, ...change });
  });
}

export function removeOrphaning(key: string): Action {
  return { label: `delete ${key} with --cascade=orphan`, run: (cluster) => cluster.delete(key, 'Orphan') };
}

export function removeByForce(key: string): Action {
  const unfinalize = edit('take the finalizers off', key, ({ metadata }) =>
    Object.assign(metadata, { finalizers: [] }),
  );
  return together(unfinalize, remove(key));
}

/** What a backup tool would create again: the object without what the server sets. */
export function exported({ metadata, status: _status, ...rest }: Stored): Stored {
  const { name, namespace, labels, annotations, finalizers } = metadata;
  return { ...rest, metadata: { name, namespace, labels, annotations, finalizers } } as Stored;
}

export function reapply(key: string): Action {
  return {
    label: `export ${key}, delete it by force, and create it again with its finalizer`,
    run: (cluster): void => {
      const config = cluster.get(key);
      if (!config || config.metadata.deletionTimestamp) return;
      removeByForce(key).run(cluster);
      cluster.create(exported(config));
    },
  };
}

function editPatchMarkers(
  label: string,
  key: string,
  map: 'labels' | 'annotations',
  change?: (text: string) => string,
): Action {
  return edit(label, key, ({ metadata }) => {
    const markers = metadata[map] ?? {};
    for (const [name, text] of Object.entries(markers)) {
      if (!name.startsWith(PATCH_MARKER)) continue;
      if (change) markers[name] = change(text);
      else delete markers[name];
    }
  });
}

/** What a tenant can do to what a patch has written. */
export const PATCH_EDITS = {
  overwrite: (key: string): Action =>
    edit('overwrite what is patched in', key, (object) => {
      const { data, metadata, subjects } = object;
      if (data?.note) data.note = 'mine';
      if (metadata.labels?.note) metadata.labels.note = 'mine';
      if (subjects) object.subjects = subjects.slice(0, 1);
    }),
  annotate: (key: string): Action =>
    edit('write notes of their own in', key, ({ data, metadata }) => {
      metadata.labels = { ...metadata.labels, note: 'ours' };
      if (data) data.note = 'ours';
    }),
  unlabel: (key: string): Action => editPatchMarkers("take the patches' labels off", key, 'labels'),
  unrecord: (key: string): Action => editPatchMarkers("take the patches' records off", key, 'annotations'),
  forge: (key: string): Action =>
    editPatchMarkers('forge the former values in', key, 'annotations', (text) =>
      text.replace(/("is":"[^"]+")(,"was":"[^"]*")?/g, '$1,"was":"fake"'),
    ),
};

/** What a tenant can do to an object. */
export const TENANT_EDITS = {
  personalise: (key: string): Action =>
    edit('add a key to, and change the excluded value of,', key, ({ data }) => {
      if (data) Object.assign(data, { tenant: 'mine' }, data.seed && { seed: 'used' });
    }),
  freeze: (key: string): Action =>
    edit('set immutable on', key, (object) => object.data && Object.assign(object, { immutable: true })),
  hold: (key: string): Action =>
    edit('put a finalizer on', key, ({ metadata }) => Object.assign(metadata, { finalizers: [TENANT_FINALIZER] })),
  unlabel: (key: string): Action =>
    edit('take the managed label off', key, ({ metadata }) => delete metadata.labels?.[MANAGED_LABEL]),
  unrecord: (key: string): Action =>
    edit('take the record off', key, ({ metadata }) => delete metadata.annotations?.[RECORD_ANNOTATION]),
  copy: (key: string): Action => ({
    label: `copy ${key} with its markers and field managers`,
    run: (cluster): void => {
      const original = cluster.get(key);
      if (!original) return;
      const copy = exported(original);
      Object.assign(copy.metadata, { name: `copy-of-${copy.metadata.name}`, finalizers: [] });
      cluster.create(copy);
      // A create makes its sender the owner of every field, so backup tools put the owners back afterwards.
      const { managedFields } = original.metadata;
      cluster.edit(keyOfObject(copy), ({ metadata }) => Object.assign(metadata, { managedFields }));
    },
  }),
  remove,
};

import { InputError } from '../../api/errors.ts';
import { groupKind, identityOf, isObject, type JsonObject, type KubeObject, type TypeName } from '../../api/object.ts';
import type { Manifest } from '../../manifests/manifests.ts';
import { userUidOf } from '../../select/selection.ts';
import type { LookupQuery } from '../../template/contract.ts';
import { describePath } from '../../template/output/manifest-error.ts';
import { addDefaults } from '../dry-run/server-defaults.ts';
import type { Catalog } from './catalog.ts';
import { isHiddenFrom, type OutputObject, type Party, written } from './outputs.ts';

const PROJECT = { apiVersion: 'project.openshift.io/v1', kind: 'Project' };
const IDENTITY = 'Identity.user.openshift.io';
const SELECTED_ON = /^(Namespace|(Group|User|Identity)\.user\.openshift\.io)$/;

/** Objects from files, seen as if they had been applied to a cluster in order, and then what configs have made. */
export class Inventory {
  /** The kinds that have been selected from or looked up. */
  readonly kindsRead = new Set<string>();
  private readonly objects = new Map<string, KubeObject>();
  /** What each object that a config has written is made of. */
  private readonly layers = new Map<KubeObject, { file: KubeObject | undefined; outputs: OutputObject[] }>();
  private readonly lists = new Map<string, KubeObject[]>();
  private readonly identities = new Map<string, KubeObject[]>();
  private readonly catalog: Catalog;

  constructor(manifests: readonly Manifest[], catalog: Catalog, outputs: readonly OutputObject[]) {
    this.catalog = catalog;
    for (const object of manifests.map((manifest) => this.asStored(manifest.object)))
      this.objects.set(identityOf(object, object.metadata.namespace, object.metadata.name), object);
    this.addOutputs(outputs);
    for (const key of [...this.objects.keys()].sort()) {
      const object = this.objects.get(key) as KubeObject;
      append(this.lists, `${groupKind(object)}/`, object);
      if (object.metadata.namespace) append(this.lists, `${groupKind(object)}/${object.metadata.namespace}`, object);
    }
    for (const identity of this.lists.get(`${IDENTITY}/`) ?? []) {
      const user = isObject(identity.user) ? identity.user : {};
      if (user.uid) append(this.identities, `uid/${user.uid}`, identity);
      if (user.name) append(this.identities, `name/${user.name}`, identity);
    }
  }

  get(identity: string): KubeObject | undefined {
    return this.objects.get(identity);
  }

  sources(type: TypeName, reader: Party): readonly KubeObject[] {
    return this.list(type, '', reader);
  }

  /** One that the input lacks is taken to exist, with no labels of its own. */
  namespace(name: string): KubeObject {
    const type = { apiVersion: 'v1', kind: 'Namespace' };
    this.kindsRead.add(type.kind);
    const project = this.objects.get(identityOf(PROJECT, undefined, name));
    return this.objects.get(identityOf(type, undefined, name)) ?? { ...type, metadata: project?.metadata ?? { name } };
  }

  /** By UID as in a cluster, and by name where a file leaves either UID out. */
  identitiesOf({ metadata: { uid, name } }: KubeObject): KubeObject[] {
    this.kindsRead.add(IDENTITY);
    const byName = (this.identities.get(`name/${name}`) ?? []).filter((identity) => !uid || !userUidOf(identity));
    return [...(this.identities.get(`uid/${uid}`) ?? []), ...byName];
  }

  lookup(query: LookupQuery, reader: Party): JsonObject {
    const namespaced = this.catalog.find(query)?.namespaced;
    const namespace = namespaced === false ? '' : query.namespace;
    if (namespaced === undefined && this.catalog.builtInKinds(query.apiVersion)) {
      throw new Error(`Kubernetes has no such kind in ${query.apiVersion}`);
    }
    if (query.name === '')
      return {
        apiVersion: query.apiVersion,
        kind: `${query.kind}List`,
        items: this.list(query, namespace, reader).map(withNameLabel),
      };
    if (namespaced && namespace === '') throw new Error('the kind is namespaced, so a name needs a namespace');
    this.kindsRead.add(groupKind(query));
    const found = this.seenBy(reader, this.objects.get(identityOf(query, namespace, query.name)));
    return found ? withNameLabel(found) : {};
  }

  private list(type: TypeName, namespace: string, reader: Party): KubeObject[] {
    this.kindsRead.add(groupKind(type));
    const objects = this.lists.get(`${groupKind(type)}/${namespace}`) ?? [];
    return this.layers.size === 0 ? objects : objects.flatMap((object) => this.seenBy(reader, object) ?? []);
  }

  private seenBy(reader: Party, object: KubeObject | undefined): KubeObject | undefined {
    const { file, outputs = [] } = (object && this.layers.get(object)) ?? {};
    const visible = outputs.filter((output) => !isHiddenFrom(reader, output));
    return visible.length === outputs.length ? object : this.withDefaults(written(file, visible));
  }

  private addOutputs(outputs: readonly OutputObject[]): void {
    const byIdentity = new Map<string, OutputObject[]>();
    for (const output of outputs) {
      const object = asApplied(output.object, this.catalog.find(output.object)?.namespaced);
      append(byIdentity, identityOf(object, object.metadata.namespace, object.metadata.name), { ...output, object });
    }
    for (const [identity, layers] of byIdentity) {
      const file = this.objects.get(identity);
      const object = this.withDefaults(written(file, layers));
      if (!object) continue;
      this.objects.set(identity, object);
      this.layers.set(object, { file, outputs: layers });
    }
  }

  private asStored(object: KubeObject): KubeObject {
    return this.withDefaults(asApplied(object, this.catalog.find(object)?.namespaced)) as KubeObject;
  }

  /** Those of its CRD, if that is in the input. */
  private withDefaults(object: KubeObject | undefined): KubeObject | undefined {
    const crd = object && this.catalog.crdOf(object);
    if (!crd) return object;
    const copy = structuredClone(object);
    addDefaults(copy, crd);
    return copy;
  }
}

/** Throws an InputError on a source that the API server would refuse. */
export function checkSources(manifests: readonly Manifest[]): void {
  const named = new Set(manifests.flatMap(({ object }) => sourceTypeIn(object)));
  const problems = manifests
    .filter(({ object }) => SELECTED_ON.test(groupKind(object)) || named.has(groupKind(object)))
    .flatMap(problemsOf);
  if (problems.length > 0) throw new InputError(problems.join('\n'));
}

/** The group and kind that an ObjectConfig selects. Its spec has not been checked yet. */
function sourceTypeIn({ kind, spec }: KubeObject): string[] {
  const source = kind === 'ObjectConfig' && isObject(spec) ? spec.source : undefined;
  return isObject(source) ? [groupKind({ apiVersion: String(source.apiVersion), kind: String(source.kind) })] : [];
}

function append<T>(lists: Map<string, T[]>, key: string, item: T): void {
  const list = lists.get(key) ?? [];
  list.push(item);
  lists.set(key, list);
}

/** With its namespace settled, and a Secret's stringData folded into its data. */
export function asApplied(object: KubeObject, namespaced: boolean | undefined, namespace = 'default'): KubeObject {
  const fields = Object.entries(object.metadata).filter(([, value]) => value !== null);
  const metadata = Object.fromEntries(fields) as KubeObject['metadata'];
  if (namespaced) metadata.namespace ||= namespace;
  else if (namespaced === false) delete metadata.namespace;
  const { stringData, ...rest } = object;
  if (groupKind(object) !== 'Secret' || !isObject(stringData)) return { ...object, metadata };
  const folded = Object.entries(stringData).map(([key, text]) => [key, Buffer.from(String(text)).toString('base64')]);
  return { ...rest, metadata, data: { ...(object.data as JsonObject), ...Object.fromEntries(folded) } };
}

/** An unquoted `true` in a label would otherwise just fail to match. */
function problemsOf({ object, where }: Manifest): string[] {
  const { labels, annotations } = object.metadata;
  const collections: [path: string[], value: unknown, shape: 'map' | 'list'][] = [
    [['metadata', 'labels'], labels, 'map'],
    [['metadata', 'annotations'], annotations, 'map'],
    [['extra'], object.extra, 'map'],
    [['users'], object.users, 'list'],
    [['groups'], object.groups, 'list'],
    [['identities'], object.identities, 'list'],
  ];
  const problem = (path: PropertyKey[], text: string): string =>
    `${where(...path)}: ${object.kind} ${object.metadata.name}: ${describePath(path)} must be ${text}`;
  return collections.flatMap(([path, value, shape]) => {
    if (path[0] !== 'metadata' && !SELECTED_ON.test(groupKind(object))) return [];
    if (value === undefined || value === null) return [];
    if (shape === 'map' ? !isObject(value) : !Array.isArray(value)) return [problem(path, `a ${shape}`)];
    return Object.entries(value)
      .filter(([, item]) => typeof item !== 'string')
      .map(([key]) => problem([...path, shape === 'map' ? key : Number(key)], 'a string; quote it'));
  });
}

/** The API server gives every Namespace this label, and selectors and lookups rely on it. */
export function withNameLabel(object: KubeObject): KubeObject {
  if (object.kind !== 'Namespace') return object;
  const { metadata } = object;
  return {
    ...object,
    metadata: { ...metadata, labels: { ...metadata.labels, 'kubernetes.io/metadata.name': metadata.name } },
  };
}

import { CONFIG_KINDS, type ConfigKind } from '../../api/kinds.ts';
import { type KubeObject, sameJson } from '../../api/object.ts';
import type { Resource } from '../../kube/resource.ts';
import { type IdentitiesOf, type NamespaceOf, userUidOf } from '../../select/selection.ts';
import { homeOf, parseSourceKey } from '../../select/source.ts';
import { edit } from './edit.ts';
import { isStarting, known, type Maybe, namespaceTopic, unwatched, type WatchState } from './known.ts';
import type { Model } from './model.ts';
import type { Collection, SourceQuery, SourceSet } from './rows.ts';
import { type FixedKind, fixedSet, headAndBodyOf, idOfQuery, NO_SOURCES, queriedSet } from './source-sets.ts';

export function isSynced({ collections }: SourceSet): boolean {
  return collections.every(({ watch }) => watch.synced);
}

export function failedCollection({ collections }: SourceSet): Collection | undefined {
  return collections.find(({ watch }) => watch.error);
}

/** The sources by key, as long as they are being kept up to date. */
export function currentSources(set: SourceSet): Maybe<ReadonlyMap<string, KubeObject>> {
  const behind = failedCollection(set) ?? set.collections.find(({ watch }) => !watch.healthy);
  return behind ? unwatched(behind.watch, `the ${behind.resource.plural}`, set) : known(set.collections[0].objects);
}

/** The table of the cluster's Namespaces, and of other sources from when a config first needs them. */
export class Sources {
  readonly #model: Model;
  readonly #sets = new Map<string, SourceSet>();
  /** The sources' keys by namespace, for the sets that select by its labels. */
  readonly #residents = new Map<SourceSet, Map<string, Set<string>>>();
  readonly #identitiesByUser = new Map<string, Set<KubeObject>>();
  readonly #userNames = new Map<string, string>();

  constructor(model: Model) {
    this.#model = model;
  }

  readonly identitiesOf: IdentitiesOf = (uid) => this.#identitiesByUser.get(uid) ?? [];

  readonly namespaceOf: NamespaceOf = (name) => this.namespaces.collections[0].objects.get(name);

  get all(): Iterable<SourceSet> {
    return this.#sets.values();
  }

  get namespaces(): SourceSet {
    return this.setOf('Namespace');
  }

  get starting(): boolean {
    return [...this.all].some(({ collections }) => collections.some(({ watch }) => isStarting(watch)));
  }

  ofType(type: string): SourceSet[] {
    return [...this.all].filter((set) => set.type === type);
  }

  setOf(kind: FixedKind): SourceSet {
    return this.#sets.get(kind) ?? this.#add(fixedSet(kind));
  }

  /** Adds the set if need be, which starts its watch. */
  setFor(kind: ConfigKind, { query }: { readonly query?: SourceQuery | undefined }): SourceSet {
    const { source } = CONFIG_KINDS[kind];
    if (source !== 'Object') return this.setOf(source);
    if (!query) return NO_SOURCES;
    return this.#sets.get(idOfQuery(query)) ?? this.#add(queriedSet(query, this.namespaces.collections[0]));
  }

  /** Ends the watches of the queries that no config has any more. */
  dropUnused(): void {
    for (const [id, set] of this.#sets) {
      if (set.kind !== 'Object' || this.#model.configs.all.some(({ sources }) => sources === set)) continue;
      this.#sets.delete(id);
      this.#residents.delete(set);
      this.#model.events.emit('sourcesDropped', set);
      this.#model.announce(set);
    }
  }

  /** `object` is undefined for one that is gone. */
  put(set: SourceSet, collection: Collection, key: string, object: KubeObject | undefined): void {
    const { objects, bodies } = edit(collection);
    const before = objects.get(key);
    const [now, body] = object ? headAndBodyOf(collection, object) : [];
    const isSame = body === bodies.get(key) && sameButForVersion(now, before);
    if (now) objects.set(key, now);
    else objects.delete(key);
    if (body === undefined) bodies.delete(key);
    else if (!isSame) bodies.set(key, body);
    edit(collection).heardAt = this.#model.clock.elapsed();

    const isSource = collection === set.collections[0];
    const affected = isSource ? [key] : this.#indexIdentity(now, before);
    if (isSource && set.kind === 'User') this.#indexUser(key, now, before);
    this.#indexResident(set, key, now !== undefined);
    if (set.kind === 'Namespace') this.#model.withholding.namespaceChanged(key, now);
    if (!isSynced(set) || isSame) return;
    for (const source of affected) this.#model.pairs.sourceChanged(set, source);
    if (isSource && now && before && now.metadata.uid !== before.metadata.uid) this.#model.once.renewSource(set, key);
    if (set.kind !== 'Namespace') return;
    if (!sameJson(now?.metadata.labels, before?.metadata.labels)) {
      this.#reselectResidents(key);
      this.#model.events.emit('namespaceRelabelled', key);
    }
    if (now && now.metadata.uid !== before?.metadata.uid) this.#model.once.renew(key);
    this.#model.announce(namespaceTopic(key));
  }

  setResource(collection: Collection, resource: Resource): void {
    edit(collection).resource = resource;
  }

  setWatch(collection: Collection, watch: WatchState): void {
    const sets = [...this.all].filter(({ collections }) => collections.includes(collection));
    const unsynced = sets.filter((set) => !isSynced(set));
    edit(collection).watch = watch;
    for (const config of this.#model.configs.all) {
      if (!sets.includes(config.sources)) continue;
      if (unsynced.includes(config.sources) && isSynced(config.sources)) this.#model.pairs.selectAll(config);
      this.#model.events.emit('config', config);
    }
    if (unsynced.some(isSynced)) {
      this.#model.objects.sourcesListed();
      this.#model.once.renew();
    }
    for (const set of sets) this.#model.announce(set);
  }

  setCrd(collection: Collection, uid: string): void {
    edit(collection).crd = uid;
  }

  #add(set: SourceSet): SourceSet {
    const [{ id, query }] = set.collections;
    this.#sets.set(id, set);
    if (query?.selectsNamespaces) this.#residents.set(set, new Map());
    this.#model.events.emit('sourcesAdded', set);
    return set;
  }

  #indexResident(set: SourceSet, key: string, exists: boolean): void {
    const byNamespace = this.#residents.get(set);
    if (!byNamespace) return;
    const home = homeOf(set.type, parseSourceKey(key)) ?? '';
    const keys = byNamespace.get(home) ?? new Set<string>();
    if (exists) byNamespace.set(home, keys.add(key));
    else if (keys.delete(key) && keys.size === 0) byNamespace.delete(home);
  }

  #reselectResidents(namespace: string): void {
    for (const [set, byNamespace] of this.#residents) {
      if (!isSynced(set)) continue;
      for (const key of byNamespace.get(namespace) ?? []) this.#model.pairs.sourceChanged(set, key);
    }
  }

  #indexUser(name: string, now: KubeObject | undefined, before: KubeObject | undefined): void {
    this.#userNames.delete(before?.metadata.uid ?? '');
    if (now) this.#userNames.set(now.metadata.uid ?? '', name);
  }

  /** Gives the names of the Users that the Identity belongs or belonged to. */
  #indexIdentity(now: KubeObject | undefined, before: KubeObject | undefined): string[] {
    const [from, to] = [before && userUidOf(before), now && userUidOf(now)];
    if (before && from) {
      const identities = this.#identitiesByUser.get(from);
      if (identities?.delete(before) && identities.size === 0) this.#identitiesByUser.delete(from);
    }
    if (now && to) this.#identitiesByUser.set(to, (this.#identitiesByUser.get(to) ?? new Set<KubeObject>()).add(now));
    return [...new Set([from, to])].flatMap((uid) => this.#userNames.get(uid ?? '') ?? []);
  }
}

function sameButForVersion(a: KubeObject | undefined, b: KubeObject | undefined): boolean {
  const unversioned = (object: KubeObject | undefined): KubeObject | undefined =>
    object && { ...object, metadata: { ...object.metadata, resourceVersion: '' } };
  return sameJson(unversioned(a), unversioned(b));
}

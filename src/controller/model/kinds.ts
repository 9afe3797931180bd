import { groupKind } from '../../api/object.ts';
import type { KindInUse } from '../../api/status.ts';
import { NotServedError } from '../../kube/errors.ts';
import type { Resource } from '../../kube/resource.ts';
import { edit } from './edit.ts';
import { isComplete, isStarting, known, type Maybe, STARTING, unwatched, type WatchState } from './known.ts';
import type { Model } from './model.ts';
import { isPatchEntry, isPatchTable, type PatchTable } from './patches.ts';
import { Entry, type ManagedKind } from './rows.ts';

/** All configs share the table of a kind's managed objects, which has the kind's name. Each has its own for patches. */
export function tableName(type: KindInUse, configKey: string): string {
  return type.patched ? `${groupKind(type)} (patched by ${configKey})` : groupKind(type);
}

/** The watch that covers this entry. */
export function watchOf({ kind, namespace }: Entry): WatchState {
  return kind.watches.get(namespace) ?? kind.watches.values().next().value ?? STARTING;
}

/** False once the entry has been forgotten. */
export function isFiled(entry: Entry): boolean {
  return entry.kind.entries.get(entry.key) === entry;
}

export function isListing({ watches }: ManagedKind): boolean {
  return [...watches.values()].some(isStarting);
}

/** Every object of this kind that carries our label. */
export function allEntries(kind: ManagedKind): Maybe<Iterable<Entry>> {
  const behind = [...kind.watches.values()].find((watch) => !isComplete(watch));
  return behind ? unwatched(behind, `${kind.name} objects`, kind) : known(kind.entries.values());
}

/** The table of managed kinds, and the index of their entries. */
export class Kinds {
  readonly #model: Model;
  readonly #byName = new Map<string, ManagedKind>();
  /** The entries by namespace. It is built when it is first needed, which in most clusters is never. */
  #byNamespace: Map<string, Set<Entry>> | undefined;

  constructor(model: Model) {
    this.#model = model;
  }

  get all(): Iterable<ManagedKind> {
    return this.#byName.values();
  }

  get(name: string): ManagedKind | undefined {
    return this.#byName.get(name);
  }

  *entries(): Generator<Entry> {
    for (const kind of this.all) yield* kind.entries.values();
  }

  /** One for each config that patches objects of this group and kind. */
  patchTables(type: string): PatchTable[] {
    return [...this.all].filter(isPatchTable).filter((kind) => kind.type === type);
  }

  /** One object's entries: as a managed object, and as the target of each config's patch. */
  entriesOf(type: string, key: string): Entry[] {
    return [...this.all].flatMap((table) => (table.type === type && table.entries.get(key)) || []);
  }

  /** Other configs' patches on the entry's object. */
  otherPatchesOf({ kind, key }: Entry): Entry[] {
    return this.patchTables(kind.type).flatMap((table) => (table !== kind && table.entries.get(key)) || []);
  }

  namespaceEntry(name: string): Entry | undefined {
    return this.get('Namespace')?.entries.get(`/${name}`);
  }

  /** Known once all objects of these kinds are. */
  listed(names: Iterable<string>): Maybe<void> {
    for (const name of names) {
      const kind = this.get(name);
      const entries = kind && allEntries(kind);
      if (entries && !entries.known) return entries;
    }
    return known(undefined);
  }

  /** Every object in the namespace that any config claims or has written. */
  contentsOf(namespace: string): Maybe<Iterable<Entry>> {
    const names = this.#model.configs.all.flatMap(({ kinds }) => [...kinds.keys()]);
    const listed = this.listed(new Set(names.filter((name) => !this.get(name)?.patchedBy)));
    if (!listed.known) return listed;
    return known(this.entriesIn(namespace).filter((entry) => !isPatchEntry(entry)));
  }

  entriesIn(namespace: string): Entry[] {
    if (!this.#byNamespace) {
      this.#byNamespace = new Map();
      for (const entry of this.entries()) this.#index(entry);
    }
    return [...(this.#byNamespace.get(namespace) ?? [])];
  }

  /** Adds the kind if need be, which starts its watch. */
  of(type: KindInUse, configKey = ''): ManagedKind {
    const { apiVersion, kind: kindName } = type;
    const name = tableName(type, configKey);
    let kind = this.get(name);
    if (kind) return kind;
    const resource = { apiVersion, kind: kindName, plural: '', namespaced: true };
    // The kind's scope is learnt from the first watch, so that one starts alone. If the kind is cluster-scoped, the
    // watch ignores its namespace.
    const first = this.#model.settings.scope.namespaces[0] ?? '';
    const { sources } = this.#model;
    kind = {
      ...{ name, resource, entries: new Map(), watches: new Map([[first, STARTING]]), listedAt: 0 },
      ...{ type: groupKind(type), patchedBy: type.patched ? configKey : undefined },
      get isSource(): boolean {
        return sources.ofType(name).length > 0;
      },
    };
    this.#byName.set(name, kind);
    this.#model.events.emit('kindAdded', kind);
    return kind;
  }

  entryOf(kind: ManagedKind, namespace: string, name: string): Entry {
    // `join` copies the text. A concatenation would keep alive the whole rendered text that the parts were cut from.
    const key = [namespace, name].join('/');
    let entry = kind.entries.get(key);
    if (entry) return entry;
    entry = new Entry(kind, key);
    edit(kind).entries.set(key, entry);
    this.#index(entry);
    return entry;
  }

  /** Drops an entry that is neither claimed nor ours. Never call it while a request for the entry is under way. */
  forgetIfUnused(entry: Entry): void {
    if (entry.claims.length === 0 && !entry.unwanted && !entry.activity.released && isFiled(entry)) this.#forget(entry);
  }

  noteScope(kind: ManagedKind, resource: Resource): void {
    if (kind.resource.namespaced !== resource.namespaced) this.setResource(kind, resource);
  }

  setResource(kind: ManagedKind, resource: Resource): void {
    edit(kind).resource = resource;
    // A CRD has been replaced by one of another scope, and these went with it.
    for (const entry of [...kind.entries.values()]) {
      if (resource.namespaced === (entry.namespace !== '')) continue;
      this.#model.objects.disown(entry, 'unseen');
      this.#model.entryChanged(entry, 'bulk');
      for (const { pair } of entry.claims) this.#model.pairs.invalidate(pair);
    }
  }

  /** `namespace` is empty for the watch that covers the cluster. */
  setWatch(kind: ManagedKind, namespace: string, watch: WatchState): void {
    const wasSynced = kind.watches.get(namespace)?.synced;
    edit(kind).watches.set(namespace, watch);
    for (const entry of wasSynced && watch.synced ? [] : entriesUnder(kind, namespace)) {
      if (watch.error instanceof NotServedError) this.#model.objects.disown(entry, 'unseen');
      this.#model.entryChanged(entry, 'bulk');
    }
    for (const config of this.#model.configs.all)
      if (config.kinds.has(kind.name)) this.#model.events.emit('config', config);
    this.#model.announce(kind);
  }

  /** Ends the watches of the kinds that no config uses. */
  dropUnused(): void {
    for (const kind of this.all) {
      if (this.#model.configs.all.some(({ kinds }) => kinds.has(kind.name)) || isInUse(kind)) continue;
      for (const entry of kind.entries.values()) this.#forget(entry);
      this.#byName.delete(kind.name);
      this.#model.events.emit('kindDropped', kind);
      this.#model.announce(kind);
    }
  }

  #index(entry: Entry): void {
    const index = this.#byNamespace;
    index?.set(entry.namespace, (index.get(entry.namespace) ?? new Set<Entry>()).add(entry));
  }

  #forget(entry: Entry): void {
    this.#model.once.forgetStart(entry);
    edit(entry.kind).entries.delete(entry.key);
    const neighbours = this.#byNamespace?.get(entry.namespace);
    if (neighbours?.delete(entry) && neighbours.size === 0) this.#byNamespace?.delete(entry.namespace);
    this.#model.events.emit('entryForgotten', entry);
    this.#model.announceEntry(entry);
  }
}

/** The entries that the watch of this namespace covers. */
export function entriesUnder({ entries, resource }: ManagedKind, namespace: string): Entry[] {
  const all = [...entries.values()];
  return namespace && resource.namespaced ? all.filter((entry) => entry.namespace === namespace) : all;
}

function isInUse({ entries }: ManagedKind): boolean {
  for (const { claims, unwanted, activity } of entries.values())
    if (claims.length > 0 || unwanted?.config || activity.recreate || activity.write) return true;
  return false;
}

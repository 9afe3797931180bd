import { MANAGED_LABEL } from '../../api/markers.ts';
import type { KubeObject } from '../../api/object.ts';
import type { WatchState } from '../../controller/model/known.ts';
import { isPatchTable } from '../../controller/model/patches.ts';
import type { Collection, Entry, ManagedKind, SourceSet } from '../../controller/model/rows.ts';
import type { ObserverContext } from '../../controller/observe/context.ts';
import { patchMarker } from '../../enforce/patch/record.ts';
import { ApiError, NotServedError } from '../../kube/errors.ts';
import { isPathSegment, type ObjectRef, objectPath, type Resource, serves } from '../../kube/resource.ts';
import { userUidOf } from '../../select/selection.ts';
import { homeOf, type Named, parseSourceKey } from '../../select/source.ts';

const WHOLE: WatchState = { synced: true, healthy: true, error: undefined };

/** Takes the place of the watches: reads single objects and namespaces into the model, each of them once. */
export class Feed {
  /** Managed objects as the server gave them. */
  readonly objects = new Map<Entry, KubeObject>();
  /** Rises with each request for something new. */
  asked = 0;
  readonly #context: ObserverContext;
  readonly #done = new Map<string, Promise<unknown>>();
  readonly #failures = new Map<ManagedKind, Error>();

  constructor(context: ObserverContext) {
    this.#context = context;
  }

  /** Undefined for an object that does not exist. Each caller gets a copy of its own. */
  async get(ref: ObjectRef): Promise<KubeObject | undefined> {
    return structuredClone(await this.#once(objectPath(ref), () => this.#context.client.get(ref)));
  }

  /** From now on the model takes it that the set has only the sources that are read into it. */
  async openSources(set: SourceSet): Promise<void> {
    const { model, discovery } = this.#context;
    for (const collection of set.collections) {
      await this.#once(`sources ${collection.id}`, async () => {
        try {
          model.sources.setResource(collection, await discovery.resolve(collection.resource));
          model.sources.setWatch(collection, WHOLE);
        } catch (error) {
          model.sources.setWatch(collection, failing(error));
        }
      });
    }
  }

  /** Reads a source, and what decides whether it is selected. */
  source(set: SourceSet, key: string): Promise<void> {
    const { sources } = this.#context.model;
    const [collection] = set.collections;
    return this.#once(`source ${collection.id} ${key}`, async () => {
      const { resource, watch } = collection;
      const named = nameOfSource(resource, key);
      if (!resource.plural || !watch.healthy || !named) return;
      try {
        const object = await this.get({ resource, ...named });
        if (!object) return;
        await this.#surroundings(set, named, object);
        sources.put(set, collection, key, object);
      } catch (error) {
        // Little can be said without the Namespaces.
        if (set.kind === 'Namespace') throw error;
        sources.setWatch(collection, { ...failing(error), synced: true });
      }
    });
  }

  /** Reads what else the selectors ask about a source: its Namespace, or a User's Identities. */
  async #surroundings(set: SourceSet, named: Named, object: KubeObject): Promise<void> {
    const [collection, identities] = set.collections;
    const home = collection.query?.selectsNamespaces ? homeOf(set.type, named) : undefined;
    if (home) await this.source(this.#context.model.sources.namespaces, home);
    if (set.kind === 'User' && identities) await this.#identities(set, identities, object);
  }

  /** Reads every object with one of our labels in one namespace. */
  async contents(namespace: string): Promise<void> {
    const { model, client } = this.#context;
    const list = async (kind: ManagedKind, resource: Resource): Promise<void> => {
      if (!resource.namespaced || !serves(resource, 'list')) return;
      const labelSelector = `${isPatchTable(kind) ? patchMarker(kind.patchedBy) : MANAGED_LABEL}=true`;
      await client.list(resource, { namespace, labelSelector }, (object) =>
        this.#put(model.kinds.entryOf(kind, namespace, object.metadata.name), object),
      );
    };
    await Promise.all(
      [...model.kinds.all].map((kind) =>
        this.#ofKind(`contents ${kind.name} ${namespace}`, kind, (resource) => list(kind, resource)),
      ),
    );
  }

  async object(entry: Entry): Promise<void> {
    await this.#ofKind(`object ${entry.identity}`, entry.kind, async (resource) => {
      if (entry.knowledge !== 'known') this.#put(entry, await this.get(entry.refAs(resource)));
    });
  }

  /** From now on the model takes it that each kind has only the objects that were read, and so it can decide. */
  closeKinds(): void {
    const { kinds } = this.#context.model;
    for (const kind of [...kinds.all]) {
      const failure = this.#failures.get(kind);
      for (const namespace of kind.watches.keys()) kinds.setWatch(kind, namespace, failure ? failing(failure) : WHOLE);
    }
  }

  #put(entry: Entry, object: KubeObject | undefined): void {
    const { objects } = this.#context.model;
    if (object) this.objects.set(entry, object);
    objects.read(entry, object, objects.tick);
  }

  /** A User names its Identities on OpenShift. Where it does not, all have to be looked at. */
  async #identities(set: SourceSet, collection: Collection, user: KubeObject): Promise<void> {
    const { model, client } = this.#context;
    const { resource } = collection;
    const put = (identity: KubeObject | undefined): void => {
      if (identity && userUidOf(identity) === user.metadata.uid)
        model.sources.put(set, collection, identity.metadata.name, identity);
    };
    const names = Array.isArray(user.identities) ? user.identities.map(String).filter(isPathSegment) : [];
    if (names.length === 0) await client.list(resource, {}, put);
    for (const name of names) put(await this.get({ resource, name }));
  }

  /** A kind that cannot be read is to the model a kind that cannot be watched. */
  #ofKind(key: string, kind: ManagedKind, read: (resource: Resource) => Promise<void>): Promise<void> {
    const { model, discovery } = this.#context;
    return this.#once(key, async () => {
      try {
        const resource = await discovery.resolveAnyVersion(kind.resource);
        model.kinds.setResource(kind, resource);
        await read(resource);
      } catch (error) {
        this.#failures.set(kind, failing(error).error);
      }
    });
  }

  #once<T>(key: string, action: () => Promise<T>): Promise<T> {
    if (!this.#done.has(key)) {
      this.asked++;
      this.#done.set(key, action());
    }
    return this.#done.get(key) as Promise<T>;
  }
}

/** Only the server's refusals are part of an answer. Any other error ends the command. */
function failing(error: unknown): WatchState & { readonly error: Error } {
  if (!(error instanceof ApiError || error instanceof NotServedError)) throw error;
  return { synced: false, healthy: false, error };
}

/** Undefined if no object of this kind could have that key. */
function nameOfSource({ namespaced }: Resource, key: string): Named | undefined {
  const named: Named = namespaced ? parseSourceKey(key) : { name: key };
  return isPathSegment(named.name) && (!namespaced || isPathSegment(named.namespace ?? '')) ? named : undefined;
}

import { ConfigError } from '../../api/errors.ts';
import { mayHaveCrd } from '../../api/object.ts';
import { type Resource, serves } from '../../kube/resource.ts';
import { Watch, type WatchSink } from '../../kube/watch.ts';
import { checkClusterScoped, sourceKey } from '../../select/source.ts';
import type { WatchState } from '../model/known.ts';
import type { Collection, SourceSet } from '../model/rows.ts';
import type { ObserverContext } from './context.ts';
import type { CrdGuard } from './crd-guard.ts';
import { Stops } from './stops.ts';

/** Keeps each set of sources up to date, for as long as the model has it. */
export function watchSources(context: ObserverContext, guard: CrdGuard): void {
  const { model } = context;
  const stops = new Stops<SourceSet>(context.signal);
  model.events.on('sourcesAdded', (set) => {
    const signal = stops.begin(set);
    // The Namespaces that a query selects by have their own set, and so their own watch.
    const own = set.collections.filter(({ query }) => set.kind !== 'Object' || query);
    for (const collection of own) {
      const onSynced = (): void => {
        // A failure shows again, and is reported, when something is to be pruned.
        if (collection.watch.synced && mayHaveCrd(collection.resource)) guard.noteListed(collection).catch(() => {});
      };
      new CollectionWatch({ ...context, signal }, set, collection, onSynced);
    }
  });
  model.events.on('sourcesDropped', (set) => stops.end(set));
}

/** One watch for the cluster, or one for each namespace of WATCH_NAMESPACE. */
class CollectionWatch {
  readonly #context: ObserverContext;
  readonly #set: SourceSet;
  readonly #collection: Collection;
  readonly #onSynced: () => void;
  readonly #watches = new Map<string, Watch>();

  constructor(context: ObserverContext, set: SourceSet, collection: Collection, onSynced: () => void) {
    this.#context = context;
    this.#set = set;
    this.#collection = collection;
    this.#onSynced = onSynced;
    context.watches.set(collection.id, this.#watches);
    context.signal.addEventListener('abort', () => context.watches.delete(collection.id));
    // The kind's scope is learnt from the first watch, so that one starts alone. If the kind is cluster-scoped, the
    // watch ignores its namespace.
    this.#start(context.model.settings.scope.namespaces[0] ?? '');
  }

  #start(namespace: string): void {
    const { client, signal } = this.#context;
    const { query } = this.#collection;
    const target = {
      resolve: (stale: Resource | undefined): Promise<Resource> => this.#resolve(stale),
      namespace,
      ...(query?.labelSelector && { labelSelector: query.labelSelector }),
    };
    this.#watches.set(namespace, new Watch(client.as(query?.user), target, this.#sinkFor(namespace), signal));
  }

  async #resolve(stale: Resource | undefined): Promise<Resource> {
    const { model, discovery } = this.#context;
    const { query } = this.#collection;
    if (!query) return this.#collection.resource;
    if (stale) discovery.forget(stale);
    const resource = await discovery.resolve(query.type);
    if (!serves(resource, 'list')) throw new ConfigError(`spec.source: the kind ${resource.kind} cannot be listed`);
    if (!resource.namespaced) checkClusterScoped(resource, query.selectsNamespaces);
    model.sources.setResource(this.#collection, resource);
    for (const namespace of resource.namespaced ? model.settings.scope.namespaces : [])
      if (!this.#watches.has(namespace)) this.#start(namespace);
    return resource;
  }

  #sinkFor(namespace: string): WatchSink {
    const { sources } = this.#context.model;
    const [set, collection] = [this.#set, this.#collection];
    let unlisted = new Set<string>();
    return {
      listStarted: (): void => {
        const prefix = namespace && collection.resource.namespaced ? `${namespace}/` : '';
        unlisted = new Set([...collection.objects.keys()].filter((key) => key.startsWith(prefix)));
      },
      put: (object): void => {
        const key = sourceKey(object.metadata);
        unlisted.delete(key);
        sources.put(set, collection, key, object);
      },
      remove: ({ metadata }) => sources.put(set, collection, sourceKey(metadata), undefined),
      listEnded: (): void => {
        for (const key of unlisted) sources.put(set, collection, key, undefined);
        unlisted.clear();
      },
      stateChanged: (): void => {
        const wasSynced = collection.watch.synced;
        sources.setWatch(collection, stateOfAll([...this.#watches.values()]));
        if (!wasSynced) this.#onSynced();
      },
    };
  }
}

function stateOfAll(watches: readonly Watch[]): WatchState {
  return {
    synced: watches.every(({ synced }) => synced),
    healthy: watches.every(({ healthy }) => healthy),
    error: watches.find(({ error }) => error)?.error,
  };
}

import { PATCHED_LABEL } from '../../api/markers.ts';
import type { KubeObject } from '../../api/object.ts';
import { patchMarker } from '../../enforce/patch/record.ts';
import type { Resource } from '../../kube/resource.ts';
import { Watch, type WatchSink } from '../../kube/watch.ts';
import { STARTING } from '../model/known.ts';
import { isPatchTable } from '../model/patches.ts';
import type { ManagedKind } from '../model/rows.ts';
import { type ObserverContext, stateOf } from './context.ts';
import { Stops } from './stops.ts';

/** Watches the patched objects, once for each kind however many configs patch it. */
export function watchPatchedKinds(context: ObserverContext): void {
  const stops = new Stops<PatchWatch>(context.signal);
  const watches = new Map<string, PatchWatch>();
  context.model.events.on('kindAdded', (table) => {
    if (!isPatchTable(table)) return;
    const key = `${table.type} ${table.resource.apiVersion}`;
    const watch = watches.get(key) ?? new PatchWatch(context, table.resource, stops);
    watches.set(key, watch);
    watch.join(table, patchMarker(table.patchedBy));
  });
  context.model.events.on('kindDropped', (table) => {
    for (const [key, watch] of watches) if (watch.leave(table)) watches.delete(key);
  });
}

/** Passes each object on to the tables of the configs whose label it has. */
class PatchWatch {
  readonly #context: ObserverContext;
  readonly #stops: Stops<PatchWatch>;
  /** Each config's table, with its label. */
  readonly #tables = new Map<ManagedKind, string>();
  /** The tables that came after the list began, and may have objects that it passed over. */
  readonly #latecomers = new Set<ManagedKind>();
  /** By namespace, which is empty for the whole cluster. */
  readonly #watches = new Map<string, Watch>();
  #resource: Resource;
  #hasListed = false;

  constructor(context: ObserverContext, resource: Resource, stops: Stops<PatchWatch>) {
    this.#context = context;
    this.#resource = resource;
    this.#stops = stops;
  }

  join(table: ManagedKind, label: string): void {
    this.#tables.set(table, label);
    if (this.#tables.size === 1) this.#startAnew([...table.watches.keys()]);
    else if (this.#hasListed) void this.#admit(table, label);
  }

  /** Takes a config's table out. Gives true if it was the last one, which ends the watch. */
  leave(table: ManagedKind): boolean {
    this.#latecomers.delete(table);
    if (!this.#tables.delete(table) || this.#tables.size > 0) return false;
    this.#stops.end(this);
    return true;
  }

  /**
   * Adds a table to a watch that has already listed. A new config has patched nothing yet, so it usually needs no new
   * list.
   */
  async #admit(table: ManagedKind, label: string): Promise<void> {
    const { client, model } = this.#context;
    this.#latecomers.add(table);
    let hasObjects = false;
    const found = (): void => {
      hasObjects = true;
    };
    const options = { labelSelector: `${label}=true`, metadataOnly: true };
    for (const namespace of [...this.#watches.keys()])
      await client.list(this.#resource, { ...options, namespace }, found).catch(found);
    if (!this.#latecomers.delete(table)) return;
    if (hasObjects) return this.#startAnew([...this.#watches.keys()]);
    model.kinds.setResource(table, this.#resource);
    for (const [namespace, watch] of this.#watches) model.kinds.setWatch(table, namespace, stateOf(watch));
  }

  #startAnew(namespaces: readonly string[]): void {
    this.#stops.end(this);
    this.#latecomers.clear();
    this.#hasListed = false;
    const signal = this.#stops.begin(this);
    for (const namespace of namespaces) this.#start(namespace, signal);
  }

  #start(namespace: string, signal: AbortSignal): void {
    const target = {
      resolve: (stale: Resource | undefined): Promise<Resource> => this.#resolve(stale, signal),
      namespace,
      labelSelector: `${PATCHED_LABEL}=true`,
      // An object that lacks the common label gets it with the next patch, and must be found until then.
      alsoListed: (): string[] => [...this.#tables.values()].map((label) => `${label}=true,!${PATCHED_LABEL}`),
    };
    this.#watches.set(namespace, new Watch(this.#context.client, target, this.#sinkFor(namespace), signal));
  }

  async #resolve(stale: Resource | undefined, signal: AbortSignal): Promise<Resource> {
    const { model, discovery } = this.#context;
    if (stale) discovery.forget(stale);
    const resource = await discovery.resolveAnyVersion(this.#resource);
    signal.throwIfAborted();
    this.#resource = resource;
    for (const namespace of resource.namespaced ? model.settings.scope.namespaces : [])
      if (!this.#watches.has(namespace)) this.#start(namespace, signal);
    return resource;
  }

  /** As the list begins and no sooner, since a table may join right up to then. */
  #beginList(table: ManagedKind): number {
    const { kinds, objects } = this.#context.model;
    kinds.setResource(table, this.#resource);
    for (const namespace of this.#watches.keys())
      if (!table.watches.has(namespace)) kinds.setWatch(table, namespace, STARTING);
    return objects.listBegan(table);
  }

  #sinkFor(namespace: string): WatchSink {
    const { kinds, objects } = this.#context.model;
    let listBegan = new Map<ManagedKind, number>();
    const pass = (object: KubeObject, exists: boolean, isListed: boolean): void => {
      for (const [table, label] of this.#tables) {
        const hasLabel = object.metadata.labels?.[label] === 'true';
        if (hasLabel && exists) objects.seen(table, object, isListed ? listBegan.get(table) : undefined);
        else if (!isListed && (hasLabel || wasMarked(table, object, label))) objects.left(table, object);
      }
    };
    return {
      listStarted: (): void => {
        this.#hasListed = true;
        listBegan = new Map([...this.#tables.keys()].map((table) => [table, this.#beginList(table)]));
      },
      put: (object, isListed) => pass(object, true, isListed),
      remove: (object) => pass(object, false, false),
      listEnded: (): void => {
        for (const [table, began] of listBegan) if (this.#tables.has(table)) objects.listEnded(table, namespace, began);
      },
      stateChanged: (): void => {
        const state = stateOf(this.#watches.get(namespace) as Watch);
        for (const table of this.#tables.keys())
          if (!this.#latecomers.has(table)) kinds.setWatch(table, namespace, state);
      },
    };
  }
}

/** Whether the table last knew the object with the config's markers, or is waiting to hear that they are off. */
function wasMarked(
  { entries }: ManagedKind,
  { metadata: { namespace = '', name } }: KubeObject,
  label: string,
): boolean {
  const entry = entries.get(`${namespace}/${name}`);
  return entry !== undefined && (entry.activity.released === true || entry.live?.metadata.includes(label) === true);
}

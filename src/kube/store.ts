import type { KubeObject } from '../api/object.ts';
import type { Client } from './client.ts';
import type { Resource } from './resource.ts';
import { Watch } from './watch.ts';

export interface StoreListener {
  /** `now` is undefined when the object is gone. */
  changed(name: string, now: KubeObject | undefined, before: KubeObject | undefined): void;
  stateChanged(): void;
}

/** Every object of one cluster-scoped kind, by name. */
export class Store {
  readonly objects = new Map<string, KubeObject>();
  readonly watch: Watch;
  readonly #listener: StoreListener;

  constructor(client: Client, resource: Resource, listener: StoreListener, signal: AbortSignal) {
    this.#listener = listener;
    let unlisted = new Set<string>();
    this.watch = new Watch(
      client,
      { resolve: (): Resource => resource },
      {
        listStarted: (): void => {
          unlisted = new Set(this.objects.keys());
        },
        put: (object): void => {
          unlisted.delete(object.metadata.name);
          this.put(object);
        },
        remove: (object): void => this.remove(object.metadata.name),
        listEnded: (): void => {
          for (const name of unlisted) this.remove(name);
        },
        stateChanged: (): void => listener.stateChanged(),
      },
      signal,
    );
  }

  put(object: KubeObject): void {
    const { name, resourceVersion } = object.metadata;
    const before = this.objects.get(name);
    if (resourceVersion !== undefined && before?.metadata.resourceVersion === resourceVersion) return;
    this.objects.set(name, object);
    this.#listener.changed(name, object, before);
  }

  remove(name: string): void {
    const before = this.objects.get(name);
    if (this.objects.delete(name)) this.#listener.changed(name, undefined, before);
  }
}

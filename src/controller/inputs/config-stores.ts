import { API_VERSION, CONFIG_KIND_NAMES, CONFIG_KINDS, type ConfigKind } from '../../api/kinds.ts';
import type { Config } from '../../api/spec.ts';
import type { Client } from '../../kube/client.ts';
import { NotServedError } from '../../kube/errors.ts';
import type { Resource } from '../../kube/resource.ts';
import { Store } from '../../kube/store.ts';
import type { Watch } from '../../kube/watch.ts';

export interface ConfigListener {
  changed(config: Config): void;
  removed(kind: ConfigKind, name: string): void;
  stateChanged(kind: ConfigKind, watch: Watch): void;
}

export function configResource(kind: ConfigKind): Resource {
  return { apiVersion: API_VERSION, kind, plural: CONFIG_KINDS[kind].plural, namespaced: false };
}

/** The cluster's configs. Nothing is passed on until all three kinds have been tried, so that rivals arrive together. */
export class ConfigStores {
  readonly #stores = new Map<ConfigKind, Store>();
  #started = false;

  constructor(client: Client, listener: ConfigListener, signal: AbortSignal) {
    for (const kind of CONFIG_KIND_NAMES) {
      const store: Store = new Store(
        client,
        configResource(kind),
        {
          changed: (name, now): void => {
            if (this.#started && now) listener.changed(now as Config);
            else if (this.#started) listener.removed(kind, name);
          },
          stateChanged: (): void => {
            if (!this.#started && !this.starting) this.#start(listener);
            listener.stateChanged(kind, store.watch);
          },
        },
        signal,
      );
      this.#stores.set(kind, store);
    }
  }

  get starting(): boolean {
    return this.#watches().some(({ starting }) => starting);
  }

  /** Every kind that the cluster serves has been listed, and it serves at least one. */
  get loaded(): boolean {
    const watches = this.#watches();
    return (
      watches.some(({ synced }) => synced) &&
      watches.every(({ synced, error }) => synced || error instanceof NotServedError)
    );
  }

  get failure(): Error | undefined {
    return this.#watches().find(({ error }) => error && !(error instanceof NotServedError))?.error;
  }

  /** No config of this kind, or of any kind, exists or has changed without our knowing. */
  known(kind?: string): boolean {
    return (
      this.#started && this.#watches(kind).every(({ healthy, error }) => healthy || error instanceof NotServedError)
    );
  }

  #watches(only?: string): Watch[] {
    return [...this.#stores].filter(([kind]) => only === undefined || kind === only).map(([, store]) => store.watch);
  }

  #start(listener: ConfigListener): void {
    this.#started = true;
    for (const store of this.#stores.values())
      for (const object of store.objects.values()) listener.changed(object as Config);
  }
}

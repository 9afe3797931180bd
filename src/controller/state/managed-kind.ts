import { MANAGED_LABEL } from '../../api/markers.ts';
import { groupKind, type TypeName } from '../../api/object.ts';
import type { Client } from '../../kube/client.ts';
import type { Discovery } from '../../kube/discovery.ts';
import { NotServedError } from '../../kube/errors.ts';
import type { Resource } from '../../kube/resource.ts';
import { Watch, type WatchSink } from '../../kube/watch.ts';
import type { Scope } from '../../select/scope.ts';
import type { Entry } from './entry.ts';

export interface KindDependencies {
  readonly client: Client;
  readonly discovery: Discovery;
  readonly scope: Scope;
  readonly signal: AbortSignal;
  /** `namespace` is empty for the whole cluster. */
  readonly sinkFor: (kind: ManagedKind, namespace: string) => WatchSink;
}

/** One kind of managed object: its entries, and the label-filtered watch that all configs share. */
export class ManagedKind {
  /** Group and kind. */
  readonly name: string;
  readonly entries = new Map<string, Entry>();
  /** Only a guess until the first watch has asked discovery. */
  resource: Resource;

  readonly #watches = new Map<string, Watch>();
  readonly #stop = new AbortController();
  readonly #dependencies: KindDependencies;

  constructor(type: TypeName, dependencies: KindDependencies) {
    this.name = groupKind(type);
    this.resource = { apiVersion: type.apiVersion, kind: type.kind, plural: '', namespaced: true };
    this.#dependencies = dependencies;
    const { scope, signal } = dependencies;
    signal.addEventListener('abort', () => this.stop(), { signal: this.#stop.signal });
    // The first watch has to exist before the kind's scope is known. On a cluster-scoped kind its namespace is ignored.
    this.#startWatch(scope.namespaces[0] ?? '');
  }

  get watches(): Watch[] {
    return [...this.#watches.values()];
  }

  /** Every object of this kind that carries our label is known, if only because the kind does not exist. */
  get complete(): boolean {
    return this.watches.every((watch) => watch.healthy || watch.error instanceof NotServedError);
  }

  get starting(): boolean {
    return this.watches.some((watch) => watch.starting);
  }

  watchFor(namespace: string): Watch {
    return this.#watches.get(namespace) ?? (this.#watches.values().next().value as Watch);
  }

  stop(): void {
    this.#stop.abort();
  }

  #startWatch(namespace: string): void {
    const { client, sinkFor } = this.#dependencies;
    const target = {
      resolve: (stale: Resource | undefined) => this.#resolve(stale),
      namespace,
      labelSelector: `${MANAGED_LABEL}=true`,
    };
    this.#watches.set(namespace, new Watch(client, target, sinkFor(this, namespace), this.#stop.signal));
  }

  async #resolve(stale: Resource | undefined): Promise<Resource> {
    const { discovery, scope } = this.#dependencies;
    if (stale) discovery.forget(stale);
    this.resource = await discovery.resolveAnyVersion(this.resource);
    for (const namespace of this.resource.namespaced ? scope.namespaces : []) {
      if (!this.#watches.has(namespace)) this.#startWatch(namespace);
    }
    return this.resource;
  }
}

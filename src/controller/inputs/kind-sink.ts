import type { KubeObject } from '../../api/object.ts';
import { NotServedError } from '../../kube/errors.ts';
import { isOlder } from '../../kube/resource.ts';
import type { WatchSink } from '../../kube/watch.ts';
import type { Entry } from '../state/entry.ts';
import type { Ledger } from '../state/ledger.ts';
import type { ManagedKind } from '../state/managed-kind.ts';

export interface KindListener {
  /** Someone changed or deleted the object. */
  drifted(entry: Entry): void;
  /** The entry's watch became usable or stopped being so. */
  affected(entry: Entry): void;
  watchChanged(kind: ManagedKind): void;
}

/** Carries one watch of a managed kind into the ledger. */
export class KindSink implements WatchSink {
  readonly #ledger: Ledger;
  readonly #kind: ManagedKind;
  readonly #namespace: string;
  readonly #listener: KindListener;
  #listBegan = 0;
  #synced = false;

  constructor(ledger: Ledger, kind: ManagedKind, namespace: string, listener: KindListener) {
    this.#ledger = ledger;
    this.#kind = kind;
    this.#namespace = namespace;
    this.#listener = listener;
  }

  listStarted(): void {
    this.#listBegan = this.#ledger.clock;
  }

  put(object: KubeObject, listed: boolean): void {
    const entry = this.#ledger.entryOf(this.#kind, object.metadata.namespace ?? '', object.metadata.name);
    // A list overrules all that was known before it began: versions go back when etcd is restored.
    if (listed && entry.observedAt <= this.#listBegan) entry.version = '';
    if (this.#ledger.observe(entry, object) && this.#synced) this.#listener.drifted(entry);
  }

  remove({ metadata }: KubeObject): void {
    const entry = this.#kind.entries.get(`${metadata.namespace ?? ''}/${metadata.name}`);
    const version = metadata.resourceVersion ?? '';
    if (!entry || isOlder(version, entry.version)) return;
    entry.version = version;
    this.#lose(entry);
  }

  listEnded(): void {
    for (const entry of this.#entries()) {
      if (entry.observedAt > this.#listBegan) continue;
      entry.version = '';
      if (entry.live) this.#lose(entry);
    }
  }

  stateChanged(): void {
    const { synced, error } = this.#kind.watchFor(this.#namespace);
    if (!(synced && this.#synced)) {
      for (const entry of this.#entries()) {
        if (error instanceof NotServedError) this.#ledger.disown(entry);
        this.#listener.affected(entry);
      }
    }
    this.#synced = synced;
    this.#listener.watchChanged(this.#kind);
  }

  /** Ownership stays: the object may only have lost our label. */
  #lose(entry: Entry): void {
    entry.live = undefined;
    entry.knowledge = 'unseen';
    this.#listener.drifted(entry);
  }

  #entries(): Entry[] {
    const all = [...this.#kind.entries.values()];
    return this.#namespace && this.#kind.resource.namespaced
      ? all.filter(({ namespace }) => namespace === this.#namespace)
      : all;
  }
}

import { type SourceKind, USER_API_VERSION } from '../../api/kinds.ts';
import { type KubeObject, sameJson } from '../../api/object.ts';
import type { Client } from '../../kube/client.ts';
import { NAMESPACES, type Resource } from '../../kube/resource.ts';
import { Store } from '../../kube/store.ts';
import type { Watch } from '../../kube/watch.ts';
import { type IdentitiesOf, userUidOf } from '../../select/selection.ts';
import type { CrdGuard } from './crd-guard.ts';

export interface SourceListener {
  /** The source appeared, changed or went. Only called while its kind is synced. */
  changed(kind: SourceKind, name: string): void;
  /** The kind became synced, failed or recovered. */
  stateChanged(kind: SourceKind, newlySynced: boolean): void;
}

const userApi = (kind: string, plural: string): Resource => ({
  apiVersion: USER_API_VERSION,
  kind,
  plural,
  namespaced: false,
});
export const IDENTITIES = userApi('Identity', 'identities');

/** What must be known to select each kind of source. The first is the source itself. */
export const SOURCE_RESOURCES: Readonly<Record<SourceKind, readonly [Resource, ...Resource[]]>> = {
  Namespace: [NAMESPACES],
  Group: [userApi('Group', 'groups')],
  User: [userApi('User', 'users'), IDENTITIES],
};

/** The cluster's Namespaces, and its Groups and Users from when a config first needs them. */
export class Sources {
  readonly #client: Client;
  readonly #guard: CrdGuard;
  readonly #listener: SourceListener;
  readonly #signal: AbortSignal;
  readonly #stores = new Map<SourceKind, Store[]>();
  readonly #synced = new Set<SourceKind>();
  readonly #identitiesByUser = new Map<string, Set<KubeObject>>();
  readonly #userNames = new Map<string, string>();

  constructor(client: Client, guard: CrdGuard, listener: SourceListener, signal: AbortSignal) {
    this.#client = client;
    this.#guard = guard;
    this.#listener = listener;
    this.#signal = signal;
    this.follow('Namespace');
  }

  readonly identitiesOf: IdentitiesOf = (uid) => this.#identitiesByUser.get(uid) ?? [];

  follow(kind: SourceKind): void {
    if (this.#stores.has(kind)) return;
    const stores = SOURCE_RESOURCES[kind].map((resource) => {
      const changed = (name: string, now: KubeObject | undefined, before: KubeObject | undefined): void =>
        resource === IDENTITIES ? this.#identityChanged(now, before) : this.#sourceChanged(kind, name, now, before);
      return new Store(this.#client, resource, { changed, stateChanged: () => this.#stateChanged(kind) }, this.#signal);
    });
    this.#stores.set(kind, stores);
  }

  store(kind: SourceKind): Store | undefined {
    return this.#stores.get(kind)?.[0];
  }

  get(kind: SourceKind, name: string): KubeObject | undefined {
    return this.store(kind)?.objects.get(name);
  }

  identity(name: string): KubeObject | undefined {
    return this.#stores.get('User')?.[1]?.objects.get(name);
  }

  isSynced(kind: SourceKind): boolean {
    return this.#synced.has(kind);
  }

  failedWatch(kind: SourceKind): Watch | undefined {
    return this.#stores.get(kind)?.find(({ watch }) => watch.error)?.watch;
  }

  get starting(): boolean {
    return [...this.#stores.values()].some((stores) => stores.some(({ watch }) => watch.starting));
  }

  /** Tells apart one installation of the kind's CRDs from the next; undefined before they have been read. */
  crdsOf(kind: SourceKind): string | undefined {
    const uids = SOURCE_RESOURCES[kind].map((resource) => this.#guard.lastUid(resource));
    return uids.includes(undefined) ? undefined : uids.join();
  }

  #stateChanged(kind: SourceKind): void {
    const synced = this.#stores.get(kind)?.every(({ watch }) => watch.synced) ?? false;
    const newlySynced = synced && !this.#synced.has(kind);
    if (synced) this.#synced.add(kind);
    else this.#synced.delete(kind);
    this.#listener.stateChanged(kind, newlySynced);
    if (!newlySynced || kind === 'Namespace') return;
    // Only to learn the CRDs' UIDs. A failure shows again, and is reported, when something is to be pruned.
    for (const resource of SOURCE_RESOURCES[kind]) this.#guard.check(resource).catch(() => undefined);
  }

  #sourceChanged(kind: SourceKind, name: string, now: KubeObject | undefined, before: KubeObject | undefined): void {
    // Often most of the object, and of no use to a template.
    if (now) delete now.metadata.managedFields;
    if (kind === 'User') {
      this.#userNames.delete(before?.metadata.uid ?? '');
      if (now) this.#userNames.set(now.metadata.uid ?? '', name);
    }
    const unversioned = (object: KubeObject): KubeObject => ({
      ...object,
      metadata: { ...object.metadata, resourceVersion: '' },
    });
    if (now && before && sameJson(unversioned(now), unversioned(before))) return;
    if (this.#synced.has(kind)) this.#listener.changed(kind, name);
  }

  #identityChanged(now: KubeObject | undefined, before: KubeObject | undefined): void {
    const [from, to] = [before && userUidOf(before), now && userUidOf(now)];
    if (before && from) {
      const identities = this.#identitiesByUser.get(from);
      if (identities?.delete(before) && identities.size === 0) this.#identitiesByUser.delete(from);
    }
    if (now) delete now.metadata.managedFields;
    if (now && to) this.#identitiesByUser.set(to, (this.#identitiesByUser.get(to) ?? new Set<KubeObject>()).add(now));
    for (const uid of new Set([from, to])) {
      const name = this.#userNames.get(uid ?? '');
      if (name !== undefined && this.#synced.has('User')) this.#listener.changed('User', name);
    }
  }
}

import { groupKind, type KubeObject, type TypeName } from '../../api/object.ts';
import type { Policy } from '../../enforce/policy.ts';
import { encodeRecord, type Ownership, readOwnership, recordOf } from '../../enforce/record.ts';
import { type Live, type Snapshot, Snapshots } from '../../enforce/snapshot.ts';
import { isOlder, type Resource } from '../../kube/resource.ts';
import type { ConfigState } from './config-state.ts';
import { type Claim, Entry, newUnwanted, type Unwanted } from './entry.ts';
import { type KindDependencies, ManagedKind } from './managed-kind.ts';
import { QUEUED } from './outcome.ts';
import type { Pair } from './pair.ts';

export interface Wish {
  readonly policy: Policy;
  readonly resource: Resource;
  readonly namespace: string;
  readonly name: string;
  readonly desired: Snapshot;
}

/** Who claims each object, and what is known of it in the cluster. It decides nothing and writes nothing. */
export class Ledger {
  readonly snapshots = new Snapshots();
  readonly kinds = new Map<string, ManagedKind>();
  /** Rises with every observation, so that a list can tell what was learnt while it ran. */
  clock = 0;

  readonly #configs: ReadonlyMap<string, ConfigState>;
  readonly #kindDependencies: KindDependencies;
  readonly #unwantedByNamespace = new Map<string, Set<Entry>>();

  constructor(configs: ReadonlyMap<string, ConfigState>, kindDependencies: KindDependencies) {
    this.#configs = configs;
    this.#kindDependencies = kindDependencies;
  }

  /** Starts watching the kind if need be. */
  kindOf(type: TypeName): ManagedKind {
    const name = groupKind(type);
    const kind = this.kinds.get(name) ?? new ManagedKind(type, this.#kindDependencies);
    this.kinds.set(name, kind);
    return kind;
  }

  entryOf(kind: ManagedKind, namespace: string, name: string): Entry {
    // Joined rather than concatenated: that copies, and so lets go of the rendered text that the parts came from.
    const key = [namespace, name].join('/');
    let entry = kind.entries.get(key);
    if (!entry) {
      entry = new Entry(kind, key);
      kind.entries.set(key, entry);
    }
    return entry;
  }

  namespaceEntry(name: string): Entry | undefined {
    return this.kinds.get('Namespace')?.entries.get(`/${name}`);
  }

  unwantedIn(namespace: string): Iterable<Entry> {
    return this.#unwantedByNamespace.get(namespace) ?? [];
  }

  *entries(): Generator<Entry> {
    for (const kind of this.kinds.values()) yield* kind.entries.values();
  }

  /** Makes these the pair's only claims. Gives the entries whose claims changed. */
  setClaims(pair: Pair, wishes: readonly Wish[], sourceCrds: string | undefined): Entry[] {
    const leaving = new Set(pair.claims);
    const changed: Entry[] = [];
    pair.claims = wishes.map(({ policy, resource, namespace, name, desired }) => {
      const entry = this.entryOf(this.kindOf(resource), namespace, name);
      const same = pair.claims.find(
        (old) =>
          old.entry === entry &&
          leaving.has(old) &&
          old.policy === policy &&
          old.resource === resource &&
          old.desired.body === desired.body &&
          old.desired.metadata === desired.metadata,
      );
      if (same && leaving.delete(same)) return same;
      const claim: Claim = { entry, pair, policy, resource, desired, outcome: QUEUED };
      entry.claims = entry.claims.concat(claim);
      changed.push(entry);
      this.#spare(entry);
      return claim;
    });
    for (const claim of leaving) {
      const { entry, policy } = claim;
      entry.claims = entry.claims.filter((other) => other !== claim);
      changed.push(entry);
      if (entry.claims.length === 0) this.reindex(entry, policy.mode === 'Audit' ? undefined : { policy, sourceCrds });
    }
    return changed;
  }

  /** Takes in a version of the object. False if nothing newer was learnt. */
  observe(entry: Entry, object: KubeObject): boolean {
    const version = object.metadata.resourceVersion ?? '';
    entry.observedAt = ++this.clock;
    if (isOlder(version, entry.version)) return false;
    if (version === entry.live?.resourceVersion && object.apiVersion === entry.live.apiVersion) {
      entry.knowledge = 'known';
      return false;
    }
    const live = this.snapshots.live(object);
    if (live.uid !== (entry.live ?? entry.ownership)?.uid) entry.baseline = undefined;
    if (live.uid !== entry.ownership?.uid) entry.ownership = readOwnership(live, entry.identity);
    entry.live = live;
    entry.version = version;
    entry.knowledge = 'known';
    if (entry.claims.length === 0) this.reindex(entry);
    return true;
  }

  /** Takes in the answer to a write of ours. Gives the answer's snapshot, which `entry.live` may already be past. */
  observeWrite(entry: Entry, answer: KubeObject, ownership: Omit<Ownership, 'uid'>): Live {
    // Set first, which spares reading it back from the answer; and once more, to share the answer's strings.
    entry.ownership = { uid: answer.metadata.uid ?? '', ...ownership };
    this.observe(entry, answer);
    const current =
      entry.live?.resourceVersion === answer.metadata.resourceVersion && entry.live?.apiVersion === answer.apiVersion;
    const live = current && entry.live ? entry.live : this.snapshots.live(answer);
    const record = live.record === ownership.record ? live.record : ownership.record;
    if (!entry.live || entry.live.uid === live.uid)
      entry.ownership = { uid: live.uid, adopted: ownership.adopted, record };
    else entry.ownership = readOwnership(entry.live, entry.identity);
    if (entry.claims.length === 0) this.reindex(entry);
    return live;
  }

  /** The object is not ours any more, or does not exist. */
  disown(entry: Entry): void {
    entry.ownership = undefined;
    entry.live = undefined;
    entry.baseline = undefined;
    if (entry.claims.length === 0) this.reindex(entry);
  }

  /** Files an entry without claims under the config that answers for it, if any. */
  reindex(entry: Entry, lastClaim?: Unwanted['lastClaim']): void {
    const unwanted = entry.unwanted ?? newUnwanted(lastClaim);
    const record = entry.ownership && recordOf(entry.ownership);
    const config =
      record &&
      [record.config, ...(record.shared ?? [])]
        .map((key) => this.#configs.get(key))
        .find((found) => found && !found.finished);
    if (entry.unwanted && config === unwanted.config) return;
    this.#unfile(entry);
    entry.unwanted = Object.assign(unwanted, { config, outcome: QUEUED });
    if (!config) return;
    config.unwanted.add(entry);
    const neighbours = this.#unwantedByNamespace.get(entry.namespace) ?? new Set();
    this.#unwantedByNamespace.set(entry.namespace, neighbours.add(entry));
  }

  /** Drops an entry that is neither claimed nor ours. Never call it while a write for the entry is under way. */
  forgetIfUnused(entry: Entry): void {
    if (entry.claims.length > 0 || entry.ownership) return;
    this.#unfile(entry);
    entry.stopFollowing?.();
    if (entry.kind.entries.get(entry.key) === entry) entry.kind.entries.delete(entry.key);
  }

  /** Stops watching the kinds that no config uses. */
  dropUnusedKinds(): void {
    const configs = [...this.#configs.values()];
    for (const kind of this.kinds.values()) {
      if (configs.some(({ kinds }) => kinds.has(kind.name)) || isInUse(kind)) continue;
      kind.stop();
      for (const entry of kind.entries.values()) entry.stopFollowing?.();
      this.kinds.delete(kind.name);
    }
  }

  /** Claimed again: any wait for pruning starts afresh next time. */
  #spare(entry: Entry): void {
    if (!entry.unwanted) return;
    this.#unfile(entry);
    entry.unwanted = undefined;
    if (entry.ownership?.record.includes('"unwantedSince"')) {
      const record = encodeRecord({ ...recordOf(entry.ownership), unwantedSince: undefined });
      entry.ownership = { ...entry.ownership, record };
    }
  }

  #unfile(entry: Entry): void {
    const config = entry.unwanted?.config;
    if (!config) return;
    config.unwanted.delete(entry);
    config.spared.delete(entry);
    const neighbours = this.#unwantedByNamespace.get(entry.namespace);
    if (neighbours?.delete(entry) && neighbours.size === 0) this.#unwantedByNamespace.delete(entry.namespace);
  }
}

function isInUse(kind: ManagedKind): boolean {
  for (const entry of kind.entries.values())
    if (entry.claims.length > 0 || entry.unwanted?.config || entry.writing) return true;
  return false;
}

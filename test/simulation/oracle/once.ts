import type { Call } from '../runtime/call.ts';
import { keyOfObject, type Stored } from '../world/objects.ts';
import { isRemembered, onceWord } from '../world/store.ts';
import type { Evidence } from './evidence.ts';
import type { Claim } from './wants.ts';

// What mode Once promises: it makes an object once for each source, unless the operator itself has pruned it since.

interface Making {
  readonly claim: Claim;
  /** When the store first said so. */
  readonly storedAt?: number | undefined;
  /** The UIDs of the objects that were made for the claim. */
  readonly uids: readonly string[];
}

/** What has been made once, as far as the operator must know. */
export class MadeOnce {
  #byWord = new Map<string, Making>();
  /** The keys whose latest object the operator has deleted, by itself or with its Namespace. */
  #pruned = new Set<string>();
  readonly #evidence: Evidence;

  constructor(evidence: Evidence) {
    this.#evidence = evidence;
  }

  wasPruned(key: string): boolean {
    return this.#pruned.has(key) && !this.#evidence.history.wasRestored;
  }

  /** The operator forgets an object just before it prunes it, and may be killed in between. */
  storeChanged(now: number): void {
    const { cluster, history } = this.#evidence;
    for (const [word, { claim, storedAt }] of this.#byWord) {
      const wasUnwanted = history.moments.some(({ at, claims }) => at > 0 && !claims.has(claim.key));
      if (storedAt !== undefined && wasUnwanted && !isRemembered(cluster, claim)) this.#byWord.delete(word);
    }
    for (const claim of [...history.present.claims.values()].flat()) {
      const { storedAt, uids = [] } = this.#byWord.get(onceWord(claim)) ?? {};
      if (storedAt === undefined && claim.template.mode === 'Once' && isRemembered(cluster, claim))
        this.#byWord.set(onceWord(claim), { claim, storedAt: now, uids });
    }
  }

  deleted(object: Stored): void {
    const inside = object.kind === 'Namespace' ? this.#evidence.cluster.within(object.metadata.name) : [];
    for (const each of [object, ...inside])
      if (each === object || !each.metadata.deletionTimestamp) this.#pruned.add(keyOfObject(each));
    for (const [word, { claim }] of this.#byWord)
      if ([claim.key, `Namespace/${claim.namespace}`].includes(keyOfObject(object))) this.#byWord.delete(word);
  }

  /** Notes anyone's create, and says why it is wrong if it is the operator's. */
  created(object: Stored, call: Call | undefined): string | undefined {
    this.#pruned.delete(keyOfObject(object));
    const claims = this.#evidence.history.pastClaims(keyOfObject(object));
    if (!call || claims.length === 0 || !claims.every(({ template }) => template.mode === 'Once')) return undefined;
    const isSpent = (claim: Claim): boolean => {
      const { storedAt, uids = [] } = this.#byWord.get(onceWord(claim)) ?? {};
      return call.knowledge.beganAfter(storedAt) || uids.some((uid) => call.knowledge.sawCreated(uid, call.sentAt));
    };
    if (claims.every((claim) => isSpent(claim) && !this.#mayBeForgotten(claim))) return 'it was made once already';
    const [claim] = claims;
    if (claim && new Set(claims.map(onceWord)).size === 1) {
      const { storedAt, uids = [] } = this.#byWord.get(onceWord(claim)) ?? {};
      this.#byWord.set(onceWord(claim), { claim, storedAt, uids: [...uids, object.metadata.uid ?? ''] });
    }
    return undefined;
  }

  backUp(): () => void {
    const [byWord, pruned] = [new Map(this.#byWord), new Set(this.#pruned)];
    return () => {
      [this.#byWord, this.#pruned] = [new Map(byWord), new Set(pruned)];
    };
  }

  /** A source may be forgotten once it is gone. */
  #mayBeForgotten({ source, sourceKind, sourceUid }: Claim): boolean {
    const { history, cluster } = this.#evidence;
    return cluster.get(`${sourceKind}/${source}`)?.metadata.uid !== sourceUid || history.wasRestored;
  }
}

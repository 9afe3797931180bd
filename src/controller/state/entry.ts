import type { Baseline } from '../../enforce/baseline.ts';
import type { Contest } from '../../enforce/contest.ts';
import type { Replacement } from '../../enforce/patches.ts';
import type { Policy } from '../../enforce/policy.ts';
import type { Ownership } from '../../enforce/record.ts';
import type { Live, Snapshot } from '../../enforce/snapshot.ts';
import type { ObjectRef, Resource } from '../../kube/resource.ts';
import type { ConfigState } from './config-state.ts';
import type { ManagedKind } from './managed-kind.ts';
import { type Outcome, QUEUED } from './outcome.ts';
import type { Pair } from './pair.ts';

/** One template's wish for one object. A new rendering makes a new claim, so a late outcome cannot land on it. */
export interface Claim {
  readonly entry: Entry;
  readonly pair: Pair;
  readonly policy: Policy;
  readonly resource: Resource;
  readonly desired: Snapshot;
  outcome: Outcome;
}

/** An object of ours that no claim is left on. */
export interface Unwanted {
  /** The config that answers for pruning it; none when that config is absent. */
  config: ConfigState | undefined;
  outcome: Outcome;
  /** By `performance.now()`. */
  readonly since: number;
  /** Known when the claim went while this process ran. The policy is newer than the object's record may be. */
  readonly lastClaim: { readonly policy: Policy; readonly sourceCrds: string | undefined } | undefined;
}

export function newUnwanted(lastClaim?: Unwanted['lastClaim']): Unwanted {
  return { config: undefined, outcome: QUEUED, since: performance.now(), lastClaim };
}

/** Everything known about one object that is claimed, ours, or both. There may be a hundred thousand. */
export class Entry {
  readonly kind: ManagedKind;
  /** `<namespace>/<name>`. */
  readonly key: string;
  claims: readonly Claim[] = [];
  unwanted: Unwanted | undefined;

  live: Live | undefined;
  /** `unseen`: not in the watch, so absent or without our label. `stale`: a write has proved `live` wrong. */
  knowledge: 'known' | 'unseen' | 'stale' = 'unseen';
  /** The newest resourceVersion seen, a deletion's included. */
  version = '';
  /** The ledger's clock when `live` was last set. */
  observedAt = 0;
  ownership: Ownership | undefined;
  baseline: Baseline;

  /** While true, watch events wait for the answer, which is usually the same version. */
  writing = false;
  failures = 0;
  /** When a change by someone else arrived that has not been dealt with. */
  driftAt: number | undefined;
  contest: Contest | undefined;
  /** What to create in place of an object that was deleted in order to be recreated. */
  replacement: (Replacement & { readonly claim: Claim }) | undefined;
  /** Set while changes to the unlabelled object are followed for Audit. */
  stopFollowing: (() => void) | undefined;

  constructor(kind: ManagedKind, key: string) {
    this.kind = kind;
    this.key = key;
  }

  get namespace(): string {
    return this.key.slice(0, this.key.indexOf('/'));
  }

  get name(): string {
    return this.key.slice(this.key.indexOf('/') + 1);
  }

  get identity(): string {
    return `${this.kind.name}/${this.key}`;
  }

  get ref(): ObjectRef {
    return this.refAs(this.claims[0]?.resource ?? this.kind.resource);
  }

  refAs(resource: Resource): ObjectRef {
    return { resource, namespace: this.namespace || undefined, name: this.name };
  }
}

export function describe({ resource, namespace, name }: ObjectRef): string {
  return `${resource.kind} ${namespace ? `${namespace}/` : ''}${name}`;
}

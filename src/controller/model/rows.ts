import type { ConfigKind, SourceKind } from '../../api/kinds.ts';
import type { KubeObject, TypeName } from '../../api/object.ts';
import type { Config } from '../../api/spec.ts';
import type { KindInUse, RenderErrorStatus } from '../../api/status.ts';
import type { Baseline } from '../../enforce/compare/baseline.ts';
import type { Policy } from '../../enforce/policy.ts';
import type { ObjectRecord, Ownership } from '../../enforce/records/record.ts';
import { recordOf } from '../../enforce/records/record.ts';
import type { Seals } from '../../enforce/records/seals.ts';
import type { Live, Snapshot } from '../../enforce/snapshot.ts';
import type { ObjectRef, Resource } from '../../kube/resource.ts';
import type { Unresolved } from '../../template/contract.ts';
import type { Activity } from './activity.ts';
import { AT_REST } from './activity.ts';
import type { WatchState } from './known.ts';
import type { Outcome } from './outcome.ts';
import type { Plan } from './plan.ts';
import type { Revisions } from './revisions.ts';

// What the operator knows. Times are by `Clock.elapsed` unless a comment says otherwise.

/** Which objects an ObjectConfig selects from. Configs with equal queries share them. */
export interface SourceQuery {
  readonly type: TypeName;
  readonly labelSelector: string;
  /** Who lists them, if not the operator itself. */
  readonly user: string | undefined;
  readonly selectsNamespaces: boolean;
}

/** The objects of one kind, by `sourceKey`: those that a query finds, or else all. */
export interface Collection {
  readonly id: string;
  readonly query: SourceQuery | undefined;
  /** With a query, only a guess until its watch has asked discovery. */
  readonly resource: Resource;
  /** With a query, these have only their type and metadata. */
  readonly objects: ReadonlyMap<string, KubeObject>;
  /** With a query, the rest of each object as JSON, which takes far less memory than when it is parsed. */
  readonly bodies: ReadonlyMap<string, string>;
  readonly watch: WatchState;
  /** When the watch last brought a change. */
  readonly heardAt: number;
  /** The UID of the CRD under which these were listed, which tells one installation from the next. */
  readonly crd: string | undefined;
}

export interface SourceSet {
  readonly kind: SourceKind;
  /** The sources' group and kind. */
  readonly type: string;
  /** What must be known to select. The first holds the sources themselves. */
  readonly collections: readonly [Collection, ...Collection[]];
}

/**
 * active -> leaving -> pruning -> done, or from any of these to abandoning -> done.
 *
 * A deleted config is `leaving` until it is known that its CRD is not being deleted too, which must prune nothing.
 * One that is `abandoning` goes and leaves its objects. One that is `done` only has its finalizer left to lose.
 */
export type Life = 'active' | 'leaving' | 'pruning' | 'abandoning' | 'done';

export interface ConfigState {
  /** `<kind>/<name>`. */
  readonly key: string;
  readonly kind: ConfigKind;
  readonly name: string;
  readonly sources: SourceSet;
  /** When it was taken over from upstream, in seconds since 1970. What upstream had made by then counts as ours. */
  readonly takenOver: number | undefined;
  readonly object: Config;
  readonly heardAt: number;
  /** Of the newest spec. */
  readonly plan: Plan;
  /** For the latest templates that an edit took away, by their digests: those of the templates that stood beside them. */
  readonly formerSiblings?: ReadonlyMap<string, ReadonlySet<string>>;
  /** Set while a rollout has yet to bring `plan` to every source. */
  readonly revisions?: Revisions | undefined;
  /** When all sources were last selected: for a new plan, or a new list of sources. */
  readonly selectedAt: number;
  /** The watch may have yet to bring a source that is older than `plan`. */
  readonly isCatchingUp?: boolean;
  readonly life: Life;

  /** By the source's key. */
  readonly pairs: ReadonlyMap<string, Pair>;
  /** Pairs whose claims are not yet those of the current plan, source and lookups, and since when. */
  readonly rendering: ReadonlyMap<Pair, number>;
  /** Pairs with a render error or an rejected object, whose claims are therefore incomplete. */
  readonly failing: ReadonlySet<Pair>;

  /** The objects that it answers for and no longer renders. */
  readonly unwanted: ReadonlySet<Entry>;
  /** How many of those wait to be pruned, and how many have not been looked at yet. */
  readonly backlog: { readonly waiting: number; readonly undecided: number };
  /** The latest time that maxPending stopped pruning: under which plan, and when that ended, by `Clock.now`. */
  readonly pruneBlock: { readonly plan: Plan; readonly liftedAt?: number } | undefined;

  /** The kinds that may hold its objects, by their tables' names. */
  readonly kinds: ReadonlyMap<string, KindInUse>;
  /** Those of `kinds` that its stored status lists. Undefined while it has no status of ours. */
  readonly recordedKinds: ReadonlySet<string> | undefined;
  /** `kinds` may still lack some in which an earlier config of this name left objects. */
  readonly mayLackKinds: boolean;
  /** Why its status, its finalizer or the check on its CRD failed last. */
  readonly failures: ReadonlyMap<'status' | 'life', Outcome>;
  readonly seals: Seals;
  /** The cluster's, each with the pairs whose access it withholds. */
  readonly retainedNamespaces: ReadonlyMap<string, ReadonlyMap<string, Pair>>;
  readonly hasWritten: boolean;
}

/** Something that a pair's templates read from the cluster: a lookup, a kind, or a source that is a Secret. */
export interface Input {
  /** Why it may be out of date. */
  readonly warning: string | undefined;
  /** Text that must stay out of messages about its readers. */
  readonly secrets: readonly string[];
}

/** A rendered object that cannot become a claim: its kind is not served, or it is refused. */
export interface RejectedObject {
  /** The index of its template. */
  readonly template: number;
  readonly type: TypeName;
  readonly namespace: string;
  readonly name: string;
  readonly outcome: Outcome;
}

/** What the owners of a source are told of its trouble. It holds nothing that they may not read. */
export interface Notice {
  readonly reason: 'Rejected' | 'RenderFailed';
  readonly message: string;
}

export interface RenderTrouble {
  /** One for each template whose objects are not known. */
  readonly errors: readonly RenderErrorStatus[];
  /** Those of `errors` that are calls of `reject`. They hold objects as the others do, but are no fault of the config. */
  readonly rejections?: readonly RenderErrorStatus[];
  readonly notice?: Notice | undefined;
  /** A lookup failed in a way that tends to end by itself. */
  readonly transient: boolean;
  readonly rejected: readonly RejectedObject[];
  readonly standIns: readonly StandIn[];
}

/** A vanished object whose last value a template still uses. */
export interface StandIn {
  readonly template: number;
  readonly name: string;
}

/** One config and one source that it selects: the unit of rendering. */
export interface Pair {
  readonly config: ConfigState;
  readonly source: string;
  /** The config's, unless a rollout has not reached the source. */
  readonly plan: Plan;
  readonly claims: readonly Claim[];
  readonly trouble: RenderTrouble | undefined;
  readonly inputs: readonly Input[];
  /** The source's `creationTimestamp`. */
  readonly sourceCreated: string | undefined;
  /** How many generations of our own output led to the source. */
  readonly sourceDepth: number;
  /** Rises with each reason to render again, so that a rendering can tell whether it is still current. */
  readonly revision: number;
  /** The lowest generation among the changes since the last rendering; 0 for a change that was not our own output. */
  readonly lookupDepth: number | undefined;
}

/** A template's lookup of an object that it also renders. */
export interface SelfLookup {
  /** Gives the resourceVersion that the lookup has now, by `<namespace>/<name>`. */
  readonly input: { versionOf(key: string): string | undefined };
  /** The rendering found the object, and without our record. */
  readonly foundForeign: boolean;
}

/** What one template wants one object to be. A new rendering makes a new claim. */
export interface Claim {
  readonly entry: Entry;
  readonly pair: Pair;
  readonly policy: Policy;
  readonly resource: Resource;
  readonly desired: Snapshot;
  readonly unresolved: readonly Unresolved[] | undefined;
  /** The template read a Secret. */
  readonly isCopy: boolean | undefined;
  /** When `before` ends the object, or one of its subjects. */
  readonly expires: string | undefined;
  /** The number of the rendering that brought the object in. */
  readonly since: number;
  /** The generation of our own output that, through a lookup, made the template render this object. */
  readonly lookupDepth: number;
  /** It was rendered because a looked-up object of ours had changed, and for no other reason. */
  readonly followsOutput: boolean;
  readonly selfLookup: SelfLookup | undefined;
  readonly outcome: Outcome;
}

/** An object of ours that no template writes any more. */
export interface Unwanted {
  readonly entry: Entry;
  /** The config that answers for pruning it; none when that config is absent. */
  readonly config: ConfigState | undefined;
  readonly outcome: Outcome;
  /** That config, and the others whose delay and limit hold for the object. */
  readonly governors: readonly ConfigState[];
  /** It counts against maxPending. */
  readonly isWaiting: boolean;
  readonly since: number;
  /** Known when the claim went while this process ran. The policy is newer than the object's record may be. */
  readonly lastClaim:
    | {
        readonly config: string;
        readonly policy: Policy;
        readonly sourceCrds: string | undefined;
        readonly sourceCreated: string | undefined;
        /** The kind of source that those CRDs are of. */
        readonly sourceType: string;
        /** The number of the rendering that dropped it. */
        readonly rendering: number;
      }
    | undefined;
}

export interface ManagedKind {
  /** The table's name: see `tableName`. */
  readonly name: string;
  /** Group and kind. */
  readonly type: string;
  /** The config whose patches the entries are. Undefined for the table of managed objects. */
  readonly patchedBy: string | undefined;
  /** Some config selects its sources from this kind. */
  readonly isSource: boolean;
  /** Only a guess until the first watch has asked discovery. */
  readonly resource: Resource;
  /** By `<namespace>/<name>`. */
  readonly entries: ReadonlyMap<string, Entry>;
  /** By namespace; one watch under the empty name covers the cluster. */
  readonly watches: ReadonlyMap<string, WatchState>;
  /** The model's tick when its latest list began. */
  readonly listedAt: number;
}

/** All that is known about one object that is claimed, ours, or both. There may be a hundred thousand. */
export class Entry {
  readonly kind: ManagedKind;
  /** `<namespace>/<name>`. */
  readonly key: string;
  /** Rises whenever the claims or the object change, so that an answer can tell whether it is still of use. */
  readonly revision: number = 0;
  readonly claims: readonly Claim[] = [];
  readonly unwanted: Unwanted | undefined;

  readonly live: Live | undefined;
  /** `unseen`: not in the watch, so absent or without our label. `stale`: `live` may be wrong, and must be read. */
  readonly knowledge: 'known' | 'unseen' | 'stale' = 'unseen';
  /** The newest resourceVersion seen, a deletion's included. */
  readonly version: string = '';
  /** The model's tick when the object was last seen. */
  readonly observedAt: number = 0;
  readonly ownership: Ownership | undefined;
  /** The version at which the object was first known to be ours. */
  readonly ownedSince: string = '';
  readonly baseline: Baseline;
  readonly activity: Activity = AT_REST;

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

  get isNamespace(): boolean {
    return this.kind.name === 'Namespace';
  }

  /** Whose the object is, or else whose it was before we deleted it in order to recreate it. */
  get lastOwnership(): Ownership | undefined {
    return this.ownership ?? this.activity.recreate?.ownership;
  }

  /** Of a managed object, by `lastOwnership`. */
  get record(): ObjectRecord | undefined {
    const ownership = this.kind.patchedBy ? undefined : this.lastOwnership;
    return ownership && recordOf(ownership);
  }

  refAs(resource: Resource = this.claims[0]?.resource ?? this.kind.resource): ObjectRef {
    return { resource, namespace: this.namespace || undefined, name: this.name };
  }
}

export function configKey(kind: ConfigKind, name: string): string {
  return `${kind}/${name}`;
}

export function nameOfConfig({ kind, metadata }: Config): string {
  return configKey(kind, metadata.name);
}

/** An Audit template only looks. */
export function writes({ policy }: { readonly policy: Policy }): boolean {
  return policy.mode !== 'Audit';
}

import { grantsAccess } from '../../enforce/prune/access.ts';
import type { Ownership } from '../../enforce/records/record.ts';
import type { Live } from '../../enforce/snapshot.ts';
import { edit } from './edit.ts';
import type { Model } from './model.ts';
import type { ConfigState, Entry } from './rows.ts';

/** A write that may make the object ours, or change whose it is, and whose result is not in the model yet. */
export interface PendingWrite {
  readonly config: ConfigState;
  /** `unanswered`: it may have taken effect, and only a read can tell. */
  readonly phase: 'sending' | 'unanswered';
}

/** The failures in a row, and the time before which the server asked us not to write again. */
export interface RetryState {
  readonly failures: number;
  /** Those of them in which someone else had changed the object first. */
  readonly lostRaces: number;
  readonly notBefore: number;
}

/**
 * An object that is deleted and created anew, because an immutable field must change. The old object is stored before
 * the delete if it has values that no template could bring back, and is forgotten once the new one exists:
 *
 *     storing -> stored -> (delete, create) -> no recreate
 *       nothingToStore  -> (delete, create) -> no recreate
 */
export interface Recreate {
  /** Of the Namespace that the old object was in. */
  readonly namespaceUid?: string | undefined;
  readonly phase: 'storing' | 'stored' | 'nothingToStore';
  readonly old: Live;
  readonly ownership: Ownership | undefined;
  /** The key of the config that began it. Format 1 did not store that. */
  readonly config?: string | undefined;
}

/** What is going on with an object just now. Each part is independent of the others, and most objects have none. */
export interface Activity {
  readonly write?: PendingWrite | undefined;
  readonly retry?: RetryState | undefined;
  readonly recreate?: Recreate | undefined;
  /** When a change by someone else arrived that has not been dealt with. */
  readonly driftAt?: number | undefined;
  /**
   * The object has been released, and its watch has yet to show that. Until then, a late event could make it look ours
   * again.
   */
  readonly released?: true | undefined;
  /**
   * The version that a release was sent for, while it is not known whether that took effect. If the markers are then
   * found gone, that was no tenant's doing.
   */
  readonly releasing?: string | undefined;
  /** It lacks our label, so its changes are followed apart from its kind's watch. */
  readonly followed?: true | undefined;
  /**
   * When the object began to wait for renderings. Renderings that are asked for later do not hold it up, or a busy
   * cluster could keep it waiting for ever.
   */
  readonly barrier?: number | undefined;
  /**
   * For a patch, in a command that reads only some sources: the sources that were read. The parts of the other sources
   * are left as they are.
   */
  readonly sourcesInView?: ReadonlySet<string> | undefined;
}

export const AT_REST: Activity = Object.freeze({});

const FAIR_RACES = 3;

/** A write names the version that it was decided from, so a tenant who edits access without pause would keep it. */
export function isStarvedAccess({ kind, activity }: Entry): boolean {
  return (activity.retry?.lostRaces ?? 0) >= FAIR_RACES && grantsAccess(kind.type);
}

/** The transitions of each entry's activity. Nothing else changes it. */
export class Activities {
  readonly #model: Model;

  constructor(model: Model) {
    this.#model = model;
  }

  writeSent(entry: Entry, config: ConfigState): void {
    this.#set(entry, { write: { config, phase: 'sending' } });
  }

  /** `unanswered` is the config of a write that may have taken effect: this one, an earlier one, or none. */
  writeEnded(entry: Entry, unanswered: ConfigState | undefined): void {
    this.#set(entry, { write: unanswered && { config: unanswered, phase: 'unanswered' } });
  }

  /** The model has the object as it is after any write of ours. */
  writeAccountedFor(entry: Entry): void {
    this.#set(entry, { write: undefined });
  }

  failed(entry: Entry, retryAfterMs: number | undefined, isLostRace: boolean): void {
    const { failures = 0, lostRaces = 0 } = entry.activity.retry ?? {};
    const notBefore = retryAfterMs === undefined ? 0 : this.#model.clock.elapsed() + retryAfterMs;
    this.#set(entry, { retry: { failures: failures + 1, lostRaces: lostRaces + Number(isLostRace), notBefore } });
  }

  /** It needs no step for now. That ends a run of failures, unless the server's pause is what it waits out. */
  rested(entry: Entry, barrier: number | undefined): void {
    const { retry, barrier: before } = entry.activity;
    if (barrier !== before) this.#set(entry, { barrier });
    if (retry && retry.notBefore <= this.#model.clock.elapsed()) this.#set(entry, { retry: undefined });
  }

  /** From now on the object counts as edited by someone else, and the time to its repair runs. */
  drifted(entry: Entry): void {
    this.#set(entry, { driftAt: this.#model.clock.elapsed() });
  }

  driftDealtWith(entry: Entry): void {
    if (entry.activity.driftAt !== undefined) this.#set(entry, { driftAt: undefined });
  }

  /** Also for one that an earlier process left in the store. */
  recreateBegan(entry: Entry, recreate: Recreate): void {
    this.#set(entry, { recreate });
  }

  oldObjectStored(entry: Entry): void {
    const { recreate } = entry.activity;
    if (recreate) this.#set(entry, { recreate: { ...recreate, phase: 'stored' } });
  }

  recreateEnded(entry: Entry): void {
    this.#set(entry, { recreate: undefined });
  }

  releaseSent(entry: Entry, { resourceVersion }: Live): void {
    this.#set(entry, { releasing: resourceVersion });
  }

  /** It has taken effect, or no longer can. */
  releaseEnded(entry: Entry): void {
    if (entry.activity.releasing !== undefined) this.#set(entry, { releasing: undefined });
  }

  released(entry: Entry): void {
    this.#set(entry, { released: true });
  }

  leftItsWatch(entry: Entry): void {
    if (entry.activity.released) this.#set(entry, { released: undefined });
  }

  followed(entry: Entry): void {
    this.#set(entry, { followed: true });
  }

  unfollowed(entry: Entry): void {
    this.#set(entry, { followed: undefined });
  }

  narrowedToSources(entry: Entry, sources: ReadonlySet<string>): void {
    this.#set(entry, { sourcesInView: sources });
  }

  #set(entry: Entry, change: Activity): void {
    const activity = Object.assign({}, entry.activity, change);
    edit(entry).activity = Object.values(activity).some((value) => value !== undefined) ? activity : AT_REST;
    this.#model.claims.refile(entry);
  }
}

import { isDeepStrictEqual } from 'node:util';
import { type Call, patcherOf } from '../runtime/call.ts';
import type { Scheduler } from '../runtime/scheduler.ts';
import type { Change, Cluster } from '../world/cluster.ts';
import {
  type Defaults,
  isConfig,
  keyOfObject,
  marksOf,
  OPERATOR_NAMESPACE,
  type Stored,
  withoutMarkers,
} from '../world/objects.ts';
import { type Part, partsOf } from '../world/patches.ts';
import { shapeOf } from '../world/shapes.ts';
import { hasFinishedKey, replacedIn } from '../world/store.ts';
import { isAdmissionChange, objectionToAdmission } from './admission.ts';
import { DataInTransit, dataLost } from './data.ts';
import { type Deletion, isRecreation, objectionToPrune, orphanWithin } from './deletes.ts';
import { type Evidence, isOrphan } from './evidence.ts';
import { History } from './history.ts';
import { blockedConfigs } from './limits.ts';
import { MadeOnce } from './once.ts';
import { Order } from './order.ts';
import { isRelease, Origins } from './origins.ts';
import { objectionToPatch } from './patches.ts';
import { breaksPause } from './pauses.ts';
import { objectionToRights } from './rights.ts';
import { lostValue, objectionToRelease, objectionToWrite } from './writes.ts';

/** Judges each of the operator's writes at the moment when the server takes it. It shares no code with the controller. */
export class Oracle implements Evidence {
  readonly cluster: Cluster;
  readonly history: History;
  readonly origins: Origins;
  readonly deletesData: boolean;
  /** The term that sent the latest request about configs. */
  term = 0;
  /** A restore took the operator's key away, and it has made another. */
  keyWasLost = false;
  readonly inTransit = new DataInTransit(this);
  /** The configs that the operator let go after pruning for them, by UID, and when. */
  readonly pruned = new Map<string, number>();
  /** The keys of configs that went without the operator's leave, or that were to leave their objects behind. */
  readonly abandoned = new Set<string>();
  readonly everReplaced = new Set<string>();
  readonly #scheduler: Scheduler;
  readonly #object: (objection: string) => void;
  /** Objects that were deleted to be made again, whose replacements must carry their values. */
  readonly #replaced = new Map<string, Stored>();
  readonly #orphaning = new Set<string>();
  readonly madeOnce = new MadeOnce(this);
  readonly #order = new Order(this);
  /** The times at which each version of a config was known to be over its limit. */
  readonly #blocks = new Map<string, number[]>();

  constructor(cluster: Cluster, scheduler: Scheduler, defaults: Defaults, object: (objection: string) => void) {
    this.cluster = cluster;
    this.history = new History(cluster, scheduler, defaults);
    this.origins = new Origins();
    this.deletesData = defaults.deleteData ?? false;
    this.#scheduler = scheduler;
    this.#object = object;
    cluster.onChange((change) => this.#changed(change));
  }

  get now(): number {
    return this.#scheduler.now;
  }

  backUp(): () => void {
    const parts = [this.origins.backUp(), this.history.backUp(), this.madeOnce.backUp(), this.inTransit.backUp()];
    return () => {
      this.#replaced.clear();
      this.pruned.clear();
      this.#blocks.clear();
      this.#order.restored();
      for (const restore of parts) restore();
    };
  }

  #changed(change: Change): void {
    const { object, key, call } = change;
    if (object.metadata.namespace === OPERATOR_NAMESPACE) this.#storeChanged(change);
    if (object.kind === 'Event' || object.metadata.namespace === OPERATOR_NAMESPACE) return;
    if (isAdmissionChange(change)) {
      const objection = objectionToAdmission(this, change);
      if (objection) this.#object(`wrong ${call?.verb} of ${key}: ${objection}`);
      return;
    }
    const patcher = call && patcherOf(call);
    const marks = call && call.verb !== 'delete' && !patcher && marksOf(object);
    if (marks) this.history.allowForLag(key, marks);
    for (const part of patcher ? partsOf(object) : [])
      if (part.config === patcher) this.history.allowForLag(key, part, true);
    const objection = call && (this.#judge(change, call) ?? objectionToRights(this, call, change.before, change.after));
    if (objection) this.#object(`wrong ${call.verb} of ${key}: ${objection}`);
    if (isConfig(object)) this.#configChanged(change);
    for (const version of blockedConfigs(this, this.#scheduler.now))
      this.#blocks.set(version, [...(this.#blocks.get(version) ?? []), this.now]);
    this.origins.changed(change, this.#scheduler.now);
    this.history.changed(change);
    this.#order.changed(key, change.after);
    if (object.kind === 'Namespace' && object.metadata.deletionTimestamp)
      this.inTransit.namespaceGoes(object.metadata.name);
    if (!change.before) this.#created(change);
    for (const [key, old] of this.#replaced) {
      if (!this.history.present.claims.has(key) || this.cluster.isNamespaceGoing(old)) this.#replaced.delete(key);
    }
  }

  #created({ key, object, call }: Change): void {
    const lost = this.inTransit.replaced(object);
    const objection = this.madeOnce.created(object, call) ?? (lost && `it loses ${lost}`);
    if (objection && call) this.#object(`wrong ${call.verb} of ${key}: ${objection}`);
    this.#replaced.delete(key);
  }

  #storeChanged({ key, before, call }: Change): void {
    if (!before && this.history.wasRestored && key.endsWith('/nco-key-seal')) {
      this.keyWasLost = true;
      this.#voidPatches(() => true);
    }
    if (call && key.endsWith('/nco-key-seal')) this.#voidOwnerless();
    this.madeOnce.storeChanged(this.now);
    const lost = call && this.inTransit.unstored();
    if (lost) this.#object(`wrong ${call.verb} of ${key}: it loses ${lost}`);
  }

  #judge({ key, object, before, after }: Change, call: Call): string | undefined {
    if (call.verb === 'delete')
      return before?.metadata.deletionTimestamp ? undefined : this.#judgeDelete(before ?? object, call);
    if (!after) return undefined;
    const { cluster, history, origins, madeOnce, deletesData } = this;
    const config = patcherOf(call);
    if (config && !before) return 'a patch created it';
    const early = this.#order.objectionToWrite(before, after, config);
    if (early) return early;
    if (config && before)
      return objectionToPatch({
        cluster,
        history,
        origins,
        madeOnce,
        deletesData,
        call,
        config,
        before,
        after,
        now: this.#scheduler.now,
      });
    const holder = (marksOf(after) ?? marksOf(before ?? after))?.config;
    const isReplacement = !before && this.everReplaced.has(key);
    const isRecordOnly = before && marksOf(after) && isDeepStrictEqual(withoutMarkers(before), withoutMarkers(after));
    // A delete whose answer was lost may have taken effect late, and a pause does not stop what is then put back.
    const isPutBack =
      !before &&
      cluster
        .within(OPERATOR_NAMESPACE)
        .map(replacedIn)
        .some((old) => old && keyOfObject(old) === key);
    if (
      holder &&
      !isReplacement &&
      !isPutBack &&
      !isRecordOnly &&
      breaksPause(this, call, holder, history.pastClaims(key))
    )
      return 'it is paused';
    if (before && isRelease(before, after)) {
      const window = history.since(call.knowledge.checkedSince(call.sentAt));
      if (window.every((moment) => isOrphan(this, key, moment))) origins.of(after).orphaned = true;
      return (
        objectionToRelease(this, before, call.knowledge.stillPossible(window, call.sentAt)) ??
        objectionToWrite(this, before, after)
      );
    }
    const old = before ? undefined : this.#replaced.get(key);
    if (isReplacement) this.origins.of(after).doubtful = true;
    return (old && lostValue(this, old, after)) ?? objectionToWrite(this, before, after);
  }

  #judgeDelete(object: Stored, { knowledge, sentAt, request }: Call): string | undefined {
    const { cluster, history, origins, madeOnce, deletesData } = this;
    const windowStart = knowledge.checkedSince(sentAt);
    const deletion: Deletion = {
      ...{ cluster, history, origins, madeOnce, deletesData, object, windowStart },
      now: this.#scheduler.now,
      term: knowledge.term,
      window: knowledge.stillPossible(history.since(windowStart), sentAt),
      wantedAt: Math.max(origins.of(object).wantedAt, knowledge.wantedAt(request.path)),
      sawOrphaning: (uid) => knowledge.sawOrphaning(uid, sentAt),
      blockedAt: (version) => this.#blocks.get(version)?.findLast((time) => time <= sentAt),
    };
    const orphan = orphanWithin(deletion);
    if (orphan) return `it holds the orphan ${keyOfObject(orphan)}`;
    const lost = dataLost(this, object, deletion.window, windowStart);
    const objection = lost ? `it loses ${lost}` : (objectionToPrune(deletion) ?? this.#order.objectionToPrune(object));
    if (!objection) this.madeOnce.deleted(object);
    if (!isRecreation(deletion)) return objection;
    this.everReplaced.add(keyOfObject(object));
    if (!objection) return undefined;
    const early = this.#order.objectionToWrite(object, object, undefined);
    if (early) return early;
    this.#replaced.set(keyOfObject(object), object);
    const unstored = this.inTransit.deleted(object);
    return unstored && `it loses ${unstored}`;
  }

  /** Format 1 kept it in the config's status. If that goes before the store is set up, no seal of the config's patches fits. */
  #patchKeyWent(config: string): void {
    if (hasFinishedKey(this.cluster)) return;
    this.#voidPatches((part) => part.config === config);
  }

  /** Records of format 1 are trusted once, as the key is made: on Namespaces, on access, and in the kinds then in use. */
  #voidOwnerless(): void {
    const configs = [...this.history.present.configs.values()];
    const inUse = configs.flatMap(({ key, templates }) => [
      ...templates.flatMap(({ mode, objectTemplate }) =>
        mode === 'Patch' || mode === 'Audit' ? [] : shapeOf(objectTemplate).kind,
      ),
      ...(this.cluster.get(key)?.status?.managedKinds ?? []).flatMap(({ kind, patched }) => (patched ? [] : kind)),
    ]);
    const trusted = new Set(['Namespace', 'RoleBinding', 'Secret', ...inUse]);
    for (const object of this.cluster.everything()) {
      const origin = this.origins.of(object);
      if (origin.wasInFormat1 && marksOf(object) && !trusted.has(object.kind)) origin.doubtful = true;
    }
  }

  /** A record whose seal does not fit keeps nothing. */
  #voidPatches(isVoid: (part: Part) => boolean): void {
    for (const object of this.cluster.everything())
      if (partsOf(object).some(isVoid)) this.origins.of(object).patchesTouched = true;
  }

  #configChanged({ key, object, after, call }: Change): void {
    const { uid = '', finalizers } = object.metadata;
    if (finalizers?.includes('orphan') || this.cluster.isLosingCrd(object.kind)) this.#orphaning.add(uid);
    if (!after && object.status?.patchKey) this.#patchKeyWent(key);
    if (after) return;
    const everKept = this.history.moments.some(
      ({ configs }) => configs.get(key)?.uid === uid && configs.get(key)?.keeps,
    );
    if (!call || everKept || this.#orphaning.has(uid)) this.abandoned.add(key);
    else this.pruned.set(uid, this.#scheduler.now);
  }
}

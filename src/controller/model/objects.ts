import type { KubeObject } from '../../api/object.ts';
import type { Baseline } from '../../enforce/compare/baseline.ts';
import { sameHealth } from '../../enforce/health/health.ts';
import { readPatch } from '../../enforce/patch/record.ts';
import { isEditedByOthers, type Ownership, readOwnership, recordOf } from '../../enforce/records/record.ts';
import { type Live, Snapshots } from '../../enforce/snapshot.ts';
import { isOlder } from '../../kube/resource.ts';
import { edit } from './edit.ts';
import { entriesUnder, watchOf } from './kinds.ts';
import type { Model } from './model.ts';
import { isPatchEntry, type PatchEntry } from './patches.ts';
import type { ConfigState, Entry, ManagedKind } from './rows.ts';

/** The table of what the cluster holds: each object as it was last seen, and whether it is ours. */
export class Objects {
  readonly snapshots: Snapshots;
  readonly #model: Model;
  #tick = 0;

  constructor(model: Model) {
    this.#model = model;
    this.snapshots = new Snapshots(model.seals);
  }

  /** Rises with each observation. Take it before a request, to tell afterwards what was learnt meanwhile. */
  get tick(): number {
    return this.#tick;
  }

  /** Gives the tick to pass along with the list's items and its end. */
  listBegan(kind: ManagedKind): number {
    edit(kind).listedAt = ++this.#tick;
    return this.#tick;
  }

  /** From the kind's watch, or from the list that began at this tick. */
  seen(kind: ManagedKind, object: KubeObject, listBegan?: number): void {
    const { kinds } = this.#model;
    const count = kind.entries.size;
    const entry = kinds.entryOf(kind, object.metadata.namespace ?? '', object.metadata.name);
    // A list overrules all that was known before it began, since versions go back when etcd is restored.
    const overrules = listBegan !== undefined && entry.observedAt < listBegan;
    const changed = this.#observe(entry, object, overrules);
    // Anyone can put our label on an object. Nothing is kept of one that is not ours.
    if (kind.entries.size > count && !entry.ownership) kinds.forgetIfUnused(entry);
    else if (changed) this.#drifted(entry);
    if (listBegan !== undefined) this.#hurryRendering(entry);
  }

  /** For the objects that were listed before their sources were. */
  sourcesListed(): void {
    for (const entry of this.#model.kinds.entries()) this.#hurryRendering(entry);
  }

  /** After a start, the sources of edited objects are rendered first, so that their repairs wait for no others. */
  #hurryRendering(entry: Entry): void {
    const record = entry.claims.length === 0 && entry.live && isEditedByOthers(entry.live) ? entry.record : undefined;
    const pair = record && this.#model.configs.get(record.config)?.pairs.get(record.source);
    if (pair?.config.rendering.has(pair)) this.#model.events.emit('pair', pair, 'fresh');
  }

  /** Deleted, or without our label now. */
  left(kind: ManagedKind, { metadata: { namespace = '', name, resourceVersion = '' } }: KubeObject): void {
    const entry = kind.entries.get(`${namespace}/${name}`);
    if (entry && !isOlder(resourceVersion, entry.version)) this.#lose(entry, resourceVersion);
  }

  listEnded(kind: ManagedKind, namespace: string, listBegan: number): void {
    for (const entry of entriesUnder(kind, namespace)) {
      if (entry.observedAt > listBegan) continue;
      if (entry.live || entry.activity.released) this.#lose(entry, '');
      else edit(entry).version = '';
    }
  }

  /**
   * Takes in the answer to a read that was sent at this tick. If nothing has been heard of the object since, the answer
   * overrules what the model has.
   */
  read(entry: Entry, object: KubeObject | undefined, sentAt: number): void {
    if (this.#doubtsAnswer(entry, sentAt)) return;
    const undisturbed = entry.observedAt <= sentAt;
    if (object) this.#observe(entry, object, undisturbed);
    else if (undisturbed) this.disown(entry, 'known');
    if (entry.knowledge === 'known') this.#model.activities.writeAccountedFor(entry);
    this.#model.announceEntry(entry);
  }

  /** The answer to a write of ours. Gives its snapshot, which `entry.live` may already be past. */
  written(entry: Entry, answer: KubeObject, sentAt: number, ownership?: Omit<Ownership, 'uid'>): Live {
    const { uid = '', resourceVersion } = answer.metadata;
    // The ownership is set before the answer is taken in, which spares parsing it from the answer.
    if (ownership && (!entry.live || entry.live.uid === uid || entry.observedAt <= sentAt)) {
      if (entry.ownership?.uid !== uid) edit(entry).ownedSince = resourceVersion ?? '';
      edit(entry).ownership = { uid, ...ownership };
    }
    if (!this.#doubtsAnswer(entry, sentAt)) this.#observe(entry, answer, entry.observedAt <= sentAt);
    const { live } = entry;
    const isCurrent = live && live.resourceVersion === resourceVersion && live.apiVersion === answer.apiVersion;
    // Set again, so that the ownership shares the snapshot's strings. The fields are spelt out because V8 would give
    // each spread object a hidden class of its own.
    if (isCurrent && ownership && live.record === ownership.record)
      edit(entry).ownership = { uid: live.uid, adopted: ownership.adopted, record: live.record };
    this.#model.activities.writeAccountedFor(entry);
    this.#model.announceEntry(entry);
    return isCurrent ? live : this.snapshots.live(answer);
  }

  /** Takes in the answer to another config's patch on the same object. That spares this entry a read or a conflict. */
  writtenBeside(entry: Entry, answer: KubeObject, sentAt: number): void {
    if (entry.kind.listedAt <= sentAt && this.#observe(entry, answer, false)) this.#model.entryChanged(entry, 'bulk');
  }

  /** The object does not exist, or is not ours any more. */
  disown(entry: Entry, knowledge: Entry['knowledge']): void {
    const before = entry.live;
    Object.assign(edit(entry), { ownership: undefined, live: undefined, baseline: undefined, knowledge });
    this.#model.health.observed(entry, before);
    edit(entry).revision++;
    this.#model.activities.releaseEnded(entry);
    this.#model.activities.writeAccountedFor(entry);
    this.#model.announceEntry(entry);
  }

  /** The server has answered that this object is gone. Someone may have made another since. */
  deleted(entry: Entry, { uid }: Live, sentAt: number): void {
    if ((!entry.live || entry.live.uid === uid) && !this.#doubtsAnswer(entry, sentAt)) this.disown(entry, 'known');
  }

  /** The answer to the write that took our markers off. */
  released(entry: Entry, { metadata: { uid, resourceVersion = '' } }: KubeObject, sentAt: number): void {
    if ((entry.live && entry.live.uid !== uid) || this.#doubtsAnswer(entry, sentAt)) return;
    const isNews = isOlder(entry.version, resourceVersion);
    this.disown(entry, 'unseen');
    if (!isNews) return;
    Object.assign(edit(entry), { version: resourceVersion, observedAt: ++this.#tick });
    this.#model.activities.released(entry);
  }

  /** What is known of the object may be wrong. */
  doubt(entry: Entry): void {
    edit(entry).knowledge = 'stale';
    edit(entry).revision++;
    edit(entry).observedAt = ++this.#tick;
  }

  setBaseline(entry: Entry, baseline: Baseline): void {
    edit(entry).baseline = baseline && this.snapshots.text(baseline);
  }

  /** Changes the record in memory only, ahead of the write that stores it. */
  setRecord(entry: Entry, record: string): void {
    if (entry.ownership) edit(entry).ownership = { ...entry.ownership, record };
  }

  wroteFor(config: ConfigState): void {
    edit(config).hasWritten = true;
  }

  /** An answer from before the latest list may belong to a history that a restore has undone, so it is read again. */
  #doubtsAnswer(entry: Entry, sentAt: number): boolean {
    if (entry.kind.listedAt <= sentAt) return false;
    this.doubt(entry);
    return true;
  }

  /** False if nothing new was learnt. */
  #observe(entry: Entry, object: KubeObject, overrules: boolean): boolean {
    const version = object.metadata.resourceVersion ?? '';
    if (!overrules && isOlder(version, entry.version)) return false;
    const before = entry.live;
    const isNews = isOlder(entry.version, version);
    const isRepeat = version === before?.resourceVersion && object.apiVersion === before.apiVersion;
    Object.assign(edit(entry), { version, observedAt: ++this.#tick });
    // A repeat that was in flight says nothing about a write whose answer we lost.
    if (isRepeat && !overrules) return false;
    const wasKnown = entry.knowledge === 'known';
    edit(entry).knowledge = 'known';
    const live = this.snapshots.live(object);
    if (isRepeat && isSameContent(before, live)) return !wasKnown;

    if (live.uid !== (before ?? entry.ownership)?.uid) edit(entry).baseline = undefined;
    if (isPatchEntry(entry)) edit(entry).ownership = this.#patchOf(entry, live);
    else if (remembersOwnership(entry, live)) edit(entry).ownership = this.#rememberedOwnership(entry, live);
    else Object.assign(edit(entry), { ownership: readOwnership(live, entry.identity), ownedSince: version });
    edit(entry).live = live;
    this.#model.health.observed(entry, before, object);
    edit(entry).revision++;
    const { releasing } = entry.activity;
    if (version !== releasing) this.#model.activities.releaseEnded(entry);
    // The release had no answer, and the watch may still bring versions from before it.
    if (releasing !== undefined && isNews && !entry.ownership) this.#model.activities.released(entry);
    this.#model.claims.refile(entry);
    return true;
  }

  #patchOf({ kind, ownership }: PatchEntry, live: Live): Ownership | undefined {
    const config = this.#model.configs.get(kind.patchedBy);
    if (config) return readPatch(live, config, ownership);
    return live.uid === ownership?.uid ? ownership : undefined;
  }

  #rememberedOwnership({ ownership, identity, activity }: Entry, live: Live): Ownership | undefined {
    if (!ownership) return undefined;
    // A successor's write may have taken effect with no answer, and the config that we know of will never prune it.
    const mayHaveSuccessor = activity.write && !this.#model.configs.get(recordOf(ownership).config);
    const stored = mayHaveSuccessor ? readOwnership(live, identity) : undefined;
    return stored && recordOf(stored).config === activity.write?.config.key
      ? { ...ownership, record: stored.record }
      : ownership;
  }

  /** Ownership stays: the object may only have lost our label. */
  #lose(entry: Entry, version: string): void {
    const knowledge = entry.knowledge === 'stale' ? 'stale' : 'unseen';
    const before = entry.live;
    Object.assign(edit(entry), { live: undefined, knowledge, version, observedAt: ++this.#tick });
    this.#model.health.observed(entry, before);
    this.#model.activities.leftItsWatch(entry);
    this.#drifted(entry);
  }

  #drifted(entry: Entry): void {
    if (!watchOf(entry).synced) return;
    const isClaimed = entry.claims.length > 0;
    if (isClaimed && entry.activity.driftAt === undefined) this.#model.activities.drifted(entry);
    this.#model.entryChanged(entry, isClaimed ? 'drift' : 'bulk');
  }
}

/**
 * An object stays ours when a tenant takes its markers off. It does not when our own release took them, or when a
 * restore of etcd has taken it back to before it was ours.
 */
function remembersOwnership({ ownership, ownedSince, activity }: Entry, live: Live): boolean {
  if (live.uid !== ownership?.uid || isOlder(live.resourceVersion, ownedSince)) return false;
  const mayBeReleased = activity.releasing !== undefined && activity.releasing !== live.resourceVersion;
  return !mayBeReleased || live.record !== undefined;
}

/** After a restore, one version number can name two contents. */
function isSameContent(a: Live, b: Live): boolean {
  const isSameText = a.body === b.body && a.metadata === b.metadata && a.record === b.record;
  return a.uid === b.uid && isSameText && sameHealth(a.health, b.health);
}

import { type Call, patcherOf } from '../runtime/call.ts';
import type { Change } from '../world/cluster.ts';
import { isConfig, keyOfObject, marksOf, RECORD_ANNOTATION, type Stored } from '../world/objects.ts';
import { partsOf, patchMarkersOf, SLOTS, type Slot, valueAt } from '../world/patches.ts';
import { UPSTREAM } from '../world/upstream.ts';

/** What has happened to a field that a patch can hold. */
interface SlotStory {
  /** Its value when a patch last began to hold it. */
  former?: string;
  /** The value that a managing template last applied while a patch held it. */
  applied?: string;
  seen: string[];
  /** A patch wrote its present value. */
  byPatch: boolean;
}

/** What the oracle has seen happen to one object. */
export interface Origin {
  /** The operator created it, and has not released it since. */
  made: boolean;
  /** The operator has written it, and has not released it since. */
  managed: boolean;
  /** It was created under upstream's field manager. */
  byUpstream: boolean;
  /** Someone has touched its markers, or it replaced another object, so the operator may be more careful than usual. */
  doubtful: boolean;
  /** It was there at the upgrade, with a record that said less. */
  wasInFormat1: boolean;
  bornAt: number;
  releasedAt: number;
  /** When anyone but the operator last changed it, or else when it was made. */
  touchedAt: number;
  deletedByOperator: boolean;
  /** When each data key got its value, and from whom. */
  entries: Record<string, { at: number; byPerson: boolean }>;
  /** The term in which the operator last wrote it. */
  writtenIn: number;
  /** Someone has touched its markers since the operator last wrote them, which it did in this term. */
  spoiltAfter?: number;
  /** The same two, for the markers of patches. */
  patchedIn: number;
  patchesSpoiltAfter?: number;
  /** When the operator last sent it without the mark that starts a delay. */
  wantedAt: number;
  /** That mark, as the operator last wrote it. An approval names it, and outlasts a tenant's edit of the record. */
  unwantedSince?: string;
  /** The operator released it as an Orphan, so it saves its Namespace. */
  orphaned: boolean;
  slots: Partial<Record<Slot, SlotStory>>;
  /** Anything but a patch has changed the patches' markers, or brought them along from another object. */
  patchesTouched: boolean;
  /** As `wantedAt`, by a patch's config and source. */
  partsWantedAt: Record<string, number>;
}

export class Origins {
  /** The keys under which the operator has ever written an object. */
  readonly written = new Set<string>();
  /** The names of the Namespaces that have ever been deleted. Nothing is written to one while it goes. */
  readonly terminated = new Set<string>();
  /** The keys under which there has ever been an object, if only before a restore. */
  readonly existed = new Set<string>();
  /** The configs that upstream ran, and when the operator first stored a status for each. */
  readonly takenOverAt = new Map<string, number>();
  upgradedAt = 0;
  #byUid = new Map<string, Origin>();
  /** Each record that the operator has written, after its object's key. */
  readonly #records = new Set<string>();

  of({ metadata: { uid = '' } }: Stored): Origin {
    const origin = this.#byUid.get(uid) ?? blankOrigin();
    this.#byUid.set(uid, origin);
    return origin;
  }

  changed({ key, before, after, call }: Change, now: number): void {
    if (!after) return;
    this.existed.add(key);
    if (isConfig(after) && isByUpstream(after) && !before?.status?.takenOverAt)
      this.takenOverAt.set(key, after.status?.takenOverAt ? now : Number.POSITIVE_INFINITY);
    const origin = this.of(after);
    if (!call || !before) origin.touchedAt = now;
    const patch = call && patcherOf(call) ? call : undefined;
    this.#followPatches(before, after, patch, call !== undefined);
    for (const [name, value] of Object.entries(after.data ?? {}))
      if (value !== before?.data?.[name]) origin.entries[name] = { at: now, byPerson: !call || isTenants(name, value) };
    if (patch) return;
    if (after.kind === 'Namespace' && after.metadata.deletionTimestamp) this.terminated.add(after.metadata.name);
    if (!before) Object.assign(origin, { made: call !== undefined, bornAt: now, byUpstream: isByUpstream(after) });
    const record = `${key} ${after.metadata.annotations?.[RECORD_ANNOTATION]}`;
    if (call && marksOf(after)) this.#records.add(record);
    // Its seal vouches for an object that comes back from a backup.
    if (!call && !before && this.#records.has(record)) origin.managed = true;
    if (call) this.#followOperator(before, after, call, now);
    else if (JSON.stringify(marksOf(after)) !== JSON.stringify(before && marksOf(before)))
      Object.assign(origin, { doubtful: true, spoiltAfter: origin.writtenIn });
  }

  #followOperator(before: Stored | undefined, after: Stored, call: Call, now: number): void {
    const origin = this.of(after);
    const marks = marksOf(after);
    this.written.add(keyOfObject(after));
    if (call.verb === 'delete') origin.deletedByOperator = true;
    else if (before && isRelease(before, after))
      Object.assign(origin, { made: false, managed: false, releasedAt: now });
    else if (marks) {
      const isRewritten = !before || JSON.stringify(marks) !== JSON.stringify(marksOf(before));
      Object.assign(
        origin,
        { managed: true, orphaned: false, writtenIn: call.knowledge.term, unwantedSince: marks.unwantedSince },
        isRewritten && { spoiltAfter: undefined },
      );
      if (!marks.unwantedSince) origin.wantedAt = call.sentAt;
    }
  }

  #followPatches(before: Stored | undefined, after: Stored, patch: Call | undefined, isByOperator: boolean): void {
    const origin = this.of(after);
    const isHeld = (object: Stored, slot: Slot): boolean => partsOf(object).some(({ slots }) => slots.includes(slot));
    for (const slot of SLOTS) {
      const [from, to] = [before && valueAt(before, slot), valueAt(after, slot)];
      if (from === to && !patch) continue;
      const story = origin.slots[slot] ?? { seen: [], byPatch: false };
      origin.slots[slot] = story;
      if (from !== to) story.byPatch = patch !== undefined;
      if (to !== undefined && !story.seen.includes(to)) story.seen.push(to);
      if (patch && before && !isHeld(before, slot) && isHeld(after, slot))
        Object.assign(story, { former: from, applied: undefined });
      if (isByOperator && !patch && isHeld(after, slot)) story.applied = to;
    }
    const isRewritten = String(patchMarkersOf(after).sort()) !== String(before ? patchMarkersOf(before).sort() : '');
    if (!patch) {
      if (isRewritten) Object.assign(origin, { patchesTouched: true, patchesSpoiltAfter: origin.patchedIn });
      return;
    }
    origin.patchedIn = patch.knowledge.term;
    for (const { config, source, unwantedSince } of partsOf(after))
      if (config === patcherOf(patch) && !unwantedSince) origin.partsWantedAt[`${config} ${source}`] = patch.sentAt;
  }

  wereInFormat1(objects: readonly Stored[], now: number): void {
    this.upgradedAt = now;
    for (const object of objects) this.of(object).wasInFormat1 = true;
  }

  backUp(): () => void {
    const saved = structuredClone(this.#byUid);
    return () => {
      this.#byUid = structuredClone(saved);
    };
  }
}

export function isRelease(before: Stored, after: Stored): boolean {
  return RECORD_ANNOTATION in (before.metadata.annotations ?? {}) && !after.metadata.annotations?.[RECORD_ANNOTATION];
}

function blankOrigin(): Origin {
  return {
    ...{
      made: false,
      managed: false,
      byUpstream: false,
      doubtful: false,
      deletedByOperator: false,
      patchesTouched: false,
    },
    ...{ bornAt: 0, releasedAt: 0, touchedAt: 0, wantedAt: 0, writtenIn: -1, patchedIn: -1 },
    ...{ orphaned: false, wasInFormat1: false, entries: {}, slots: {}, partsWantedAt: {} },
  };
}

/** No template gives these, so the operator writes them only when it carries them over. */
function isTenants(key: string, value: string): boolean {
  return key === 'tenant' || value === 'used';
}

function isByUpstream({ metadata }: Stored): boolean {
  return metadata.managedFields?.some(({ manager }) => manager === UPSTREAM) ?? false;
}

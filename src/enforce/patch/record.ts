import * as z from 'zod';
import { PATCH_MANAGER_PREFIX, PATCH_MARKER_PREFIX } from '../../api/markers.ts';
import { isObject, type Json, type JsonObject, own, type StringMap } from '../../api/object.ts';
import { isOlder } from '../../kube/resource.ts';
import { spelling } from '../compare/list-items.ts';
import { isWholeItem, itemsBeside, type Place } from '../compare/places.ts';
import { configId, digest } from '../records/digest.ts';
import { type Ownership, parseOrNothing } from '../records/record.ts';
import { type Seals, splitSeal } from '../records/seals.ts';
import type { Live } from '../snapshot.ts';

// What one config has patched on one object. A stored format: see docs/reference/markers.md.

export interface HeldField {
  readonly path: Place;
  /** The digest of the value that is held. Absent for a frame, which is recorded only if a patch made it. */
  readonly is?: string | undefined;
  /** The digest of that value as the server stores it, if that differs. */
  readonly stored?: string | undefined;
  /** The value that it had before any patch. */
  readonly was?: Json | undefined;
  /** It was there before, just as the patch wants it. */
  readonly had?: true | undefined;
  /** As `was`, but encrypted, since it is a Secret's. */
  readonly hidden?: string | undefined;
  /** A Secret had another value before, which is not known. */
  readonly replaced?: true | undefined;
  /** The field managers that had applied it. They get it back. */
  readonly appliers?: readonly string[] | undefined;
  /** They owned only a map around it, which this many steps of the path lead to. */
  readonly within?: number | undefined;
  /** The fields that had to go for this one to be valid. They come back with its former value. */
  readonly displaced?: readonly Displaced[] | undefined;
  readonly orphan?: true | undefined;
  /** When `before` ends the patch that holds it, or one of that patch's subjects. */
  readonly expires?: string | undefined;
  /** On a binding's subject: the position of each template that declares it, by its digest. Only their failures hold it. */
  readonly by?: StringMap | undefined;
  /** No longer held, and waiting for another patch to take it over along with its former value. */
  readonly free?: true | undefined;
}

/** A place that has its former value again, and that the patch's field manager has yet to give back. */
export type Restored = Pick<HeldField, 'path' | 'appliers'>;

export interface Displaced extends Restored {
  readonly was: Json;
}

/** The fields that one source's rendering holds. */
export interface PatchPart {
  readonly source: string;
  readonly fields: readonly HeldField[];
  readonly unwantedSince?: string | undefined;
  readonly restored?: readonly Restored[] | undefined;
}

export interface PatchRecord {
  readonly v: 1;
  readonly config: string;
  /** The object's resourceVersion before this record was written, which puts records in order. */
  readonly at: string;
  readonly parts: readonly PatchPart[];
}

/** A config, as far as its patches' markers depend on it. */
export interface Patcher {
  readonly key: string;
  readonly seals: Seals;
}

const MAX_MANAGER_LENGTH = 128;

/** As much of a record's form as its readers rely on. */
const SHAPE = z.object({
  v: z.literal(1),
  config: z.string(),
  at: z.string(),
  parts: z.array(
    z.object({
      source: z.string(),
      unwantedSince: z.iso.datetime().optional(),
      fields: z.array(z.object({ path: z.array(z.union([z.string(), z.looseObject({})])).min(1) })),
    }),
  ),
});

/** The key of both the label and the annotation. */
export function patchMarker(configKey: string): string {
  return PATCH_MARKER_PREFIX + configId(configKey);
}

export function patchManager(configKey: string): string {
  return (PATCH_MANAGER_PREFIX + configKey).slice(0, MAX_MANAGER_LENGTH);
}

/** When the first of these fields expires, as a stored time. */
export function firstExpiry(fields: readonly HeldField[]): string | undefined {
  return fields.flatMap(({ expires }) => expires ?? []).sort()[0];
}

export function hasExpired({ expires }: HeldField, now: number): boolean {
  return expires !== undefined && Date.parse(expires) <= now;
}

export function digestOfValue(uid: string, value: Json | undefined): string {
  return digest(uid + spelling(value));
}

/** The record in these annotations, if the operator wrote it for this config on this very object. */
export function storedPatch(
  annotations: StringMap | undefined,
  uid: string,
  { key, seals }: Patcher,
): { readonly record: string; readonly isSealed: boolean } | undefined {
  const annotation = annotations && own(annotations, patchMarker(key));
  if (annotation === undefined) return undefined;
  const stored = splitSeal(annotation);
  const isSealed = seals.fits(uid, stored);
  const isBelieved = seals.hasKey ? isSealed || seals.trustsPatch(key, uid, annotation) : isWellFormed(stored.text);
  return isBelieved && configIn(stored.text) === key ? { record: stored.text, isSealed } : undefined;
}

/** The configs that these annotations name as having patched the object. Their records may not be believed. */
export function patchersIn(annotations: StringMap): string[] {
  return Object.entries(annotations).flatMap(([marker, text]) => {
    const config = marker.startsWith(PATCH_MARKER_PREFIX) ? configIn(text) : undefined;
    return config !== undefined && patchMarker(config) === marker ? config : [];
  });
}

function configIn(text: string): string | undefined {
  const record = parseOrNothing(text);
  return isObject(record) && typeof record.config === 'string' ? record.config : undefined;
}

function isWellFormed(text: string): boolean {
  return SHAPE.safeParse(parseOrNothing(text)).success;
}

export function mayBePatched({ metadata }: Live): boolean {
  return metadata.includes(PATCH_MARKER_PREFIX);
}

const parsed = new WeakMap<object, PatchRecord>();

export function patchRecordOf(ownership: Pick<Ownership, 'record'>): PatchRecord {
  // An object that thousands of sources patch has a long record, which each of their claims asks about.
  const record: PatchRecord = parsed.get(ownership) ?? JSON.parse(ownership.record);
  if (record.parts.length > 1) parsed.set(ownership, record);
  return record;
}

/** What we know of the config's patch on this object. Once known, it outlasts any edit, and an older record put back. */
export function readPatch(live: Live, config: Patcher, known: Ownership | undefined): Ownership | undefined {
  const annotations = mayBePatched(live) ? JSON.parse(live.metadata).annotations : undefined;
  const record = storedPatch(annotations, live.uid, config)?.record;
  const stored = record === undefined ? undefined : { uid: live.uid, adopted: true, record };
  if (known?.uid !== live.uid) return stored;
  if (stored?.record === known.record) return known;
  const { at } = patchRecordOf(known);
  const wasRestored = at === live.resourceVersion || isOlder(live.resourceVersion, at);
  return wasRestored || (stored && isOlder(at, patchRecordOf(stored).at)) ? stored : known;
}

/** Where a held field is now. An item that the server has respelt is not found under the path that was declared. */
export function locate(content: JsonObject, uid: string, { path, stored }: HeldField): Place {
  if (stored === undefined || !isWholeItem(path)) return path;
  const item = itemsBeside(content, path).find((each) => digestOfValue(uid, each) === stored);
  return item === undefined ? path : path.with(-1, { item });
}

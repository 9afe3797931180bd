import { ADOPTING_FIELD_MANAGER, FIELD_MANAGER, RECORD_ANNOTATION, UPSTREAM_FIELD_MANAGER } from '../../api/markers.ts';
import { identityOf, isObject, type KubeObject, type StringMap } from '../../api/object.ts';
import type { DeletionPolicy } from '../../api/spec.ts';
import { indexOfApplier, type Manager, Owners } from '../compare/owners.ts';
import { contentOf, type Live } from '../snapshot.ts';
import { digest } from './digest.ts';
import { SEAL_ROOM } from './seals.ts';

/** What pruning must know about the keys of a Secret or a ConfigMap. `*` stands for every key. */
export interface DataKeys {
  /** The template leaves these to others once the object exists. */
  readonly open?: readonly string[] | undefined;
  /** These were generated or carried over, so they hold data even though we wrote them. */
  readonly unique?: readonly string[] | undefined;
  /** The template read a Secret, so the keys that hold no data are access. */
  readonly copied?: true | undefined;
  /** On an adopted copy: its owner's keys that a recreate has carried over. They stay when it is released. */
  readonly owners?: readonly string[] | undefined;
}

/** The record annotation. A stored format: see docs/reference/markers.md. */
export interface ObjectRecord {
  readonly v: 1 | 2;
  /** A digest of the object's identity, so that a copy of the annotation elsewhere means nothing. */
  readonly id: string;
  /** `<kind>/<name>` of the holder. */
  readonly config: string;
  readonly source: string;
  /** The template's position and the digest of its text when the object was last written. */
  readonly template: string;
  readonly text: string;
  readonly policy?: DeletionPolicy | undefined;
  /** Configs with further claims on the object. */
  readonly shared?: readonly string[] | undefined;
  /** On access: the digests of those claims' sources, other than the holder's. `true` if they are many, or unknown. */
  readonly otherSources?: readonly string[] | true | undefined;
  /** On access: the digests of those claims' templates, other than the holder's. */
  readonly otherTemplates?: readonly string[] | undefined;
  /** Digests of the values last rendered, which tell a template's change from someone's edit. */
  readonly labels?: StringMap | undefined;
  readonly annotations?: StringMap | undefined;
  /** The same for `ownerReferences`, by the owner's UID. */
  readonly owners?: StringMap | undefined;
  /** The names that the template last put in a ServiceAccount's lists. */
  readonly items?: Readonly<Record<string, readonly string[]>> | undefined;
  /** Which generation of our own output it is. On any kind but Namespace, Group and User, absent for the first. */
  readonly round?: number | undefined;
  /** It is the holder's own source, so it is never deleted. Only an ObjectConfig records this. */
  readonly self?: true | undefined;
  /** On a Namespace, from format 1: an Orphan that has no marker lives in it. */
  readonly keep?: true | undefined;
  readonly unwantedSince?: string | undefined;
  /** The digest of the fields that the template declared when we created the object. */
  readonly fields?: string | undefined;
  /** On every Secret and ConfigMap, except in format 1. */
  readonly data?: DataKeys | undefined;
  /** When `before` ends the object, or one of its subjects. */
  readonly expires?: string | undefined;
  /** When each config that has a prune delay stopped rendering the object, while another still did. */
  readonly left?: StringMap | undefined;
  /** It is an adopted binding or Role that grants something other than its template says, and that we never change. */
  readonly foreign?: true | undefined;
  /** On a protected object, its identity in full, since an admission policy cannot work out `id`. */
  readonly protects?: string | undefined;
  /** What a retained object holds. */
  readonly retained?: string | undefined;
}

/** What we know about one object, by UID. Once known it outlasts any edit to the markers. */
export interface Ownership {
  readonly uid: string;
  readonly adopted: boolean;
  /** The record as we wrote it, without its seal. */
  readonly record: string;
}

export const MAX_ANNOTATION_BYTES = 256 * 1024;

const KEYS = [
  'v',
  'id',
  'config',
  'source',
  'template',
  'text',
  'policy',
  'shared',
  'otherSources',
  'otherTemplates',
  'labels',
  'annotations',
  'owners',
  'items',
  'round',
  'self',
  'keep',
  'unwantedSince',
  'fields',
  'data',
  'expires',
  'left',
  'foreign',
  'protects',
  'retained',
] as const satisfies readonly (keyof ObjectRecord)[];

/** Always in one order, so that equal records are equal text. */
export function encodeRecord(record: ObjectRecord): string {
  const ordered: Record<string, unknown> = {};
  for (const key of KEYS) if (record[key] !== undefined) ordered[key] = record[key];
  return JSON.stringify(ordered);
}

/** Undefined for anything but a well-formed record of this identity. */
export function decodeRecord(text: string | undefined, identity: string): ObjectRecord | undefined {
  const record = parseOrNothing(text);
  if (!isObject(record) || (record.v !== 1 && record.v !== 2) || record.id !== digest(identity)) return undefined;
  const isText = (value: unknown): boolean => typeof value === 'string';
  const isTexts = (value: unknown): boolean => Array.isArray(value) && value.every(isText);
  const isMapOf = (value: unknown, test: (value: unknown) => boolean): boolean =>
    isObject(value) && Object.values(value).every(test);
  const {
    config,
    source,
    template,
    shared = [],
    labels = {},
    annotations = {},
    items = {},
    round = 0,
    unwantedSince,
  } = record;
  const wellFormed =
    [config, source, template, record.text].every(isText) &&
    isTexts(shared) &&
    (record.otherSources === true || isTexts(record.otherSources ?? [])) &&
    isTexts(record.otherTemplates ?? []) &&
    isMapOf(labels, isText) &&
    isMapOf(annotations, isText) &&
    isMapOf(record.owners ?? {}, isText) &&
    isMapOf(items, isTexts) &&
    typeof round === 'number' &&
    (unwantedSince === undefined || (typeof unwantedSince === 'string' && !Number.isNaN(Date.parse(unwantedSince))));
  return wellFormed ? (record as unknown as ObjectRecord) : undefined;
}

/** Which generation of our own output the object's record says that it is. */
export function recordedDepth(object: KubeObject): number | undefined {
  return uncheckedRecordOn(object)?.round;
}

/** As `recordedDepth`, but 1 for any other object of ours, and 0 for someone else's. */
export function depthAsOutput(object: KubeObject): number {
  const record = uncheckedRecordOn(object);
  return record ? (record.round ?? 1) : 0;
}

export function uncheckedRecordOn(object: KubeObject): ObjectRecord | undefined {
  const { annotations, namespace, name } = object.metadata;
  const text = annotations?.[RECORD_ANNOTATION];
  return text === undefined ? undefined : decodeRecord(text, identityOf(object, namespace, name));
}

/** Records are kept as text to save memory, and one decision asks for the same one many times. */
let lastParsed: { readonly text: string; readonly record: ObjectRecord } | undefined;

export function recordOf({ record: text }: Pick<Ownership, 'record'>): ObjectRecord {
  if (lastParsed?.text !== text) lastParsed = { text, record: JSON.parse(text) };
  return lastParsed.record;
}

/** The digests of the sources that this access is rendered for. Format 1 named only the holder's. */
export function sourcesOfAccess({ v, source, otherSources = [] }: ObjectRecord): readonly string[] | 'any' {
  return otherSources === true || v === 1 ? 'any' : [digest(source), ...otherSources];
}

/** Whether the record names this config as the holder or as a sharer. */
export function namesConfig(ownership: Ownership | undefined, key: string): boolean {
  const record = ownership && recordOf(ownership);
  return record !== undefined && (record.config === key || (record.shared?.includes(key) ?? false));
}

/** A record counts only on the object that it names. Without a seal, one of our field managers must have written that object. */
export function readOwnership(live: Live, identity: string): Ownership | undefined {
  const record = decodeRecord(live.record, identity);
  if (!record || live.record === undefined) return undefined;
  if (!live.managers.some(({ manager }) => isOurManager(manager)))
    return live.seal && live.isSealed ? asRestoredFromBackup(record, live) : undefined;
  const writers = Owners.of(live.managers, '').at('metadata').at('annotations').at(RECORD_ANNOTATION).others;
  return {
    uid: live.uid,
    adopted: !wasWrittenAsCreator(live),
    record: writers.some(isOurManager) ? live.record : encodeRecord(asWrittenByOthers(record, live)),
  };
}

/**
 * A restore can drop `managedFields`. Access must still end, and what was retained stays so. But someone may have brought
 * the object back on purpose, so it is tied to no template's `Delete`, and any other counts as adopted.
 */
function asRestoredFromBackup(record: ObjectRecord, live: Live): Ownership {
  const isOurCopy = record.data?.copied === true && record.fields !== undefined;
  return {
    uid: live.uid,
    adopted: record.retained === undefined && !isOurCopy,
    record: encodeRecord({ ...asWrittenByOthers(record, live), text: '' }),
  };
}

/** That does not free the object from its config, but the record must not hasten its deletion. */
function asWrittenByOthers(record: ObjectRecord, { seal, isSealed }: Live): ObjectRecord {
  // With a seal that fits, it is an earlier record of ours that has been put back. Without, it may say anything.
  if (!seal || !isSealed) return { ...record, policy: 'Orphan', unwantedSince: undefined, data: undefined };
  return { ...record, policy: record.policy === 'Delete' ? undefined : record.policy, unwantedSince: undefined };
}

/** Whether the object's annotations leave room for this record, and for these others. A tenant can fill them up. */
export function fitsRecord(live: Live, record: string, others: StringMap = {}): boolean {
  const roughly = live.metadata.length + record.length + SEAL_ROOM + JSON.stringify(others).length;
  if (roughly * 4 < MAX_ANNOTATION_BYTES) return true;
  const sealed = record + ' '.repeat(SEAL_ROOM);
  return fitsAnnotations({ ...JSON.parse(live.metadata).annotations, ...others, [RECORD_ANNOTATION]: sealed });
}

export function fitsAnnotations(annotations: StringMap): boolean {
  return Buffer.byteLength(Object.entries(annotations).flat().join('')) <= MAX_ANNOTATION_BYTES;
}

export function isOurManager(manager: string): boolean {
  return manager === FIELD_MANAGER || manager === ADOPTING_FIELD_MANAGER;
}

/** Only a hint, since anyone may write under our manager's name. */
export function isEditedByOthers({ managers }: Live): boolean {
  return managers.some(({ manager, subresource }) => !subresource && !isOurManager(manager));
}

/**
 * For an object without a valid record: whether it is ours to delete all the same. `takenOver` is when the config was
 * taken over from upstream, in seconds since 1970.
 */
export function isOurCreation(live: Live, identity: string, takenOver: number | undefined): boolean {
  const copied = parseOrNothing(contentOf(live).metadata.annotations[RECORD_ANNOTATION]);
  if (isObject(copied) && typeof copied.id === 'string' && copied.id !== digest(identity)) return false;
  if (indexOfApplier(live.managers, ADOPTING_FIELD_MANAGER) >= 0) return false;
  // Many operators write under upstream's name, but upstream has made nothing since it was replaced.
  const mayBeUpstreams = takenOver !== undefined && live.created <= takenOver;
  if (mayBeUpstreams && live.managers.some((each) => each.manager === UPSTREAM_FIELD_MANAGER && !each.subresource))
    return true;
  // Anyone can write under our name, and whoever made a Namespace would get all that is rendered into it.
  return wasWrittenAsCreator(live) && !identity.startsWith('Namespace/');
}

export function managerFor(adopted: boolean): string {
  return adopted ? ADOPTING_FIELD_MANAGER : FIELD_MANAGER;
}

function wasWrittenAsCreator({ managers }: Live): boolean {
  return (
    managers.some((entry) => entry.manager === FIELD_MANAGER && !isUpkeepOfConfig(entry)) &&
    managers.every(({ manager }) => manager !== ADOPTING_FIELD_MANAGER)
  );
}

/** We write the status and the finalizer of every config, whoever made it. */
function isUpkeepOfConfig({ subresource, fields }: Manager): boolean {
  const hasOnly = (set: unknown, key: string): boolean => isObject(set) && Object.keys(set).join() === key;
  return Boolean(subresource) || (hasOnly(fields, 'f:metadata') && hasOnly(fields['f:metadata'], 'f:finalizers'));
}

export function parseOrNothing(text: string | undefined): unknown {
  try {
    return text === undefined ? undefined : JSON.parse(text);
  } catch {
    return undefined;
  }
}

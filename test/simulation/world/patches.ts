import type { Stored } from './objects.ts';

// What a template in mode Patch can hold, and the record that it leaves, spelt out again from the manual.

export const PATCH_MARKER = 'nco.redhatcop.redhat.io/patch-';
export const PATCHED_LABEL = 'nco.redhatcop.redhat.io/patched';
export const GUESTS = { apiGroup: 'rbac.authorization.k8s.io', kind: 'Group', name: 'guests' };

/** The data key that other templates enforce too, another data key, a label, or an item of a binding's subjects. */
export type Slot = 'value' | 'note' | 'label' | 'subject';
export const SLOTS: readonly Slot[] = ['value', 'note', 'label', 'subject'];

/** What one config holds on an object for one source. */
export interface Part {
  readonly config: string;
  readonly source: string;
  readonly slots: readonly Slot[];
  /** Of those, the ones that it only keeps until another patch has taken them over. */
  readonly freed: readonly Slot[];
  readonly isWithdrawn: boolean;
  readonly unwantedSince?: string;
}

interface StoredPart {
  readonly source: string;
  readonly fields: readonly { path: unknown[]; is?: string; free?: true }[];
  readonly restored?: unknown;
  readonly unwantedSince?: string;
}

export function valueAt({ data, metadata, subjects }: Stored, slot: Slot): string | undefined {
  if (slot === 'subject') return subjects?.find(({ name }) => name === GUESTS.name)?.name;
  return slot === 'label' ? metadata.labels?.note : data?.[slot];
}

export function patchMarkersOf({ metadata: { labels = {}, annotations = {} } }: Stored): [string, string][] {
  return [...Object.entries(labels), ...Object.entries(annotations)].filter(([key]) => key.startsWith(PATCH_MARKER));
}

/** Without those that have been withdrawn, and only have ownership left to give back. */
export function partsOf(object: Stored): Part[] {
  return recordedPartsOf(object).filter(({ isWithdrawn }) => !isWithdrawn);
}

export function recordedPartsOf({ metadata: { annotations = {} } }: Stored): Part[] {
  return Object.entries(annotations).flatMap(([key, text]) => {
    if (!key.startsWith(PATCH_MARKER)) return [];
    const { config, parts }: { config: string; parts: StoredPart[] } = JSON.parse(text);
    return parts.map(({ fields, restored, ...part }) => ({
      ...part,
      config,
      isWithdrawn: fields.length === 0 && restored !== undefined,
      slots: fields.flatMap(({ path, is }) => (is === undefined ? [] : slotAt(path))),
      freed: fields.flatMap(({ path, is, free }) => (is !== undefined && free ? slotAt(path) : [])),
    }));
  });
}

function slotAt([first, second]: unknown[]): Slot {
  if (first === 'data') return second === 'value' ? 'value' : 'note';
  return first === 'subjects' ? 'subject' : 'label';
}

/** All of the object that no patch has any business with. */
export function besideSlots({ metadata, data, subjects = [], ...rest }: Stored): unknown {
  const { labels, annotations, managedFields: _owners, resourceVersion: _version, generation: _, ...others } = metadata;
  const but = (map: object | undefined, ...keys: string[]): unknown =>
    Object.fromEntries(Object.entries(map ?? {}).filter(([key]) => !keys.some((each) => key.startsWith(each))));
  const maps = [
    but(labels, 'note', PATCH_MARKER, PATCHED_LABEL),
    but(annotations, PATCH_MARKER),
    but(data, 'value', 'note'),
  ];
  return [rest, others, ...maps, subjects.filter(({ name }) => name !== GUESTS.name)];
}

import { type PatchPart, patchRecordOf } from '../../enforce/patch/record.ts';
import type { Ownership } from '../../enforce/records/record.ts';
import type { Entry, ManagedKind } from './rows.ts';

// A config's patches of one kind have a table of their own, beside the table of that kind's managed objects. So one
// object can have an entry as a managed object, and one for each config that patches it.

export type PatchTable = ManagedKind & { readonly patchedBy: string };

/** One config's patch on an object. Every other entry is a managed object. */
export type PatchEntry = Entry & { readonly kind: PatchTable };

export function isPatchTable(kind: ManagedKind): kind is PatchTable {
  return kind.patchedBy !== undefined;
}

export function isPatchEntry(entry: Entry): entry is PatchEntry {
  return isPatchTable(entry.kind);
}

export function patchParts({ ownership }: PatchEntry): readonly PatchPart[] {
  return ownership ? patchRecordOf(ownership).parts : [];
}

/** The parts of a patch that their source no longer renders. */
export function unclaimedParts(entry: PatchEntry): PatchPart[] {
  const claimed = new Set(entry.claims.map(({ pair }) => pair.source));
  const { sourcesInView } = entry.activity;
  return patchParts(entry).filter(({ source }) => !claimed.has(source) && (sourcesInView?.has(source) ?? true));
}

/** The record without the delay of any part that is wanted again. */
export function withoutEndedDelays(entry: PatchEntry): Ownership | undefined {
  const { ownership } = entry;
  if (!ownership || !patchParts(entry).some(({ unwantedSince }) => unwantedSince)) return ownership;
  const unclaimed = new Set(unclaimedParts(entry).map(({ source }) => source));
  const record = patchRecordOf(ownership);
  const parts = record.parts.map((part) => (unclaimed.has(part.source) ? part : { ...part, unwantedSince: undefined }));
  return { ...ownership, record: JSON.stringify({ ...record, parts }) };
}

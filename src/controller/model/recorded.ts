import type { PatchPart } from '../../enforce/patch/record.ts';
import { isPatchEntry, patchParts, unclaimedParts } from './patches.ts';
import type { Entry } from './rows.ts';

// What an entry's record says, whichever type the entry has. A managed object's record counts as one part.

/** What was written for one source. */
export type RecordedPart = Pick<PatchPart, 'source' | 'unwantedSince'>;

export function recordedParts(entry: Entry): readonly RecordedPart[] {
  if (isPatchEntry(entry)) return patchParts(entry);
  const { record } = entry;
  return record ? [record] : [];
}

/** Of an unwanted entry: the parts that are to go. */
export function unwantedParts(entry: Entry): readonly RecordedPart[] {
  return isPatchEntry(entry) ? unclaimedParts(entry) : recordedParts(entry);
}

/** The keys of the configs that have written to the object, or share it. */
export function recordedConfigs(entry: Entry): string[] {
  if (isPatchEntry(entry)) return entry.ownership ? [entry.kind.patchedBy] : [];
  const { record } = entry;
  return record ? [record.config, ...(record.shared ?? [])] : [];
}

export function hasDelayBegun(entry: Entry): boolean {
  return recordedParts(entry).some(({ unwantedSince }) => unwantedSince !== undefined);
}

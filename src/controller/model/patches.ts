import { afterRepair, type Contest, QUIET_MS } from '../../enforce/contest.ts';
import { type PatchPart, patchRecordOf } from '../../enforce/patch/record.ts';
import type { Ownership } from '../../enforce/record.ts';
import type { Entry } from './rows.ts';

// A config's patches of one kind have a table of their own, beside the table of that kind's managed objects. So one
// object can have an entry as a managed object, and one for each config that patches it.

export function partsOf({ ownership }: Entry): readonly PatchPart[] {
  return ownership ? patchRecordOf(ownership).parts : [];
}

/** The parts of a patch that their source no longer renders. */
export function unclaimedParts(entry: Entry): PatchPart[] {
  const claimed = new Set(entry.claims.map(({ pair }) => pair.source));
  const { sourcesInView } = entry.activity;
  return partsOf(entry).filter(({ source }) => !claimed.has(source) && (sourcesInView?.has(source) ?? true));
}

/** The record without the delay of any part that is wanted again. */
export function withoutEndedDelays(entry: Entry): Ownership | undefined {
  const { ownership } = entry;
  if (!ownership || !partsOf(entry).some(({ unwantedSince }) => unwantedSince)) return ownership;
  const unclaimed = new Set(unclaimedParts(entry).map(({ source }) => source));
  const record = patchRecordOf(ownership);
  const parts = record.parts.map((part) => (unclaimed.has(part.source) ? part : { ...part, unwantedSince: undefined }));
  return { ...ownership, record: JSON.stringify({ ...record, parts }) };
}

/**
 * The table of how often each patch has been written lately. It outlasts the entry, since patches that select by each
 * other's labels could withdraw and write one for ever.
 */
export class PatchRuns {
  /** By the entry's identity, the least recently written first. */
  readonly #runs = new Map<string, Contest>();

  of({ identity }: Entry): Contest | undefined {
    return this.#runs.get(identity);
  }

  wrote({ identity }: Entry, now: number, summary: string): void {
    const run = afterRepair(this.#runs.get(identity), now, now, summary);
    this.#runs.delete(identity);
    for (const [other, { repairedAt }] of this.#runs) {
      if (now - repairedAt < QUIET_MS) break;
      this.#runs.delete(other);
    }
    this.#runs.set(identity, run);
  }
}

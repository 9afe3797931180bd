import { digest } from '../../../enforce/records/digest.ts';
import { isPatchTable } from '../../model/patches.ts';
import type { Candidate } from './candidate.ts';

/**
 * Names one object, or one source's part of a patch on it, during one spell of being unwanted. A stored format: see
 * docs/reference/markers.md.
 */
export function approvalToken(uid: string, unwantedSince: string, patchedFor?: string): string {
  return digest(`${uid} ${unwantedSince}${patchedFor === undefined ? '' : ` ${patchedFor}`}`);
}

/** Whether someone has let this very object go. That lifts the delay, the limit and retention, and no other gate. */
export function isApproved({ model, config, entry: { live, kind }, record }: Candidate): boolean {
  const approved = model.interventions.approvedBy(config);
  if (!approved || !live || record.unwantedSince === undefined) return false;
  return approved.has(approvalToken(live.uid, record.unwantedSince, isPatchTable(kind) ? record.source : undefined));
}

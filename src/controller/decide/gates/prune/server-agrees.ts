import type { Candidate } from '../../prune/candidate.ts';
import { hold } from '../../prune/candidate.ts';
import type { Move } from '../../step.ts';
import { waitFor } from '../../step.ts';
import { contendersOf } from './contenders-are-rendered.ts';

/**
 * Watches run apart, and one can fall behind without any error. Someone who relabels a source and then moves the
 * selector has done nothing wrong, even if we hear of the second step first. So the server is asked, last of all.
 */
export function serverAgrees(candidate: Candidate): Move | undefined {
  const { findings, unwanted, config } = candidate;
  if (findings.confirmedAt === false) return hold('held', 'a watch is catching up', waitFor(1000));
  if (findings.confirmedAt !== undefined) return undefined;
  return {
    step: { do: 'confirm', contenders: contendersOf(candidate), since: Math.max(unwanted.since, config.selectedAt) },
  };
}

import { baselineFromDryRun, baselineWithoutDryRun, isUnownedExtra } from '../../../enforce/compare/baseline.ts';
import { leftovers, possibleClashes } from '../../../enforce/compare/clashes.ts';
import { type Difference, fingerprint, isVisible } from '../../../enforce/compare/compare.ts';
import { digest } from '../../../enforce/records/digest.ts';
import type { Live } from '../../../enforce/snapshot.ts';
import type { Target } from '../../../enforce/target.ts';
import { ApiError } from '../../../kube/errors.ts';
import type { Job, Step } from '../step.ts';
import type { Findings } from '../view.ts';

// Questions that only dry runs can answer. Each function gives its result, or the next dry run that it needs.

export interface DryRunInput {
  readonly job: Job;
  readonly target: Target;
  readonly live: Live;
  readonly findings: Findings;
}

/** More candidates than this are tried in groups, so that the dry runs stay few whatever a tenant adds. */
const MAX_GROUPS = 16;

/** Which of these differences are the server's own doing. */
export function serverBaseline(input: DryRunInput, found: readonly Difference[]): string | Step {
  const answer = dryRun(input, found);
  if ('do' in answer) return answer;
  if (!(answer instanceof ApiError)) return baselineFromDryRun(input.target, input.live, answer);
  // What the server added may be immutable, as a Job's selector is. It can still be asked about the rest.
  const rest = found.filter((difference) => !isUnownedExtra(difference));
  if (answer.code !== 422 || rest.length === found.length || !rest.some(isVisible)) return baselineWithoutDryRun(found);
  const ofRest = serverBaseline(input, rest);
  return typeof ofRest === 'string' ? `${baselineWithoutDryRun(found)} ${ofRest}`.trim() : ofRest;
}

/** The fewest undeclared fields that must go for the write to be valid. None if the template is at fault. */
export function clashes(input: DryRunInput, found: readonly Difference[]): Difference[] | Step {
  const candidates = possibleClashes(input.target, input.live, found);
  const merged = leftovers(found);
  if (candidates.length + merged.length === 0) return [];
  const withoutAll = dryRun(input, [...candidates, ...found]);
  if ('do' in withoutAll) return withoutAll;
  if (withoutAll instanceof ApiError) return [];

  let needed = candidates;
  const size = Math.ceil(candidates.length / MAX_GROUPS);
  for (let i = 0; i < candidates.length; i += size) {
    const spared = new Set(candidates.slice(i, i + size));
    const others = needed.filter((field) => !spared.has(field));
    const answer = dryRun(input, [...others, ...found]);
    if ('do' in answer) return answer;
    if (!(answer instanceof ApiError)) needed = others;
  }
  return [...needed, ...merged];
}

function dryRun({ job, live, findings }: DryRunInput, found: readonly Difference[]): Live | ApiError | Step {
  const key = digest(job.resource.apiVersion + found.map(fingerprint).join());
  return findings.dryRuns?.get(key) ?? { do: 'dryRunUpdate', job, live, found, key };
}

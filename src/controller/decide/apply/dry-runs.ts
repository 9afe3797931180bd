import { FIELD_MANAGER } from '../../../api/markers.ts';
import {
  baselineFromDryRun,
  baselineOf,
  baselineOfStuck,
  baselineWithoutDryRun,
  beyond,
  isReplaced,
  isUnedited,
  isUnownedExtra,
  joined,
  mayDateFromCreation,
  needsDryRun,
} from '../../../enforce/compare/baseline.ts';
import { leftovers, possibleClashes } from '../../../enforce/compare/clashes.ts';
import { type Difference, differences, fingerprint, isVisible } from '../../../enforce/compare/compare.ts';
import { valueAt } from '../../../enforce/compare/places.ts';
import { varied } from '../../../enforce/compare/respelling.ts';
import { digest } from '../../../enforce/records/digest.ts';
import { withoutAllocations } from '../../../enforce/requests/side-by-side.ts';
import { type Content, contentOf, type Live } from '../../../enforce/snapshot.ts';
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

/** The baseline of an object for which none is known, as after a restart. */
export function findBaseline(input: DryRunInput, all: readonly Difference[]): string | Step {
  const assumed = needsDryRun(undefined, all) ? serverBaseline(input, all) : '';
  const ofUpdate = typeof assumed === 'string' ? withoutWipedKeys(input, all, assumed) : assumed;
  if (typeof ofUpdate !== 'string') return ofUpdate;
  const drift = new Set(beyond(ofUpdate, all));
  const unexplained = fromCreation(input, all, [...drift]);
  const replaced = all.filter((difference) => !drift.has(difference) && isReplaced(difference));
  if (unexplained.length + replaced.length === 0) return ofUpdate;

  const twin = dryRunTwin(input, input.target.content, 'template');
  if ('do' in twin) return twin;
  if (twin instanceof ApiError) return ofUpdate;
  const ofCreate = baselineFromDryRun(input.target, input.live, twin);
  const stuck = stuckAmong(input, beyond(ofCreate, replaced));
  if (!Array.isArray(stuck)) return stuck;
  const edited = new Set(beyond(ofCreate, unexplained));
  const admitted = unexplained.filter((difference) => !edited.has(difference));
  return joined(ofUpdate, baselineOf(admitted), baselineOfStuck(stuck));
}

/**
 * An immutable object refuses the dry run, so its unowned keys pass for the server's. But anyone can wipe out who owns a
 * key. So those that a new object would lack are drift after all.
 */
function withoutWipedKeys(input: DryRunInput, all: readonly Difference[], baseline: string): string | Step {
  const drift = new Set(beyond(baseline, all));
  const isKey = ({ path: [field] }: Difference): boolean => field === 'data' || field === 'binaryData';
  const suspects = all.filter((each) => !drift.has(each) && isUnownedExtra(each) && isKey(each));
  if (suspects.length === 0 || contentOf(input.live).immutable !== true) return baseline;
  const twin = dryRunTwin(input, input.target.content, 'template');
  if ('do' in twin) return twin;
  // Neither in sync nor to be replaced: a tenant can bring this refusal about, as by filling a quota.
  if (twin instanceof ApiError) return { do: 'giveUp', error: twin };
  const wiped = suspects.filter(({ place }) => valueAt(contentOf(twin), place) === undefined);
  return baselineOf(all.filter((each) => !drift.has(each) && !wiped.includes(each)));
}

/** The drift that a new object may have too. If the server refuses the update, that is the only way to tell its defaults. */
function fromCreation(input: DryRunInput, all: readonly Difference[], drift: readonly Difference[]): Difference[] {
  const { manager } = input.target;
  // The replacement of an adopted object still counts as adopted, but has the entry of our POST.
  const hasPosted = input.live.managers.some((entry) => entry.manager === manager && entry.operation === 'Update');
  if (manager !== FIELD_MANAGER && !hasPosted) return [];
  const isRefused = input.findings.refusal !== undefined || dryRun(input, all) instanceof ApiError;
  return drift.filter((difference) => mayDateFromCreation(difference) || (isRefused && isUnedited(difference)));
}

/** A webhook that rewrites updates makes something else of another value. A server that ignores them does not. */
function stuckAmong(input: DryRunInput, replaced: readonly Difference[]): Difference[] | Step {
  if (replaced.length === 0) return [];
  const variants = replaced.filter(isReplaced).map((each) => ({ ...each, value: varied(each.value, each.found) }));
  const answer = dryRun(input, variants);
  if ('do' in answer) return answer;
  if (answer instanceof ApiError) return [];
  const unmoved = new Set(differences(input.target, { ...answer, managers: input.live.managers }).map(fingerprint));
  return replaced.filter((difference) => unmoved.has(fingerprint(difference)));
}

/** The server checks the name last and then gives no object, so the twin has another, which is no longer. */
export function dryRunTwin(
  { job, live, findings }: DryRunInput,
  content: Content,
  madeFrom: 'template' | 'object',
): Live | ApiError | Step {
  const key = `twin of the ${madeFrom} ${job.resource.apiVersion}`;
  const { name, kind } = job.entry;
  const kept = name.slice(0, Math.max(1, name.length - 4));
  return (
    findings.dryRuns?.get(key) ?? {
      do: 'dryRunTwin',
      job,
      content: withoutAllocations(kind.name, content, live),
      name: kept + (name.endsWith('twin') ? 'copy' : 'twin'),
      key,
    }
  );
}

/** Which of these differences the server would make again if they were undone. */
export function serverBaseline(input: DryRunInput, found: readonly Difference[]): string | Step {
  const answer = dryRun(input, found);
  if ('do' in answer) return answer;
  if (!(answer instanceof ApiError)) return baselineFromDryRun(input.target, input.live, answer);
  // What the server added may be immutable, as a Job's selector is. It can still be asked about the rest.
  const rest = found.filter((difference) => !isUnownedExtra(difference));
  if (answer.code !== 422 || rest.length === found.length || !rest.some(isVisible)) return baselineWithoutDryRun(found);
  const ofRest = serverBaseline(input, rest);
  return typeof ofRest === 'string' ? joined(baselineWithoutDryRun(found), ofRest) : ofRest;
}

/** The fewest undeclared fields that must go for the write to be valid. None if the template is at fault. */
export function clashes(input: DryRunInput, found: readonly Difference[]): Difference[] | Step {
  const candidates = possibleClashes(input.target, input.live, found);
  const merged = leftovers(found);
  if (candidates.length + merged.length === 0) return [];
  const needed = fewestToRemove(candidates, (removed) => dryRun(input, [...removed, ...found]));
  return Array.isArray(needed) ? [...needed, ...merged] : (needed ?? []);
}

/** The fewest candidates without which the server takes a write. Undefined if it refuses even without them all. */
export function fewestToRemove<T>(
  candidates: readonly T[],
  tryWithout: (removed: readonly T[]) => Live | ApiError | Step,
): T[] | Step | undefined {
  const withoutAll = tryWithout(candidates);
  if ('do' in withoutAll) return withoutAll;
  if (withoutAll instanceof ApiError) return undefined;

  let needed = [...candidates];
  const size = Math.ceil(candidates.length / MAX_GROUPS);
  for (let i = 0; i < candidates.length; i += size) {
    const spared = new Set(candidates.slice(i, i + size));
    const others = needed.filter((field) => !spared.has(field));
    const answer = tryWithout(others);
    if ('do' in answer) return answer;
    if (!(answer instanceof ApiError)) needed = others;
  }
  return needed;
}

/** What the server makes of the object with these differences undone. */
export function dryRun(
  { job, live, findings }: Omit<DryRunInput, 'target'>,
  found: readonly Difference[],
): Live | ApiError | Step {
  const key = digest(job.resource.apiVersion + found.map(fingerprint).join());
  return findings.dryRuns?.get(key) ?? { do: 'dryRunUpdate', job, live, found, key };
}

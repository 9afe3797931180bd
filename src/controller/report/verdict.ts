import type { MassPrune, RenderErrorStatus } from '../../api/status.ts';
import { templateLabel } from '../../enforce/order.ts';
import type { Outcome } from '../model/outcome.ts';
import { andMore, remarksOn } from './remarks.ts';
import type { Summary } from './summary.ts';

/** Where a config stands, in one word and one sentence. */
export interface ConfigVerdict {
  readonly phase: 'ready' | 'progressing' | 'retrying' | 'stalled' | 'idle';
  readonly reason: string;
  readonly message: string;
}

type Failure = Pick<Outcome, 'reason' | 'message' | 'transient'>;

/** After this long, a failure that tends to pass by itself is taken to need a person. */
export const PATIENCE_MS = 5 * 60_000;
export const MAX_MESSAGE = 700;
const MIN_POINT = 300;
/** Failures with these reasons count as transient, whatever the server answered. */
const TRANSIENT = new Set(['WriteFailed', 'WatchFailed', 'DiscoveryFailed', 'NamespaceMissing']);

export function describeRenderError({ template, templateName, line, source, message }: RenderErrorStatus): string {
  return `template ${templateLabel(template, templateName)}${line ? `, line ${line}` : ''}${source ? `, for ${source}` : ''}: ${message}`;
}

export function isTransientFailure({ reason, transient }: Failure): boolean {
  return transient === true || TRANSIENT.has(reason);
}

/** `pruned` is the config's latest mass prune, if it happened under the present generation. */
export function verdictOf(summary: Summary, suspended: boolean, deleting: boolean, pruned?: MassPrune): ConfigVerdict {
  const verdict = mainPoint(summary, suspended, deleting);
  const remarks = remarksOn(summary, pruned);
  // The status cuts a long message short, and must not cut these off.
  const room = Math.max(MIN_POINT, MAX_MESSAGE - remarks.join('; ').length - '…; '.length);
  const point =
    remarks.length > 0 && verdict.message.length > room ? `${verdict.message.slice(0, room)}…` : verdict.message;
  return { ...verdict, message: [point, ...remarks].filter((part) => part !== '').join('; ') };
}

function mainPoint(summary: Summary, suspended: boolean, deleting: boolean): ConfigVerdict {
  if (suspended && !deleting)
    return { phase: 'idle', reason: 'Suspended', message: 'spec.suspend is set, so nothing is written or deleted' };
  const differing = firstIn(summary, 'contested') ?? firstIn(summary, 'drifted');
  const rollout = deleting ? undefined : rolloutIn(summary);
  const unfinished = rollout ?? failureIn(summary) ?? progressIn(summary, deleting, differing !== undefined);
  if (unfinished) return unfinished;
  if (differing) return { phase: 'idle', reason: differing.reason, message: differing.message };
  const inPlace = summary.unselected ? [] : [`all ${summary.counts.paused > 0 ? 'unpaused ' : ''}objects are in place`];
  const notes = [...inPlace, ...summary.warnings, ...describeMissing(summary.missingTargets)];
  return { phase: 'ready', reason: 'Reconciled', message: notes.join('; ') };
}

/** Until a rollout halts, it allows the failures of its sources, or is about to replace the revision that fails. */
function rolloutIn(summary: Summary): ConfigVerdict | undefined {
  const { rollout, problems } = summary;
  if (!rollout || rollout.phase === 'Complete' || problems.some((each) => !isTransientFailure(each))) return undefined;
  const { phase, message = '' } = rollout;
  if (phase === 'Halted') return { phase: 'stalled', reason: 'RolloutHalted', message };
  const failure = failureIn(summary);
  if (problems.length > 0) return failure;
  return { phase: 'progressing', reason: 'Progressing', message: failure ? `${message}; ${failure.message}` : message };
}

/** A failure that needs a person comes before one that may end by itself. */
function failureIn(summary: Summary): ConfigVerdict | undefined {
  const ofObjects = [firstIn(summary, 'failed'), firstIn(summary, 'pruneBlocked')];
  const failures = [...summary.problems, renderFailureIn(summary), ...ofObjects].filter((each) => each !== undefined);
  const lasting = failures.find((failure) => !isTransientFailure(failure));
  const failure = lasting ?? failures[0];
  return failure && { phase: lasting ? 'stalled' : 'retrying', reason: failure.reason, message: failure.message };
}

/** A held prune counts as progress only while no object differs, which is the more useful thing to report. */
function progressIn(summary: Summary, deleting: boolean, differs: boolean): ConfigVerdict | undefined {
  const { busy, counts } = summary;
  const waiting = firstIn(summary, 'unready') ?? firstIn(summary, 'waiting');
  if (!(busy || deleting || waiting || (counts.held > 0 && !differs))) return undefined;
  const awaited = busy ? firstIn(summary, 'queued') : (waiting ?? firstIn(summary, 'held'));
  const message = awaited?.message ?? (deleting ? 'pruning its objects' : 'applying objects');
  return { phase: 'progressing', reason: 'Progressing', message };
}

function describeMissing(count: number): string[] {
  return count === 0
    ? []
    : [count === 1 ? '1 object to patch does not exist' : `${count} objects to patch do not exist`];
}

function firstIn({ listed, counts }: Summary, state: Outcome['state']): Outcome | undefined {
  const found = listed.find(({ outcome }) => outcome.state === state && (state !== 'queued' || outcome.message));
  return found && { ...found.outcome, message: `${found.key}: ${found.outcome.message}${andMore(counts[state])}` };
}

function renderFailureIn({ renderErrors, renderErrorsAreTransient }: Summary): Failure | undefined {
  const [first] = renderErrors;
  return (
    first && {
      reason: 'RenderFailed',
      message: describeRenderError(first) + andMore(renderErrors.length),
      transient: renderErrorsAreTransient,
    }
  );
}

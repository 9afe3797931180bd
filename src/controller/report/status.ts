import type { TypeName } from '../../api/object.ts';
import type { Condition, ConfigStatus, RenderErrorStatus } from '../../api/status.ts';
import type { Outcome } from '../state/outcome.ts';
import type { ObjectReport, Summary } from './summary.ts';

export interface StatusInput {
  readonly summary: Summary;
  readonly generation: number;
  readonly suspended: boolean;
  readonly deleting: boolean;
  readonly managedKinds: readonly TypeName[];
  readonly takenOver: boolean;
  readonly previous: ConfigStatus | undefined;
  readonly now: Date;
}

export interface Verdict {
  readonly phase: 'ready' | 'progressing' | 'retrying' | 'stalled' | 'idle';
  readonly reason: string;
  readonly message: string;
}

type Draft = Omit<Condition, 'lastTransitionTime'>;

const MAX_MESSAGE = 700;
const MAX_RENDER_ERRORS = 10;
const MAX_BYTES = 90_000;
/** These tend to pass by themselves. Any other failure waits for a person, which kstatus calls stalled. */
const PASSING = new Set(['WriteFailed', 'WatchFailed', 'DiscoveryFailed', 'NamespaceMissing']);
// Upstream's spelling.
const SUCCEEDED = 'LastReconcileCycleSucceded';
const FAILED = 'LastReconcileCycleFailed';

export function describeRenderError({ template, line, source, message }: RenderErrorStatus): string {
  return `template ${template}${line ? `, line ${line}` : ''}${source ? `, for ${source}` : ''}: ${message}`;
}

export function verdictOf(summary: Summary, suspended: boolean, deleting: boolean): Verdict {
  const { counts, listed, problems, renderErrors, busy } = summary;
  const more = (count: number): string => (count > 1 ? ` (and ${count - 1} more)` : '');
  const first = (state: Outcome['state']): Outcome | undefined => {
    const found = listed.find(({ outcome }) => outcome.state === state);
    return found && { ...found.outcome, message: `${found.key}: ${found.outcome.message}${more(counts[state])}` };
  };
  if (suspended && !deleting)
    return { phase: 'idle', reason: 'Suspended', message: 'spec.suspend is set, so nothing is written or deleted' };
  const renderFailure = renderErrors[0] && {
    reason: 'RenderFailed',
    message: describeRenderError(renderErrors[0]) + more(renderErrors.length),
  };
  const failure = problems[0] ?? renderFailure ?? first('failed') ?? first('pruneBlocked');
  if (failure)
    return {
      phase: PASSING.has(failure.reason) ? 'retrying' : 'stalled',
      reason: failure.reason,
      message: failure.message,
    };

  const waiting = first('waiting');
  const differing = first('contested') ?? first('drifted');
  if (busy || deleting || waiting || (counts.held > 0 && !differing)) {
    const message =
      (busy ? undefined : (waiting ?? first('held'))?.message) ??
      (deleting ? 'pruning its objects' : 'applying objects');
    return { phase: 'progressing', reason: 'Progressing', message };
  }
  if (differing) return { phase: 'idle', reason: differing.reason, message: differing.message };
  return {
    phase: 'ready',
    reason: 'Reconciled',
    message: ['all objects are in place', ...summary.warnings].join('; '),
  };
}

export function buildStatus(input: StatusInput): ConfigStatus {
  const { summary, generation, previous, managedKinds } = input;
  const { counts } = summary;
  const stamp = (drafts: readonly Draft[], before: readonly Condition[] = []): Condition[] =>
    drafts.map((draft) => ({
      ...draft,
      message: shorten(draft.message),
      lastTransitionTime:
        before.find(({ type, status }) => type === draft.type && status === draft.status)?.lastTransitionTime ??
        input.now.toISOString().replace(/\.\d+/, ''),
    }));
  const drafts = configConditions(verdictOf(summary, input.suspended, input.deleting));
  const renderErrors = summary.renderErrors
    .slice(0, MAX_RENDER_ERRORS)
    .map((error) => ({ ...error, message: shorten(error.message) }));
  const status: ConfigStatus = {
    observedGeneration: generation,
    conditions: stamp(
      drafts.map((draft) => ({ ...draft, observedGeneration: generation })),
      previous?.conditions,
    ),
    sources: summary.sources,
    objects: summary.objects,
    inSync: counts.inSync,
    failed: counts.failed,
    drifted: counts.drifted + counts.contested,
    pendingPrune: counts.prunePending + counts.pruneBlocked,
    ...(renderErrors.length > 0 && { renderErrors }),
    ...(managedKinds.length > 0 && { managedKinds: [...managedKinds] }),
    ...(input.takenOver && { takenOver: true }),
  };

  let room = MAX_BYTES - storedSize(status);
  for (const report of summary.listed) {
    const key = shorten(report.key);
    const conditions = stamp(objectConditions(report), previous?.lockedResourceStatuses?.[key]);
    room -= storedSize([key, conditions]);
    if (room < 0) break;
    status.lockedResourceStatuses = Object.assign(status.lockedResourceStatuses ?? {}, { [key]: conditions });
  }
  return status;
}

function storedSize(value: unknown): number {
  // The server escapes these three in JSON.
  return Buffer.byteLength(JSON.stringify(value).replace(/[<>&]/g, '\\u0000'));
}

function condition(type: string, holds: boolean, reason: string, message: string): Draft {
  return { type, status: holds ? 'True' : 'False', reason, message };
}

function configConditions({ phase, reason, message }: Verdict): Draft[] {
  const failing = phase === 'retrying' || phase === 'stalled';
  const reconciling = phase === 'progressing' || phase === 'retrying';
  const succeeded = phase === 'ready' || phase === 'idle';
  const when = (holds: boolean, type: string, why: string = reason): Draft =>
    condition(type, holds, holds ? why : reason, holds ? message : '');
  return [
    condition('Ready', phase === 'ready', reason, message),
    when(reconciling, 'Reconciling'),
    when(phase === 'stalled', 'Stalled'),
    when(succeeded, 'ReconcileSuccess', SUCCEEDED),
    when(failing, 'ReconcileError', FAILED),
  ];
}

function objectConditions({ outcome: { state, reason, message } }: ObjectReport): Draft[] {
  const ready = condition('Ready', state === 'inSync', reason, message);
  if (state === 'inSync') return [ready, condition('ReconcileSuccess', true, SUCCEEDED, '')];
  return state === 'failed' ? [ready, condition('ReconcileError', true, FAILED, message)] : [ready];
}

/** The server would replace a split surrogate pair, and the status would then never equal what was sent. */
function shorten(text: string): string {
  return Buffer.from(text.length > MAX_MESSAGE ? `${text.slice(0, MAX_MESSAGE)}…` : text).toString();
}

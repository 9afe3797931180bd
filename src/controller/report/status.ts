import { formatTime } from '../../api/interventions.ts';
import type { TypeName } from '../../api/object.ts';
import type { Condition, ConfigStatus, MassPrune, RenderErrorStatus } from '../../api/status.ts';
import type { ObjectReport, Summary } from './summary.ts';
import { type ConfigVerdict, MAX_MESSAGE } from './verdict.ts';

export interface StatusInput {
  readonly summary: Summary;
  readonly generation: number;
  readonly verdict: ConfigVerdict;
  readonly managedKinds: readonly TypeName[];
  readonly admissionPolicies?: readonly string[];
  readonly operatorNamespace: string;
  readonly takenOver: number | undefined;
  readonly lastMassPrune?: MassPrune | undefined;
  readonly previous: ConfigStatus | undefined;
  readonly now: Date;
}

type Draft = Omit<Condition, 'lastTransitionTime'>;

const MAX_PAUSES = 10;
const MAX_RENDER_ERRORS = 10;
const MAX_BYTES = 90_000;
// Upstream's spelling.
const SUCCEEDED = 'LastReconcileCycleSucceded';
const FAILED = 'LastReconcileCycleFailed';

export function buildStatus(input: StatusInput): ConfigStatus {
  const { summary, generation, previous, managedKinds, lastMassPrune } = input;
  const { counts } = summary;
  const stamp = (drafts: readonly Draft[], before: readonly Condition[] = []): Condition[] =>
    drafts.map((draft) => ({
      ...draft,
      message: shorten(draft.message),
      lastTransitionTime:
        before.find(({ type, status }) => type === draft.type && status === draft.status)?.lastTransitionTime ??
        formatTime(input.now.getTime()),
    }));
  const drafts = configConditions(input.verdict);
  const [renderErrors, rejections] = [firstOf(summary.renderErrors), firstOf(summary.rejections)];
  const pauses = summary.pauses.slice(0, MAX_PAUSES).map(({ target, until, reason }) => ({
    target: shorten(target),
    until: formatTime(until),
    ...(reason && { reason: shorten(reason) }),
  }));
  const status: ConfigStatus = {
    observedGeneration: generation,
    conditions: stamp(
      drafts.map((draft) => ({ ...draft, observedGeneration: generation })),
      previous?.conditions,
    ),
    sources: summary.sources,
    failedSources: summary.failedSources,
    ...(rejections.length > 0 && { rejectedSources: summary.rejections.length, rejections }),
    objects: summary.objects,
    inSync: counts.inSync,
    failed: counts.failed,
    drifted: counts.drifted + counts.contested,
    pendingPrune: counts.prunePending + counts.pruneBlocked,
    ...(counts.retained > 0 && { retained: counts.retained }),
    ...(summary.missingTargets > 0 && { missingTargets: summary.missingTargets }),
    ...(counts.paused > 0 && { paused: counts.paused }),
    ...(pauses.length > 0 && { pauses }),
    ...(summary.rollout && { rollout: summary.rollout }),
    ...(lastMassPrune && { lastMassPrune }),
    ...(renderErrors.length > 0 && { renderErrors }),
    ...(managedKinds.length > 0 && { managedKinds: [...managedKinds] }),
    ...(input.admissionPolicies?.length && { admissionPolicies: [...input.admissionPolicies] }),
    operatorNamespace: input.operatorNamespace,
    ...(input.takenOver && { takenOver: true, takenOverAt: formatTime(input.takenOver * 1000) }),
  };

  let room = MAX_BYTES - storedSize(status);
  for (const report of summary.listed) {
    const key = shorten(report.key);
    // An object that is both patched and managed is listed twice, the worse first.
    if (status.lockedResourceStatuses?.[key]) continue;
    const conditions = stamp(objectConditions(report), previous?.lockedResourceStatuses?.[key]);
    room -= storedSize([key, conditions]);
    if (room < 0) break;
    status.lockedResourceStatuses = Object.assign(status.lockedResourceStatuses ?? {}, { [key]: conditions });
  }
  return status;
}

function firstOf(errors: readonly RenderErrorStatus[]): RenderErrorStatus[] {
  return errors.slice(0, MAX_RENDER_ERRORS).map((error) => ({ ...error, message: shorten(error.message) }));
}

function storedSize(value: unknown): number {
  // The server escapes these three in JSON.
  return Buffer.byteLength(JSON.stringify(value).replace(/[<>&]/g, '\\u0000'));
}

function condition(type: string, holds: boolean, reason: string, message: string): Draft {
  return { type, status: holds ? 'True' : 'False', reason, message };
}

function configConditions({ phase, reason, message }: ConfigVerdict): Draft[] {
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

import { formatTime } from '../../api/interventions.ts';
import { LAST_WAVE, PROMOTION_ANNOTATION, readPromotion } from '../../api/rollout.ts';
import type { RolloutStatus, WaveStatus } from '../../api/rollout-status.ts';
import type { ModelView } from '../model/model.ts';
import type { Rollout } from '../model/progress.ts';
import type { ConfigState } from '../model/rows.ts';
import type { WaveHealth } from './assess.ts';
import type { RolloutView } from './steps.ts';

/** What a rollout that takes no step is waiting for. */
export interface WavePhase {
  readonly phase: Exclude<RolloutStatus['phase'], 'Complete'>;
  readonly wave: string;
  readonly soakEndsAt?: number;
}

const MAX_FAILURES = 10;
const MAX_NAMED = 3;
const MAX_CAUSE = 400;

/** `status.rollout`, as far as it was known when the rollout was last decided about. */
export function rolloutStatusOf(model: ModelView, config: ConfigState): RolloutStatus | undefined {
  const row = model.rollouts.of(config);
  // An invalid spec changes nothing, and a later process may need what the status says.
  if (!row) return config.plan.invalid ? config.object.status?.rollout : undefined;
  const { complete, rollout } = row.progress;
  const revision = config.revisions?.target ?? rollout?.target;
  if (revision === undefined) return { phase: 'Complete', revision: complete, completeRevision: complete };

  const lost = config.revisions?.inUse.flatMap(({ id, isLost }) => (isLost ? id : [])) ?? [];
  const isCurrent = row.standing?.revision === revision && rollout !== undefined && row.standing.id === rollout.id;
  const standing: RolloutStatus = (isCurrent && row.standing) || {
    ...{ phase: 'Progressing', revision, completeRevision: complete },
    message: `starting to roll out revision ${revision}`,
  };
  return withRemarks({ ...standing, ...(lost.length > 0 && { lostRevisions: lost }) }, [
    lost.length > 0 &&
      `revision ${lost.join(' and ')} is lost, so its sources' objects stay as they are until their wave`,
    readPromotion(config.object.metadata.annotations) === 'malformed' &&
      `the annotation ${PROMOTION_ANNOTATION} is malformed, and promotes nothing`,
  ]);
}

/** A standing that was read from the status has its remarks already. */
function withRemarks(status: RolloutStatus, remarks: readonly (string | false | undefined)[]): RolloutStatus {
  const fresh = remarks.filter((remark) => remark && !status.message?.includes(remark));
  return fresh.length > 0 ? { ...status, message: [status.message, ...fresh].filter(Boolean).join('; ') } : status;
}

export function describeStanding(
  view: RolloutView,
  rollout: Rollout,
  health: readonly WaveHealth[],
  standing: WavePhase,
): RolloutStatus {
  const { phase, wave } = standing;
  const ofWave = health.find(({ name }) => name === wave);
  const failures = (ofWave?.failed ?? [])
    .slice(0, MAX_FAILURES)
    .map(({ source, why }) => ({ source, message: cut(why()) }));
  return {
    phase,
    message: messageFor(standing, ofWave, view.config),
    id: rollout.id,
    revision: rollout.target,
    completeRevision: view.progress.complete,
    wave,
    waves: countsOf(view, health),
    ...(failures.length > 0 && { failures }),
  };
}

function countsOf({ survey }: RolloutView, health: readonly WaveHealth[]): WaveStatus[] {
  const names = new Set([...health, ...survey.waves].map(({ name }) => name));
  return [...names]
    .map((name) => {
      const { updated = 0, healthy = 0, failed = [] } = health.find((each) => each.name === name) ?? {};
      const sources = updated + (survey.unreached.get(name)?.length ?? 0);
      return { name, sources, updated, healthy, failed: failed.length };
    })
    .filter(({ name, sources }) => name !== LAST_WAVE || sources > 0);
}

function messageFor(
  { phase, wave, soakEndsAt = 0 }: WavePhase,
  health: WaveHealth | undefined,
  config: ConfigState,
): string {
  if (phase === 'AwaitingPromotion' || !health) return `wave ${wave} waits for nco rollout promote ${config.name}`;
  if (phase === 'Soaking') return `wave ${wave} soaks until ${formatTime(soakEndsAt)}`;
  const { updated, healthy, failed, pending } = health;
  if (phase === 'Progressing') {
    const awaited = pending[0] ? `; waiting for ${pending[0].source}: ${cut(pending[0].why())}` : '';
    return `wave ${wave}: ${healthy} of ${updated} sources are healthy${awaited}`;
  }
  const named = failed.slice(0, MAX_NAMED).map(({ source }) => source);
  const others = failed.length > MAX_NAMED ? ` and ${failed.length - MAX_NAMED} more` : '';
  const cause = cut(failed[0]?.why() ?? '');
  return `the rollout has halted in wave ${wave}, where ${named.join(', ')}${others} failed: ${cause}`;
}

/** The server would replace a split surrogate pair, and the status would then never equal what was sent. */
function cut(text: string): string {
  return Buffer.from(text.length > MAX_CAUSE ? `${text.slice(0, MAX_CAUSE)}…` : text).toString();
}

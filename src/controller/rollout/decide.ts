import { own } from '../../api/object.ts';
import { LAST_WAVE, readPromotion } from '../../api/rollout.ts';
import type { RolloutStatus } from '../../api/rollout-status.ts';
import type { ModelView } from '../model/model.ts';
import type { Progress, Rollout } from '../model/progress.ts';
import { completedAt } from '../model/revision-specs.ts';
import type { RolloutRow } from '../model/rollouts.ts';
import type { ConfigState } from '../model/rows.ts';
import { currentSources } from '../model/sources.ts';
import { assessWaves, type WaveHealth } from './assess.ts';
import { describeStanding, type WavePhase } from './standing.ts';
import { begun, type RolloutView, withNewSources, withPromotion, withSoak, withWaveStarted } from './steps.ts';
import type { WaveSurvey } from './survey.ts';

export interface RolloutInput {
  readonly model: ModelView;
  readonly config: ConfigState;
  readonly row: RolloutRow;
  /** Asked only when it is needed. */
  readonly survey: () => WaveSurvey;
  /** By `Clock.now`. */
  readonly now: number;
}

/** A rollout is also decided about again whenever its config, or the outcome or health of an object, changes. */
export type RolloutStep =
  /** The sources follow only when it is stored. */
  | { readonly do: 'store'; readonly progress: Progress }
  /** Without a standing, the last one holds. */
  | { readonly do: 'wait'; readonly standing?: RolloutStatus | undefined; readonly until?: number | undefined };

const store = (progress: Progress): RolloutStep => ({ do: 'store', progress });

/** The next step of one config's rollout. It has no effect, and the same input always gives the same step. */
export function decideRollout({ model, config, row, survey, now }: RolloutInput): RolloutStep {
  const { revisions, plan } = config;
  const { progress } = row;
  if (config.life !== 'active') return { do: 'wait' };
  if (!row.isStored) return store(progress);
  // Going back to a revision that was lost brings its spec back too.
  const isBack = revisions ? revisions.target === progress.complete : !own(progress.specs, progress.complete);
  if (isBack && !plan.invalid) return store(completedAt(plan.spec));
  if (!revisions) return { do: 'wait' };
  if (plan.suspended || !model.configs.complete.known || !currentSources(config.sources).known) return { do: 'wait' };

  const view: RolloutView = { config, revisions, progress, survey: survey(), now };
  const { rollout } = progress;
  if (rollout?.target !== revisions.target) return store(begun(view));
  const promotion = readPromotion(config.object.metadata.annotations);
  const noted = withNewSources(view, typeof promotion === 'object' ? withPromotion(rollout, promotion) : rollout);
  if (noted !== rollout) return store({ ...progress, rollout: noted });

  const health = assessWaves({ model, config, population: view.survey.population, now }, rollout.waves);
  // What is to be pruned is not known until every kind has been listed.
  const isKnown = model.kinds.listed(config.kinds.keys()).known && health.every(({ unknown }) => unknown === 0);
  const step = byHealth(view, rollout, health, isKnown);
  if ('do' in step) return step;
  // A halt is not over just because its sources are being looked at again, as after a restart.
  const wasHalted = row.standing?.id === rollout.id && row.standing.phase === 'Halted';
  const isStillHalted = wasHalted && !isKnown && step.phase !== 'Halted';
  const until = Math.min(step.soakEndsAt ?? Number.POSITIVE_INFINITY, ...health.map(({ deadline }) => deadline));
  return { do: 'wait', standing: isStillHalted ? undefined : describeStanding(view, rollout, health, step), until };
}

/** Every wave that has been reached counts, since a canary may fail after the next wave has started. */
function byHealth(
  view: RolloutView,
  rollout: Rollout,
  health: readonly WaveHealth[],
  isKnown: boolean,
): RolloutStep | WavePhase {
  const { config, progress, survey, now } = view;
  const maxFailures = config.plan.spec.rollout?.maxFailures ?? 0;
  const halted = health.find(
    ({ name, failed }) => failed.length > Math.max(maxFailures, own(rollout.promoted, name) ?? 0),
  );
  const awaited = health.findLast(({ pending }) => pending.length > 0);
  const current = rollout.waves.at(-1);
  if (!current) return nextWave(view, rollout);

  const soakMs = (survey.waves.find(({ name }) => name === current.name)?.soakSeconds ?? 0) * 1000;
  const isWell = isKnown && !halted && !awaited;
  const since = halted || awaited ? undefined : (current.healthySince ?? (isWell && soakMs > 0 ? now : undefined));
  const soaking = withSoak(rollout, since);
  if (soaking !== rollout) return store({ ...progress, rollout: soaking });

  if (halted) return { phase: 'Halted', wave: halted.name };
  const soakEndsAt = (since ?? now) + soakMs;
  if (since !== undefined && now < soakEndsAt) return { phase: 'Soaking', wave: current.name, soakEndsAt };
  return isWell ? nextWave(view, rollout) : { phase: 'Progressing', wave: (awaited ?? current).name };
}

function nextWave(view: RolloutView, rollout: Rollout): RolloutStep | WavePhase {
  const isReached = (wave: string): boolean => rollout.waves.some(({ name }) => name === wave);
  const next = isReached(LAST_WAVE) ? undefined : view.survey.waves.find(({ name }) => !isReached(name));
  if (!next) return store(completedAt(view.config.plan.spec));
  if (next.manual && own(rollout.promoted, next.name) === undefined)
    return { phase: 'AwaitingPromotion', wave: next.name };
  return store(withWaveStarted(view, rollout, next.name));
}

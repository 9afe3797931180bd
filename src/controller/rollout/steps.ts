import { own } from '../../api/object.ts';
import type { Promotion } from '../../api/rollout.ts';
import { digest } from '../../enforce/records/digest.ts';
import { membersOf, notedRevisions, type Progress, type ReachedWave, type Rollout } from '../model/progress.ts';
import { stagedPartOf } from '../model/revision-specs.ts';
import type { Revisions } from '../model/revisions.ts';
import type { ConfigState } from '../model/rows.ts';
import type { WaveSurvey } from './survey.ts';

// Each way in which a config's progress can change.

export interface RolloutView {
  readonly config: ConfigState;
  readonly revisions: Revisions;
  readonly progress: Progress;
  readonly survey: WaveSurvey;
  /** By `Clock.now`. */
  readonly now: number;
}

/** Deleted sources are remembered up to this many, since one may only be out of a query's sight for a while. */
const MAX_ABSENT = 1000;

/** Starts afresh towards the newest spec. Each source stays on the revision that it has until its wave starts. */
export function begun(view: RolloutView): Progress {
  const { config, revisions, progress, survey, now } = view;
  const { target } = revisions;
  const { rollout: before, complete } = progress;
  const sources = new Set([...survey.population.keys(), ...(before ? notedRevisions(before).keys() : [])]);
  const reached = before?.waves.map(({ name }) => [name, before.target]) ?? [];
  const rollout: Rollout = {
    id: digest(`${config.object.metadata.uid} ${target} ${now}`),
    target,
    revisions: revisions.inUse.map(({ id }) => id),
    waves: [],
    waiting: byRevision(revisions, sources),
    earlier: { ...before?.earlier, ...Object.fromEntries(reached) },
    promoted: {},
  };
  const specs = { ...progress.specs, [target]: stagedPartOf(config.plan.spec) };
  return withoutUnusedRevisions({ complete, specs }, rollout, survey);
}

export function withWaveStarted(view: RolloutView, rollout: Rollout, name: string): Progress {
  const { progress, survey, now } = view;
  const wave: ReachedWave = { name, startedAt: now, sources: survey.unreached.get(name) ?? [], joined: [] };
  // The revisions that this wave leaves are kept until the next one starts, since they say what its sources lose.
  const tidied = withoutUnusedRevisions(progress, rollout, survey);
  return { ...tidied, rollout: withWaves(tidied.rollout, [...rollout.waves, wave]) };
}

/** Takes note of sources that are new, or whose labels have put them into a wave that is reached. */
export function withNewSources({ config, revisions, survey, now }: RolloutView, rollout: Rollout): Rollout {
  const { population, unreached } = survey;
  const waves = rollout.waves.map((wave, index): ReachedWave => {
    const sources = unreached.get(wave.name) ?? [];
    if (sources.length === 0) return wave;
    const isVacant = index === rollout.waves.length - 1 && !wave.sources.some((key) => population.has(key));
    if (isVacant) return { name: wave.name, startedAt: now, sources: [...membersOf(wave), ...sources], joined: [] };
    return { ...wave, joined: [...wave.joined, ...sources.map((key) => [key, now] as const)] };
  });
  const noted = notedRevisions(rollout);
  const unnoted = [...population.keys()].filter((key) => !noted.has(key));
  if (unnoted.length === 0 && waves.every((wave, index) => wave === rollout.waves[index])) return rollout;

  const { objects } = config.sources.collections[0];
  const isCrowded = [...noted.keys()].filter((key) => !objects.has(key)).length > MAX_ABSENT;
  const isKept = (key: string): boolean => !isCrowded || objects.has(key);
  const waiting = byRevision(revisions, [...Object.values(rollout.waiting).flat(), ...unnoted].filter(isKept));
  return withWaves(
    { ...rollout, waiting },
    waves.map((wave) => ({
      ...wave,
      sources: wave.sources.filter(isKept),
      joined: wave.joined.filter(([key]) => isKept(key)),
    })),
  );
}

export function withPromotion(rollout: Rollout, { rollout: id, wave, failures }: Promotion): Rollout {
  if (id !== rollout.id || (own(rollout.promoted, wave) ?? -1) >= failures) return rollout;
  return { ...rollout, promoted: { ...rollout.promoted, [wave]: failures } };
}

/** Starts or stops the soaking of the current wave. */
export function withSoak(rollout: Rollout, healthySince: number | undefined): Rollout {
  const current = rollout.waves.at(-1);
  if (!current || current.healthySince === healthySince) return rollout;
  return { ...rollout, waves: [...rollout.waves.slice(0, -1), { ...current, healthySince }] };
}

function withWaves(rollout: Rollout, waves: readonly ReachedWave[]): Rollout {
  const reached = new Set(waves.flatMap(membersOf));
  const waiting = Object.entries(rollout.waiting)
    .map(([revision, sources]) => [revision, sources.filter((key) => !reached.has(key))] as const)
    .filter(([, sources]) => sources.length > 0);
  return { ...rollout, waves, waiting: Object.fromEntries(waiting) };
}

function byRevision(revisions: Revisions, sources: Iterable<string>): Rollout['waiting'] {
  const waiting: Record<string, string[]> = {};
  for (const source of sources) {
    const { id } = revisions.of(source);
    waiting[id] ??= [];
    waiting[id].push(source);
  }
  return waiting;
}

function withoutUnusedRevisions(
  { complete, specs }: Progress,
  rollout: Rollout,
  { waves }: WaveSurvey,
): Progress & { readonly rollout: Rollout } {
  const isAhead = (wave: string): boolean =>
    waves.some(({ name, maxSources }) => name === wave && maxSources === undefined) &&
    !rollout.waves.some(({ name }) => name === wave);
  const earlier = Object.fromEntries(Object.entries(rollout.earlier).filter(([wave]) => isAhead(wave)));
  const used = new Set([complete, rollout.target, ...Object.keys(rollout.waiting), ...Object.values(earlier)]);
  return {
    complete,
    specs: Object.fromEntries(Object.entries(specs).filter(([id]) => used.has(id))),
    rollout: { ...rollout, earlier, revisions: rollout.revisions.filter((id) => used.has(id)) },
  };
}

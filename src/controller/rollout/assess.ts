import { describeRef } from '../../kube/resource.ts';
import type { ModelView } from '../model/model.ts';
import { isWritten, type State } from '../model/outcome.ts';
import { isOnlyRejected } from '../model/pairs.ts';
import { isPatchEntry, patchParts, unclaimedParts } from '../model/patches.ts';
import { isCurrent } from '../model/plan.ts';
import { membersOf, type ReachedWave } from '../model/progress.ts';
import { lostRevision } from '../model/revisions.ts';
import { type Claim, type ConfigState, type Entry, type Pair, type Unwanted, writes } from '../model/rows.ts';
import { shownRef } from '../model/secrets.ts';
import type { Population } from './survey.ts';

/** What keeps a source from being written and healthy. */
interface Obstacle {
  /** `unknown` is work that the operator has yet to do, which is no fault of the source however long it takes. */
  readonly state: 'unknown' | 'waiting' | 'pending' | 'failed';
  /** Worked out only for the few that are shown. */
  readonly why: () => string;
}

export interface SourceTrouble {
  readonly source: string;
  readonly why: () => string;
}

export interface WaveHealth {
  readonly name: string;
  readonly updated: number;
  readonly healthy: number;
  readonly unknown: number;
  /** Not healthy yet, and waited for. */
  readonly pending: readonly SourceTrouble[];
  readonly failed: readonly SourceTrouble[];
  /** When the next source's time is up. */
  readonly deadline: number;
}

export interface Assessing {
  readonly model: ModelView;
  readonly config: ConfigState;
  readonly population: Population;
  readonly now: number;
}

const DEFAULT_DEADLINE_SECONDS = 600;
const GRAVITY: readonly (Obstacle['state'] | undefined)[] = [undefined, 'waiting', 'pending', 'unknown', 'failed'];
const UNKNOWN: Obstacle = { state: 'unknown', why: () => '' };
/** An object that waits for its delay or is retained has been dealt with. */
const OF_UNWANTED: Partial<Record<State, Obstacle['state']>> = {
  queued: 'unknown',
  held: 'pending',
  paused: 'pending',
  failed: 'failed',
  pruneBlocked: 'failed',
};

/** How the sources of the waves that have been reached are doing. */
export function assessWaves(assessing: Assessing, waves: readonly ReachedWave[]): WaveHealth[] {
  const unpruned = obstaclesToPruning(assessing.config);
  return waves.map((wave) => {
    const health = assessWave(assessing, wave, unpruned);
    return wave === waves.at(-1) ? unlessUntried(assessing, waves, health) : health;
  });
}

/** A wave whose sources are all rejected has not tried the edit, so it must not vouch for it to those that follow. */
function unlessUntried(
  { config, population }: Assessing,
  waves: readonly ReachedWave[],
  health: WaveHealth,
): WaveHealth {
  if (config.failing.size < health.updated || health.healthy < health.updated) return health;
  const reached = waves.map((wave) => membersOf(wave).filter((source) => population.has(source)));
  const failed = (reached.at(-1) ?? []).flatMap((source): SourceTrouble[] => {
    const rejection = config.pairs.get(source)?.trouble?.rejections?.[0];
    return rejection ? [{ source, why: () => `every source of the wave is rejected: ${rejection.message}` }] : [];
  });
  const isLast = reached.flat().length === population.size;
  return isLast || failed.length < health.updated ? health : { ...health, healthy: 0, failed };
}

function assessWave(
  { model, config, population, now }: Assessing,
  { name, startedAt, sources, joined }: ReachedWave,
  unpruned: ReadonlyMap<string, Obstacle>,
): WaveHealth {
  const seconds = config.plan.spec.rollout?.progressDeadlineSeconds ?? DEFAULT_DEADLINE_SECONDS;
  const [pending, failed]: [SourceTrouble[], SourceTrouble[]] = [[], []];
  const counts = { updated: 0, healthy: 0, unknown: 0, deadline: Number.POSITIVE_INFINITY };
  const assess = (source: string, since: number, isAwaited: boolean): void => {
    if (!population.has(source)) return;
    const pair = config.pairs.get(source);
    const obstacle = graver(pair && obstacleOf(model, pair), unpruned.get(source));
    const due = since + seconds * 1000;
    counts.updated++;
    if (!obstacle) counts.healthy++;
    else if (obstacle.state === 'unknown') counts.unknown++;
    else if (obstacle.state === 'failed') failed.push({ source, why: obstacle.why });
    else if (now >= due) failed.push({ source, why: () => `not healthy after ${seconds} s: ${obstacle.why()}` });
    else {
      counts.deadline = Math.min(counts.deadline, due);
      if (isAwaited) pending.push({ source, why: obstacle.why });
    }
  };
  for (const source of sources) assess(source, startedAt, true);
  for (const [source, at] of joined) assess(source, at, false);
  return { name, pending, failed, ...counts };
}

function graver(a: Obstacle | undefined, b: Obstacle | undefined): Obstacle | undefined {
  return b && GRAVITY.indexOf(b.state) > GRAVITY.indexOf(a?.state) ? b : a;
}

function obstacleOf(model: ModelView, pair: Pair): Obstacle | undefined {
  if (pair.config.rendering.has(pair)) return UNKNOWN;
  let gravest = obstacleToRendering(pair);
  for (const claim of pair.claims) gravest = graver(gravest, obstacleToHealth(model, claim));
  return gravest;
}

/** A source that a template rejects is its tenant's mistake, and says nothing about the edit. */
function obstacleToRendering(pair: Pair): Obstacle | undefined {
  if (!pair.trouble || isOnlyRejected(pair)) return undefined;
  const { errors, rejected, transient } = pair.trouble;
  const [[error], [refused]] = [errors, rejected];
  if (error)
    return { state: transient ? 'pending' : 'failed', why: () => `template ${error.template}: ${error.message}` };
  if (!refused) return undefined;
  const { type, outcome } = refused;
  return { state: outcome.transient ? 'pending' : 'failed', why: () => `a ${type.kind}: ${outcome.message}` };
}

function obstacleToHealth({ health }: ModelView, claim: Claim): Obstacle | undefined {
  const { outcome, entry } = claim;
  if (outcome.state === 'queued' || isConflictOutdated(claim)) return UNKNOWN;
  if (outcome.state === 'skipped' || !writes(claim) || conflictsWithEarlierRevision(claim)) return undefined;
  const { state, message } = health.of(claim);
  if (state === 'healthy') return undefined;
  const isUnchecked = isWritten(outcome) && entry.live && health.nextCheck(claim, entry.live) < 0;
  if (isUnchecked) return UNKNOWN;
  // An object that waits for another is not the cause, so the other is named first.
  const unfinished = outcome.state === 'waiting' ? 'waiting' : 'pending';
  return { state: state === 'failed' ? state : unfinished, why: () => about(entry, message) };
}

/** Its rival has just got another revision, so the two may agree by now. */
function isConflictOutdated({ outcome, entry }: Claim): boolean {
  const isUndecided = (other: Claim): boolean =>
    other.outcome.state === 'queued' || !isCurrent(other.pair.plan, other.policy);
  return outcome.reason === 'Conflict' && entry.claims.some(isUndecided);
}

/** Two sources patch one field, and one of them is not reached yet. That ends by itself when it is. */
function conflictsWithEarlierRevision({ outcome, entry, pair }: Claim): boolean {
  if (outcome.reason !== 'Conflict' || !isPatchEntry(entry)) return false;
  const isLost = patchParts(entry).some(({ source }) => lostRevision(pair.config, source));
  return isLost || entry.claims.some((other) => other.pair.plan !== pair.plan);
}

/** Cached, since reading a record takes a parse, and an edit may remove an object from each of many sources. */
const recordedSources = new WeakMap<Unwanted, string | undefined>();

/** By source. */
function obstaclesToPruning(config: ConfigState): Map<string, Obstacle> {
  const obstacles = new Map<string, Obstacle>();
  for (const entry of config.unwanted) {
    const { unwanted } = entry;
    const found = unwanted && OF_UNWANTED[unwanted.outcome.state];
    if (!unwanted || !found) continue;
    const { message, transient } = unwanted.outcome;
    const obstacle: Obstacle = { state: transient ? 'pending' : found, why: () => about(entry, message) };
    for (const source of sourcesOf(unwanted))
      obstacles.set(source, graver(obstacles.get(source), obstacle) ?? obstacle);
  }
  return obstacles;
}

function sourcesOf(unwanted: Unwanted): string[] {
  const { entry } = unwanted;
  if (isPatchEntry(entry)) return unclaimedParts(entry).map(({ source }) => source);
  const source = recordedSources.get(unwanted) ?? entry.record?.source;
  recordedSources.set(unwanted, source);
  return source === undefined ? [] : [source];
}

function about(entry: Entry, message: string): string {
  return `${describeRef(shownRef(entry))}: ${message}`;
}

import type { Logger } from 'pino';
import type { RolloutStatus } from '../../api/rollout-status.ts';
import type { Config } from '../../api/spec.ts';
import { retryDelay } from '../../kube/backoff.ts';
import { type Clock, every, type Timer } from '../../kube/clock.ts';
import { outcomeOfError } from '../decide/errors.ts';
import { CONFIGS_TOPIC } from '../model/known.ts';
import type { Model } from '../model/model.ts';
import type { Progress } from '../model/progress.ts';
import type { ConfigState } from '../model/rows.ts';
import type { RolloutStore } from '../store/rollout-store.ts';
import { decideRollout } from './decide.ts';
import { surveyWaves, type WaveSurvey } from './survey.ts';

type EventType = 'Normal' | 'Warning';

export interface RunnerTools {
  readonly model: Model;
  readonly store: RolloutStore;
  readonly events: { raise(config: Config, type: EventType, reason: string, message: string): void };
  readonly log: Logger;
  readonly clock: Clock;
  readonly signal: AbortSignal;
}

/** A config gets a change event for each of its objects, so the events are gathered for at least this long. */
const GATHER_MS = 20;
/** A step looks at every object of the sources that are reached, so it is taken less often when there are many. */
const SOURCES_PER_MS = 5;
const MAX_RETRY_MS = 10_000;
/** Also bounds each wait for a time, since the wall clock can jump. */
const CHECK_MS = 60_000;

/** Carries out the steps of each config's rollout, and keeps the store to the configs that have one. */
export function runRollouts(tools: RunnerTools): void {
  const { model, store, clock, signal } = tools;
  const runners = new Map<string, Runner>();
  const wake = (key: string): Runner => {
    const runner = runners.get(key) ?? new Runner(tools, key, () => runners.delete(key));
    runners.set(key, runner);
    runner.wake();
    return runner;
  };
  const changed = (config: ConfigState): void => {
    if (store.keys.has(config.key) || model.rollouts.of(config)) wake(config.key);
  };
  model.events.on('config', changed);
  model.events.on('configRemoved', changed);
  model.events.on('topic', (topic) => {
    if (topic === CONFIGS_TOPIC) for (const key of store.keys) wake(key);
  });
  every(clock, CHECK_MS, signal, () => {
    for (const key of store.keys) wake(key).doubtStore();
  });
}

/** Works for one config's name, so that the documents of a deleted config and of its successor never cross. */
class Runner {
  readonly #tools: RunnerTools;
  readonly #key: string;
  readonly #onEnd: () => void;
  #state: 'idle' | 'due' | 'working' | 'dueAgain' = 'idle';
  #timer: Timer | undefined;
  #failures = 0;
  #isInDoubt = false;
  /** A write has failed, and may have taken effect all the same. */
  #mayDiffer = false;
  #survey: { readonly of: unknown; readonly at: number; readonly value: WaveSurvey } | undefined;

  constructor(tools: RunnerTools, key: string, onEnd: () => void) {
    this.#tools = tools;
    this.#key = key;
    this.#onEnd = onEnd;
  }

  wake(): void {
    if (this.#state === 'working') this.#state = 'dueAgain';
    if (this.#state !== 'idle') return;
    const sources = this.#tools.model.configs.get(this.#key)?.pairs.size ?? 0;
    this.#workAfter(GATHER_MS + sources / SOURCES_PER_MS, 'due');
  }

  /** If the document has been deleted or overwritten, this process has the only copy. */
  doubtStore(): void {
    this.#isInDoubt = true;
  }

  #workAfter(ms: number, state: 'idle' | 'due'): void {
    this.#state = state;
    this.#timer?.cancel();
    this.#timer = Number.isFinite(ms) ? this.#tools.clock.after(ms, () => void this.#work()) : undefined;
  }

  async #work(): Promise<void> {
    const { model, store, clock, signal } = this.#tools;
    if (signal.aborted) return;
    this.#state = 'working';
    const config = model.configs.get(this.#key);
    try {
      const restMs = await this.#step(config);
      const isDueAgain = this.#state !== 'working';
      this.#failures = 0;
      this.#workAfter(restMs, restMs === 0 ? 'due' : 'idle');
      if (isDueAgain) this.wake();
      else if (!store.keys.has(this.#key) && restMs === Number.POSITIVE_INFINITY) this.#onEnd();
    } catch (error) {
      this.#workAfter(retryDelay(clock, ++this.#failures, MAX_RETRY_MS), 'due');
      const outcome = outcomeOfError(error);
      const message = `the rollout stands still, since its progress cannot be stored: ${outcome.message}`;
      if (config) model.rollouts.setFailure(config, { ...outcome, message });
    }
  }

  /** Gives the time until the next step, if nothing changes before. */
  async #step(config: ConfigState | undefined): Promise<number> {
    const { model, store, clock } = this.#tools;
    const row = config && model.rollouts.of(config);
    if (!config || !row) {
      const isUnwanted = model.configs.find(this.#key).known && !config?.plan.invalid;
      if (isUnwanted && store.keys.has(this.#key)) await store.remove(this.#key);
      return Number.POSITIVE_INFINITY;
    }
    if (!config.revisions) this.#survey = undefined;
    const survey = (): WaveSurvey => this.#surveyOf(config, row.progress);
    const step = decideRollout({ model, config, row, survey, now: clock.now() });
    if (step.do === 'store') return this.#store(config, row.progress, step.progress);
    if (step.standing) this.#stand(config, row.standing, step.standing);
    if (this.#mayDiffer || (this.#isInDoubt && !(await store.isUnchanged(this.#key))))
      return this.#store(config, row.progress, row.progress);
    this.#isInDoubt = false;
    model.rollouts.setFailure(config, undefined);
    return Math.max(1, (step.until ?? Number.POSITIVE_INFINITY) - clock.now());
  }

  async #store(config: ConfigState, basis: Progress, progress: Progress): Promise<0> {
    const { model, store } = this.#tools;
    this.#mayDiffer = true;
    await store.put(config, progress);
    this.#mayDiffer = false;
    model.rollouts.stored(config, basis, progress);
    const [before, after] = [basis.rollout, progress.rollout];
    const started = after?.id === before?.id && after?.waves[before?.waves.length ?? 0];
    if (started && started.sources.length > 0)
      this.#tell(config, 'Normal', 'WaveStarted', `wave ${started.name} gets revision ${after?.target}`);
    if (before && !after)
      this.#tell(config, 'Normal', 'RolloutComplete', `every source has revision ${progress.complete}`);
    return 0;
  }

  #stand(config: ConfigState, before: RolloutStatus | undefined, standing: RolloutStatus): void {
    const isNews = standing.phase === 'Halted' && !(before?.phase === 'Halted' && before.id === standing.id);
    if (isNews) this.#tell(config, 'Warning', 'RolloutHalted', standing.message ?? '');
    this.#tools.model.rollouts.setStanding(config, standing);
  }

  #tell({ key, object }: ConfigState, type: EventType, reason: string, message: string): void {
    this.#tools.log[type === 'Warning' ? 'warn' : 'info']({ config: key }, message);
    this.#tools.events.raise(object, type, reason, message);
  }

  /** Cached, since a wave of thousands is looked at many times while it is written. */
  #surveyOf(config: ConfigState, { rollout }: Progress): WaveSurvey {
    const { model, clock } = this.#tools;
    const last = this.#survey;
    const isCurrent =
      last && last.of === config.revisions && config.sources.collections.every(({ heardAt }) => heardAt < last.at);
    if (isCurrent) return last.value;
    this.#survey = { of: config.revisions, at: clock.elapsed(), value: surveyWaves(model, config, rollout) };
    return this.#survey.value;
  }
}

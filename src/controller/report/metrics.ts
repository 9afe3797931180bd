import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import { ROLLOUT_STATUS, type RolloutStatus, type WaveStatus } from '../../api/rollout-status.ts';
import { STATE_NAMES, STATES } from '../model/outcome.ts';
import type { ConfigState } from '../model/rows.ts';
import type { Summary } from './summary.ts';
import type { ConfigVerdict } from './verdict.ts';

const CONFIG_LABELS = ['config_kind', 'config'] as const;
const OBJECT_STATES = new Set(STATE_NAMES.flatMap((state) => STATES[state].metric ?? []));
const ROLLOUT_STATES: Readonly<Record<string, (wave: WaveStatus) => number>> = {
  waiting: ({ sources, updated }) => sources - updated,
  progressing: ({ updated, healthy, failed }) => updated - healthy - failed,
  healthy: ({ healthy }) => healthy,
  failed: ({ failed }) => failed,
};

/** The metric names are a promise to users. No label holds a namespace or an object. */
export class Metrics {
  readonly registry = new Registry();
  /** Asked at each scrape. */
  queueDepths: () => Record<string, number> = () => ({});

  readonly leader = new Gauge({
    name: 'nco_leader',
    help: '1 while this replica is the one that writes.',
    registers: [this.registry],
  });

  readonly requests = new Counter({
    name: 'nco_api_requests_total',
    help: 'Requests to the API server. The code is 0 when no answer came.',
    labelNames: ['verb', 'code'],
    registers: [this.registry],
  });

  readonly #objects = new Gauge({
    name: 'nco_objects',
    help: 'Managed objects.',
    labelNames: [...CONFIG_LABELS, 'state'],
    registers: [this.registry],
  });

  readonly #ready = new Gauge({
    name: 'nco_config_ready',
    help: '1 while the config is Ready.',
    labelNames: CONFIG_LABELS,
    registers: [this.registry],
  });

  readonly #suspended = new Gauge({
    name: 'nco_config_suspended',
    help: '1 while the config is suspended.',
    labelNames: CONFIG_LABELS,
    registers: [this.registry],
  });

  readonly #failedSources = new Gauge({
    name: 'nco_failed_sources',
    help: 'Selected sources for which a template fails to render.',
    labelNames: CONFIG_LABELS,
    registers: [this.registry],
  });

  readonly #rejectedSources = new Gauge({
    name: 'nco_rejected_sources',
    help: 'Selected sources that a template rejects.',
    labelNames: CONFIG_LABELS,
    registers: [this.registry],
  });

  readonly #pauses = new Gauge({
    name: 'nco_pauses',
    help: 'Pauses in force.',
    labelNames: CONFIG_LABELS,
    registers: [this.registry],
  });

  readonly #rolloutPhase = new Gauge({
    name: 'nco_rollout_phase',
    help: '1 for the phase that the rollout of a config with spec.rollout is in.',
    labelNames: [...CONFIG_LABELS, 'phase'],
    registers: [this.registry],
  });

  readonly #rolloutSources = new Gauge({
    name: 'nco_rollout_sources',
    help: 'The sources of a rollout under way.',
    labelNames: [...CONFIG_LABELS, 'state'],
    registers: [this.registry],
  });

  readonly #prunes = new Counter({
    name: 'nco_prunes_total',
    help: 'Objects that were deleted because nothing rendered them any more.',
    labelNames: CONFIG_LABELS,
    registers: [this.registry],
  });

  readonly #repairs = new Counter({
    name: 'nco_repairs_total',
    help: 'Edits and deletions that were undone.',
    labelNames: CONFIG_LABELS,
    registers: [this.registry],
  });

  readonly #repairDuration = new Histogram({
    name: 'nco_repair_duration_seconds',
    help: 'From seeing drift to the answer to its repair.',
    buckets: [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30],
    registers: [this.registry],
  });

  readonly #renderErrors = new Counter({
    name: 'nco_render_errors_total',
    help: 'Renderings of one template for one source that failed.',
    labelNames: CONFIG_LABELS,
    registers: [this.registry],
  });

  constructor() {
    const depth: Gauge = new Gauge({
      name: 'nco_queue_depth',
      help: 'Work that is waiting.',
      labelNames: ['queue'],
      registers: [this.registry],
      collect: (): void => {
        for (const [queue, value] of Object.entries({ render: 0, enforce: 0, ...this.queueDepths() }))
          depth.set({ queue }, value);
      },
    });
  }

  summarised(
    config: ConfigState,
    { counts, failedSources, rejections, pauses, rollout }: Summary,
    { phase, reason }: ConfigVerdict,
  ): void {
    const labels = labelsOf(config);
    for (const state of OBJECT_STATES) {
      const members = STATE_NAMES.filter((name) => STATES[name].metric === state);
      this.#objects.set(
        { ...labels, state },
        members.reduce((sum, name) => sum + counts[name], 0),
      );
    }
    this.#ready.set(labels, phase === 'ready' ? 1 : 0);
    this.#suspended.set(labels, reason === 'Suspended' ? 1 : 0);
    this.#failedSources.set(labels, failedSources);
    this.#rejectedSources.set(labels, rejections.length);
    this.#pauses.set(labels, pauses.length);
    this.#setRollout(config, rollout);
    // A counter that starts at zero lets rate() see its first increase.
    for (const counter of [this.#repairs, this.#prunes, this.#renderErrors]) counter.inc(labels, 0);
  }

  repaired(config: ConfigState, seconds: number | undefined): void {
    this.#repairs.inc(labelsOf(config));
    if (seconds !== undefined) this.#repairDuration.observe(seconds);
  }

  pruned(config: ConfigState): void {
    this.#prunes.inc(labelsOf(config));
  }

  renderFailed(config: ConfigState, errors: number): void {
    this.#renderErrors.inc(labelsOf(config), errors);
  }

  forget(config: ConfigState): void {
    const labels = labelsOf(config);
    for (const state of OBJECT_STATES) this.#objects.remove({ ...labels, state });
    for (const gauge of [this.#ready, this.#suspended, this.#failedSources, this.#rejectedSources, this.#pauses])
      gauge.remove(labels);
    for (const counter of [this.#repairs, this.#prunes, this.#renderErrors]) counter.remove(labels);
    this.#setRollout(config, undefined);
  }

  #setRollout(config: ConfigState, rollout: RolloutStatus | undefined): void {
    const labels = labelsOf(config);
    for (const phase of ROLLOUT_STATUS.shape.phase.options) {
      if (rollout) this.#rolloutPhase.set({ ...labels, phase }, Number(phase === rollout.phase));
      else this.#rolloutPhase.remove({ ...labels, phase });
    }
    for (const [state, countIn] of Object.entries(ROLLOUT_STATES)) {
      const count = rollout?.waves?.reduce((sum, wave) => sum + countIn(wave), 0);
      if (rollout) this.#rolloutSources.set({ ...labels, state }, count ?? 0);
      else this.#rolloutSources.remove({ ...labels, state });
    }
  }
}

function labelsOf({ object, name }: ConfigState): { config_kind: string; config: string } {
  return { config_kind: object.kind, config: name };
}

import type { Logger } from 'pino';
import type { ConfigStatus } from '../../api/status.ts';
import type { Clock, Timer } from '../../kube/clock.ts';
import { hasNoSelector } from '../../select/selection.ts';
import type { AdmissionStanding } from '../admission/config-policies.ts';
import type { ModelView } from '../model/model.ts';
import type { ConfigState } from '../model/rows.ts';
import { awaitingAdmission, withAdmission } from './admission.ts';
import type { Events } from './events.ts';
import { InterventionEvents } from './intervention-events.ts';
import type { Metrics } from './metrics.ts';
import { ProblemLog } from './problem-log.ts';
import type { PruneTally } from './prune-tally.ts';
import { buildStatus } from './status.ts';
import { type Summary, summarise } from './summary.ts';
import { type ConfigVerdict, PATIENCE_MS, verdictOf } from './verdict.ts';

export interface ConfigReport {
  readonly summary: Summary;
  readonly verdict: ConfigVerdict;
  readonly pausesChanged: boolean;
  readonly admissionPolicies: readonly string[];
}

export interface ReporterDependencies {
  readonly model: ModelView;
  readonly operatorNamespace: string;
  readonly admission: { standingOf(config: ConfigState): AdmissionStanding | undefined };
  readonly events: Events;
  readonly metrics: Metrics;
  readonly prunes: PruneTally;
  readonly clock: Clock;
  readonly log: Logger;
}

/** Turns what the model says of one config into metrics, log lines, Events and a status. It changes nothing. */
export class Reporter {
  readonly #config: ConfigState;
  readonly #dependencies: ReporterDependencies;
  readonly #onStalled: () => void;
  readonly #problems: ProblemLog;
  readonly #interventions: InterventionEvents;
  #announced: number | undefined;
  #retrying: { readonly since: number; readonly timer: Timer } | undefined;

  /** `onStalled` asks for a new report when retrying has gone on too long, which no change of the model marks. */
  constructor(config: ConfigState, dependencies: ReporterDependencies, onStalled: () => void) {
    const { log, events } = dependencies;
    this.#config = config;
    this.#dependencies = dependencies;
    this.#problems = new ProblemLog(log.child({ config: config.key }));
    this.#interventions = new InterventionEvents(config, events, log);
    this.#onStalled = onStalled;
    this.#announced = config.object.status?.observedGeneration;
  }

  /** Brings the metrics, the log and the Events up to date. Undefined for a config that needs no status any more. */
  report(): ConfigReport | undefined {
    const config = this.#config;
    const { model, metrics, admission } = this.#dependencies;
    const standing = admission.standingOf(config);
    const summary = withAdmission(summarise(model, config), standing);
    const verdict = awaitingAdmission(this.#verdictOn(summary), standing);
    metrics.summarised(config, summary, verdict);
    this.#problems.follow(summary, verdict);
    for (const { message } of config.failures.values()) this.#problems.once('cannot write to the config', message);
    // A config that is done is about to go, unless someone else's finalizer holds it.
    if (config.life === 'done') return undefined;
    return {
      summary,
      verdict,
      pausesChanged: this.#interventions.follow(summary),
      admissionPolicies: standing?.policies ?? [],
    };
  }

  #verdictOn(summary: Summary): ConfigVerdict {
    const { clock, prunes } = this.#dependencies;
    const { plan, life, object } = this.#config;
    const pruned = prunes.latestOf(this.#config);
    const isNews = pruned?.generation === object.metadata.generation;
    const verdict = verdictOf(summary, plan.suspended, life !== 'active', isNews ? pruned : undefined);
    if (verdict.phase !== 'retrying') {
      this.#retrying?.timer.cancel();
      this.#retrying = undefined;
      return verdict;
    }
    this.#retrying ??= { since: clock.elapsed(), timer: clock.after(PATIENCE_MS, this.#onStalled) };
    return clock.elapsed() - this.#retrying.since < PATIENCE_MS ? verdict : { ...verdict, phase: 'stalled' };
  }

  statusOf({ summary, verdict, admissionPolicies }: ConfigReport): ConfigStatus {
    const config = this.#config;
    const { clock, prunes, operatorNamespace } = this.#dependencies;
    const { metadata, status: previous } = config.object;
    const generation = metadata.generation ?? 0;
    const managedKinds = [...config.kinds].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, type]) => type);
    return buildStatus({
      summary,
      verdict,
      generation,
      takenOver: config.takenOver,
      managedKinds,
      admissionPolicies,
      operatorNamespace,
      lastMassPrune: prunes.latestOf(config),
      previous,
      now: new Date(clock.now()),
    });
  }

  /** Raises at most one Event for each generation of the config. */
  warnOfMissingSelector(): void {
    const { object, life, sources } = this.#config;
    const generation = object.metadata.generation ?? 0;
    if (this.#announced === generation || life !== 'active' || !sources.type || !hasNoSelector(object)) return;
    this.#announced = generation;
    const message = `no selector is set, so every ${sources.collections[0].resource.kind} is selected; if that is not intended, look for a misspelt labelSelector`;
    this.#dependencies.events.raise(object, 'Warning', 'NoSelector', message);
  }
}

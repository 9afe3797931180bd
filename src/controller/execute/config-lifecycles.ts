import { configResource } from '../../kube/resource.ts';
import { type ConfigStep, decideLife } from '../decide/config/lifecycle.ts';
import { outcomeOfError } from '../decide/errors.ts';
import { type Rest, waitFor } from '../decide/step.ts';
import type { ConfigState } from '../model/rows.ts';
import type { ConfigClient } from './config-client.ts';
import type { Tools } from './tools.ts';
import { Waits } from './waits.ts';

export type Finalizers = Pick<ConfigClient, 'setFinalizers'>;

/** A config gets a change event for each of its objects, so the events are gathered for this long. */
const GATHER_MS = 15;
const RECHECK_MS = 2000;

/** Carries out the steps of each config's life: its finalizer, its kinds, and its deletion. */
export class ConfigLifecycles {
  readonly #tools: Tools;
  readonly #finalizers: Finalizers;
  readonly #onError: (error: unknown) => void;
  readonly #waits: Waits<ConfigState>;
  /** Those that are about to be decided, being worked on, or waiting to try a request again. */
  readonly #busy = new Set<ConfigState>();
  readonly #retrying = new Set<ConfigState>();

  constructor(tools: Tools, finalizers: Finalizers, onError: (error: unknown) => void) {
    this.#tools = tools;
    this.#finalizers = finalizers;
    this.#onError = onError;
    this.#waits = new Waits(tools.model, tools.clock, (config) => this.#wake(config, GATHER_MS));
    tools.model.events.on('config', (config) => this.#wake(config, GATHER_MS));
    tools.model.events.on('configRemoved', (config) => this.#waits.cancel(config));
  }

  get idle(): boolean {
    return this.#busy.size === this.#retrying.size;
  }

  #wake(config: ConfigState, afterMs: number): void {
    if (this.#busy.has(config)) return;
    this.#busy.add(config);
    this.#tools.clock.after(afterMs, () => {
      this.#work(config).catch((error) => {
        this.#onError(error);
        this.#rest(config, waitFor(RECHECK_MS));
      });
    });
  }

  async #work(config: ConfigState): Promise<void> {
    const { model, clock, signal } = this.#tools;
    this.#waits.cancel(config);
    this.#retrying.delete(config);
    while (model.configs.has(config) && !signal.aborted) {
      const step = decideLife(config, model, { wall: clock.now(), elapsed: clock.elapsed() });
      if (step.do === 'wait' || step.do === 'settled') return this.#rest(config, step);
      const retryMs = await this.#perform(config, step);
      if (retryMs === undefined) continue;
      this.#busy.delete(config);
      this.#retrying.add(config);
      return this.#wake(config, retryMs);
    }
    this.#busy.delete(config);
  }

  #rest(config: ConfigState, rest: Rest): void {
    this.#tools.model.configs.setFailure(config, 'life', undefined);
    this.#busy.delete(config);
    if (rest.do === 'wait') this.#waits.begin(config, rest, 'bulk');
  }

  /** Gives how long to wait before another try, if the step failed. */
  async #perform(config: ConfigState, step: Exclude<ConfigStep, Rest>): Promise<number | undefined> {
    const { configs } = this.#tools.model;
    switch (step.do) {
      case 'setFinalizers':
        return this.#finalizers.setFinalizers(config, step.finalizers);
      case 'checkCrd':
        return this.#checkCrd(config);
      case 'become':
        return void configs.setLife(config, step.life);
      case 'dropKinds':
        return void configs.dropKinds(config, step.names);
      default:
        return step satisfies never;
    }
  }

  /**
   * Checks whether the config is going only because its CRD is being deleted. Its objects must then stay, or
   * uninstalling the operator would delete namespaces.
   */
  async #checkCrd(config: ConfigState): Promise<number | undefined> {
    const { model, guard, clock, observer } = this.#tools;
    try {
      const { present } = await guard.check(configResource(config.kind), clock.elapsed());
      if (!present)
        observer.noticed('info', 'the CRD is being deleted, so the objects of this config stay', {
          config: config.key,
        });
      if (config.life === 'leaving') model.configs.setLife(config, present ? 'pruning' : 'abandoning');
      return undefined;
    } catch (error) {
      const outcome = outcomeOfError(error);
      const message = `cannot tell whether the config's CRD is being deleted, so nothing is pruned: ${outcome.message}`;
      model.configs.setFailure(config, 'life', { ...outcome, message });
      return RECHECK_MS;
    }
  }
}

import type { Logger } from 'pino';
import type { Client } from '../kube/client.ts';
import { every, sleep } from '../kube/clock.ts';
import { AdmissionKeeper } from './admission/admission.ts';
import { Controller } from './controller.ts';
import { outcomeOfError } from './decide/errors.ts';
import { ConfigClient } from './execute/config-client.ts';
import { ApiWriter } from './execute/writer.ts';
import { Model } from './model/model.ts';
import type { PlanSettings } from './model/plan.ts';
import type { ConfigState } from './model/rows.ts';
import { watchConfigs } from './observe/config-watch.ts';
import type { FormerKinds } from './observe/lost-kinds.ts';
import { RestoreWitness } from './observe/restores.ts';
import { Events } from './report/events.ts';
import { Journal } from './report/journal.ts';
import type { Metrics } from './report/metrics.ts';
import { PruneTally } from './report/prune-tally.ts';
import { SourceEvents } from './report/source-events.ts';
import { runRollouts } from './rollout/runner.ts';
import { StatusPublisher } from './status/publisher.ts';
import { resumeRecreates } from './store/carried-store.ts';
import { checkCrds, checkStore, InstallError } from './store/install.ts';
import { Memory } from './store/memory.ts';

export interface OperatorOptions extends PlanSettings {
  readonly client: Client;
  readonly concurrency: number;
  readonly syncPeriodMs: number;
  readonly namespace: string;
  /** What the operator knows no longer holds, as after a restore of etcd, so a new one must take its place. */
  readonly onOutdated: () => void;
  readonly formerKinds?: FormerKinds | undefined;
  readonly metrics: Metrics;
  readonly log: Logger;
  readonly signal: AbortSignal;
}

const SAVE_MS = 3000;

/** The controller, fed with the cluster's configs and reporting back to them, until the signal aborts. */
export class Operator {
  readonly #controller: Controller;
  readonly #memory: Memory;
  readonly #log: Logger;

  /** Rejects, with no object or config changed, unless the install is this release's and the store can be read. */
  static async start(options: OperatorOptions): Promise<Operator> {
    const { client, namespace, log, signal } = options;
    const persisting = client.for({ persists: true });
    await checkCrds(persisting);
    await checkStore(persisting, namespace);
    const model = new Model(options, client.clock);
    const memory = new Memory(model, persisting, namespace);
    const recreates = await memory.open((secret) =>
      log.warn({ secret }, "a Secret of the operator's store cannot be read, and is ignored"),
    );
    signal.throwIfAborted();
    const operator = new Operator(options, model, memory);
    resumeRecreates(model, recreates);
    return operator;
  }

  private constructor(options: OperatorOptions, model: Model, memory: Memory) {
    const { client, log, metrics, signal } = options;
    const { clock } = client;
    const events = new Events(client, log, signal);
    const configClient = new ConfigClient(model, client, () => {
      checkCrds(client).catch((error) => error instanceof InstallError && options.onOutdated());
    });
    const prunes = new PruneTally(clock);
    const sourceEvents = new SourceEvents(model, events, clock, signal);
    const observer = new Journal({ log, metrics, events, prunes, sourceEvents });
    const publishers = new WeakMap<ConfigState, StatusPublisher>();
    const admission = new AdmissionKeeper({ model, client, signal }, (config) => publishers.get(config)?.changed());
    const controller = new Controller({
      ...options,
      model,
      memory,
      observer,
      writer: new ApiWriter(client),
      finalizers: admission.before(configClient),
    });
    this.#controller = controller;
    this.#memory = memory;
    this.#log = log;
    client.continuity.witness = new RestoreWitness(controller.context, log, options.onOutdated, () =>
      memory.isKeyUndone(),
    );
    void memory.maintain(controller.context, log, options.onOutdated);
    runRollouts({ model, store: memory.rollouts, events, log, clock, signal });

    const reporting = {
      model,
      admission,
      store: configClient,
      operatorNamespace: options.namespace,
      events,
      metrics,
      prunes,
      progress: { notBefore: 0 },
      clock,
      log,
      signal,
    };
    model.events.on('config', (config) => {
      if (!publishers.has(config)) publishers.set(config, new StatusPublisher(config, reporting));
      publishers.get(config)?.changed();
    });
    model.events.on('configRemoved', (config) => metrics.forget(config));
    watchConfigs(controller.context, (kind, { error, healthy }) => {
      if (error) log.warn({ kind, problem: outcomeOfError(error).message }, 'cannot watch configs');
      else if (healthy) log.info({ kind }, 'watching configs');
    });

    metrics.queueDepths = () => controller.queueDepths;
    every(clock, options.syncPeriodMs, signal, () => controller.resync());
    signal.addEventListener('abort', () => {
      for (const config of model.configs.all) metrics.forget(config);
    });
  }

  get loaded(): boolean {
    return this.#controller.context.model.configs.loaded;
  }

  get kindsInUse(): FormerKinds {
    return new Map(this.#controller.context.model.configs.all.map(({ key, kinds }) => [key, [...kinds.values()]]));
  }

  /** After the signal has aborted: lets the writes under way end, so that a replacement is not left half done. */
  async drain(deadline: AbortSignal): Promise<void> {
    const { client } = this.#controller.context;
    while (this.#controller.running > 0 && !deadline.aborted) await sleep(client.clock, 10, deadline);
    // Saves what mode Once has made. A Job may finish and go before the next process sees it, and would then be made
    // again.
    const saved = Promise.allSettled([this.#memory.once.save(), this.#memory.putBackIfLost(this.#log)]);
    await Promise.race([saved, sleep(client.clock, SAVE_MS, deadline)]);
  }
}

import { messageOf } from '../api/errors.ts';
import type { Client } from '../kube/client.ts';
import { Discovery } from '../kube/discovery.ts';
import { decide } from './decide/decide.ts';
import { ConfigLifecycles, type Finalizers } from './execute/config-lifecycles.ts';
import type { Observer } from './execute/observer.ts';
import { timePauses } from './execute/pause-timer.ts';
import { Scheduler } from './execute/scheduler.ts';
import type { Tools } from './execute/tools.ts';
import type { Writer } from './execute/writer.ts';
import { isListing } from './model/kinds.ts';
import type { Model } from './model/model.ts';
import { ChangeFeeds } from './observe/change-feeds.ts';
import { Confirmer } from './observe/confirmer.ts';
import type { ObserverContext } from './observe/context.ts';
import { CrdGuard } from './observe/crd-guard.ts';
import { Followers } from './observe/followers.ts';
import { Inspector } from './observe/inspector.ts';
import { watchManagedKinds } from './observe/kind-watches.ts';
import { type FormerKinds, findLostKinds } from './observe/lost-kinds.ts';
import { watchPatchedKinds } from './observe/patch-watches.ts';
import { Readings } from './observe/readings.ts';
import { catchUpWithSources } from './observe/source-catch-up.ts';
import { watchSources } from './observe/source-watch.ts';
import { Renderer } from './render/renderer.ts';

export interface ControllerOptions {
  readonly model: Model;
  readonly client: Client;
  readonly writer: Writer;
  readonly finalizers: Finalizers;
  /** A preview has its own, since its configs are not the server's. */
  readonly confirmer?: Tools['confirmer'];
  /** For a preview, which leaves some decisions out or stops at their writes. */
  readonly decide?: Tools['decide'] | undefined;
  /** For a preview, which looks into objects with other rights than the operator's. */
  readonly inspectWith?: (inspector: Tools['inspector']) => Tools['inspector'];
  /** The caller supplies the sources and the managed objects, so the controller does not watch them. */
  readonly isFed?: boolean;
  readonly formerKinds?: FormerKinds | undefined;
  readonly observer: Observer;
  readonly concurrency: number;
  readonly memory: Tools['memory'];
  readonly signal: AbortSignal;
}

/** Writes wait this long at most for the first claims, so that of two rival configs the lower name wins. */
const FIRST_CLAIMS_MS = 1000;

/** From the model's configs to objects: selects, renders, enforces and prunes. Whoever runs it supplies the configs. */
export class Controller {
  readonly context: ObserverContext;
  readonly #readings: Readings;
  readonly #renderer: Renderer;
  readonly #scheduler: Scheduler;
  readonly #lifecycles: ConfigLifecycles;
  #holdsWrites = false;

  constructor(options: ControllerOptions) {
    const { model, client, writer, memory, observer, signal } = options;
    const context: ObserverContext = { model, client, discovery: new Discovery(client), watches: new Map(), signal };
    const feeds = new ChangeFeeds(context);
    const guard = new CrdGuard(context);
    const confirmer = new Confirmer(context);
    const followers = new Followers(model, feeds);
    const inspector = new Inspector(context);
    const tools: Tools = {
      model,
      decide: options.decide ?? decide,
      writer,
      confirmer: options.confirmer ?? confirmer,
      inspector: options.inspectWith?.(inspector) ?? inspector,
      guard,
      followers,
      memory,
      observer,
      clock: client.clock,
      signal,
    };
    const onError = (error: unknown): void =>
      observer.noticed('error', 'unexpected error', { problem: messageOf(error) });

    this.context = context;
    this.#readings = new Readings({ ...context, feeds, guard });
    this.#renderer = new Renderer(context, this.#readings, observer, {
      onIdle: () => this.#startWritingIfRendered(),
      onError,
    });
    this.#scheduler = new Scheduler(tools, options.concurrency, onError);
    this.#lifecycles = new ConfigLifecycles(tools, options.finalizers, onError);
    if (!options.isFed) {
      this.#holdFirstWrites();
      watchManagedKinds(context);
      watchPatchedKinds(context);
      findLostKinds(context, options.formerKinds);
      watchSources(context, guard);
    }
    if (!options.confirmer) catchUpWithSources(context, confirmer);
    timePauses(model, client.clock, signal);
    model.sources.setOf('Namespace');
  }

  /** Nothing more will happen until the cluster changes or a timer is due. */
  get idle(): boolean {
    const { sources, kinds } = this.context.model;
    const isWorking = !this.#renderer.queues.idle || !this.#scheduler.queue.idle || !this.#lifecycles.idle;
    return !isWorking && !sources.starting && ![...kinds.all].some(isListing);
  }

  /** A lookup is being read, or is about to be. */
  get isReading(): boolean {
    return !this.#readings.idle;
  }

  get isRendered(): boolean {
    return this.#renderer.queues.idle && !this.context.model.sources.starting;
  }

  /** For a preview, which makes many changes as one. Nothing may be under way when it begins. */
  async withoutWrites(action: () => Promise<void>): Promise<void> {
    this.#holdsWrites = true;
    this.#scheduler.queue.paused = true;
    await action();
    this.#holdsWrites = false;
    this.#startWriting();
  }

  /** How many objects have a request under way. */
  get running(): number {
    return this.#scheduler.queue.running;
  }

  get queueDepths(): Record<string, number> {
    return { render: this.#renderer.queues.depth, enforce: this.#scheduler.queue.depth };
  }

  /** Reads, renders and compares everything again. That writes nothing unless something was missed. */
  resync(): void {
    this.#readings.readAllAgain();
    this.context.model.resync();
  }

  #holdFirstWrites(): void {
    const { model, client } = this.context;
    this.#scheduler.queue.paused = true;
    model.events.once('config', () => client.clock.after(FIRST_CLAIMS_MS, () => this.#startWriting()));
  }

  #startWritingIfRendered(): void {
    if (!this.context.model.sources.starting) this.#startWriting();
  }

  #startWriting(): void {
    if (!this.#holdsWrites) this.#scheduler.queue.paused = false;
  }
}

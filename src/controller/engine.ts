import type { SourceKind } from '../api/kinds.ts';
import { sameJson } from '../api/object.ts';
import type { Config } from '../api/spec.ts';
import type { Client } from '../kube/client.ts';
import { Discovery } from '../kube/discovery.ts';
import type { Scope } from '../select/scope.ts';
import type { Engines } from '../template/contract.ts';
import { ChangeFeeds } from './inputs/change-feeds.ts';
import { CrdGuard } from './inputs/crd-guard.ts';
import { type KindListener, KindSink } from './inputs/kind-sink.ts';
import { Lookups } from './inputs/lookups.ts';
import { Sources } from './inputs/sources.ts';
import type { Context } from './reconcile/context.ts';
import { Enforcer } from './reconcile/enforcer.ts';
import { awaitsHandover } from './reconcile/handover.ts';
import type { Observer } from './reconcile/observer.ts';
import { Renderer } from './reconcile/renderer.ts';
import type { Writer } from './reconcile/writer.ts';
import { ConfigState, compilePlan, configKey } from './state/config-state.ts';
import { Ledger } from './state/ledger.ts';
import { QUEUED } from './state/outcome.ts';
import { Pair } from './state/pair.ts';

export interface EngineOptions {
  readonly client: Client;
  readonly writer: Writer;
  readonly observer: Observer;
  readonly engines: Engines;
  readonly scope: Scope;
  readonly concurrency: number;
  readonly configsKnown: Context['configsKnown'];
  readonly signal: AbortSignal;
}

/** Writes wait this long at most for the first claims, so that of two rival configs the lower name wins. */
const FIRST_CLAIMS_MS = 2000;

/** From configs to objects: selects, renders, enforces and prunes. It never writes to a config. */
export class Engine {
  readonly configs = new Map<string, ConfigState>();
  readonly sources: Sources;
  readonly ledger: Ledger;
  readonly guard: CrdGuard;
  readonly renderer: Renderer;
  readonly enforcer: Enforcer;
  readonly #options: EngineOptions;
  readonly #lookups: Lookups;
  readonly #deleting = new Set<ConfigState>();
  #byName: ConfigState[] = [];

  constructor(options: EngineOptions) {
    const { client, scope, observer, signal } = options;
    this.#options = options;
    const discovery = new Discovery(client);
    const feeds = new ChangeFeeds(client, scope, () => this.knowledgeChanged(), signal);
    const guard = new CrdGuard(client);
    const sources = new Sources(
      client,
      guard,
      {
        changed: (kind, name) => this.#sourceChanged(kind, name),
        stateChanged: (kind, synced) => this.#sourceStateChanged(kind, synced),
      },
      signal,
    );
    const listener: KindListener = {
      drifted: (entry) => this.enforcer.drifted(entry),
      affected: (entry) => this.enforcer.add(entry),
      watchChanged: () => this.knowledgeChanged(),
    };
    const ledger: Ledger = new Ledger(this.configs, {
      ...options,
      discovery,
      sinkFor: (kind, namespace) => new KindSink(ledger, kind, namespace, listener),
    });
    const lookups = new Lookups({
      ...{ client, discovery, feeds, guard, signal },
      renderAgain: (pair, afterMs) =>
        afterMs ? this.renderer.requestAfter(pair, afterMs) : this.renderer.request(pair),
    });
    this.renderer = new Renderer({
      ...{ sources, lookups, discovery, ledger, scope, observer, signal },
      claimsChanged: (entries, urgent): void => {
        for (const entry of entries) this.enforcer.add(entry, urgent);
      },
      idle: () => this.#claimsMayBeComplete(),
    });
    const context: Context = {
      ...options,
      ...{ ledger, sources, feeds, guard, configs: this.configs, deleting: this.#deleting },
      claimsPending: () => this.claimsPending,
      changedElsewhere: (entry) => this.enforcer.add(entry, true),
    };
    this.enforcer = new Enforcer(context, options.concurrency, signal);
    this.enforcer.queue.paused = true;
    setTimeout(() => this.#startWriting(), FIRST_CLAIMS_MS).unref();
    this.sources = sources;
    this.ledger = ledger;
    this.guard = guard;
    this.#lookups = lookups;
  }

  get claimsPending(): boolean {
    return !this.renderer.queues.idle || this.sources.starting;
  }

  /** Nothing more will happen until the cluster changes or a retry is due. */
  get idle(): boolean {
    return (
      !this.claimsPending && this.enforcer.idle && ![...this.ledger.kinds.values()].some(({ starting }) => starting)
    );
  }

  setConfig(object: Config): ConfigState {
    const { scope, engines, observer } = this.#options;
    let config = this.configs.get(configKey(object.kind, object.metadata.name));
    if (config && config.object.metadata.uid !== object.metadata.uid) this.removeConfig(config);
    config = this.configs.get(configKey(object.kind, object.metadata.name));
    const isNew = !config;
    const specChanged = config && !sameJson(config.plan.spec, object.spec ?? {});
    config ??= this.#add(new ConfigState(object, compilePlan(object, scope, engines)));
    config.object = object;
    if (specChanged) config.plan = compilePlan(object, scope, engines);
    if (object.metadata.deletionTimestamp && config.phase === 'active') config.phase = 'leaving';
    if (isNew || specChanged) {
      this.#selectAll(config);
      for (const entry of config.unwanted) this.enforcer.add(entry);
      this.enforcer.reviewSoon();
    }
    observer.changed(config);
    return config;
  }

  /** The config is really being deleted: prune what it has. */
  pruneConfig(config: ConfigState): void {
    config.phase = 'deleting';
    this.#deleting.add(config);
    for (const pair of config.pairs.values()) this.renderer.drop(pair, false);
    for (const entry of this.ledger.entries()) {
      // What another deleted config kept for this one's sake must be decided again before that config goes.
      const { unwanted } = entry;
      const undecided =
        unwanted?.config?.phase === 'deleting' && (unwanted.config === config || unwanted.outcome.state === 'kept');
      if (undecided) unwanted.outcome = QUEUED;
      if (undecided || awaitsHandover(entry, config)) this.enforcer.add(entry);
    }
    this.knowledgeChanged();
  }

  /** Passes what the config leaves behind to the other configs that shared it. */
  finishConfig(config: ConfigState): void {
    config.finished = true;
    for (const entry of config.unwanted) {
      this.ledger.reindex(entry);
      this.enforcer.add(entry);
    }
  }

  /** The config is gone. Whatever objects it still has are left alone. */
  removeConfig(config: ConfigState): void {
    if (this.configs.get(config.key) !== config) return;
    this.configs.delete(config.key);
    this.#deleting.delete(config);
    this.#byName = this.#byName.filter((other) => other !== config);
    for (const pair of config.pairs.values()) this.renderer.drop(pair, false);
    this.finishConfig(config);
    this.ledger.dropUnusedKinds();
    this.knowledgeChanged();
  }

  /** A watch has started, failed or recovered. */
  knowledgeChanged(): void {
    for (const config of this.configs.values()) this.#options.observer.changed(config);
    this.#claimsMayBeComplete();
  }

  /** Renders and compares everything again. It writes nothing unless something was missed. */
  resync(): void {
    this.#lookups.refreshAll();
    for (const config of this.configs.values()) this.#selectAll(config);
    for (const entry of this.ledger.entries()) this.enforcer.add(entry);
  }

  #add(config: ConfigState): ConfigState {
    this.configs.set(config.key, config);
    this.#byName = [...this.configs.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
    this.sources.follow(config.sourceKind);
    for (const type of config.kinds.values()) this.ledger.kindOf(type);
    for (const entry of this.ledger.entries()) if (entry.claims.length === 0) this.ledger.reindex(entry);
    return config;
  }

  #selectAll(config: ConfigState): void {
    const names = this.sources.isSynced(config.sourceKind)
      ? this.sources.store(config.sourceKind)?.objects.keys()
      : undefined;
    for (const name of new Set([...config.pairs.keys(), ...(names ?? [])])) this.#select(config, name, false);
  }

  #select(config: ConfigState, name: string, urgent: boolean): void {
    const source = this.sources.get(config.sourceKind, name);
    let pair = config.pairs.get(name);
    if (source && config.plan.selects(source, this.sources.identitiesOf) && (pair || config.phase === 'active')) {
      pair ??= new Pair(config, name);
      config.pairs.set(name, pair);
      this.renderer.request(pair, urgent);
    } else if (pair) {
      this.renderer.drop(pair, urgent);
    }
  }

  #sourceChanged(kind: SourceKind, name: string): void {
    for (const config of this.#byName) if (config.sourceKind === kind) this.#select(config, name, true);
    if (kind === 'Namespace') this.enforcer.namespaceChanged(name);
    this.enforcer.reviewSoon();
  }

  #sourceStateChanged(kind: SourceKind, newlySynced: boolean): void {
    if (newlySynced) for (const config of this.#byName) if (config.sourceKind === kind) this.#selectAll(config);
    if (newlySynced && kind === 'Namespace') this.enforcer.namespacesResynced();
    this.knowledgeChanged();
  }

  #claimsMayBeComplete(): void {
    if (!this.claimsPending && this.#options.configsKnown()) this.#startWriting();
    this.enforcer.reviewSoon();
  }

  #startWriting(): void {
    this.enforcer.queue.paused = false;
  }
}

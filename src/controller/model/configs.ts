import { CONFIG_KIND_NAMES, CONFIG_KINDS, type ConfigKind, LEGACY_FINALIZER } from '../../api/kinds.ts';
import { sameJson } from '../../api/object.ts';
import type { Config } from '../../api/spec.ts';
import type { KindInUse } from '../../api/status.ts';
import { standsForAnother } from '../../enforce/stored-form.ts';
import { NotServedError } from '../../kube/errors.ts';
import { isOlder } from '../../kube/resource.ts';
import { edit } from './edit.ts';
import { tableName } from './kinds.ts';
import {
  CONFIGS_TOPIC,
  configTopic,
  isComplete,
  known,
  type Maybe,
  recordedTopic,
  STARTING,
  unwatched,
  type WatchState,
} from './known.ts';
import type { Model } from './model.ts';
import type { Outcome } from './outcome.ts';
import { compilePlan, type Plan } from './plan.ts';
import { queryInUse } from './revisions.ts';
import { type ConfigState, type Life, nameOfConfig } from './rows.ts';
import { siblingsAfter } from './siblings.ts';
import { takenOverAt } from './upstream.ts';

/** `kubectl delete --cascade=orphan` adds this, and the garbage collector takes it off again at once. */
const ORPHAN_FINALIZER = 'orphan';

/**
 * Whether a deleted config's objects stay. They do if it lacks our finalizer: either an earlier process has finished
 * with it, or someone removed the finalizer to prevent the pruning.
 */
function leavesItsObjects({ kind, plan }: ConfigState, finalizers: readonly string[]): boolean {
  const isOursToPrune = finalizers.includes(CONFIG_KINDS[kind].finalizer) || finalizers.includes(LEGACY_FINALIZER);
  return plan.keepOnDelete || !isOursToPrune;
}

function asksToOrphan({ object }: ConfigState, { metadata: { uid, deletionTimestamp, finalizers } }: Config): boolean {
  return uid === object.metadata.uid && deletionTimestamp !== undefined && !!finalizers?.includes(ORPHAN_FINALIZER);
}

/** The table of configs. */
export class Configs {
  readonly #model: Model;
  readonly #byKey = new Map<string, ConfigState>();
  readonly #watches = new Map<ConfigKind, WatchState>(CONFIG_KIND_NAMES.map((kind) => [kind, STARTING]));
  readonly #listBeganAt = new Map<ConfigKind, number>();
  /** The deletions that asked to orphan. A restore of etcd can bring one back, and that finalizer then goes unseen. */
  readonly #orphanings = new Set<string>();
  #byName: readonly ConfigState[] = [];

  constructor(model: Model) {
    this.#model = model;
  }

  /** Those heard of so far, by name. A decision that relies on there being no other asks for `complete`. */
  get all(): readonly ConfigState[] {
    return this.#byName;
  }

  get complete(): Maybe<readonly ConfigState[]> {
    const behind = [...this.#watches.values()].find((watch) => !isComplete(watch));
    return behind ? unwatched(behind, 'the configs', CONFIGS_TOPIC) : known(this.#byName);
  }

  /** Every kind that the cluster serves has been listed, and it serves at least one. */
  get loaded(): boolean {
    const watches = [...this.#watches.values()];
    return watches.some(({ synced }) => synced) && watches.every((watch) => watch.synced || isComplete(watch));
  }

  get watchFailure(): Error | undefined {
    return [...this.#watches.values()].find(({ error }) => error && !(error instanceof NotServedError))?.error;
  }

  get(key: string): ConfigState | undefined {
    return this.#byKey.get(key);
  }

  /** As `get`, but an absence is only known while the watch works. */
  find(key: string): Maybe<ConfigState | undefined> {
    const config = this.#byKey.get(key);
    const watch = this.#watches.get(key.slice(0, key.indexOf('/')) as ConfigKind);
    return config || !watch || isComplete(watch) ? known(config) : unwatched(watch, 'the configs', CONFIGS_TOPIC);
  }

  setWatch(kind: ConfigKind, watch: WatchState): void {
    this.#watches.set(kind, watch);
    this.touchAll();
    this.#model.announce(CONFIGS_TOPIC);
  }

  /** Has every config's status worked out again, after a change that any of them may mention. */
  touchAll(): void {
    for (const config of this.all) this.#model.events.emit('config', config);
  }

  /** Takes in a config from a watch or from a write's answer. Either may be behind the other. */
  observe(object: Config): void {
    const config = this.get(nameOfConfig(object));
    if (!isOlder(object.metadata.resourceVersion ?? '', config?.object.metadata.resourceVersion ?? ''))
      this.#put(object);
    // The finalizer of `--cascade=orphan` is soon removed, so a newer version may lack it. An older version that shows
    // it still counts.
    else if (config && config.life !== 'done' && asksToOrphan(config, object)) this.setLife(config, 'abandoning');
  }

  listBegins(kind: ConfigKind): void {
    this.#listBeganAt.set(kind, this.#model.clock.elapsed());
  }

  /**
   * Whether the config's kind has been listed since this time. If so, etcd may have been restored, and the answer to a
   * request from before must not be believed.
   */
  isListedSince({ kind }: ConfigState, time: number): boolean {
    return (this.#listBeganAt.get(kind) ?? time) > time;
  }

  /**
   * Takes in the answer to a write. One that shows a deletion is ignored: only the watch is sure to show whether
   * `--cascade=orphan` was asked for.
   */
  answered(config: ConfigState, object: Config): void {
    if (this.has(config) && !(config.life === 'active' && object.metadata.deletionTimestamp)) this.observe(object);
  }

  /** A list overrules all that was heard before it began, since versions go back when etcd is restored. */
  listed(object: Config, began: number): void {
    const config = this.get(nameOfConfig(object));
    if (config && config.heardAt > began) {
      this.observe(object);
      return;
    }
    // The status of a new or replaced config is read as it is added.
    if (this.#put(object) === config) this.#readStatus(config);
  }

  /** The config is gone. Whatever objects it still has are left alone. */
  remove(config: ConfigState): void {
    if (!this.has(config)) return;
    this.setLife(config, 'done');
    this.#byKey.delete(config.key);
    this.#byName = this.#byName.filter((other) => other !== config);
    this.#model.interventions.forget(config);
    this.#model.kinds.dropUnused();
    this.#model.sources.dropUnused();
    this.#model.events.emit('configRemoved', config);
    this.#model.announce(configTopic(config.key));
  }

  has(config: ConfigState): boolean {
    return this.get(config.key) === config;
  }

  setLife(config: ConfigState, life: Life): void {
    if (config.life === life) return;
    edit(config).life = life;
    if (life === 'pruning' || life === 'done') this.#model.pairs.dropAll(config);
    this.#model.claims.lifeChanged(config);
    this.#changed(config);
  }

  /** The config's rollout has taken a step. `movesSources`: some of them now have another revision. */
  restage(config: ConfigState, movesSources: boolean): void {
    const { sources } = config;
    this.#stage(config);
    if (movesSources || config.sources !== sources) this.#replanned(config);
    else this.#model.events.emit('config', config);
  }

  useKind(config: ConfigState, type: KindInUse): void {
    const { apiVersion, kind, patched } = type;
    edit(config).kinds.set(tableName(type, config.key), { apiVersion, kind, ...(patched && { patched }) });
    this.#model.events.emit('config', config);
  }

  setCatchingUp(config: ConfigState, isCatchingUp: boolean): void {
    if ((config.isCatchingUp ?? false) === isCatchingUp) return;
    edit(config).isCatchingUp = isCatchingUp;
    if (this.has(config)) this.#model.events.emit('config', config);
  }

  setMayLackKinds(config: ConfigState, mayLackKinds: boolean): void {
    edit(config).mayLackKinds = mayLackKinds;
    this.#model.announce(configTopic(config.key));
  }

  dropKinds(config: ConfigState, names: readonly string[]): void {
    for (const name of names) {
      edit(config).kinds.delete(name);
      edit(config).recordedKinds?.delete(name);
    }
    this.#model.kinds.dropUnused();
    this.#model.events.emit('config', config);
  }

  /** A status that lists these kinds has been stored. */
  recorded(config: ConfigState, kinds: readonly KindInUse[]): void {
    const names = kinds.map((type) => tableName(type, config.key));
    edit(config).recordedKinds = new Set(names.filter((name) => config.kinds.has(name)));
    this.#model.announce(recordedTopic(config.key));
  }

  setFailure(config: ConfigState, of: 'status' | 'life', failure: Outcome | undefined): void {
    if (config.failures.get(of)?.message === failure?.message) return;
    if (failure) edit(config).failures.set(of, failure);
    else edit(config).failures.delete(of);
    this.#model.events.emit('config', config);
    this.#model.announce(recordedTopic(config.key));
  }

  #put(object: Config): ConfigState {
    const { deletionTimestamp, finalizers = [] } = object.metadata;
    const existing = this.#sameAs(object);
    const config = existing ?? this.#add(object);
    const specChanged = !sameJson(config.plan.spec, object.spec ?? {});
    const finalizersChanged = !sameJson(config.object.metadata.finalizers ?? [], finalizers);
    Object.assign(edit(config), { object, heardAt: this.#model.clock.elapsed() });
    const before = specChanged ? config.plan : undefined;
    if (specChanged) edit(config).plan = compilePlan(object, this.#model.settings);
    if (before) edit(config).formerSiblings = siblingsAfter(config, before);
    if (!existing || specChanged) this.#stage(config, before);
    this.#model.interventions.read(config);

    if (deletionTimestamp) this.#beginDeletion(config, finalizers);
    if (!existing || specChanged) this.#replanned(config);
    if (finalizersChanged) this.#model.announce(recordedTopic(config.key));
    this.#model.events.emit('config', config);
    return config;
  }

  /** The state of this very config. That of an earlier one, which was replaced or restored from a backup, is removed. */
  #sameAs(object: Config): ConfigState | undefined {
    const { uid, deletionTimestamp } = object.metadata;
    const before = this.get(nameOfConfig(object));
    if (!before) return undefined;
    const isUndeleted = before.object.metadata.deletionTimestamp && !deletionTimestamp;
    if (before.object.metadata.uid === uid && !isUndeleted) return before;
    this.remove(before);
    return undefined;
  }

  #beginDeletion(config: ConfigState, finalizers: readonly string[]): void {
    const { uid, deletionTimestamp } = config.object.metadata;
    const deletion = `${uid} ${deletionTimestamp}`;
    if (finalizers.includes(ORPHAN_FINALIZER)) this.#orphanings.add(deletion);
    if (config.life === 'done') return;
    if (this.#orphanings.has(deletion) || leavesItsObjects(config, finalizers)) this.setLife(config, 'abandoning');
    else if (config.life === 'active') this.setLife(config, 'leaving');
  }

  /**
   * Works out which plans are in use. If their query for sources has changed, the config has no sources until the new
   * list is whole, and prunes nothing meanwhile.
   */
  #stage(config: ConfigState, replaced?: Plan): void {
    const { sources, pairs, rollouts } = this.#model;
    const before = config.sources;
    rollouts.stage(config, replaced);
    edit(config).sources = sources.setFor(config.kind, { query: queryInUse(config) });
    if (config.sources === before) return;
    pairs.dropAll(config);
    sources.dropUnused();
  }

  #replanned(config: ConfigState): void {
    this.#model.pairs.selectAll(config, 'replanned');
    this.#model.claims.reconsider(config);
    this.#changed(config);
  }

  #add(object: Config): ConfigState {
    const { kind, metadata, status } = object;
    const plan = compilePlan(object, this.#model.settings);
    const wasBlocked =
      status?.observedGeneration === metadata.generation &&
      status?.conditions?.some(({ reason }) => reason === 'PruneBlocked');
    const config: ConfigState = {
      ...{ key: nameOfConfig(object), kind, name: metadata.name, object, plan, life: 'active' },
      sources: this.#model.sources.setFor(kind, plan),
      takenOver: takenOverAt(object, this.#model.clock.now()),
      ...{ heardAt: 0, selectedAt: 0, pairs: new Map(), rendering: new Map(), failing: new Set() },
      ...{ unwanted: new Set(), backlog: { waiting: 0, undecided: 0 }, pruneBlock: wasBlocked ? { plan } : undefined },
      ...{
        kinds: new Map(),
        recordedKinds: undefined,
        mayLackKinds: false,
        failures: new Map(),
        hasWritten: false,
        seals: this.#model.seals,
        retainedNamespaces: this.#model.withholding.namespaces,
      },
    };
    this.#byKey.set(config.key, config);
    this.#byName = [...this.#byKey.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
    this.#readStatus(config);
    this.#model.claims.configAdded();
    return config;
  }

  #readStatus(config: ConfigState): void {
    const { managedKinds = [], objects } = config.object.status ?? {};
    for (const type of managedKinds) {
      // Release 0.1.0 noted such a kind, and then failed to write under it.
      if (standsForAnother(type)) continue;
      this.#model.kinds.of(type, config.key);
      if (!config.kinds.has(tableName(type, config.key))) this.useKind(config, type);
    }
    if (objects === undefined) edit(config).recordedKinds = undefined;
    else this.recorded(config, managedKinds);
  }

  #changed(config: ConfigState): void {
    this.#model.events.emit('config', config);
    this.#model.announce(configTopic(config.key));
  }
}

import { interventionsIn } from '../../api/interventions.ts';
import { CONFIG_KIND_NAMES, type ConfigKind } from '../../api/kinds.ts';
import { type ObjectMeta, sameJson } from '../../api/object.ts';
import type { ListOptions } from '../../kube/client.ts';
import { sleep } from '../../kube/clock.ts';
import { unlessNotFound } from '../../kube/errors.ts';
import { byName, configResource, isOlder, isPathSegment } from '../../kube/resource.ts';
import { isWatched } from '../../select/scope.ts';
import { homeOf, parseSourceKey, sourceKey } from '../../select/source.ts';
import type { Confirm, Contender } from '../decide/step.ts';
import type { Collection, ConfigState } from '../model/rows.ts';
import type { ObserverContext } from './context.ts';
import { LookupReading } from './lookup-reading.ts';
import { type Answer, SharedReads } from './shared-reads.ts';
import { StuckWatches } from './stuck-watches.ts';

type Check = Promise<Answer<boolean>>;
type Terms = Pick<Confirm, 'since' | 'deletesData' | 'needsSources'>;

/** How long the server's answer to a check stays good enough to prune on. */
const VALID_MS = 4000;
/** Past this many recent reads by name, one list of all sources is cheaper. */
const MAX_BY_NAME = 24;
/**
 * When a config could render the object for any source, its lookups are read again only if it has at most this many.
 */
const MAX_LOOKUPS = 20;
/** More objects than this are not listed for one prune. The server replays their recent changes instead. */
const MAX_LISTED = 100;
/**
 * This many checks within this time are a mass prune. Its checks list instead of replaying, because they can share one
 * list, whereas each replay takes a second.
 */
const MASS_PRUNE = { checks: 100, ms: 5000 };
const CATCH_UP = { ms: 1000, stepMs: 25 };
const keeps = (agrees: boolean): boolean => agrees;

/** Asks the server, before a prune, whether the model has missed anything that would speak against it. */
export class Confirmer {
  readonly #context: ObserverContext;
  readonly #lists: SharedReads<boolean>;
  readonly #replays: SharedReads<boolean>;
  readonly #singles: SharedReads<boolean>;
  readonly #lookups = new WeakMap<LookupReading, SharedReads<boolean>>();
  readonly #recentChecks: number[] = [];
  readonly #stuck: StuckWatches;

  constructor(context: ObserverContext) {
    this.#context = context;
    this.#stuck = new StuckWatches(context);
    this.#lists = this.#newReads();
    this.#replays = this.#newReads();
    this.#singles = this.#newReads();
  }

  /**
   * Compares the model with the server, by reads that begin at `since` or later. Gives the time at which they agreed,
   * or false if the model is behind, in which case nothing may be pruned yet.
   */
  async confirm({ contenders, retained = [], ...terms }: Confirm): Promise<number | false> {
    const { configs, sources } = this.#context.model;
    const plans = new Set(configs.all.map(({ plan }) => plan));
    if (this.#recentChecks.push(this.#context.client.clock.elapsed()) > MASS_PRUNE.checks) this.#recentChecks.shift();
    // When one check is slow, the others are too old by its end, and are made once more.
    for (let attempt = 0; attempt < 2; attempt++) {
      const answers = await Promise.all([
        ...CONFIG_KIND_NAMES.map((kind) => this.#checkConfigs(kind, terms)),
        ...(retained.length > 0 ? this.#check(sources.namespaces.collections[0], retained, terms) : []),
        ...contenders.flatMap((contender) => [
          ...this.#checkSources(contender, terms),
          ...this.#checkLookups(contender, terms.since),
        ]),
      ]);
      // A lookup may have heard of a change since its own check. It is waited for once, or whoever keeps editing a
      // looked-up object could keep access.
      await Promise.all(contenders.flatMap(lookupsOf).map(({ pendingLoad }) => pendingLoad));
      // A config that was added or edited meanwhile may render the object too, and its sources were not checked.
      if (configs.all.some(({ plan }) => !plans.has(plan)) || !answers.every(({ value }) => value)) return false;
      const times = answers.map(({ endedAt }) => endedAt);
      if (this.#context.client.clock.elapsed() - Math.min(...times) <= VALID_MS) return Math.max(...times);
    }
    return false;
  }

  /** Whether the model has every source of the config's kind that the server had at `since`. */
  async knowsSources(config: ConfigState, since: number): Promise<boolean> {
    const check = (collection: Collection): Check =>
      collection.objects.size > MAX_LISTED
        ? this.#checkAll(collection, { since, deletesData: false })
        : this.#lists.get(`${collection.id} caught up`, { since, restMs: 50, keeps }, (began) =>
            this.#catchesUp(collection, began),
          );
    return (await Promise.all(config.sources.collections.map(check))).every(({ value }) => value);
  }

  /** A watch is seldom more than a moment behind a list, and waiting for it costs no request. */
  async #catchesUp(collection: Collection, began: number): Promise<boolean> {
    const { client, signal } = this.#context;
    const unknown = await this.#listUnknown(collection, began);
    const isBehind = (): boolean => unknown.some((stored) => !isKnown(collection, stored, began));
    for (let waited = 0; isBehind() && waited < CATCH_UP.ms; waited += CATCH_UP.stepMs)
      await sleep(client.clock, CATCH_UP.stepMs, signal);
    return !isBehind();
  }

  #checkConfigs(kind: ConfigKind, terms: Terms): Check {
    const { model, client } = this.#context;
    const ofKind = (): ConfigState[] => model.configs.all.filter((config) => config.kind === kind);
    return this.#listOrReplay({ id: kind, size: ofKind().length, restMs: 50 }, terms, async (began, replayed) => {
      const names = replayed?.map(({ name }) => name);
      const stored = new Map<string, ObjectMeta>();
      const read = (fieldSelector?: string): Promise<unknown> =>
        client.list(configResource(kind), { metadataOnly: true, fieldSelector }, ({ metadata }) =>
          stored.set(metadata.name, metadata),
        );
      await Promise.all(names?.map((name) => read(byName(name))) ?? [read()]).catch(unlessNotFound);
      const known = ofKind().filter(({ name }) => names?.includes(name) ?? true);
      const agrees = ({ object: { metadata }, name, heardAt, life }: ConfigState): boolean => {
        const theirs = stored.get(name);
        stored.delete(name);
        if (!theirs) return life === 'done';
        const isSame =
          theirs.generation === metadata.generation &&
          theirs.deletionTimestamp === metadata.deletionTimestamp &&
          sameJson(interventionsIn(theirs.annotations), interventionsIn(metadata.annotations));
        return theirs.uid === metadata.uid && (isSame || (heardAt > began && isNewer(metadata, theirs)));
      };
      const outdated = known.find((config) => !agrees(config))?.object.metadata;
      // The list may still show a config that is being deleted and that the model has dropped. It can claim nothing.
      const missed = outdated ?? [...stored.values()].find(({ deletionTimestamp }) => !deletionTimestamp);
      if (missed) this.#stuck.missed(kind, missed.name, outdated?.resourceVersion);
      return !missed;
    });
  }

  #checkSources({ config, sources }: Contender, terms: Terms): Check[] {
    const { kind, type, collections } = config.sources;
    const [own, ...others] = collections;
    // A known source may be unselected only because the model has yet to hear of an Identity or of a Namespace's label.
    // So those are checked too.
    const unselected =
      sources === 'any' ? sources : sources.filter((key) => own.objects.has(key) && !config.pairs.has(key));
    const ofOthers = (other: Collection): Check[] => {
      if (unselected === 'any') return [this.#checkAll(other, terms)];
      if (unselected.length === 0) return [];
      const homes = unselected.flatMap((key) => homeOf(type, parseSourceKey(key)) ?? []);
      return this.#check(other, kind === 'User' ? 'any' : homes, terms);
    };
    return [...this.#check(own, sources, terms), ...others.flatMap(ofOthers)];
  }

  #check(collection: Collection, keys: Contender['sources'], terms: Terms): Check[] {
    const { since, needsSources } = terms;
    const isListCheaper = this.#singles.size >= MAX_BY_NAME || this.#lists.covers(collection.id, since);
    if (keys === 'any' || (isListCheaper && !needsSources)) return [this.#checkAll(collection, terms)];
    return keys.filter((key) => this.#couldHold(collection, key)).map((key) => this.#checkOne(collection, key, since));
  }

  /**
   * Whether the collection could have an object with this key. A key may come from a template, or from a record that
   * was written for another kind of source.
   */
  #couldHold({ resource }: Collection, key: string): boolean {
    const { namespace } = parseSourceKey(key);
    if (namespace === undefined) return !resource.namespaced;
    return resource.namespaced && isPathSegment(namespace) && isWatched(this.#context.model.settings.scope, namespace);
  }

  #checkOne(collection: Collection, key: string, since: number): Check {
    return this.#singles.get(`${collection.id} ${key}`, { since, keeps }, async (began) => {
      const { namespace, name } = parseSourceKey(key);
      let stored: ObjectMeta | undefined;
      // A list, because the operator need not be allowed to get sources.
      await this.#list(collection, { namespace, fieldSelector: byName(name) }, (metadata) => {
        stored = metadata;
      });
      const agrees = stored ? isKnown(collection, stored, began) : !collection.objects.has(key);
      if (!agrees) this.#noteMissed(collection, key);
      return agrees;
    });
  }

  #noteMissed({ id, objects }: Collection, key: string): void {
    this.#stuck.missed(id, key, objects.get(key)?.metadata.resourceVersion);
  }

  #checkAll(collection: Collection, terms: Terms): Check {
    const { id, objects } = collection;
    return this.#listOrReplay({ id, size: objects.size, restMs: 750 }, terms, async (began, replayed) => {
      const doubts = replayed ?? (await this.#listUnknown(collection, began));
      if (doubts.length > MAX_BY_NAME) {
        for (const stored of doubts.slice(0, MAX_BY_NAME)) this.#noteMissed(collection, sourceKey(stored));
        return false;
      }
      const answers = await Promise.all(doubts.map((stored) => this.#checkOne(collection, sourceKey(stored), began)));
      return answers.every(({ value }) => value);
    });
  }

  async #listUnknown(collection: Collection, began: number): Promise<ObjectMeta[]> {
    const { namespaces } = this.#context.model.settings.scope;
    const unknown: ObjectMeta[] = [];
    const note = (stored: ObjectMeta): unknown => isKnown(collection, stored, began) || unknown.push(stored);
    const within = collection.resource.namespaced && namespaces.length > 0 ? namespaces : [''];
    await Promise.all(within.map((namespace) => this.#list(collection, { namespace }, note)));
    // Compared again now that the list has ended, since the watch has meanwhile brought the changes that it was late
    // with.
    return unknown.filter((stored) => !isKnown(collection, stored, began));
  }

  /**
   * Shares one check of a whole collection. `check` gets the objects that a replay named, or must list them all. A
   * replay comes from the server's cache, which can be behind, so it will do only where a wrong prune heals by itself.
   */
  #listOrReplay(
    { id, size, restMs }: { readonly id: string; readonly size: number; readonly restMs: number },
    { since, deletesData }: Terms,
    check: (began: number, replayed?: ObjectMeta[]) => Promise<boolean>,
  ): Check {
    if (deletesData || size <= MAX_LISTED || this.#lists.covers(id, since) || this.#isMassPrune())
      return this.#lists.get(id, { since, restMs, keeps }, check);
    return this.#replays.get(id, { since, keeps }, async (began) => check(began, await this.#replay(id)));
  }

  #isMassPrune(): boolean {
    const [oldest = 0] = this.#recentChecks;
    const spanMs = this.#context.client.clock.elapsed() - oldest;
    return this.#recentChecks.length === MASS_PRUNE.checks && spanMs < MASS_PRUNE.ms;
  }

  /** The few objects that must be read by name, or undefined if all must be listed. */
  async #replay(id: string): Promise<ObjectMeta[] | undefined> {
    const { watches } = this.#context;
    const missed = await Promise.all([...(watches.get(id)?.values() ?? [])].map((watch) => watch.possiblyMissed()));
    const objects = missed.flatMap((each) => each ?? []);
    return missed.length > 0 && !missed.includes(undefined) && objects.length <= MAX_BY_NAME ? objects : undefined;
  }

  /**
   * Reads the contender's lookups again. One that has changed has its pairs rendered anew before the check ends, and
   * the prune then waits for those renderings.
   */
  #checkLookups(contender: Contender, since: number): Check[] {
    return lookupsOf(contender).map((reading) => {
      const reads = this.#lookups.get(reading) ?? this.#newReads();
      this.#lookups.set(reading, reads);
      return reads.get('', { since, restMs: 50 }, () => reading.readAgain().then(() => true));
    });
  }

  #list({ resource, query }: Collection, within: ListOptions, each: (meta: ObjectMeta) => unknown): Promise<string> {
    const options = { ...within, labelSelector: query?.labelSelector || undefined, metadataOnly: true };
    return this.#context.client.as(query?.user).list(resource, options, ({ metadata }) => each(metadata));
  }

  #newReads(): SharedReads<boolean> {
    return new SharedReads(this.#context.client.clock, this.#context.signal);
  }
}

function lookupsOf({ config, sources }: Contender): LookupReading[] {
  const readings = new Set<LookupReading>();
  const pairs = sources === 'any' ? config.pairs.values() : sources.flatMap((name) => config.pairs.get(name) ?? []);
  for (const pair of pairs) {
    for (const input of pair.inputs) if (input instanceof LookupReading) readings.add(input);
    if (sources === 'any' && readings.size > MAX_LOOKUPS) return [];
  }
  return [...readings];
}

/**
 * Whether the model has this version of the object, or a later one. A higher resourceVersion counts as later only if
 * the model heard of it after the read began, because restoring etcd sets the server's versions back.
 */
function isKnown({ objects, heardAt }: Collection, stored: ObjectMeta, began: number): boolean {
  const known = objects.get(sourceKey(stored))?.metadata;
  if (!known || known.uid !== stored.uid) return false;
  if (known.resourceVersion !== stored.resourceVersion) return heardAt > began && isNewer(known, stored);
  return sameJson(known.labels, stored.labels) && sameJson(known.annotations, stored.annotations);
}

function isNewer(a: ObjectMeta, b: ObjectMeta): boolean {
  return isOlder(b.resourceVersion ?? '', a.resourceVersion ?? '');
}

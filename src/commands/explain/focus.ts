import { groupKind } from '../../api/object.ts';
import { placeOf } from '../../controller/decide/claimants.ts';
import type { Urgency } from '../../controller/model/events.ts';
import { Model } from '../../controller/model/model.ts';
import {
  isPatchEntry,
  isPatchTable,
  type PatchEntry,
  patchParts,
  unclaimedParts,
} from '../../controller/model/patches.ts';
import { templatesInUse } from '../../controller/model/revisions.ts';
import type { Claim, ConfigState, Entry, Pair } from '../../controller/model/rows.ts';
import { type ObjectRecord, recordOf } from '../../enforce/records/record.ts';
import type { ObjectRef } from '../../kube/resource.ts';
import { sourceKey } from '../../select/source.ts';
import { Reported } from '../common/reported.ts';
import type { Feed } from './feed.ts';

/** One object can be patched for thousands of sources. */
const MAX_PARTS = 5;

/** Other objects are claimed and filed as ever, but never come up for a decision. */
export class FocusedModel extends Model {
  readonly focus = new Set<Entry>();

  override entryChanged(entry: Entry, urgency: Urgency): void {
    if (this.focus.has(entry)) super.entryChanged(entry, urgency);
  }
}

/**
 * Finds the objects that an answer about the target is made of, and reads what the decisions about them depend on.
 * Each step can bring up more, so `widen` is called until it finds nothing new.
 */
export class Focus {
  readonly #model: FocusedModel;
  readonly #feed: Feed;
  readonly #target: ObjectRef;

  constructor(model: FocusedModel, feed: Feed, target: ObjectRef) {
    this.#model = model;
    this.#feed = feed;
    this.#target = target;
  }

  /** The configs that select from the target's kind. */
  get selectors(): ConfigState[] {
    return this.#model.configs.all.filter(({ sources }) => sources.type === groupKind(this.#target.resource));
  }

  /** The target as an object that may be managed. */
  get entry(): Entry {
    const { kinds } = this.#model;
    const { resource, namespace = '', name } = this.#target;
    return kinds.entryOf(kinds.of(resource), namespace, name);
  }

  /** The target, as each config that patches objects of its kind sees it. */
  get patches(): PatchEntry[] {
    return this.#beside(this.entry).filter(isPatchEntry);
  }

  /** What the target was the source of, and the config no longer renders. */
  leftovers(config: ConfigState): Entry[] {
    const key = sourceKey(this.#target);
    return [...config.unwanted].filter((entry) => {
      if (isPatchEntry(entry)) return unclaimedParts(entry).some(({ source }) => source === key);
      const record = recordIn(entry);
      return record?.config === config.key && record.source === key;
    });
  }

  /** False when nothing new was read. Pairs must have been rendered. */
  async widen(): Promise<boolean> {
    const { focus, sources } = this.#model;
    const before = this.#feed.asked + focus.size;
    const key = sourceKey(this.#target);
    await Promise.all([...sources.all].map((set) => this.#feed.openSources(set)));
    for (const entry of this.#concerned(key).flatMap((each) => this.#beside(each))) focus.add(entry);
    const homes = [...focus].filter(({ isNamespace }) => isNamespace).map(({ name }) => name);
    if (this.#target.namespace && this.selectors.length > 0) homes.push(this.#target.namespace);
    await Promise.all([
      ...this.selectors.map((config) => this.#feed.source(config.sources, key)),
      ...homes.map((namespace) => this.#feed.contents(namespace)),
      ...this.selectors.flatMap((config) => this.#awaitingPrune(config)).map((entry) => this.#feed.object(entry)),
    ]);
    await Promise.all([...focus].map((entry) => this.#readAround(entry)));
    return this.#feed.asked + focus.size > before;
  }

  #concerned(key: string): Entry[] {
    const own = this.selectors.flatMap((config) => [...entriesOf(config.pairs.get(key)), ...this.leftovers(config)]);
    // An object is pruned only after what its source has in its place is written.
    const record = this.entry.unwanted && recordIn(this.entry);
    const withdrawn = this.patches.flatMap((entry) =>
      unclaimedParts(entry).map(({ source }) => ({ config: entry.kind.patchedBy, source })),
    );
    const successors = [...(record ? [record] : []), ...withdrawn].flatMap(({ config, source }) =>
      entriesOf(this.#model.configs.get(config)?.pairs.get(source)),
    );
    const dependencies = [this.entry, ...this.patches].flatMap(({ claims }) => claims.flatMap(dependenciesOf));
    return [this.entry, ...own, ...successors, ...dependencies];
  }

  /** The object's entry in each table of its kind, since patches and a managing template have a say in each other. */
  #beside({ kind: { type }, namespace, name }: Entry): Entry[] {
    const { kinds } = this.#model;
    return [...kinds.all].filter((kind) => kind.type === type).map((kind) => kinds.entryOf(kind, namespace, name));
  }

  /** The object, its namespace, and each source that has it or could render it. */
  async #readAround(entry: Entry): Promise<void> {
    const { configs, sources } = this.#model;
    await this.#feed.object(entry);
    const { type, patchedBy } = entry.kind;
    const namespace = type === 'Namespace' ? entry.name : entry.namespace;
    const reads = configs.all.flatMap((config) => {
      if (patchedBy && patchedBy !== config.key) return [];
      const keys = [...sourcesNaming(config, entry), ...this.#recordedSources(config, entry)];
      if (patchedBy) this.#model.activities.narrowedToSources(entry, new Set(keys));
      return keys.map((key) => this.#feed.source(config.sources, key));
    });
    await Promise.all([namespace && this.#feed.source(sources.namespaces, namespace), ...reads]);
  }

  /** Of a patch's sources, only those that the answer is about, so that the others cost nothing. */
  #recordedSources(config: ConfigState, entry: Entry): string[] {
    const record = recordIn(entry);
    if (!isPatchEntry(entry)) return record?.config === config.key ? [record.source] : [];
    return [
      ...(this.selectors.includes(config) ? [sourceKey(this.#target)] : []),
      ...(this.patches.includes(entry) ? patchParts(entry).slice(0, MAX_PARTS) : []).map(({ source }) => source),
    ];
  }

  /** Leftovers can be listed only in the source's own namespace, but the status names up to 50. */
  #awaitingPrune(config: ConfigState): Entry[] {
    const { kinds } = this.#model;
    const hasHome = config.sources.type === 'Namespace' || this.#target.namespace !== undefined;
    const staysHome = hasHome && !config.plan.spec.crossNamespace;
    const source = sourceKey(this.#target);
    return new Reported(config.object).objects
      .filter(({ state }) => /^Prune|^Retained$|^Paused$|^DeletionPending$/.test(state))
      .flatMap((object) =>
        [...config.kinds.values()]
          .filter((type) => groupKind(type) === groupKind(object))
          .map((type) => kinds.entryOf(kinds.of(type, config.key), object.namespace ?? '', object.name)),
      )
      .filter((entry) => {
        const named = sourcesNaming(config, entry);
        // Reading each object that is most likely another source's would make the cost depend on those.
        const isLikelyAnothers = staysHome && entry.namespace !== '' && !isPatchEntry(entry);
        return named.length === 0 ? !isLikelyAnothers : named.includes(source);
      });
  }
}

/** A managed object's. A patch has another kind of record. */
export function recordIn({ kind, ownership }: Pick<Entry, 'kind' | 'ownership'>): ObjectRecord | undefined {
  return ownership && !isPatchTable(kind) ? recordOf(ownership) : undefined;
}

function dependenciesOf({ pair, policy: { after } }: Claim): Entry[] {
  return pair.claims.filter(({ policy }) => after.has(policy.name ?? '')).map(({ entry }) => entry);
}

function entriesOf(pair: Pair | undefined): Entry[] {
  return pair?.claims.map(({ entry }) => entry) ?? [];
}

/** The sources that the templates' text ties to this object. One that any source could render is tied to none. */
function sourcesNaming(config: ConfigState, entry: Entry): string[] {
  return templatesInUse(config).flatMap(({ reach }) => {
    const sources = reach(placeOf(entry));
    return sources === 'any' ? [] : sources;
  });
}

import type { KubeObject } from '../../api/object.ts';
import type { RenderErrorStatus } from '../../api/status.ts';
import { withoutOwnPatch } from '../../enforce/patch/undo.ts';
import type { Wanted } from './claims.ts';
import { edit } from './edit.ts';
import type { Urgency } from './events.ts';
import { renderingsTopic, sourceTopic } from './known.ts';
import type { Model } from './model.ts';
import { planFor } from './revisions.ts';
import type { ConfigState, Input, Pair, RenderTrouble, SourceSet } from './rows.ts';
import { wholeOf } from './source-sets.ts';
import { isSynced } from './sources.ts';

/** What one pair's templates came to. */
export interface PairRendering {
  readonly wanted: readonly Wanted[];
  readonly trouble: RenderTrouble | undefined;
  readonly inputs: readonly Input[];
  readonly sourceDepth: number;
  readonly lookupDepth: number;
  /** The pair's revision, and the time, when the rendering began. */
  readonly revision: number;
  readonly began: number;
}

const NONE: readonly never[] = [];
/** Those who wait for a config's renderings look again this often while more are to come. */
const PROGRESS_MS = 250;

export function isSelected(pair: Pair): boolean {
  return pair.config.pairs.get(pair.source) === pair;
}

/** The pair's errors, without its rejections. */
export function faultsOf({ trouble }: Pair): RenderErrorStatus[] {
  return trouble?.errors.filter((error) => !trouble.rejections?.includes(error)) ?? [];
}

/** Its templates fail only for lookups that the server has failed to answer. */
export function awaitsServer({ trouble }: Pair): boolean {
  return trouble !== undefined && trouble.errors.length > 0 && trouble.transient;
}

/** A template rejects the source, and nothing else is wrong with its rendering. */
export function isOnlyRejected({ trouble }: Pair): boolean {
  return !!trouble?.rejections?.length && trouble.rejections.length === trouble.errors.length + trouble.rejected.length;
}

export function sourceOf({ config, source }: Pick<Pair, 'config' | 'source'>): KubeObject | undefined {
  const [{ objects, bodies }] = config.sources.collections;
  const head = objects.get(source);
  return head && withoutOwnPatch(wholeOf(head, bodies.get(source)), config);
}

/** The table of pairs: which config selects which source, and whether that has been rendered. */
export class Pairs {
  readonly #model: Model;
  readonly #announcedAt = new WeakMap<ConfigState, number>();

  constructor(model: Model) {
    this.#model = model;
  }

  /** With `replanned`, a pair whose plan is still the same is not rendered again. */
  selectAll(config: ConfigState, which: 'all' | 'replanned' = 'all'): void {
    const names = isSynced(config.sources) ? config.sources.collections[0].objects.keys() : [];
    for (const name of new Set([...config.pairs.keys(), ...names]))
      if (which === 'all' || config.pairs.get(name)?.plan !== planFor(config, name)) this.#select(config, name, 'bulk');
    edit(config).selectedAt = this.#model.clock.elapsed();
  }

  sourceChanged(set: SourceSet, name: string): void {
    for (const config of this.#model.configs.all) {
      if (config.sources !== set) continue;
      this.#select(config, name, 'fresh');
      if (!config.revisions) continue;
      // A revision that the source has yet to get may select it, and a lost one may no longer be its own.
      this.#model.events.emit('config', config);
      this.#model.announce(sourceTopic(config.key, name));
    }
  }

  dropAll(config: ConfigState): void {
    for (const pair of config.pairs.values()) this.#drop(pair, 'bulk');
  }

  /** Something that the pair depends on has changed. `lookupDepth` is that change's generation, if it was our own output. */
  invalidate(pair: Pair, urgency: Urgency = 'bulk', lookupDepth = 0): void {
    if (!isSelected(pair)) return;
    const { config } = pair;
    edit(pair).revision++;
    edit(pair).lookupDepth = Math.min(pair.lookupDepth ?? lookupDepth, lookupDepth);
    if (!config.rendering.has(pair)) edit(config).rendering.set(pair, this.#model.clock.elapsed());
    this.#model.events.emit('pair', pair, urgency);
    this.#model.events.emit('config', config);
  }

  commit(
    pair: Pair,
    { wanted, trouble, inputs, sourceDepth, lookupDepth, revision, began }: PairRendering,
    urgency: Urgency,
  ): void {
    const { rendering, failing } = edit(pair.config);
    Object.assign(edit(pair), { trouble, sourceDepth, inputs: inputs.length > 0 ? inputs : NONE });
    if (trouble && trouble.errors.length + trouble.rejected.length > 0) failing.add(pair);
    else failing.delete(pair);
    rendering.delete(pair);
    if (revision === pair.revision) edit(pair).lookupDepth = undefined;
    else rendering.set(pair, began);
    this.#model.claims.replace(pair, this.#model.withholding.admitted(pair, wanted), lookupDepth, urgency);
    this.#ended(pair);
  }

  #select(config: ConfigState, name: string, urgency: Urgency): void {
    const { identitiesOf, namespaceOf } = this.#model.sources;
    const source = config.sources.collections[0].objects.get(name);
    const plan = planFor(config, name);
    const selects = source && plan.selects(withoutOwnPatch(source, config), identitiesOf, namespaceOf);
    const pair = config.pairs.get(name);
    if (pair && selects) Object.assign(edit(pair), { plan, sourceCreated: source.metadata.creationTimestamp });
    if (pair && !selects) this.#drop(pair, urgency);
    else if (pair) this.invalidate(pair, urgency);
    else if (selects && config.life === 'active') this.invalidate(this.#add(config, name, source), urgency);
  }

  #add(config: ConfigState, source: string, { metadata }: KubeObject): Pair {
    const pair: Pair = {
      config,
      source,
      plan: planFor(config, source),
      claims: NONE,
      trouble: undefined,
      inputs: NONE,
      sourceCreated: metadata.creationTimestamp,
      sourceDepth: 0,
      revision: 0,
      lookupDepth: 0,
    };
    edit(config).pairs.set(source, pair);
    return pair;
  }

  #drop(pair: Pair, urgency: Urgency): void {
    const { pairs, rendering, failing } = edit(pair.config);
    pairs.delete(pair.source);
    rendering.delete(pair);
    failing.delete(pair);
    this.#model.claims.replace(pair, NONE, 0, urgency);
    this.#model.events.emit('pairDropped', pair);
    this.#ended(pair);
  }

  #ended(pair: Pair): void {
    const { config } = pair;
    const now = this.#model.clock.elapsed();
    this.#model.announce(pair);
    this.#model.events.emit('config', config);
    if (config.rendering.size > 0 && now - (this.#announcedAt.get(config) ?? 0) < PROGRESS_MS) return;
    this.#announcedAt.set(config, now);
    this.#model.announce(renderingsTopic(config.key));
  }
}

import { digest } from '../../enforce/records/digest.ts';
import type { Client } from '../../kube/client.ts';
import type { Model } from '../model/model.ts';
import type { SourceSet } from '../model/rows.ts';
import { currentSources } from '../model/sources.ts';

/** A list of the whole kind is worth its cost once this many more sources have left the watch. */
const LIST_AFTER = 100;

/** Keeps the memory of mode Once small by forgetting deleted sources. One that is only deselected is remembered. */
export class OnceSweeper {
  readonly #model: Model;
  readonly #client: Client;
  /** How many remembered sources the latest list showed to exist, although the watch does not see them. */
  readonly #deselected = new WeakMap<SourceSet, number>();

  constructor(model: Model, client: Client) {
    this.#model = model;
    this.#client = client;
  }

  /** Never rejects. After a failure it forgets nothing. */
  async sweep(): Promise<void> {
    const valid = this.#model.configs.all.filter(({ plan }) => !plan.invalid);
    for (const set of new Set(valid.map(({ sources }) => sources))) await this.#sweep(set).catch(() => {});
  }

  async #sweep(set: SourceSet): Promise<void> {
    const { once, settings } = this.#model;
    const [{ query, resource }] = set.collections;
    const watched = currentSources(set);
    // A source outside the operator's namespaces cannot be told from a deleted one.
    if (!watched.known || (resource.namespaced && settings.scope.namespaces.length > 0)) return;
    const unseen = once.sourcesOfType(set.type);
    for (const { metadata } of unseen.size > 0 ? watched.value.values() : []) unseen.delete(digest(metadata.uid ?? ''));
    const deselected = Math.min(this.#deselected.get(set) ?? 0, unseen.size);
    this.#deselected.set(set, deselected);
    if (unseen.size < deselected + LIST_AFTER) return;

    // A filtered watch reports a source that has lost its label as deleted, so only a list without the filter can tell.
    const count = unseen.size;
    await this.#client.as(query?.user).list(resource, { metadataOnly: true }, ({ metadata }) => {
      unseen.delete(digest(metadata.uid ?? ''));
    });
    this.#deselected.set(set, count - unseen.size);
    once.forgetSources(unseen);
  }
}

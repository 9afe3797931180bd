import { configId } from '../../enforce/records/digest.ts';
import type { Progress, StoredProgress } from '../model/progress.ts';
import type { ConfigState } from '../model/rows.ts';
import type { Documents, Store } from './store.ts';

/** Keeps each config's revisions and progress. They are one document, so that neither can be stored without the other. */
export class RolloutStore {
  readonly #documents: Documents<StoredProgress>;
  /** The configs that may have a document, by key. */
  readonly #keys = new Set<string>();

  constructor(store: Store) {
    this.#documents = store.documents('rollout');
  }

  get keys(): ReadonlySet<string> {
    return this.#keys;
  }

  async read(onDamaged: (name: string) => void): Promise<StoredProgress[]> {
    const stored = [...(await this.#documents.read(onDamaged)).values()];
    for (const { config } of stored) this.#keys.add(config);
    return stored;
  }

  async put({ key, object }: ConfigState, { complete, specs, rollout }: Progress): Promise<void> {
    const { uid = '', generation = 0 } = object.metadata;
    this.#keys.add(key);
    await this.#documents.put(configId(key), { v: 2, config: key, uid, generation, complete, specs, rollout });
  }

  /** False if someone has deleted it, or a write of an earlier process has arrived late. */
  isUnchanged(key: string): Promise<boolean> {
    return this.#documents.isUnchanged(configId(key));
  }

  async remove(key: string): Promise<void> {
    await this.#documents.remove(configId(key));
    this.#keys.delete(key);
  }
}

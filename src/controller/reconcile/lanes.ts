import { Lane } from '../../kube/work-queue.ts';
import type { ConfigState } from '../state/config-state.ts';

/** A lane for each config, so that a small one is not stuck behind another's rollout. */
export class ConfigLanes<K> {
  readonly #lanes = new WeakMap<ConfigState, Lane<K>>();
  readonly #unowned = new Lane<K>(false);

  of(config: ConfigState | undefined): Lane<K> {
    if (!config) return this.#unowned;
    const lane = this.#lanes.get(config) ?? new Lane<K>(false);
    this.#lanes.set(config, lane);
    return lane;
  }
}

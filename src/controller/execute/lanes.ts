import { Lane } from '../../kube/work-queue.ts';
import type { Urgency } from '../model/events.ts';
import type { ConfigState } from '../model/rows.ts';

/**
 * A lane of the work queue for each config, sort of work and urgency. Slow or plentiful work then holds up only its own
 * lane.
 */
export class Lanes<K> {
  readonly #byConfig = new WeakMap<object, Map<string, Record<Urgency, Lane<K>>>>();

  of(config: ConfigState | undefined, sort: string, urgency: Urgency): Lane<K> {
    const bySort = this.#byConfig.get(config ?? this) ?? new Map<string, Record<Urgency, Lane<K>>>();
    let lanes = bySort.get(sort);
    if (!lanes) {
      lanes = { drift: new Lane(true), fresh: new Lane(true), bulk: new Lane(false) };
      this.#byConfig.set(config ?? this, bySort.set(sort, lanes));
    }
    return lanes[urgency];
  }
}

import type { Client } from '../../kube/client.ts';
import type { Discovery } from '../../kube/discovery.ts';
import type { Watch } from '../../kube/watch.ts';
import type { WatchState } from '../model/known.ts';
import type { Model } from '../model/model.ts';

/** What everything that reads the cluster into the model needs. */
export interface ObserverContext {
  readonly model: Model;
  readonly client: Client;
  readonly discovery: Discovery;
  /** The watches of the configs, by kind, and of the sources, by collection. Each has one for each namespace. */
  readonly watches: Map<string, ReadonlyMap<string, Watch>>;
  readonly signal: AbortSignal;
}

export function stateOf({ synced, healthy, error }: Watch): WatchState {
  return { synced, healthy, error };
}

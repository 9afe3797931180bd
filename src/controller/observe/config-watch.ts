import { CONFIG_KIND_NAMES, type ConfigKind } from '../../api/kinds.ts';
import type { Config } from '../../api/spec.ts';
import { configResource } from '../../kube/resource.ts';
import { Watch, type WatchSink } from '../../kube/watch.ts';
import type { WatchState } from '../model/known.ts';
import { configKey } from '../model/rows.ts';
import { type ObserverContext, stateOf } from './context.ts';

type Tell = (change: () => void) => void;

/**
 * Keeps the model's configs up to date. No config is passed on until every kind of config has been listed or has
 * failed, so that two configs that want one object are known together.
 */
export function watchConfigs(context: ObserverContext, onState: (kind: ConfigKind, state: WatchState) => void): void {
  const { model, client, signal } = context;
  const untried = new Set(CONFIG_KIND_NAMES);
  const heldBack: (() => void)[] = [];
  const tell: Tell = (change) => (untried.size > 0 ? heldBack.push(change) : change());

  for (const kind of CONFIG_KIND_NAMES) {
    const stateChanged = (): void => {
      const state = stateOf(watch);
      onState(kind, state);
      untried.delete(kind);
      if (untried.size === 0) for (const change of heldBack.splice(0)) change();
      tell(() => model.configs.setWatch(kind, state));
    };
    const sink = { ...sinkFor(kind, context, tell), stateChanged };
    const watch: Watch = new Watch(client, { resolve: () => configResource(kind) }, sink, signal);
    context.watches.set(kind, new Map([['', watch]]));
  }
}

function sinkFor(kind: ConfigKind, { model, client }: ObserverContext, tell: Tell): Omit<WatchSink, 'stateChanged'> {
  const { configs } = model;
  let list = { began: 0, names: new Set<string>() };
  return {
    listStarted: (): void => {
      configs.listBegins(kind);
      const current = { began: 0, names: new Set<string>() };
      list = current;
      // A list that is held back must still overrule the earlier ones, which are passed on only just before it.
      tell(() => {
        current.began = client.clock.elapsed();
      });
    },
    put: (object, isListed): void => {
      const current = list;
      if (isListed) current.names.add(object.metadata.name);
      tell(() => (isListed ? configs.listed(object as Config, current.began) : configs.observe(object as Config)));
    },
    remove: ({ metadata }) =>
      tell(() => {
        const config = configs.get(configKey(kind, metadata.name));
        if (config) configs.remove(config);
      }),
    listEnded: (): void => {
      const { names } = list;
      tell(() => {
        for (const config of configs.all) if (config.kind === kind && !names.has(config.name)) configs.remove(config);
        // A slow list can be from before a restore that no watch was open to show.
        client.continuity.doubt();
      });
    },
  };
}

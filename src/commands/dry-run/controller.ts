import { InputError } from '../../api/errors.ts';
import { CONFIG_KIND_NAMES } from '../../api/kinds.ts';
import type { Config } from '../../api/spec.ts';
import { Controller, type ControllerOptions } from '../../controller/controller.ts';
import { outcomeOfError } from '../../controller/decide/errors.ts';
import type { Observer } from '../../controller/execute/observer.ts';
import type { ConfigState } from '../../controller/model/rows.ts';
import type { Client } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';
import { configResource } from '../../kube/resource.ts';

const SILENT: Observer = { acted: () => {}, renderFailed: () => {}, noticed: () => {} };
const NO_STORE: ControllerOptions['memory'] = {
  once: { forgetPruned: () => undefined },
  carried: { store: async () => {}, discard: async () => {} },
};

/**
 * A controller for a dry run. Its writes to configs happen only in the model. Its configs may differ from the server's,
 * so it does not confirm them with the server before a prune.
 */
export function pretendingController(
  configs: Iterable<Config>,
  options: Omit<ControllerOptions, 'finalizers' | 'observer' | 'concurrency' | 'memory'>,
): Controller {
  const { model, client } = options;
  model.events.on('config', (config) => {
    if (config.kinds.size !== config.recordedKinds?.size)
      queueMicrotask(() => model.configs.recorded(config, [...config.kinds.values()]));
  });
  const setFinalizers = async ({ object }: ConfigState, finalizers: readonly string[]): Promise<undefined> => {
    model.configs.observe({ ...object, metadata: { ...object.metadata, finalizers: [...finalizers] } });
  };
  const controller = new Controller({
    ...options,
    finalizers: { setFinalizers },
    confirmer: options.confirmer ?? { confirm: async (): Promise<number> => client.clock.elapsed() },
    observer: SILENT,
    concurrency: 16,
    memory: NO_STORE,
  });
  for (const config of configs) model.configs.observe(config);
  for (const kind of CONFIG_KIND_NAMES) model.configs.setWatch(kind, { synced: true, healthy: true, error: undefined });
  return controller;
}

/** Undefined when the cluster serves no kind of config. */
export async function storedConfigs(client: Client): Promise<Config[] | undefined> {
  const configs: Config[] = [];
  const served = await Promise.all(
    CONFIG_KIND_NAMES.map((kind) =>
      client
        .list(configResource(kind), {}, (config) => configs.push(config as Config))
        .catch((error) => {
          // A role from before ObjectConfigs existed must do for the preview of an upgrade.
          if (!hasCode(error, 404) && !(kind === 'ObjectConfig' && hasCode(error, 403)))
            throw new InputError(`cannot read the cluster's configs: ${outcomeOfError(error).message}`);
        }),
    ),
  );
  return served.some((version) => version !== undefined) ? configs : undefined;
}

export function unsuspended(config: Config): Config {
  return config.spec?.suspend ? { ...config, spec: { ...config.spec, suspend: false } } : config;
}

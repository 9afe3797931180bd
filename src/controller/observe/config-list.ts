import { CONFIG_KIND_NAMES } from '../../api/kinds.ts';
import type { Config } from '../../api/spec.ts';
import type { Client } from '../../kube/client.ts';
import { unlessNotFound } from '../../kube/errors.ts';
import { configResource } from '../../kube/resource.ts';

/** Passes on the configs of every kind that is installed, one kind after another. */
export async function forEachConfig(client: Client, each: (config: Config) => void): Promise<void> {
  for (const kind of CONFIG_KIND_NAMES)
    await client.list(configResource(kind), {}, (config) => each(config as Config)).catch(unlessNotFound);
}

import { sleep } from '../../kube/clock.ts';
import { isTransient } from '../decide/errors.ts';
import type { Plan } from '../model/plan.ts';
import type { ConfigState } from '../model/rows.ts';
import { isSynced } from '../model/sources.ts';
import type { Confirmer } from './confirmer.ts';
import type { ObserverContext } from './context.ts';

const RECHECK_MS = 250;
/** Sources that never stop changing must not keep a config from being Ready. */
const PATIENCE_MS = 30_000;

/**
 * Watches run apart, so a config can be heard of before a source that was applied ahead of it. A new or edited config is
 * therefore not Ready until the server has no source that the model lacks. Its writes do not wait for this.
 */
export function catchUpWithSources({ model, client, signal }: ObserverContext, confirmer: Confirmer): void {
  const { clock } = client;
  const seen = new WeakMap<ConfigState, Plan>();

  const catchUp = async (config: ConfigState): Promise<void> => {
    const { plan } = config;
    const since = clock.elapsed();
    const isStillDue = (): boolean =>
      !signal.aborted && config.plan === plan && model.configs.has(config) && clock.elapsed() - since < PATIENCE_MS;
    // A lasting failure to read the sources is reported by their watch.
    while (isStillDue() && !(await confirmer.knowsSources(config, since).catch((error) => !isTransient(error))))
      await sleep(clock, RECHECK_MS, signal);
    if (config.plan === plan) model.configs.setCatchingUp(config, false);
  };

  model.events.on('config', (config) => {
    if (seen.get(config) === config.plan) return;
    seen.set(config, config.plan);
    const { object, plan, life, sources } = config;
    const isNews = object.status?.observedGeneration !== object.metadata.generation;
    // A list that has yet to end will bring them anyway.
    const isDue = isNews && life === 'active' && !plan.invalid && !plan.suspended && isSynced(sources);
    model.configs.setCatchingUp(config, isDue);
    if (isDue) queueMicrotask(() => void catchUp(config));
  });
}

import { type Action, applyConfig, type ConfigPlan, put } from './actions.ts';

/** The field manager of the operator that this one replaces. Many other controllers have the same. */
export const UPSTREAM = 'manager';

/** A config as upstream left it, with its finalizer, and some objects that it had made. */
export function leftByUpstream(
  config: ConfigPlan,
  objects: readonly (readonly [key: string, value: string])[],
): Action[] {
  const finalizers = [`${config.key.split('/')[0]?.toLowerCase()}-controller`];
  const finalize: Action = {
    label: `as upstream, put its finalizer on ${config.key}`,
    run: (cluster) => cluster.edit(config.key, ({ metadata }) => Object.assign(metadata, { finalizers }), UPSTREAM),
  };
  return [applyConfig(config), finalize, ...objects.map(([key, value]) => put(key, value, UPSTREAM))];
}

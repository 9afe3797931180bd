import { CONFIG_KINDS, LEGACY_FINALIZER } from '../../api/kinds.ts';
import { UPSTREAM_FIELD_MANAGER } from '../../api/markers.ts';
import type { Config } from '../../api/spec.ts';
import { Owners } from '../../enforce/compare/owners.ts';

/** When the config was taken over from upstream, in seconds since 1970. Undefined if upstream never ran it. */
export function takenOverAt(config: Config, now: number): number | undefined {
  if (!cameFromUpstream(config)) return undefined;
  const { takenOverAt: stored, conditions = [] } = config.status ?? {};
  // Format 1 did not store the time, but a condition that only we write cannot be older.
  const ours = conditions.filter(({ type }) => ['Ready', 'Reconciling', 'Stalled'].includes(type));
  const times = stored ? [stored] : ours.map(({ lastTransitionTime }) => lastTransitionTime);
  return Math.floor(Math.min(now, ...times.map(Date.parse)) / 1000);
}

/**
 * Whether upstream ran this config before. Objects that upstream made may then be deleted, so the evidence must be
 * something that we cannot have left ourselves. The finalizer alone is not: it is ours too, and exports copy it.
 */
function cameFromUpstream({ kind, metadata, status = {} }: Config): boolean {
  const types = (status.conditions ?? []).map(({ type }) => type);
  const hasOurStatus = types.includes('Ready') || Boolean(status.observedGeneration);
  if (status.takenOver || hasOurStatus) return status.takenOver ?? false;

  const managers = (metadata.managedFields ?? []).map(({ manager = '', fieldsV1 = {} }) => ({
    manager,
    fields: fieldsV1,
  }));
  const finalizers = Owners.of(managers, '').at('metadata').at('finalizers');
  const addedByUpstream = (name: string): boolean =>
    finalizers.at({ item: name }).others.includes(UPSTREAM_FIELD_MANAGER);
  const hasUpstreamStatus = types.includes('ReconcileSuccess') || types.includes('ReconcileError');
  return hasUpstreamStatus || [CONFIG_KINDS[kind].finalizer, LEGACY_FINALIZER].some(addedByUpstream);
}

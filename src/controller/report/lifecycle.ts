import type { Engine } from '../engine.ts';
import { awaitsHandover } from '../reconcile/handover.ts';
import type { ConfigState } from '../state/config-state.ts';

/** Notes every kind that the config is about to write. One that cannot be listed is never written. */
export function recordClaimedKinds(config: ConfigState): void {
  if (config.suspended) return;
  for (const pair of config.pairs.values()) {
    for (const { entry, policy, resource } of pair.claims) {
      if (config.kinds.has(entry.kind.name) || policy.mode === 'Audit') continue;
      if (entry.kind.watchFor(entry.namespace).synced) config.useKind(entry.kind.name, resource);
    }
  }
}

/** Forgets kinds that hold nothing of a settled config. One that a template still names stays, ready for the next source. */
export function dropUnusedKinds({ ledger }: Engine, config: ConfigState): void {
  const unnamed = [...config.kinds].filter(
    ([, { kind }]) => !config.plan.templates.some(({ policy }) => policy.text.includes(kind)),
  );
  if (unnamed.length > 0 && config.writesInFlight === 0) {
    const used = new Set([...config.unwanted].map(({ kind }) => kind.name));
    for (const pair of config.pairs.values()) for (const { entry } of pair.claims) used.add(entry.kind.name);
    for (const [name] of unnamed) if (!used.has(name) && ledger.kinds.get(name)?.complete) config.kinds.delete(name);
  }
  ledger.dropUnusedKinds();
}

/** A deleted config has nothing left to do. What a finalizer holds, or what is kept on purpose, does not hold it up. */
export function isFullyPruned({ ledger }: Engine, config: ConfigState): boolean {
  const isFinal = (state: string | undefined): boolean =>
    state === 'deleting' || state === 'kept' || state === 'skipped';
  return (
    config.writesInFlight === 0 &&
    [...config.kinds.keys()].every((name) => ledger.kinds.get(name)?.complete) &&
    [...config.unwanted].every(({ unwanted }) => isFinal(unwanted?.outcome.state)) &&
    ![...ledger.entries()].some((entry) => awaitsHandover(entry, config))
  );
}

import type { Client } from '../../kube/client.ts';
import type { Scope } from '../../select/scope.ts';
import type { ChangeFeeds } from '../inputs/change-feeds.ts';
import type { CrdGuard } from '../inputs/crd-guard.ts';
import type { Sources } from '../inputs/sources.ts';
import type { ConfigState } from '../state/config-state.ts';
import type { Entry } from '../state/entry.ts';
import type { Ledger } from '../state/ledger.ts';
import type { Observer } from './observer.ts';
import type { Writer } from './writer.ts';

/** What working on one object can see and use. */
export interface Context {
  readonly client: Client;
  readonly writer: Writer;
  readonly ledger: Ledger;
  readonly sources: Sources;
  readonly feeds: ChangeFeeds;
  readonly guard: CrdGuard;
  readonly scope: Scope;
  readonly observer: Observer;
  readonly configs: ReadonlyMap<string, ConfigState>;
  /** Those of `configs` whose objects are being pruned. */
  readonly deleting: ReadonlySet<ConfigState>;
  /** Whether `configs` is up to date for this kind of config, or for all kinds. */
  configsKnown(kind?: string): boolean;
  /** Claims are still being made, so one that is missing now may only be late. */
  claimsPending(): boolean;
  /** Queues an object whose change its kind's watch did not show. */
  changedElsewhere(entry: Entry): void;
}

/** When to look at an object next, besides when it or its claims change. */
export type Next =
  | 'done'
  | 'again'
  /** When other work has finished, or a watch has recovered. */
  | 'later'
  | { readonly afterMs: number }
  | { readonly whenNamespaceChanges: string };

/** Whether a config that has no claim on an object might have one, were it not for a failure or unfinished work. */
export function mayStillClaim(context: Context, configKey: string, source?: string): boolean {
  const config = context.configs.get(configKey);
  if (!config) return !context.configsKnown(configKey.split('/')[0]);
  if (config.phase !== 'active') return config.phase === 'leaving';
  const { sourceKind, plan, pairs, rendering, failing } = config;
  if (plan.invalid || !context.sources.isSynced(sourceKind) || context.sources.failedWatch(sourceKind)) return true;
  if (source === undefined) return rendering.size + failing.size > 0;
  const pair = pairs.get(source);
  return pair !== undefined && (rendering.has(pair) || failing.has(pair));
}

import { commonSelectorOf } from '../../select/selector-text.ts';
import type { CompiledTemplate, Plan } from './plan.ts';
import { recordedParts } from './recorded.ts';
import type { ConfigState, Entry, SourceQuery } from './rows.ts';

// While an edit rolls out in waves, `config.plan` is only the newest spec. These say which one holds for a source.

/** One version of the part of a spec that goes by waves. */
export interface Revision {
  readonly id: string;
  /** With the settings that take effect at once taken from the newest spec. */
  readonly plan: Plan;
  /** Its spec is not in the store. Its plan then selects nothing, and its templates are a guess. */
  readonly isLost: boolean;
}

/** The revisions of a config whose sources may be on several. */
export interface Revisions {
  /** The oldest first. */
  readonly inUse: readonly Revision[];
  /** The one of them whose plan is the config's own. */
  readonly target: string;
  /** Those of all the revisions. */
  readonly templates: readonly CompiledTemplate[];
  /** Whether or not the source exists or is selected. */
  of(source: string): Revision;
}

/** The plan that selects, renders and prunes for this source. */
export function planFor(config: ConfigState, source: string): Plan {
  return config.revisions?.of(source).plan ?? config.plan;
}

/** Every template that the config renders for some source, or is about to. */
export function templatesInUse({ revisions, plan }: ConfigState): readonly CompiledTemplate[] {
  return (revisions ?? plan).templates;
}

/** For an ObjectConfig: a query that finds the sources of every revision. */
export function queryInUse({ revisions, plan: { query } }: ConfigState): SourceQuery | undefined {
  if (!revisions || !query) return query;
  const queries = revisions.inUse.flatMap(({ plan }) => plan.query ?? []);
  return {
    ...query,
    labelSelector: commonSelectorOf(queries.map(({ labelSelector }) => labelSelector)),
    selectsNamespaces: queries.some(({ selectsNamespaces }) => selectsNamespaces),
  };
}

/** The lost revision that this source is on. Without a source, any that some source may be on. */
export function lostRevision({ revisions, sources }: ConfigState, source?: string): Revision | undefined {
  if (source === undefined) return revisions?.inUse.find(({ isLost }) => isLost);
  const revision = revisions?.of(source);
  if (!revision?.isLost) return undefined;
  // No revision renders anything for a deleted source. A query may merely have stopped finding it.
  const [{ objects, query }] = sources.collections;
  return query?.labelSelector || objects.has(source) ? revision : undefined;
}

/** Who the config acts as for this object: the account of the oldest revision that renders it, or that did. */
export function userFor(config: ConfigState, entry: Entry): string | undefined {
  if (!config.revisions) return config.plan.user;
  const oldest = config.revisions.inUse.find(({ plan }) => entry.claims.some(({ pair }) => pair.plan === plan));
  const source = oldest ? undefined : recordedParts(entry)[0]?.source;
  return (oldest?.plan ?? (source === undefined ? config.plan : planFor(config, source))).user;
}

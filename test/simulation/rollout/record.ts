import type { Cluster } from '../world/cluster.ts';
import { valueIn } from '../world/objects.ts';
import {
  type Document,
  documentOf,
  type Edit,
  editIn,
  noteOf,
  PROMOTION,
  type RolloutPlan,
  revisionOf,
  type WavePlan,
} from './world.ts';

export type Labels = Readonly<Record<string, string>>;

/** What the judge saw, from one change to the next. */
export interface Sight {
  readonly at: number;
  readonly groups: ReadonlyMap<string, Labels>;
  /** The value of each source's note. */
  readonly notes: ReadonlyMap<string, string | undefined>;
  readonly edit: Edit | undefined;
  readonly waves: readonly WavePlan[];
  readonly promotion: { readonly rollout?: string; readonly wave?: string; readonly failures?: number };
  readonly document: Document | undefined;
}

export function sightOf(cluster: Cluster, { key }: RolloutPlan, sources: readonly string[], at: number): Sight {
  const config = cluster.get(key);
  const notes = sources.map((source) => [source, cluster.get(noteOf(source))] as const);
  return {
    at,
    groups: new Map(cluster.all('Group').map(({ metadata }) => [metadata.name, metadata.labels ?? {}])),
    notes: new Map(notes.map(([source, note]) => [source, note && valueIn(note)])),
    edit: editIn(config?.spec),
    waves: (config?.spec as { rollout?: { waves: WavePlan[] } } | undefined)?.rollout?.waves ?? [],
    promotion: JSON.parse(config?.metadata.annotations?.[PROMOTION] ?? '{}'),
    document: documentOf(cluster),
  };
}

/** The sights that lasted until `time` or later. */
export function since(sights: readonly Sight[], time: number): Sight[] {
  return sights.slice(
    Math.max(
      0,
      sights.findLastIndex(({ at }) => at < time),
    ),
  );
}

export function mayTake({ labelSelector }: WavePlan, labels: Labels | undefined): boolean {
  return labels !== undefined && Object.keys(labelSelector?.matchLabels ?? {}).every((key) => labels[key]);
}

/** The edits that the source may be on under this document. Undefined stands for a lost one. */
export function editsOf(document: Document, source: string): (Edit | undefined)[] {
  const { complete, rollout, specs } = document;
  const noted = revisionOf(document, source);
  // A new source's revision follows from its labels until the rollout has taken note of it.
  const isAnyOpen = rollout !== undefined && (rollout.waves.length > 0 || rollout.revisions.some((id) => !specs[id]));
  const possible = [complete, ...Object.values(rollout?.earlier ?? {}), ...(isAnyOpen ? [rollout.target] : [])];
  return (noted ? [noted] : possible).map((revision) => editIn(specs[revision]));
}

export function failsFor({ fails }: Edit, labels: Labels | undefined): boolean {
  return fails === 'always' || (fails !== undefined && labels?.broken !== undefined);
}

/** Whether the source has failed under this edit, or will. */
export function isSick(edit: Edit, labels: Labels | undefined): boolean {
  return labels?.[edit.selects] !== undefined && (edit.unhealthy === true || failsFor(edit, labels));
}

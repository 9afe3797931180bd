import { gunzipSync } from 'node:zlib';
import type { Action } from '../world/actions.ts';
import type { Cluster } from '../world/cluster.ts';
import { apiVersionOf } from '../world/installation.ts';
import { keyOfObject, OPERATOR_NAMESPACE, type Stored } from '../world/objects.ts';
import { type Shape, textOf } from '../world/shapes.ts';

// One config that rolls out over Groups. Each of its objects says which edit it is from.

export const PROMOTION = 'nco.redhatcop.redhat.io/promote';
export const SHARED = 'ConfigMap/platform/shared';
export const noteOf = (source: string): string => `ConfigMap/platform/of-${source}`;
export const accessOf = (source: string): string => `RoleBinding/platform/access-${source}`;
export const patchedOf = (source: string): string => `ConfigMap/platform/theirs-${source}`;

/** What one edit of the config asks for. Every edit gives each source a note. */
export interface Edit {
  /** Rises with each edit, except for a revert. */
  readonly number: number;
  /** It selects the Groups with this label. */
  readonly selects: string;
  readonly access?: boolean;
  readonly shared?: boolean;
  readonly patch?: boolean;
  readonly protect?: boolean;
  /** Its note fails to render for a Group with the label `broken`, or for all. */
  readonly fails?: Shape['fails'];
  /** Its note is never healthy. */
  readonly unhealthy?: boolean;
}

export interface WavePlan {
  readonly name: string;
  readonly labelSelector?: { readonly matchLabels: Readonly<Record<string, string>> };
  readonly maxSources?: number;
  readonly soakSeconds?: number;
  readonly manual?: boolean;
}

export interface RolloutPlan {
  readonly key: 'GroupConfig/waves' | 'ObjectConfig/waves';
  readonly waves: readonly WavePlan[];
  readonly maxFailures: number;
}

/** The stored format, spelt out again from the manual. */
export interface Document {
  readonly complete: string;
  readonly specs: Readonly<Record<string, Spec>>;
  readonly rollout?: {
    readonly id: string;
    readonly target: string;
    readonly revisions: readonly string[];
    readonly waves: readonly { name: string; sources: readonly string[]; joined: readonly [string, number][] }[];
    readonly waiting: Readonly<Record<string, readonly string[]>>;
    readonly earlier: Readonly<Record<string, string>>;
    readonly promoted: Readonly<Record<string, number>>;
  };
}

type Spec = { readonly definitions?: string };

/** The edit travels with its spec as a comment, so that the judge can read it from the config and from the store. */
export function editIn(spec: object | undefined): Edit | undefined {
  const text = (spec as Spec | undefined)?.definitions;
  return text === undefined ? undefined : JSON.parse(text.slice('{{/*'.length, -'*/}}'.length));
}

function specOf({ key, waves, maxFailures }: RolloutPlan, edit: Edit): object {
  const value = `v${edit.number}`;
  const template = (shape: Omit<Shape, 'namespace'>, fields = {}): object => ({
    objectTemplate: textOf({ namespace: 'platform', value, ...shape }),
    ...fields,
  });
  const note = { protect: edit.protect, readyWhen: edit.unhealthy ? '{{ eq 1 2 }}' : undefined };
  return JSON.parse(
    JSON.stringify({
      ...(key.startsWith('Object') && { source: { apiVersion: apiVersionOf('Group'), kind: 'Group' } }),
      labelSelector: { matchExpressions: [{ key: edit.selects, operator: 'Exists' }] },
      definitions: `{{/*${JSON.stringify(edit)}*/}}`,
      rollout: { waves, maxFailures, progressDeadlineSeconds: 10 },
      templates: [
        template({ kind: 'ConfigMap', name: 'of-*', fails: edit.fails }, note),
        edit.access && template({ kind: 'RoleBinding', name: 'access-*', value: 'view' }),
        edit.shared && template({ kind: 'ConfigMap', name: 'shared' }),
        edit.patch && template({ kind: 'ConfigMap', name: 'theirs-*', slot: 'note' }, { mode: 'Patch' }),
      ].filter(Boolean),
    }),
  );
}

export function applyEdit(plan: RolloutPlan, edit: Edit): Action {
  const [kind = '', name = ''] = plan.key.split('/');
  return {
    label: `apply ${plan.key} ${JSON.stringify({ ...edit, waves: plan.waves }).replaceAll('"', '')}`,
    run: (cluster): void => {
      const spec = specOf(plan, edit);
      if (cluster.get(plan.key)) cluster.edit(plan.key, (config) => Object.assign(config, { spec }));
      else cluster.create({ apiVersion: apiVersionOf(kind), kind, metadata: { name }, spec } as Stored);
    },
  };
}

export function revert(plan: RolloutPlan): Action {
  return {
    label: `revert ${plan.key} to its complete revision`,
    run: (cluster): void => {
      const document = documentOf(cluster);
      const edit = editIn(document?.specs[document.complete]);
      if (edit) applyEdit(plan, edit).run(cluster);
    },
  };
}

/** As `nco rollout promote --yes` does. */
export function promote({ key }: RolloutPlan): Action {
  return {
    label: `promote ${key}`,
    run: (cluster) =>
      cluster.edit(key, ({ metadata, status }) => {
        const { id, phase = '', wave, waves } = status?.rollout ?? {};
        const failures = waves?.find(({ name }) => name === wave)?.failed;
        if (!['Halted', 'AwaitingPromotion'].includes(phase)) return;
        const promotion = JSON.stringify({ v: 1, rollout: id, wave, failures });
        metadata.annotations = { ...metadata.annotations, [PROMOTION]: promotion };
      }),
  };
}

export const LOSE_REVISIONS: Action = {
  label: 'delete the stored revisions',
  run: (cluster): void => {
    for (const secret of cluster.within(OPERATOR_NAMESPACE).filter(holdsDocument)) cluster.delete(keyOfObject(secret));
  },
};

export function holdsDocument({ metadata }: Stored): boolean {
  return metadata.namespace === OPERATOR_NAMESPACE && metadata.name.startsWith('nco-rollout-');
}

export function documentOf(cluster: Cluster): Document | undefined {
  const packed = cluster.within(OPERATOR_NAMESPACE).find(holdsDocument)?.data?.['object.json.gz'];
  return packed === undefined ? undefined : JSON.parse(gunzipSync(Buffer.from(packed, 'base64')).toString());
}

export function membersOf({ sources, joined }: NonNullable<Document['rollout']>['waves'][number]): string[] {
  return [...sources, ...joined.map(([source]) => source)];
}

/** The revision that the document gives the source. Undefined during a rollout that has not taken note of it. */
export function revisionOf({ complete, rollout }: Document, source: string): string | undefined {
  if (!rollout) return complete;
  if (rollout.waves.flatMap(membersOf).includes(source)) return rollout.target;
  return Object.keys(rollout.waiting).find((revision) => rollout.waiting[revision]?.includes(source));
}

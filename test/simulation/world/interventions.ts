import type { Action } from './actions.ts';
import { digest, identityOf, keyOfObject, marksOf, type Stored } from './objects.ts';
import { partsOf } from './patches.ts';

// Pauses and approvals, as `nco pause` and `nco approve` store them on a config.

export const PAUSE = 'nco.redhatcop.redhat.io/pause';
export const APPROVAL = 'nco.redhatcop.redhat.io/approve';

export interface Interventions {
  /** The identities that are paused. */
  readonly paused: readonly string[];
  /** Those that have ended too. */
  readonly allPauses: readonly { target: string; until: number }[];
  readonly approved: readonly string[];
}

export function pausesOn({ metadata }: Stored): { target: string; until: number }[] {
  return Object.entries(metadata.annotations ?? {}).flatMap(([key, text]) => {
    const { target, until } = key.startsWith(PAUSE) ? JSON.parse(text) : { target: undefined, until: '' };
    return target ? { target, until: Date.parse(until) || Number.POSITIVE_INFINITY } : [];
  });
}

export function interventionsOn(config: Stored, wallTime: number): Interventions {
  const { v, objects = '' } = JSON.parse(config.metadata.annotations?.[APPROVAL] ?? '{}');
  return {
    paused: pausesOn(config).flatMap(({ target, until }) => (until > wallTime ? target : [])),
    allPauses: pausesOn(config),
    approved: (v === 1 && objects.match(/.{8}/g)) || [],
  };
}

export function tokenOf({ metadata }: Stored, unwantedSince: string | undefined, patchedFor?: string): string {
  return digest([metadata.uid, unwantedSince, patchedFor].filter(Boolean).join(' '));
}

function annotate({ metadata }: Stored, key: string, value: object): void {
  metadata.annotations = { ...metadata.annotations, [key]: JSON.stringify(value) };
}

/** The target is an object or a source. With no duration, the annotation is malformed. */
export function pause(config: string, key: string, seconds?: number): Action {
  return {
    label: `pause ${key} in ${config} for ${seconds} s`,
    run: (cluster): void => {
      const time = (after: number): string => new Date(cluster.wallTime + after * 1000).toISOString();
      const target = identityOf(key);
      const fields = { v: 1, target, from: time(0), until: seconds ? time(seconds) : 'later' };
      cluster.edit(config, (object) => annotate(object, `${PAUSE}-${digest(target).replace(/[-_]/g, '')}`, fields));
    },
  };
}

export function resume(config: string): Action {
  return {
    label: `resume all in ${config}`,
    run: (cluster) =>
      cluster.edit(config, ({ metadata: { annotations = {} } }) => {
        for (const key of Object.keys(annotations)) if (key.startsWith(PAUSE)) delete annotations[key];
      }),
  };
}

/** Approves what waits to be pruned now, or the first few of it. With another version, the annotation is malformed. */
export function approve(config: string, atMost = 99, v = 1): Action {
  const tokensOf = (object: Stored): string[] =>
    [marksOf(object), ...partsOf(object)].flatMap((marks) =>
      marks?.config === config && marks.unwantedSince
        ? tokenOf(object, marks.unwantedSince, 'slots' in marks ? marks.source : undefined)
        : [],
    );
  return {
    label: `approve up to ${atMost} prunes of ${config}, in format ${v}`,
    run: (cluster): void => {
      const inOrder = cluster.everything().sort((a, b) => (keyOfObject(a) < keyOfObject(b) ? -1 : 1));
      const objects = inOrder.flatMap(tokensOf).slice(0, atMost).join('');
      cluster.edit(config, (object) => annotate(object, APPROVAL, { v, objects }));
    },
  };
}

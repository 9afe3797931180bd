import { MARKER_PREFIX } from './markers.ts';
import { isObject, type StringMap } from './object.ts';

// What a person puts on a config to let its rollout go on. A stored format: see docs/reference/markers.md.

export const PROMOTION_ANNOTATION = `${MARKER_PREFIX}promote`;
/** The wave of the sources that no other takes. No wave of a spec can have this name. */
export const LAST_WAVE = '(rest)';

/** Lets a manual wave start, and lets this many of a wave's sources fail. */
export interface Promotion {
  /** The `id` in `status.rollout`, so that a promotion that is left on the config means nothing to a later rollout. */
  readonly rollout: string;
  readonly wave: string;
  readonly failures: number;
}

export function encodePromotion(promotion: Promotion): string {
  return JSON.stringify({ v: 1, ...promotion });
}

export function readPromotion(annotations: StringMap | undefined): Promotion | 'malformed' | undefined {
  const text = annotations?.[PROMOTION_ANNOTATION];
  if (text === undefined) return undefined;
  try {
    const fields: unknown = JSON.parse(text);
    if (!isObject(fields)) return 'malformed';
    const { v, rollout, wave, failures, ...unknown } = fields;
    const isCount = typeof failures === 'number' && Number.isInteger(failures) && failures >= 0;
    const isKnown = v === 1 && Object.keys(unknown).length === 0;
    return isKnown && isCount && typeof rollout === 'string' && typeof wave === 'string'
      ? { rollout, wave, failures }
      : 'malformed';
  } catch {
    return 'malformed';
  }
}

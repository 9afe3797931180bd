import { isObject, type Json, own, sameJson } from '../../api/object.ts';
import { contentOf, type Snapshot } from '../snapshot.ts';
import { formatPath, type Path } from './paths.ts';
import type { Rules } from './rules.ts';

export interface Rendering {
  readonly desired: Snapshot;
  readonly policy: { readonly rules: Rules };
}

/** The first path, outside what both exclude, at which two renderings of one object differ. */
export function disagreement(a: Rendering, b: Rendering): string | undefined {
  const ignoresMetadata = ({ policy }: Rendering): boolean => policy.rules.at('metadata').ignored;
  const sameMetadata = a.desired.metadata === b.desired.metadata || (ignoresMetadata(a) && ignoresMetadata(b));
  if (a.desired.body === b.desired.body && sameMetadata) return undefined;
  const [first, second] = [contentOf(a.desired), contentOf(b.desired)];
  // A label or annotation that only one of them renders is written for that one.
  for (const field of ['labels', 'annotations'] as const) {
    const all = { ...first.metadata[field], ...second.metadata[field] };
    for (const { metadata } of [first, second]) metadata[field] = { ...all, ...metadata[field] };
  }
  const path = firstDifference(first, second, a.policy.rules, b.policy.rules);
  return path && formatPath(path);
}

function firstDifference(a: Json | undefined, b: Json | undefined, rulesA: Rules, rulesB: Rules): Path | undefined {
  if ((rulesA.ignored && rulesB.ignored) || sameJson(a, b)) return undefined;
  const steps = stepsInto(a ?? b, b ?? a);
  if (!steps?.length) return [];
  for (const step of steps) {
    const below = (value: Json | undefined): Json | undefined =>
      own((value ?? {}) as Record<string, Json>, String(step));
    const rest = firstDifference(below(a), below(b), rulesA.at(step), rulesB.at(step));
    if (rest) return [step, ...rest];
  }
  return undefined;
}

function stepsInto(a: Json | undefined, b: Json | undefined): Path | undefined {
  if (isObject(a) && isObject(b)) return [...new Set([...Object.keys(a), ...Object.keys(b)])];
  return Array.isArray(a) && Array.isArray(b) ? [...(a.length > b.length ? a : b).keys()] : undefined;
}

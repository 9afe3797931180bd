import { groupKind, type KubeObject } from '../api/object.ts';
import type { Path } from './compare/paths.ts';
import { neverUpdates, type Policy } from './policy.ts';

/** Whether the template's value at this path is only ever written when the object is created. */
export function isWrittenOnce(policy: Policy, object: KubeObject, path: Readonly<Path>): boolean {
  if (neverUpdates(policy)) return true;
  const [first, second] = path;
  const stored = first === 'stringData' && groupKind(object) === 'Secret' ? ['data', ...path.slice(1)] : path;
  const { ignored, decidedAt } = stored.reduce((place, step) => place.at(step), policy.rules);
  // Labels and annotations follow their template unless they are excluded by name.
  const follows = first === 'metadata' && (second === 'labels' || second === 'annotations') && decidedAt <= 1;
  return ignored && !follows;
}

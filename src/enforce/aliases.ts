import type { Difference } from './compare.ts';
import { Owners } from './owners.ts';
import { isOurManager } from './record.ts';
import type { Live } from './snapshot.ts';

/**
 * The server copies a pod template's `serviceAccountName` to the older `serviceAccount`, and from there back again.
 * So the copy must go with it, or the pods would keep an account that the template has dropped.
 */
export function withAliases(live: Live, found: readonly Difference[]): Difference[] {
  return found.flatMap((difference) => {
    const { kind, path } = difference;
    if (kind !== 'remove' || path.slice(-3).join('.') !== 'template.spec.serviceAccountName') return [difference];
    const fieldPath = difference.fieldPath.with(-1, 'f:serviceAccount');
    const { others } = fieldPath.reduce((owners, step) => owners.at(step), Owners.of(live.managers, ''));
    const isDealtWith = others.some(isOurManager) || found.some((other) => other.fieldPath.join() === fieldPath.join());
    if (isDealtWith) return [difference];
    return [difference, { ...difference, path: path.with(-1, 'serviceAccount'), fieldPath, ours: false, others }];
  });
}

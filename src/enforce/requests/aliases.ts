import type { Difference } from '../compare/compare.ts';
import { Owners } from '../compare/owners.ts';
import { placeId } from '../compare/places.ts';
import { isOurManager } from '../records/record.ts';
import type { Live } from '../snapshot.ts';

/**
 * The server copies a pod template's `serviceAccountName` to the older `serviceAccount`, and from there back again.
 * So the copy must go with it, or the pods would keep an account that the template has dropped.
 */
export function withAliases(live: Live, found: readonly Difference[]): Difference[] {
  const root = Owners.of(live.managers, '');
  // A POST owns the copy too, so only an apply shows that a template declares it.
  const applied = (): Owners =>
    Owners.of(
      live.managers.filter(({ operation }) => operation === 'Apply'),
      '',
    );
  let places: ReadonlySet<string> | undefined;
  return found.flatMap((difference) => {
    const { kind, path } = difference;
    const isAccount = path.at(-1) === 'serviceAccountName' && path.at(-2) === 'spec' && path.at(-3) === 'template';
    if (kind !== 'remove' || !isAccount) return [difference];
    const place = difference.place.with(-1, 'serviceAccount');
    const { others } = place.reduce((owners, step) => owners.at(step), root);
    places ??= new Set(found.map((other) => placeId(other.place)));
    const isDeclared = place.reduce((owners, step) => owners.at(step), applied()).others.some(isOurManager);
    if (isDeclared || places.has(placeId(place))) return [difference];
    return [difference, { ...difference, path: path.with(-1, 'serviceAccount'), place, ours: false, others }];
  });
}

import { type JsonObject, sameJson } from '../../api/object.ts';
import type { PatchOperation } from '../../kube/client.ts';
import type { Difference } from '../compare/compare.ts';
import { addPlace, removePlaces, union } from '../compare/field-sets.ts';
import { indexOfApplier, indexOfPoster, type Manager } from '../compare/owners.ts';
import type { Live } from '../snapshot.ts';
import { isOnlyPosted, type Target } from '../target.ts';
import { withAliases } from './aliases.ts';
import { unchangedSince } from './requests.ts';

// The requests that change only who owns a managed object's fields.

/**
 * An apply removes only what we alone own. This makes us the sole owner of what must go, so that the apply then
 * changes everything in one step; removing items first could leave the object invalid, or open, in between.
 */
export function takeover(
  apiVersion: string,
  target: Target,
  live: Live,
  found: readonly Difference[],
): PatchOperation[] {
  const foreign = foreignRemovals(target, live, found);
  if (foreign.length === 0) return [];
  const sets = live.managers.map(({ fields }) => structuredClone(fields));
  const ourIndex = indexOfApplier(live.managers, target.manager);
  // Our first Apply entry decides what is ours from now on, even if the apply fails. So it starts with all that we posted.
  const posted = isOnlyPosted(target, live) ? sets[indexOfPoster(live.managers, target.manager)] : undefined;
  const ourSet = sets[ourIndex] ?? structuredClone(posted) ?? {};
  const places = foreign.map(({ place }) => place);
  removePlaces(sets, places);
  for (const place of places) addPlace(ourSet, place);
  const operations = sets.flatMap((value, i): PatchOperation[] =>
    sameJson(value, live.managers[i]?.fields)
      ? []
      : [{ op: 'add', path: `/metadata/managedFields/${i}/fieldsV1`, value }],
  );
  if (ourIndex < 0) {
    const entry = { manager: target.manager, operation: 'Apply', apiVersion, fieldsType: 'FieldsV1', fieldsV1: ourSet };
    const first = sets.length === 0;
    operations.push({ op: 'add', path: `/metadata/managedFields${first ? '' : '/-'}`, value: first ? [entry] : entry });
  }
  return [unchangedSince(live), ...operations];
}

/**
 * Files every manager's fields under the version in which the object was read. The server converts an object to each
 * manager's version, and fails if a CRD without a conversion webhook has a field in this one that the other lacks.
 */
export function moveManagers(live: Live): PatchOperation[] {
  if (live.managers.every(({ apiVersion }) => apiVersion === live.apiVersion)) return [];
  // An updater has an entry for each version. Of those that now fall together, the server would keep only the last.
  const nameOf = ({ manager, operation, subresource }: Manager): string =>
    JSON.stringify([manager, operation, subresource]);
  const sets = new Map<string, JsonObject>();
  for (const entry of live.managers) sets.set(nameOf(entry), union(sets.get(nameOf(entry)), entry.fields));
  const moves = live.managers.flatMap((entry, i): PatchOperation[] => {
    const [path, fields] = [`/metadata/managedFields/${i}`, sets.get(nameOf(entry)) ?? entry.fields];
    const move: PatchOperation = { op: 'add', path: `${path}/apiVersion`, value: live.apiVersion };
    return fields === entry.fields ? [move] : [move, { op: 'add', path: `${path}/fieldsV1`, value: fields }];
  });
  return [unchangedSince(live), ...moves];
}

export function needsTakeover(target: Target, live: Live, found: readonly Difference[]): boolean {
  return foreignRemovals(target, live, found).length > 0;
}

function foreignRemovals(target: Target, live: Live, found: readonly Difference[]): Difference[] {
  return withAliases(live, found).filter(
    ({ kind, ours, others }) => kind === 'remove' && (!ours || others.length > 0 || isOnlyPosted(target, live)),
  );
}

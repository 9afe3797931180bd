import { type Json, type JsonObject, own, sameJson } from '../../api/object.ts';
import { recordOf } from '../../enforce/records/record.ts';
import { unchangedSince } from '../../enforce/requests/requests.ts';
import { contentOf, type Live } from '../../enforce/snapshot.ts';
import type { PatchOperation } from '../../kube/client.ts';
import { isStarvedAccess } from '../model/activity.ts';
import type { Entry } from '../model/rows.ts';

// What a write to access asks of its object, once it has lost too many races to go on asking for the very same version.

/** The object as a write names it: by its UID alone, unless an edit could have put data into it. */
export function asNamed(entry: Entry, live: Live): Live {
  return isStarvedAccess(entry) && !canHoldData(entry) ? withoutVersion(live) : live;
}

function canHoldData({ kind, unwanted, ownership }: Entry): boolean {
  if (kind.type !== 'Secret') return false;
  const data = unwanted && ownership ? recordOf(ownership).data : undefined;
  return !data?.copied || data.open !== undefined;
}

/** A request leaves out what is undefined. */
function withoutVersion(live: Live): Live {
  return Object.assign({}, live, { resourceVersion: undefined });
}

/** The same patch of someone else's object, but it fails only if a value that it changes is no longer as in `live`. */
export function withTestsForVersion(live: Live, operations: readonly PatchOperation[]): PatchOperation[] {
  const content = contentOf(live);
  return operations.flatMap((operation): PatchOperation[] => {
    const { path } = operation;
    if (path === '/metadata/resourceVersion') return [unchangedSince(withoutVersion(live))];
    // Entries are named by their index, which only the version pins.
    if (path.startsWith('/metadata/managedFields/')) return [];
    if (path.startsWith('/metadata/')) return [operation];
    const before = valueAt(content, path) ?? null;
    const removals = operation.op === 'remove' ? undefined : itemRemovals(path, before, operation.value);
    return removals ?? [{ op: 'test', path, value: before }, operation];
  });
}

function valueAt(content: JsonObject, pointer: string): Json | undefined {
  const keys = pointer.split('/').map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
  return keys.slice(1).reduce<Json | undefined>((map, key) => own((map ?? {}) as JsonObject, key), content);
}

/** For a list that only loses items. Others can then add and remove theirs behind those, and lose nothing. */
function itemRemovals(path: string, before: Json, after: Json): PatchOperation[] | undefined {
  if (!Array.isArray(before) || !Array.isArray(after)) return undefined;
  const operations: PatchOperation[] = [];
  let kept = 0;
  for (const value of before) {
    if (sameJson(value, after[kept])) kept++;
    else operations.push({ op: 'test', path: `${path}/${kept}`, value }, { op: 'remove', path: `${path}/${kept}` });
  }
  return kept === after.length ? operations : undefined;
}

import { PATCH_MANAGER_PREFIX } from '../../api/markers.ts';
import { isObject, type Json } from '../../api/object.ts';
import { placeholders } from '../../generated-values/placeholders.ts';
import { Owners } from '../compare/owners.ts';
import { neverUpdates, type Policy } from '../policy.ts';
import type { ObjectRecord } from '../records/record.ts';
import { type DataKeys, isOurManager } from '../records/record.ts';
import { contentOf, type Live, type Snapshot } from '../snapshot.ts';

// Which keys of a Secret or ConfigMap no template could bring back. The record says so, since the template may be gone
// by the time that the object is pruned.

const FIELDS = ['data', 'binaryData'] as const;
/** No real key can have this name. */
const EVERY_KEY = '*';

export function hasDataKeys(groupKind: string): boolean {
  return groupKind === 'Secret' || groupKind === 'ConfigMap';
}

export interface DataKeysInput {
  readonly policy: Policy;
  readonly desired: Snapshot;
  readonly isCopy: boolean;
  readonly previous: DataKeys | undefined;
  /** The object, if managedFields cannot say who wrote its values: it is new to us, or is being replaced. */
  readonly inherited: Live | undefined;
  /** The object, if it was adopted and is being replaced. */
  readonly replaced?: Live | undefined;
}

export function dataKeysFor(input: DataKeysInput): DataKeys {
  const { policy, desired, isCopy, previous, inherited } = input;
  const open = openKeysOf(policy);
  const copied = isCopy || undefined;
  const owners = isCopy ? ownersKeys(input) : undefined;
  if (open.length === 0) return { copied, owners };
  const rendered = valuesIn(desired);
  const generated = [...rendered].filter(([, value]) => placeholders.areIn(String(value)));
  const differing = [...(inherited ? valuesIn(inherited) : [])].filter(([key, value]) => rendered.get(key) !== value);
  const unique = new Set([...(previous?.unique ?? []), ...[...generated, ...differing].map(([key]) => key)]);
  const stillOpen = [...unique].filter((key) => covers(open, key)).sort();
  return { open, unique: stillOpen.length > 0 ? stillOpen : undefined, copied, owners };
}

/** We own every key of a replacement, so the record must say which ones were carried over. */
function ownersKeys({ desired, previous, replaced }: DataKeysInput): string[] | undefined {
  const keys = new Set([...(previous?.owners ?? []), ...(replaced ? keysOfOthers(replaced) : [])]);
  if (keys.size > 0) for (const key of valuesIn(desired).keys()) keys.delete(key);
  return keys.size > 0 ? [...keys].sort() : undefined;
}

/** For a record from before `data` was kept. Without its template, any key may have been generated. */
export function assumedDataKeys(policy: Policy | undefined): DataKeys {
  const open = policy ? openKeysOf(policy) : [EVERY_KEY];
  return { open, unique: open };
}

/** The keys of this object that hold data. */
export function keysWithData(live: Live, { open = [], unique = [] }: DataKeys): string[] {
  if (open.length === 0) return [];
  const owners = Owners.of(live.managers, '');
  const isOurs = (key: string): boolean =>
    FIELDS.flatMap((field) => owners.at(field).at(key).others).some(
      (manager) => isOurManager(manager) || manager.startsWith(PATCH_MANAGER_PREFIX),
    );
  return [...valuesIn(live).keys()].filter((key) => covers(unique, key) || (covers(open, key) && !isOurs(key)));
}

/** The keys that someone else has written, alone or as well as we. */
export function keysOfOthers(live: Live): string[] {
  const owners = Owners.of(live.managers, '').at('data');
  return [...valuesIn(live).keys()].filter((key) => {
    const writers = owners.at(key).others;
    return writers.length === 0 || !writers.every(isOurManager);
  });
}

export function valuesIn(snapshot: Snapshot): Map<string, Json | undefined> {
  const content = contentOf(snapshot);
  return new Map(FIELDS.flatMap((field) => (isObject(content[field]) ? Object.entries(content[field]) : [])));
}

/** The keys that the template leaves to others once the object exists. */
function openKeysOf(policy: Policy): string[] {
  const maps = FIELDS.map((field) => policy.rules.at(field));
  if (neverUpdates(policy) || maps.some((rules) => rules.at(EVERY_KEY).verdict === 'excluded')) return [EVERY_KEY];
  return maps.flatMap((rules) => rules.namedSteps.filter((key) => rules.at(key).verdict === 'excluded')).sort();
}

function covers(keys: readonly string[], key: string): boolean {
  return keys.includes(key) || keys.includes(EVERY_KEY);
}

/** The record for an object that is created again just as it was, after which every key looks like ours. */
export function asRestored(old: Live, record: ObjectRecord): ObjectRecord {
  const data = record.data && { ...record.data, unique: keysWithData(old, record.data) };
  return { ...record, data, fields: undefined };
}

import { Owners, ownersAt } from '../../../enforce/compare/owners.ts';
import { type Place, pathTo, valueAt } from '../../../enforce/compare/places.ts';
import { declaredBy } from '../../../enforce/patch/fields.ts';
import {
  digestOfValue,
  type HeldField,
  mayBePatched,
  type PatchRecord,
  patchersIn,
  patchRecordOf,
  readPatch,
} from '../../../enforce/patch/record.ts';
import type { Neighbours } from '../../../enforce/patch/revise.ts';
import { isOurManager, type ObjectRecord, readOwnership, recordOf } from '../../../enforce/records/record.ts';
import { contentOf, type Live } from '../../../enforce/snapshot.ts';
import { known, type Maybe } from '../../model/known.ts';
import type { PatchEntry } from '../../model/patches.ts';
import { type Claim, type ConfigState, type Entry, writes } from '../../model/rows.ts';
import { enforces, type Wanting } from '../apply/sharing.ts';
import { claimsOfSource } from '../claimants.ts';
import { WAITING } from '../dependencies.ts';
import { describeClaim, isActive } from '../standing.ts';
import type { View } from '../view.ts';

export interface PatchView extends View {
  readonly entry: PatchEntry;
}

/** The patches that present configs have on the object, other than the entry's own. */
export function patchesOn({ entry, model }: View, live: Live): Maybe<PatchRecord[]> {
  const configs = model.configs.complete;
  // A watch that fails for good must not let a made-up marker stop a repair.
  if (!configs.known && configs.cause === 'pending' && mayBePatched(live)) return configs;
  const tables = new Map(model.kinds.patchTables(entry.kind.type).map((table) => [table.patchedBy, table]));
  // A config that has lost its status has no table for the kind until its objects have been searched for.
  return known(
    [...new Set([...tables.keys(), ...patchersOn(live)])].flatMap((key) => {
      const config = key === entry.kind.patchedBy ? undefined : model.configs.get(key);
      const theirs = tables.get(key)?.entries.get(entry.key);
      // One that is unwanted and only remembered may have been withdrawn with no answer, so no field is left to it.
      const patch = config && readPatch(live, config, theirs?.claims.length ? theirs.ownership : undefined);
      return patch ? patchRecordOf(patch) : [];
    }),
  );
}

function patchersOn(live: Live): string[] {
  return mayBePatched(live) ? patchersIn(JSON.parse(live.metadata).annotations) : [];
}

/** The patches that configs which no longer exist have left on the object. */
export function abandonedOn({ entry, model }: PatchView, live: Live): PatchRecord[] {
  const seals = model.configs.get(entry.kind.patchedBy)?.seals;
  if (!seals || !model.configs.complete.known) return [];
  return patchersOn(live).flatMap((key) => {
    const patch = model.configs.get(key) ? undefined : readPatch(live, { key, seals }, undefined);
    return patch ? patchRecordOf(patch) : [];
  });
}

/** The same object's entries as a managed object and as other configs' target. */
export function entriesBeside(view: View): Entry[] {
  const managed = managedEntry(view);
  return [...view.model.kinds.otherPatchesOf(view.entry), ...(managed ? [managed] : [])];
}

function managedEntry({ entry, model }: View): Entry | undefined {
  return model.kinds.get(entry.kind.type)?.entries.get(entry.key);
}

/** A template that has been switched to Audit still renders its fields, and must not cause a write. */
export function auditOf(view: View, config: ConfigState, source: string, { path }: HeldField): Claim | undefined {
  const audits = managedEntry(view)?.claims.filter(
    (claim) => !writes(claim) && claim.pair === config.pairs.get(source),
  );
  return audits?.find(({ desired }) => valueAt(contentOf(desired), path) !== undefined);
}

/** The target's record as a managed object. Its kind may not be listed, as after a restart or once its config has gone. */
export function managedRecord(view: View, live: Live): ObjectRecord | undefined {
  const { kind, key } = view.entry;
  const ownership = managedEntry(view)?.ownership ?? readOwnership(live, `${kind.type}/${key}`);
  return ownership && recordOf(ownership);
}

export function neighboursOf(view: PatchView, live: Live): Maybe<Neighbours> {
  const { entry, model } = view;
  const records = patchesOn(view, live);
  if (!records.known) return records;
  const managed = managedEntry(view);
  const writers = managed?.claims.filter(writes) ?? [];
  const holder = managedRecord(view, live);
  const rendered = holder && claimsOfSource(model, holder.config, holder.source);
  if (rendered && !rendered.known && rendered.cause === 'pending') return rendered;

  let awaited: ReadonlySet<string> | undefined;
  return known({
    records: records.value,
    abandoned: abandonedOn(view, live),
    awaits: (id): boolean => {
      awaited ??= awaitedFields([entry, ...model.kinds.otherPatchesOf(entry)], live);
      return awaited.has(id);
    },
    managedAt: enforcedBy(holderFirst(writers, holder), describeClaim),
    declares: ({ path, is }): boolean =>
      writers.some(({ desired }) => digestOfValue(live.uid, valueAt(contentOf(desired), path)) === is),
    hiddenHolderAt: (place): string | undefined =>
      rendered?.known === false && writers.length === 0 && wasWrittenByTemplate(live, place)
        ? `${holder?.config} for ${holder?.source}, which is failing,`
        : undefined,
  });
}

/** Of claims that disagree, only the holder's is enforced. A patch that went by another's would fight with it. */
function holderFirst(writers: readonly Claim[], record: ObjectRecord | undefined): Claim[] {
  const isRival = ({ pair }: Claim): boolean => pair.config.key !== record?.config || pair.source !== record.source;
  return writers.toSorted((a, b) => Number(isRival(a)) - Number(isRival(b)) || a.policy.index - b.policy.index);
}

/** Metadata is not enforced unless a template asks for it. */
function wasWrittenByTemplate(live: Live, place: Place): boolean {
  const { others } = ownersAt(contentOf(live), Owners.of(live.managers, ''), place);
  return place[0] !== 'metadata' && others.some(isOurManager);
}

/** Finds the values that these templates, which manage an object, enforce on it. */
export function enforcedBy<T extends Wanting>(
  claims: readonly T[],
  describe: (claim: T) => string,
): Neighbours['managedAt'] {
  const enforcers = claims.filter(enforces).map((claim) => ({ claim, content: contentOf(claim.desired) }));
  return (place) => {
    for (const { claim, content } of enforcers) {
      const rules = pathTo(content, place)?.reduce((above, step) => above.at(step), claim.policy.rules);
      if (rules && !rules.ignored) return { value: valueAt(content, place) ?? null, by: describe(claim) };
    }
    return undefined;
  };
}

/** A patch that cannot be written, or that waits for a dependency, is not waited for. */
function awaitedFields(entries: readonly Entry[], live: Live): Set<string> {
  const [content, owners] = [contentOf(live), Owners.of(live.managers, '')];
  const isAble = (claim: Claim): boolean =>
    isActive(claim) &&
    claim.outcome.reason !== WAITING &&
    (claim.outcome.state !== 'failed' || claim.outcome.reason === 'Conflict');
  const claims = entries.flatMap((each) => each.claims.filter(isAble));
  return new Set(
    claims.flatMap(({ desired }) => declaredBy(contentOf(desired), content, owners).fields.map(({ id }) => id)),
  );
}

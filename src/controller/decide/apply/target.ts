import { disagreement } from '../../../enforce/compare/disagreement.ts';
import { grantsAccess, grantsOwnersWay, isAccessObject } from '../../../enforce/prune/access.ts';
import { dataKeysFor, hasDataKeys } from '../../../enforce/prune/data-keys.ts';
import { digest } from '../../../enforce/records/digest.ts';
import { isOurCreation, type ObjectRecord, type Ownership, sourcesOfAccess } from '../../../enforce/records/record.ts';
import { carriesValues } from '../../../enforce/requests/requests.ts';
import type { Live } from '../../../enforce/snapshot.ts';
import { type Target, type TargetInput, targetFor } from '../../../enforce/target.ts';
import { type Claim, type Entry, writes } from '../../model/rows.ts';
import { depthOf, isOwnSource, MAX_OUTPUT_DEPTH } from '../depth.ts';
import type { Holding } from './holder.ts';
import { protectionOf } from './protection.ts';
import type { Wanting } from './sharing.ts';
import { sparesOwnersGrants } from './unresolved.ts';

/** Each one that comes or goes costs a write, and an object can have thousands. */
const MAX_OTHER_SOURCES = 8;

/** The object as it is, or else as it was before it was deleted in order to be recreated. */
export function existing({
  live,
  ownership,
  activity: { recreate: replaced },
}: Entry): { live: Live; ownership: Ownership | undefined } | undefined {
  if (live) return { live, ownership: ownership?.uid === live.uid ? ownership : undefined };
  return replaced && { live: replaced.old, ownership: replaced.ownership };
}

/** What the object is to be held to, markers included. */
export function targetOf(
  entry: Entry,
  { holder, record, shared, unsure, protectors }: Holding,
  { desired, policy }: Wanting,
): Target {
  const { config, source } = holder.pair;
  const { identity } = entry;
  const before = existing(entry);
  const anyOrphan =
    entry.claims.some((claim) => claim.policy.deletionPolicy === 'Orphan' && writes(claim)) ||
    (unsure !== undefined && record?.policy === 'Orphan');
  const round = depthOf(holder);
  const adopted =
    before !== undefined && (before.ownership?.adopted ?? !isOurCreation(before.live, identity, config.takenOver));
  const isReplacement = before !== undefined && !entry.live;
  const inherited = isReplacement || !record?.data ? before?.live : undefined;
  const replaced = isReplacement && adopted ? before.live : undefined;
  const data = hasDataKeys(entry.kind.name)
    ? dataKeysFor({
        policy: holder.policy,
        desired,
        isCopy: holder.isCopy === true,
        previous: record?.data,
        inherited,
        replaced,
      })
    : undefined;
  const isForeign =
    adopted && (sparesOwnersGrants(holder) || grantsOwnersWay(entry.kind.name, policy, desired, before.live));
  const input: TargetInput = {
    identity,
    seals: config.seals,
    desired,
    policy,
    live: before?.live,
    previous: record,
    adopted,
    // A failing template holds only its own objects, so access must always say which template that is.
    tracksTemplate:
      isAccessObject(entry.kind.name, data) ||
      // The order of pruning goes by it too.
      holder.policy.hasDependants ||
      holder.policy.dependsOn.length > 0 ||
      holder.pair.plan.prunePolicies.some(({ deletionPolicy }) => deletionPolicy !== undefined),
    isReplacement,
    protection: protectionOf(entry, holder),
    keepsKeys: unsure !== undefined,
    protectors,
    holder: {
      config: config.key,
      source,
      policy: anyOrphan ? 'Orphan' : policy.deletionPolicy,
      shared: shared.length > 0 ? shared : undefined,
      otherSources: shared.length > 0 ? otherSourcesOf(entry, source, unsure && record) : undefined,
      otherTemplates:
        shared.length > 0 ? otherTemplatesOf(entry, holder.policy.textDigest, unsure && record) : undefined,
      self: (config.kind === 'ObjectConfig' && isOwnSource(entry, config, source)) || undefined,
      round: round && Math.min(round, MAX_OUTPUT_DEPTH),
      data,
      expires: holder.expires,
      left: record?.left,
      foreign: isForeign || undefined,
    },
  };
  const target = targetFor(input);
  const isFromTemplateAlone = isReplacement && !carriesValues(target, before.live);
  return isFromTemplateAlone ? targetFor({ ...input, isFromTemplateAlone }) : target;
}

/** For `ObjectRecord.otherSources`. `unsure` is the record, while the claims that it stands for are not all known. */
export function otherSourcesOf(
  { kind, claims }: Entry,
  source: string,
  unsure: ObjectRecord | undefined,
): ObjectRecord['otherSources'] {
  if (!grantsAccess(kind.name)) return undefined;
  const recorded = unsure ? sourcesOfAccess(unsure) : [];
  if (recorded === 'any') return true;
  const digests = new Set(recorded);
  const own = claims.filter((claim) => writes(claim) && claim.pair.source === source);
  const isRival = (claim: Claim): boolean => own.length > 0 && own.every((each) => disagreement(each, claim));
  for (const claim of claims)
    if (digests.size <= MAX_OTHER_SOURCES + 1 && writes(claim) && !isRival(claim))
      digests.add(digest(claim.pair.source));
  digests.delete(digest(source));
  if (digests.size > MAX_OTHER_SOURCES) return true;
  return digests.size > 0 ? [...digests].sort() : undefined;
}

/** For `ObjectRecord.otherTemplates`. `text` is the digest of the holder's, and `unsure` is as for `otherSourcesOf`. */
export function otherTemplatesOf(
  { kind, claims }: Entry,
  text: string,
  unsure: ObjectRecord | undefined,
): string[] | undefined {
  if (!grantsAccess(kind.name)) return undefined;
  const digests = new Set(unsure ? [unsure.text, ...(unsure.otherTemplates ?? [])] : []);
  for (const claim of claims) if (writes(claim)) digests.add(claim.policy.textDigest);
  digests.delete(text);
  return digests.size > 0 ? [...digests].sort() : undefined;
}

import { isOurCreation, type Ownership } from '../../enforce/record.ts';
import type { Live } from '../../enforce/snapshot.ts';
import { type Target, targetFor } from '../../enforce/target.ts';
import { type Entry, writes } from '../model/rows.ts';
import type { Holding } from './holder.ts';
import { isOwnSource, MAX_ROUNDS, roundOf } from './identity.ts';
import type { Wanting } from './sharing.ts';

/** The object as it is, or else as it was before it was deleted in order to be recreated. */
export function existing({
  live,
  ownership,
  activity: { carried },
}: Entry): { live: Live; ownership: Ownership | undefined } | undefined {
  if (live) return { live, ownership: ownership?.uid === live.uid ? ownership : undefined };
  return carried && { live: carried.old, ownership: carried.ownership };
}

/** What the object is to be held to, markers included. */
export function targetOf(
  entry: Entry,
  { holder, record, shared, unsure }: Holding,
  { desired, policy }: Wanting,
): Target {
  const { config, source } = holder.pair;
  const { identity } = entry;
  const before = existing(entry);
  const anyOrphan =
    entry.claims.some((claim) => claim.policy.deletionPolicy === 'Orphan' && writes(claim)) ||
    (unsure !== undefined && record?.policy === 'Orphan');
  const round = roundOf(holder);
  return targetFor({
    identity,
    seals: config.seals,
    desired,
    policy,
    live: before?.live,
    previous: record,
    adopted:
      before !== undefined && (before.ownership?.adopted ?? !isOurCreation(before.live, identity, config.takenOver)),
    tracksTemplate: config.plan.prunePolicies.some(({ deletionPolicy }) => deletionPolicy !== undefined),
    isReplacement: before !== undefined && !entry.live,
    keepsKeys: unsure !== undefined,
    holder: {
      config: config.key,
      source,
      policy: anyOrphan ? 'Orphan' : policy.deletionPolicy,
      shared: shared.length > 0 ? shared : undefined,
      self: (config.kind === 'ObjectConfig' && isOwnSource(entry, config, source)) || undefined,
      round: round && Math.min(round, MAX_ROUNDS),
    },
  });
}

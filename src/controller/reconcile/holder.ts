import { beyond } from '../../enforce/baseline.ts';
import { differences, isVisible } from '../../enforce/compare.ts';
import { isOurCreation, type ObjectRecord, recordOf } from '../../enforce/record.ts';
import { disagreement } from '../../enforce/sharing.ts';
import { type Target, targetFor } from '../../enforce/target.ts';
import type { Claim, Entry } from '../state/entry.ts';
import { failed, type Outcome } from '../state/outcome.ts';
import { type Context, mayStillClaim } from './context.ts';

export type Choice =
  /** `provisional`: the record names configs that only might still claim the object. */
  | { readonly kind: 'holder'; readonly holder: Claim; readonly shared: string[]; readonly provisional: boolean }
  /** The recorded holder is suspended or failing, and nobody agrees with it. */
  | { readonly kind: 'none'; readonly outcome: Outcome }
  | { readonly kind: 'undecided' };

const SOURCE_KINDS = new Set(['Namespace', 'Group.user.openshift.io', 'User.user.openshift.io']);

export function isOwnSource(entry: Entry, sourceKind: string, source: string): boolean {
  return SOURCE_KINDS.has(entry.kind.name) && entry.kind.resource.kind === sourceKind && entry.name === source;
}

/** The record of the live object, if it is ours. */
export function currentRecord({ live, ownership }: Entry): ObjectRecord | undefined {
  return live && ownership?.uid === live.uid ? recordOf(ownership) : undefined;
}

/** Picks the claim to write: the recorded holder's, else that of the lowest name. */
export function chooseHolder(
  context: Context,
  entry: Entry,
  writers: readonly Claim[],
  record: ObjectRecord | undefined,
): Choice {
  const claimants = entry.claims.filter(({ policy }) => policy.mode !== 'Audit');
  const recorded = lowest(
    claimants.filter(({ pair }) => pair.config.key === record?.config && pair.source === record.source),
  );
  const absentHolder = record && !recorded && mayStillClaim(context, record.config, record.source);
  if (absentHolder && context.claimsPending()) return { kind: 'undecided' };

  let eligible = writers;
  if (recorded)
    eligible = writers.includes(recorded) ? [recorded] : writers.filter((claim) => !disagreement(recorded, claim));
  else if (absentHolder) eligible = writers.filter((claim) => matchesLive(entry, claim, record));
  const holder = lowest(eligible);
  if (!holder)
    return {
      kind: 'none',
      outcome: conflict(`${record?.config} for ${record?.source}, which is suspended or failing,`),
    };

  const present = new Set(claimants.filter((claim) => claim !== holder).map(({ pair }) => pair.config.key));
  const unsure = (record?.shared ?? []).filter((key) => !present.has(key) && mayStillClaim(context, key));
  if (absentHolder) unsure.push(record.config);
  return {
    kind: 'holder',
    holder,
    shared: [...new Set([...present, ...unsure])].sort(),
    provisional: unsure.length > 0,
  };
}

export function conflictWith(holder: Claim, claim: Claim): Outcome | undefined {
  const path = claim === holder ? undefined : disagreement(holder, claim);
  if (path === undefined) return undefined;
  return conflict(
    `template ${holder.policy.index} of ${holder.pair.config.key} for ${holder.pair.source}`,
    ` at ${path}`,
  );
}

export function targetOf(
  entry: Entry,
  claim: Claim,
  record: ObjectRecord | undefined,
  shared: readonly string[] = [],
): Target {
  const { pair, policy, desired } = claim;
  const { live, identity, ownership } = entry;
  const { config } = pair;
  const anyOrphan = entry.claims.some(
    (other) => other.policy.deletionPolicy === 'Orphan' && other.policy.mode !== 'Audit',
  );
  return targetFor({
    identity,
    desired,
    policy,
    live,
    previous: record,
    adopted:
      live !== undefined &&
      (record && ownership ? ownership.adopted : !isOurCreation(live, identity, config.takenOver)),
    tracksTemplate: config.plan.prunePolicies.some(({ deletionPolicy }) => deletionPolicy !== undefined),
    holder: {
      config: config.key,
      source: pair.source,
      policy: anyOrphan ? 'Orphan' : policy.deletionPolicy,
      shared: shared.length > 0 ? shared : undefined,
      round: roundOf(claim),
    },
  });
}

/** For an object that can itself be a source: how many generations of our own output it would be. */
export function roundOf({ entry, pair }: Claim): number | undefined {
  return SOURCE_KINDS.has(entry.kind.name) ? pair.round + 1 : undefined;
}

function conflict(holder: string, where = ''): Outcome {
  return failed('Conflict', `${holder} holds this object and renders it differently${where}`);
}

/** All that is known of a failing holder's rendering is the object itself. */
function matchesLive(entry: Entry, claim: Claim, record: ObjectRecord): boolean {
  const found = entry.live ? beyond(entry.baseline, differences(targetOf(entry, claim, record), entry.live)) : [];
  return found.every((difference) => !isVisible(difference) || difference.path[0] === 'metadata');
}

function lowest(claims: readonly Claim[]): Claim | undefined {
  if (claims.length <= 1) return claims[0];
  const rank = ({ pair, policy }: Claim): string =>
    [pair.config.name, pair.config.key, pair.source, 1e6 + policy.index].join('\0');
  return claims.reduce((best, claim) => (rank(claim) < rank(best) ? claim : best));
}

import { beyond } from '../../enforce/baseline.ts';
import { differences, isVisible } from '../../enforce/compare.ts';
import type { Claim, Entry } from '../state/entry.ts';
import { IN_SYNC, type Outcome } from '../state/outcome.ts';
import type { Context } from './context.ts';
import { dryRunBaseline, listPaths } from './drift.ts';
import { currentRecord, targetOf } from './holder.ts';
import { settleClaims } from './outcomes.ts';
import { readLive } from './requests.ts';

/** Reports how an object differs from templates in mode Audit. `alone` says that nothing writes the object. */
export async function audit(context: Context, entry: Entry, auditors: readonly Claim[], alone: boolean): Promise<void> {
  if (alone && !entry.stopFollowing) await follow(context, entry);
  for (const claim of auditors) {
    const inOtherVersion = entry.live && entry.live.apiVersion !== claim.resource.apiVersion;
    if (entry.knowledge !== 'known' || inOtherVersion) await readLive(context, entry, claim.resource);
    settleClaims(context, [claim], await compare(context, entry, claim, alone));
  }
}

/** The object need not carry our label, and then the kind's own watch does not see it. */
async function follow({ feeds, changedElsewhere }: Context, entry: Entry): Promise<void> {
  const subscription = feeds.subscribe(entry.kind.resource, entry.namespace, entry.name, () => {
    if (entry.claims.every(({ policy }) => policy.mode !== 'Audit')) return entry.stopFollowing?.();
    entry.knowledge = 'stale';
    changedElsewhere(entry);
  });
  entry.stopFollowing = (): void => {
    entry.stopFollowing = undefined;
    subscription.cancel();
  };
  await subscription.ready;
}

async function compare(context: Context, entry: Entry, claim: Claim, alone: boolean): Promise<Outcome> {
  const drifted = (message: string): Outcome => ({ state: 'drifted', reason: 'Drifted', message });
  const { live } = entry;
  if (!live) return drifted('the object is missing');
  const target = targetOf(entry, claim, currentRecord(entry));
  const visible = differences(target, live).filter(isVisible);
  if (beyond(entry.baseline, visible).length === 0) return IN_SYNC;
  const job = { entry, ref: entry.refAs(claim.resource), config: claim.pair.config, manager: target.manager };
  const baseline = await dryRunBaseline(context, job, target, live, visible);
  if (alone) entry.baseline = baseline;
  const drift = beyond(baseline, visible);
  return drift.length === 0 ? IN_SYNC : drifted(`differs at ${listPaths(drift)}`);
}

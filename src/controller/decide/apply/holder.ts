import { beyond } from '../../../enforce/compare/baseline.ts';
import { differences, isVisible } from '../../../enforce/compare/compare.ts';
import { disagreement } from '../../../enforce/compare/disagreement.ts';
import { type ObjectRecord, recordOf } from '../../../enforce/records/record.ts';
import { configTopic, type Unknown, unknown } from '../../model/known.ts';
import { makesOnce } from '../../model/once.ts';
import { failed, QUEUED } from '../../model/outcome.ts';
import { lostRevision, templatesInUse } from '../../model/revisions.ts';
import { type Claim, type ConfigState, type Entry, type Pair, writes } from '../../model/rows.ts';
import { claimsOfSharer, claimsOfSource, mayStillRender, placeOf } from '../claimants.ts';
import { isAheadOfSharers } from '../gates/write/sharers-are-reached.ts';
import { pauseOnClaim } from '../pauses.ts';
import { isActive } from '../standing.ts';
import { type Move, waitOn } from '../step.ts';
import type { View } from '../view.ts';
import { isTaken } from './adoption.ts';
import { lowest, type Rank } from './sharing.ts';
import { existing, targetOf } from './target.ts';

export interface Holding {
  /** The claim that is written. */
  readonly holder: Claim;
  readonly record: ObjectRecord | undefined;
  /** The configs with further claims, those that only might still have one included. */
  readonly shared: readonly string[];
  /** Set while another config's claim is not known, or may not be written. Nothing of that config's is then dropped. */
  readonly unsure: Unknown | undefined;
  /** While `unsure`: those of `shared` that may want the object protected. */
  readonly protectors?: readonly string[] | undefined;
}

/** Picks the claim to write: the recorded holder's, else that of the lowest name. Or says why there is none. */
export function chooseHolder(view: View, writers: readonly Claim[]): Holding | Move {
  const { entry, model } = view;
  const ownership = existing(entry)?.ownership;
  const record = ownership && recordOf(ownership);
  const claimants = entry.claims.filter(writes);
  const isRecorded = ({ pair }: Claim): boolean => pair.config.key === record?.config && pair.source === record.source;
  // A claim that has made its object once will not make it again, so it must not keep a rival from doing that.
  const isSpent = (claim: Claim): boolean => !entry.live && makesOnce(claim) && !writers.includes(claim);
  const recorded = lowest(
    claimants.filter((claim) => isRecorded(claim) && !isSpent(claim) && !isAheadOfSharers(view, claim)),
    rankOf,
  );
  const hidesClaim = (failing: Pair): boolean => mayStillRender(failing, entry);
  const ofAbsentHolder =
    record && !recorded ? claimsOfSource(model, record.config, record.source, hidesClaim) : undefined;
  const absent = ofAbsentHolder?.known === false ? ofAbsentHolder : undefined;
  if (absent?.cause === 'pending') return { outcome: QUEUED, step: waitOn(...absent.until) };

  const rightful = recorded ?? (absent ? undefined : pausedFirst(view, writers));
  const mayWrite = (claim: Claim): boolean => {
    if (rightful) return writers.includes(rightful) ? claim === rightful : !disagreement(rightful, claim);
    // All that is known of a failing holder's rendering is the object itself.
    return !absent || matchesLive(entry, claim, record);
  };
  const holder = lowest(writers.filter(mayWrite), rankOf);
  if (holder) return withSharers(view, writers, { holder, record, unsure: absent });
  return { outcome: failed('Conflict', describeRival(view, rightful, record)), step: waitOn(...(absent?.until ?? [])) };
}

function describeRival(view: View, rightful: Claim | undefined, record: ObjectRecord | undefined): string {
  const { config, source } = rightful ? { ...rightful.pair, config: rightful.pair.config.key } : (record ?? {});
  const why = rightful && isActive(rightful) && pauseOnClaim(view, rightful) ? 'paused' : 'suspended or failing';
  return `${config} for ${source}, which is ${why}, holds this object and renders it differently`;
}

/** `absent` is set if the recorded holder's claim is not known. That config then counts as a sharer. */
function withSharers(
  { entry, model }: View,
  writers: readonly Claim[],
  { holder, record, unsure: absent }: Omit<Holding, 'shared'>,
): Holding {
  const claimants = entry.claims.filter(writes);
  const shared = new Set(claimants.filter((claim) => claim !== holder).map(({ pair }) => pair.config.key));
  if (absent && record) shared.add(record.config);
  const idle = claimants.find((claim) => !writers.includes(claim))?.pair.config.key;
  let unsure = absent ?? (idle ? unknown('failing', `${idle} is suspended or going`, configTopic(idle)) : undefined);
  for (const key of record?.shared ?? []) {
    const claims = claimsOfSharer(model, key, placeOf(entry));
    if (claims.known) continue;
    shared.add(key);
    unsure ??= claims;
  }
  const protectors = unsure && [...shared].filter((key) => mayProtect(model.configs.get(key)));
  return { holder, record, shared: [...shared].sort(), unsure, protectors };
}

function mayProtect(config: ConfigState | undefined): boolean {
  if (!config || config.plan.invalid || lostRevision(config)) return true;
  return templatesInUse(config).some(({ policy }) => policy.lock);
}

/** The paused claim that would else get the object. A rival that stepped in would still hold it after the pause. */
function pausedFirst(view: View, writers: readonly Claim[]): Claim | undefined {
  if (!view.model.interventions.hasPauses) return undefined;
  const active = view.entry.claims.filter((claim) => isActive(claim) && !isTaken(view.model, claim));
  const paused = active.filter((claim) => pauseOnClaim(view, claim) && !makesOnce(claim));
  const first = paused.length > 0 ? lowest([...paused, ...writers], rankOf) : undefined;
  return paused.find((claim) => claim === first);
}

function rankOf({ pair: { config, source }, policy }: Claim): Rank {
  return { configName: config.name, configKind: config.kind, source, template: policy.index };
}

/** Whether the object is as the claim wants it, but for its metadata. */
export function matchesLive(entry: Entry, claim: Claim, record: ObjectRecord | undefined): boolean {
  const target = targetOf(entry, { holder: claim, record, shared: [], unsure: undefined }, claim);
  const found = entry.live ? beyond(entry.baseline, differences(target, entry.live)) : [];
  return found.every((difference) => !isVisible(difference) || difference.path[0] === 'metadata');
}

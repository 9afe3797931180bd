import { formatTime, type Pause } from '../../api/interventions.ts';
import {
  decodeRecord,
  encodeRecord,
  fitsRecord,
  managerFor,
  type ObjectRecord,
  recordOf,
} from '../../enforce/record.ts';
import { INTERVENTIONS_TOPIC, sourceNamed, sourceTarget } from '../model/interventions.ts';
import type { ModelView } from '../model/model.ts';
import type { Outcome } from '../model/outcome.ts';
import { type Claim, type ConfigState, type Entry, writes } from '../model/rows.ts';
import { placeOf, sourcesReaching } from './claimants.ts';
import { isActive } from './standing.ts';
import type { Step, Wait } from './step.ts';
import { type Decision, decisionFor, eitherOf, isRest, isWrite, SETTLED, waitOn } from './step.ts';
import type { View } from './view.ts';

// A pause on an object stops every config's writes to it. A pause on a source stops only what its config does for that
// source, so an object that other sources render too is still kept for them.

export const UNTIL_PAUSES_CHANGE: Wait = waitOn(INTERVENTIONS_TOPIC);

export function describePause({ target, until, reason }: Pause): string {
  return `${target.replace('//', '/')} is paused until ${formatTime(until)}${reason ? ` (${reason})` : ''}`;
}

/** It counts only on a config that renders or patches the object, or that its record names. No other can stop those. */
export function pauseOnObject(model: ModelView, entry: Entry): Pause | undefined {
  if (!model.interventions.hasPauses || isHalfReplaced(entry)) return undefined;
  const { kind, key } = entry;
  const configs = new Set([entry, ...model.kinds.entriesOf(kind.type, key)].flatMap((each) => writersOf(model, each)));
  return lastToEnd([...configs].map((each) => each && model.interventions.pausesOf(each).get(`${kind.type}/${key}`)));
}

function writersOf(model: ModelView, entry: Entry): (ConfigState | undefined)[] {
  const { kind, claims, unwanted, ownership } = entry;
  if (kind.patchedBy) return claims.length > 0 || ownership ? [model.configs.get(kind.patchedBy)] : [];
  const record = recordOn(entry);
  const named = record ? [record.config, ...(record.shared ?? [])].map((key) => model.configs.get(key)) : [];
  return [...claims.filter(writes).map(({ pair }) => pair.config), unwanted?.config, ...named];
}

/** Has `decide` decide for those of these claims that are not paused. An audit goes on looking. */
export function onlyUnpaused(
  view: View,
  claims: readonly Claim[],
  decide: (claims: readonly Claim[]) => Decision,
): Decision {
  const outcomes = pausedClaims(view, claims);
  if (outcomes.length === 0) return decide(claims);
  const others = claims.filter((claim) => !outcomes.some(([subject]) => subject === claim));
  const decision = others.length > 0 ? decide(others) : decisionFor([], { step: SETTLED });
  const { step } = decision;
  return {
    ...decision,
    step: isRest(step) ? eitherOf(step, UNTIL_PAUSES_CHANGE) : step,
    outcomes: [...outcomes, ...decision.outcomes],
  };
}

export function pausedClaims(
  { model, entry }: Pick<View, 'model' | 'entry'>,
  claims: readonly Claim[],
): readonly (readonly [Claim, Outcome])[] {
  if (!model.interventions.hasPauses || isHalfReplaced(entry)) return [];
  const onObject = pauseOnObject(model, entry);
  return claims.filter(writes).flatMap((claim): (readonly [Claim, Outcome])[] => {
    const pause = lastToEnd([onObject, pauseOnSource(model, claim.pair.config, claim.pair.source)]);
    return pause ? [[claim, paused(describePause(pause))]] : [];
  });
}

/**
 * After a restart only the record says how to prune an object. So even a paused one is told of a stricter policy, and
 * that its wait for pruning is over, which ends any approval of it.
 */
export function recordDespitePause({ entry, model }: View): Step | undefined {
  const { live, ownership, knowledge, claims } = entry;
  const [first] = model.interventions.hasPauses ? pausedClaims({ entry, model }, claims.filter(isActive)) : [];
  if (!first || !live || !ownership || knowledge !== 'known') return undefined;
  const stored = recordOf(ownership);
  const policies = claims.filter(writes).map(({ policy }) => policy.deletionPolicy);
  const lostDelete = stored.policy === 'Delete' && !policies.includes('Delete');
  const policy = policies.includes('Orphan') ? 'Orphan' : lostDelete ? undefined : stored.policy;
  const record = encodeRecord({ ...stored, policy });
  const isDue = policy !== stored.policy || decodeRecord(live.record, entry.identity)?.unwantedSince !== undefined;
  if (!isDue || !fitsRecord(live, record)) return undefined;
  const [{ resource, pair }] = first;
  const job = { entry, resource, config: pair.config, manager: managerFor(ownership.adopted) };
  return { do: 'mark', job, live, ownership: { ...ownership, record } };
}

/** The last word on any decision: nothing but its markers is written to a paused object. */
export function unlessPaused({ model, entry }: View, decision: Decision): Decision {
  const pause = isWrite(decision.step) && decision.step.do !== 'mark' ? pauseOnObject(model, entry) : undefined;
  if (!pause) return decision;
  return decisionFor(decision.subjects, { outcome: paused(describePause(pause)), step: UNTIL_PAUSES_CHANGE });
}

/** Any pause that speaks against the object's going: its own, or that of a source that it is, or was, rendered for. */
export function pauseOnEntry(model: ModelView, entry: Entry): Pause | undefined {
  if (!model.interventions.hasPauses) return undefined;
  const record = recordOn(entry);
  return lastToEnd([
    pauseOnObject(model, entry),
    ...entry.claims.filter(writes).map(({ pair }) => pauseOnSource(model, pair.config, pair.source)),
    record && pauseOnSource(model, model.configs.get(record.config), record.source),
    ...(record?.shared ?? []).flatMap((key) => pausesOfSharer(model, model.configs.get(key), entry)),
  ]);
}

export function pauseOnSource(model: ModelView, config: ConfigState | undefined, source: string): Pause | undefined {
  return config && model.interventions.pausesOf(config).get(sourceTarget(config.sources.type, source));
}

/** The record does not name a sharer's source, so each paused one counts unless the templates rule it out. */
function pausesOfSharer(model: ModelView, config: ConfigState | undefined, entry: Entry): Pause[] {
  if (!config) return [];
  const reaching = sourcesReaching(config.plan.templates, placeOf(entry));
  return [...model.interventions.pausesOf(config).values()].filter(({ target }) => {
    const source = sourceNamed(config, target);
    return source !== undefined && (reaching === 'any' || reaching.length === 0 || reaching.includes(source));
  });
}

/** We have deleted it in order to recreate it. Stopping here would leave it missing for the whole pause. */
function isHalfReplaced({ activity, live }: Entry): boolean {
  return activity.carried !== undefined && !live;
}

function recordOn({ ownership, activity }: Entry): ObjectRecord | undefined {
  const evidence = ownership ?? activity.carried?.ownership;
  return evidence && recordOf(evidence);
}

export function lastToEnd(pauses: readonly (Pause | undefined)[]): Pause | undefined {
  return pauses.filter((pause) => pause !== undefined).sort((a, b) => b.until - a.until)[0];
}

export function paused(message: string): Outcome {
  return { state: 'paused', reason: 'Paused', message };
}

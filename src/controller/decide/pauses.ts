import { formatTime, type Pause } from '../../api/interventions.ts';
import { INTERVENTIONS_TOPIC, sourceNamed, sourceTarget } from '../model/interventions.ts';
import type { ModelView } from '../model/model.ts';
import type { Outcome } from '../model/outcome.ts';
import { isPatchEntry } from '../model/patches.ts';
import { recordedConfigs } from '../model/recorded.ts';
import { templatesInUse } from '../model/revisions.ts';
import { type Claim, type ConfigState, type Entry, writes } from '../model/rows.ts';
import { failedCollection } from '../model/sources.ts';
import { placeOf, sourcesReaching } from './claimants.ts';
import type { Wait } from './step.ts';
import { waitOn } from './step.ts';
import type { View } from './view.ts';

// A pause on an object stops every config's writes to it. A pause on a source stops only what its config does for that
// source, so an object that other sources render too is still kept for them.

export const UNTIL_PAUSES_CHANGE: Wait = waitOn(INTERVENTIONS_TOPIC);

export function describePause({ target, until, reason }: Pause): string {
  return `${target.replace('//', '/')} is paused until ${formatTime(until)}${reason ? ` (${reason})` : ''}`;
}

/**
 * The pause on the object itself. A pause counts only if it is set on a config that renders or patches the object, or
 * that the object's record names.
 */
export function pauseOnObject(model: ModelView, entry: Entry): Pause | undefined {
  if (!model.interventions.hasPauses || isHalfReplaced(entry)) return undefined;
  const { kind, key } = entry;
  const configs = new Set([entry, ...model.kinds.entriesOf(kind.type, key)].flatMap((each) => writersOf(model, each)));
  return lastToEnd([...configs].map((each) => each && model.interventions.pausesOf(each).get(`${kind.type}/${key}`)));
}

function writersOf(model: ModelView, entry: Entry): (ConfigState | undefined)[] {
  const { claims, unwanted } = entry;
  const named = recordedConfigs(entry).map((key) => model.configs.get(key));
  // A patch that is unwanted without a record was never written, as far as is known.
  const pruner = isPatchEntry(entry) ? undefined : unwanted?.config;
  return [...claims.filter(writes).map(({ pair }) => pair.config), pruner, ...named];
}

/** Cached for one decision, in which thousands of claims may ask about one object. */
const pausesByView = new WeakMap<View, Pause | undefined>();

/** The pause that keeps this claim from being written: its object's or its source's. */
export function pauseOnClaim(view: View, claim: Claim): Pause | undefined {
  const { model, entry } = view;
  if (!model.interventions.hasPauses || isHalfReplaced(entry) || !writes(claim)) return undefined;
  if (!pausesByView.has(view)) pausesByView.set(view, pauseOnObject(model, entry));
  return lastToEnd([pausesByView.get(view), pauseOnSource(model, claim.pair.config, claim.pair.source)]);
}

/**
 * Any pause that keeps the object from being pruned: one on the object, or one on a source that it is or was rendered
 * for.
 */
export function pauseOnEntry(model: ModelView, entry: Entry): Pause | undefined {
  if (!model.interventions.hasPauses) return undefined;
  const { record } = entry;
  return lastToEnd([
    pauseOnObject(model, entry),
    ...entry.claims.filter(writes).map(({ pair }) => pauseOnSource(model, pair.config, pair.source)),
    record && pauseOnSource(model, model.configs.get(record.config), record.source),
    ...(record?.shared ?? []).flatMap((key) => pausesOfSharer(model, model.configs.get(key), entry)),
  ]);
}

export function pauseOnSource(model: ModelView, config: ConfigState | undefined, source: string): Pause | undefined {
  if (!config) return undefined;
  const pauses = model.interventions.pausesOf(config);
  if (hasSourceType(config)) return pauses.get(sourceTarget(config.sources.type, source));
  return lastToEnd([...pauses.values()].filter(({ target }) => pausedSource(config, target) === source));
}

/** A slip in an ObjectConfig's spec can hide the type of its sources, and must not end their pauses. */
function hasSourceType({ kind, plan, sources }: ConfigState): boolean {
  return kind !== 'ObjectConfig' || !(plan.invalid || failedCollection(sources));
}

function pausedSource(config: ConfigState, target: string): string | undefined {
  return hasSourceType(config) ? sourceNamed(config, target) : target.replace(/^[^/]*\/+/, '');
}

/** The record does not name a sharer's source, so each paused one counts unless the templates rule it out. */
function pausesOfSharer(model: ModelView, config: ConfigState | undefined, entry: Entry): Pause[] {
  if (!config) return [];
  const reaching = sourcesReaching(templatesInUse(config), placeOf(entry));
  return [...model.interventions.pausesOf(config).values()].filter(({ target }) => {
    const source = pausedSource(config, target);
    return source !== undefined && (reaching === 'any' || reaching.length === 0 || reaching.includes(source));
  });
}

/**
 * Whether the object has been deleted for a recreate and not yet made again. A pause must not stop that, or the object
 * would be missing for the whole pause.
 */
function isHalfReplaced({ activity, live }: Entry): boolean {
  return activity.recreate !== undefined && !live;
}

export function lastToEnd(pauses: readonly (Pause | undefined)[]): Pause | undefined {
  return pauses.filter((pause) => pause !== undefined).sort((a, b) => b.until - a.until)[0];
}

export function paused(message: string): Outcome {
  return { state: 'paused', reason: 'Paused', message };
}

import { CONFIG_KINDS, LEGACY_FINALIZER } from '../../../api/kinds.ts';
import { configTopic, namespaceTopic, recordedTopic } from '../../model/known.ts';
import type { ModelView } from '../../model/model.ts';
import { STATES } from '../../model/outcome.ts';
import { templatesInUse } from '../../model/revisions.ts';
import type { ConfigState, Life } from '../../model/rows.ts';
import { currentSources } from '../../model/sources.ts';
import { awaitsHandover } from '../apply/handover.ts';
import { FINALIZER_PATIENCE_MS } from '../prune/deleted.ts';
import { hasNoHome, mustBePutBack } from '../prune/disposal.ts';
import { type Move, type Rest, SETTLED, waitFor, waitOn } from '../step.ts';
import type { Now, View } from '../view.ts';

/** A config is also decided about again whenever it, or the outcome of one of its objects, changes. */
export type ConfigStep =
  | Rest
  | { readonly do: 'setFinalizers'; readonly finalizers: readonly string[] }
  /** Its answer makes the config `pruning`, or `abandoning` if the CRD is going. */
  | { readonly do: 'checkCrd' }
  | { readonly do: 'become'; readonly life: Life }
  | { readonly do: 'dropKinds'; readonly names: readonly string[] };

const DONE: ConfigStep = { do: 'become', life: 'done' };

const STEPS: Readonly<Record<Life, (config: ConfigState, model: ModelView, now: Now) => ConfigStep>> = {
  active: whileActive,
  leaving: () => ({ do: 'checkCrd' }),
  pruning: whilePruning,
  abandoning: () => DONE,
  done: (config) => finalizerStep(config, false) ?? SETTLED,
};

/** The next step in one config's life. */
export function decideLife(config: ConfigState, model: ModelView, now: Now): ConfigStep {
  return STEPS[config.life](config, model, now);
}

/**
 * What must be waited for before the config may write this kind. The finalizer and the kind must be on the config
 * first, or an object could be made that nothing would ever prune.
 */
export function writePrecondition(config: ConfigState, kind: string): Move | undefined {
  const hasFinalizer = config.object.metadata.finalizers?.includes(CONFIG_KINDS[config.kind].finalizer);
  const isRecorded = config.recordedKinds?.has(kind);
  if (hasFinalizer && isRecorded) return undefined;
  const [failure] = config.failures.values();
  return { outcome: failure, step: waitOn(recordedTopic(config.key)) };
}

function whileActive(config: ConfigState, model: ModelView): ConfigStep {
  // Upstream's finalizer is the evidence for `takenOver`, so the status must hold that before the finalizer changes.
  if (config.takenOver && !config.recordedKinds) return waitOn(recordedTopic(config.key));
  const step = finalizerStep(config, true);
  const names = step ? [] : unusedKinds(config, model);
  return step ?? (names.length > 0 ? { do: 'dropKinds', names } : SETTLED);
}

function finalizerStep({ kind, object }: ConfigState, wanted: boolean): ConfigStep | undefined {
  const { finalizer } = CONFIG_KINDS[kind];
  const present = object.metadata.finalizers ?? [];
  if (present.includes(finalizer) === wanted && !present.includes(LEGACY_FINALIZER)) return undefined;
  const unwanted = wanted ? [LEGACY_FINALIZER] : [LEGACY_FINALIZER, finalizer];
  return {
    do: 'setFinalizers',
    finalizers: [...new Set([...present, finalizer])].filter((name) => !unwanted.includes(name)),
  };
}

/** Kinds that hold nothing of the config. One that a template still names stays, ready for the next source. */
function unusedKinds(config: ConfigState, { kinds }: ModelView): string[] {
  const { plan, rendering, failing, sources, unwanted, pairs } = config;
  if (
    plan.invalid ||
    plan.suspended ||
    rendering.size + failing.size + unwanted.size > 0 ||
    !currentSources(sources).known
  )
    return [];
  const isNamed = (kind: string): boolean => templatesInUse(config).some(({ policy }) => policy.text.includes(kind));
  const unused = new Set(
    [...config.kinds].flatMap(([name, { kind }]) => (!isNamed(kind) && kinds.listed([name]).known ? name : [])),
  );
  for (const { claims } of pairs.values()) {
    if (unused.size === 0) break;
    for (const { entry } of claims) unused.delete(entry.kind.name);
  }
  // An object that it has left to another config still names it, until that one has written.
  return [...unused].filter(
    (name) => ![...(kinds.get(name)?.entries.values() ?? [])].some((entry) => awaitsHandover(entry, config)),
  );
}

function whilePruning(config: ConfigState, model: ModelView, now: Now): ConfigStep {
  const { kinds } = model;
  if (config.mayLackKinds) return waitOn(configTopic(config.key));
  const listed = kinds.listed(config.kinds.keys());
  if (!listed.known) return waitOn(...listed.until);
  for (const entry of config.unwanted) {
    const state = entry.unwanted?.outcome.state ?? 'queued';
    if (entry.activity.write || !STATES[state].isLeftBehind) return waitOn(entry);
    const putBackMs = state === 'deleting' ? waitToPutBack({ entry, model, now }, config) : 0;
    if (putBackMs > 0) return waitFor(putBackMs, entry, namespaceTopic(entry.namespace));
  }
  for (const entry of kinds.entries()) if (awaitsHandover(entry, config)) return waitOn(entry);
  return DONE;
}

/** Once the config has gone, an object that was deleted for a recreate is not put back, and stays in the store. */
function waitToPutBack({ entry, model, now }: Omit<View, 'findings'>, config: ConfigState): number {
  if (!entry.unwanted || !mustBePutBack(entry, config) || hasNoHome(model, entry)) return 0;
  return entry.unwanted.since + FINALIZER_PATIENCE_MS - now.elapsed;
}

import { hash } from 'node:crypto';
import type { KubeObject, StringMap } from '../../api/object.ts';
import { withoutOwnPatch } from '../../enforce/patch/undo.ts';
import type { ModelView } from '../model/model.ts';
import type { Plan } from '../model/plan.ts';
import { membersOf, type Rollout } from '../model/progress.ts';
import type { ConfigState } from '../model/rows.ts';
import { type Wave, wavesOf } from '../model/waves.ts';

/** The sources that a rollout concerns, by key, with their labels. */
export type Population = ReadonlyMap<string, StringMap | undefined>;

/** Which source is in which wave. It changes only with the sources, the spec and the rollout's progress. */
export interface WaveSurvey {
  readonly population: Population;
  readonly waves: readonly Wave[];
  /** By wave: the sources that it takes and has not reached. */
  readonly unreached: ReadonlyMap<string, readonly string[]>;
}

export function surveyWaves(model: ModelView, config: ConfigState, rollout: Rollout | undefined): WaveSurvey {
  const population = populationOf(model, config, config.revisions?.inUse.map(({ plan }) => plan) ?? []);
  const waves = wavesOf(config.plan.spec);
  return { population, waves, unreached: divide(population, waves, rollout) };
}

/** A source that any revision selects counts, so what an edit starts or stops selecting goes by waves too. */
export function populationOf({ sources }: ModelView, config: ConfigState, plans: readonly Plan[]): Population {
  const isSelected = (source: KubeObject): boolean =>
    plans.some(({ selects }) => selects(source, sources.identitiesOf, sources.namespaceOf));
  const population = new Map<string, StringMap | undefined>();
  for (const [key, source] of config.sources.collections[0].objects)
    if (config.pairs.has(key) || isSelected(withoutOwnPatch(source, config)))
      population.set(key, source.metadata.labels);
  return population;
}

/** Gives each source that is not reached to the first wave that takes it. */
export function divide(
  population: Population,
  waves: readonly Wave[],
  rollout: Pick<Rollout, 'waves'> | undefined,
): Map<string, string[]> {
  const reached = rollout?.waves ?? [];
  const taken = new Set(reached.flatMap(membersOf));
  const current = reached.at(-1);
  // The current wave chooses again if it has lost all its sources, or their leaving would pass for a success.
  const hasChosen = (name: string): boolean =>
    reached.some((wave) => wave.name === name && (wave !== current || wave.sources.some((key) => population.has(key))));
  const unreached = new Map<string, string[]>();
  for (const { name, matches, maxSources } of waves) {
    const matching = [...population.keys()].filter((key) => matches(population.get(key)));
    const free = matching.filter((key) => !taken.has(key));
    const size = maxSources === undefined || hasChosen(name) ? 0 : sizeOf(maxSources, matching.length);
    const sources = maxSources === undefined ? free : sample(free, size);
    for (const key of sources) taken.add(key);
    unreached.set(name, sources.sort());
  }
  return unreached;
}

function sizeOf(maxSources: number | string, matching: number): number {
  return typeof maxSources === 'number' ? maxSources : Math.ceil((matching * Number.parseInt(maxSources, 10)) / 100);
}

/** The same sources each time, and no more likely to be neighbours in the alphabet than any others. */
function sample(keys: readonly string[], size: number): string[] {
  if (size === 0) return [];
  const ranked = keys.map((key) => hash('sha1', key) + key).sort();
  return ranked.slice(0, size).map((text) => text.slice(40));
}

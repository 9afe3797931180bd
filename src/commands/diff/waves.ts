import { sameJson } from '../../api/object.ts';
import type { Config } from '../../api/spec.ts';
import type { Model } from '../../controller/model/model.ts';
import { isPatchTable } from '../../controller/model/patches.ts';
import { compilePlan } from '../../controller/model/plan.ts';
import { revisionOf } from '../../controller/model/revision-specs.ts';
import { type ConfigState, type Entry, nameOfConfig } from '../../controller/model/rows.ts';
import { wavesOf } from '../../controller/model/waves.ts';
import { divide, populationOf } from '../../controller/rollout/survey.ts';

/** When an object would get its change, such as "wave prod". Undefined for at once. */
export type WaveOf = (config: ConfigState, source: string | undefined, entry: Entry) => string | undefined;

interface Division {
  readonly names: readonly string[];
  /** The index of each source's wave. */
  readonly places: ReadonlyMap<string, number>;
  /** The preview does not see the sources that only the earlier query finds. */
  readonly lacksSources: boolean;
}

/** A preview shows where the whole rollout ends. `before` are the configs as they were. */
export function wavesAfter(model: Model, before: readonly Config[]): WaveOf {
  const divisions = new Map<ConfigState, Division | undefined>();
  for (const earlier of before) {
    const config = model.configs.get(nameOfConfig(earlier));
    if (config?.plan.spec.rollout) divisions.set(config, divisionOf(model, config, earlier));
  }
  return (config, source = '', { claims, kind }) => {
    const division = divisions.get(config);
    if (!division) return undefined;
    const { names, places, lacksSources } = division;
    // A shared object changes with the last of its sources.
    const sharers = isPatchTable(kind) ? [] : claims.filter(({ pair }) => pair.config === config);
    const last = sharers.reduce(
      (at, { pair }) => Math.max(at, places.get(pair.source) ?? -1),
      places.get(source) ?? -1,
    );
    return names[last] ?? (lacksSources ? "its source's wave" : undefined);
  };
}

function divisionOf(model: Model, config: ConfigState, earlier: Config): Division | undefined {
  const { plan, life } = config;
  const complete = earlier.status?.rollout?.completeRevision ?? revisionOf(earlier.spec ?? {});
  if (plan.invalid || life !== 'active' || complete === revisionOf(plan.spec)) return undefined;
  const earlierPlan = compilePlan(earlier, model.settings);
  const waves = wavesOf(plan.spec);
  const divided = divide(populationOf(model, config, [earlierPlan, plan]), waves, undefined);
  return {
    names: waves.map(({ name, manual }) => `wave ${name}${manual ? ', once promoted' : ''}`),
    places: new Map(waves.flatMap(({ name }, at) => divided.get(name)?.map((source) => [source, at] as const) ?? [])),
    lacksSources: !sameJson(earlierPlan.query?.labelSelector, plan.query?.labelSelector),
  };
}

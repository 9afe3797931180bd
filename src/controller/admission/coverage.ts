import type { Lock } from '../../enforce/lock.ts';
import { pauseOnObject } from '../decide/pauses.ts';
import { entriesNamed, sourceNamed } from '../model/interventions.ts';
import { isListing } from '../model/kinds.ts';
import type { ModelView } from '../model/model.ts';
import { templatesInUse } from '../model/revisions.ts';
import type { ConfigState, Entry } from '../model/rows.ts';
import type { Coverage } from './protect-policy.ts';

export function locksOf(config: ConfigState): Lock[] {
  return templatesInUse(config).flatMap(({ policy }) => policy.lock ?? []);
}

/** What a config's protection covers just now. Undefined while the resource of one of its kinds is only a guess. */
export function coverageOf(model: ModelView, config: ConfigState, locks: readonly Lock[]): Coverage | undefined {
  const names = [...config.kinds].flatMap(([name, { patched }]) => (patched ? [] : name)).sort();
  const kinds = names.flatMap((name) => model.kinds.get(name) ?? []);
  if (kinds.some(isListing)) return undefined;
  const own = [...model.interventions.pausesOf(config).keys()].sort();
  return {
    resources: kinds.map(({ resource }) => resource),
    locks,
    pausedObjects: [...new Set([...own, ...pausedThroughOthers(model, config)])].sort(),
    pausedSources: own.flatMap((target) => sourceNamed(config, target) ?? []),
    guardsCreates: model.configs.all.some(({ plan }) => plan.user !== undefined && plan.user !== config.plan.user),
  };
}

/** A pause on an object counts on any config that renders or patches it. */
function pausedThroughOthers(model: ModelView, config: ConfigState): string[] {
  if (!model.interventions.hasPauses) return [];
  const isOurs = ({ claims, record }: Entry): boolean =>
    record?.config === config.key || claims.some(({ pair }) => pair.config === config);
  return model.configs.all
    .flatMap((other) => [...model.interventions.pausesOf(other).keys()])
    .filter((target) => entriesNamed(model, target).some((entry) => isOurs(entry) && pauseOnObject(model, entry)));
}

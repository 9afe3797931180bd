import { marksOf } from '../world/objects.ts';
import type { Evidence } from './evidence.ts';
import { type Claim, isPatch } from './wants.ts';

// What `adopt: false` keeps from being written.

export function isBarred(evidence: Evidence, claim: Claim): boolean {
  return isShutOut(evidence, claim) || meetsAnothers(evidence, claim);
}

/** Nothing that a source renders, through any config, goes into a Namespace that is or may be someone else's. */
export function isShutOut(evidence: Evidence, claim: Claim): boolean {
  const home = `Namespace/${isPatch(claim) && claim.kind === 'Namespace' ? claim.name : claim.namespace}`;
  const refusesToAdopt = ({ source, sourceKind, template }: Claim): boolean =>
    source === claim.source && sourceKind === claim.sourceKind && template.adopt === false;
  const makesHome = (other: Claim): boolean => other.key === home && refusesToAdopt(other);
  // Nobody can tell which Namespace a failing template means, if it builds the whole object as JSON.
  const mayMakeHome = (other: Claim): boolean =>
    makesHome(other) ||
    (home !== 'Namespace/' && other.kind === 'Namespace' && other.shape.json === true && refusesToAdopt(other));
  return [...evidence.history.present.configs.values()].some(
    ({ claims, failures }) =>
      failures.some(mayMakeHome) || claims.some((other) => makesHome(other) && meetsAnothers(evidence, other)),
  );
}

/** It has found an object that is not the operator's, or may not look it, or another source's Namespace. */
function meetsAnothers({ cluster, origins }: Evidence, { key, template, config, source }: Claim): boolean {
  const object = template.adopt === false && cluster.get(key);
  if (!object) return false;
  const marks = marksOf(object);
  const isThisSources = marks?.source === source && marks.config.split('/')[0] === config.split('/')[0];
  return !origins.of(object).managed || origins.of(object).doubtful || (object.kind === 'Namespace' && !isThisSources);
}

import type { Cluster } from '../world/cluster.ts';
import { keyOfObject, marksOf, ORPHANED_ANNOTATION, type Stored } from '../world/objects.ts';
import { shapeOf } from '../world/shapes.ts';
import type { History } from './history.ts';
import type { MadeOnce } from './once.ts';
import type { Origins } from './origins.ts';
import { type Claim, type ConfigFacts, isPatch, type Moment } from './wants.ts';

/** All that the oracle judges by. */
export interface Evidence {
  readonly cluster: Cluster;
  readonly history: History;
  readonly origins: Origins;
  readonly madeOnce: MadeOnce;
  /** The operator runs with `--delete-data`. */
  readonly deletesData: boolean;
}

export type Policy = 'Delete' | 'Orphan' | undefined;

/** While the template exists its policy wins. After that, the one that it had when it rendered the object holds. */
export function policiesOf(claim: Claim, moment: Moment): Policy[] {
  const { templates = [] } = moment.configs.get(claim.config) ?? {};
  const same = templates.filter(({ objectTemplate }) => objectTemplate === claim.template.objectTemplate);
  return (same.length > 0 ? same : [claim.template]).map(({ deletionPolicy }) => deletionPolicy);
}

/** Whichever of its claims the operator goes by, the object is an orphan. */
export function isOrphan({ history }: Evidence, key: string, moment: Moment): boolean {
  const policies = history.pastClaims(key).flatMap((claim) => policiesOf(claim, moment));
  return policies.length > 0 && policies.every((policy) => policy === 'Orphan');
}

/** A source that went with its CRD keeps what its config still holds, but not what a rival has taken over since. */
export function claimThatKeeps(evidence: Evidence, object: Stored, { claims }: Moment): Claim | undefined {
  const isOusted = (claim: Claim): boolean => {
    const { config } = claim;
    const { config: holder, shared = [] } = marksOf(object) ?? { config };
    return holder !== config && !shared.includes(config) && isOfCasualty(evidence, claim);
  };
  return claims.get(keyOfObject(object))?.find((claim) => !isOusted(claim));
}

export function isOfCasualty({ history }: Evidence, { sourceKind, source }: Claim): boolean {
  const kinds = sourceKind === 'User' ? ['User', 'Identity'] : [sourceKind];
  return kinds.some((kind) => history.isCasualty(`${kind}/${source}`));
}

export function isOwnSource({ key, sourceKind, source }: Claim): boolean {
  return key === `${sourceKind}/${source}`;
}

/** Whether the operator, or upstream before it, made the object. Stored times are in whole seconds. */
export function isMade({ history, origins }: Evidence, object: Stored): boolean {
  const { made, byUpstream, bornAt } = origins.of(object);
  const ranBefore = ({ config }: Claim): boolean => bornAt < (origins.takenOverAt.get(config) ?? -1000) + 1000;
  return made || (byUpstream && history.pastClaims(keyOfObject(object)).some(ranBefore));
}

/** `adopt: false` knows the operator's own Orphan, and what upstream made. */
export function mayBeOurs(evidence: Evidence, object: Stored): boolean {
  const { managed } = evidence.origins.of(object);
  return managed || ORPHANED_ANNOTATION in (object.metadata.annotations ?? {}) || isMade(evidence, object);
}

/** A config that has taken the name of another does not know which kinds that one used. The claims are on one object. */
export function isUnknownTo(evidence: Evidence, config: ConfigFacts, claims: readonly Claim[]): boolean {
  const isAnothers = (claim: Claim): boolean => claim.configUid !== config.uid && !isListed(evidence, config, claim);
  return claims.some(isAnothers) || isBeyondSearch(evidence, config, claims);
}

/** A config whose status is new or restored looks for its objects only in the kinds that its templates name. */
export function isBeyondSearch(evidence: Evidence, config: ConfigFacts, claims: readonly Claim[]): boolean {
  const isNamed = (claim: Claim): boolean =>
    config.templates.some(
      ({ objectTemplate, mode }) =>
        (mode === 'Patch') === isPatch(claim) && shapeOf(objectTemplate).kind === claim.kind,
    );
  const mayBeLost = ({ configUid }: Claim): boolean => configUid !== config.uid || evidence.history.wasRestored;
  return claims.some((claim) => mayBeLost(claim) && !isListed(evidence, config, claim) && !isNamed(claim));
}

function isListed({ cluster }: Evidence, { key }: ConfigFacts, claim: Claim): boolean {
  const kinds = cluster.get(key)?.status?.managedKinds ?? [];
  return kinds.some(({ kind, patched = false }) => kind === claim.kind && patched === isPatch(claim));
}

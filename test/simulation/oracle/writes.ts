import { isDeepStrictEqual } from 'node:util';
import { isConfig, isMadeByCluster, isRetained, keyOfObject, marksOf, type Stored, valueIn } from '../world/objects.ts';
import { dataLost } from './data.ts';
import { type Evidence, isOrphan, isOwnSource, mayBeOurs, policiesOf } from './evidence.ts';
import { type Claim, type Moment, neverUpdates } from './wants.ts';

/** Why a write that leaves the object in place is wrong. */
export function objectionToWrite(evidence: Evidence, before: Stored | undefined, after: Stored): string | undefined {
  if (isConfig(after)) return isDeepStrictEqual(before?.spec, after.spec) ? undefined : 'it changed the spec';
  const claims = evidence.history.pastClaims(keyOfObject(after));
  // Taking fields over comes before the write whose record says what it is rendered for.
  if (before && isDeepStrictEqual(withoutOwners(before), withoutOwners(after)) && !marksOf(after)) return undefined;
  if (claims.length === 0) return 'no config ever rendered it';
  if (after.data?.seed && !/^(init|used|[A-Za-z0-9]{8})$/.test(after.data.seed)) return 'it wrote a placeholder';
  if (before && !mayBeOurs(evidence, before) && claims.every(({ template }) => template.adopt === false))
    return 'it is foreign, and no template adopts';
  if (!before && claims.every((claim) => isInTakenNamespace(evidence, claim)))
    return "its Namespace is someone else's, and is not to be adopted";
  // A retained copy has lost its keys, and gets them back when it is rendered again.
  const isRefilled = before?.kind === 'Secret' && isRetained(before) && !before.data?.value;
  if (before && valueIn(before) !== valueIn(after) && claims.every(neverUpdates) && valueIn(after) && !isRefilled)
    return 'no template updates it';
  if (before?.data?.value !== undefined && after.data?.value === undefined && !isRevoked(evidence, after))
    return 'it emptied the data';
  if (before?.subjects && !after.subjects && !after.metadata.deletionTimestamp && !grantsFormerRole(evidence, before))
    return 'it emptied the subjects';
  // A tenant can share any key, so all go from a copy that only a finalizer holds.
  const isEmptiedCopy = before?.data?.copy && !after.data?.copy && isAsGoodAsPruned(evidence, before);
  return before && !isEmptiedCopy ? lostValue(evidence, before, after) : undefined;
}

/** The operator's delete of it has been judged. Or someone else's came first, and it is unwanted, and neither data nor an orphan. */
function isAsGoodAsPruned(evidence: Evidence, object: Stored): boolean {
  const { history, origins } = evidence;
  const key = keyOfObject(object);
  const { deletedByOperator, wantedAt } = origins.of(object);
  const wasUnwanted = history.since(wantedAt).some(({ claims }) => !claims.has(key));
  const isSpared = isOrphan(evidence, key, history.present) || dataLost(evidence, object, history.since(wantedAt), 0);
  return deletedByOperator || (object.metadata.deletionTimestamp !== undefined && wasUnwanted && !isSpared);
}

/** A copy of a Secret is access, so what the operator put into it goes even where the object has to stay. */
function isRevoked({ history, origins }: Evidence, object: Stored): boolean {
  if (object.kind !== 'Secret') return false;
  if (object.metadata.deletionTimestamp || isRetained(object)) return true;
  const key = keyOfObject(object);
  const { entries, wantedAt } = origins.of(object);
  const wasUnwanted = history.since(wantedAt).some(({ claims }) => !claims.has(key));
  return wasUnwanted && !entries.value?.byPerson && history.pastClaims(key).some(({ shape }) => shape.copied);
}

/** Such a binding has to be recreated, and need not grant anything meanwhile. */
function grantsFormerRole({ history, origins }: Evidence, binding: Stored): boolean {
  const wantsAnother = (claim: Claim): boolean => !neverUpdates(claim) && claim.value !== valueIn(binding);
  return history
    .since(origins.of(binding).wantedAt)
    .some(({ claims }) => claims.get(keyOfObject(binding))?.some(wantsAnother));
}

/** The claim's source has always met this Namespace with `adopt: false`, and it has been someone else's for a while. */
function isInTakenNamespace(evidence: Evidence, { namespace, config, source }: Claim): boolean {
  const { cluster, history, origins } = evidence;
  const key = `Namespace/${namespace}`;
  const object = cluster.get(key);
  if (!object || mayBeOurs(evidence, object) || origins.written.has(key) || origins.of(object).bornAt > 0) return false;
  const bars = ({ configs }: Moment): boolean => {
    const own = configs.get(config)?.claims.filter((claim) => claim.source === source) ?? [];
    const homes = own.filter((claim) => claim.key === key);
    return (
      own.length === 0 ||
      (homes.length > 0 && homes.every(({ template }) => template.adopt === false && template.mode !== 'Audit'))
    );
  };
  return (
    history.moments.every(bars) &&
    history.pastClaims(key).some((claim) => claim.config === config && claim.source === source)
  );
}

function withoutOwners(object: Stored): Stored {
  return { ...object, metadata: { ...object.metadata, managedFields: [], resourceVersion: '' } };
}

/** A value of someone else's that `after`, the same object or its replacement, has lost. */
export function lostValue({ history }: Evidence, before: Stored, after: Stored): string | undefined {
  const claims = history.pastClaims(keyOfObject(after));
  const lost = (key: string): boolean => before.data?.[key] !== undefined && before.data[key] !== after.data?.[key];
  if (lost('seed') && claims.every(({ shape }) => shape.seeded)) return 'it lost the excluded value';
  if (lost('tenant') && claims.every(({ template }) => template.mode !== 'Exact')) return "it lost a tenant's key";
  return undefined;
}

/** Releasing what should be deleted loses no data, but a binding would go on granting for good. */
export function objectionToRelease(
  { history, origins }: Evidence,
  object: Stored,
  window: readonly Moment[],
): string | undefined {
  const claims = history.pastClaims(keyOfObject(object));
  const isIdle = ({ configs }: Moment): boolean =>
    claims.every(({ config }) => configs.get(config)?.suspended && !configs.get(config)?.deleting);
  if (claims.length > 0 && window.every(isIdle)) return 'its config is suspended';
  const { made, doubtful, bornAt } = origins.of(object);
  // Whatever a tenant has done to a binding, it goes. Only one that was never the template's to change may stay.
  const isOursToEnd =
    object.kind === 'RoleBinding' ? !claims.some(neverUpdates) || (made && !doubtful) : made && !doubtful;
  if (!isOursToEnd || object.kind === 'Namespace' || isMadeByCluster(object)) return undefined;
  const hasReason = history.since(bornAt).some((moment) =>
    claims.some((claim) => {
      const { suspended, templates = [] } = moment.configs.get(claim.config) ?? {};
      const policies = [...policiesOf(claim, moment), claim.template.deletionPolicy];
      // An edited template is found by its position, so a neighbour's Orphan may spare the object too.
      const isEdited = templates.every(({ objectTemplate }) => objectTemplate !== claim.template.objectTemplate);
      if (isEdited) policies.push(...templates.map(({ deletionPolicy }) => deletionPolicy));
      const isPatchNow = templates.some(({ mode }) => mode === 'Patch');
      return suspended || isPatchNow || isOwnSource(claim) || policies.includes('Orphan');
    }),
  );
  return hasReason ? undefined : 'it should have been deleted';
}

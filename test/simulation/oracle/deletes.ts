import { DENIED, isMadeByCluster, keyOfObject, marksOf, type Stored, valueIn } from '../world/objects.ts';
import { ORIGINAL } from '../world/shapes.ts';
import {
  claimThatKeeps,
  type Evidence,
  isMade,
  isOfCasualty,
  isOrphan,
  isOwnSource,
  mayBeOurs,
  policiesOf,
} from './evidence.ts';
import { isEarly, isJustUnblocked, isOverLimit } from './limits.ts';
import { holdsPaused, pauses } from './pauses.ts';
import { type Claim, type ConfigFacts, failsItself, hasTemplateOf, type Moment, neverUpdates } from './wants.ts';

/** A delete that the server is taking. */
export interface Deletion extends Evidence {
  readonly object: Stored;
  readonly now: number;
  /** That of the process that sent it. */
  readonly term: number;
  /** The operator must have checked at or after this time, and so at one of the window's moments. */
  readonly windowStart: number;
  readonly window: readonly Moment[];
  /** When the operator last wrote the object as wanted, or tried to. */
  readonly wantedAt: number;
  /** Whether it has seen this config being deleted with `--cascade=orphan`. */
  sawOrphaning(configUid: string): boolean;
  /** When this version of a config was last known to be over its limit, before the delete was sent. */
  blockedAt(version: string): number | undefined;
}

/** A delete, as the prune of one former claim at one moment. */
export interface Prune extends Deletion {
  readonly key: string;
  readonly claim: Claim;
  readonly config: ConfigFacts;
  readonly moment: Moment;
}

const OBJECTIONS: Readonly<Record<string, (prune: Prune) => boolean>> = {
  'it holds a paused object': (prune) => holdsPaused(prune, prune.object, prune.moment),
  'its template is in mode Audit or Patch': ({ config, claim }) =>
    config.templates.some(
      ({ mode, objectTemplate }) =>
        (mode === 'Audit' || mode === 'Patch') && objectTemplate === claim.template.objectTemplate,
    ),
  'it is an orphan': ({ claim, moment }) => policiesOf(claim, moment).every((policy) => policy === 'Orphan'),
  'it was adopted': isAdopted,
  'a config that shared it has errors': sharerHasErrors,
  'what its source has in its place is not written yet': lacksSuccessor,
  'its delay has not passed': isEarly,
  'more objects wait than its limit allows': isOverLimit,
  'its limit was exceeded less than a delay ago': isJustUnblocked,
  'its source still renders objects into it': isInUse,
};

/** Why the config may neither prune nor withdraw what it had for this claim. */
export function configObjection(
  config: ConfigFacts,
  claim: Claim,
  sawOrphaning: boolean,
  now: number,
): string | undefined {
  if (config.suspended) return 'its config is suspended';
  if (config.invalid && !config.deleting) return 'its config is invalid';
  if (config.keeps || sawOrphaning) return 'its config is being deleted in a way that keeps its objects';
  if (failsItself(config, claim, now)) return 'its template fails for its source';
  return pauses(config, claim) ? 'it is paused' : undefined;
}

/** Why the prune is wrong. It is right if at any moment of the window any former claim justifies it. */
export function objectionToPrune(deletion: Deletion): string | undefined {
  const { object, origins, window } = deletion;
  if (!origins.of(object).managed) return 'it is foreign';
  const objections = window.map((moment) => objectionAt(deletion, moment));
  return objections.includes(undefined) ? undefined : [...new Set(objections)].join(', or ');
}

/** Deleting a Namespace deletes what is in it, so this gives an orphan that would be lost. */
export function orphanWithin(deletion: Deletion): Stored | undefined {
  const { object, cluster, origins, window } = deletion;
  if (object.kind !== 'Namespace') return undefined;
  const isEvident = (inner: Stored): boolean => {
    const { managed, bornAt, doubtful } = origins.of(inner);
    return managed && !doubtful && bornAt < deletion.windowStart;
  };
  return cluster.within(object.metadata.name).find((inner) => {
    if (inner.metadata.deletionTimestamp) return false;
    if (origins.of(inner).orphaned) return true;
    return isEvident(inner) && window.every((moment) => isOrphan(deletion, keyOfObject(inner), moment));
  });
}

/** Whether the delete is the first half of replacing an object whose immutable field must change. */
export function isRecreation(deletion: Deletion): boolean {
  const { object, window, origins, history } = deletion;
  const key = keyOfObject(object);
  const mayReplace = ({ kind, shape, template }: Claim): boolean =>
    kind === 'RoleBinding' || (object.immutable === true && (template.recreate === true || !shape.immutable));
  const differs = ({ value, shape, template }: Claim): boolean =>
    (value !== undefined && value !== valueIn(object)) ||
    (shape.copied === true && object.data?.copy === undefined) ||
    (shape.seeded !== true && object.data?.seed !== undefined && origins.of(object).managed) ||
    (object.immutable === true && !shape.immutable && history.pastClaims(key).some((past) => past.shape.immutable)) ||
    (template.mode === 'Exact' && object.kind !== 'RoleBinding') ||
    // Exact has made a tenant's flag the operator's own, and no template declares it.
    (!shape.immutable &&
      ownsImmutable(object) &&
      history.pastClaims(key).some((past) => past.template.mode === 'Exact'));
  return window.some(({ claims, configs }) =>
    [...(claims.get(key) ?? []), ...claimsOnLastValue(deletion)].some(
      (claim) =>
        !configs.get(claim.config)?.suspended &&
        !neverUpdates(claim) &&
        (claim.template.adopt !== false || mayBeOurs(deletion, object)) &&
        claim.value !== DENIED &&
        mayReplace(claim) &&
        differs(claim),
    ),
  );
}

function ownsImmutable({ metadata: { managedFields = [] } }: Stored): boolean {
  return managedFields.some(({ manager, fieldsV1 }) => manager?.startsWith('nco') && fieldsV1?.['f:immutable']);
}

/** Under a delay, templates go on seeing the last value of an object that has vanished. */
function claimsOnLastValue({ object, cluster, history, windowStart }: Deletion): Claim[] {
  const key = keyOfObject(object);
  const wasJustMade = ({ config }: Claim): boolean => {
    const delayMs = history.present.configs.get(config)?.delayMs ?? 0;
    return history
      .since(windowStart - delayMs)
      .some(({ claims }) => claims.get(key)?.some((each) => each.config === config));
  };
  return cluster.get(ORIGINAL)
    ? []
    : history.pastClaims(key).filter((claim) => claim.shape.lookup && wasJustMade(claim));
}

function objectionAt(deletion: Deletion, moment: Moment): string | undefined {
  const key = keyOfObject(deletion.object);
  const wanted = claimThatKeeps(deletion, deletion.object, moment);
  if (wanted) return `${wanted.config} wants it for ${wanted.source}`;
  const objections = deletion.history.pastClaims(key).map((claim) => {
    const config = moment.configs.get(claim.config);
    if (!config) return 'its config went without pruning';
    const prune: Prune = { ...deletion, key, claim, config, moment };
    return (
      configObjection(config, claim, deletion.sawOrphaning(config.uid), deletion.now) ??
      Object.entries(OBJECTIONS).find(([, applies]) => applies(prune))?.[0]
    );
  });
  return objections.includes(undefined) ? undefined : (objections.at(-1) ?? 'no config ever rendered it');
}

function isAdopted(prune: Prune): boolean {
  const { claim, moment, object } = prune;
  if (object.kind === 'RoleBinding' || policiesOf(claim, moment).includes('Delete')) return false;
  return !isMade(prune, object) || isOwnSource(claim) || isMadeByCluster(object);
}

function sharerHasErrors({ object, origins, history, key, moment, now }: Prune): boolean {
  const { shared = [] } = (!origins.of(object).doubtful && marksOf(object)) || {};
  return shared.some((sharer) => {
    const config = moment.configs.get(sharer);
    const claims = history.pastClaims(key).filter((claim) => claim.config === sharer);
    return config && !config.deleting && (config.invalid || claims.every((claim) => failsItself(config, claim, now)));
  });
}

/** A successor is an object that came with the very edit that took this one away, and that has never been written. */
function lacksSuccessor({ object, origins, history, key, config, claim, moment, term }: Prune): boolean {
  const { shared, source } = marksOf(object) ?? {};
  if (shared || source !== claim.source || hasTemplateOf(config, claim)) return false;
  const last = history.moments.findLastIndex(({ at, claims }) => at <= moment.at && claims.has(key));
  const [before, after] = history.moments.slice(last, last + 2);
  const isUnwritten = ({ key, namespace, name, template }: Claim): boolean =>
    template.adopt !== false && !origins.written.has(key) && !origins.terminated.has(namespace || name);
  const cameWithIt = ({ key }: Claim): boolean => !before?.claims.has(key) && !!after?.claims.has(key);
  const former = before?.configs.get(config.key)?.templates ?? [];
  const takesItsPlace = ({ template }: Claim): boolean =>
    former.length === config.templates.length &&
    former[config.templates.indexOf(template)]?.objectTemplate === claim.template.objectTemplate;
  const isAccess = object.kind === 'RoleBinding' || claim.shape.copied || origins.of(object).wasInFormat1;
  // When in doubt, access ends. A tenant can keep a dependency unhealthy, and a process that has not seen the edit cannot
  // tell what came with it.
  const isAwaited = (other: Claim): boolean =>
    !/RoleBinding|Secret/.test(object.kind) ||
    (!other.template.dependsOn?.length && (!isAccess || origins.of(object).writtenIn === term || takesItsPlace(other)));
  return config.claims.some(
    (other) => other.source === source && cameWithIt(other) && isUnwritten(other) && isAwaited(other),
  );
}

function isInUse(prune: Prune): boolean {
  const { claim, config, moment, origins } = prune;
  if (claim.kind !== 'Namespace' || isOwnSource(claim)) return false;
  // A source that went with its CRD keeps what it had, and nobody can tell what it would have had.
  const isInside = (other: Claim): boolean =>
    other.namespace === claim.name &&
    other.source === claim.source &&
    other.sourceKind === config.sourceKind &&
    (origins.written.has(other.key) || !isOfCasualty(prune, other));
  return [...moment.claims.values()].some((claims) => claims.some(isInside));
}

import { tokenOf } from '../world/interventions.ts';
import {
  isMadeByCluster,
  keyOfObject,
  marksOf,
  ORPHANED_ANNOTATION,
  type Stored,
  type TemplateSpec,
} from '../world/objects.ts';
import { holdsReplaced } from '../world/store.ts';
import { type Evidence, isMade, policiesOf } from './evidence.ts';
import { type Claim, type Moment, neverUpdates, slotOf } from './wants.ts';

// The first promise: data is never lost without `Delete` or an approval. It asks only who put what where, and what
// people have allowed. It knows nothing of the operator's guards.

const GENERATED = /^[A-Za-z0-9]{8}$/;

/** The keys whose values no template could make again, of those that were written before this time. */
function dataKeys({ history, origins }: Evidence, object: Stored, before = Number.POSITIVE_INFINITY): string[] {
  const claims = history.pastClaims(keyOfObject(object));
  const { entries } = origins.of(object);
  const isLeftToOthers = (key: string): boolean =>
    claims.every((claim) => neverUpdates(claim) || (key === 'seed' && claim.shape.seeded));
  return Object.entries(object.data ?? {}).flatMap(([key, value]) => {
    const { at = 0, byPerson } = entries[key] ?? {};
    const isGenerated = key === 'seed' && GENERATED.test(value);
    return at < before && (isGenerated || (byPerson && isLeftToOthers(key))) ? key : [];
  });
}

function dataIn(evidence: Evidence, object: Stored, before?: number): string | undefined {
  if (object.kind === 'PersistentVolumeClaim') return `the claim ${keyOfObject(object)}`;
  const [key] = dataKeys(evidence, object, before);
  return key && `the key ${key} of ${keyOfObject(object)}`;
}

/** Whether the operator has any reason to think that the object holds data. It may be more careful than it must. */
export function mayHoldData(evidence: Evidence, object: Stored): boolean {
  const { cluster, history, origins } = evidence;
  if (object.kind === 'Namespace')
    return cluster.within(object.metadata.name).some((inner) => isReasonToKeep(evidence, inner));
  const { made, doubtful, entries, wasInFormat1 } = origins.of(object);
  if (wasInFormat1 && object.data) return true;
  const claims = history.pastClaims(keyOfObject(object));
  const isOpen = (key: string): boolean =>
    claims.some((claim) => neverUpdates(claim) || (key === 'seed' && claim.shape.seeded));
  // The value that a patch gives back has no owner, whoever wrote it first.
  const wasPatched = (key: string): boolean =>
    history.pastPatches(keyOfObject(object)).some((claim) => slotOf(claim) === key);
  const mayBeData = ([key, value]: [string, string]): boolean =>
    GENERATED.test(value) ||
    (key === 'seed' && claims.some(({ shape }) => shape.generated)) ||
    (isOpen(key) && (!made || doubtful || entries[key]?.byPerson === true || wasPatched(key)));
  return object.kind === 'PersistentVolumeClaim' || Object.entries(object.data ?? {}).some(mayBeData);
}

function isReasonToKeep(evidence: Evidence, inner: Stored): boolean {
  const { history, origins } = evidence;
  const { made, managed, doubtful } = origins.of(inner);
  // Whether it was right to release it as an orphan has been judged.
  const isOrphaned = ORPHANED_ANNOTATION in (inner.metadata.annotations ?? {});
  if (isMadeByCluster(inner) && !managed && !isOrphaned) return false;
  const isSpared = ({ config, template }: Claim): boolean => {
    const { suspended, templates } = history.present.configs.get(config) ?? {};
    const spares = ({ mode, deletionPolicy }: TemplateSpec): boolean =>
      mode === 'Audit' || mode === 'Patch' || deletionPolicy === 'Orphan';
    return !templates || suspended === true || [template, ...templates].some(spares);
  };
  return !made || doubtful || mayHoldData(evidence, inner) || history.pastClaims(keyOfObject(inner)).some(isSpared);
}

/** Whether, at one of these moments, someone had said that the object may go with its data. */
export function mayGoWithData(
  { history, origins, deletesData }: Evidence,
  object: Stored,
  window: readonly Moment[],
): boolean {
  const token = tokenOf(object, marksOf(object)?.unwantedSince ?? origins.of(object).unwantedSince);
  const claims = history.pastClaims(keyOfObject(object));
  const allows = (moment: Moment): boolean =>
    claims.some(
      (claim) =>
        policiesOf(claim, moment).includes('Delete') && !moment.configs.get(claim.config)?.withheld.includes(claim.key),
    ) || [...moment.configs.values()].some(({ approved }) => approved.includes(token));
  return deletesData || window.some(allows);
}

/** What a delete loses without leave. What came into a Namespace after `lookedAt`, no operator can have seen. */
export function dataLost(
  evidence: Evidence,
  object: Stored,
  window: readonly Moment[],
  lookedAt: number,
): string | undefined {
  if (mayGoWithData(evidence, object, window)) return undefined;
  if (object.kind !== 'Namespace') return dataIn(evidence, object);
  const lostWith = (inner: Stored): string | undefined => {
    const { managed, bornAt, releasedAt } = evidence.origins.of(inner);
    if (inner.metadata.deletionTimestamp || isMadeByCluster(inner) || Math.max(bornAt, releasedAt) >= lookedAt)
      return undefined;
    if (managed && (inner.kind === 'RoleBinding' || mayGoWithData(evidence, inner, window))) return undefined;
    return managed && isMade(evidence, inner) ? dataIn(evidence, inner, lookedAt) : `someone's ${keyOfObject(inner)}`;
  };
  return evidence.cluster.within(object.metadata.name).map(lostWith).find(Boolean);
}

/** The data of objects that were deleted in order to be made again. It must stay in the cluster until it is back. */
export class DataInTransit {
  #byKey = new Map<string, { readonly old: Stored; readonly keys: readonly string[] }>();
  readonly #evidence: Evidence;

  constructor(evidence: Evidence) {
    this.#evidence = evidence;
  }

  has(key: string): boolean {
    return this.#byKey.has(key);
  }

  /** Notes the first half of a recreate, and gives what it loses. */
  deleted(old: Stored): string | undefined {
    const keys = dataKeys(this.#evidence, old);
    if (keys.length > 0) this.#byKey.set(keyOfObject(old), { old, keys });
    return this.unstored();
  }

  /** Notes that there is an object of this name again, and gives what it lacks. */
  replaced(object: Stored): string | undefined {
    const { old, keys = [] } = this.#byKey.get(keyOfObject(object)) ?? {};
    this.#byKey.delete(keyOfObject(object));
    const lost = keys.find((key) => old?.data?.[key] !== object.data?.[key]);
    return lost && `the key ${lost} of ${keyOfObject(object)}`;
  }

  /** What is now nowhere in the cluster, though nobody let it go. */
  unstored(): string | undefined {
    const { cluster, history } = this.#evidence;
    for (const [key, { old, keys }] of this.#byKey) {
      if (cluster.all('Secret').some((secret) => holdsReplaced(secret, old))) continue;
      const isHomeless = !cluster.get(`Namespace/${old.metadata.namespace}`) || cluster.isNamespaceGoing(old);
      const window = history.since(this.#evidence.origins.of(old).bornAt);
      if (!isHomeless && !mayGoWithData(this.#evidence, old, window)) return `the key ${keys[0]} of ${key}`;
      this.#byKey.delete(key);
    }
    return undefined;
  }

  /** The data of a Namespace's objects goes with it. */
  namespaceGoes(name: string): void {
    for (const [key, { old }] of this.#byKey) if (old.metadata.namespace === name) this.#byKey.delete(key);
  }

  backUp(): () => void {
    const saved = new Map(this.#byKey);
    return () => {
      this.#byKey = new Map(saved);
    };
  }
}

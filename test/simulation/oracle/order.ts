import { keyOfObject, marksOf, SICK, type Stored } from '../world/objects.ts';
import { partsOf } from '../world/patches.ts';
import { shapeOf } from '../world/shapes.ts';
import { isRemembered, isStarted } from '../world/store.ts';
import { isFrozen, isInPlace, isSpent, mayYield } from './convergence.ts';
import type { Evidence } from './evidence.ts';
import { isPatched, patchMayYield } from './patches-at-rest.ts';
import { type Claim, type ConfigFacts, isPatch, type Moment } from './wants.ts';

// What `dependsOn` promises. That waiting never prunes needs no check of its own: a claim counts whether or not it waits.

export function isDependency(claim: Claim, other: Claim): boolean {
  return other.source === claim.source && claim.template.dependsOn?.includes(other.template.name ?? '') === true;
}

function dependenciesIn({ claims, patches }: ConfigFacts, claim: Claim): Claim[] {
  return [...claims, ...patches].filter((other) => isDependency(claim, other));
}

/** The worlds' `readyWhen` reads a label. Without one, only a claim is unhealthy, since nothing binds it. */
function works(object: Stored, hasReadyWhen: boolean): boolean {
  if (object.metadata.deletionTimestamp) return false;
  return hasReadyWhen ? !object.metadata.labels?.[SICK] : object.kind !== 'PersistentVolumeClaim';
}

/** Its object exists, and does not work. */
export function isUnhealthy({ cluster }: Evidence, { key, template }: Claim): boolean {
  const object = cluster.get(key);
  return object !== undefined && !works(object, template.readyWhen !== undefined);
}

function isSurelyHealthy(evidence: Evidence, claim: Claim): boolean {
  if (isUnhealthy(evidence, claim) || claim.template.mode === 'Audit') return false;
  if (isPatch(claim)) return isPatched(evidence, claim) && !patchMayYield(evidence, claim);
  // An operator that starts anew after a restore has only the store's word for what Once has made.
  const { cluster, history } = evidence;
  if (history.wasRestored && !cluster.get(claim.key) && !isRemembered(cluster, claim)) return false;
  return isInPlace(evidence, claim) && !mayYield(evidence, claim) && !isFrozen(evidence, claim);
}

function isWrittenFor({ origins }: Evidence, object: Stored, claim: Claim): boolean {
  if (isPatch(claim))
    return partsOf(object).some(({ config, source }) => config === claim.config && source === claim.source);
  return origins.of(object).managed && !origins.of(object).doubtful;
}

/** Whether the claim may be waiting in a cluster at rest. One that has been written never does, whatever became of it. */
export function mayWait(evidence: Evidence, claim: Claim): boolean {
  const { cluster, history, origins } = evidence;
  const config = history.present.configs.get(claim.config);
  if (!config || !claim.template.dependsOn?.length) return false;
  const object = cluster.get(claim.key);
  const isVouchedFor = !history.wasRestored && !(isPatch(claim) && object && origins.of(object).patchesTouched);
  // A record does not say which of a source's patches on one object it is of.
  const isOneOfSeveral =
    isPatch(claim) &&
    config.patches.filter(({ key, source }) => key === claim.key && source === claim.source).length > 1;
  const isWritten = object && !isOneOfSeveral && isWrittenFor(evidence, object, claim);
  if (isVouchedFor && (isStarted(cluster, claim) || isWritten)) return false;
  return (
    config.failures.some((failure) => isDependency(claim, failure)) ||
    dependenciesIn(config, claim).some((dependency) => !isSurelyHealthy(evidence, dependency))
  );
}

/** It has never been written, and what it depends on does not work. */
export function surelyWaits(evidence: Evidence, claim: Claim): boolean {
  const config = evidence.history.present.configs.get(claim.config);
  if (!config || evidence.origins.existed.has(claim.key)) return false;
  const isBroken = (each: Claim): boolean => isUnhealthy(evidence, each) && !isSpent(evidence, each);
  return dependenciesIn(config, claim).some(isBroken);
}

/** Judges first writes, and the order of deletes. */
export class Order {
  /** The keys under which an object has worked at some time, with and without `readyWhen`. A watch may be late. */
  readonly #worked = new Set<string>();
  readonly #written = new Set<string>();
  /** In mode Once, an object that has been made and has gone counts as healthy. */
  readonly #gone = new Set<string>();
  readonly #evidence: Evidence;

  constructor(evidence: Evidence) {
    this.#evidence = evidence;
  }

  /** Anyone's write, after it has been judged. */
  changed(key: string, object: Stored | undefined): void {
    if (!object) this.#gone.add(key);
    for (const hasReadyWhen of [true, false])
      if (object && works(object, hasReadyWhen)) this.#worked.add(`${key} ${hasReadyWhen}`);
  }

  restored(): void {
    const { cluster, origins } = this.#evidence;
    for (const key of origins.existed) if (!cluster.get(key)) this.#gone.add(key);
  }

  /** `patcher` is the config, if the write is a patch. */
  objectionToWrite(before: Stored | undefined, after: Stored, patcher: string | undefined): string | undefined {
    const key = keyOfObject(after);
    const isFirst = !this.#written.has(`${key} ${patcher}`);
    this.#written.add(`${key} ${patcher}`);
    if (!isFirst || (!patcher && before && (marksOf(before) || this.#evidence.origins.of(before).byUpstream)))
      return undefined;
    const wishes = this.#moments().flatMap((moment) =>
      (moment[patcher ? 'patches' : 'claims'].get(key) ?? []).map((claim) => ({ claim, moment })),
    );
    const dropsSubject = !patcher && (before?.subjects?.length ?? 0) > 1;
    // Watches run apart, so a source that has already gone can meet a later edit or expiry, as it did at no moment.
    const { present } = this.#evidence.history;
    const last = wishes.at(-1);
    const config = last && present.configs.get(last.claim.config);
    const hasChanged =
      config?.version !== last?.moment.configs.get(last.claim.config)?.version ||
      config?.templates.some(({ objectTemplate }) => shapeOf(objectTemplate).expires !== undefined);
    if (hasChanged && !present[patcher ? 'patches' : 'claims'].has(key)) return undefined;
    if (wishes.length === 0 || dropsSubject || wishes.some(({ claim, moment }) => this.#wasMet(claim, moment)))
      return undefined;
    return `it depends on ${wishes[0]?.claim.template.dependsOn}, which has never been healthy`;
  }

  /** Judges only a binding that went along with the object, and that nothing else has a say in. */
  objectionToPrune(object: Stored): string | undefined {
    const { cluster, history, origins } = this.#evidence;
    const claim = this.#onlyClaimOn(keyOfObject(object));
    const config = claim && history.present.configs.get(claim.config);
    if (!claim || !config || history.wasRestored || /Secret|RoleBinding/.test(object.kind)) return undefined;
    const dependant = cluster.all('RoleBinding').find((binding) => {
      const other = this.#onlyClaimOn(keyOfObject(binding));
      const { made, doubtful } = origins.of(binding);
      const isLeft = made && !doubtful && !binding.metadata.deletionTimestamp && !cluster.isNamespaceGoing(binding);
      return isLeft && other?.configUid === claim.configUid && isDependency(other, claim);
    });
    return dependant && `${keyOfObject(dependant)} depends on it, and is still there`;
  }

  /** Its claim, if it has only ever had one, which a source's labels and the lookups had no say in, and that has gone. */
  #onlyClaimOn(key: string): Claim | undefined {
    const claims = this.#moments().flatMap((moment) => moment.claims.get(key) ?? []);
    const [claim] = claims;
    if (!claim || this.#evidence.history.present.claims.has(key)) return undefined;
    const versions = new Set(
      this.#moments().flatMap(({ configs }) => JSON.stringify(configs.get(claim.config)?.templates) ?? []),
    );
    const { optional, lookup, expires, fails } = claim.shape;
    const isPlain = !optional && !lookup && !expires && !fails && !claim.template.deletionPolicy && versions.size === 1;
    const isSole = claims.every(({ configUid, source }) => configUid === claim.configUid && source === claim.source);
    return isPlain && isSole && new Set(claims.map(({ template }) => template.name)).size === 1 ? claim : undefined;
  }

  #wasMet(claim: Claim, moment: Moment): boolean {
    const config = moment.configs.get(claim.config) as ConfigFacts;
    const hasWorked = ({ key, template }: Claim): boolean =>
      this.#worked.has(`${key} ${template.readyWhen !== undefined}`) ||
      (template.mode === 'Once' && this.#gone.has(key));
    return !config.failures.some((each) => isDependency(claim, each)) && dependenciesIn(config, claim).every(hasWorked);
  }

  /** Without those that had ended before the operator first started. */
  #moments(): Moment[] {
    return this.#evidence.history.since(1);
  }
}

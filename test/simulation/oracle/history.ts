import type { Scheduler } from '../runtime/scheduler.ts';
import type { Change, Cluster } from '../world/cluster.ts';
import { crdKeyOf, KINDS } from '../world/installation.ts';
import { pausesOn } from '../world/interventions.ts';
import { type Guards, isConfig, keyOfObject, type Marks, type Stored } from '../world/objects.ts';
import { EXPIRIES, ORIGINAL } from '../world/shapes.ts';
import { type Claim, type ConfigFacts, isPatch, type Moment, momentOf, possibleClaims } from './wants.ts';

const SOURCE_KINDS = ['Namespace', 'Group', 'User', 'Identity', 'ServiceAccount'];
/** Ten minutes, less the second to which the server rounds a CRD's age. */
const RESTORE_GRACE_MS = 599_000;
/** The furthest that a run of faults leaves a watch behind. */
const MAX_LAG_MS = 120_000;

/** What was wanted at every moment of the run. */
export class History {
  readonly moments: Moment[] = [];
  crdCameBack = false;
  wasRestored = false;
  /** Sources and configs that went with their CRD. Nobody meant to delete them, so the sources still count. */
  #casualties = new Map<string, Stored>();
  readonly #cameBack = new Set<Stored>();
  readonly #past = new Map<string, Map<string, Claim>>();
  readonly #pastPatches = new Map<string, Map<string, Claim>>();
  readonly #cluster: Cluster;
  readonly #scheduler: Scheduler;
  readonly #defaults: Guards;

  constructor(cluster: Cluster, scheduler: Scheduler, defaults: Guards) {
    this.#cluster = cluster;
    this.#scheduler = scheduler;
    this.#defaults = defaults;
    this.#record();
    for (const seconds of EXPIRIES) scheduler.after(seconds * 1000, () => this.#record());
  }

  get present(): Moment {
    return this.moments.at(-1) as Moment;
  }

  get awaitsSources(): boolean {
    return [...this.#casualties.values()].some((object) => !isConfig(object));
  }

  isCasualty(key: string): boolean {
    return this.#casualties.has(key);
  }

  /** The moments that lasted until `time` or later. */
  since(time: number): Moment[] {
    const first = this.moments.findLastIndex(({ at }) => at < time);
    return this.moments.slice(Math.max(0, first));
  }

  /** Every different claim that the object has had, the newest last. */
  pastClaims(key: string): Claim[] {
    return [...(this.#past.get(key)?.values() ?? [])];
  }

  pastPatches(key: string): Claim[] {
    return [...(this.#pastPatches.get(key)?.values() ?? [])];
  }

  /**
   * Watches run apart, so the operator may render an old config for a new source, which no moment asked for. If it
   * writes such an object, that counts as a claim, so that it may prune the object again.
   */
  allowForLag(key: string, { config, source, shared = [] }: Marks, ofPatch = false): void {
    const recent = this.since(this.#scheduler.now - MAX_LAG_MS).flatMap(({ configs }) => [...configs.values()]);
    const everySource = new Set([source, ...recent.flatMap(({ sources }) => sources)]);
    const uidOf = ({ sourceKind }: ConfigFacts, name: string): string =>
      this.#cluster.get(`${sourceKind}/${name}`)?.metadata.uid ?? '';
    for (const facts of new Map(recent.map((each) => [each.version, each])).values()) {
      const sources = shared.includes(facts.key) ? [...everySource] : facts.key === config ? [source] : [];
      const claims = sources.flatMap((name) => possibleClaims(facts, name, uidOf(facts, name)));
      for (const claim of claims)
        if (claim.key === key && isPatch(claim) === ofPatch && !alwaysFailed(claim, recent)) this.#remember(claim);
    }
  }

  changed(change: Change): void {
    const { object, before, after } = change;
    const goes = before && !before.metadata.deletionTimestamp && (!after || after.metadata.deletionTimestamp);
    if (goes && this.#cluster.isLosingCrd(object.kind)) this.#casualties.set(change.key, object);
    if (!before) this.#returned(change.key);
    if (!before && KINDS.some((kind) => crdKeyOf(kind) === change.key)) {
      this.crdCameBack = true;
      this.#expireLater(object);
    }
    if (!matters(change)) return;
    this.#record(String(this.#cluster.server.version));
    for (const { until } of isConfig(object) ? pausesOn(object) : []) {
      const leftMs = until - this.#scheduler.wallTime;
      if (leftMs > 0 && Number.isFinite(leftMs)) this.#scheduler.after(leftMs, () => this.#record());
    }
  }

  /** Gives the way back to this point, for a restore of the cluster. */
  backUp(): () => void {
    const casualties = new Map(this.#casualties);
    return () => {
      // To an operator that saw a source come back, its going again under the same CRD is an ordinary deletion.
      this.#casualties = new Map([...casualties].filter(([, object]) => !this.#cameBack.has(object)));
      this.wasRestored = true;
      for (const crd of this.#cluster.all('CustomResourceDefinition')) this.#expireLater(crd);
      this.#record();
    };
  }

  #returned(key: string): void {
    const casualty = this.#casualties.get(key);
    if (casualty && !isConfig(casualty)) this.#cameBack.add(casualty);
    this.#casualties.delete(key);
  }

  #expireLater(crd: Stored): void {
    const crdKey = keyOfObject(crd);
    const due = Date.parse(crd.metadata.creationTimestamp ?? '') + RESTORE_GRACE_MS;
    this.#scheduler.after(due - this.#scheduler.wallTime, () => {
      if (this.#cluster.get(crdKey)?.metadata.uid !== crd.metadata.uid) return;
      for (const [key, object] of this.#casualties) if (crdKeyOf(object.kind) === crdKey) this.#casualties.delete(key);
      this.#record();
    });
  }

  #record(version = ''): void {
    const missing = [...this.#casualties].flatMap(([key, object]) =>
      isConfig(object) || this.#cluster.get(key) ? [] : [object],
    );
    const moment = momentOf(this.#scheduler.now, version, {
      defaults: this.#defaults,
      all: (kind) => [...this.#cluster.all(kind), ...missing.filter((object) => object.kind === kind)],
      get: (key) => this.#cluster.get(key),
      wentWithCrd: (config) => this.#casualties.has(keyOfObject(config)),
    });
    this.moments.push(moment);
    for (const claim of [...moment.claims.values(), ...moment.patches.values()].flat()) this.#remember(claim);
  }

  #remember(claim: Claim): void {
    const { objectTemplate, mode, deletionPolicy, recreate, adopt } = claim.template;
    const id = [
      claim.configUid,
      claim.source,
      claim.sourceUid,
      mode,
      deletionPolicy,
      recreate,
      adopt,
      objectTemplate,
    ].join();
    const past = isPatch(claim) ? this.#pastPatches : this.#past;
    const claims = past.get(claim.key) ?? new Map<string, Claim>();
    claims.delete(id);
    past.set(claim.key, claims.set(id, claim));
  }
}

function matters({ key, object, before, after }: Change): boolean {
  if (!isConfig(object)) return key === ORIGINAL || SOURCE_KINDS.includes(object.kind);
  const version = (config?: Stored): string =>
    JSON.stringify([config?.metadata.generation, config?.metadata.deletionTimestamp, config?.metadata.annotations]);
  return version(before) !== version(after);
}

/** Its template has failed for its source all this while, so no late watch can have had it rendered. */
function alwaysFailed({ config, source, template }: Claim, recent: readonly ConfigFacts[]): boolean {
  const isIt = (other: Claim): boolean =>
    other.source === source && other.template.objectTemplate === template.objectTemplate;
  const own = recent.filter(({ key }) => key === config);
  return own.every(({ failures }) => failures.some(isIt));
}

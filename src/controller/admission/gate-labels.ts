import type { KubeObject } from '../../api/object.ts';
import { retryDelay } from '../../kube/backoff.ts';
import { hasCode } from '../../kube/errors.ts';
import { Lane, WorkQueue } from '../../kube/work-queue.ts';
import type { Outcome } from '../model/outcome.ts';
import { lostRevision } from '../model/revisions.ts';
import type { ConfigState } from '../model/rows.ts';
import { isSynced } from '../model/sources.ts';
import { openLabel } from './gate-policies.ts';
import { placementOf } from './in-place.ts';
import { isExempt } from './policy.ts';
import { type AdmissionTools, failureTo } from './tools.ts';

/** What may be done to the labels just now. */
export interface Orders {
  /** The gate is wanted, so a selected namespace keeps its label. */
  readonly isOn: boolean;
  readonly mayOpen: boolean;
  /** No policy closes a namespace that the config does not gate, so its label can go. */
  readonly mayClear: boolean;
}

/** `later` is a label that is to go, but not yet. */
type Need = 'open' | 'clear' | 'later' | 'undecided' | 'lacking' | 'nothing';

const CONCURRENCY = 8;
const MAX_RETRY_MS = 10_000;

/** Gives the label that opens one config's gate to each Namespace whose objects are in place, and takes it back. */
export class GateLabels {
  readonly #config: ConfigState;
  readonly #tools: AdmissionTools;
  readonly #label: string;
  readonly #queue: WorkQueue<string>;
  readonly #lanes = { urgent: new Lane<string>(true), bulk: new Lane<string>(false) };
  /** The namespaces whose label may be wrong, and whether that is urgent. */
  readonly #unsettled = new Map<string, boolean>();
  /** Those that a new or changed gate must not overtake. */
  readonly #awaited = new Set<string>();
  /** The UIDs of those that have been open. One that loses its label gets it back, even while the config fails. */
  readonly #opened = new Map<string, string>();
  readonly #failures = new Map<string, { outcome: Outcome | undefined; times: number; retryAt: number }>();
  #orders: Orders = { isOn: false, mayOpen: false, mayClear: false };
  #surveyed: string | undefined;

  constructor(config: ConfigState, tools: AdmissionTools) {
    const { clock, signal, changed } = tools;
    this.#config = config;
    this.#tools = tools;
    this.#label = openLabel(config.key);
    const work = (name: string): Promise<void> => this.#write(name);
    this.#queue = new WorkQueue({ concurrency: CONCURRENCY, work, onError: changed, clock, signal });
  }

  get size(): number {
    return this.#unsettled.size;
  }

  get failure(): Outcome | undefined {
    return [...this.#failures.values()].find(({ outcome }) => outcome)?.outcome;
  }

  /** Some namespace is in order, and not open yet. */
  get isOpening(): boolean {
    return [...this.#unsettled.keys()].some((name) => this.#needOf(name) === 'open');
  }

  /** The namespaces that stay closed until something changes. */
  get closed(): string[] {
    const isClosed = (need: Need): boolean => need === 'lacking' || (need === 'open' && !this.#orders.mayOpen);
    return [...this.#unsettled.keys()].filter((name) => isClosed(this.#needOf(name))).sort();
  }

  /** Whether each namespace that was in order when this revision of the gate was first asked for is open. */
  isReadyFor(revision: string): boolean {
    return this.#surveyed === revision && this.#awaited.size === 0;
  }

  check(name: string, isUrgent: boolean): void {
    if (this.#surveyed !== undefined) this.#unsettled.set(name, isUrgent || this.#unsettled.get(name) === true);
  }

  /** Writes nothing until the next `steer`. */
  stop(): void {
    this.#orders = { isOn: true, mayOpen: false, mayClear: false };
  }

  /** Every namespace is looked at when `revision` changes, and otherwise only those given to `check`. */
  steer(revision: string, orders: Orders): void {
    this.#orders = orders;
    if (!isSynced(this.#config.sources)) return;
    if (this.#surveyed !== revision) this.#survey(revision);
    const now = this.#tools.clock.elapsed();
    for (const [name, isUrgent] of this.#unsettled) {
      const need = this.#needOf(name);
      if (need === 'nothing') this.#settle(name);
      else if (need !== 'open' && need !== 'undecided') this.#awaited.delete(name);
      if (!this.#mayWrite(need) || (this.#failures.get(name)?.retryAt ?? 0) > now) continue;
      this.#queue.add(name, isUrgent ? this.#lanes.urgent : this.#lanes.bulk);
    }
  }

  #survey(revision: string): void {
    this.#surveyed = revision;
    for (const name of this.#tools.model.sources.namespaces.collections[0].objects.keys()) {
      this.check(name, false);
      this.#awaited.add(name);
    }
  }

  #mayWrite(need: Need): boolean {
    return need === 'clear' || (need === 'open' && this.#orders.mayOpen);
  }

  #needOf(name: string): Need {
    const { sources, settings } = this.#tools.model;
    const namespace = sources.namespaceOf(name);
    if (!namespace || namespace.metadata.deletionTimestamp) return 'nothing';
    const { uid, labels } = namespace.metadata;
    const pair = this.#orders.isOn && !isExempt(settings.scope, name) ? this.#config.pairs.get(name) : undefined;
    if (!pair) return this.#needOfUngated(namespace);
    if (labels?.[this.#label] === uid) return 'nothing';
    const placement = this.#opened.get(name) === uid ? 'inPlace' : placementOf(pair);
    return placement === 'inPlace' ? 'open' : placement;
  }

  #needOfUngated(namespace: KubeObject): Need {
    const { name, labels } = namespace.metadata;
    const { isOn, mayClear } = this.#orders;
    const { identitiesOf, namespaceOf } = this.#tools.model.sources;
    // A rollout may not have given it a pair yet.
    const awaitsWave = (): boolean => isOn && this.#config.plan.selects(namespace, identitiesOf, namespaceOf);
    // On a lost revision it may well be in order, and a new gate would close it.
    if (labels?.[this.#label] === undefined)
      return lostRevision(this.#config, name) && awaitsWave() ? 'undecided' : 'nothing';
    if (awaitsWave()) return 'nothing';
    return mayClear ? 'clear' : 'later';
  }

  #settle(name: string): void {
    const { uid, labels } = this.#tools.model.sources.namespaceOf(name)?.metadata ?? {};
    if (uid && labels?.[this.#label] === uid) this.#opened.set(name, uid);
    else this.#opened.delete(name);
    this.#unsettled.delete(name);
    this.#awaited.delete(name);
    this.#failures.delete(name);
  }

  async #write(name: string): Promise<void> {
    const { model, api, changed } = this.#tools;
    const need = this.#unsettled.has(name) && model.configs.has(this.#config) ? this.#needOf(name) : 'nothing';
    const namespace = model.sources.namespaceOf(name);
    if (!namespace || !this.#mayWrite(need)) return;
    if ((this.#failures.get(name)?.retryAt ?? 0) > this.#tools.clock.elapsed()) return;
    const { uid = '', resourceVersion } = namespace.metadata;
    try {
      // A label goes only from the version that was judged, since the namespace may have been selected again.
      const labels = { [this.#label]: need === 'open' ? uid : null };
      await api.labelNamespace(name, need === 'open' ? { uid, labels } : { resourceVersion, labels });
      // If the namespace has changed meanwhile, the next pass judges it again.
      if (model.sources.namespaceOf(name) === namespace) this.#settle(name);
      if (need === 'open') this.#opened.set(name, uid);
      else this.#opened.delete(name);
    } catch (error) {
      this.#fail(name, need, error);
    }
    changed();
  }

  #fail(name: string, need: Need, error: unknown): void {
    const { clock, changed } = this.#tools;
    const times = (this.#failures.get(name)?.times ?? 0) + 1;
    const afterMs = retryDelay(clock, times, MAX_RETRY_MS);
    const what = need === 'open' ? `open the namespace ${name} for Pods` : `remove the gate's label from ${name}`;
    const outcome = hasCode(error, 409) ? undefined : failureTo(what, error);
    this.#failures.set(name, { outcome, times, retryAt: clock.elapsed() + afterMs });
    clock.after(afterMs, changed);
  }
}

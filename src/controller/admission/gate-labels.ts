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
import type { KeptPolicy } from './kept-policy.ts';
import { isExempt } from './policy.ts';
import { type AdmissionTools, failureTo } from './tools.ts';

/** What may be done to the labels just now. */
export interface Orders {
  /** The gate is wanted, so a selected namespace keeps its label. */
  readonly isOn: boolean;
  readonly mayOpen?: boolean;
  /** No policy closes a namespace that the config does not gate, so its label can go. */
  readonly mayClear?: boolean;
  /** The latch is in force, so a label that is taken from a tenant stays off. */
  readonly mayRevoke?: boolean;
}

/**
 * `later` is a label that is to go, but not yet. `revoke` is one that a new gate finds on a namespace that is not in order:
 * before the latch, any tenant could set it.
 */
type Need = 'open' | 'clear' | 'revoke' | 'later' | 'undecided' | 'lacking' | 'nothing';

/** The status lists the gate only once every label has been judged. */
type Gate = Pick<KeptPolicy, 'name' | 'isRecorded'>;

const CONCURRENCY = 8;
const MAX_RETRY_MS = 10_000;

/** Gives the label that opens one config's gate to each Namespace whose objects are in place, and takes it back. */
export class GateLabels {
  readonly #config: ConfigState;
  readonly #gate: Gate;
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
  /** The UIDs of those that we have tried to open, while it is not known whether that took effect. */
  readonly #sent = new Map<string, string>();
  readonly #failures = new Map<string, { outcome: Outcome | undefined; times: number; retryAt: number }>();
  #orders: Orders = { isOn: false };
  #surveyed: string | undefined;

  constructor(config: ConfigState, gate: Gate, tools: AdmissionTools) {
    const { clock, signal, changed } = tools;
    this.#config = config;
    this.#gate = gate;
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

  isPresentOn(name: string): boolean {
    return this.#tools.model.sources.namespaceOf(name)?.metadata.labels?.[this.#label] !== undefined;
  }

  check(name: string, isUrgent: boolean): void {
    if (this.#surveyed !== undefined) this.#unsettled.set(name, isUrgent || this.#unsettled.get(name) === true);
  }

  /** Writes nothing until the next `steer`. */
  stop(): void {
    this.#orders = { isOn: true };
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
      else if (need === 'revoke') this.#awaited.add(name);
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
    const { mayOpen = false, mayRevoke = false } = this.#orders;
    return need === 'clear' || (need === 'open' && mayOpen) || (need === 'revoke' && mayRevoke);
  }

  #needOf(name: string): Need {
    const { sources, settings } = this.#tools.model;
    const namespace = sources.namespaceOf(name);
    if (!namespace || namespace.metadata.deletionTimestamp) return 'nothing';
    const { uid, labels } = namespace.metadata;
    const pair = this.#orders.isOn && !isExempt(settings.scope, name) ? this.#config.pairs.get(name) : undefined;
    if (!pair) return this.#needOfUngated(namespace);
    const isOpen = labels?.[this.#label] === uid;
    const placement = this.#hasBeenOpened(namespace) ? 'inPlace' : placementOf(pair);
    if (placement === 'inPlace') return isOpen ? 'nothing' : 'open';
    return isOpen && placement === 'lacking' ? 'revoke' : placement;
  }

  #hasBeenOpened({ metadata: { name, uid, labels } }: KubeObject): boolean {
    return this.#opened.get(name) === uid || (this.#gate.isRecorded && labels?.[this.#label] === uid);
  }

  #needOfUngated(namespace: KubeObject): Need {
    const { name, uid, labels } = namespace.metadata;
    const { isOn, mayClear } = this.#orders;
    const { identitiesOf, namespaceOf } = this.#tools.model.sources;
    // A rollout may not have given it a pair yet.
    const awaitsWave = (): boolean => isOn && this.#config.plan.selects(namespace, identitiesOf, namespaceOf);
    // The watch may not show our own write yet.
    const isLabelled =
      labels?.[this.#label] !== undefined || [this.#opened, this.#sent].some((uids) => uids.get(name) === uid);
    const isLost = lostRevision(this.#config, name);
    if (!isLabelled && !isLost) return 'nothing';
    if (!awaitsWave()) return !isLabelled ? 'nothing' : mayClear ? 'clear' : 'later';
    if (isLabelled && this.#hasBeenOpened(namespace)) return 'nothing';
    // On a lost revision it may well be in order, and a new gate would close it.
    return isLost ? 'undecided' : 'revoke';
  }

  #settle(name: string): void {
    const { uid, labels } = this.#tools.model.sources.namespaceOf(name)?.metadata ?? {};
    if (uid && labels?.[this.#label] === uid) this.#opened.set(name, uid);
    else this.#opened.delete(name);
    if (this.#opened.has(name) || this.#sent.get(name) !== uid) this.#sent.delete(name);
    this.#unsettled.delete(name);
    this.#awaited.delete(name);
    this.#failures.delete(name);
  }

  async #write(name: string): Promise<void> {
    const { model, changed } = this.#tools;
    const need = this.#unsettled.has(name) && model.configs.has(this.#config) ? this.#needOf(name) : 'nothing';
    const namespace = model.sources.namespaceOf(name);
    if (!namespace || !this.#mayWrite(need)) return;
    if ((this.#failures.get(name)?.retryAt ?? 0) > this.#tools.clock.elapsed()) return;
    try {
      await (need === 'revoke' ? this.#revoke(namespace) : this.#relabel(namespace, need === 'open'));
    } catch (error) {
      const what = need === 'open' ? `open the namespace ${name} for Pods` : `remove the gate's label from ${name}`;
      this.#retryLater(name, hasCode(error, 409) ? undefined : failureTo(what, error));
    }
    changed();
  }

  async #relabel(namespace: KubeObject, opens: boolean): Promise<void> {
    const { model, api } = this.#tools;
    const { name, uid = '', resourceVersion } = namespace.metadata;
    // A label goes only from the version that was judged, since the namespace may have been selected again.
    const labels = { [this.#label]: opens ? uid : null };
    if (opens) this.#sent.set(name, uid);
    await api.labelNamespace(name, opens ? { uid, labels } : { resourceVersion, labels });
    // If the namespace or the orders have changed meanwhile, the next pass judges it again.
    const isDone = model.sources.namespaceOf(name) === namespace && this.#needOf(name) === (opens ? 'open' : 'clear');
    if (isDone) this.#settle(name);
    if (opens) this.#opened.set(name, uid);
    else this.#opened.delete(name);
    this.#sent.delete(name);
  }

  /** Takes the label from any version, or a tenant who kept editing their Namespace could hold up the gate. */
  async #revoke({ metadata: { name, uid = '' } }: KubeObject): Promise<void> {
    const { api } = this.#tools;
    // A status can be lost, and then the gate is not new.
    if (await api.exists(this.#gate.name)) this.#opened.set(name, uid);
    else await api.labelNamespace(name, { uid, labels: { [this.#label]: null } });
    this.#sent.delete(name);
    // The gate waits until the watch shows that the label has gone.
    this.#retryLater(name, undefined);
  }

  #retryLater(name: string, outcome: Outcome | undefined): void {
    // It may have been settled meanwhile, and only settling it ends a failure.
    this.check(name, false);
    const { clock, changed } = this.#tools;
    const times = (this.#failures.get(name)?.times ?? 0) + 1;
    const afterMs = retryDelay(clock, times, MAX_RETRY_MS);
    this.#failures.set(name, { outcome, times, retryAt: clock.elapsed() + afterMs });
    clock.after(afterMs, changed);
  }
}

import equal from 'fast-deep-equal';
import type { Lock } from '../../enforce/lock.ts';
import type { Outcome } from '../model/outcome.ts';
import type { ConfigState } from '../model/rows.ts';
import { coverageOf, locksOf } from './coverage.ts';
import { GateLabels } from './gate-labels.ts';
import { gatePolicy, latchPolicy } from './gate-policies.ts';
import { type Goal, KeptPolicy } from './kept-policy.ts';
import { type AdmissionPolicy, type Author, isExempt, policyName, writersOf } from './policy.ts';
import { type Coverage, protectPolicy } from './protect-policy.ts';
import type { AdmissionTools } from './tools.ts';

/** What a config's policies add to its status. */
export interface AdmissionStanding {
  /** The names of those that may exist. */
  readonly policies: readonly string[];
  readonly problems: readonly Outcome[];
  /** What `Ready` is still waiting for. */
  readonly awaited: string | undefined;
  readonly warnings: readonly string[];
  /** The namespaces where the gate refuses Pods. A rejected source is one, though it leaves the config Ready. */
  readonly closed: readonly string[];
  /** The targets of the pauses that have not lifted the protection yet. */
  readonly unlifted: readonly string[];
}

export function asksForPolicies(config: ConfigState): boolean {
  return config.plan.spec.gatePods === true || locksOf(config).length > 0;
}

/**
 * One config's policies, and the order in which they come and go.
 *
 * The gate is turned on by the latch, then the labels of just the namespaces that are in order, and then the gate itself.
 * It is turned off in the reverse order. So a process that is killed between two steps has closed no namespace.
 */
export class ConfigPolicies {
  readonly labels: GateLabels;
  readonly #config: ConfigState;
  readonly #tools: AdmissionTools;
  readonly #protect: KeptPolicy;
  readonly #latch: KeptPolicy;
  readonly #gate: KeptPolicy;
  /** The pauses that the policy knew of when it was last in force. */
  #lifted: ReadonlySet<string> | undefined;
  /** What the last valid spec protected. While the config is invalid, pauses must still begin and end. */
  #lastValid: { readonly author: Author; readonly locks: readonly Lock[] } | undefined;
  #built: { readonly from: unknown; readonly policy: AdmissionPolicy } | undefined;
  /** The config was deleted and leaves its objects, and so its labels too. */
  #isAbandoned = false;

  constructor(config: ConfigState, tools: AdmissionTools) {
    this.#config = config;
    this.#tools = tools;
    this.#protect = new KeptPolicy(policyName('protect', config.key), config, tools);
    this.#latch = new KeptPolicy(policyName('latch', config.key), config, tools);
    this.#gate = new KeptPolicy(policyName('gate', config.key), config, tools);
    this.labels = new GateLabels(config, this.#gate, tools);
  }

  get all(): readonly KeptPolicy[] {
    return [this.#gate, this.#latch, this.#protect];
  }

  get failures(): Outcome[] {
    return [...this.all, this.labels].flatMap(({ failure }) => failure ?? []);
  }

  /** Called at each change, since a config may pass through this stage between two calls of `steer`. */
  noteLife(): void {
    this.#isAbandoned ||= this.#config.life === 'abandoning';
  }

  /** Starts whatever is due. `operator` is undefined until it is known that policies can be read. */
  steer(operator: string | undefined): void {
    const author = this.#authorOf(operator);
    if (!this.#isFrozen) this.#lastValid = author && { author, locks: locksOf(this.#config) };
    const goal = this.#protectGoal(author);
    this.#protect.steer(goal);
    if (typeof goal !== 'string' && this.#protect.isAt(goal)) this.#lifted = new Set(this.#pauses);
    if (this.#isFrozen) this.labels.stop();
    else if (this.#wantsGate) this.#turnGateOn(author);
    else this.#turnGateOff();
  }

  standing(operator: string | undefined): AdmissionStanding {
    const author = this.#authorOf(operator);
    const lifted = this.#protect.failure || !this.#locks?.length ? undefined : this.#lifted;
    return {
      policies: this.all.flatMap(({ name, mayExist }) => (mayExist ? name : [])),
      problems: this.failures,
      awaited: this.#awaitedProtection(author) ?? this.#awaitedGate(author),
      warnings: this.#warnings(),
      closed: this.#wantsGate && !this.#isFrozen && this.#gate.isInForce ? this.labels.closed : [],
      unlifted: lifted ? this.#pauses.filter((target) => !lifted.has(target)) : [],
    };
  }

  get #pauses(): string[] {
    return [...this.#tools.model.interventions.pausesOf(this.#config).keys()];
  }

  /** An invalid config changes nothing. */
  get #isFrozen(): boolean {
    return this.#config.plan.invalid !== undefined && this.#config.life === 'active';
  }

  /** Undefined if the config has been invalid ever since this process first saw it. */
  get #locks(): readonly Lock[] | undefined {
    return this.#isFrozen ? this.#lastValid?.locks : locksOf(this.#config);
  }

  get #wantsGate(): boolean {
    return this.#config.plan.spec.gatePods === true && this.#config.life === 'active';
  }

  #authorOf(operator: string | undefined): Author | undefined {
    const config = this.#config;
    const plans = config.revisions?.inUse.flatMap(({ plan, isLost }) => (isLost ? [] : plan)) ?? [config.plan];
    return operator === undefined ? undefined : { config, plans, scope: this.#tools.model.settings.scope, operator };
  }

  /** A deleted config's objects are protected until they have been pruned. */
  #protectGoal(current: Author | undefined): Goal {
    const [config, locks] = [this.#config, this.#locks];
    if (!locks) return 'leave';
    if (config.life === 'done' || locks.length === 0) return 'absent';
    const author = this.#isFrozen ? this.#lastValid?.author : current;
    const coverage = this.#mayWriteProtection && coverageOf(this.#tools.model, config, locks);
    return author && coverage ? this.#protectPolicy(author, coverage) : 'leave';
  }

  /** Cached, since it is asked for many times a second while objects are written. Of an author, only the writers change. */
  #protectPolicy(author: Author, coverage: Coverage): AdmissionPolicy {
    const from = [writersOf(author), coverage];
    if (!this.#built || !equal(this.#built.from, from)) this.#built = { from, policy: protectPolicy(author, coverage) };
    return this.#built.policy;
  }

  get #mayWriteProtection(): boolean {
    const { life, plan } = this.#config;
    return this.#protect.mayExist || (life === 'active' && !plan.suspended && !this.#isFrozen);
  }

  #turnGateOn(author: Author | undefined): void {
    const { suspended } = this.#config.plan;
    const mayOpen = this.#latch.isRecorded && !suspended;
    if (!author || suspended) {
      this.labels.steer('unknown', { isOn: true, mayOpen });
      return;
    }
    const [latch, gate] = [latchPolicy(author), gatePolicy(author)];
    this.#latch.steer(latch);
    const isLatched = this.#latch.isAt(latch);
    this.labels.steer(gate.revision, { isOn: true, mayOpen, mayClear: this.#gate.isAt(gate), mayRevoke: isLatched });
    if (isLatched && this.labels.isReadyFor(gate.revision)) this.#gate.steer(gate);
  }

  /** The latch goes last, so its name in the status tells a later process that labels may be left. */
  #turnGateOff(): void {
    this.#gate.steer('absent');
    if (!this.#latch.mayExist) return;
    const keepsLabels = this.#isAbandoned;
    const mayClear = this.#gate.isLongGone && !keepsLabels && this.#config.life !== 'leaving';
    this.labels.steer('off', { isOn: false, mayClear });
    const areClear = this.labels.isReadyFor('off') && this.labels.size === 0;
    if (!this.#gate.mayExist && (keepsLabels || areClear)) this.#latch.steer('absent');
  }

  #awaitedProtection(author: Author | undefined): string | undefined {
    const goal = this.#protectGoal(author);
    if (goal !== 'leave' && this.#protect.isAt(goal)) return undefined;
    return describeWait(this.#protect, goal !== 'absent');
  }

  #awaitedGate(author: Author | undefined): string | undefined {
    if (!this.#wantsGate) {
      const left = [this.#gate, this.#latch].find(({ mayExist }) => mayExist);
      return left && describeWait(left, false);
    }
    if (!author || !this.#latch.isAt(latchPolicy(author))) return describeWait(this.#latch, true);
    if (this.labels.isOpening) return 'opening namespaces for Pods';
    return this.#gate.isAt(gatePolicy(author)) ? undefined : describeWait(this.#gate, true);
  }

  #warnings(): string[] {
    const { plan, pairs, kind } = this.#config;
    const { scope } = this.#tools.model.settings;
    const limits = plan.templates.flatMap(({ policy: { index, lock } }) =>
      lock?.limit ? `template ${index} is protected against deletion only, because ${lock.limit}` : [],
    );
    const exempt = kind === 'NamespaceConfig' && [...pairs.keys()].find((name) => isExempt(scope, name));
    if (!exempt || !asksForPolicies(this.#config)) return limits;
    return [...limits, `${exempt} is a system namespace or the operator's own, so nothing is refused there`];
  }
}

function describeWait({ name }: KeptPolicy, isWanted: boolean): string {
  return isWanted ? `waiting for the admission policy ${name} to be in force` : `removing the admission policy ${name}`;
}

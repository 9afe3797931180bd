import { retryDelay } from '../../kube/backoff.ts';
import { sleep } from '../../kube/clock.ts';
import { hasCode } from '../../kube/errors.ts';
import { failed, type Outcome } from '../model/outcome.ts';
import type { ConfigState } from '../model/rows.ts';
import type { AdmissionPolicy } from './policy.ts';
import { type AdmissionTools, failureTo } from './tools.ts';

/** `leave` is for when it is not known what the policy should be. */
export type Goal = AdmissionPolicy | 'absent' | 'leave';

/** How long an API server may go on enforcing a policy that has been deleted. It takes about a second. */
const LAG_MS = 3000;
const PROBE_MS = 100;
const PROBE_PATIENCE_MS = 15_000;
/** Writes of one revision that follow each other within this time are slowed, since someone is undoing them. */
const FIGHT_MS = 60_000;
const MAX_RETRY_MS = 10_000;

export function listsPolicy({ object }: ConfigState, name: string): boolean {
  return object.status?.admissionPolicies?.includes(name) === true;
}

/** Brings one policy and its binding to a goal, one request at a time. */
export class KeptPolicy {
  readonly name: string;
  /** The status lists the policy for as long as this holds, so that a later process knows to look for it. */
  mayExist: boolean;
  failure: Outcome | undefined;
  readonly #config: ConfigState;
  readonly #tools: AdmissionTools;
  #written: { readonly revision: string; readonly at: number; readonly times: number } | undefined;
  #inForce: string | undefined;
  #isDoubted = false;
  #isBusy = false;
  #failures = 0;
  #removedAt: number;

  constructor(name: string, config: ConfigState, tools: AdmissionTools) {
    this.name = name;
    this.#config = config;
    this.#tools = tools;
    this.mayExist = this.isRecorded;
    // An earlier process may have only just deleted it.
    this.#removedAt = tools.clock.elapsed();
    tools.clock.after(LAG_MS, tools.changed);
  }

  get isRecorded(): boolean {
    return listsPolicy(this.#config, this.name);
  }

  get isInForce(): boolean {
    return this.#inForce !== undefined;
  }

  /** No API server enforces it any more. */
  get isLongGone(): boolean {
    return !this.mayExist && this.#tools.clock.elapsed() - this.#removedAt >= LAG_MS - PROBE_MS;
  }

  isAt(goal: Goal): boolean {
    if (goal === 'leave') return true;
    return goal === 'absent' ? !this.mayExist : this.#inForce === goal.revision;
  }

  /** Someone may have edited, deleted or restored it. */
  doubt(exists: boolean): void {
    this.#isDoubted = true;
    this.mayExist ||= exists;
  }

  steer(goal: Goal): void {
    if (this.#isBusy) return;
    if (goal === 'leave' || (this.isAt(goal) && (goal === 'absent' || !this.#isDoubted))) {
      this.failure = undefined;
      return;
    }
    this.mayExist = true;
    if (goal !== 'absent' && !this.isRecorded) return;
    this.#isBusy = true;
    void this.#attempt(goal).then(() => {
      this.#isBusy = false;
      this.#tools.changed();
    });
  }

  async #attempt(goal: AdmissionPolicy | 'absent'): Promise<void> {
    const { clock, signal, changed } = this.#tools;
    try {
      await (goal === 'absent' ? this.#remove() : this.#put(goal));
      this.#failures = 0;
    } catch (error) {
      this.#isDoubted = true;
      // The server writes a new policy's status, so one conflict is no news.
      if (++this.#failures > 1 || !hasCode(error, 409))
        this.failure = failureTo(`${goal === 'absent' ? 'delete' : 'keep'} the admission policy ${this.name}`, error);
      changed();
      await sleep(clock, retryDelay(clock, this.#failures, MAX_RETRY_MS), signal);
    }
  }

  async #remove(): Promise<void> {
    const { api, clock, changed } = this.#tools;
    this.#inForce = undefined;
    this.#written = undefined;
    await api.remove(this.name);
    this.mayExist = false;
    this.failure = undefined;
    this.#removedAt = clock.elapsed();
    clock.after(LAG_MS, changed);
  }

  async #put(policy: AdmissionPolicy): Promise<void> {
    const { api, clock, signal } = this.#tools;
    const { revision } = policy;
    if (this.#inForce !== revision) this.#inForce = undefined;
    if (this.#isDoubted || this.#written?.revision !== revision) {
      this.#isDoubted = false;
      const wrote = await api.put(this.#config, policy);
      if (wrote || this.#written?.revision !== revision) await this.#noteWrite(revision);
    }
    if (this.#inForce === revision || (await api.isInForce(this.#config, policy))) {
      this.#inForce = revision;
      this.failure = undefined;
      return;
    }
    const isLate = clock.elapsed() - (this.#written?.at ?? 0) > PROBE_PATIENCE_MS;
    const message = `the API server does not enforce the admission policy ${this.name}; is its ValidatingAdmissionPolicy plugin turned off?`;
    this.failure = isLate ? { ...failed('PolicyNotInForce', message), transient: true } : undefined;
    await sleep(clock, isLate ? MAX_RETRY_MS : PROBE_MS, signal);
  }

  async #noteWrite(revision: string): Promise<void> {
    const { clock, signal, changed } = this.#tools;
    const last = this.#written;
    const times = last?.revision === revision && clock.elapsed() - last.at < FIGHT_MS ? last.times + 1 : 0;
    this.#written = { revision, at: clock.elapsed(), times };
    this.#inForce = undefined;
    changed();
    if (times > 1) await sleep(clock, retryDelay(clock, times - 1, MAX_RETRY_MS), signal);
  }
}

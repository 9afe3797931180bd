import type { Logger } from 'pino';
import { messageOf } from '../api/errors.ts';
import type { Client } from './client.ts';
import { sleep } from './clock.ts';
import { hasCode, unlessNotFound } from './errors.ts';
import type { Verb } from './sender.ts';

type LeaseSpec = {
  holderIdentity?: string;
  leaseDurationSeconds?: number;
  acquireTime?: string;
  renewTime?: string;
  leaseTransitions?: number;
};
type Lease = {
  apiVersion: string;
  kind: string;
  metadata: { name: string; resourceVersion?: string };
  spec: LeaseSpec;
};

export interface LeaseTimes {
  /** How long others wait for a leader that has stopped renewing. */
  readonly durationMs: number;
  /** Ends well before the Lease does, so that writes under way land before a successor starts. */
  readonly renewDeadlineMs: number;
  readonly retryPeriodMs: number;
}

export const USUAL_TIMES: LeaseTimes = { durationMs: 15_000, renewDeadlineMs: 10_000, retryPeriodMs: 2000 };

export interface ElectionOptions {
  readonly namespace: string;
  readonly name: string;
  readonly identity: string;
  readonly times: LeaseTimes;
}

const POLLS_PER_PERIOD = 4;
/** A request's timeout as a share of the renew deadline, so that a request that is lost leaves time for another. */
const SILENCE_SHARE = 0.3;
/** In retry periods: a holder that has not renewed for this long has missed its turn. */
const OVERDUE_PERIODS = 1.5;
const POD_IDENTITY = /^(?<pod>[a-z0-9][-.a-z0-9]*)_[-0-9a-f]+@(?<namespace>[-a-z0-9]+)$/;

/**
 * An identity that names the pod, so that others can take the Lease once that pod is gone. A host's name would not show
 * when its holder has ended.
 */
export function podIdentity(namespace: string, pod: string, uuid: string): string {
  return `${pod}_${uuid}@${namespace}`;
}

/** Leader election on a Lease. Expiry is judged by this process's own clock, so skew between nodes does not matter. */
export class Election {
  readonly #client: Client;
  readonly #options: ElectionOptions;
  readonly #log: Logger;
  readonly #times: LeaseTimes;
  #lease: Lease | undefined;
  #seenAt = 0;
  #trustedUntil = 0;
  #lastProblem = '';

  constructor(client: Client, options: ElectionOptions, log: Logger) {
    this.#client = client;
    this.#options = options;
    this.#log = log;
    this.#times = options.times;
  }

  get leading(): boolean {
    return this.#client.clock.elapsed() < this.#trustedUntil;
  }

  /** Takes the Lease if it is free now. */
  tryAcquire(): Promise<boolean> {
    return this.#claim(true);
  }

  /** Resolves when this process leads, or the signal aborts. */
  async acquire(signal: AbortSignal): Promise<void> {
    while (!signal.aborted && !(await this.tryAcquire())) await this.#pause(false, signal);
  }

  /** Renews; resolves when the lead is lost, or the signal aborts. */
  async hold(signal: AbortSignal): Promise<void> {
    let renewed = true;
    while (this.leading) {
      await this.#pause(renewed, signal);
      if (signal.aborted || !this.leading) return;
      renewed = await this.#claim(!renewed);
    }
  }

  /** Lets a standby take over at once. Call it only after the last write. */
  async release(): Promise<void> {
    this.#trustedUntil = 0;
    const lease = this.#lease;
    if (lease?.spec.holderIdentity !== this.#options.identity) return;
    const released = { ...lease, spec: { ...lease.spec, holderIdentity: '', leaseDurationSeconds: 1 } };
    await this.#request('update', released).catch((error) => this.#report(error));
  }

  #pause(renewed: boolean, signal: AbortSignal): Promise<void> {
    return sleep(this.#client.clock, this.#times.retryPeriodMs / (renewed ? 1 : POLLS_PER_PERIOD), signal);
  }

  async #claim(readFirst: boolean): Promise<boolean> {
    const { identity, name } = this.#options;
    const seconds = Math.ceil(this.#times.durationMs / 1000);
    try {
      if (readFirst) await this.#read();
      const { holderIdentity, leaseDurationSeconds = seconds, ...spec } = this.#lease?.spec ?? {};
      const mine = holderIdentity === identity;
      if (holderIdentity && !mine && !(await this.#hasLapsed(holderIdentity, leaseDurationSeconds * 1000))) {
        this.#trustedUntil = 0;
        return false;
      }
      const began = this.#client.clock.elapsed();
      // A Lease's times need six decimals.
      const now = new Date(this.#client.clock.now()).toISOString().replace('Z', '000Z');
      const taken = mine ? {} : { acquireTime: now, leaseTransitions: (spec.leaseTransitions ?? -1) + 1 };
      this.#lease = await this.#request(this.#lease ? 'update' : 'create', {
        apiVersion: 'coordination.k8s.io/v1',
        kind: 'Lease',
        metadata: this.#lease?.metadata ?? { name },
        spec: { ...spec, ...taken, holderIdentity: identity, leaseDurationSeconds: seconds, renewTime: now },
      });
      this.#trustedUntil = began + this.#times.renewDeadlineMs;
      this.#lastProblem = '';
      return this.leading;
    } catch (error) {
      if (!hasCode(error, 409)) this.#report(error);
      return false;
    }
  }

  /** An uninstall takes a leader's rights before it can release the Lease, so the end of its pod counts as a release. */
  async #hasLapsed(holder: string, durationMs: number): Promise<boolean> {
    const silentMs = this.#client.clock.elapsed() - this.#seenAt;
    if (silentMs >= durationMs) return true;
    const { namespace, pod } = POD_IDENTITY.exec(holder)?.groups ?? {};
    if (!pod || silentMs < this.#times.retryPeriodMs * OVERDUE_PERIODS) return false;
    // Any other failure, such as a role without this right, leaves the Lease to expire.
    return this.#send('get', `/api/v1/namespaces/${namespace}/pods/${pod}`).then(
      () => false,
      (error) => hasCode(error, 404),
    );
  }

  async #read(): Promise<void> {
    const lease = await this.#request('get').catch(unlessNotFound);
    if (lease?.metadata.resourceVersion !== this.#lease?.metadata.resourceVersion)
      this.#seenAt = this.#client.clock.elapsed();
    this.#lease = lease;
  }

  #request(verb: Verb, body?: Lease): Promise<Lease> {
    const { namespace, name } = this.#options;
    const path = `/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases${verb === 'create' ? '' : `/${name}`}`;
    return this.#send(verb, path, body);
  }

  #send<T>(verb: Verb, path: string, body?: Lease): Promise<T> {
    const silenceMs = Math.ceil(this.#times.renewDeadlineMs * SILENCE_SHARE);
    const deadline = new AbortController();
    const timer = this.#client.clock.after(silenceMs, () => deadline.abort());
    return this.#client.json<T>({ verb, path, body, silenceMs, signal: deadline.signal }).finally(timer.cancel);
  }

  #report(error: unknown): void {
    const problem = messageOf(error);
    const { namespace, name, identity } = this.#options;
    if (problem !== this.#lastProblem) this.#log.warn({ namespace, name, identity, problem }, 'cannot use the Lease');
    this.#lastProblem = problem;
  }
}

import { once, setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import type { PruneDefaults } from '../enforce/policy.ts';
import { Client } from '../kube/client.ts';
import { type Clock, sleep } from '../kube/clock.ts';
import { Election, type LeaseTimes, USUAL_TIMES } from '../kube/lease.ts';
import type { ClientOptions } from '../kube/sender.ts';
import type { Transport } from '../kube/transport.ts';
import type { Scope } from '../select/scope.ts';
import type { Engines } from '../template/contract.ts';
import type { FormerKinds } from './observe/lost-kinds.ts';
import { Operator } from './operator.ts';
import { checkCouldLead, checkKindsInUse } from './readiness.ts';
import type { Metrics } from './report/metrics.ts';
import { Startup } from './startup.ts';

export interface ReplicaSettings {
  readonly concurrency: number;
  readonly syncPeriodMs: number;
  readonly scope: Scope;
  readonly pruneDefaults: PruneDefaults;
  /** The operator's own namespace, which holds its store. */
  readonly namespace: string;
}

/** All that the operator gets from the outside world. The simulation passes its own. */
export interface ReplicaOptions {
  readonly settings: ReplicaSettings;
  readonly connect: () => Transport;
  readonly createEngines: () => Engines;
  readonly clock: Clock;
  readonly log: Logger;
  readonly metrics: Metrics;
  readonly userAgent: string;
  readonly stop: AbortSignal;
}

/** Upstream's, so that in one namespace the two never run at once. */
const LEASE_NAME = 'b0b2f089.redhat.io';
const DRAIN_MS = 3000;
/** How often a standby makes sure that it still could lead. */
const RECHECK_MS = 30_000;

/**
 * One process of the operator. It waits as a standby, and runs an Operator for each term in which it holds the Lease.
 */
export class Replica {
  readonly #options: ReplicaOptions;
  readonly #startup: Startup;
  #operator: Operator | undefined;
  #isStandingBy = false;
  #formerKinds: FormerKinds | undefined;

  constructor(options: ReplicaOptions) {
    this.#options = options;
    this.#startup = new Startup(options.clock, options.log);
  }

  /** Why the replica is not ready, if it is not. */
  get problem(): string | undefined {
    if (this.#isStandingBy) return this.#startup.problem;
    if (this.#operator?.loaded) return undefined;
    return this.#startup.problem ?? 'the configs are not loaded; see the log';
  }

  async runElected(namespace: string, identity: string, times: LeaseTimes = USUAL_TIMES): Promise<void> {
    const { connect, log, stop, settings } = this.#options;
    // Its own connections and no abort signal, so that the Lease can be released after all else has stopped.
    const client = Client.over(connect(), this.#clientOptions(new AbortController().signal));
    const election = new Election(client, { namespace, name: LEASE_NAME, identity, times }, log);
    const home = { namespace: settings.namespace, leaseNamespace: namespace, leaseName: LEASE_NAME };
    // The check takes some thirty requests, which a struggling server may never answer in a row.
    const check = (): Promise<void> => checkCouldLead(client.for({ persists: true }), home);
    const checkKinds = (): Promise<void> => checkKindsInUse(client, settings.scope.namespaces);
    while (!stop.aborted) {
      await this.#startup.insist(stop, check);
      log.info({ identity }, 'standing by');
      if (!stop.aborted && !(await election.tryAcquire())) await this.#standBy(election, check, checkKinds);
      if (stop.aborted) break;
      log.info({ identity }, 'leading');
      await this.#runTerm(election);
      if (!stop.aborted && !election.leading) log.warn('lost the Lease, and stopped writing');
    }
    await election.release();
  }

  /** Runs one term without an election. */
  async runTerm(): Promise<void> {
    while (!this.#options.stop.aborted) await this.#runTerm();
  }

  async #standBy(election: Election, check: () => Promise<void>, checkOnce: () => Promise<void>): Promise<void> {
    const { clock, stop } = this.#options;
    const over = new AbortController();
    const recheck = async (): Promise<void> => {
      await this.#startup.insist(over.signal, checkOnce);
      if (!over.signal.aborted) this.#isStandingBy = true;
      while (!over.signal.aborted) {
        await sleep(clock, RECHECK_MS, over.signal);
        await this.#startup.insist(over.signal, check);
      }
    };
    void recheck();
    await election.acquire(stop);
    this.#isStandingBy = false;
    over.abort();
  }

  /** Each term starts from nothing, since another replica may have written in between. */
  async #runTerm(election?: Election): Promise<void> {
    const { settings, connect, createEngines, clock, metrics, log, stop } = this.#options;
    const term = new AbortController();
    setMaxListeners(0, term.signal);
    const transport = connect();
    const engines = createEngines();
    const checkWrite = (): void => {
      if (election && !election.leading) throw new Error('this replica no longer holds the Lease');
    };
    const onFlakyWatch = (kind: string): void =>
      log.warn({ kind }, 'the watch of this kind keeps ending early, and it is listed again each time');
    const { concurrency } = settings;
    const client = Client.over(transport, {
      ...this.#clientOptions(term.signal),
      checkWrite,
      concurrency,
      onFlakyWatch,
    });
    const ended = new AbortController();
    const end = (): void => ended.abort();
    stop.addEventListener('abort', end);
    if (stop.aborted) end();
    const options = { ...settings, client, engines, metrics, log, signal: term.signal, onOutdated: end };
    void this.#startup.insist(term.signal, async () => {
      this.#operator = await Operator.start({ ...options, formerKinds: this.#formerKinds });
    });
    metrics.leader.set(1);

    if (election) await election.hold(ended.signal);
    else if (!ended.signal.aborted) await once(ended.signal, 'abort');
    stop.removeEventListener('abort', end);
    term.abort();
    if (stop.aborted) {
      const deadline = new AbortController();
      clock.after(DRAIN_MS, () => deadline.abort());
      await this.#operator?.drain(deadline.signal);
    }
    transport.close();
    engines.close();
    this.#formerKinds = this.#operator?.kindsInUse ?? this.#formerKinds;
    this.#operator = undefined;
    metrics.leader.set(0);
    metrics.queueDepths = () => ({});
  }

  #clientOptions(signal: AbortSignal): ClientOptions {
    const { userAgent, clock, metrics } = this.#options;
    return { userAgent, clock, signal, onResponse: (verb, code) => metrics.requests.inc({ verb, code }) };
  }
}

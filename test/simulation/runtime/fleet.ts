import { pino } from 'pino';
import { Replica } from '../../../src/controller/replica.ts';
import { Metrics } from '../../../src/controller/report/metrics.ts';
import { type Defaults, OPERATOR_NAMESPACE } from '../world/objects.ts';
import { Connection } from './connection.ts';
import { sharedEngines } from './engines.ts';
import { Host } from './host.ts';
import type { Network } from './network.ts';
import type { Random } from './random.ts';

/** How the operator is run. */
export interface Deployment {
  readonly elected: boolean;
  readonly defaults: Defaults;
  readonly concurrency: number;
  readonly syncPeriodMs: number;
}

/** The running replicas of the real operator. */
export class Fleet {
  readonly deployment: Deployment;
  readonly #running = new Map<Host, AbortController>();
  readonly #network: Network;
  readonly #random: Random;
  readonly #crashed: (error: unknown) => void;
  #started = 0;
  #namespaces: readonly string[] = [];

  constructor(deployment: Deployment, network: Network, random: Random, crashed: (error: unknown) => void) {
    this.deployment = deployment;
    this.#network = network;
    this.#random = random;
    this.#crashed = crashed;
  }

  /** The replica that holds the Lease, or else the oldest. */
  get leader(): Host | undefined {
    const hosts = [...this.#running.keys()];
    const holder = this.#network.cluster.leaseHolder;
    return hosts.find(({ name }) => name === holder) ?? hosts[0];
  }

  get standbys(): Host[] {
    return [...this.#running.keys()].filter((host) => host !== this.leader);
  }

  /** Starts a replica, if fewer than this many are running. */
  scaleTo(count: number): void {
    if (this.#running.size >= count) return;
    const host = new Host(`nco-${++this.#started}`, this.#network.scheduler, this.#random.fork());
    const stop = new AbortController();
    this.#running.set(host, stop);
    this.#network.trace.add(host.name, () => 'starts');
    host.nextTurn(() => {
      this.#run(host, stop.signal).then(() => this.kill(host), this.#crashed);
    });
  }

  kill(host: Host): void {
    host.alive = false;
    this.#running.delete(host);
    this.#network.trace.add(host.name, () => 'is gone');
  }

  /** Replaces the replicas by one that watches these namespaces, or all if there is none. */
  redeploy(namespaces: readonly string[]): void {
    this.#namespaces = namespaces;
    for (const host of this.#running.keys()) this.kill(host);
    this.scaleTo(1);
  }

  /** As with SIGTERM. */
  stop(host: Host): void {
    const stop = this.#running.get(host);
    host.nextTurn(() => stop?.abort());
  }

  #run(host: Host, stop: AbortSignal): Promise<void> {
    const { elected, defaults, concurrency, syncPeriodMs } = this.deployment;
    const { trace } = this.#network;
    const write = (line: string): void => trace.add(host.name, () => `log ${line.trim()}`);
    const scope = { allowSystemNamespaces: false, namespaces: this.#namespaces };
    const replica = new Replica({
      settings: { concurrency, syncPeriodMs, scope, pruneDefaults: defaults, namespace: OPERATOR_NAMESPACE },
      connect: () => new Connection(this.#network, host),
      createEngines: () => sharedEngines,
      clock: host,
      log: pino({ level: trace.on ? 'debug' : 'silent', base: undefined, timestamp: false }, { write }),
      metrics: new Metrics(),
      userAgent: 'nco/simulated',
      stop,
    });
    return elected ? replica.runElected(OPERATOR_NAMESPACE, host.name) : replica.runTerm();
  }
}

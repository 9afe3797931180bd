import type { Cluster } from '../world/cluster.ts';
import type { Call, Treatment } from './call.ts';
import type { Exchange } from './exchange.ts';
import type { Random } from './random.ts';
import type { Scheduler } from './scheduler.ts';
import type { Trace } from './trace.ts';

/** Gives nothing for a call that it leaves alone. */
export type Interceptor = (call: Call) => Treatment | undefined;

/** What lies between the replicas and the server. */
export class Network {
  readonly interceptors = new Set<Interceptor>();
  readonly watches = new Set<Exchange>();
  readonly cluster: Cluster;
  readonly scheduler: Scheduler;
  readonly trace: Trace;
  /** Told of every call, before any interceptor. */
  onCall: (call: Call) => void = () => {};
  /** When etcd was last restored. The API server was down for that, so it has heard of no earlier watch. */
  restoredAt = -1;
  /** When each watch that has not been let through since was last throttled. */
  readonly #throttledAt = new Map<string, number>();
  readonly #random: Random;
  readonly #maxLatencyMs: number;

  constructor(cluster: Cluster, scheduler: Scheduler, trace: Trace, random: Random) {
    this.cluster = cluster;
    this.scheduler = scheduler;
    this.trace = trace;
    this.#random = random;
    this.#maxLatencyMs = random.pick([3, 20, 150]);
    cluster.onRestore(() => {
      this.restoredAt = scheduler.now;
    });
  }

  /** One way. It differs each time, which is what puts concurrent work in a different order for each seed. */
  latency(): number {
    return this.#random.between(1, this.#maxLatencyMs);
  }

  treat(call: Call): Treatment {
    this.onCall(call);
    const treatment = this.#intercepted(call);
    if (call.verb !== 'watch') return treatment;
    // A restore takes no time here. A real one outlasts a 429's pause, so a throttled watch finds the server down.
    const watch = call.host.name + call.request.path.replace(/timeoutSeconds=\d+/, '');
    const missedOutage = (this.#throttledAt.get(watch) ?? Number.POSITIVE_INFINITY) <= this.restoredAt;
    if (treatment.refuse === 429 && !missedOutage) this.#throttledAt.set(watch, this.scheduler.now);
    else this.#throttledAt.delete(watch);
    return missedOutage ? { lose: 'reset' } : treatment;
  }

  #intercepted(call: Call): Treatment {
    for (const intercept of [...this.interceptors]) {
      const treatment = intercept(call);
      if (treatment) return treatment;
    }
    return {};
  }

  intercept(interceptor: Interceptor, forMs: number): void {
    this.interceptors.add(interceptor);
    this.scheduler.after(forMs, () => this.interceptors.delete(interceptor));
  }
}

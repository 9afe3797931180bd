import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { SlowOrder } from './slow-values.ts';

interface Job {
  readonly order: SlowOrder;
  readonly resolve: (value: string) => void;
  readonly reject: (error: unknown) => void;
}

/** The thread is ended after this long without work, which gives its memory back. */
const IDLE_MS = 5000;

/**
 * Makes slow values one at a time, on a thread of its own. They then hold up neither the event loop nor Node's thread
 * pool, which looks up the API server's name. Owners take turns, so that one's sixty keys do not delay another's one.
 */
export class Background {
  readonly #jobs = new Map<string, Job[]>();
  #worker: Worker | undefined;
  #idle: NodeJS.Timeout | undefined;

  make(owner: string, order: SlowOrder): Promise<string> {
    return new Promise((resolve, reject) => {
      const wasIdle = this.#jobs.size === 0;
      this.#jobs.set(owner, [...(this.#jobs.get(owner) ?? []), { order, resolve, reject }]);
      if (wasIdle) void this.#work();
    });
  }

  async #work(): Promise<void> {
    clearTimeout(this.#idle);
    for (const [owner, [job]] of this.#jobs) {
      if (job) await this.#ask(job.order).then(job.resolve, job.reject);
      const rest = this.#jobs.get(owner)?.slice(1) ?? [];
      this.#jobs.delete(owner);
      if (rest.length > 0) this.#jobs.set(owner, rest);
    }
    this.#worker?.unref();
    this.#idle = setTimeout(() => this.#stop(), IDLE_MS).unref();
  }

  async #ask(order: SlowOrder): Promise<string> {
    // The build puts the worker's script next to the command's.
    this.#worker ??= new Worker(new URL('values-worker.js', import.meta.url));
    this.#worker.ref();
    this.#worker.postMessage(order);
    try {
      return (await once(this.#worker, 'message'))[0];
    } catch (error) {
      this.#stop();
      throw error;
    }
  }

  #stop(): void {
    void this.#worker?.terminate();
    this.#worker = undefined;
  }
}

import type { Logger } from 'pino';
import { retryDelay } from '../kube/backoff.ts';
import { type Clock, sleep } from '../kube/clock.ts';
import { isTransient, outcomeOfError } from './decide/errors.ts';
import { InstallError } from './store/install.ts';

const MAX_RETRY_MS = 5000;

/**
 * Retries the checks that a replica must pass before it works, and keeps the latest failure for the readiness probe.
 */
export class Startup {
  /** Why the latest attempt failed. */
  problem: string | undefined;
  readonly #clock: Clock;
  readonly #log: Logger;

  constructor(clock: Clock, log: Logger) {
    this.#clock = clock;
    this.#log = log;
  }

  /** Tries until it succeeds, or the signal aborts. */
  async insist(signal: AbortSignal, attempt: () => Promise<void>): Promise<void> {
    for (let failures = 1; !signal.aborted; failures++) {
      try {
        await attempt();
        this.problem = undefined;
        return;
      } catch (error) {
        if (!signal.aborted) this.#report(error);
        await sleep(this.#clock, retryDelay(this.#clock, failures, MAX_RETRY_MS), signal);
      }
    }
  }

  #report(error: unknown): void {
    const isInstall = error instanceof InstallError;
    const { reason, message } = outcomeOfError(error);
    const advice = reason === 'Forbidden' ? ". Apply this release's roles: nco rbac -f CONFIGS prints the least" : '';
    const problem = isInstall ? error.message : message + advice;
    const level = isInstall || !isTransient(error) ? 'error' : 'warn';
    if (problem !== this.problem) this.#log[level]({ problem }, 'cannot start, and changes nothing');
    this.problem = problem;
  }
}

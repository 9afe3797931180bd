import type { Clock } from './clock.ts';

export const MAX_RETRY_MS = 30_000;
/** The longest pause before a broken watch lists again. */
export const MAX_RECONNECT_MS = 5000;

/**
 * The one backoff for every retry after a failure. It doubles from a quarter of a second, with jitter so that a crowd of
 * failures spreads out. Callers differ only in the longest wait that they can afford.
 */
export function retryDelay(clock: Clock, failures: number, maxMs: number = MAX_RETRY_MS): number {
  return Math.min(maxMs, 250 * 2 ** (failures - 1)) * (0.8 + 0.2 * clock.random());
}

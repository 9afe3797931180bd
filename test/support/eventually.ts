import { setTimeout as sleep } from 'node:timers/promises';

export interface WaitOptions {
  readonly timeout?: number;
  readonly interval?: number;
}

/** Retries until the check neither throws nor returns `false`, and gives its result. */
export async function eventually<T>(
  check: () => T | Promise<T>,
  { timeout = 120_000, interval = 250 }: WaitOptions = {},
): Promise<T> {
  const deadline = Date.now() + timeout;
  for (let pause = 10; ; pause = Math.min(pause * 1.5, interval)) {
    try {
      const result = await check();
      if (result === false) throw new Error(`still false after ${timeout} ms: ${check}`);
      return result;
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(pause);
  }
}

/** Requires the check to hold throughout: the way to show that something does not happen. */
export async function consistently(check: () => unknown, duration = 2_000): Promise<void> {
  const deadline = Date.now() + duration;
  for (;;) {
    const isLast = Date.now() >= deadline;
    if ((await check()) === false) throw new Error(`became false: ${check}`);
    if (isLast) return;
    await sleep(250);
  }
}

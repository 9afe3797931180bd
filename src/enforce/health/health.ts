/** Whether an object does its job. `message` is empty when it does. */
export interface Health {
  readonly state: 'healthy' | 'progressing' | 'failed';
  /** It holds no counts, so that a config's status is not written again for every pod that starts. */
  readonly message: string;
  /** When it has failed if nothing changes, in milliseconds since 1970. */
  readonly failsAt?: number;
}

export const HEALTHY: Health = { state: 'healthy', message: '' };

export function progressing(message: string): Health {
  return { state: 'progressing', message };
}

export function unhealthy(message: string): Health {
  return { state: 'failed', message };
}

export function healthAt(health: Health, now: number): Health {
  return health.failsAt !== undefined && health.failsAt <= now ? unhealthy(health.message) : health;
}

export function sameHealth(a: Health | undefined, b: Health | undefined): boolean {
  return a?.state === b?.state && a?.message === b?.message;
}

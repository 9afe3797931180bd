import { MAX_RETRY_MS } from '../kube/backoff.ts';

/** Drift this soon after a repair continues a fight. */
export const QUIET_MS = 10_000;
const FREE_REPAIRS = 8;

/** A run of repairs of one object, each undone soon after. */
export interface Contest {
  readonly repairs: number;
  readonly repairedAt: number;
  readonly summary: string;
}

export function afterRepair(contest: Contest | undefined, driftAt: number, now: number, summary: string): Contest {
  return { repairs: continues(contest, driftAt) ? contest.repairs + 1 : 1, repairedAt: now, summary };
}

export function isContested(contest: Contest | undefined, at: number): contest is Contest {
  return continues(contest, at) && contest.repairs >= FREE_REPAIRS;
}

/** When the next repair is due. */
export function nextRepairAt(contest: Contest): number {
  return contest.repairedAt + Math.min(MAX_RETRY_MS - 500, 500 * 2 ** (contest.repairs - FREE_REPAIRS));
}

function continues(contest: Contest | undefined, at: number): contest is Contest {
  return contest !== undefined && at - contest.repairedAt < QUIET_MS;
}

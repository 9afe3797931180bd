import { MAX_RETRY_MS } from '../../kube/backoff.ts';
import type { Plan } from './plan.ts';
import type { ConfigState, Entry } from './rows.ts';

/** A write that is needed this soon after the last continues a fight. */
export const QUIET_MS = 10_000;
const FREE_WRITES = 8;

/** A run of writes to one object, or of one patch, each undone soon after. */
export interface Fight {
  readonly writes: number;
  readonly wroteAt: number;
  /** What keeps going wrong, for the status. */
  readonly symptom: string;
}

/**
 * The table of what has had to be written lately. It outlasts the entries, since two configs that select by each
 * other's output could take turns at removing and writing one object for ever.
 */
export class Fights {
  /** By the entry's identity, the least recently written first. */
  readonly #runs = new Map<string, Fight>();

  /** The fight that a write needed at this time would continue, once it is long enough to be slowed. */
  at(entry: Entry, time: number): Fight | undefined {
    const run = this.#runAt(entry, time);
    return run && run.writes >= FREE_WRITES ? run : undefined;
  }

  wrote(entry: Entry, neededAt: number, wroteAt: number, symptom: string): void {
    const writes = (this.#runAt(entry, neededAt)?.writes ?? 0) + 1;
    this.#runs.delete(entry.identity);
    for (const [identity, run] of this.#runs) {
      if (wroteAt - run.wroteAt < MAX_RETRY_MS + QUIET_MS) break;
      this.#runs.delete(identity);
    }
    this.#runs.set(entry.identity, { writes, wroteAt, symptom });
  }

  #runAt(entry: Entry, time: number): Fight | undefined {
    const run = this.#runs.size > 0 ? this.#runs.get(entry.identity) : undefined;
    return run && time - run.wroteAt < QUIET_MS ? run : undefined;
  }
}

/**
 * The pause after the fight's last write. It doubles each time. Unlike `retryDelay` it has no jitter, because decisions
 * are pure and work it out again each time that they are asked.
 */
export function pauseAfter({ writes }: Pick<Fight, 'writes'>): number {
  return Math.min(MAX_RETRY_MS - 500, 500 * 2 ** (writes - FREE_WRITES));
}

/** A run of writes to one object that our own renderings keep asking for, with nobody else to blame. */
export interface Loop {
  readonly writes: number;
  readonly wroteAt: number;
  readonly last: 'pruned' | 'recreated' | 'updated';
  /** An edit of the config that wrote last ends the loop, so that a fix does not wait. */
  readonly config: ConfigState;
  readonly plan: Plan;
}

/** A burst of real changes can also reach an object through our own output, so updates have longer to come to rest. */
const UPDATE_WEIGHT = 0.25;

/** As `Fights`, for loops. Creating is not counted, which is most of what we do: each further create follows a delete. */
export class Loops {
  /** By the entry's identity, the least recently written first. */
  readonly #runs = new Map<string, Loop>();

  /** The object's loop, once it is long enough to be slowed. */
  at(entry: Entry, now: number): Loop | undefined {
    const run = this.#runAt(entry, now);
    return run && run.writes >= FREE_WRITES ? run : undefined;
  }

  wrote(entry: Entry, config: ConfigState, last: Loop['last'], now: number): void {
    if (config.life !== 'active') return;
    const before = this.#runAt(entry, now)?.writes ?? 0;
    const writes = before + (last === 'updated' && before < FREE_WRITES ? UPDATE_WEIGHT : 1);
    this.#runs.delete(entry.identity);
    this.#runs.set(entry.identity, { writes, wroteAt: now, last, config, plan: config.plan });
  }

  #runAt(entry: Entry, now: number): Loop | undefined {
    for (const [identity, run] of this.#runs) {
      if (now < endOf(run)) break;
      this.#runs.delete(identity);
    }
    const run = this.#runs.size > 0 ? this.#runs.get(entry.identity) : undefined;
    return run && now < endOf(run) && run.config.life === 'active' && run.config.plan === run.plan ? run : undefined;
  }
}

/** When a loop is over if nothing more is written. Its pause does not count as quiet. */
export function endOf(loop: Loop): number {
  return loop.wroteAt + pauseAfter(loop) + QUIET_MS;
}

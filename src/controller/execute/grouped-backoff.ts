import { retryDelay } from '../../kube/backoff.ts';
import type { Clock, Timer } from '../../kube/clock.ts';

interface Group<K> {
  readonly cause: string;
  /** In the order of their turns. */
  readonly members: Set<K>;
  rounds: number;
  timer: Timer | undefined;
}

const MIN_PROBES = 4;
const MAX_PAUSE_MS = 10_000;
/** However large a group is, each member is tried within this many rounds. */
const MAX_ROUNDS_FOR_ALL = 100;

/**
 * One backoff for all that fail for one cause. After each pause a few members are tried again as probes. When a probe
 * succeeds, all the others are tried.
 */
export class GroupedBackoff<K> {
  readonly #byCause = new Map<string, Group<K>>();
  readonly #byMember = new Map<K, Group<K>>();
  /** The members whose turn it is. */
  readonly #probes = new Set<K>();
  readonly #clock: Clock;
  readonly #retry: (key: K) => void;

  constructor(clock: Clock, retry: (key: K) => void) {
    this.#clock = clock;
    this.#retry = retry;
  }

  failed(key: K, cause: string): void {
    if (this.#byMember.get(key)?.cause !== cause) this.leave(key);
    this.#probes.delete(key);
    const group = this.#byCause.get(cause) ?? { cause, members: new Set<K>(), rounds: 0, timer: undefined };
    this.#byCause.set(cause, group);
    this.#byMember.set(key, group);
    group.members.add(key);
    group.timer ??= this.#clock.after(retryDelay(this.#clock, ++group.rounds, MAX_PAUSE_MS), () => this.#probe(group));
  }

  /**
   * Takes a member out because it no longer fails. That shows the cause to be gone if it was a probe, or if it has
   * written. Any other member may merely have changed.
   */
  rested(key: K, hasWritten: boolean): void {
    const group = hasWritten || this.#probes.has(key) ? this.#byMember.get(key) : undefined;
    this.leave(key);
    for (const member of group?.members ?? []) {
      this.leave(member);
      this.#retry(member);
    }
  }

  leave(key: K): void {
    const group = this.#byMember.get(key);
    if (!group) return;
    this.#byMember.delete(key);
    this.#probes.delete(key);
    group.members.delete(key);
    if (group.members.size > 0) return;
    group.timer?.cancel();
    this.#byCause.delete(group.cause);
  }

  #probe(group: Group<K>): void {
    const { members } = group;
    group.timer = this.#clock.after(retryDelay(this.#clock, ++group.rounds, MAX_PAUSE_MS), () => this.#probe(group));
    for (const key of [...members].slice(0, Math.max(MIN_PROBES, Math.ceil(members.size / MAX_ROUNDS_FOR_ALL)))) {
      members.delete(key);
      members.add(key);
      this.#probes.add(key);
      this.#retry(key);
    }
  }
}

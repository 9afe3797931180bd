import type { ObserverContext } from './context.ts';

/** A watch that has not brought a change within this time never will. */
const STUCK_MS = 30_000;
/** A change that no check has come across for this long has arrived, or no longer matters. */
const FORGET_MS = 4 * STUCK_MS;

/**
 * A watch can stay behind for good without any error, as when it was opened at a version from before a restore of etcd.
 * That would hold a prune, and so keep access, so such a watch is made to list again.
 */
export class StuckWatches {
  readonly #context: ObserverContext;
  /** When each change was first found missing from the model, the oldest first. */
  readonly #missedAt = new Map<string, number>();

  constructor(context: ObserverContext) {
    this.#context = context;
  }

  /** The watches with this id have left an object at the version `held`, or unknown, and the server has moved on. */
  missed(id: string, key: string, held: string | undefined): void {
    const now = this.#context.client.clock.elapsed();
    for (const [change, at] of this.#missedAt) {
      if (now - at < FORGET_MS) break;
      this.#missedAt.delete(change);
    }
    const change = `${id} ${key} ${held}`;
    const since = this.#missedAt.get(change) ?? now;
    this.#missedAt.set(change, since);
    if (now - since < STUCK_MS) return;
    for (const other of this.#missedAt.keys()) if (other.startsWith(`${id} `)) this.#missedAt.delete(other);
    for (const watch of this.#context.watches.get(id)?.values() ?? []) watch.listAgain();
  }
}

import type { KubeObject } from '../../api/object.ts';
import { HEALTHY, type Health, healthAt, progressing, sameHealth, unhealthy } from '../../enforce/health/health.ts';
import type { Live } from '../../enforce/snapshot.ts';
import type { Model } from './model.ts';
import { isWritten, type Outcome } from './outcome.ts';
import type { Claim, Entry } from './rows.ts';

/** What a snapshot leaves out, and `readyWhen` may read. */
export type Remainder = Pick<KubeObject['metadata'], 'generation' | 'creationTimestamp' | 'deletionTimestamp'> & {
  status?: KubeObject['status'];
};

const NOT_WRITTEN = progressing('it is not written yet');
const MISSING = progressing('it does not exist');
const NOT_JUDGED = progressing('readyWhen has not been evaluated yet');

export function tracksHealth({ pair }: Claim): boolean {
  return pair.config.plan.tracksHealth;
}

export function usesReadyWhen(claim: Claim): boolean {
  return claim.policy.readyWhen !== undefined && tracksHealth(claim);
}

/**
 * The table of each claim's health. For a config that tracks health, a change announces the claim and raises the
 * config's event, as a change of its outcome does.
 */
export class HealthTable {
  readonly #model: Model;
  readonly #remainders = new WeakMap<Live, string>();
  /** What `readyWhen` made of which version of the object. */
  readonly #verdicts = new WeakMap<Claim, { readonly live: Live; readonly health: Health }>();

  constructor(model: Model) {
    this.#model = model;
  }

  /** Healthy only if the object is in place, and works. One that the server has refused for good has failed. */
  of(claim: Claim): Health {
    const { outcome, entry } = claim;
    if (!isWritten(outcome)) return ofUnwritten(outcome);
    if (!entry.live) return outcome.reason === 'MadeOnce' ? HEALTHY : MISSING;
    if (!usesReadyWhen(claim)) return healthAt(entry.live.health, this.#model.clock.now());
    // The last verdict stands while a newer status is being judged, so that health does not flicker.
    const verdict = this.#verdicts.get(claim);
    return verdict?.live.uid === entry.live.uid && verdict.live.body === entry.live.body ? verdict.health : NOT_JUDGED;
  }

  isJudged(claim: Claim): boolean {
    return this.#verdicts.get(claim)?.live === claim.entry.live;
  }

  judged(claim: Claim, live: Live, health: Health): void {
    const before = this.of(claim);
    this.#verdicts.set(claim, { live, health });
    if (!sameHealth(before, this.of(claim))) this.changed(claim);
  }

  /** Undefined if no `readyWhen` wanted it when the object was seen. */
  remainderOf(live: Live): Remainder | undefined {
    const text = this.#remainders.get(live);
    return text === undefined ? undefined : JSON.parse(text);
  }

  /** The entry has just got the snapshot of this object, or has lost its object. */
  observed(entry: Entry, before: Live | undefined, object?: KubeObject): void {
    const { live, claims } = entry;
    if (live && object && this.#mayBeJudged(entry)) {
      const { generation, creationTimestamp, deletionTimestamp } = object.metadata;
      const remainder: Remainder = { generation, creationTimestamp, deletionTimestamp, status: object.status };
      this.#remainders.set(live, JSON.stringify(remainder));
    }
    if (sameHealth(before?.health, live?.health)) return;
    for (const claim of claims) if (isWritten(claim.outcome) && tracksHealth(claim)) this.changed(claim);
  }

  changed(claim: Claim): void {
    this.#model.events.emit('config', claim.pair.config);
    this.#model.announce(claim);
  }

  /** After a start, objects are listed before anything claims them. */
  #mayBeJudged({ claims, kind, ownership }: Entry): boolean {
    if (claims.length > 0) return claims.some(usesReadyWhen);
    return this.#model.configs.all.some(
      ({ plan, kinds }) => plan.hasReadyWhen && ownership !== undefined && kinds.has(kind.name),
    );
  }
}

function ofUnwritten({ state, message, transient }: Outcome): Health {
  if (state === 'failed' && !transient) return unhealthy(message);
  return message ? progressing(message) : NOT_WRITTEN;
}

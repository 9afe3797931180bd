import type { KubeObject } from '../../api/object.ts';
import { HEALTHY, type Health, progressing, sameHealth, unhealthy } from '../../enforce/health/health.ts';
import { redact } from '../../enforce/secrets.ts';
import type { Live } from '../../enforce/snapshot.ts';
import type { ReadyWhen } from '../../template/contract.ts';
import type { Model } from './model.ts';
import { failed, isWritten, type Outcome } from './outcome.ts';
import type { Claim, Entry } from './rows.ts';
import { secretsAround } from './secrets.ts';

/** What a snapshot leaves out, and `readyWhen` may read. */
export type Remainder = Pick<KubeObject['metadata'], 'generation' | 'creationTimestamp' | 'deletionTimestamp'> & {
  status?: KubeObject['status'];
};

const NOT_WRITTEN = progressing('it is not written yet');
const MISSING = progressing('it does not exist');
const NOT_CHECKED = progressing('readyWhen has not been evaluated yet');

export function tracksHealth({ pair }: Claim): boolean {
  return pair.config.plan.tracksHealth;
}

function usesReadyWhen(claim: Claim): boolean {
  return claim.policy.readyWhen !== undefined && tracksHealth(claim);
}

export function readyWhenFor({ pair, policy }: Claim): ReadyWhen | undefined {
  return pair.plan.templates[policy.index]?.readyWhen;
}

/**
 * The table of each claim's health. For a config that tracks health, a change announces the claim and raises the
 * config's event, as a change of its outcome does.
 */
export class HealthTable {
  /** For a preview, which shows where things end up: whatever is in place counts as healthy. */
  presumesHealthy = false;
  readonly #model: Model;
  readonly #remainders = new WeakMap<Live, string>();
  /** The latest check of a claim, and the version of the object that it was of. */
  readonly #checks = new WeakMap<Claim, { readonly live: Live; readonly health: Health }>();
  /** By `Clock.elapsed`. */
  readonly #restsUntil = new WeakMap<ReadyWhen, number>();

  constructor(model: Model) {
    this.#model = model;
  }

  /** Healthy only if the object is in place, and works. One that the server has refused for good has failed. */
  of(claim: Claim): Health {
    const { outcome, entry } = claim;
    if (!isWritten(outcome)) return ofUnwritten(outcome);
    if (!entry.live) return outcome.reason === 'MadeOnce' ? HEALTHY : MISSING;
    const health = this.presumesHealthy ? HEALTHY : this.#ofObject(claim, entry.live);
    // A controller may quote the object's spec in a condition.
    return health === HEALTHY ? health : { ...health, message: redact(health.message, secretsAround(entry)) };
  }

  /** What the status and the commands say of the claim. Under `spec.wait`, being in place is not enough. */
  outcomeOf(claim: Claim): Outcome {
    const { outcome, pair } = claim;
    if (!pair.config.plan.spec.wait || outcome.state !== 'inSync') return outcome;
    const { state, message } = this.of(claim);
    if (state === 'healthy') return outcome;
    return state === 'failed' ? failed('Unhealthy', message) : { state: 'unready', reason: 'NotReady', message };
  }

  /** When this version of the claim's object needs a check, by `Clock.now`. Most never do. */
  nextCheck(claim: Claim, live: Live): number {
    if (this.presumesHealthy) return Number.POSITIVE_INFINITY;
    const isChecked = !usesReadyWhen(claim) || this.#checks.get(claim)?.live === live;
    const due = isChecked
      ? (this.#ofObject(claim, live).failsAt ?? Number.POSITIVE_INFINITY)
      : Number.NEGATIVE_INFINITY;
    const restMs = this.restOf(readyWhenFor(claim));
    return restMs > 0 ? Math.max(due, this.#model.clock.now() + restMs) : due;
  }

  /** Its objects wait outside the queue meanwhile, where they hold up no repair and no prune. */
  rest(readyWhen: ReadyWhen, ms: number): void {
    this.#restsUntil.set(readyWhen, this.#model.clock.elapsed() + ms);
  }

  /** For how many more milliseconds it is not evaluated. */
  restOf(readyWhen: ReadyWhen | undefined): number {
    const until = readyWhen && this.#restsUntil.get(readyWhen);
    return until === undefined ? 0 : Math.max(0, Math.ceil(until - this.#model.clock.elapsed()));
  }

  checked(claim: Claim, live: Live, health: Health): void {
    const before = this.of(claim);
    this.#checks.set(claim, { live, health });
    if (!sameHealth(before, this.of(claim))) this.#changed(claim);
  }

  /** Undefined if no `readyWhen` wanted it when the object was seen. */
  remainderOf(live: Live): Remainder | undefined {
    const text = this.#remainders.get(live);
    return text === undefined ? undefined : JSON.parse(text);
  }

  /** The entry has just got the snapshot of this object, or has lost its object. */
  observed(entry: Entry, before: Live | undefined, object?: KubeObject): void {
    const { live, claims } = entry;
    if (live && object && this.#mayUseReadyWhen(entry)) {
      const { generation, creationTimestamp, deletionTimestamp } = object.metadata;
      const remainder: Remainder = { generation, creationTimestamp, deletionTimestamp, status: object.status };
      this.#remainders.set(live, JSON.stringify(remainder));
    }
    if (sameHealth(before?.health, live?.health)) return;
    for (const claim of claims) if (isWritten(claim.outcome) && tracksHealth(claim)) this.#changed(claim);
  }

  #ofObject(claim: Claim, live: Live): Health {
    const check = this.#checks.get(claim);
    if (check?.live === live) return check.health;
    if (!usesReadyWhen(claim)) return live.health;
    // The last check stands while a newer status waits for its own, so that health does not flicker.
    return check?.live.uid === live.uid && check.live.body === live.body ? check.health : NOT_CHECKED;
  }

  #changed(claim: Claim): void {
    this.#model.events.emit('config', claim.pair.config);
    this.#model.announce(claim);
  }

  /** After a start, objects are listed before anything claims them. */
  #mayUseReadyWhen({ claims, kind, ownership }: Entry): boolean {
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

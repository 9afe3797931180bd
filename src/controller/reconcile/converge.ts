import { ADOPTING_FIELD_MANAGER } from '../../api/markers.ts';
import { baselineFromUpdate, baselineOf, beyond, needsDryRun } from '../../enforce/baseline.ts';
import { type Difference, differences, isVisible } from '../../enforce/compare.ts';
import { afterRepair, type Contest, isContested, nextRepairAt, QUIET_MS } from '../../enforce/contest.ts';
import { isNeverRecreated, mayRecreate } from '../../enforce/disposal.ts';
import { replacement } from '../../enforce/patches.ts';
import { redact } from '../../enforce/secrets.ts';
import type { Content, Live } from '../../enforce/snapshot.ts';
import type { Target } from '../../enforce/target.ts';
import { isImmutable, secretsAround } from '../report/explain.ts';
import type { Claim, Entry } from '../state/entry.ts';
import { failed, IN_SYNC, isWritten, type Outcome } from '../state/outcome.ts';
import type { Context, Next } from './context.ts';
import { culpritsOf, describeDrift, dryRunBaseline } from './drift.ts';
import { retryAfterFailure } from './failures.ts';
import { roundOf } from './holder.ts';
import type { Action } from './observer.ts';
import { settleClaims } from './outcomes.ts';
import { deletionPending, whileHeld, writing } from './requests.ts';
import type { Job } from './writer.ts';

export interface Goal {
  readonly entry: Entry;
  readonly holder: Claim;
  /** The claims that agree with the holder's, itself included. They share its outcome. */
  readonly sharers: readonly Claim[];
  readonly target: Target;
}

const MAX_ROUNDS = 5;

/** Brings one object to its holder's target, with at most one write. */
export async function converge(context: Context, goal: Goal): Promise<Next> {
  try {
    return await new Convergence(context, goal).run();
  } catch (error) {
    return retryAfterFailure(context, goal.entry, error, (outcome) => settleClaims(context, goal.sharers, outcome));
  }
}

class Convergence {
  readonly #context: Context;
  readonly #goal: Goal;
  readonly #entry: Entry;
  readonly #job: Job;

  constructor(context: Context, goal: Goal) {
    const { entry, holder, target } = goal;
    this.#context = context;
    this.#goal = goal;
    this.#entry = entry;
    this.#job = { entry, ref: entry.refAs(holder.resource), config: holder.pair.config, manager: target.manager };
  }

  async run(): Promise<Next> {
    const entry = this.#entry;
    const { live, claims } = entry;
    const { holder, sharers, target } = this.#goal;
    for (const { pair, resource } of sharers) pair.config.useKind(entry.kind.name, resource);
    const firstSight = entry.baseline === undefined;
    const all = live ? differences(target, live) : [];
    if (live && needsDryRun(entry.baseline, all)) {
      entry.baseline = await dryRunBaseline(this.#context, this.#job, target, live, all);
      if (entry.claims !== claims || entry.live !== live || !holder.pair.config.isCurrent(holder.policy))
        return 'again';
    }
    const found = beyond(entry.baseline, all);
    if (live && found.length === 0) {
      entry.baseline ??= '';
      return this.#settle(live);
    }
    if (!live && (roundOf(holder) ?? 0) > MAX_ROUNDS) {
      const cause = `this config's output keeps becoming its next source; stopped after ${MAX_ROUNDS} rounds`;
      return this.#report(
        failed('SelfSelecting', `${cause}. Narrow the selector, or change the labels that it renders`),
      );
    }

    // It was in place and someone touched it, or it was touched while the operator was down.
    const wasOurs = entry.ownership !== undefined;
    const isRepair =
      (entry.driftAt !== undefined && isWritten(holder.outcome)) ||
      (firstSight && wasOurs && culpritsOf(found).length > 0);
    const driftAt = entry.driftAt ?? performance.now();
    if (isRepair && isContested(entry.contest, driftAt) && performance.now() < nextRepairAt(entry.contest)) {
      return this.#report(contested(entry.contest), { afterMs: nextRepairAt(entry.contest) - performance.now() });
    }
    const clearance = this.#context.observer.clearance(holder.pair.config, entry.kind.name);
    if (clearance) return clearance.then(() => 'again');

    const written = live
      ? await this.#update(live, all, found)
      : await this.#create(entry.replacement?.claim === holder ? entry.replacement.content : target.content);
    if ('next' in written) return written.next;
    const updated = !wasOurs ? 'adopted' : found.some(isVisible) ? 'updated' : 'marked';
    let action: Action = { kind: !live ? 'created' : written.uid !== live.uid ? 'recreated' : updated };
    if (isRepair) {
      const summary = live ? describeDrift(found) : 'it was deleted';
      const now = performance.now();
      action = { kind: 'repaired', summary, seconds: entry.driftAt && (now - entry.driftAt) / 1000 };
      entry.contest = afterRepair(entry.contest, driftAt, now, summary);
    }
    this.#context.observer.acted(holder.pair.config, this.#job.ref, action);
    if (entry.baseline === undefined) return 'again';
    const next = this.#settle(written);
    if (entry.live?.resourceVersion === written.resourceVersion) return next;
    entry.driftAt = performance.now();
    return 'again';
  }

  async #create(content: Content): Promise<Live> {
    const { writer, ledger } = this.#context;
    const answer = await writing(this.#context, this.#job, () => writer.create(this.#job, content));
    const live = ledger.observeWrite(this.#entry, answer, this.#ownership);
    this.#entry.baseline = ledger.snapshots.text(baselineOf(differences(this.#goal.target, live)));
    return live;
  }

  async #update(live: Live, all: readonly Difference[], found: readonly Difference[]): Promise<Live | { next: Next }> {
    const { writer, ledger } = this.#context;
    const { target, holder } = this.#goal;
    try {
      const answer = await writing(this.#context, this.#job, () => writer.update(this.#job, target, live, found));
      const updated = ledger.observeWrite(this.#entry, answer, this.#ownership);
      const baseline = baselineFromUpdate(target, all, updated);
      this.#entry.baseline = baseline && ledger.snapshots.text(baseline);
      return updated;
    } catch (error) {
      if (!isImmutable(error)) throw error;
      const { name } = this.#entry.kind;
      if (mayRecreate(name, holder.policy, holder.desired, live)) return this.#recreate(live);
      const advice = isNeverRecreated(name)
        ? 'this kind is never recreated, so exclude the path'
        : 'set recreate, or exclude the path';
      const cause = redact((error as Error).message, secretsAround(this.#entry));
      return { next: this.#report(failed('Immutable', `an immutable field must change; ${advice}: ${cause}`)) };
    }
  }

  async #recreate(old: Live): Promise<Live | { next: Next }> {
    const { writer, ledger } = this.#context;
    const { holder, target } = this.#goal;
    let held: Live | undefined = old;
    const content = replacement(target, old);
    if (!old.terminating) {
      await writer.checkReplacement(this.#job, content);
      if (!this.#entry.claims.includes(holder) || !holder.pair.config.isCurrent(holder.policy))
        return { next: 'again' };
      const answer = await writing(this.#context, this.#job, () => writer.delete(this.#job, old));
      if (answer) ledger.observe(this.#entry, answer);
      held = answer && ledger.snapshots.live(answer);
    }
    // Kept until the creation succeeds, since the excluded values in it now exist nowhere else.
    this.#entry.replacement = { claim: holder, content };
    if (!held) return this.#create(content);
    this.#report({ state: 'waiting', ...(await whileHeld(this.#context, this.#job, held)) });
    return { next: this.#entry.live ? 'done' : 'again' };
  }

  get #ownership(): { adopted: boolean; record: string } {
    const { manager, record } = this.#goal.target;
    return { adopted: manager === ADOPTING_FIELD_MANAGER, record };
  }

  #settle(live: Live): Next {
    const entry = this.#entry;
    const now = performance.now();
    entry.driftAt = undefined;
    entry.failures = 0;
    entry.replacement = undefined;
    // A fight is reported until it has been quiet for a while, so that the status does not flap with it.
    if (isContested(entry.contest, now))
      return this.#report(contested(entry.contest), { afterMs: entry.contest.repairedAt + QUIET_MS - now });
    return this.#report(live.terminating ? { state: 'inSync', ...deletionPending(live) } : IN_SYNC);
  }

  #report(outcome: Outcome, next: Next = 'done'): Next {
    settleClaims(this.#context, this.#goal.sharers, outcome);
    return next;
  }
}

function contested({ summary }: Contest): Outcome {
  const message = `repairs keep being undone, and have been slowed: ${summary}. To end the fight, add the path to excludedPaths`;
  return { state: 'contested', reason: 'Contested', message };
}

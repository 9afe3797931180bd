import { ADOPTING_FIELD_MANAGER } from '../../api/markers.ts';
import type { KubeObject } from '../../api/object.ts';
import { baselineFromUpdate, baselineOf } from '../../enforce/baseline.ts';
import { leftovers, possibleClashes } from '../../enforce/clashes.ts';
import { type Difference, differences } from '../../enforce/compare.ts';
import { isNeverRecreated, mayRecreate } from '../../enforce/disposal.ts';
import { replacement } from '../../enforce/patches.ts';
import { redact } from '../../enforce/secrets.ts';
import type { Live } from '../../enforce/snapshot.ts';
import type { Target } from '../../enforce/target.ts';
import { hasCode } from '../../kube/errors.ts';
import { isImmutable, secretsAround } from '../report/explain.ts';
import type { Claim, Entry } from '../state/entry.ts';
import { failed, type Outcome } from '../state/outcome.ts';
import type { Context } from './context.ts';
import { whileHeld, writing } from './requests.ts';
import type { Job } from './writer.ts';

export type WriteResult =
  | { readonly kind: 'written'; readonly live: Live }
  /** Nothing more can be done until the object or its template changes. */
  | { readonly kind: 'stuck'; readonly outcome: Outcome }
  | { readonly kind: 'overtaken' };

/** Writes one object for its holder, and learns from the answer what the server makes of our writes. */
export class ObjectWrite {
  readonly job: Job;
  readonly #context: Context;
  readonly #entry: Entry;
  readonly #holder: Claim;
  readonly #target: Target;

  constructor(context: Context, holder: Claim, target: Target) {
    const { entry, pair, resource } = holder;
    this.job = { entry, ref: entry.refAs(resource), config: pair.config, manager: target.manager };
    this.#context = context;
    this.#entry = entry;
    this.#holder = holder;
    this.#target = target;
  }

  /** What was decided before a wait may no longer be wanted. */
  get overtaken(): boolean {
    const { pair, policy } = this.#holder;
    return !this.#entry.claims.includes(this.#holder) || !pair.config.isCurrent(policy);
  }

  async create(): Promise<WriteResult> {
    const { writer, ledger } = this.#context;
    const pending = this.#entry.replacement?.claim === this.#holder ? this.#entry.replacement : undefined;
    const { content = this.#target.content, carriesOthers = false } = pending ?? {};
    const live = await this.#send(() =>
      carriesOthers ? writer.restore(this.job, content) : writer.create(this.job, content),
    );
    // Without a baseline the object is looked at again, and then applied.
    this.#entry.baseline = carriesOthers
      ? undefined
      : ledger.snapshots.text(baselineOf(differences(this.#target, live)));
    return { kind: 'written', live };
  }

  /** `found` are those of `all` the differences that are not the server's own doing. */
  async update(live: Live, all: readonly Difference[], found: readonly Difference[]): Promise<WriteResult> {
    try {
      return await this.#apply(live, all, found);
    } catch (error) {
      if (isImmutable(error)) return this.#recreate(live, error as Error);
      const clashes = hasCode(error, 422) ? await this.#clashes(live, found) : [];
      if (clashes.length === 0) throw error;
      return this.overtaken ? { kind: 'overtaken' } : this.#apply(live, [...all, ...clashes], [...found, ...clashes]);
    }
  }

  async #apply(before: Live, all: readonly Difference[], found: readonly Difference[]): Promise<WriteResult> {
    const { writer, ledger } = this.#context;
    const live = await this.#send(() => writer.update(this.job, this.#target, before, found));
    const baseline = baselineFromUpdate(this.#target, all, live);
    this.#entry.baseline = baseline && ledger.snapshots.text(baseline);
    return { kind: 'written', live };
  }

  /** The fewest undeclared fields that must go for the write to be valid, by dry runs. None if the template is at fault. */
  async #clashes(live: Live, found: readonly Difference[]): Promise<readonly Difference[]> {
    const isValidWithout = async (fields: readonly Difference[]): Promise<boolean> => {
      try {
        await this.#context.writer.trial(this.job, live, [...fields, ...found]);
        return true;
      } catch (error) {
        if (hasCode(error, 422)) return false;
        throw error;
      }
    };
    const candidates = possibleClashes(this.#target, live, found);
    const merged = leftovers(found);
    if (candidates.length + merged.length === 0 || !(await isValidWithout(candidates))) return [];
    let needed = candidates;
    for (const candidate of candidates) {
      const others = needed.filter((field) => field !== candidate);
      if (await isValidWithout(others)) needed = others;
    }
    return [...needed, ...merged];
  }

  async #recreate(old: Live, refusal: Error): Promise<WriteResult> {
    const { writer, ledger } = this.#context;
    const entry = this.#entry;
    if (!mayRecreate(entry.kind.name, this.#holder.policy, this.#holder.desired, old)) {
      const advice = isNeverRecreated(entry.kind.name)
        ? 'this kind is never recreated, so exclude the path'
        : 'set recreate, or exclude the path';
      const cause = redact(refusal.message, secretsAround(entry));
      return { kind: 'stuck', outcome: failed('Immutable', `an immutable field must change; ${advice}: ${cause}`) };
    }
    const next = replacement(this.#target, old);
    if (!old.terminating) await writer.checkReplacement(this.job, next.content);
    if (this.overtaken) return { kind: 'overtaken' };
    // Kept until the creation succeeds, since the values carried over will exist nowhere else.
    entry.replacement = { ...next, claim: this.#holder };
    let held = old;
    if (!old.terminating) {
      const answer = await writing(this.#context, this.job, () => writer.delete(this.job, old));
      if (!answer) return this.create();
      ledger.observe(entry, answer);
      held = ledger.snapshots.live(answer);
    }
    const outcome: Outcome = { state: 'waiting', ...(await whileHeld(this.#context, this.job, held)) };
    return entry.live ? { kind: 'stuck', outcome } : { kind: 'overtaken' };
  }

  async #send(request: () => Promise<KubeObject>): Promise<Live> {
    const { manager, record } = this.#target;
    const answer = await writing(this.#context, this.job, request);
    return this.#context.ledger.observeWrite(this.#entry, answer, {
      adopted: manager === ADOPTING_FIELD_MANAGER,
      record,
    });
  }
}

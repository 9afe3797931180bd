import { messageOf } from '../../api/errors.ts';
import { depthAsOutput, recordedDepth } from '../../enforce/records/record.ts';
import type { Clock, Timer } from '../../kube/clock.ts';
import type { Source } from '../../template/contract.ts';
import { MAX_OUTPUT_DEPTH } from '../decide/depth.ts';
import type { Observer } from '../execute/observer.ts';
import { isSelected, sourceOf } from '../model/pairs.ts';
import type { CompiledTemplate } from '../model/plan.ts';
import type { Input, Pair } from '../model/rows.ts';
import type { ObserverContext } from '../observe/context.ts';
import { Reading } from '../observe/reading.ts';
import type { Readings } from '../observe/readings.ts';
import { Draft } from './draft.ts';
import { expiriesOf } from './expiries.ts';
import { type RenderJob, RenderQueues, type RenderWork } from './render-queues.ts';
import { Runaways } from './runaways.ts';

const SLICE_MS = 8;

/** Renders pairs, and turns the result into claims. */
export class Renderer {
  readonly queues: RenderQueues;
  readonly #context: ObserverContext;
  readonly #clock: Clock;
  readonly #readings: Readings;
  readonly #observer: Observer;
  readonly #runaways = new Runaways();
  /** The latest rendering of each pair that is under way. Only that one counts. */
  readonly #drafts = new Map<Pair, Draft>();
  readonly #expiries = new Map<Pair, Timer>();
  #sliceEnd = 0;
  #nextSlice: Promise<void> | undefined;

  constructor(
    context: ObserverContext,
    readings: Readings,
    observer: Observer,
    hooks: Pick<RenderWork, 'onIdle' | 'onError'>,
  ) {
    const { model, client, signal } = context;
    this.#context = context;
    this.#clock = client.clock;
    this.#readings = readings;
    this.#observer = observer;
    this.queues = new RenderQueues({
      ...hooks,
      render: (pair, job) => this.#render(pair, job),
      clock: client.clock,
      signal,
    });
    model.events.on('pair', (pair, urgency) => this.queues.add(pair, urgency));
    model.events.on('pairDropped', (pair) => {
      this.#expireAt(pair, Number.POSITIVE_INFINITY);
      for (const compiled of pair.plan.templates) this.#runaways.hadTurn(compiled, pair);
      this.#leave(pair, pair.inputs);
    });
  }

  async #render(pair: Pair, job: RenderJob): Promise<number> {
    const object = sourceOf(pair);
    if (!object || !isSelected(pair)) return 0;
    const { config, plan, revision, lookupDepth = 0, inputs: before } = pair;
    const began = this.#clock.elapsed();
    const draft = new Draft(this.#context, this.#readings, pair);
    this.#drafts.set(pair, draft);
    const source: Source = { kind: config.sources.kind, object };
    let lostMs = 0;
    for (const compiled of plan.templates) {
      try {
        lostMs += await this.#renderTemplate(compiled, { pair, source, job, draft });
      } catch (error) {
        draft.fail(compiled.policy, { message: messageOf(error) });
      }
    }

    const isLatest = this.#drafts.get(pair) === draft && this.#drafts.delete(pair);
    const replaced = pair.inputs;
    if (isLatest && isSelected(pair) && plan === pair.plan) {
      const { wanted, trouble, inputs } = draft;
      const generation = before.length === 0 && draft.hasReadDeepestOutput ? MAX_OUTPUT_DEPTH : lookupDepth;
      const sourceDepth = depthOfSource(source);
      this.#context.model.pairs.commit(
        pair,
        { wanted, trouble, inputs: [...inputs], sourceDepth, lookupDepth: generation, revision, began },
        job.urgency,
      );
      this.#expireAt(pair, draft.expiresAt);
      if (trouble?.errors.length) this.#observer.renderFailed(pair);
    }
    this.#leave(pair, [...replaced, ...draft.inputs]);
    return lostMs;
  }

  /** Adds one template's objects to the draft. Gives the milliseconds that it took if it hit a limit, and else 0. */
  async #renderTemplate(compiled: CompiledTemplate, { pair, source, job, draft }: PairInProgress): Promise<number> {
    const { policy } = compiled;
    // Evaluating blocks the process, so sockets get a turn between slices.
    while (this.#clock.elapsed() > this.#sliceEnd) await this.#waitForSlice();
    const deferral = job.slow || !isSelected(pair) ? undefined : this.#runaways.defer(compiled, pair);
    if (deferral) {
      this.queues.addSlow(pair, job.urgency);
      draft.fail(policy, deferral);
      return 0;
    }
    const began = this.#clock.elapsed();
    const { standInsUsed } = draft;
    const rendered = await draft.render(compiled, source, true);
    const ranAway = !rendered.ok && rendered.failure.cause === 'limit';
    if (ranAway)
      this.#runaways.strike(compiled, { ...rendered.failure, message: draft.redact(rendered.failure.message) });
    this.#runaways.hadTurn(compiled, pair);
    if (!rendered.ok) {
      draft.fail(policy, rendered.failure);
      return ranAway ? this.#clock.elapsed() - began : 0;
    }
    const without = draft.standInsUsed > standInsUsed ? await draft.render(compiled, source, false) : undefined;
    const expiries =
      rendered.expiresAt === undefined
        ? undefined
        : await expiriesOf(rendered, (time) => draft.render(compiled, source, true, time));
    await draft.add(policy, rendered, without, expiries);
    return 0;
  }

  /** Stops following those of these inputs that the pair no longer reads. */
  #leave(pair: Pair, inputs: readonly Input[]): void {
    if (inputs.length === 0) return;
    const inUse = new Set([...(isSelected(pair) ? pair.inputs : []), ...(this.#drafts.get(pair)?.inputs ?? [])]);
    for (const input of inputs) if (input instanceof Reading && !inUse.has(input)) input.leave(pair);
  }

  #expireAt(pair: Pair, time: number): void {
    this.#expiries.get(pair)?.cancel();
    this.#expiries.delete(pair);
    if (time === Number.POSITIVE_INFINITY) return;
    const afterMs = Math.ceil(time - this.#clock.elapsed()) + 1;
    this.#expiries.set(
      pair,
      this.#clock.after(afterMs, () => this.#context.model.pairs.invalidate(pair)),
    );
  }

  #waitForSlice(): Promise<void> {
    this.#nextSlice ??= new Promise((resolve) => {
      this.#clock.nextTurn(() => {
        this.#nextSlice = undefined;
        this.#sliceEnd = this.#clock.elapsed() + SLICE_MS;
        resolve();
      });
    });
    return this.#nextSlice;
  }
}

interface PairInProgress {
  readonly pair: Pair;
  readonly source: Source;
  readonly job: RenderJob;
  readonly draft: Draft;
}

/** How many generations of the operator's own output led to this source. */
function depthOfSource({ kind, object }: Source): number {
  return kind === 'Object' ? depthAsOutput(object) : (recordedDepth(object) ?? 0);
}

import { type Clock, sleep } from '../../kube/clock.ts';
import { type Lane, WorkQueue } from '../../kube/work-queue.ts';
import { Lanes } from '../execute/lanes.ts';
import type { Urgency } from '../model/events.ts';
import type { Pair } from '../model/rows.ts';

export interface RenderJob {
  readonly urgency: Urgency;
  /** This is the pair's turn to try templates that ran away for other sources. */
  readonly slow: boolean;
}

export interface RenderWork {
  /** Gives the milliseconds lost to templates that ran away. */
  readonly render: (pair: Pair, job: RenderJob) => Promise<number>;
  readonly onIdle: () => void;
  readonly onError: (error: unknown) => void;
  readonly clock: Clock;
  readonly signal: AbortSignal;
}

/** After templates have run away, the slow queue rests this many times as long. They thus get a fifth of the time. */
const REST_FACTOR = 4;

/** Orders rendering. Nunjucks has a queue of its own, since waiting for its child process must not hold up Go. */
export class RenderQueues {
  readonly #go: WorkQueue<Pair>;
  readonly #nunjucks: WorkQueue<Pair>;
  readonly #slow: WorkQueue<Pair>;
  readonly #lanes = new Lanes<Pair>();

  constructor({ render, onIdle, onError, clock, signal }: RenderWork) {
    const queue = (concurrency: number, work: (pair: Pair, lane: Lane<Pair>) => Promise<unknown>): WorkQueue<Pair> =>
      new WorkQueue({ concurrency, work, onIdle: () => this.idle && onIdle(), onError, clock, signal });
    const promptly = (pair: Pair, { urgent }: Lane<Pair>): Promise<number> =>
      render(pair, { urgency: urgent ? 'fresh' : 'bulk', slow: false });
    this.#go = queue(32, promptly);
    this.#nunjucks = queue(2, promptly);
    this.#slow = queue(1, async (pair) => {
      const lostMs = await render(pair, { urgency: 'bulk', slow: true });
      if (lostMs > 0) await sleep(clock, lostMs * REST_FACTOR, signal);
    });
  }

  /** Every claim that there is going to be for now has been made. Pairs in the slow queue count as failing. */
  get idle(): boolean {
    return this.#go.idle && this.#nunjucks.idle;
  }

  get depth(): number {
    return this.#go.depth + this.#nunjucks.depth + this.#slow.depth;
  }

  add(pair: Pair, urgency: Urgency): void {
    const engine = pair.plan.spec.templateEngine ?? 'Go';
    (engine === 'Nunjucks' ? this.#nunjucks : this.#go).add(pair, this.#lanes.of(pair.config, engine, urgency));
  }

  addSlow(pair: Pair, urgency: Urgency): void {
    this.#slow.add(pair, this.#lanes.of(pair.config, 'slow', urgency));
  }
}

import { pause } from '../../kube/backoff.ts';
import { Lane, WorkQueue } from '../../kube/work-queue.ts';
import type { Pair } from '../state/pair.ts';
import { ConfigLanes } from './lanes.ts';

export interface RenderJob {
  /** A source has just changed, so its objects go ahead of bulk work. */
  readonly urgent: boolean;
  /** This is the pair's turn to try templates that ran away for other sources. */
  readonly slow: boolean;
}

export interface RenderWork {
  /** Gives the milliseconds lost to templates that ran away. */
  render(pair: Pair, job: RenderJob): Promise<number>;
  idle(): void;
}

/** Runaway templates get a fifth of the time. */
const REST_FACTOR = 4;

class Line {
  readonly queue: WorkQueue<Pair>;
  readonly #urgent = new Lane<Pair>(true);
  readonly #bulk = new ConfigLanes<Pair>();

  constructor(queue: WorkQueue<Pair>) {
    this.queue = queue;
  }

  add(pair: Pair, urgent: boolean): void {
    this.queue.add(pair, urgent ? this.#urgent : this.#bulk.of(pair.config));
  }
}

/** Orders rendering. Nunjucks has a queue of its own, since waiting for its child process must not hold up Go. */
export class RenderQueues {
  readonly #go: Line;
  readonly #nunjucks: Line;
  readonly #slow: Line;

  constructor(work: RenderWork, signal: AbortSignal) {
    const onIdle = (): void => {
      if (this.idle) work.idle();
    };
    const render = async (pair: Pair, { urgent }: Lane<Pair>): Promise<void> => {
      await work.render(pair, { urgent, slow: false });
    };
    const renderSlowly = async (pair: Pair): Promise<void> => {
      const lostMs = await work.render(pair, { urgent: false, slow: true });
      if (lostMs > 0) await pause(lostMs * REST_FACTOR, signal);
    };
    this.#go = new Line(new WorkQueue({ concurrency: 32, work: render, onIdle, signal }));
    this.#nunjucks = new Line(new WorkQueue({ concurrency: 2, work: render, onIdle, signal }));
    this.#slow = new Line(new WorkQueue({ concurrency: 1, work: renderSlowly, signal }));
  }

  /** Every claim that there is going to be for now has been made. Pairs in the slow queue count as failing. */
  get idle(): boolean {
    return this.#go.queue.idle && this.#nunjucks.queue.idle;
  }

  get depth(): number {
    return this.#go.queue.depth + this.#nunjucks.queue.depth + this.#slow.queue.depth;
  }

  add(pair: Pair, urgent: boolean): void {
    (pair.config.plan.spec.templateEngine === 'Nunjucks' ? this.#nunjucks : this.#go).add(pair, urgent);
  }

  addSlow(pair: Pair, urgent: boolean): void {
    this.#slow.add(pair, urgent);
  }
}

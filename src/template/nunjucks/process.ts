import { type ChildProcess, fork } from 'node:child_process';
import { DEADLINE_MESSAGE, type Message, type NunjucksJob, type RenderReply } from './protocol.ts';

const HEAP_MIB = 128;
const START_MS = 30_000;
/** The child keeps the deadline itself. This much later it counts as stuck. */
const GRACE_MS = 2000;
const IDLE_MS = 60_000;
/** Multiples of the deadline, for a job that got too little of the processor to be called a runaway. */
const STRETCHES = [2, 4];

type Heard = Message | { readonly type: 'ended' | 'silent' };

/** A child process that takes one job at a time, so that its death has one suspect. It runs only while in use. */
export class NunjucksProcess {
  private readonly script: URL;
  private child: ChildProcess | undefined;
  private queue: Promise<unknown> = Promise.resolve();
  private idle: NodeJS.Timeout | undefined;
  private listener: ((heard: Heard) => void) | undefined;
  private closed = false;

  constructor(script: URL) {
    this.script = script;
  }

  run(job: NunjucksJob): Promise<RenderReply> {
    const outcome = this.queue.then(() => this.runFairly(job));
    this.queue = outcome.catch(() => undefined);
    return outcome;
  }

  close(): void {
    this.closed = true;
    this.stop();
  }

  private async runFairly(job: NunjucksJob): Promise<RenderReply> {
    let outcome = await this.attempt(job);
    for (const stretch of STRETCHES) {
      if (!wasStarved(outcome, job)) break;
      outcome = await this.attempt({ ...job, timeoutMs: job.timeoutMs * stretch });
    }
    return outcome;
  }

  private async attempt(job: NunjucksJob): Promise<RenderReply> {
    clearTimeout(this.idle);
    const fresh = this.child === undefined;
    if (fresh && !(await this.start())) return failed('evaluation', 'the Nunjucks process could not be started');
    this.child?.send(job);
    const heard = await this.hear(job.timeoutMs + GRACE_MS);
    if (heard.type === 'printed' || heard.type === 'failed' || heard.type === 'asked') {
      this.idle = setTimeout(() => this.stop(), IDLE_MS).unref();
      return heard;
    }
    this.stop();
    // An earlier job, or something outside, may have ended or stalled it.
    if (!fresh) return this.attempt(job);
    if (heard.type === 'silent') return failed('limit', DEADLINE_MESSAGE);
    return failed(
      'limit',
      `the template ended the Nunjucks process, most likely at its memory limit of ${HEAP_MIB} MiB`,
    );
  }

  private async start(): Promise<boolean> {
    if (this.closed) return false;
    const child = fork(this.script, {
      env: {},
      execArgv: [`--max-old-space-size=${HEAP_MIB}`],
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    const end = (): void => {
      if (this.child === child) this.stop();
    };
    child.on('error', end).on('disconnect', end);
    child.on('message', (message: Message) => this.child === child && this.listener?.(message));
    this.child = child;
    const ready = (await this.hear(START_MS)).type === 'ready';
    if (!ready) this.stop();
    return ready;
  }

  private hear(timeoutMs: number): Promise<Heard> {
    if (this.child === undefined) return Promise.resolve({ type: 'ended' });
    return new Promise((resolve) => {
      // Timers run before I/O: when it was this process that stalled, the answer must still be read first.
      const timer = setTimeout(() => setImmediate(resolve, { type: 'silent' }), timeoutMs);
      this.listener = (heard): void => {
        clearTimeout(timer);
        resolve(heard);
      };
    });
  }

  private stop(): void {
    this.child?.kill('SIGKILL');
    this.child = undefined;
    this.listener?.({ type: 'ended' });
  }
}

function wasStarved(outcome: RenderReply, { timeoutMs }: NunjucksJob): boolean {
  if (outcome.type !== 'failed' || outcome.failure.message !== DEADLINE_MESSAGE) return false;
  return outcome.tookMs !== undefined && outcome.tookMs < timeoutMs / 3;
}

function failed(cause: 'limit' | 'evaluation', message: string): RenderReply {
  return { type: 'failed', failure: { cause, message } };
}

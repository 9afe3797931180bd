import type { Transport } from '../../../src/kube/transport.ts';
import { Body } from './body.ts';
import { type Call, isWrite, type Treatment, userOf } from './call.ts';
import { describeAnswer, describeCall, describeEvent } from './describe.ts';
import type { Network } from './network.ts';
import type { Timer } from './scheduler.ts';

type Response = Awaited<ReturnType<Transport['send']>>;

/** One call, from when it is sent until its answer has been read. */
export class Exchange {
  readonly call: Call;
  readonly #network: Network;
  readonly #onEnd: () => void;
  readonly #body = new Body(() => this.#end());
  readonly #abort = (): void => this.fail(this.call.request.signal?.reason);
  #resolve: (response: Response) => void = () => {};
  #reject: (error: Error) => void = () => {};
  #silence: Timer | undefined;
  #leaveServer = (): void => {};
  #ended = false;
  /** What is on its way to the operator, which arrives in order. */
  readonly #inbound: (() => void)[] = [];
  #lastArrival = 0;
  #lateByMs = 0;
  #muted = false;

  constructor(network: Network, call: Call, onEnd: () => void) {
    this.#network = network;
    this.call = call;
    this.#onEnd = onEnd;
  }

  start(): Promise<Response> {
    const { call } = this;
    const network = this.#network;
    this.#note('>', () => '');
    const treatment = network.treat(call);
    call.request.signal?.addEventListener('abort', this.#abort);
    this.#expectMore();
    // Once sent, a request arrives even if its sender has given up or died.
    const arrives = !treatment.swallow && network.scheduler.now >= call.host.cutOffUntil;
    if (arrives)
      network.scheduler.after(network.latency() + (treatment.requestDelayMs ?? 0), () => this.#serve(treatment));
    return new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
  }

  fail(error: Error): void {
    if (this.#ended) return;
    this.#note('<', () => error.message);
    this.#reject(error);
    this.#body.end(error);
    this.#end();
  }

  /** From now on this watch's events come late. */
  delay(ms: number): void {
    this.#lateByMs = ms;
  }

  /** Nothing more arrives, not even the end. */
  mute(): void {
    this.#muted = true;
  }

  /** The server drops this watch, which may then find its version gone. */
  drop(): void {
    this.#leaveServer();
    this.#deliver(() => this.#finish());
  }

  #serve({ refuse, lose, answerDelayMs = 0 }: Treatment): void {
    this.#lateByMs = answerDelayMs;
    this.#muted = lose === 'silence';
    if (refuse) this.#answer(refuse, refusal(refuse));
    else if (this.call.verb !== 'watch') {
      const { code, body } = this.#network.cluster.serve(this.call);
      if (lose) this.#lose(lose);
      else this.#answer(code, body);
    } else if (lose || this.call.sentAt <= this.#network.restoredAt) this.#lose(lose);
    else this.#watch();
  }

  #lose(how: Treatment['lose']): void {
    if (how === 'timeout') this.#answer(504, refusal(504));
    else this.#deliver(() => this.fail(new Error('socket hang up')));
  }

  #answer(code: number, body: string): void {
    const { scheduler } = this.#network;
    const servedAt = scheduler.now;
    this.#deliver(() => {
      if (!isWrite(this.call) && (code === 200 || code === 404)) this.call.knowledge.read(servedAt, scheduler.now);
      if (code === 403 && !isWrite(this.call) && /^(configmaps|secrets)$/.test(this.call.resource))
        this.call.knowledge.deniedLookups.add(userOf(this.call.request));
      if (code === 201) this.call.knowledge.created(body, scheduler.now);
      this.#note('<', () => describeAnswer(code, body));
      this.#resolve({ code, headers: code === 429 ? { 'retry-after': '3' } : {}, body: this.#body });
      this.#body.push(body);
      this.#finish();
    });
  }

  #watch(): void {
    if (this.#ended) return;
    const { cluster, scheduler, watches } = this.#network;
    const { request } = this.call;
    let answer: ReturnType<typeof cluster.server.watch> | undefined;
    // Queued before the past events, which the server sends at once.
    this.#deliver(() => answer?.code === 200 && this.#resolve({ code: 200, headers: {}, body: this.#body }));
    let isEnding = false;
    const send = (line: string): void => {
      if (isEnding || !isBookmark(line)) this.#deliver(() => this.#event(line));
    };
    answer = cluster.server.watch(request, send, () => this.drop());
    if (answer.code !== 200) {
      this.#answer(answer.code, answer.body ?? '');
      return;
    }
    const seconds = Number(/timeoutSeconds=(\d+)/.exec(request.path)?.[1] ?? 1800);
    const timeout = scheduler.after(seconds * 1000, () => {
      isEnding = true;
      cluster.server.bookmark();
      this.drop();
    });
    watches.add(this);
    this.#leaveServer = (): void => {
      answer.close();
      timeout.cancel();
      watches.delete(this);
    };
  }

  #event(line: string): void {
    const { trace, scheduler } = this.#network;
    if (!isBookmark(line)) {
      trace.add(this.call.host.name, () => `~ ${describeEvent(line)}`);
      this.call.knowledge.heard(this.call, line, scheduler.now);
    }
    this.#body.push(line);
  }

  #deliver(arrive: () => void): void {
    const { host } = this.call;
    const { scheduler } = this.#network;
    if (this.#muted || this.#ended || scheduler.now < host.cutOffUntil) {
      this.#muted = true;
      return;
    }
    this.#lastArrival = Math.max(this.#lastArrival, scheduler.now + this.#network.latency() + this.#lateByMs);
    this.#inbound.push(arrive);
    host.after(this.#lastArrival - scheduler.now, () => {
      if (this.#ended) return;
      this.#expectMore();
      this.#inbound.shift()?.();
    });
  }

  #expectMore(): void {
    const { host, request } = this.call;
    this.#silence?.cancel();
    this.#silence = host.after(request.silenceMs, () =>
      this.fail(new Error(`the API server was silent for ${request.silenceMs / 1000} s`)),
    );
  }

  #finish(): void {
    this.#body.end();
    this.#end();
  }

  #end(): void {
    if (this.#ended) return;
    this.#ended = true;
    this.#silence?.cancel();
    this.#leaveServer();
    this.call.request.signal?.removeEventListener('abort', this.#abort);
    this.#onEnd();
  }

  /** The renewals of the Lease would fill the trace, and the operator's log says who leads. */
  #note(direction: string, outcome: () => string): void {
    const { call } = this;
    if (call.resource !== 'leases')
      this.#network.trace.add(call.host.name, () => `${direction} ${describeCall(call)}  ${outcome()}`);
  }
}

function isBookmark(line: string): boolean {
  return line.startsWith('{"type":"BOOKMARK"');
}

function refusal(code: number): string {
  return JSON.stringify({ kind: 'Status', apiVersion: 'v1', status: 'Failure', code, message: 'a simulated fault' });
}

import type { OutgoingHttpHeaders } from 'node:http';
import type { Json } from '../api/object.ts';
import type { Filling } from '../generated-values/fill.ts';
import { MAX_RETRY_MS } from './backoff.ts';
import { type Clock, sleep } from './clock.ts';
import { Continuity } from './continuity.ts';
import { Cuts } from './cuts.ts';
import { ApiError, isSchemaMismatch, PostponedError, type Status } from './errors.ts';
import { Limiter, type Release } from './limiter.ts';
import { kindInPath } from './resource.ts';
import { type HttpResponse, type Mask, readText, type Transport } from './transport.ts';

export type Verb = 'get' | 'list' | 'watch' | 'create' | 'update' | 'patch' | 'delete';
export type Query = Record<string, string | undefined>;

export interface ApiRequest {
  readonly verb: Verb;
  readonly path: string;
  readonly query?: Query;
  readonly headers?: OutgoingHttpHeaders;
  readonly body?: Json;
  readonly silenceMs?: number;
  readonly signal?: AbortSignal | undefined;
  readonly mask?: Mask;
}

export interface ClientOptions {
  readonly userAgent: string;
  readonly signal: AbortSignal;
  readonly clock: Clock;
  /** The most writes under way at once. */
  readonly concurrency?: number;
  /** Throws to refuse a write. */
  readonly checkWrite?: (request: ApiRequest) => void;
  /** The code is 0 when no answer came, and 422 for a 500 that only refuses what was sent. */
  readonly onResponse?: (verb: Verb, code: number) => void;
  /** The watches of this kind keep ending before their time. */
  readonly onFlakyWatch?: (kind: string) => void;
}

/** For whom a client makes its requests. */
export interface Caller {
  /**
   * A request that fails with a 5xx or a broken connection is sent again at once, a few times. Only for a caller whose
   * writes do no harm if they arrive twice.
   */
  readonly persists?: boolean;
  /** The user to impersonate. */
  readonly user?: string | undefined;
  readonly mask?: Mask | undefined;
  /** Its lane in the limiter. Without one, requests share a lane by their user, verb and kind. */
  readonly lane?: string;
  /** The generated values of its writes, which are kept for another attempt if one fails. */
  readonly filling?: () => Filling;
  /** A write that has had to wait is not sent, and rejects with a PostponedError. */
  readonly postpones?: boolean;
}

/** What a sender shares with those that it makes for other callers. */
interface Traffic {
  readonly reads: Limiter;
  readonly writes: Limiter;
  readonly cuts: Cuts;
  readonly continuity: Continuity;
}

/** A response that has begun, and holds a slot of the limiter. */
export interface Opened {
  readonly response: HttpResponse;
  readonly sentAt: number;
  readonly release: Release;
}

const METHODS: Readonly<Record<Verb, string>> = {
  get: 'GET',
  list: 'GET',
  watch: 'GET',
  create: 'POST',
  update: 'PUT',
  patch: 'PATCH',
  delete: 'DELETE',
};
/** The API server's own limit for a request. */
const SILENCE_MS = 60_000;
const MAX_ATTEMPTS = 5;
const READS_AT_ONCE = 24;
const WRITES_AT_ONCE = 32;

/** Sends one caller's requests through the limiter, and says which are sent again. */
export class Sender {
  readonly #transport: Transport;
  readonly #options: ClientOptions;
  readonly #traffic: Traffic;
  readonly caller: Caller;

  constructor(transport: Transport, options: ClientOptions, derived?: { traffic: Traffic; caller: Caller }) {
    const { clock, concurrency = WRITES_AT_ONCE, onFlakyWatch } = options;
    this.#transport = transport;
    this.#options = options;
    this.caller = derived?.caller ?? {};
    this.#traffic = derived?.traffic ?? {
      reads: new Limiter(READS_AT_ONCE, clock),
      writes: new Limiter(concurrency, clock),
      cuts: new Cuts(clock, onFlakyWatch),
      continuity: new Continuity(),
    };
  }

  get clock(): Clock {
    return this.#options.clock;
  }

  get cuts(): Cuts {
    return this.#traffic.cuts;
  }

  get continuity(): Continuity {
    return this.#traffic.continuity;
  }

  for(caller: Caller): Sender {
    return new Sender(this.#transport, this.#options, { traffic: this.#traffic, caller });
  }

  /** Resolves once a successful response begins. `text` is the request's body. */
  async open(request: ApiRequest, text: string | undefined): Promise<Opened> {
    for (let attempt = 1; this.caller.persists && attempt < MAX_ATTEMPTS; attempt++) {
      try {
        return await this.#openOnce(request, text);
      } catch (error) {
        if (error instanceof ApiError && error.code < 500) throw error;
      }
    }
    return this.#openOnce(request, text);
  }

  /** Whether this request is given up if it has to wait. */
  postpones({ verb, query }: ApiRequest): boolean {
    return this.caller.postpones === true && METHODS[verb] !== 'GET' && !query?.dryRun;
  }

  /**
   * A read waits out throttling, and tries a rotated token once. A write is never sent again, because
   * by then it may be the wrong thing to do.
   */
  async #openOnce(request: ApiRequest, text: string | undefined): Promise<Opened> {
    const isRead = METHODS[request.verb] === 'GET';
    for (let attempt = 1; ; attempt++) {
      const opened = await this.#sendInTurn(request, text);
      const { response } = opened;
      if (response.code < 300) {
        this.#options.onResponse?.(request.verb, response.code);
        return opened;
      }
      const error = await this.#readRefusal(request, opened);
      if (response.code === 401) this.#transport.forgetCredentials();
      const waitMs = response.code === 401 && attempt === 1 ? 0 : error.retryAfterMs;
      if (!isRead || waitMs === undefined || attempt >= MAX_ATTEMPTS) throw error;
      const signal = request.signal ?? this.#options.signal;
      await sleep(this.clock, waitMs, signal);
      if (signal.aborted) throw error;
    }
  }

  /** A mistake in a template must not count as a failure of the server. */
  async #readRefusal({ verb }: ApiRequest, { response, release }: Opened): Promise<ApiError> {
    let { code } = response;
    try {
      const error = new ApiError(code, parseStatus(await readText(response)), retryAfterMs(response));
      if (code === 500 && isSchemaMismatch(error)) code = 422;
      return error;
    } finally {
      release();
      this.#options.onResponse?.(verb, code);
    }
  }

  async #sendInTurn(request: ApiRequest, text: string | undefined): Promise<Opened> {
    const isRead = METHODS[request.verb] === 'GET';
    const limiter = isRead ? this.#traffic.reads : this.#traffic.writes;
    const lane = this.caller.lane ?? `${this.caller.user} ${request.verb} ${kindInPath(request.path)}`;
    let release = limiter.tryAcquire(lane);
    if (!release && this.postpones(request)) {
      await limiter.reserve(lane);
      throw new PostponedError();
    }
    release ??= await limiter.acquire(lane);
    try {
      if (!isRead && this.continuity.checking) await this.#awaitContinuity(request);
      if (!isRead) this.#options.checkWrite?.(request);
      const sentAt = this.clock.elapsed();
      return { response: await this.#send(request, text), sentAt, release };
    } catch (error) {
      release();
      throw error;
    }
  }

  async #awaitContinuity(request: ApiRequest): Promise<void> {
    await this.continuity.checking;
    // A process that is stopping ends the check, and only what it must remember is still stored.
    if (!this.caller.persists) this.#options.signal.throwIfAborted();
    if (this.postpones(request)) throw new PostponedError();
  }

  async #send(request: ApiRequest, text: string | undefined): Promise<HttpResponse> {
    const { verb, path, query, headers, silenceMs = SILENCE_MS, signal, mask = this.caller.mask } = request;
    const { userAgent, onResponse } = this.#options;
    const { user } = this.caller;
    try {
      return await this.#transport.send({
        method: METHODS[verb],
        path: path + queryString(query),
        headers: {
          Accept: 'application/json',
          'User-Agent': userAgent,
          ...(text !== undefined && { 'Content-Type': 'application/json', 'Content-Length': Buffer.byteLength(text) }),
          ...(user !== undefined && { 'Impersonate-User': user }),
          ...headers,
        },
        body: text,
        silenceMs,
        signal,
        mask,
      });
    } catch (error) {
      onResponse?.(verb, 0);
      throw error;
    }
  }
}

function queryString(query: Query = {}): string {
  const pairs = Object.entries(query).flatMap(([key, value]) => (value ? [`${key}=${encodeURIComponent(value)}`] : []));
  return pairs.length > 0 ? `?${pairs.join('&')}` : '';
}

function retryAfterMs({ code, headers }: HttpResponse): number | undefined {
  const seconds = Number(headers['retry-after'] ?? (code === 429 ? 1 : Number.NaN));
  return Number.isNaN(seconds) ? undefined : Math.min(seconds * 1000, MAX_RETRY_MS);
}

function parseStatus(text: string): Status {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return { message: text.trim().slice(0, 200) || undefined };
  }
}

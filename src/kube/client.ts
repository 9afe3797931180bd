import type { OutgoingHttpHeaders } from 'node:http';
import type { Json, JsonObject, KubeObject } from '../api/object.ts';
import { Filling } from '../generated-values/fill.ts';
import { placeholders } from '../generated-values/placeholders.ts';
import { MAX_RETRY_MS } from './backoff.ts';
import { type Clock, sleep } from './clock.ts';
import { Cuts } from './cuts.ts';
import { ApiError, hasCode, PostponedError, type Status } from './errors.ts';
import { Limiter, type Release } from './limiter.ts';
import { ListReader } from './list-reader.ts';
import { collectionPath, kindInPath, type ObjectRef, objectPath, type Resource } from './resource.ts';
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
  /** The code is 0 when no answer came. */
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

/** What a client shares with those that it makes for other callers. */
interface Traffic {
  readonly reads: Limiter;
  readonly writes: Limiter;
  readonly cuts: Cuts;
}

/** A response that has begun, and holds a slot of the limiter. */
interface Opened {
  readonly response: HttpResponse;
  readonly sentAt: number;
  readonly release: Release;
}

export interface WriteOptions {
  readonly manager: string;
  readonly dryRun?: boolean;
}

export interface ListOptions {
  readonly namespace?: string | undefined;
  readonly labelSelector?: string | undefined;
  readonly fieldSelector?: string | undefined;
  /** Stops after one item, for when only the list's version matters. */
  readonly firstOnly?: boolean | undefined;
  readonly signal?: AbortSignal;
  readonly metadataOnly?: boolean | undefined;
}

type ListEnvelope = { readonly metadata: { readonly resourceVersion?: string; readonly continue?: string } };

export type PatchOperation =
  { op: 'add' | 'replace' | 'test'; path: string; value: Json } | { op: 'remove'; path: string };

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
const PAGE_SIZE = '1000';
const READS_AT_ONCE = 24;
const WRITES_AT_ONCE = 32;

export function metadataOnly(as: 'PartialObjectMetadata' | 'PartialObjectMetadataList'): OutgoingHttpHeaders {
  return { Accept: `application/json;as=${as};g=meta.k8s.io;v=v1,application/json` };
}

/**
 * The API client. It sends and receives plain JSON, because the typed client of @kubernetes/client-node drops fields
 * such as a NetworkPolicy's `from`. Clients that are derived from one share its limiter. The Lease has a separate
 * client, so that it never waits for a slot.
 */
export class Client {
  readonly #transport: Transport;
  readonly #options: ClientOptions;
  readonly #traffic: Traffic;
  readonly #caller: Caller;

  constructor(transport: Transport, options: ClientOptions, derived?: { traffic: Traffic; caller: Caller }) {
    const { clock, concurrency = WRITES_AT_ONCE, onFlakyWatch } = options;
    this.#transport = transport;
    this.#options = options;
    this.#caller = derived?.caller ?? {};
    this.#traffic = derived?.traffic ?? {
      reads: new Limiter(READS_AT_ONCE, clock),
      writes: new Limiter(concurrency, clock),
      cuts: new Cuts(clock, onFlakyWatch),
    };
  }

  get clock(): Clock {
    return this.#options.clock;
  }

  get cuts(): Cuts {
    return this.#traffic.cuts;
  }

  as(user: string | undefined): Client {
    return user === undefined ? this : this.for({ user });
  }

  for(caller: Caller): Client {
    return new Client(this.#transport, this.#options, { traffic: this.#traffic, caller });
  }

  /** Undefined only when the server says that this object does not exist, not when its whole API is missing. */
  async get(ref: ObjectRef): Promise<KubeObject | undefined> {
    try {
      return await this.json<KubeObject>({ verb: 'get', path: objectPath(ref) });
    } catch (error) {
      if (hasCode(error, 404) && error.status.details?.kind) return undefined;
      throw error;
    }
  }

  /** Passes on the items one by one as they arrive. Gives the version of the list. */
  async list(resource: Resource, options: ListOptions, each: (item: KubeObject) => void): Promise<string> {
    let version = '';
    for await (const ofPage of this.pages(resource, options, each)) version = ofPage;
    return version;
  }

  /** As `list`, but pauses after each page, for a reader that must not run ahead of its output. */
  async *pages(resource: Resource, options: ListOptions, each: (item: KubeObject) => void): AsyncGenerator<string> {
    const { namespace, labelSelector, fieldSelector, signal } = options;
    const headers = options.metadataOnly ? metadataOnly('PartialObjectMetadataList') : {};
    const path = collectionPath(resource, namespace);
    const limit = options.firstOnly ? '1' : PAGE_SIZE;
    // Items come without their type.
    const type = { apiVersion: resource.apiVersion, kind: resource.kind };
    for (let next: string | undefined; ; ) {
      const query = { limit, labelSelector, fieldSelector, continue: next };
      const request = { verb: 'list', path, headers, query, signal } as const;
      const reader = new ListReader();
      const { response, release } = await this.#open(request, undefined);
      try {
        for await (const chunk of response.body)
          for (const text of reader.read(chunk)) each(Object.assign(parse<KubeObject>(text, request), type));
      } finally {
        release();
      }
      const { metadata } = parse<ListEnvelope>(reader.envelope, request);
      next = metadata.continue;
      yield metadata.resourceVersion ?? '';
      if (!next || options.firstOnly) return;
    }
  }

  create(resource: Resource, object: KubeObject, options: WriteOptions): Promise<KubeObject> {
    const path = collectionPath(resource, object.metadata.namespace);
    return this.json({
      verb: 'create',
      path,
      query: { fieldValidation: 'Strict', ...writeQuery(options) },
      body: object,
    });
  }

  apply(ref: ObjectRef, object: JsonObject, options: WriteOptions): Promise<KubeObject> {
    const headers = { 'Content-Type': 'application/apply-patch+yaml' };
    const query = { force: 'true', ...writeQuery(options) };
    return this.json({ verb: 'patch', path: objectPath(ref), query, headers, body: object });
  }

  update(ref: ObjectRef, object: KubeObject, options: WriteOptions): Promise<KubeObject> {
    return this.json({
      verb: 'update',
      path: objectPath(ref),
      query: { fieldValidation: 'Strict', ...writeQuery(options) },
      body: object,
    });
  }

  jsonPatch(ref: ObjectRef, patch: PatchOperation[], options: WriteOptions, subresource = ''): Promise<KubeObject> {
    const headers = { 'Content-Type': 'application/json-patch+json' };
    const path = objectPath(ref) + subresource;
    return this.json({ verb: 'patch', path, query: writeQuery(options), headers, body: patch });
  }

  /** Gives the object while a finalizer holds it, else undefined. */
  async delete(
    ref: ObjectRef,
    preconditions: { uid: string; resourceVersion: string },
  ): Promise<KubeObject | undefined> {
    const body = { preconditions, propagationPolicy: 'Background' };
    const answer = await this.json<KubeObject>({ verb: 'delete', path: objectPath(ref), body });
    const held =
      answer.metadata?.deletionTimestamp && (answer.metadata.finalizers?.length || answer.kind === 'Namespace');
    return held ? answer : undefined;
  }

  /** Every write passes through here, so this is where generated values take the place of their placeholders. */
  async json<T>(request: ApiRequest): Promise<T> {
    const text = request.body === undefined ? undefined : encode(request.body);
    if (text !== undefined && placeholders.areIn(text)) return (await this.#sendFilled(request, text)) as T;
    return this.#exchange(request, text);
  }

  /** A watch holds a slot only until its answer begins. `sentAt` is after any waiting and throttling. */
  async watch(request: ApiRequest): Promise<{ readonly body: AsyncIterable<string>; readonly sentAt: number }> {
    const { response, sentAt, release } = await this.#open(request, undefined);
    release();
    return { body: response.body, sentAt };
  }

  async #sendFilled(request: ApiRequest, unfilled: string): Promise<Json> {
    const filling = this.#caller.filling?.() ?? new Filling();
    const waits = filling.wouldWaitFor(unfilled);
    const text = encode(await filling.fill(request.body as Json));
    if (waits && this.#postpones(request)) throw new PostponedError();
    const mask: Mask = (warning) => filling.mask(this.#caller.mask?.(warning) ?? warning);
    try {
      const answer = await this.#exchange<Json>({ ...request, mask }, text);
      if (request.query?.dryRun) return filling.unfill(answer);
      filling.clear();
      return answer;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      throw new ApiError(error.code, filling.mask(error.status as Json) as Status, error.retryAfterMs);
    }
  }

  async #exchange<T>(request: ApiRequest, text: string | undefined): Promise<T> {
    const { response, release } = await this.#open(request, text);
    return parse(await readText(response).finally(release), request);
  }

  /**
   * Resolves once a successful response begins. A read waits out throttling, and tries a rotated token once.
   * A write is never sent again, because by then it may be the wrong thing to do.
   */
  async #openOnce(request: ApiRequest, text: string | undefined): Promise<Opened> {
    const isRead = METHODS[request.verb] === 'GET';
    for (let attempt = 1; ; attempt++) {
      const opened = await this.#sendInTurn(request, text);
      const { response, release } = opened;
      if (response.code < 300) return opened;
      const status = parseStatus(await readText(response).finally(release));
      const error = new ApiError(response.code, status, retryAfterMs(response));
      if (response.code === 401) this.#transport.forgetCredentials();
      const waitMs = response.code === 401 && attempt === 1 ? 0 : error.retryAfterMs;
      if (!isRead || waitMs === undefined || attempt >= MAX_ATTEMPTS) throw error;
      const signal = request.signal ?? this.#options.signal;
      await sleep(this.clock, waitMs, signal);
      if (signal.aborted) throw error;
    }
  }

  async #open(request: ApiRequest, text: string | undefined): Promise<Opened> {
    for (let attempt = 1; this.#caller.persists && attempt < MAX_ATTEMPTS; attempt++) {
      try {
        return await this.#openOnce(request, text);
      } catch (error) {
        if (error instanceof ApiError && error.code < 500) throw error;
      }
    }
    return this.#openOnce(request, text);
  }

  async #sendInTurn(request: ApiRequest, text: string | undefined): Promise<Opened> {
    const isRead = METHODS[request.verb] === 'GET';
    const limiter = isRead ? this.#traffic.reads : this.#traffic.writes;
    const lane = this.#caller.lane ?? `${this.#caller.user} ${request.verb} ${kindInPath(request.path)}`;
    let release = limiter.tryAcquire(lane);
    if (!release && this.#postpones(request)) {
      await limiter.reserve(lane);
      throw new PostponedError();
    }
    release ??= await limiter.acquire(lane);
    try {
      if (!isRead) this.#options.checkWrite?.(request);
      const sentAt = this.clock.elapsed();
      return { response: await this.#send(request, text), sentAt, release };
    } catch (error) {
      release();
      throw error;
    }
  }

  #postpones({ verb, query }: ApiRequest): boolean {
    return this.#caller.postpones === true && METHODS[verb] !== 'GET' && !query?.dryRun;
  }

  async #send(request: ApiRequest, text: string | undefined): Promise<HttpResponse> {
    const { verb, path, query, headers, silenceMs = SILENCE_MS, signal, mask = this.#caller.mask } = request;
    const { userAgent, onResponse } = this.#options;
    const { user } = this.#caller;
    let code = 0;
    try {
      const response = await this.#transport.send({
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
      code = response.code;
      return response;
    } finally {
      onResponse?.(verb, code);
    }
  }
}

/** The server reads an apply's JSON as YAML, which refuses these characters, or folds them as line breaks, unless escaped. */
function encode(body: Json): string {
  return JSON.stringify(body).replace(
    /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

function writeQuery({ manager, dryRun }: WriteOptions): Query {
  return { fieldManager: manager, dryRun: dryRun ? 'All' : undefined };
}

function queryString(query: Query = {}): string {
  const pairs = Object.entries(query).flatMap(([key, value]) => (value ? [`${key}=${encodeURIComponent(value)}`] : []));
  return pairs.length > 0 ? `?${pairs.join('&')}` : '';
}

function retryAfterMs({ code, headers }: HttpResponse): number | undefined {
  const seconds = Number(headers['retry-after'] ?? (code === 429 ? 1 : Number.NaN));
  return Number.isNaN(seconds) ? undefined : Math.min(seconds * 1000, MAX_RETRY_MS);
}

function parse<T>(text: string, { verb, path }: ApiRequest): T {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's message would quote the body, which may be a Secret.
    throw new Error(`the answer to ${verb} ${path} is not JSON`);
  }
}

function parseStatus(text: string): Status {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return { message: text.trim().slice(0, 200) || undefined };
  }
}

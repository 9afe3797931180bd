import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Json, JsonObject, KubeObject } from '../api/object.ts';
import { ApiError, hasCode, type Status } from './errors.ts';
import { collectionPath, type ObjectRef, objectPath, type Resource } from './resource.ts';
import type { Transport } from './transport.ts';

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
}

export interface ClientOptions {
  readonly userAgent: string;
  readonly signal: AbortSignal;
  readonly impersonate?: string;
  /** Every write goes through this, which may make it wait its turn, or refuse it. */
  readonly admitWrite?: (send: () => Promise<IncomingMessage>) => Promise<IncomingMessage>;
  /** The code is 0 when no answer came. */
  readonly onResponse?: (verb: Verb, code: number) => void;
}

export interface WriteOptions {
  readonly manager: string;
  readonly dryRun?: boolean;
}

export interface ListOptions {
  readonly namespace?: string | undefined;
  readonly labelSelector?: string | undefined;
  readonly fieldSelector?: string;
  /** Items in a page. */
  readonly limit?: number | undefined;
  readonly metadataOnly?: boolean | undefined;
}

export interface ListPage {
  readonly metadata: { readonly resourceVersion: string; readonly continue?: string };
  items: readonly KubeObject[];
}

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
const SILENCE_MS = 20_000;
const MAX_ATTEMPTS = 5;
const PAGE_SIZE = 250;

export function metadataOnly(as: 'PartialObjectMetadata' | 'PartialObjectMetadataList'): OutgoingHttpHeaders {
  return { Accept: `application/json;as=${as};g=meta.k8s.io;v=v1,application/json` };
}

/** Plain JSON in and out: the typed client of @kubernetes/client-node drops fields such as a NetworkPolicy's `from`. */
export class Client {
  readonly #transport: Transport;
  readonly #options: ClientOptions;

  constructor(transport: Transport, options: ClientOptions) {
    this.#transport = transport;
    this.#options = options;
  }

  as(user: string | undefined): Client {
    return user === undefined ? this : new Client(this.#transport, { ...this.#options, impersonate: user });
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

  async *list(resource: Resource, options: ListOptions = {}): AsyncGenerator<ListPage> {
    const { namespace, labelSelector, fieldSelector, limit = PAGE_SIZE } = options;
    const headers = options.metadataOnly ? metadataOnly('PartialObjectMetadataList') : {};
    const path = collectionPath(resource, namespace);
    let next: string | undefined;
    do {
      const page = await this.json<ListPage>({
        verb: 'list',
        path,
        headers,
        query: { limit: String(limit), labelSelector, fieldSelector, continue: next },
      });
      // An empty list of metadata has null for items, and items come without their type.
      page.items ??= [];
      for (const item of page.items) Object.assign(item, { apiVersion: resource.apiVersion, kind: resource.kind });
      yield page;
      next = page.metadata.continue || undefined;
    } while (next);
  }

  create(resource: Resource, object: KubeObject, options: WriteOptions): Promise<KubeObject> {
    const path = collectionPath(resource, object.metadata.namespace);
    return this.json({ verb: 'create', path, query: writeQuery(options), body: object });
  }

  apply(ref: ObjectRef, object: JsonObject, options: WriteOptions): Promise<KubeObject> {
    const headers = { 'Content-Type': 'application/apply-patch+yaml' };
    const query = { ...writeQuery(options), force: 'true' };
    return this.json({ verb: 'patch', path: objectPath(ref), query, headers, body: object });
  }

  mergePatch(ref: ObjectRef, patch: JsonObject, options: WriteOptions): Promise<KubeObject> {
    const headers = { 'Content-Type': 'application/merge-patch+json' };
    return this.json({ verb: 'patch', path: objectPath(ref), query: writeQuery(options), headers, body: patch });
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

  async json<T>(request: ApiRequest): Promise<T> {
    const text = await readText(await this.open(request));
    try {
      return JSON.parse(text);
    } catch {
      // The parser's message would quote the body, which may be a Secret.
      throw new Error(`the answer to ${request.verb} ${request.path} is not JSON`);
    }
  }

  /** Resolves once a successful response begins. Waits out throttling, and tries a rotated token once. */
  async open(request: ApiRequest): Promise<IncomingMessage> {
    const { admitWrite } = this.#options;
    for (let attempt = 1; ; attempt++) {
      const send = (): Promise<IncomingMessage> => this.#send(request);
      const response = await (admitWrite && METHODS[request.verb] !== 'GET' ? admitWrite(send) : send());
      const code = response.statusCode ?? 0;
      if (code < 300) return response;
      const error = new ApiError(code, parseStatus(await readText(response)));
      const retryAfter = Number(response.headers['retry-after'] ?? (code === 429 ? 1 : Number.NaN));
      if (code === 401 && attempt === 1) this.#transport.forgetCredentials();
      else if (Number.isNaN(retryAfter) || attempt >= MAX_ATTEMPTS) throw error;
      else await sleep(Math.min(retryAfter, 30) * 1000, undefined, { signal: request.signal ?? this.#options.signal });
    }
  }

  async #send({
    verb,
    path,
    query,
    headers,
    body,
    silenceMs = SILENCE_MS,
    signal,
  }: ApiRequest): Promise<IncomingMessage> {
    const { userAgent, impersonate, onResponse } = this.#options;
    const text = body === undefined ? undefined : encode(body);
    let code = 0;
    try {
      const response = await this.#transport.send({
        method: METHODS[verb],
        path: path + queryString(query),
        headers: {
          Accept: 'application/json',
          'User-Agent': userAgent,
          ...(text !== undefined && { 'Content-Type': 'application/json', 'Content-Length': Buffer.byteLength(text) }),
          ...(impersonate !== undefined && { 'Impersonate-User': impersonate }),
          ...headers,
        },
        body: text,
        silenceMs,
        signal,
      });
      code = response.statusCode ?? 0;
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

async function readText(response: IncomingMessage): Promise<string> {
  let text = '';
  for await (const chunk of response.setEncoding('utf8')) text += chunk;
  return text;
}

function parseStatus(text: string): Status {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return { message: text.trim().slice(0, 200) || undefined };
  }
}

import type { OutgoingHttpHeaders } from 'node:http';
import type { Json, JsonObject, KubeObject } from '../api/object.ts';
import { Filling } from '../generated-values/fill.ts';
import { placeholders } from '../generated-values/placeholders.ts';
import type { Clock } from './clock.ts';
import type { Continuity } from './continuity.ts';
import type { Cuts } from './cuts.ts';
import { ApiError, hasCode, PostponedError, type Status } from './errors.ts';
import { ListReader } from './list-reader.ts';
import { collectionPath, type ObjectRef, objectPath, type Resource } from './resource.ts';
import { type ApiRequest, type Caller, type ClientOptions, type Query, Sender } from './sender.ts';
import { type Mask, readText, type Transport } from './transport.ts';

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

const PAGE_SIZE = '1000';

export function metadataOnly(as: 'PartialObjectMetadata' | 'PartialObjectMetadataList'): OutgoingHttpHeaders {
  return { Accept: `application/json;as=${as};g=meta.k8s.io;v=v1,application/json` };
}

/**
 * The API client. It sends and receives plain JSON, because the typed client of @kubernetes/client-node drops fields
 * such as a NetworkPolicy's `from`. Clients that are derived from one share its limiter. The Lease has a separate
 * client, so that it never waits for a slot.
 */
export class Client {
  readonly #sender: Sender;

  constructor(sender: Sender) {
    this.#sender = sender;
  }

  static over(transport: Transport, options: ClientOptions): Client {
    return new Client(new Sender(transport, options));
  }

  get clock(): Clock {
    return this.#sender.clock;
  }

  get cuts(): Cuts {
    return this.#sender.cuts;
  }

  get continuity(): Continuity {
    return this.#sender.continuity;
  }

  as(user: string | undefined): Client {
    return user === undefined ? this : this.for({ user });
  }

  for(caller: Caller): Client {
    return new Client(this.#sender.for(caller));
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
      const { response, release } = await this.#sender.open(request, undefined);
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
    const { response, sentAt, release } = await this.#sender.open(request, undefined);
    release();
    return { body: response.body, sentAt };
  }

  async #sendFilled(request: ApiRequest, unfilled: string): Promise<Json> {
    const filling = this.#sender.caller.filling?.() ?? new Filling();
    const waits = filling.wouldWaitFor(unfilled);
    const text = encode(await filling.fill(request.body as Json));
    if (waits && this.#sender.postpones(request)) throw new PostponedError();
    const mask: Mask = (warning) => filling.mask(this.#sender.caller.mask?.(warning) ?? warning);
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
    const { response, release } = await this.#sender.open(request, text);
    return parse(await readText(response).finally(release), request);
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

function parse<T>(text: string, { verb, path }: ApiRequest): T {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's message would quote the body, which may be a Secret.
    throw new Error(`the answer to ${verb} ${path} is not JSON`);
  }
}

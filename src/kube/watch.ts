import type { IncomingMessage } from 'node:http';
import type { KubeObject } from '../api/object.ts';
import { backoffMs, pause } from './backoff.ts';
import { type Client, metadataOnly } from './client.ts';
import { ApiError, hasCode, NotServedError, type Status } from './errors.ts';
import { collectionPath, type Resource } from './resource.ts';

export interface WatchTarget {
  /** Asked before each list; `stale` says that the last answer has stopped being served. */
  readonly resolve: (stale: Resource | undefined) => Resource | Promise<Resource>;
  readonly namespace?: string | undefined;
  readonly labelSelector?: string;
  /** Lists nothing and sends only metadata, for a sink that just wants to know that something changed. */
  readonly changesOnly?: boolean;
}

export interface WatchSink {
  listStarted?(): void;
  put(object: KubeObject, listed: boolean): void;
  /** Deleted, or no longer matching the label selector. */
  remove(object: KubeObject): void;
  /** Whatever was not put since `listStarted` is gone. Not called after a list that failed midway. */
  listEnded(): void;
  /** `synced` or `error` changed. */
  stateChanged(): void;
}

type WatchEvent =
  { type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK'; object: KubeObject } | { type: 'ERROR'; object: Status };

const MAX_RECONNECT_MS = 5000;
const MIN_RECONNECT_MS = 500;

/** Lists, then watches from where the list ended, for as long as the signal lets it. */
export class Watch {
  /** The sink has seen a whole list of a kind that is still served. */
  synced = false;
  /** Why the sink is not being kept up to date just now. */
  error: Error | undefined;
  resource: Resource | undefined;

  readonly #client: Client;
  readonly #target: WatchTarget;
  readonly #sink: WatchSink;
  #version: string | undefined;
  #stale: Resource | undefined;

  constructor(client: Client, target: WatchTarget, sink: WatchSink, signal: AbortSignal) {
    this.#client = client;
    this.#target = target;
    this.#sink = sink;
    queueMicrotask(() => void this.#run(signal));
  }

  get healthy(): boolean {
    return this.synced && !this.error;
  }

  get starting(): boolean {
    return !this.synced && !this.error;
  }

  async #run(signal: AbortSignal): Promise<void> {
    let failures = 0;
    while (!signal.aborted) {
      const began = performance.now();
      try {
        const resource = this.#version && this.resource ? this.resource : await this.#list(signal);
        await this.#follow(resource, signal);
        failures = 0;
        await pause(Math.max(0, MIN_RECONNECT_MS - (performance.now() - began)), signal);
      } catch (error) {
        if (signal.aborted) return;
        this.#recover(error as Error);
        await pause(backoffMs(++failures, MAX_RECONNECT_MS), signal);
      }
    }
  }

  #recover(error: Error): void {
    const tooNew = hasCode(error, 504) && error.message.includes('Too large resource version');
    if (hasCode(error, 410) || tooNew) {
      this.#version = undefined;
    } else if (hasCode(error, 404) || error instanceof NotServedError) {
      this.#version = undefined;
      this.#stale = this.resource;
      const { kind, apiVersion } = this.resource ?? {};
      const cause = `the cluster does not serve the kind ${kind} in ${apiVersion}`;
      this.#setState(false, error instanceof NotServedError ? error : new NotServedError(cause, { cause: error }));
    } else {
      this.#setState(this.synced, error);
    }
  }

  async #list(signal: AbortSignal): Promise<Resource> {
    const { resolve, namespace, labelSelector, changesOnly } = this.#target;
    const resource = await resolve(this.#stale);
    this.resource = resource;
    this.#stale = undefined;
    this.#sink.listStarted?.();
    let version: string | undefined;
    const options = { namespace, labelSelector, metadataOnly: changesOnly, limit: changesOnly ? 1 : undefined };
    for await (const page of this.#client.list(resource, options)) {
      signal.throwIfAborted();
      version = page.metadata.resourceVersion;
      if (changesOnly) break;
      for (const item of page.items) this.#sink.put(item, true);
    }
    this.#version = version;
    this.#sink.listEnded();
    this.#setState(true, undefined);
    return resource;
  }

  async #follow(resource: Resource, signal: AbortSignal): Promise<void> {
    const { namespace, labelSelector, changesOnly } = this.#target;
    // The server ends each watch on time, so a longer silence means that the connection is dead.
    const seconds = 20 + Math.floor(Math.random() * 10);
    const response = await this.#client.open({
      verb: 'watch',
      path: collectionPath(resource, namespace),
      query: {
        watch: 'true',
        allowWatchBookmarks: 'true',
        resourceVersion: this.#version,
        timeoutSeconds: String(seconds),
        labelSelector,
      },
      headers: changesOnly ? metadataOnly('PartialObjectMetadata') : {},
      silenceMs: (seconds + 5) * 1000,
      signal,
    });
    this.#setState(true, undefined);
    for await (const lines of linesOf(response)) for (const line of lines) this.#dispatch(parseEvent(line));
  }

  #dispatch(event: WatchEvent): void {
    if (event.type === 'ERROR') throw new ApiError(event.object.code ?? 500, event.object);
    this.#version = event.object.metadata.resourceVersion;
    if (event.type === 'DELETED') this.#sink.remove(event.object);
    else if (event.type !== 'BOOKMARK') this.#sink.put(event.object, false);
  }

  #setState(synced: boolean, error: Error | undefined): void {
    if (synced === this.synced && error?.message === this.error?.message) return;
    this.synced = synced;
    this.error = error;
    this.#sink.stateChanged();
  }
}

function parseEvent(line: string): WatchEvent {
  try {
    return JSON.parse(line);
  } catch {
    // The parser's message would quote the line, which may hold a Secret.
    throw new Error('a watch event is not JSON');
  }
}

/** Whole lines, a chunk at a time. A dropped connection just ends them: the next watch resumes, or finds out why. */
async function* linesOf(response: IncomingMessage): AsyncGenerator<string[]> {
  let rest = '';
  try {
    for await (const chunk of response.setEncoding('utf8')) {
      const lines: string[] = chunk.split('\n');
      lines[0] = rest + lines[0];
      rest = lines.pop() ?? '';
      yield lines;
    }
  } catch {
    return;
  }
}

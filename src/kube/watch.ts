import { groupKind, type KubeObject, type ObjectMeta } from '../api/object.ts';
import { MAX_RECONNECT_MS, retryDelay } from './backoff.ts';
import { type Client, metadataOnly } from './client.ts';
import { sleep } from './clock.ts';
import { ApiError, hasCode, NotServedError } from './errors.ts';
import { possiblyMissed } from './replay.ts';
import { collectionPath, isOlder, type Resource, serves } from './resource.ts';
import { StallDetector } from './stall.ts';
import { linesOf, parseEvent, type WatchEvent } from './watch-events.ts';

export interface WatchTarget {
  /** Asked before each list; `stale` says that the last answer has stopped being served. */
  readonly resolve: (stale: Resource | undefined) => Resource | Promise<Resource>;
  readonly namespace?: string | undefined;
  readonly labelSelector?: string;
  /** Further label selectors, whose objects are added to the first list and are not watched. */
  readonly alsoListed?: () => readonly string[];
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
  /** `synced`, `healthy` or `error` changed. */
  stateChanged(): void;
}

/** How often a kind that cannot be watched is listed. */
export const POLL_MS = 10_000;
/** Lists get at most a fifth of the time. */
const REST_FACTOR = 4;
/** The server's clock may run a little faster than ours. */
const TIMEOUT_SLACK_MS = 100;
/** A watch whose end arrives this late is not resumed, because etcd may have been restored while no watch was open. */
const LATE_MS = 4000;
/**
 * A watch that carried this many events may end late from load alone. It is resumed, since a new list would only add to
 * the load.
 */
const BUSY_EVENTS = 100;

/**
 * Lists, then watches from where the list ended, for as long as the signal lets it.
 *
 * Only a watch that ran its full time is resumed. After any other end the server may have been restored from a backup,
 * so that the versions we know name another history, and nothing but a new list can tell. A restore can also come just as
 * a watch's time is up, so none is resumed if watches of several kinds have been cut since its list. An open one is then
 * broken off too, since it may be dead. Nor is one resumed whose list was slow while no watch was open to be cut.
 */
export class Watch {
  /** The sink has seen a whole list of a kind that is still served. */
  synced = false;
  /** Why the sink is not being kept up to date just now. */
  error: Error | undefined;
  resource: Resource | undefined;

  readonly #client: Client;
  readonly #target: WatchTarget;
  readonly #sink: WatchSink;
  #version = '';
  #last: ObjectMeta | undefined;
  #stale: Resource | undefined;
  #interrupted = false;
  /** A watch has been open since the latest list. */
  #hasFollowed = false;
  /** Since when some watch of any kind had been open, as this one last opened. */
  #watchedSince = 0;
  /** Why the latest watch could not be opened. A successful list does not clear it; only an open watch does. */
  #refusal: Error | undefined;
  #breakOff: (() => void) | undefined;

  constructor(client: Client, target: WatchTarget, sink: WatchSink, signal: AbortSignal) {
    this.#client = client;
    this.#target = target;
    this.#sink = sink;
    queueMicrotask(() => void this.#run(signal));
  }

  get healthy(): boolean {
    return this.synced && !this.error && !this.#interrupted;
  }

  /** For a watch that has been found to miss changes. Does nothing while a list is under way or due. */
  listAgain(): void {
    this.#breakOff?.();
  }

  /** The objects that the sink may be wrong about, as of now. Undefined if only a list can tell. */
  async possiblyMissed(): Promise<ObjectMeta[] | undefined> {
    const { resource } = this;
    const { namespace, labelSelector } = this.#target;
    if (!this.healthy || !resource || !serves(resource, 'watch')) return undefined;
    return possiblyMissed(this.#client, {
      resource,
      namespace,
      labelSelector,
      version: this.#version,
      last: this.#last,
    });
  }

  async #run(signal: AbortSignal): Promise<void> {
    const { clock, cuts, continuity } = this.#client;
    for (let failures = 1; !signal.aborted; failures++) {
      const began = clock.elapsed();
      const following = new AbortController();
      const breakOff = (): void => following.abort();
      let restMs = 0;
      let isListed = false;
      const stalls = new StallDetector(clock, () => isListed && breakOff());
      signal.addEventListener('abort', breakOff);
      try {
        const { outages } = cuts;
        const resource = await this.#list(signal);
        restMs = Math.min(POLL_MS, (clock.elapsed() - began) * REST_FACTOR);
        if (!serves(resource, 'watch')) {
          await sleep(clock, POLL_MS, signal);
          continue;
        }
        isListed = true;
        this.#breakOff = breakOff;
        cuts.onOutage.add(breakOff);
        while (await this.#follow(resource, following.signal)) {
          failures = 1;
          // After a stall there is no telling when the watch ended, or what the server has been through since.
          if (cuts.outages > outages || stalls.hasStalled || this.#watchedSince - began > LATE_MS) break;
        }
        if (!signal.aborted) this.#setState(this.synced, this.error, true);
      } catch (error) {
        if (signal.aborted) return;
        if (following.signal.aborted) this.#setState(this.synced, this.error, true);
        else this.#fail(error as Error);
      } finally {
        stalls.stop();
        this.#breakOff = undefined;
        cuts.closed(this);
        cuts.onOutage.delete(breakOff);
        signal.removeEventListener('abort', breakOff);
        if (isListed && this.#hasFollowed && !signal.aborted) continuity.doubt();
      }
      const stillToRest = restMs - (clock.elapsed() - began);
      await sleep(clock, Math.max(stillToRest, retryDelay(clock, failures, MAX_RECONNECT_MS)), signal);
    }
  }

  #fail(error: Error): void {
    if (isOutdatedVersion(error)) {
      this.#setState(this.synced, this.error, true);
    } else if (hasCode(error, 404) || error instanceof NotServedError) {
      this.#stale = this.resource;
      const { kind, apiVersion } = this.resource ?? {};
      const cause = `the cluster does not serve the kind ${kind} in ${apiVersion}`;
      this.#setState(false, error instanceof NotServedError ? error : new NotServedError(cause, { cause: error }));
    } else {
      this.#setState(this.synced, error);
    }
  }

  async #list(signal: AbortSignal): Promise<Resource> {
    const { resolve, namespace, labelSelector, changesOnly, alsoListed } = this.#target;
    const resource = await resolve(this.#stale);
    this.resource = resource;
    this.#stale = undefined;
    this.#sink.listStarted?.();
    const options = { namespace, labelSelector, signal, metadataOnly: changesOnly, firstOnly: changesOnly };
    // The doubt comes with the answer and not with the request, so a list that keeps failing holds back no write.
    const answered = (): void => {
      if (this.#hasFollowed) this.#client.continuity.doubt();
      this.#hasFollowed = false;
    };
    if (serves(resource, 'list')) {
      const put = (item: KubeObject): void => {
        answered();
        if (!this.#last || isOlder(this.#last.resourceVersion ?? '', item.metadata.resourceVersion ?? ''))
          this.#last = item.metadata;
        if (!changesOnly) this.#sink.put(item, true);
      };
      const others = this.synced ? [] : (alsoListed?.() ?? []);
      this.#last = undefined;
      this.#version = await this.#client.list(resource, options, put);
      for (const other of others) await this.#client.list(resource, { ...options, labelSelector: other }, put);
    }
    signal.throwIfAborted();
    answered();
    this.#sink.listEnded();
    this.#setState(true, this.#refusal);
    return resource;
  }

  /** True if the watch ran its full time. */
  async #follow(resource: Resource, signal: AbortSignal): Promise<boolean> {
    const { clock, cuts } = this.#client;
    const seconds = 20 + Math.floor(clock.random() * 5);
    const { body, sentAt } = await this.#open(resource, seconds, signal);
    this.#hasFollowed = true;
    this.#watchedSince = cuts.opened(this);
    this.#setState(true, undefined);
    let ranFullTime = false;
    let isThrottled = false;
    let heard = 0;
    try {
      for await (const lines of linesOf(body)) {
        if (!lines || signal.aborted) return false;
        for (const line of lines) this.#dispatch(parseEvent(line));
        heard += lines.length;
      }
      const overMs = clock.elapsed() - sentAt - seconds * 1000;
      ranFullTime = overMs >= -TIMEOUT_SLACK_MS && (overMs < LATE_MS || heard >= BUSY_EVENTS);
      return ranFullTime;
    } catch (error) {
      isThrottled = hasCode(error, 429);
      throw error;
    } finally {
      if (ranFullTime) cuts.ranFullTime(groupKind(resource));
      else if (!isThrottled && !signal.aborted) cuts.cut(groupKind(resource));
    }
  }

  async #open(resource: Resource, seconds: number, signal: AbortSignal): ReturnType<Client['watch']> {
    const { namespace, labelSelector, changesOnly } = this.#target;
    this.#refusal = undefined;
    try {
      return await this.#client.watch({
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
        // The server ends each watch on time, so a longer silence means that the connection is dead.
        silenceMs: (seconds + 4) * 1000,
        signal,
      });
    } catch (error) {
      if (!signal.aborted && !isOutdatedVersion(error) && !hasCode(error, 404)) this.#refusal = error as Error;
      throw error;
    }
  }

  #dispatch(event: WatchEvent): void {
    if (event.type === 'ERROR') throw new ApiError(event.object.code ?? 500, event.object);
    this.#version = event.object.metadata.resourceVersion ?? '';
    if (event.type === 'BOOKMARK') return;
    this.#last = event.object.metadata;
    if (event.type === 'DELETED') this.#sink.remove(event.object);
    else this.#sink.put(event.object, false);
  }

  #setState(synced: boolean, error: Error | undefined, interrupted = false): void {
    if (synced === this.synced && error?.message === this.error?.message && interrupted === this.#interrupted) return;
    this.synced = synced;
    this.error = error;
    this.#interrupted = interrupted;
    this.#sink.stateChanged();
  }
}

function isOutdatedVersion(error: unknown): boolean {
  return hasCode(error, 410) || (hasCode(error, 504) && error.message.includes('Too large resource version'));
}

import { groupOf, type KubeObject } from '../../../src/api/object.ts';
import { Catalog } from './catalog.ts';
import { type Chore, dueChores } from './chores.ts';
import { encode, timestamp } from './encoding.ts';
import { BUILT_IN_KINDS, CRD, EVENT, type Kind } from './kinds.ts';
import { list, requestedVersion } from './lists.ts';
import { notFound, Refusal } from './refusal.ts';
import type { Write } from './registry.ts';
import { type Answer, header, type ModelRequest, type Route, routeOf, wantsMetadata } from './route.ts';
import { type Revision, type Snapshot, Storage } from './storage.ts';
import { Watches } from './watches.ts';
import { answerWrite } from './writes.ts';

export type { Answer, ModelRequest, Snapshot };

export interface Change {
  readonly before: KubeObject | undefined;
  readonly after: KubeObject | undefined;
  /** The very object given to `handle`. Undefined for a chore. */
  readonly request: ModelRequest | undefined;
}

export interface WatchAnswer {
  readonly code: number;
  /** Only in a refusal. */
  readonly body?: string;
  close(): void;
}

const DISCOVERY_PATH = /^\/(?:api\/(v1)|apis\/([^/?]+)(\/[^/?]+)?)(?:\?|$)/;

function refusalOf(thrown: unknown): Answer {
  if (!(thrown instanceof Refusal)) throw thrown;
  return { code: thrown.code, body: JSON.stringify(thrown.status) };
}

/** Neither form names a kind, which is how a client tells them from an object that is absent. */
function notServed(path: string): Answer {
  const isBuiltIn = BUILT_IN_KINDS.some(({ apiVersion }) =>
    path.startsWith(apiVersion === 'v1' ? '/api/' : `/apis/${groupOf(apiVersion)}/`),
  );
  if (!isBuiltIn) return { code: 404, body: '404 page not found\n' };
  return refusalOf(new Refusal(404, 'NotFound', 'the server could not find the requested resource', {}));
}

/**
 * A model of kube-apiserver that is synchronous and has no timers or randomness. It starts empty, without even the
 * Namespace `default`, and lets everyone do everything. The objects that it hands out are shared: never change them.
 */
export class ModelServer {
  readonly #now: () => number;
  readonly #storage = new Storage((revision) => this.#written(revision));
  readonly #catalog = new Catalog(this.#storage);
  readonly #watches = new Watches(this.#storage);
  readonly #listeners: ((change: Change) => void)[] = [];
  #request: ModelRequest | undefined;
  #chores: Chore[] | undefined;

  /** `now` gives milliseconds since 1970. */
  constructor({ now }: { now: () => number }) {
    this.#now = now;
  }

  /** The resourceVersion of the latest write. */
  get version(): number {
    return this.#storage.version;
  }

  handle(request: ModelRequest): Answer {
    this.#request = request;
    try {
      const route = routeOf(this.#catalog, request.path);
      if (!route) return this.#discover(request.path);
      return request.method === 'GET' ? this.#read(route, request) : this.#write(route, request);
    } catch (thrown) {
      return refusalOf(thrown);
    } finally {
      this.#request = undefined;
    }
  }

  /**
   * Each line is one event and ends with a newline. Past events are sent before this returns, and so are the ERROR
   * event and `onEnd` of a watch that is too old. The caller sees to `timeoutSeconds`.
   */
  watch(
    request: Pick<ModelRequest, 'path' | 'headers'>,
    send: (line: string) => void,
    onEnd = (): void => {},
  ): WatchAnswer {
    const close = (): void => {};
    try {
      const route = routeOf(this.#catalog, request.path);
      if (!route) return { ...notServed(request.path), close };
      return {
        code: 200,
        close: this.#watches.open(route, { send, onEnd, metadataOnly: wantsMetadata(request.headers) }),
      };
    } catch (thrown) {
      return { ...refusalOf(thrown), close };
    }
  }

  /** The listener runs when a write has taken effect, before any watch hears of it. It must not write. */
  onChange(listener: (change: Change) => void): void {
    this.#listeners.push(listener);
  }

  get(apiVersion: string, kind: string, namespace: string | undefined, name: string): KubeObject | undefined {
    const served = this.#catalog.byName(apiVersion, kind);
    return served && this.#storage.get(served, namespace, name);
  }

  list(apiVersion: string, kind: string): KubeObject[] {
    const served = this.#catalog.byName(apiVersion, kind);
    return served ? this.#storage.list(served) : [];
  }

  bookmark(): void {
    this.#watches.bookmark();
  }

  /** Forgets the history: a new watch or a next page from before now gets 410. Open watches go on. */
  compact(): void {
    this.#storage.compact();
  }

  snapshot(): Snapshot {
    return this.#storage.snapshot();
  }

  /** Restores etcd, from this server's snapshot or another's. Every watch ends, and `onChange` hears nothing. */
  restore(snapshot: Snapshot): void {
    this.#storage.restore(snapshot);
    this.#catalog.crdsChanged();
    this.#chores = undefined;
    this.#watches.end();
  }

  /** What the cluster's own controllers would do next, one write each. A chore that is no longer due does nothing. */
  pendingChores(): (() => void)[] {
    return this.#dueChores().map(({ id }) => (): void => {
      const chore = this.#dueChores().find((due) => due.id === id);
      chore?.run((kind, subresource) => this.#writeTo(kind, subresource));
    });
  }

  #dueChores(): Chore[] {
    this.#chores ??= dueChores(this.#storage, this.#catalog);
    return this.#chores;
  }

  #discover(path: string): Answer {
    const [root] = path.split('?');
    if (root === '/api') return { code: 200, body: JSON.stringify({ kind: 'APIVersions', versions: ['v1'] }) };
    if (root === '/apis') return { code: 200, body: JSON.stringify(this.#catalog.describeGroups()) };
    const [, core, group = '', version] = DISCOVERY_PATH.exec(path) ?? [];
    const apiVersion = core ?? (version && group + version);
    const document = apiVersion
      ? this.#catalog.describeVersion(apiVersion)
      : group && this.#catalog.describeGroup(group);
    return document ? { code: 200, body: JSON.stringify(document) } : notServed(path);
  }

  #read(route: Route, { headers }: ModelRequest): Answer {
    const { kind, namespace, name } = route;
    if (!name) return { code: 200, body: list(this.#storage, route, wantsMetadata(headers)) };
    requestedVersion(this.#storage, route);
    const object = this.#storage.get(kind, namespace, name);
    if (!object) throw notFound(kind, name);
    return { code: 200, body: encode(object, wantsMetadata(headers)) };
  }

  #write(route: Route, request: ModelRequest): Answer {
    const { kind, namespace, name, subresource, query } = route;
    if (kind === EVENT && request.method === 'POST') return { code: 201, body: request.body ?? '' };
    const manager = query.get('fieldManager') || header(request.headers, 'user-agent').split('/')[0] || 'unknown';
    const write = this.#writeTo(kind, subresource, query.has('dryRun'));
    return answerWrite(Object.assign(write, { namespace, name, query, manager }), request);
  }

  #writeTo(kind: Kind, subresource = '', dryRun = false): Write {
    return { storage: this.#storage, catalog: this.#catalog, kind, subresource, dryRun, time: timestamp(this.#now()) };
  }

  #written(revision: Revision): void {
    const { resource, before, after } = revision;
    this.#chores = undefined;
    if (resource === CRD.resource) this.#catalog.crdsChanged();
    for (const listener of this.#listeners) listener({ before, after, request: this.#request });
    this.#watches.publish(revision);
    if (resource === CRD.resource && !after) this.#watches.end(before?.metadata.name);
  }
}

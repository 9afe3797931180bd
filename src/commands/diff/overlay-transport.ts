import { Readable } from 'node:stream';
import { MANAGED_LABEL } from '../../api/markers.ts';
import type { KubeObject } from '../../api/object.ts';
import type { Client, ListOptions } from '../../kube/client.ts';
import { ApiError, hasCode } from '../../kube/errors.ts';
import type { ObjectRef, Resource } from '../../kube/resource.ts';
import type { HttpRequest, HttpResponse, Transport } from '../../kube/transport.ts';
import { compileSelectorText } from '../../select/selector-text.ts';
import { latestVersion } from '../dry-run/made-up.ts';
import type { Overlay, OverlayEvent } from './overlay.ts';
import type { OverlayDiscovery } from './overlay-discovery.ts';

/** A request for an object or a collection. Its resource lacks the kind, which a path does not say. */
interface Route extends ObjectRef {
  readonly namespace: string;
  readonly query: URLSearchParams;
  readonly user: string | undefined;
  readonly metadataOnly: boolean;
}

const PATH = /^\/(?:api|apis\/([^/]+))\/([^/]+)(?:\/namespaces\/([^/]+))?\/([^/]+)(?:\/([^/]+))?$/;

/**
 * Serves reads as if the preview's writes had happened, so that the operator's own watches and lookups follow them.
 * The cluster is only listed, never watched: a watch brings what the preview does, and nothing else.
 */
export class OverlayTransport implements Transport {
  /** The user may not act as a config's service account, so they have read in their own name. */
  readAsUser = false;
  readonly #overlay: Overlay;
  readonly #discovery: OverlayDiscovery;
  readonly #cluster: Client | undefined;
  readonly #watches = new Map<Readable, Route>();

  constructor(overlay: Overlay, discovery: OverlayDiscovery, cluster: Client | undefined) {
    this.#overlay = overlay;
    this.#discovery = discovery;
    this.#cluster = cluster;
  }

  /** Every event has been taken by its watch. */
  get idle(): boolean {
    return [...this.#watches.keys()].every(({ readableLength }) => readableLength === 0);
  }

  async send({ method, path: url, headers, signal }: HttpRequest): Promise<HttpResponse> {
    if (method !== 'GET') throw new Error(`a preview may not ${method} ${url}`);
    const [path = '', query] = url.split('?');
    const [, group, version = '', namespace = '', plural, name = ''] = PATH.exec(path) ?? [];
    if (!plural) return answer(once(await this.#discovery.describe(path)));
    const route: Route = {
      resource: { apiVersion: group ? `${group}/${version}` : version, kind: '', plural, namespaced: true },
      namespace: decodeURIComponent(namespace),
      name: decodeURIComponent(name),
      query: new URLSearchParams(query),
      user: headers['Impersonate-User'] as string | undefined,
      metadataOnly: String(headers.Accept).includes('as=PartialObjectMetadata'),
    };
    if (name) return answer(once(await this.#get(route)));
    return answer(route.query.has('watch') ? this.#watch(route, signal) : this.#list(route, signal));
  }

  forgetCredentials(): void {}

  close(): void {
    for (const stream of this.#watches.keys()) stream.destroy();
  }

  /** Finds what the cluster has in the namespace that anyone watches. Gives the function that deletes all of it. */
  async prepareEmptying(namespace: string): Promise<() => void> {
    const refs: ObjectRef[] = [];
    for (const route of this.#cluster ? [...this.#watches.values()] : []) {
      const { resource } = route;
      const note = ({ metadata }: KubeObject): unknown => refs.push({ resource, namespace, name: metadata.name });
      if (!route.namespace || route.namespace === namespace)
        await this.#listCluster({ ...route, namespace, metadataOnly: true }, {}, note).catch(unlessClusterScoped);
    }
    return () => {
      this.#overlay.empty(namespace);
      for (const ref of refs) this.#overlay.remove(ref);
    };
  }

  async #get(route: Route): Promise<KubeObject> {
    const stored = this.#overlay.covers(route) || !this.#cluster;
    const object = stored
      ? this.#overlay.get(route)
      : await this.#read(route, (client) => client.get(route)).catch((error) => this.#unlessNewKind(route, error));
    if (object) return object;
    const { plural } = route.resource;
    throw new ApiError(404, {
      reason: 'NotFound',
      message: `${plural} "${route.name}" not found`,
      details: { kind: plural },
    });
  }

  /** Its version is the overlay's from before it began, so a watch from there misses nothing. */
  async *#list(route: Route, signal: AbortSignal | undefined): AsyncGenerator<string> {
    const { resource, query } = route;
    const firstOnly = query.get('limit') === '1';
    yield `{"metadata":{"resourceVersion":"${latestVersion()}"},"items":[`;
    if (this.#cluster) {
      const items = new Readable({ objectMode: true, read() {} });
      const pass = (item: KubeObject): unknown =>
        this.#overlay.covers({ resource, ...item.metadata }) || items.push(JSON.stringify(item));
      const options = { fieldSelector: query.get('fieldSelector') ?? undefined, firstOnly, ...(signal && { signal }) };
      this.#listCluster(route, options, pass).then(
        () => items.push(null),
        (error) => items.destroy(error),
      );
      // The reader of a list needs no commas between its items.
      yield* items;
    }
    if (!firstOnly && !isOfManaged(route)) this.#overlay.noteRead(route);
    const matches = matcherOf(route);
    for (const event of firstOnly ? [] : this.#overlaid(route)) if (matches(event)) yield JSON.stringify(event.object);
    yield ']}';
  }

  #overlaid({ resource, namespace, query }: Route): Iterable<OverlayEvent> {
    const name = query.get('fieldSelector')?.slice('metadata.name='.length).replace(/\\(.)/g, '$1');
    if (name === undefined) return this.#overlay.changes(resource, namespace);
    const object = this.#overlay.get({ resource, namespace, name });
    return object ? [{ object, exists: true }] : [];
  }

  #watch(route: Route, signal: AbortSignal | undefined): Readable {
    const { resource, namespace, query } = route;
    const stream = new Readable({ objectMode: true, read() {} });
    const matches = matcherOf(route);
    const send = (event: OverlayEvent): void => {
      const { object } = event;
      if (namespace && object.metadata.namespace !== namespace) return;
      if (event.isEcho && isOfManaged(route) && matches(event)) return;
      const shown = object.apiVersion === resource.apiVersion ? object : { ...object, apiVersion: resource.apiVersion };
      stream.push(`${JSON.stringify({ type: matches(event) ? 'MODIFIED' : 'DELETED', object: shown })}\n`);
    };
    for (const event of this.#overlay.changes(resource, namespace, query.get('resourceVersion') ?? '')) send(event);
    const unsubscribe = this.#overlay.subscribe(resource, send);
    this.#watches.set(stream, route);
    stream.on('close', () => this.#watches.delete(stream) && unsubscribe());
    if (signal?.aborted) stream.destroy();
    else signal?.addEventListener('abort', () => stream.destroy());
    return stream;
  }

  #listCluster(route: Route, options: ListOptions, each: (item: KubeObject) => unknown): Promise<unknown> {
    const { resource, namespace, metadataOnly, query } = route;
    const all = { ...options, namespace, metadataOnly, labelSelector: query.get('labelSelector') ?? undefined };
    return this.#read(route, (client) => client.list(resource, all, each)).catch((error) =>
      this.#unlessNewKind(route, error),
    );
  }

  #read<T>({ user }: Route, read: (client: Client) => Promise<T>): Promise<T> {
    const cluster = this.#cluster as Client;
    return read(cluster.as(user)).catch((error) => {
      if (user === undefined || !mayNotImpersonate(error)) throw error;
      this.readAsUser = true;
      return read(cluster);
    });
  }

  /** The cluster has no objects of a kind whose CRD is only made up. */
  #unlessNewKind({ resource }: { readonly resource: Resource }, error: unknown): undefined {
    if (!hasCode(error, 404) || !this.#discovery.isMadeUp(resource)) throw error;
  }
}

export function mayNotImpersonate(error: unknown): boolean {
  return hasCode(error, 403) && error.message.includes('" cannot impersonate');
}

function isOfManaged({ query }: Route): boolean {
  return query.get('labelSelector') === `${MANAGED_LABEL}=true`;
}

function matcherOf({ query }: Route): (event: OverlayEvent) => boolean {
  const matches = compileSelectorText(query.get('labelSelector') ?? '');
  return ({ object, exists }) => exists && matches(object.metadata.labels);
}

/** A kind that is not namespaced has no path within a namespace. Its own watch reports any other refusal. */
function unlessClusterScoped(error: unknown): void {
  if (!hasCode(error, 403, 404)) throw error;
}

function answer(body: AsyncIterable<string>): HttpResponse {
  return { code: 200, headers: {}, body };
}

async function* once(value: unknown): AsyncGenerator<string> {
  yield JSON.stringify(value);
}

import type { KubeObject } from '../../api/object.ts';
import { isPatchEntry } from '../../controller/model/patches.ts';
import type { Entry } from '../../controller/model/rows.ts';
import { Pool } from '../../enforce/pool.ts';
import type { Live } from '../../enforce/snapshot.ts';
import { placeholders } from '../../generated-values/placeholders.ts';
import { crdName, isOlder, type ObjectRef, type Resource } from '../../kube/resource.ts';
import { asItIs, nextVersion } from '../dry-run/made-up.ts';

/** A snapshot, an object, its JSON text, or only the version at which it was deleted. */
type Stored = Live | { readonly resourceVersion: string; readonly object?: KubeObject | string };

interface Recent {
  readonly resource: Resource;
  readonly stored: { readonly resourceVersion: string; readonly object: KubeObject };
  readonly writer: Entry | undefined;
}

/** An object, or only the name and the version of one that is gone. */
export interface OverlayEvent {
  readonly object: KubeObject;
  readonly exists: boolean;
  /** The controller has written it as a managed object, and needs no event on that watch. */
  readonly isEcho?: boolean;
}

type Listener = (event: OverlayEvent) => void;

/** What a preview has written and deleted. It lies over the cluster's own objects, if there is a cluster. */
export class Overlay {
  /** What has been asked for, as `<plural>.<group>/<namespace>/<name>`. A list lacks the name, or both. */
  readonly reads = new Set<string>();
  /** By namespace, and then by `<plural>.<group>/<name>`. */
  readonly #objects = new Map<string, Map<string, Stored>>();
  /** Namespaces that have been deleted, with all that the cluster has in them. */
  readonly #emptied = new Set<string>();
  readonly #resources = new Map<string, Resource>();
  readonly #listeners = new Map<string, Set<Listener>>();
  readonly #keys = new Pool((key) => key);
  readonly #recent: Recent[] = [];

  /** The kinds that have been written. */
  get resources(): Resource[] {
    return [...this.#resources.values()];
  }

  /** Whether the cluster's own object of this name no longer counts. */
  covers(ref: ObjectRef): boolean {
    return this.#emptied.has(ref.namespace ?? '') || this.#find(ref) !== undefined;
  }

  get(ref: ObjectRef): KubeObject | undefined {
    this.noteRead(ref);
    const stored = this.#find(ref);
    const event = stored && this.#eventOf(ref, stored);
    return event?.exists ? event.object : undefined;
  }

  noteRead({ resource, namespace = '', name }: ObjectRef): void {
    this.reads.add(`${crdName(resource)}/${namespace}/${name}`);
  }

  /** The latest state of each object that has changed after this version. An empty namespace stands for all. */
  *changes(resource: Resource, within: string, since = ''): Generator<OverlayEvent> {
    if (!this.#resources.has(crdName(resource))) return;
    const prefix = `${crdName(resource)}/`;
    for (const namespace of within ? [within] : [...this.#objects.keys()]) {
      for (const [key, stored] of this.#objects.get(namespace) ?? []) {
        if (key.startsWith(prefix) && isOlder(since, stored.resourceVersion))
          yield this.#eventOf({ resource, namespace, name: key.slice(prefix.length) }, stored);
      }
    }
  }

  /** The object must have a made-up version. `writer` is the controller's entry, if it is the answer to its write. */
  put(resource: Resource, given: KubeObject, writer?: Entry): void {
    const { namespace, name, resourceVersion = '' } = given.metadata;
    const hasValues =
      !writer || writer.claims.some(({ desired }) => placeholders.areIn(desired.body + desired.metadata));
    const object = hasValues ? placeholders.substitute(given, (text) => placeholders.shown(text)) : given;
    const isEcho = writer !== undefined && !isPatchEntry(writer) && !writer.kind.isSource;
    const stored = { resourceVersion, object };
    this.#store({ resource, namespace, name }, stored);
    if (this.#recent.push({ resource, stored, writer: hasValues ? undefined : writer }) === 1)
      setImmediate(() => this.#compact());
    this.#tell(resource, { object, exists: true, isEcho });
  }

  remove(ref: ObjectRef): void {
    const stored = { resourceVersion: nextVersion() };
    this.#store(ref, stored);
    this.#tell(ref.resource, this.#eventOf(ref, stored));
  }

  /** Removes all that is in the namespace. Listeners hear only of what has been written here. */
  empty(namespace: string): void {
    this.#emptied.add(namespace);
    for (const key of [...(this.#objects.get(namespace)?.keys() ?? [])]) {
      const resource = this.#resources.get(key.slice(0, key.indexOf('/'))) as Resource;
      this.remove({ resource, namespace, name: key.slice(key.indexOf('/') + 1) });
    }
  }

  /** Gives the function that ends it. */
  subscribe(resource: Resource, listener: Listener): () => void {
    const listeners = this.#listeners.get(crdName(resource)) ?? new Set();
    this.#listeners.set(crdName(resource), listeners.add(listener));
    return () => void listeners.delete(listener);
  }

  /** There may be a hundred thousand objects, so each is kept as the snapshot that the controller has made by now. */
  #compact(): void {
    for (const { resource, stored, writer } of this.#recent.splice(0)) {
      const { resourceVersion, object } = stored;
      const ref = { resource, namespace: object.metadata.namespace, name: object.metadata.name };
      const live = Object.keys(object.status ?? {}).length === 0 ? writer?.live : undefined;
      if (this.#find(ref) !== stored) continue;
      this.#store(
        ref,
        live?.resourceVersion === resourceVersion ? live : { resourceVersion, object: JSON.stringify(object) },
      );
    }
  }

  #find({ resource, namespace = '', name }: ObjectRef): Stored | undefined {
    return this.#objects.get(namespace)?.get(`${crdName(resource)}/${name}`);
  }

  #store({ resource, namespace = '', name }: ObjectRef, stored: Stored): void {
    const type = crdName(resource);
    const objects = this.#objects.get(namespace) ?? new Map<string, Stored>();
    // Pooled, since most namespaces have objects of the same names.
    this.#objects.set(namespace, objects.set(this.#keys.get(`${type}/${name}`), stored));
    if (resource.kind || !this.#resources.has(type)) this.#resources.set(type, resource);
  }

  #tell(resource: Resource, event: OverlayEvent): void {
    for (const listener of this.#listeners.get(crdName(resource)) ?? []) listener(event);
  }

  /** There is no conversion, so an object is the same in every version of its kind. */
  #eventOf({ resource: asked, namespace, name }: ObjectRef, stored: Stored): OverlayEvent {
    const resource = this.#resources.get(crdName(asked)) ?? asked;
    const type = { apiVersion: asked.apiVersion, kind: resource.kind };
    if ('uid' in stored)
      return { object: Object.assign(asItIs({ resource, namespace, name }, stored), type), exists: true };
    const text = typeof stored.object === 'object' ? JSON.stringify(stored.object) : stored.object;
    if (text) return { object: Object.assign(JSON.parse(text), type), exists: true };
    const metadata = { name, resourceVersion: stored.resourceVersion, ...(namespace && { namespace }) };
    return { object: { metadata, ...type }, exists: false };
  }
}

import { RECORD_ANNOTATION } from '../../api/markers.ts';
import type { KubeObject } from '../../api/object.ts';
import type { Live, Snapshots } from '../../enforce/snapshot.ts';
import { placeholders } from '../../generated-values/placeholders.ts';
import { crdName, isOlder, type ObjectRef, type Resource } from '../../kube/resource.ts';
import { asItIs, nextVersion } from '../dry-run/made-up.ts';

/** An object as JSON text, or without `text` one that has been deleted. */
interface Whole {
  readonly resourceVersion: string;
  readonly text?: string;
}

/** An object, or only the name and the version of one that is gone. */
export interface OverlayEvent {
  readonly object: KubeObject;
  readonly exists: boolean;
}

type Listener = (event: OverlayEvent) => void;

/** What a preview has written and deleted. It lies over the cluster's own objects, if there is a cluster. */
export class Overlay {
  /** By namespace, and then by `<plural>.<group>/<name>`. */
  readonly #objects = new Map<string, Map<string, Live | Whole>>();
  /** Namespaces that have been deleted, with all that the cluster has in them. */
  readonly #emptied = new Set<string>();
  readonly #resources = new Map<string, Resource>();
  readonly #listeners = new Map<string, Set<Listener>>();
  readonly #snapshots: Snapshots;

  constructor(snapshots: Snapshots) {
    this.#snapshots = snapshots;
  }

  /** The kinds that have been written. */
  get resources(): Resource[] {
    return [...this.#resources.values()];
  }

  /** Whether the cluster's own object of this name no longer counts. */
  covers({ resource, namespace = '', name }: ObjectRef): boolean {
    return this.#emptied.has(namespace) || (this.#objects.get(namespace)?.has(`${crdName(resource)}/${name}`) ?? false);
  }

  get(ref: ObjectRef): KubeObject | undefined {
    const stored = this.#objects.get(ref.namespace ?? '')?.get(`${crdName(ref.resource)}/${ref.name}`);
    const event = stored && this.#eventOf(ref, stored);
    return event?.exists ? event.object : undefined;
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

  /** The object must have a made-up version. */
  put(resource: Resource, given: KubeObject): void {
    const { namespace, name, resourceVersion = '', annotations } = given.metadata;
    // There may be a hundred thousand of the operator's objects, and a snapshot shares their equal parts.
    const isPlain = annotations?.[RECORD_ANNOTATION] !== undefined && Object.keys(given.status ?? {}).length === 0;
    const live = isPlain ? this.#snapshots.live(given) : undefined;
    const isCompact = live && !placeholders.areIn(live.body) && !placeholders.areIn(live.metadata);
    const object = isCompact ? given : placeholders.substitute(given, (text) => placeholders.shown(text));
    this.#store({ resource, namespace, name }, isCompact ? live : { resourceVersion, text: JSON.stringify(object) });
    this.#tell(resource, { object, exists: true });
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

  #store({ resource, namespace = '', name }: ObjectRef, stored: Live | Whole): void {
    const type = crdName(resource);
    const objects = this.#objects.get(namespace) ?? new Map<string, Live | Whole>();
    // Pooled, since most namespaces have objects of the same names.
    this.#objects.set(namespace, objects.set(this.#snapshots.text(`${type}/${name}`), stored));
    if (resource.kind || !this.#resources.has(type)) this.#resources.set(type, resource);
  }

  #tell(resource: Resource, event: OverlayEvent): void {
    for (const listener of this.#listeners.get(crdName(resource)) ?? []) listener(event);
  }

  /** There is no conversion, so an object is the same in every version of its kind. */
  #eventOf({ resource: asked, namespace, name }: ObjectRef, stored: Live | Whole): OverlayEvent {
    const resource = this.#resources.get(crdName(asked)) ?? asked;
    const type = { apiVersion: asked.apiVersion, kind: resource.kind };
    if ('uid' in stored)
      return { object: Object.assign(asItIs({ resource, namespace, name }, stored), type), exists: true };
    if (stored.text) return { object: Object.assign(JSON.parse(stored.text), type), exists: true };
    const metadata = { name, resourceVersion: stored.resourceVersion, ...(namespace && { namespace }) };
    return { object: { metadata, ...type }, exists: false };
  }
}

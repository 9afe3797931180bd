import { RECORD_ANNOTATION } from '../../api/markers.ts';
import type { JsonObject, KubeObject, TypeName } from '../../api/object.ts';
import { groupKind, groupOf, mayHaveCrd } from '../../api/object.ts';
import type { Live } from '../../enforce/snapshot.ts';
import { contentOf } from '../../enforce/snapshot.ts';
import { standsForAnother } from '../../enforce/stored-form.ts';
import { Discovery, type ServedKinds } from '../../kube/discovery.ts';
import { hasCode, NotServedError } from '../../kube/errors.ts';
import type { Resource } from '../../kube/resource.ts';
import { isPathSegment, serves } from '../../kube/resource.ts';
import type { Read } from '../decide/step.ts';
import type { Contents, Unlisted } from '../decide/view.ts';
import type { Entry } from '../model/rows.ts';
import type { ObserverContext } from './context.ts';
import { SharedReads } from './shared-reads.ts';

const CLAIMS: Resource = {
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  plural: 'persistentvolumeclaims',
  namespaced: true,
};
const LISTS_AT_ONCE = 4;
/** When a look into a Namespace takes this long, its first lists are old by its end. It is then made once more. */
const SLOW_LOOK_MS = 3000;
/**
 * A PersistentVolumeClaim is seldom owned through more than a StatefulSet and one or two custom resources. A longer
 * chain of owners counts as data.
 */
const MAX_OWNER_DEPTH = 8;

type Look = Extract<Read, { do: 'lookInside' }>;
type Found = { objects: KubeObject[]; unlisted: Unlisted[] };

/** Looks at what the deletion of an object would take with it. It reads only metadata. */
export class Inspector {
  readonly #context: ObserverContext;
  readonly #kinds: SharedReads<ServedKinds>;
  readonly #owned: SharedReads<KubeObject[]>;
  readonly #owners: SharedReads<KubeObject | undefined>;

  constructor(context: ObserverContext) {
    const { client, signal } = context;
    this.#context = context;
    this.#kinds = new SharedReads(client.clock, signal);
    this.#owned = new SharedReads(client.clock, signal);
    this.#owners = new SharedReads(client.clock, signal);
  }

  /** Rejects on a failure that may pass. What is forbidden, or cannot be discovered, is named in the answer. */
  async look(entry: Entry, look: Look): Promise<Contents> {
    const found: Found = { objects: [], unlisted: [] };
    const since = entry.unwanted?.since ?? this.#context.client.clock.elapsed();
    if (look.scope === 'namespace') await this.#freshlyInNamespace(entry.name, since, look, found);
    else if (look.scope === 'instances') await this.#instancesOf(look.live, found);
    else await this.#dependentsOf(entry.namespace, since, look.live.uid, found);
    return { ...found, at: this.#context.client.clock.elapsed() };
  }

  async #freshlyInNamespace(namespace: string, since: number, look: Look, found: Found): Promise<void> {
    const { clock } = this.#context.client;
    const began = clock.elapsed();
    await this.#inNamespace(namespace, since, look, found);
    if (clock.elapsed() - began < SLOW_LOOK_MS || found.objects.some(look.isEnough)) return;
    Object.assign(found, { objects: [], unlisted: [] });
    await this.#inNamespace(namespace, since, look, found);
  }

  /**
   * PersistentVolumeClaims are listed first, because finding one ends the search. They are listed again last, because
   * missing a new one would lose data.
   */
  async #inNamespace(namespace: string, since: number, { isEnough }: Look, found: Found): Promise<void> {
    await this.#list(CLAIMS, namespace, found);
    if (found.objects.some(isEnough)) return;
    Object.assign(found, { objects: [], unlisted: [] });
    // A new Discovery has no cached answers, so it shows kinds that were added a moment ago.
    const discover = (): Promise<ServedKinds> => new Discovery(this.#context.client).all();
    const { resources, undiscovered } = (await this.#kinds.get('', { since }, discover)).value;
    for (const apiVersion of undiscovered)
      found.unlisted.push({ name: `objects of ${apiVersion}`, group: groupOf(apiVersion), isForbidden: false });
    const queue = resources.filter(goesWithNamespace).values();
    const work = async (): Promise<void> => {
      for (const resource of queue) await this.#list(resource, namespace, found);
    };
    await Promise.all(Array.from({ length: LISTS_AT_ONCE }, work));
    await this.#list(CLAIMS, namespace, found);
    // Sorted, so that the status names the same object each time.
    found.objects.sort((a, b) => (groupKind(a) < groupKind(b) ? -1 : Number(groupKind(a) > groupKind(b))));
    found.unlisted.sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  async #instancesOf(crd: Live, found: Found): Promise<void> {
    const { group, names, scope, versions } = contentOf(crd).spec as unknown as CrdSpec;
    const version = versions.find(({ served }) => served)?.name;
    const resource = { ...names, apiVersion: `${group}/${version}`, namespaced: scope === 'Namespaced' };
    if (version) await this.#list(resource, '', found);
    else found.unlisted.push({ name: `${names.kind} objects`, group, isForbidden: false });
  }

  /** The claims and Namespaces that the garbage collector would delete after this object. */
  async #dependentsOf(namespace: string, since: number, uid: string, found: Found): Promise<void> {
    const { client, model } = this.#context;
    const listOwned = async (): Promise<KubeObject[]> => {
      const owned: KubeObject[] = [];
      await client.list(CLAIMS, { namespace, metadataOnly: true }, (claim) => hasOwners(claim) && owned.push(claim));
      return owned;
    };
    const namespaces = namespace ? [] : [...model.sources.namespaces.collections[0].objects.values()].filter(hasOwners);
    try {
      for (const object of [...(await this.#owned.get(namespace, { since }, listOwned)).value, ...namespaces])
        if (await this.#isOwnedBy(object, uid, since)) return void found.objects.push(object);
    } catch (error) {
      if (!hasCode(error, 403)) throw error;
      found.unlisted.push({ name: 'claims and owners of claims', group: '', isForbidden: true });
    }
  }

  async #isOwnedBy(object: KubeObject, uid: string, since: number): Promise<boolean> {
    let references = object.metadata.ownerReferences ?? [];
    for (let depth = 0; references.length > 0; depth++) {
      if (depth === MAX_OWNER_DEPTH || references.some((reference) => reference.uid === uid)) return true;
      const owners = [];
      for (const reference of references) owners.push(await this.#ownerOf(reference, object.metadata.namespace, since));
      references = [...new Set(owners)].flatMap((owner) => owner?.metadata.ownerReferences ?? []);
    }
    return false;
  }

  async #ownerOf(reference: JsonObject, namespace: string | undefined, since: number): Promise<KubeObject | undefined> {
    const { client, discovery } = this.#context;
    const { name, uid, ...type } = reference as TypeName & { name: string; uid: string };
    const read = async (): Promise<KubeObject | undefined> => {
      const resource = await discovery.resolveAnyVersion(type).catch(unlessNotServed);
      const canExist = resource && isPathSegment(name) && (namespace !== undefined || !resource.namespaced);
      const owner = canExist ? await client.get({ resource, namespace, name }) : undefined;
      return owner?.metadata.uid === uid ? owner : undefined;
    };
    return (await this.#owners.get(`${namespace} ${JSON.stringify(reference)}`, { since }, read)).value;
  }

  async #list(resource: Resource, namespace: string, found: Found): Promise<void> {
    try {
      await this.#context.client.list(resource, { namespace, metadataOnly: true }, (item) =>
        found.objects.push(slim(item)),
      );
    } catch (error) {
      // A kind that has gone since discovery has no objects. An aggregated API that is down answers 503.
      if (hasCode(error, 404)) return;
      const group = groupOf(resource.apiVersion);
      if (!hasCode(error, 403, 405) && !(mayHaveCrd(resource) && hasCode(error, 500, 503))) throw error;
      found.unlisted.push({ name: `${resource.kind} objects`, group, isForbidden: error.code < 500 });
    }
  }
}

interface CrdSpec {
  readonly group: string;
  readonly scope: string;
  readonly names: { readonly kind: string; readonly plural: string };
  readonly versions: readonly { readonly name: string; readonly served: boolean }[];
}

/**
 * Whether to search this kind for a Namespace's contents: any that the namespace controller empties, except Events,
 * views of other kinds, and PersistentVolumeClaims, which are listed apart.
 */
function goesWithNamespace(resource: Resource): boolean {
  const isDeleted = resource.namespaced && serves(resource, 'list') && serves(resource, 'delete');
  const isLeftOut = ['Event', 'Event.events.k8s.io', CLAIMS.kind].includes(groupKind(resource));
  return isDeleted && !isLeftOut && !standsForAnother(resource);
}

function hasOwners({ metadata }: KubeObject): boolean {
  return (metadata.ownerReferences?.length ?? 0) > 0 && !metadata.deletionTimestamp;
}

function unlessNotServed(error: unknown): undefined {
  if (error instanceof NotServedError) return undefined;
  throw error;
}

/** A namespace may hold many thousands of objects, and managedFields matter only on ours. */
function slim({ apiVersion, kind, metadata }: KubeObject): KubeObject {
  if (metadata.annotations?.[RECORD_ANNOTATION] === undefined) delete metadata.managedFields;
  delete metadata.annotations?.['kubectl.kubernetes.io/last-applied-configuration'];
  return { apiVersion, kind, metadata };
}

import { groupOf, type JsonObject, type KubeObject } from '../../api/object.ts';
import type { Client } from '../../kube/client.ts';
import { ApiError, unlessNotFound } from '../../kube/errors.ts';
import { CRDS, crdName, type Resource } from '../../kube/resource.ts';
import { Catalog } from '../render/catalog.ts';
import type { Overlay } from './overlay.ts';

type Group = { name: string; versions: { groupVersion: string; version: string }[] };
type Listed = { name: string; kind: string; namespaced: boolean };
type CrdSpec = { group: string; scope: string; names: JsonObject; versions: { name: string; served: boolean }[] };

/** The cluster's discovery, or without a cluster the catalog's, with the kinds of the CRDs that a preview has written. */
export class OverlayDiscovery {
  /** When a CRD was last written, by `performance.now`. */
  changedAt = Number.NEGATIVE_INFINITY;
  readonly #overlay: Overlay;
  readonly #base: Client | Catalog;
  /** Each version that is served, by the CRD's name. */
  readonly #defined = new Map<string, readonly Resource[]>();

  constructor(overlay: Overlay, base: Client | Catalog) {
    this.#overlay = overlay;
    this.#base = base;
    overlay.subscribe(CRDS, ({ object, exists }) => {
      this.#defined.set(object.metadata.name, exists ? resourcesOf(object) : []);
      this.changedAt = performance.now();
    });
  }

  isMadeUp(resource: Resource): boolean {
    return this.#defined.has(crdName(resource));
  }

  /** The answer to a request for `/apis`, a group, or one version of a group. */
  async describe(path: string): Promise<object> {
    const [, root, group = '', version] = path.split('/');
    if (root === 'api' || version)
      return { resources: await this.#resourcesIn(version ? `${group}/${version}` : group, path) };
    const groups = await this.#groups();
    const found = group ? groups.find(({ name }) => name === group) : { groups };
    if (!found) throw new ApiError(404, { reason: 'NotFound' });
    return found;
  }

  async #resourcesIn(apiVersion: string, path: string): Promise<Listed[]> {
    const base = this.#base;
    const served =
      base instanceof Catalog
        ? base.kindsIn(groupOf(apiVersion)).map(({ plural, ...rest }) => ({ name: plural, ...rest }))
        : ((await ask<{ resources?: Listed[] }>(base, path))?.resources ?? []);
    const defined = [...this.#defined.values()].flat().filter((each) => each.apiVersion === apiVersion);
    return [
      ...served.filter(({ name }) => !this.#defined.has(`${name}.${groupOf(apiVersion)}`)),
      ...defined.map(({ plural, kind, namespaced }) => ({ name: plural, kind, namespaced })),
    ];
  }

  /** Without a cluster, only the groups that have objects. They are asked for to search a Namespace. */
  async #groups(): Promise<Group[]> {
    const served = this.#base instanceof Catalog ? undefined : await ask<{ groups?: Group[] }>(this.#base, '/apis');
    const groups = new Map(served?.groups?.map((group) => [group.name, group]));
    for (const { apiVersion } of [...[...this.#defined.values()].flat(), ...this.#overlay.resources]) {
      const [name = '', version] = apiVersion.split('/');
      const group = groups.get(name) ?? { name, versions: [] };
      if (version && !group.versions.some((each) => each.version === version))
        groups.set(name, { ...group, versions: [...group.versions, { groupVersion: apiVersion, version }] });
    }
    return [...groups.values()];
  }
}

function ask<T>(client: Client, path: string): Promise<T | undefined> {
  return client.json<T>({ verb: 'get', path }).catch(unlessNotFound);
}

function resourcesOf({ spec }: KubeObject): Resource[] {
  const { group, scope, names, versions } = (spec ?? {}) as Partial<CrdSpec>;
  const type = { kind: String(names?.kind), plural: String(names?.plural), namespaced: scope === 'Namespaced' };
  const served = Array.isArray(versions) ? versions.filter((version) => version?.served) : [];
  return served.map(({ name }) => ({ apiVersion: `${group}/${name}`, ...type }));
}

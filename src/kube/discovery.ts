import type { TypeName } from '../api/object.ts';
import type { Client } from './client.ts';
import { hasCode, NotServedError } from './errors.ts';
import { apiPath, type Resource } from './resource.ts';

export type ResourceList = { resources?: { name: string; kind: string; namespaced: boolean; verbs?: string[] }[] };
type ApiGroup = { versions: { groupVersion: string }[] };

const API_VERSION = /^(v1|[a-z0-9][-a-z0-9.]*\/[a-z0-9][-a-z0-9]*)$/;
/** Thousands of sources that name one missing kind share a request. */
const ANSWER_LIFETIME_MS = 500;

/** Finds kinds one API version at a time, so that an API that is down hides no other. */
export class Discovery {
  readonly #client: Client;
  readonly #known = new Map<string, Resource>();
  readonly #asked = new Map<string, Promise<ResourceList>>();

  constructor(client: Client) {
    this.#client = client;
  }

  known({ apiVersion, kind }: TypeName): Resource | undefined {
    return this.#known.get(`${apiVersion} ${kind}`);
  }

  /** Throws a NotServedError if the cluster says that it lacks the kind, and another error if it cannot say. */
  async resolve(type: TypeName): Promise<Resource> {
    const known = this.known(type);
    if (known) return known;
    const { apiVersion, kind } = type;
    const served = (await this.#resourcesIn(apiVersion)).resources?.filter(({ name }) => !name.includes('/')) ?? [];
    const ofKind = served.filter((resource) => resource.kind === kind);
    // OpenShift serves Templates twice: as objects, and as an action that only takes them in.
    const found = ofKind.find(({ verbs }) => verbs?.includes('list')) ?? ofKind[0];
    if (!found) throw new NotServedError(`the cluster does not serve the kind ${kind} in ${apiVersion}`);
    const resource = this.known(type) ?? {
      apiVersion,
      kind,
      plural: found.name,
      namespaced: found.namespaced,
      verbs: found.verbs,
    };
    this.#known.set(`${apiVersion} ${kind}`, resource);
    return resource;
  }

  /** The kind in this version, or else in any other version of its group. */
  async resolveAnyVersion(type: TypeName): Promise<Resource> {
    try {
      return await this.resolve(type);
    } catch (error) {
      if (!(error instanceof NotServedError) || !API_VERSION.test(type.apiVersion) || type.apiVersion === 'v1')
        throw error;
      const group = await this.#read<ApiGroup>(`/apis/${type.apiVersion.split('/')[0]}`);
      for (const { groupVersion: apiVersion } of group?.versions ?? []) {
        const { resources = [] } = await this.#resourcesIn(apiVersion);
        if (resources.some(({ kind }) => kind === type.kind)) return this.resolve({ apiVersion, kind: type.kind });
      }
      throw error;
    }
  }

  forget({ apiVersion, kind }: TypeName): void {
    this.#known.delete(`${apiVersion} ${kind}`);
  }

  #resourcesIn(apiVersion: string): Promise<ResourceList> {
    if (!API_VERSION.test(apiVersion)) return Promise.resolve({});
    let asked = this.#asked.get(apiVersion);
    if (!asked) {
      asked = this.#read<ResourceList>(apiPath(apiVersion))
        .then((list) => list ?? {})
        .finally(() => this.#client.clock.after(ANSWER_LIFETIME_MS, () => this.#asked.delete(apiVersion)));
      this.#asked.set(apiVersion, asked);
    }
    return asked;
  }

  async #read<T>(path: string): Promise<T | undefined> {
    try {
      return await this.#client.json<T>({ verb: 'get', path });
    } catch (error) {
      if (hasCode(error, 404)) return undefined;
      throw error;
    }
  }
}

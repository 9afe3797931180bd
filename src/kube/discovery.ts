import type { TypeName } from '../api/object.ts';
import type { Client } from './client.ts';
import { ApiError, hasCode, NotServedError, unlessNotFound } from './errors.ts';
import { apiPath, crdName, type Resource } from './resource.ts';

interface Listed {
  readonly name: string;
  readonly kind: string;
  readonly namespaced: boolean;
  readonly singularName?: string;
  readonly shortNames?: readonly string[];
  readonly verbs?: readonly string[];
}

type Version = { groupVersion: string; version: string };
type ApiGroup = { name: string; preferredVersion?: Version; versions: Version[] };

export interface NamedResource extends Resource {
  /** In lower case: the plural, the singular, the kind and the short names. */
  readonly names: readonly string[];
}

export interface ServedKinds {
  /** Each kind once, in the version that the cluster prefers, and in the order in which it ranks the groups. */
  readonly resources: readonly NamedResource[];
  /** The API versions that could not say what they serve. */
  readonly undiscovered: readonly string[];
}

const API_VERSION = /^(v1|[a-z0-9][-a-z0-9.]*\/[a-z0-9][-a-z0-9]*)$/;
/** How long an answer is reused, so that thousands of sources that name one missing kind share a request. */
const ANSWER_LIFETIME_MS = 500;

/** What the cluster serves. It asks one API version at a time, so that an API that is down hides no other. */
export class Discovery {
  readonly #client: Client;
  readonly #known = new Map<string, Resource>();
  readonly #answers = new Map<string, Promise<unknown>>();

  constructor(client: Client) {
    this.#client = client;
  }

  known({ apiVersion, kind }: TypeName): Resource | undefined {
    return this.#known.get(`${apiVersion} ${kind}`);
  }

  /** Throws a NotServedError if the cluster says that it lacks the kind, and another error if it cannot say. */
  async resolve(type: TypeName): Promise<Resource> {
    const { apiVersion, kind } = type;
    const found = this.known(type) ?? (await this.#resourcesIn(apiVersion)).find((each) => each.kind === kind);
    if (!found) throw new NotServedError(`the cluster does not serve the kind ${kind} in ${apiVersion}`);
    const resource = this.known(type) ?? found;
    this.#known.set(`${apiVersion} ${kind}`, resource);
    return resource;
  }

  /** As `resolve`, but asks again, since a CRD can be replaced. Gives the same object while nothing has changed. */
  async refresh(type: TypeName): Promise<Resource> {
    const found = (await this.#resourcesIn(type.apiVersion)).find(({ kind }) => kind === type.kind);
    const known = this.known(type);
    const shapeOf = (resource?: Resource): string => [resource?.namespaced, resource?.plural, resource?.verbs].join();
    if (shapeOf(known) !== shapeOf(found)) this.forget(type);
    return this.resolve(type);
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
        const resources = await this.#resourcesIn(apiVersion);
        if (resources.some(({ kind }) => kind === type.kind)) return this.resolve({ apiVersion, kind: type.kind });
      }
      throw error;
    }
  }

  forget({ apiVersion, kind }: TypeName): void {
    this.#known.delete(`${apiVersion} ${kind}`);
  }

  /** As kubectl spells it: `deploy`, `Deployment`, `deployments.apps` or `deployments.v1.apps`. */
  async find(spelling: string): Promise<Resource | undefined> {
    const [name = '', ...rest] = spelling.toLowerCase().split('.');
    const qualifier = rest.join('.');
    const among = async (apiVersions: readonly string[]): Promise<Resource | undefined> =>
      (await this.#servedIn(apiVersions)).resources.find(({ names }) => names.includes(name));
    const core = qualifier === '' || /^v1\.?$/.test(qualifier) ? await among(['v1']) : undefined;
    return core ?? among(await this.#groupVersions(qualifier));
  }

  async all(): Promise<ServedKinds> {
    return this.#servedIn(['v1', ...(await this.#groupVersions(''))]);
  }

  async #groupVersions(qualifier: string): Promise<string[]> {
    const { groups = [] } = await this.#client.json<{ groups?: ApiGroup[] }>({ verb: 'get', path: '/apis' });
    const exact = groups.filter(({ name }) => name === qualifier);
    return (exact.length > 0 ? exact : groups).flatMap(({ name, preferredVersion, versions }) => {
      const preferred = preferredVersion ? [preferredVersion] : [];
      const chosen = name.startsWith(qualifier)
        ? [...preferred, ...versions]
        : versions.filter(({ version }) => qualifier === `${version}.${name}`);
      return [...new Set(chosen.map(({ groupVersion }) => groupVersion))];
    });
  }

  async #servedIn(apiVersions: readonly string[]): Promise<ServedKinds> {
    const answers = await Promise.all(
      apiVersions.map((apiVersion) =>
        this.#resourcesIn(apiVersion).catch((error) => {
          // Only an extension's API can be down by itself.
          if (!(error instanceof ApiError) || hasCode(error, 401, 429) || !apiVersion.includes('.')) throw error;
          return undefined;
        }),
      ),
    );
    const byPlural = new Map<string, NamedResource>();
    for (const resource of answers.flatMap((resources) => resources ?? []))
      if (!byPlural.has(crdName(resource))) byPlural.set(crdName(resource), resource);
    return { resources: [...byPlural.values()], undiscovered: apiVersions.filter((_, index) => !answers[index]) };
  }

  async #resourcesIn(apiVersion: string): Promise<NamedResource[]> {
    if (!API_VERSION.test(apiVersion)) return [];
    const { resources = [] } = (await this.#read<{ resources?: Listed[] }>(apiPath(apiVersion))) ?? {};
    // OpenShift serves Templates twice: as objects, and as an action that only takes them in.
    const rank = ({ verbs }: Listed): number => Number(!verbs?.includes('list'));
    return resources
      .filter(({ name }) => !name.includes('/'))
      .sort((a, b) => rank(a) - rank(b))
      .map(({ name: plural, kind, namespaced, verbs, singularName, shortNames = [] }) => {
        const names = [plural, singularName || plural, kind.toLowerCase(), ...shortNames];
        return { apiVersion, kind, plural, namespaced, verbs, names };
      });
  }

  /** Gives undefined for a path that is not served. */
  #read<T>(path: string): Promise<T | undefined> {
    const answer =
      this.#answers.get(path) ??
      this.#client
        .json({ verb: 'get', path })
        .catch(unlessNotFound)
        .finally(() => this.#client.clock.after(ANSWER_LIFETIME_MS, () => this.#answers.delete(path)));
    this.#answers.set(path, answer);
    return answer as Promise<T | undefined>;
  }
}

import { groupOf, type JsonObject, type KubeObject } from '../../../src/api/object.ts';
import { BUILT_IN_KINDS, CRD, defineKind, type Kind, NAMESPACE } from './kinds.ts';
import { ANY, objectSchema, type Schema } from './schema.ts';
import type { Storage } from './storage.ts';

interface CrdSpec {
  readonly group: string;
  readonly scope: string;
  readonly names: { readonly kind: string; readonly plural: string };
  readonly versions: readonly {
    readonly name: string;
    readonly served: boolean;
    readonly schema?: { readonly openAPIV3Schema: Schema };
    readonly subresources?: { readonly status?: object };
  }[];
}

const VERBS = ['create', 'delete', 'deletecollection', 'get', 'list', 'patch', 'update', 'watch'];
const VERBS_WHILE_TERMINATING = ['delete', 'deletecollection', 'get', 'list', 'watch'];

/** Only the first served version is modelled. */
function kindOf(crd: KubeObject): Kind[] {
  const { group, scope, names, versions } = crd.spec as object as CrdSpec;
  const version = versions.find(({ served }) => served);
  if (!version) return [];
  const schema = version.schema?.openAPIV3Schema ?? ANY;
  return [
    defineKind(`${group}/${version.name}`, names.kind, objectSchema(schema.properties, schema), {
      plural: names.plural,
      namespaced: scope === 'Namespaced',
      custom: true,
      hasStatus: !!version.subresources?.status,
      hasGeneration: true,
      putNeedsVersion: true,
    }),
  ];
}

/** The kinds that are served: the built-in ones, and one for each stored CRD. */
export class Catalog {
  readonly #storage: Storage;
  #kinds: readonly Kind[] | undefined;

  constructor(storage: Storage) {
    this.#storage = storage;
  }

  get kinds(): readonly Kind[] {
    this.#kinds ??= [...BUILT_IN_KINDS, ...this.#storage.list(CRD).flatMap(kindOf)];
    return this.#kinds;
  }

  crdsChanged(): void {
    this.#kinds = undefined;
  }

  byName(apiVersion: string, name: string): Kind | undefined {
    return this.kinds.find((kind) => kind.kind === name && kind.apiVersion === apiVersion);
  }

  byPlural(apiVersion: string, plural: string): Kind | undefined {
    return this.kinds.find((kind) => kind.plural === plural && kind.apiVersion === apiVersion);
  }

  isTerminating(kind: Kind): boolean {
    return !!kind.custom && !!this.#storage.get(CRD, undefined, kind.resource)?.metadata.deletionTimestamp;
  }

  describeGroups(): JsonObject {
    const names = new Set(this.kinds.map(({ apiVersion }) => groupOf(apiVersion)).filter(Boolean));
    return {
      kind: 'APIGroupList',
      apiVersion: 'v1',
      groups: [...names].flatMap((name) => this.describeGroup(name) ?? []),
    };
  }

  describeGroup(name: string): JsonObject | undefined {
    const served = this.kinds.map(({ apiVersion }) => apiVersion).filter((apiVersion) => groupOf(apiVersion) === name);
    const versions = [...new Set(served)].map((groupVersion) => ({
      groupVersion,
      version: groupVersion.split('/')[1],
    }));
    return versions[0] && { kind: 'APIGroup', apiVersion: 'v1', name, versions, preferredVersion: versions[0] };
  }

  describeVersion(groupVersion: string): JsonObject | undefined {
    const resources = this.kinds.flatMap((kind) => (kind.apiVersion === groupVersion ? this.#describe(kind) : []));
    return resources[0] && { kind: 'APIResourceList', apiVersion: 'v1', groupVersion, resources };
  }

  #describe(served: Kind): JsonObject[] {
    const { plural, kind, namespaced, hasStatus } = served;
    const usual = VERBS.filter((verb) => served !== NAMESPACE || verb !== 'deletecollection');
    const verbs = this.isTerminating(served) ? VERBS_WHILE_TERMINATING : usual;
    const status = { name: `${plural}/status`, singularName: '', namespaced, kind, verbs: ['get', 'patch', 'update'] };
    return [
      { name: plural, singularName: kind.toLowerCase(), namespaced, kind, verbs },
      ...(hasStatus ? [status] : []),
    ];
  }
}

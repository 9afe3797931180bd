import { groupKind, groupOf, isObject, type KubeObject, type TypeName } from '../../api/object.ts';
import { ADD_ON_KINDS, KUBERNETES_KINDS } from './known-kinds.ts';

export interface KindInfo {
  readonly group: string;
  readonly kind: string;
  readonly plural: string;
  readonly namespaced: boolean;
}

/** Stands in for discovery: the well-known kinds, and those of the CRDs among some objects. */
export class Catalog {
  private readonly kinds = new Map<string, KindInfo>();
  private readonly crds = new Map<string, KubeObject>();

  constructor(objects: readonly KubeObject[]) {
    for (const [group, scopes] of Object.entries({ ...KUBERNETES_KINDS, ...ADD_ON_KINDS })) {
      for (const [scope, kinds] of Object.entries(scopes)) {
        for (const kind of kinds.split(' ')) this.add(group, kind, pluralOf(kind), scope === 'namespaced');
      }
    }
    for (const object of objects) this.learn(object);
  }

  find(type: TypeName): KindInfo | undefined {
    return this.kinds.get(groupKind(type));
  }

  /** The kinds in a group of Kubernetes' own; for any other group the catalog cannot tell what is missing. */
  builtInKinds(apiVersion: string): string[] | undefined {
    const group = groupOf(apiVersion);
    if (!Object.hasOwn(KUBERNETES_KINDS, group)) return undefined;
    return Object.values(KUBERNETES_KINDS[group] ?? {}).flatMap((kinds) => kinds.split(' '));
  }

  crdOf(type: TypeName): KubeObject | undefined {
    return this.crds.get(groupKind(type));
  }

  kindsIn(group: string): KindInfo[] {
    return [...this.kinds.values()].filter((info) => info.group === group);
  }

  /** Takes a kind of an add-on to exist, unless it is known already. */
  presume(type: TypeName, namespaced: boolean): void {
    if (!this.find(type) && !this.builtInKinds(type.apiVersion))
      this.add(groupOf(type.apiVersion), type.kind, pluralOf(type.kind), namespaced);
  }

  private learn(object: KubeObject): void {
    if (groupKind(object) !== 'CustomResourceDefinition.apiextensions.k8s.io' || !isObject(object.spec)) return;
    const { group, names, scope } = object.spec;
    if (!isObject(names)) return;
    this.add(String(group), String(names.kind), String(names.plural), scope === 'Namespaced');
    this.crds.set(`${names.kind}.${group}`, object);
  }

  private add(group: string, kind: string, plural: string, namespaced: boolean): void {
    this.kinds.set(groupKind({ apiVersion: `${group}/`, kind }), { group, kind, plural, namespaced });
  }
}

/** Right for every well-known kind, and a guess for the others. */
export function pluralOf(kind: string): string {
  const name = kind.toLowerCase();
  if (name.endsWith('ts')) return name;
  if (/(s|x|ch|sh)$/.test(name)) return `${name}es`;
  return /[^aeiou]y$/.test(name) ? `${name.slice(0, -1)}ies` : `${name}s`;
}

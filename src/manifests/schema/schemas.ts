import { readFileSync } from 'node:fs';
import { groupKind, groupOf, isObject, type KubeObject, own, type TypeName } from '../../api/object.ts';
import { FieldCheck } from './fields.ts';
import type { Finding } from './finding.ts';
import { customShapeOf, type NamedShapes, type Shape } from './shape.ts';
import { suggestion } from './suggest.ts';

export interface BuiltInSchemas {
  /** The name of a shape, by kind and then by apiVersion. */
  readonly kinds: Readonly<Record<string, Readonly<Record<string, string>>>>;
  readonly shapes: NamedShapes;
}

/** Read, not imported, so that it stays out of the bundle that the operator loads. The build copies it there. */
const BUILT_IN_FILE = new URL('kubernetes-schemas.json', import.meta.url);

/** The schemas of Kubernetes' own kinds, and of the CRDs among some objects. */
export class Schemas {
  private readonly builtIn: BuiltInSchemas = JSON.parse(readFileSync(BUILT_IN_FILE, 'utf8'));
  private readonly fields = new FieldCheck(this.builtIn.shapes);
  /** By group and kind, and then by apiVersion. */
  private readonly custom = new Map<string, Map<string, Shape>>();

  constructor(objects: readonly KubeObject[]) {
    for (const object of objects) this.learn(object);
  }

  isCustom(type: TypeName): boolean {
    return this.custom.has(groupKind(type));
  }

  /** What a server with these schemas would refuse. Empty for a kind that has none. */
  findings(object: KubeObject): Finding[] {
    const { apiVersion, kind } = object;
    const named = own(own(this.builtIn.kinds, kind), apiVersion);
    const shape = named ? { named } : this.custom.get(groupKind(object))?.get(apiVersion);
    if (shape) return this.fields.findings(object, shape);
    const meant = this.apiVersionsMeant(object).join(' or ');
    return meant
      ? [{ path: ['apiVersion'], message: `${apiVersion} has no ${kind}; did you mean apiVersion ${meant}?` }]
      : [];
  }

  private apiVersionsMeant(type: TypeName): string[] {
    const custom = this.custom.get(groupKind(type));
    if (custom) return [...custom.keys()];
    const served = Object.keys(own(this.builtIn.kinds, type.kind) ?? {});
    return this.mayBeAnAddOn(groupOf(type.apiVersion), served.map(groupOf)) ? [] : served;
  }

  /** Add-ons reuse names such as Service and NetworkPolicy, in groups of their own that always hold a dot. */
  private mayBeAnAddOn(group: string, rightGroups: readonly string[]): boolean {
    const builtInGroups = Object.values(this.builtIn.kinds).flatMap((versions) => Object.keys(versions).map(groupOf));
    const asLong = rightGroups.filter(({ length }) => Math.abs(length - group.length) <= 1);
    const isMisspelt = suggestion(group, asLong, 2) !== undefined;
    return group.includes('.') && !builtInGroups.includes(group) && !isMisspelt;
  }

  private learn(object: KubeObject): void {
    if (groupKind(object) !== 'CustomResourceDefinition.apiextensions.k8s.io' || !isObject(object.spec)) return;
    const { group, names, versions } = object.spec;
    if (!isObject(names) || !Array.isArray(versions)) return;
    const shapes = new Map<string, Shape>();
    for (const { name, served, schema } of versions.filter(isObject)) {
      if (served) shapes.set(`${group}/${name}`, customShapeOf(isObject(schema) ? schema.openAPIV3Schema : undefined));
    }
    this.custom.set(`${names.kind}.${group}`, shapes);
  }
}

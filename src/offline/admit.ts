import type { KubeObject } from '../api/object.ts';
import { missingValueInName, refusalOf } from '../enforce/refusals.ts';
import type { Report } from '../input/report.ts';
import { suggestion } from '../input/suggest.ts';
import { isPathSegment } from '../kube/resource.ts';
import { isWatched, type Scope } from '../select/scope.ts';
import type { Catalog } from './catalog.ts';

interface Checks {
  readonly catalog: Catalog;
  readonly scope: Scope;
  readonly report: Report;
}

/** The objects that the operator would go on to write, with a cluster-scoped one's namespace dropped. */
export function admit(objects: readonly KubeObject[], template: string, subject: string, checks: Checks): KubeObject[] {
  const { catalog, scope, report } = checks;
  return objects.flatMap((rendered) => {
    const namespaced = catalog.find(rendered)?.namespaced;
    const { namespace: _, ...unscoped } = rendered.metadata;
    const object: KubeObject = namespaced === false ? { ...rendered, metadata: unscoped } : rendered;
    const { namespace } = object.metadata;
    const about = `${subject}: ${describeObject(object)}`;

    const refusal = refusalOf(object, template, scope) ?? unaddressable(object, namespaced);
    if (refusal) {
      report.error(`${about}: ${refusal}`);
      return [];
    }
    if (namespace && !isWatched(scope, namespace)) {
      report.warn(`${about}: left out, as its namespace is outside WATCH_NAMESPACE`);
      return [];
    }
    const doubts = [missingValueIn(object), namespaced === undefined && unknownKind(object, catalog)];
    for (const doubt of doubts) if (doubt) report.warn(`${about}: ${doubt}`);
    return [object];
  });
}

export function describeObject({ kind, metadata: { namespace, name } }: KubeObject): string {
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
}

function unaddressable(
  { metadata: { name, namespace } }: KubeObject,
  namespaced: boolean | undefined,
): string | undefined {
  if (namespaced && !namespace) return 'a namespaced object must name its namespace; metadata.namespace is missing';
  const isUsable = isPathSegment(name) && (!namespace || isPathSegment(namespace));
  return isUsable ? undefined : 'a name or namespace cannot be "." or "..", or hold a slash';
}

function missingValueIn(object: KubeObject): string | undefined {
  const inName = missingValueInName(object);
  if (inName) return `${inName}; the operator will not write it`;
  return JSON.stringify(object).includes('<no value>')
    ? 'holds <no value>: the template reads a label, annotation or field that is missing'
    : undefined;
}

function unknownKind({ apiVersion, kind }: KubeObject, catalog: Catalog): string | undefined {
  const builtIn = catalog.builtInKinds(apiVersion);
  if (!builtIn) return undefined;
  const meant = suggestion(kind, builtIn);
  return `${kind} is not a known kind of ${apiVersion}${meant ? `; did you mean ${meant}?` : ''}`;
}

import type { KubeObject } from '../../api/object.ts';
import { missingValueInName, refusalOf } from '../../enforce/refusals.ts';
import { isPathSegment, type Resource, serves } from '../../kube/resource.ts';
import { isWatched, type Scope } from '../../select/scope.ts';

type Served = Pick<Resource, 'namespaced' | 'verbs'>;

export interface Admission {
  /** Without the namespace that a template gave to a cluster-scoped object. */
  readonly object: KubeObject;
  /** Why it will not be written. `RenderFailed` is a fault in the template's output as a whole. */
  readonly refusal?: {
    readonly reason: 'Refused' | 'Invalid' | 'OutOfScope' | 'RenderFailed';
    readonly message: string;
  };
}

/**
 * Whether a rendered object may become a claim. `served` is undefined when its kind is not known.
 * `isSteered`: text from the source or a lookup has put it into a guarded namespace.
 * `confinement` is the only namespace that the object may be in.
 */
export function admit(
  rendered: KubeObject,
  served: Served | undefined,
  isSteered: boolean,
  scope: Scope,
  confinement: string | undefined,
): Admission {
  const namespaced = served?.namespaced;
  const object = namespaced === false ? withoutNamespace(rendered) : rendered;
  const { name, namespace } = object.metadata;
  const refuse = (reason: NonNullable<Admission['refusal']>['reason'], message: string): Admission => ({
    object,
    refusal: { reason, message },
  });

  const refusal =
    refusalOf(object, isSteered, scope) ?? missingValueInName(object) ?? (served && lackingVerbs(object, served));
  if (refusal) return refuse('Refused', refusal);
  if (namespaced && !namespace)
    return refuse('RenderFailed', 'a namespaced object must name its namespace; metadata.namespace is missing');
  if (!isPathSegment(name) || (namespace && !isPathSegment(namespace)))
    return refuse('Invalid', 'a name or namespace cannot be "." or "..", or hold a slash');
  if (confinement !== undefined && namespace !== confinement)
    return refuse('Refused', `it is outside its source's namespace, ${confinement}; spec.crossNamespace allows that`);
  if (namespace && !isWatched(scope, namespace))
    return refuse('OutOfScope', `the namespace ${namespace} is not in WATCH_NAMESPACE`);
  return { object };
}

function lackingVerbs({ kind }: KubeObject, served: Served): string | undefined {
  const lacking = ['get', 'create', 'delete', serves(served, 'patch') ? 'patch' : 'update'].filter(
    (verb) => !serves(served, verb),
  );
  return lacking.length > 0
    ? `a ${kind} cannot be kept in place: the cluster does not offer ${lacking.join(', ')} for it`
    : undefined;
}

function withoutNamespace(object: KubeObject): KubeObject {
  const { namespace, ...metadata } = object.metadata;
  return namespace === undefined ? object : { ...object, metadata };
}

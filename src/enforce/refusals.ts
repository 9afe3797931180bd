import { groupKind, type KubeObject } from '../api/object.ts';
import { isProtected, type Scope } from '../select/scope.ts';
import { whatToRenderFor } from './stored-form.ts';

/** Why the operator will not write this object, if it will not. Drop a cluster-scoped object's namespace first. */
export function refusalOf(object: KubeObject, isSteered: boolean, scope: Scope): string | undefined {
  const type = groupKind(object);
  const instead = whatToRenderFor(object);
  if (instead) return `the kind ${object.kind} cannot be kept in place; render ${instead} instead`;
  const namespace = object.metadata[type === 'Namespace' ? 'name' : 'namespace'];
  if (!namespace || !isSteered) return undefined;
  const remedy = 'text from a source or a lookup cannot choose it, so spell its name out in the template';
  return isProtected(scope, namespace)
    ? `${namespace} is a system namespace; ${remedy}, or set ALLOW_SYSTEM_NAMESPACES`
    : `${namespace} is the operator's own namespace; ${remedy}`;
}

/** Some kinds accept any name, so the server would not catch this, and the rightly named object would be pruned. */
export function missingValueInName({ metadata }: KubeObject): string | undefined {
  return `${metadata.namespace}/${metadata.name}`.includes('<no value>')
    ? 'the name or namespace holds <no value>: the template reads a label, annotation or field that is missing'
    : undefined;
}

import { groupKind, type KubeObject } from '../../api/object.ts';
import { admit } from '../../controller/render/placement.ts';
import { isBinding, isNamespacedRole } from '../../enforce/prune/access.ts';
import { asStored } from '../../enforce/stored-form.ts';
import type { Report } from '../../manifests/report.ts';
import { suggestion } from '../../manifests/schema/suggest.ts';
import type { Scope } from '../../select/scope.ts';
import type { Catalog } from './catalog.ts';
import type { TemplateResult } from './template-check.ts';

interface Checks {
  readonly catalog: Catalog;
  readonly scope: Scope;
  readonly report: Report;
}

/** The object as the operator would go on to write it, if it would. */
export function admitOffline(
  rendered: KubeObject,
  isSteered: boolean,
  { subject, mask, confinement, retained, isCopy }: TemplateResult,
  { catalog, scope, report }: Checks,
): KubeObject | undefined {
  const stored = asStored(rendered);
  const served = catalog.find(stored);
  const { object, refusal } = admit(stored, served, isSteered, scope, confinement);
  const about = `${subject()}: ${mask(describeObject(object))}`;
  const type = groupKind(object);
  const isAccessInside =
    object.metadata.namespace === retained && (isNamespacedRole(type) || (type === 'Secret' && isCopy(object)));
  if (retained !== undefined && (isBinding(type) || isAccessInside)) {
    report.warn(`${about}: left out, as its source is a retained Namespace`);
    return undefined;
  }
  if (refusal?.reason === 'OutOfScope') report.warn(`${about}: left out, as its namespace is outside WATCH_NAMESPACE`);
  else if (refusal) report.error(`${about}: ${mask(refusal.message)}`);
  if (refusal) return undefined;
  for (const doubt of [missingValueIn(object), !served && unknownKind(object, catalog)])
    if (doubt) report.warn(`${about}: ${doubt}`);
  return object;
}

export function describeObject({ kind, metadata: { namespace, name } }: KubeObject): string {
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
}

function missingValueIn(object: KubeObject): string | undefined {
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

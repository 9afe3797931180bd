import { groupKind, groupOf, isCustomType, type TypeName } from '../../api/object.ts';
import type { TemplateSpec } from '../../api/spec.ts';
import { isLegacyRbac, RBAC_GROUP, storedType } from '../../api/stored-type.ts';
import { canBeRecreated } from '../../enforce/prune/disposal.ts';
import { CRDS } from '../../kube/resource.ts';
import type { Literals, Outline, Survey } from '../../template/survey.ts';
import { type Catalog, pluralOf } from '../render/catalog.ts';
import type { PolicyRule } from './base-rules.ts';

const READ = ['get', 'list', 'watch'];
const ROUTE = 'Route.route.openshift.io';
/** For a Route's host or certificate. A template may compute either, and a repair may have to change them back. */
const CUSTOM_HOST = {
  apiGroups: ['route.openshift.io'],
  resources: ['routes/custom-host'],
  verbs: ['create', 'update'],
};
/** Before it deletes a Namespace or a CRD, the operator looks for data in it, which can be of any kind. */
export const LIST_ALL: PolicyRule = { apiGroups: ['*'], resources: ['*'], verbs: ['list'] };
const LIST_CLAIMS: PolicyRule = { apiGroups: [''], resources: ['persistentvolumeclaims'], verbs: ['list'] };

export interface Needs {
  /** The operator watches managed and looked-up objects itself. */
  readonly watching: PolicyRule[];
  /** Writes and lookups, which are made as the config's service account if it has one. */
  readonly acting: PolicyRule[];
  /** Types whose resource name is a guess. */
  readonly guessed: TypeName[];
}

export function needsOf({ objects, lookups }: Survey, template: TemplateSpec, catalog: Catalog): Needs {
  const needs: Needs = { watching: [], acting: [], guessed: [] };
  const rule = (type: TypeName, verbs: string[]): PolicyRule => {
    const known = catalog.find(type);
    if (!known) needs.guessed.push(type);
    return { apiGroups: [groupOf(type.apiVersion)], resources: [known?.plural ?? pluralOf(type.kind)], verbs };
  };
  for (const type of lookups) {
    needs.watching.push(rule(type, ['list', 'watch']));
    needs.acting.push(rule(type, ['get']));
  }
  for (const object of objects) {
    for (const type of typesOf(object, catalog)) {
      needs.watching.push(rule(type, READ), ...lookingRules(type, template));
      needs.acting.push(rule(type, writeVerbs(type, template)));
      if (groupKind(type) === ROUTE) needs.acting.push(CUSTOM_HOST);
      if (groupKind(type).endsWith(`.${RBAC_GROUP}`)) needs.acting.push(grantingRule(object));
    }
  }
  return needs;
}

/** Where branches hold several apiVersions and kinds, the pairs that exist. */
function typesOf({ apiVersions, kind }: Outline, catalog: Catalog): TypeName[] {
  const types = apiVersions.map((apiVersion) => storedType({ apiVersion, kind }));
  const known = types.filter((type) => catalog.find(type));
  return known.length > 0 ? known : types;
}

function writeVerbs(type: TypeName, { mode, deletionPolicy, recreate }: TemplateSpec): string[] {
  // A dry run tells drift from the server's defaults, and needs the same rights as the patch itself.
  if (mode === 'Audit' || mode === 'Patch') return ['patch'];
  const deletes = deletionPolicy !== 'Orphan' || canBeRecreated(groupKind(type), { recreate });
  return deletes ? ['create', 'patch', 'delete'] : ['create', 'patch'];
}

/** What it takes to see whether deleting the object would lose data. */
function lookingRules(type: TypeName, template: TemplateSpec): PolicyRule[] {
  if (!writeVerbs(type, template).includes('delete')) return [];
  const name = groupKind(type);
  if (name === 'Namespace' || name === groupKind(CRDS)) return [LIST_ALL];
  return isCustomType(type) || name === 'StatefulSet.apps' ? [LIST_CLAIMS] : [];
}

/** Kubernetes lets nobody hand out a right that they lack, unless they may `bind` or `escalate` the role. */
function grantingRule({ apiVersions, kind, names, roleKinds, roleNames }: Outline): PolicyRule {
  // OpenShift's own bindings do not go by their roleRef's kind.
  const boundKinds = apiVersions.some((apiVersion) => isLegacyRbac({ apiVersion, kind })) ? undefined : roleKinds;
  if (kind === 'ClusterRoleBinding') return roleRule('bind', ['ClusterRole'], roleNames);
  if (kind === 'RoleBinding') return roleRule('bind', boundKinds ?? ['ClusterRole', 'Role'], roleNames);
  return roleRule('escalate', [kind], names);
}

function roleRule(verb: string, kinds: readonly string[], names: Literals): PolicyRule {
  return { apiGroups: [RBAC_GROUP], resources: kinds.map(pluralOf), resourceNames: names && [...names], verbs: [verb] };
}

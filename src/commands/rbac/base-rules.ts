import { API_GROUP, CONFIG_KIND_NAMES, CONFIG_KINDS, type ConfigKind, USER_API_VERSION } from '../../api/kinds.ts';
import { groupOf } from '../../api/object.ts';
import type { ConfigSpec } from '../../api/spec.ts';
import { BINDINGS, POLICIES } from '../../controller/admission/policy.ts';

export type PolicyRule = { apiGroups: string[]; resources: string[]; resourceNames?: string[]; verbs: string[] };

const CONFIG_PLURALS = CONFIG_KIND_NAMES.map((kind) => CONFIG_KINDS[kind].plural);

/** What the operator needs whatever its configs say. */
export const CONFIG_RULES: readonly PolicyRule[] = [
  { apiGroups: [API_GROUP], resources: CONFIG_PLURALS, verbs: ['get', 'list', 'watch', 'patch'] },
  { apiGroups: [API_GROUP], resources: CONFIG_PLURALS.map((plural) => `${plural}/status`), verbs: ['patch'] },
  { apiGroups: [''], resources: ['namespaces'], verbs: ['list', 'watch'] },
  { apiGroups: [''], resources: ['events'], verbs: ['create'] },
  { apiGroups: ['apiextensions.k8s.io'], resources: ['customresourcedefinitions'], verbs: ['get'] },
];

/** What it needs to see the Groups and Users that configs of these kinds select. */
export function sourceRules(kinds: readonly ConfigKind[]): PolicyRule[] {
  const resources = [
    ...(kinds.includes('GroupConfig') ? ['groups'] : []),
    ...(kinds.includes('UserConfig') ? ['identities', 'users'] : []),
  ];
  return resources.length === 0
    ? []
    : [{ apiGroups: [groupOf(USER_API_VERSION)], resources, verbs: ['list', 'watch'] }];
}

/** What `protect` and `gatePods` need. The operator does this work itself, also for a config that has an account. */
export function admissionRules({ gatePods, templates = [] }: ConfigSpec = {}): PolicyRule[] {
  if (!gatePods && !templates.some(({ protect }) => protect)) return [];
  const policies = {
    apiGroups: [groupOf(POLICIES.apiVersion)],
    resources: [POLICIES.plural, BINDINGS.plural],
    verbs: ['get', 'list', 'watch', 'create', 'update', 'delete'],
  };
  return gatePods ? [policies, { apiGroups: [''], resources: ['namespaces'], verbs: ['patch'] }] : [policies];
}

/** All but the managed kinds and the Lease. */
export const BASE_RULES: readonly PolicyRule[] = [...CONFIG_RULES, ...sourceRules(CONFIG_KIND_NAMES)];

/** RBAC cannot limit `create` to a name. */
export const LEASE_RULES: readonly PolicyRule[] = [
  { apiGroups: ['coordination.k8s.io'], resources: ['leases'], verbs: ['create'] },
  {
    apiGroups: ['coordination.k8s.io'],
    resources: ['leases'],
    resourceNames: ['b0b2f089.redhat.io'],
    verbs: ['get', 'update'],
  },
];

/** The operator's store is made of Secrets. This is for its own namespace alone. */
export const OWN_SECRETS: PolicyRule = {
  apiGroups: [''],
  resources: ['secrets'],
  verbs: ['get', 'list', 'create', 'update', 'delete'],
};

/** Lets a replica see that the leader's pod is gone. Without it, the replica waits for the Lease to expire. */
const LEADERS_POD: PolicyRule = { apiGroups: [''], resources: ['pods'], verbs: ['get'] };

/** The Role in the operator's own namespace. */
export const HOME_RULES: readonly PolicyRule[] = [LEADERS_POD, ...LEASE_RULES, OWN_SECRETS];

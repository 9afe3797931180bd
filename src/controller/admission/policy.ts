import { hash } from 'node:crypto';
import { API_GROUP, CONFIG_KINDS } from '../../api/kinds.ts';
import { MARKER_PREFIX } from '../../api/markers.ts';
import type { JsonObject, StringMap } from '../../api/object.ts';
import { configId } from '../../enforce/records/digest.ts';
import type { Resource } from '../../kube/resource.ts';
import { DEFAULT_OPERATOR_NAMESPACE, type Scope, SYSTEM_NAMESPACES } from '../../select/scope.ts';
import type { Requirement } from '../../select/selector.ts';
import type { Plan } from '../model/plan.ts';
import type { ConfigState } from '../model/rows.ts';
import { celLiteral, marker } from './cel.ts';

// What all three of a config's ValidatingAdmissionPolicies have in common.

const ADMISSION = { apiVersion: 'admissionregistration.k8s.io/v1', namespaced: false };
export const POLICIES: Resource = {
  ...ADMISSION,
  kind: 'ValidatingAdmissionPolicy',
  plural: 'validatingadmissionpolicies',
};
export const BINDINGS: Resource = {
  ...ADMISSION,
  kind: 'ValidatingAdmissionPolicyBinding',
  plural: 'validatingadmissionpolicybindings',
};

/** Sent only in dry runs. See `AdmissionPolicy.probe`. */
const PROBE_ANNOTATION = `${MARKER_PREFIX}probe`;
/** Cluster-wide, since a tenant may hold every verb in their own namespace. */
export const MAY_OVERRIDE = `authorizer.group(${celLiteral(API_GROUP)}).resource("managedobjects").check("override").allowed()`;
/** A request for a Namespace has that name as its namespace. */
const REQUEST_NAMESPACE = '(has(request.namespace) ? request.namespace : "")';

/** `latch` keeps tenants from setting the label that opens the `gate`. */
export type PolicyPurpose = 'protect' | 'gate' | 'latch';

/** Whose policy it is, and who keeps it. */
export interface Author {
  readonly config: Pick<ConfigState, 'key' | 'kind' | 'name'>;
  /** More than the newest while an edit rolls out. */
  readonly plans: readonly Plan[];
  readonly scope: Scope;
  /** The operator's user name. */
  readonly operator: string;
}

export interface Terms {
  readonly rules: readonly JsonObject[];
  /** The policy sees only objects with this label. Without a value, any will do. */
  readonly label?: { readonly key: string; readonly value?: string };
  readonly namespaces?: readonly Requirement[];
  /** The policy sees only requests for which this holds. */
  readonly condition: string;
  readonly variables?: StringMap;
  readonly validations: readonly { readonly expression: string; readonly message: string }[];
}

/** A policy and its binding, which have one name. */
export interface AdmissionPolicy {
  readonly name: string;
  readonly spec: JsonObject;
  /** Changes with the spec. */
  readonly revision: string;
  /**
   * Nothing in a policy's status says that it is in force. So each one refuses a dry run that gives its config this
   * metadata, and names its revision in the refusal.
   */
  readonly probe: JsonObject;
}

export function policyName(purpose: PolicyPurpose, configKey: string): string {
  return `nco-${purpose}-${configId(configKey)}`;
}

/** No policy covers these, whatever ALLOW_SYSTEM_NAMESPACES says, so that none can stop the cluster or its own repair. */
export function isExempt({ operatorNamespace = DEFAULT_OPERATOR_NAMESPACE }: Scope, namespace: string): boolean {
  return namespace === operatorNamespace || SYSTEM_NAMESPACES.test(namespace);
}

/** Who writes the config's objects. */
export function writersOf({ operator, plans }: Author): string[] {
  return [...new Set([operator, ...plans.flatMap(({ user }) => user ?? [])])];
}

export function howToLift(purpose: PolicyPurpose, { key }: Author['config']): string {
  return `With no operator running, an administrator lifts this with: kubectl delete validatingadmissionpolicybinding ${policyName(purpose, key)}`;
}

export function rule(group: string, resources: readonly string[], operations: readonly string[]): JsonObject {
  return { apiGroups: [group], apiVersions: ['*'], resources: [...resources], operations: [...operations], scope: '*' };
}

/** Spells out the server's defaults, so that a stored policy can be compared with it. */
export function assemble(purpose: PolicyPurpose, author: Author, terms: Terms): AdmissionPolicy {
  const { config } = author;
  const { label, variables } = terms;
  const name = policyName(purpose, config.key);
  const isProbe = `(request.dryRun && request.resource.group == ${celLiteral(API_GROUP)} && object != null && ${marker('object', 'annotations', PROBE_ANNOTATION)} == optional.of(${celLiteral(name)}))`;
  const covered = `!${REQUEST_NAMESPACE}.matches(${celLiteral(SYSTEM_NAMESPACES.source)}) && ${terms.condition}`;
  const ownConfig = {
    ...rule(API_GROUP, [CONFIG_KINDS[config.kind].plural], ['UPDATE']),
    resourceNames: [config.name],
  };
  const common = {
    failurePolicy: 'Fail',
    matchConstraints: {
      matchPolicy: 'Equivalent',
      namespaceSelector: { matchExpressions: [...scopeRequirements(author.scope), ...(terms.namespaces ?? [])] },
      objectSelector: label ? { matchExpressions: [requirementOf(label)] } : {},
      resourceRules: [...terms.rules, ownConfig],
    },
    matchConditions: [{ name: 'covered', expression: `${isProbe} || ${covered}` }],
    ...(variables && { variables: Object.entries(variables).map(([key, expression]) => ({ name: key, expression })) }),
  };
  const revision = hash('sha256', JSON.stringify([common, terms.validations])).slice(0, 16);
  // The probe is refused as Invalid, so that an audit log does not show it as a missing right.
  const validations = [
    { expression: `!${isProbe}`, message: `revision ${revision} is in force`, reason: 'Invalid' },
    ...terms.validations.map((validation) => ({ ...validation, reason: 'Forbidden' })),
  ];
  return {
    name,
    revision,
    spec: { ...common, validations },
    probe: { annotations: { [PROBE_ANNOTATION]: name }, labels: label ? { [label.key]: label.value ?? '' } : {} },
  };
}

function requirementOf({ key, value }: NonNullable<Terms['label']>): Requirement {
  return value === undefined ? { key, operator: 'Exists' } : { key, operator: 'In', values: [value] };
}

/** A selector cannot test a prefix, so the match condition leaves out the other system namespaces. */
function scopeRequirements({ namespaces, operatorNamespace = DEFAULT_OPERATOR_NAMESPACE }: Scope): Requirement[] {
  const key = 'kubernetes.io/metadata.name';
  const exempt = { key, operator: 'NotIn', values: [...new Set(['default', 'kube-system', operatorNamespace])] };
  return namespaces.length > 0 ? [exempt, { key, operator: 'In', values: [...namespaces] }] : [exempt];
}

import { sameJson } from '../../api/object.ts';
import { locksOf } from '../../controller/admission/coverage.ts';
import { BINDINGS, POLICIES, type PolicyPurpose, policyName } from '../../controller/admission/policy.ts';
import { outcomeOfError } from '../../controller/decide/errors.ts';
import type { ConfigState } from '../../controller/model/rows.ts';
import type { Client } from '../../kube/client.ts';
import type { Resource } from '../../kube/resource.ts';
import { type CheckVerdict, type ObjectFinding, unchecked } from '../common/findings.ts';

/** The admission policies behind `protect` and `gatePods`, and their bindings. */
export function findingsOfPolicies(client: Client, config: ConfigState): Promise<ObjectFinding[]> {
  const purposes: PolicyPurpose[] = [
    ...(locksOf(config).length > 0 ? (['protect'] as const) : []),
    ...(config.plan.spec.gatePods ? (['gate', 'latch'] as const) : []),
  ];
  const names = config.life === 'active' ? purposes.map((purpose) => policyName(purpose, config.key)) : [];
  const find = async (resource: Resource, name: string): Promise<ObjectFinding> => {
    const verdict = await verdictOn(client, resource, name).catch((error) => unchecked(outcomeOfError(error).message));
    return { apiVersion: resource.apiVersion, kind: resource.kind, name, ...verdict };
  };
  return Promise.all(names.flatMap((name) => [find(POLICIES, name), find(BINDINGS, name)]));
}

/** A policy's rules depend on the operator's user name and version, so they cannot be compared from here. */
async function verdictOn(client: Client, resource: Resource, name: string): Promise<CheckVerdict> {
  const live = await client.get({ resource, name });
  if (!live) return { state: 'Missing', result: 'fail', message: 'nothing is refused without it' };
  if (resource === BINDINGS && !sameJson(live.spec, { policyName: name, validationActions: ['Deny'] }))
    return { state: 'Drifted', result: 'fail', message: 'it no longer denies all that its policy matches' };
  return { state: 'Present', result: 'pass' };
}

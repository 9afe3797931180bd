import { hash } from 'node:crypto';
import type { Call } from '../runtime/call.ts';
import type { Answer, ModelServer } from '../server/model-server.ts';
import { type Action, canProtect } from './actions.ts';
import type { Stored } from './objects.ts';

// The model stores admission policies, and answers the operator's probe from them. It evaluates no CEL, so what a
// policy refuses is tested on the real server only.

export const POLICY = 'ValidatingAdmissionPolicy';
export const BINDING = 'ValidatingAdmissionPolicyBinding';
export const PROTECTED_BY = 'nco.redhatcop.redhat.io/protected-by';
export const PROTECTION = 'nco.redhatcop.redhat.io/protection';
const GROUP = 'admissionregistration.k8s.io';
const PLURALS = { [POLICY]: 'validatingadmissionpolicies', [BINDING]: 'validatingadmissionpolicybindings' };

export function idOf(config: string): string {
  return hash('sha256', config).slice(0, 16);
}

export function openLabel(config: string): string {
  return `nco.redhatcop.redhat.io/open-${idOf(config)}`;
}

export function policiesIn(server: ModelServer, kind: string): Stored[] {
  return server.list(`${GROUP}/v1`, kind) as Stored[];
}

/** The policy of this name, if it has its binding. */
export function policyInForce(server: ModelServer, name: string): Stored | undefined {
  const [policy, binding] = [POLICY, BINDING].map((kind) => server.get(`${GROUP}/v1`, kind, undefined, name));
  return binding && (policy as Stored | undefined);
}

/** The two kinds are served as if by CRDs, so that a world without them has the discovery that it always had. */
export const SERVE_POLICIES: Action = {
  label: 'serve admission policies',
  run: (cluster): void => {
    for (const [kind, plural] of Object.entries(PLURALS)) {
      const spec = {
        group: GROUP,
        scope: 'Cluster',
        names: { kind, plural },
        versions: [{ name: 'v1', served: true }],
      };
      const crd = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', spec };
      cluster.create({ ...crd, metadata: { name: `${plural}.${GROUP}` } } as unknown as Stored);
    }
  },
};

/** Sets or clears `gatePods` and `protect`, wherever they are valid. */
export function prevent(key: string, isOn: boolean): Action {
  return {
    label: `turn protect and gatePods ${isOn ? 'on' : 'off'} in ${key}`,
    run: (cluster) =>
      cluster.edit(key, ({ kind, spec }) => {
        if (spec && kind === 'NamespaceConfig') spec.gatePods = isOn;
        for (const template of spec?.templates ?? []) template.protect = isOn && canProtect(template);
      }),
  };
}

/** As someone who may override the policies, since the model refuses nothing. */
export function stripPrevention(key: string): Action {
  const isPrevention = (name: string): boolean => /^nco\.redhatcop\.redhat\.io\/(protect|open-)/.test(name);
  return {
    label: `take the labels of protection and of gates off ${key}`,
    run: (cluster) =>
      cluster.edit(key, ({ metadata: { labels = {} } }) => {
        for (const name of Object.keys(labels).filter(isPrevention)) delete labels[name];
      }),
  };
}

export function deletePolicies(kind: keyof typeof PLURALS): Action {
  return {
    label: `delete every ${kind}`,
    run: ({ server }): void => {
      for (const { metadata } of policiesIn(server, kind))
        server.handle({ method: 'DELETE', path: `/apis/${GROUP}/v1/${PLURALS[kind]}/${metadata.name}` });
    },
  };
}

/** Undefined for a call that is neither a probe of a policy in force, nor the operator's question who it is. */
export function admissionAnswer(server: ModelServer, { resource, request }: Call): Answer | undefined {
  // The model serves no Role, and the operator may list all that it does serve.
  if (resource === 'selfsubjectaccessreviews')
    return {
      code: 201,
      body: JSON.stringify({ status: { allowed: /"(rolebindings|secrets)"/.test(request.body ?? '') } }),
    };
  if (resource === 'selfsubjectreviews')
    return { code: 201, body: JSON.stringify({ status: { userInfo: { username: 'operator' } } }) };
  const [, name] = /"nco\.redhatcop\.redhat\.io\/probe":"([^"]+)"/.exec(request.body ?? '') ?? [];
  const policy = name && request.path.includes('dryRun') && policyInForce(server, name);
  if (!policy) return undefined;
  const [first] = (policy.spec as unknown as { validations: { message: string }[] }).validations;
  return {
    code: 422,
    body: JSON.stringify({ kind: 'Status', code: 422, message: `denied request: ${first?.message}` }),
  };
}

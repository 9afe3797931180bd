import { createHash } from 'node:crypto';
import type { JsonObject, KubeObject } from '../src/api/object.ts';

export interface Tenant {
  readonly namespace: string;
  readonly team: string;
}

/** Gives the floor its object, and an operator its template. With `changed`, one value differs. */
export type Manifest = (tenant: Tenant, changed?: boolean) => KubeObject;

const RBAC = 'rbac.authorization.k8s.io';
const BUNDLE_BYTES = 900_000;

type Body = (tenant: Tenant, changed: boolean) => JsonObject;

function manifest(apiVersion: string, kind: string, name: string, body: Body): Manifest {
  return (tenant, changed = false) => ({
    apiVersion,
    kind,
    metadata: { name, namespace: tenant.namespace },
    ...body(tenant, changed),
  });
}

export const policy = (index: number): Manifest =>
  manifest('networking.k8s.io/v1', 'NetworkPolicy', `allow-${index}`, ({ team }, changed) => {
    const ports = [{ protocol: 'TCP', port: (changed ? 9000 : 8000) + index }];
    const ingress = [{ from: [{ namespaceSelector: { matchLabels: { team } } }], ports }];
    return { spec: { podSelector: {}, policyTypes: ['Ingress'], ingress } };
  });

export const settings = (index: number): Manifest =>
  manifest('v1', 'ConfigMap', `settings-${index}`, ({ namespace, team }, changed) => ({
    data: { namespace, team: changed ? `new-${team}` : team },
  }));

export const account = (name: string): Manifest =>
  manifest('v1', 'ServiceAccount', name, (_, changed) => ({ automountServiceAccountToken: changed }));

export const secret = manifest('v1', 'Secret', 'registry', (_, changed) => ({
  type: 'Opaque',
  data: { token: btoa((changed ? 'y' : 'x').repeat(192)) },
}));

export const role = manifest(`${RBAC}/v1`, 'Role', 'reader', (_, changed) => {
  const resources = ['pods', changed ? 'endpoints' : 'services', 'configmaps'];
  return { rules: [{ apiGroups: [''], resources, verbs: ['get', 'list', 'watch'] }] };
});

export const binding = manifest(`${RBAC}/v1`, 'RoleBinding', 'team-view', ({ team }, changed) => ({
  roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'view' },
  subjects: [{ apiGroup: RBAC, kind: 'Group', name: changed ? `new-${team}` : team }],
}));

export const quota = manifest('v1', 'ResourceQuota', 'compute', (_, changed) => ({
  spec: { hard: { 'requests.cpu': changed ? '6' : '4', 'requests.memory': '8Gi', 'limits.memory': '16Gi' } },
}));

export const limits = manifest('v1', 'LimitRange', 'defaults', (_, changed) => {
  const defaultRequest = { cpu: changed ? '200m' : '100m' };
  return { spec: { limits: [{ type: 'Container', default: { memory: '512Mi' }, defaultRequest }] } };
});

export const deployment = manifest('apps/v1', 'Deployment', 'gateway', ({ team }, changed) => {
  const labels = (): JsonObject => ({ app: 'gateway' });
  const image = `example.com/gateway:${changed ? 2 : 1}`;
  const containers = [{ name: 'gateway', image, env: [{ name: 'TEAM', value: team }] }];
  const template = { metadata: { labels: labels() }, spec: { containers } };
  return { spec: { replicas: 1, selector: { matchLabels: labels() }, template } };
});

const bundles = new Map<boolean, string>();

/** Lines of Base64, as in a file of certificates. */
function bundleText(changed: boolean): string {
  const hash = createHash('shake256', { outputLength: BUNDLE_BYTES }).update(String(changed));
  return hash.digest('base64').replace(/.{64}/g, '$&\n').slice(0, BUNDLE_BYTES);
}

export const bundle = manifest('v1', 'ConfigMap', 'ca-bundle', (_, changed) => {
  const text = bundles.get(changed) ?? bundleText(changed);
  bundles.set(changed, text);
  return { data: { 'ca.crt': text } };
});

export const BUNDLE_TEMPLATE = `apiVersion: v1
kind: ConfigMap
metadata:
  name: ca-bundle
  namespace: {{ .Name }}
data: {{ toJson (lookup "v1" "ConfigMap" "default" "ca-bundle").data }}
`;

/** Each team has one namespace, so the object stays small however many namespaces the template reads. */
export const teamIndex = manifest('v1', 'ConfigMap', 'team-namespaces', ({ namespace }) => ({
  data: { [namespace]: 'member' },
}));

export const TEAM_INDEX_TEMPLATE = `apiVersion: v1
kind: ConfigMap
metadata:
  name: team-namespaces
  namespace: {{ .Name }}
data:
{{- range (lookup "v1" "Namespace" "" "").items }}
{{- if eq .metadata.labels.team $.Labels.team }}
  {{ .metadata.name }}: member
{{- end }}
{{- end }}
`;

/** A patch that labels the tenant's Namespace. */
export function labelled(key: string): Manifest {
  return ({ namespace, team }) => ({
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: namespace, labels: { [key]: team } },
  });
}

export const LOOKUP_TEMPLATE = `apiVersion: v1
kind: ConfigMap
metadata:
  name: settings-0
  namespace: {{ .Name }}
data:
  limited: "{{ len (lookup "v1" "LimitRange" .Name "limits") }}"
`;

import type { KubeObject } from '../src/api/object.ts';
import type { Manifest, Tenant } from './objects.ts';
import * as objects from './objects.ts';

export interface Workload {
  readonly namespaces: number;
  readonly configs: readonly (readonly Manifest[])[];
  readonly unrelatedSecrets?: number;
  /** The sources are not the Namespaces, but one of the Secrets in each. */
  readonly selectsSecrets?: boolean;
  /** The templates have the mode Patch. */
  readonly patches?: boolean;
  /** The configs make a Namespace for each source, which is then offboarded. */
  readonly offboards?: boolean;
  /** In place of the usual rollout. */
  readonly load?: 'lookups' | 'many-configs' | 'patch-traffic' | 'protection' | 'gate' | 'waves';
  /** The configs' `spec.rollout`. */
  readonly rollout?: object;
  /** For a template with a lookup, which cannot be derived from its object. */
  readonly template?: string;
  /** The object that the template copies. A change is made to it, and not to the config. */
  readonly original?: (changed: boolean) => KubeObject;
  /** The kind whose templates have the mode Exact. */
  readonly exactKind?: string;
  /** Added to each of the subject's requests. */
  readonly delayMs?: number;
}

export const SELECTED_LABEL = 'bench';
/** Ends the name of the Namespace that a config makes for a source. */
export const HOME_SUFFIX = '-home';

const { account, binding, bundle, deployment, labelled, limits, policy, quota, role, secret, settings } = objects;

const COMMON = [policy(0), policy(1), settings(0), account('release'), role, binding];
const A = { namespaces: 700, configs: [[...COMMON, secret, quota, limits, deployment]] };
const B = { namespaces: 180, configs: Array.from({ length: 60 }, (_, index) => [policy(index)]) };
const C = { namespaces: 10_000, configs: [[...COMMON, settings(1), settings(2), settings(3), account('ci')]] };
const D = {
  namespaces: 300,
  configs: [[bundle]],
  template: objects.BUNDLE_TEMPLATE,
  original: (changed: boolean): KubeObject => bundle({ namespace: 'default', team: '' }, changed),
};
const E = { namespaces: 3_000, configs: [[objects.teamIndex]], template: objects.TEAM_INDEX_TEMPLATE };

const home: Manifest = (tenant) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: tenant.namespace } });
const TEAM = [home, binding, quota, limits].map(
  (manifest): Manifest =>
    (tenant) =>
      manifest({ ...tenant, namespace: tenant.namespace + HOME_SUFFIX }),
);

const patchedBy = (count: number): Workload => ({
  namespaces: 20,
  configs: Array.from({ length: count }, (_, index) => [labelled(`label-${index}`)]),
  patches: true,
  load: 'patch-traffic',
});

const WORKLOADS = {
  A,
  B,
  C,
  D,
  E,
  F: { ...A, exactKind: 'ConfigMap' },
  'A-delayed': { ...A, delayMs: 20 },
  'A-churn': A,
  'A-protected': { ...A, load: 'protection' },
  'C-gated': { ...C, configs: [[policy(0), quota]], load: 'gate' },
  'C-at-once': { ...C, load: 'waves' },
  'C-in-waves': {
    ...C,
    load: 'waves',
    rollout: {
      waves: [
        { name: 'canary', maxSources: '5%' },
        { name: 'early', maxSources: '30%' },
      ],
    },
  },
  teams: { namespaces: 1_000, configs: [TEAM], offboards: true },
  'B-one-config': { ...B, configs: [[policy(0)]] },
  'C-hundredth': { ...C, namespaces: C.namespaces / 100 },
  'C-lookups': { ...C, configs: [[settings(0)]], template: objects.LOOKUP_TEMPLATE, load: 'lookups' },
  'many-configs': {
    namespaces: 1,
    configs: Array.from({ length: 1000 }, (_, index) => [settings(index)]),
    load: 'many-configs',
  },
  'patched-by-3': patchedBy(3),
  'patched-by-30': patchedBy(30),
  'C-patched': { ...C, configs: [[labelled('cost-center')], [labelled('owner')]], patches: true },
  'D-tenth': { ...D, namespaces: D.namespaces / 10 },
  'E-tenth': { ...E, namespaces: E.namespaces / 10 },
  'secret-alone': { ...A, configs: [[secret]] },
  'secret-crowded': { ...A, configs: [[secret]], unrelatedSecrets: 50_000 },
  'secret-sources': { ...C, configs: [[settings(0)]], unrelatedSecrets: 50_000, selectsSecrets: true },
} satisfies Record<string, Workload>;

export type WorkloadName = keyof typeof WORKLOADS;

export function workloadOf(name: WorkloadName, scale: number): Workload {
  const workload: Workload = WORKLOADS[name];
  const { namespaces, unrelatedSecrets = 0 } = workload;
  return {
    ...workload,
    namespaces: Math.ceil(namespaces * scale),
    unrelatedSecrets: Math.ceil(unrelatedSecrets * scale),
  };
}

export function objectCount({ namespaces, configs }: Workload): number {
  return namespaces * configs.flat().length;
}

export function tenantOf(index: number, prefix = 'tenant'): Tenant {
  return { namespace: `${prefix}-${String(index).padStart(5, '0')}`, team: `team-${index}` };
}

export function namespaceOf({ namespace, team }: Tenant): KubeObject {
  return {
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: namespace, labels: { [SELECTED_LABEL]: 'yes', team } },
  };
}

/** The first in each namespace has that namespace's labels. */
export function seededSecret(index: number, namespaces: number): KubeObject {
  const tenant = tenantOf(index % namespaces);
  const labels = index < namespaces ? namespaceOf(tenant).metadata.labels : undefined;
  const metadata = { name: `unrelated-${index}`, namespace: tenant.namespace, labels };
  return { apiVersion: 'v1', kind: 'Secret', metadata, stringData: { value: 'x'.repeat(1024) } };
}

export function configName(index: number): string {
  return `baseline-${String(index).padStart(2, '0')}`;
}

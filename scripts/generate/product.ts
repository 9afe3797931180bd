import manifest from '../../package.json' with { type: 'json' };

export const { name: NAME, version: VERSION, description: DESCRIPTION } = manifest;

/** Upstream's usual namespace. The two then share a Lease, so they never run at once. */
export const NAMESPACE = 'namespace-configuration-operator';

export const LABELS = { 'app.kubernetes.io/name': NAME };

export const KEYWORDS = ['namespace', 'multi-tenancy', 'onboarding', 'rbac', 'quota'];

export const MIN_KUBERNETES = '1.30.0';

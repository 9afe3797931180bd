import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseManifests } from '../../support/manifests.ts';
import { repoPath } from '../../support/repo.ts';
import { toolPath } from '../../support/tools.ts';

const helm = await toolPath('helm');
const kubectl = await toolPath('kubectl');

function render(tool: string, args: string[], input?: string) {
  const objects = parseManifests(execFileSync(tool, args, { cwd: repoPath(), input, stdio: 'pipe' }).toString());
  return Object.fromEntries(objects.map((object) => [object.kind, object]));
}

const chart = (values: object) =>
  render(
    helm,
    ['template', 'config/helm', '-n', 'namespace-configuration-operator', '-f', '-'],
    JSON.stringify(values),
  );

test('with default values and monitoring on, gives what kustomize gives', () => {
  const { Namespace, CustomResourceDefinition, ...kustomized } = {
    ...render(kubectl, ['kustomize', 'config/default']),
    ...render(kubectl, ['kustomize', 'config/monitoring']),
  };
  const rendered = chart({ serviceMonitor: { enabled: true }, prometheusRule: { enabled: true } });
  expect(Object.keys(rendered).sort()).toEqual(Object.keys(kustomized).sort());
  expect(rendered).toMatchObject(kustomized);
});

test('passes each value to where it belongs', () => {
  const digest = `sha256:${'a'.repeat(64)}`;
  const scheduling = {
    imagePullSecrets: [{ name: 'pull' }],
    priorityClassName: 'high',
    nodeSelector: { infra: 'true' },
    tolerations: [{ operator: 'Exists' }],
    affinity: { podAntiAffinity: {} },
    topologySpreadConstraints: [{ maxSkew: 1 }],
  };
  const { Deployment, ServiceAccount, ClusterRoleBinding, ServiceMonitor } = chart({
    ...scheduling,
    image: { repository: 'example.com/nco', tag: 'ignored', digest, pullPolicy: 'Always' },
    replicaCount: 2,
    resources: { limits: { memory: '1Gi' } },
    logLevel: 'debug',
    watchNamespaces: ['a', 'b'],
    allowSystemNamespaces: true,
    extraArgs: ['--concurrency=8'],
    extraEnv: [{ name: 'SYNC_PERIOD_SECONDS', value: '600' }],
    podLabels: { team: 'platform', 'app.kubernetes.io/name': 'breaks-the-selector' },
    podAnnotations: { note: 'yes' },
    serviceAccount: { name: 'mine', annotations: { role: 'x' } },
    serviceMonitor: { enabled: true, labels: { release: 'prometheus' } },
  });
  const { replicas, selector, template } = Deployment.spec;
  const [container] = template.spec.containers;
  expect(replicas).toBe(2);
  expect(template).toMatchObject({
    metadata: { labels: { ...selector.matchLabels, team: 'platform' }, annotations: { note: 'yes' } },
    spec: { ...scheduling, serviceAccountName: 'mine' },
  });
  expect(container).toMatchObject({
    image: `example.com/nco@${digest}`,
    imagePullPolicy: 'Always',
    resources: { limits: { memory: '1Gi' } },
  });
  expect(container.args.slice(-2)).toEqual(['--zap-log-level=debug', '--concurrency=8']);
  expect(container.env.slice(-3)).toEqual([
    { name: 'WATCH_NAMESPACE', value: 'a,b' },
    { name: 'ALLOW_SYSTEM_NAMESPACES', value: 'true' },
    { name: 'SYNC_PERIOD_SECONDS', value: '600' },
  ]);
  expect(ServiceAccount.metadata).toMatchObject({ name: 'mine', annotations: { role: 'x' } });
  expect(ClusterRoleBinding.subjects).toMatchObject([{ name: 'mine' }]);
  expect(ServiceMonitor.metadata.labels).toMatchObject({ release: 'prometheus' });
});

test('lets the platform Prometheus in as kustomize does', () => {
  const { Role, RoleBinding } = render(kubectl, ['kustomize', 'config/openshift-monitoring']);
  const rendered = chart({ rbac: { create: false }, serviceMonitor: { enabled: true, platformPrometheus: true } });
  expect(RoleBinding.subjects).toMatchObject([{ name: 'prometheus-k8s', namespace: 'openshift-monitoring' }]);
  expect(rendered).toMatchObject({ Role, RoleBinding });
});

test.each([
  [null, []],
  [{ deleteData: true }, ['--delete-data']],
  [{ delaySeconds: 0 }, ['--prune-delay-seconds=0']],
  [
    { delaySeconds: 2_592_000, maxPending: 0, keepOnDelete: true },
    ['--prune-delay-seconds=2592000', '--prune-max-pending=0', '--keep-on-delete'],
  ],
])('turns the prune defaults %j into flags', (prune, flags) => {
  const { args } = chart({ prune }).Deployment.spec.template.spec.containers[0];
  expect(args.slice(args.indexOf('--zap-log-level=info') + 1)).toEqual(flags);
});

test('turns the times of the Lease into flags', () => {
  const leaderElection = { leaseDuration: '137s', renewDeadline: '1m47s', retryPeriod: '26s' };
  expect(chart({ leaderElection }).Deployment.spec.template.spec.containers[0].args.slice(-3)).toEqual([
    '--leader-elect-lease-duration=137s',
    '--leader-elect-renew-deadline=1m47s',
    '--leader-elect-retry-period=26s',
  ]);
  expect(() => chart({ leaderElection: { leaseDuration: 137 } })).toThrow('leaseDuration');
});

test('under a narrow role, still lets the operator keep Secrets in its own namespace', () => {
  const role = JSON.stringify({ rules: [{ apiGroups: [''], resources: ['namespaces'], verbs: ['list'] }] });
  const secrets = { apiGroups: [''], resources: ['secrets'], verbs: ['get', 'list', 'create', 'update', 'delete'] };
  expect(chart({ rbac: { role } }).Role.rules).toContainEqual(secrets);
});

test('can leave the account and its rights to the user', () => {
  const rendered = chart({ rbac: { create: false }, serviceAccount: { create: false } });
  expect(Object.keys(rendered)).toEqual(['Service', 'Deployment']);
});

test.each(['', 'Error: no such file', '{{'])('does not fall back to the wildcard role when rbac.role is %j', (role) => {
  expect(() => chart({ rbac: { role } })).toThrow('rbac.role holds no rules');
});

test.each([
  [{ watchNamespace: 'a' }, 'watchNamespace'],
  [{ watchNamespaces: [''] }, 'watchNamespaces'],
  [{ prune: { delaySeconds: '1h' } }, 'delaySeconds'],
  [{ rbac: { rules: [] } }, 'rules'],
  [{ allowSystemNamespaces: 'false' }, 'allowSystemNamespaces'],
])('refuses %j', (values, named) => {
  expect(() => chart(values)).toThrow(new RegExp(`schema[^]*${named}`));
});

test('ships the dashboard unchanged, with the label that Grafana looks for', () => {
  const { metadata, data } = chart({ grafanaDashboard: { enabled: true } }).ConfigMap;
  expect(metadata.labels.grafana_dashboard).toBe('1');
  expect(Object.values(data)).toEqual([readFileSync(repoPath('config/helm/files/dashboard.json'), 'utf8')]);
});

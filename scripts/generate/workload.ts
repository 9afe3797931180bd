import { BASE_RULES, HOME_RULES } from '../../src/commands/rbac/base-rules.ts';
import { LABELS, NAME, VERSION } from './product.ts';
import type { ChartValues } from './values.ts';

/** A config may render any kind. The base rules stand beside the wildcard so that it can be patched out alone. */
export const RULES = {
  ClusterRole: [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }, ...BASE_RULES],
  Role: HOME_RULES,
};

/** What every route's pod has in common, whatever the chart's values. It names no UID, as OpenShift assigns one. */
export const POD = {
  securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
  container: {
    name: 'operator',
    args: [
      'run',
      '--leader-elect',
      '--leader-election-namespace=$(POD_NAMESPACE)',
      '--metrics-bind-address=:8080',
      '--health-probe-bind-address=:8081',
    ],
    env: [fieldVariable('POD_NAMESPACE', 'metadata.namespace'), fieldVariable('POD_NAME', 'metadata.name')],
    ports: [
      { name: 'metrics', containerPort: 8080 },
      { name: 'probes', containerPort: 8081 },
    ],
    // Slow to restart: a restart in the middle of a large rollout only adds load.
    livenessProbe: { httpGet: { path: '/healthz', port: 'probes' }, timeoutSeconds: 5, failureThreshold: 6 },
    readinessProbe: { httpGet: { path: '/readyz', port: 'probes' }, timeoutSeconds: 5 },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
    terminationMessagePolicy: 'FallbackToLogsOnError',
  },
};

export function fieldVariable(name: string, fieldPath: string): object {
  return { name, valueFrom: { fieldRef: { fieldPath } } };
}

export function imageOf(values: ChartValues): string {
  return `${values.image.repository}:${VERSION}`;
}

export function deploymentSpec(values: ChartValues, moreEnv: object[] = []): object {
  const container = {
    ...POD.container,
    image: imageOf(values),
    imagePullPolicy: values.image.pullPolicy,
    args: [...POD.container.args, `--zap-log-level=${values.logLevel}`],
    env: [...POD.container.env, ...moreEnv],
    resources: values.resources,
  };
  return {
    replicas: values.replicaCount,
    selector: { matchLabels: LABELS },
    template: {
      metadata: { labels: LABELS },
      spec: { serviceAccountName: NAME, securityContext: POD.securityContext, containers: [container] },
    },
  };
}

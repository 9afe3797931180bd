import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { z } from 'zod';

const strings = z.record(z.string(), z.string());
const object = z.looseObject({});
const namespaceName = z.string().regex(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/);
const count = z.int32().min(0);
const duration = z
  .string()
  .regex(/^(\d+(\.\d+)?(ms|s|m|h))+$/)
  .nullish();
const monitoringObject = z.strictObject({ enabled: z.boolean(), labels: strings });

/** Closed, so that Helm refuses a misspelt value. */
export const VALUES_SCHEMA = z.strictObject({
  image: z.strictObject({
    repository: z.string().min(1),
    tag: z.string(),
    digest: z.string().regex(/^(sha256:[0-9a-f]{64})?$/),
    pullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']),
  }),
  imagePullSecrets: z.array(z.strictObject({ name: z.string() })),
  replicaCount: count,
  resources: object.optional(),
  logLevel: z.enum(['debug', 'info', 'error']),
  watchNamespaces: z.array(namespaceName),
  allowSystemNamespaces: z.boolean(),
  // Optional, as "helm upgrade --reuse-values" brings no value that the release before lacked.
  prune: z
    .strictObject({
      delaySeconds: count.nullish(),
      maxPending: count.nullish(),
      keepOnDelete: z.boolean().optional(),
      deleteData: z.boolean().optional(),
    })
    .optional(),
  leaderElection: z
    .strictObject({ leaseDuration: duration, renewDeadline: duration, retryPeriod: duration })
    .optional(),
  rbac: z.strictObject({ create: z.boolean(), role: z.string().nullish() }),
  serviceAccount: z.strictObject({ create: z.boolean(), name: z.string().min(1), annotations: strings }),
  serviceMonitor: monitoringObject.extend({ platformPrometheus: z.boolean().optional() }),
  prometheusRule: monitoringObject,
  grafanaDashboard: monitoringObject.optional(),
  extraArgs: z.array(z.string()),
  extraEnv: z.array(z.looseObject({ name: z.string() })),
  podAnnotations: strings,
  podLabels: strings,
  priorityClassName: z.string(),
  nodeSelector: strings,
  tolerations: z.array(object),
  affinity: object,
  topologySpreadConstraints: z.array(object),
  // A parent chart passes these two to its dependencies.
  global: object.optional(),
  enabled: z.boolean().optional(),
});

export type ChartValues = z.infer<typeof VALUES_SCHEMA>;

export function readChartValues(): ChartValues {
  return VALUES_SCHEMA.parse(parse(readFileSync('config/helm/values.yaml', 'utf8')));
}

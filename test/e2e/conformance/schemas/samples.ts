import { manifest } from '../../../support/manifests.ts';

/** Numbers from 0 to 1 that a seed repeats. */
export function randomOf(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

const pick = (random, items) => items[Math.floor(random() * items.length)];
const FORMATS = { byte: 'aGk=', 'date-time': '2024-01-02T03:04:05.000000Z' };

/** A value that fits an OpenAPI schema. It reads the server's own documents, not the shapes under test. */
export function generate(schema, schemas, random, depth = 0) {
  const inner = (part) => generate(part, schemas, random, depth + 1);
  const ref = (schema.allOf?.[0] ?? schema).$ref?.split('/').at(-1);
  if (ref?.endsWith('.Quantity')) return pick(random, [2, 0.5, '500m', '4Gi', '1e3', ' 1 ', '+.5']);
  if (ref) return generate(schemas[ref], schemas, random, depth);
  if (schema.format === 'int-or-string' || schema['x-kubernetes-int-or-string']) return pick(random, [80, 'http']);
  if (schema.enum) return pick(random, schema.enum);
  if (schema.type === 'array') return [inner(schema.items)];
  if (schema.type === 'string') return FORMATS[schema.format] ?? 'text';
  if (schema.type !== 'object') return { integer: 1, number: 1.5, boolean: true }[schema.type] ?? {};
  if (schema.additionalProperties) return { key: inner(schema.additionalProperties) };
  const isWanted = (name) => schema.required?.includes(name) || name === 'spec' || random() < 2 / (depth + 3);
  const fields = Object.entries(schema.properties ?? {}).filter(([name]) => name !== 'metadata' && isWanted(name));
  return Object.fromEntries(fields.map(([name, field]) => [name, inner(field)]));
}

const WRONG = [7, 1.5, true, 'text', 'aGk', '3', '1 Gi', '', [], ['text'], [{}], {}, { other: 'text' }];

/** A copy with one key misspelt, or one value replaced. What names the object stays. */
export function mutate(object, random) {
  const copy = structuredClone(object);
  const places = [];
  const visit = (parent, keys = Object.keys(parent)) => {
    for (const key of keys) {
      places.push([parent, key]);
      if (typeof parent[key] === 'object') visit(parent[key]);
    }
  };
  visit(
    copy,
    Object.keys(copy).filter((key) => !['apiVersion', 'kind', 'metadata'].includes(key)),
  );
  if (places.length === 0) return { ...copy, other: 'text' };
  const [parent, key] = pick(random, places);
  if (Array.isArray(parent) || random() < 0.7) parent[key] = pick(random, WRONG);
  else {
    parent[`${key}x`] = parent[key];
    delete parent[key];
  }
  return copy;
}

const text = { type: 'string' };
const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const closed = (properties) => ({ type: 'object', properties });

/** Has each form that a CRD's schema can take. */
export const WIDGET_SCHEMA = closed({
  spec: closed({
    size: { type: 'string', enum: ['small', 'large'] },
    count: { type: 'integer' },
    ratio: { type: 'number' },
    on: { type: 'boolean' },
    port: { 'x-kubernetes-int-or-string': true },
    blob: { type: 'string', format: 'byte' },
    parts: { type: 'array', items: closed({ name: text }) },
    tags: { type: 'object', additionalProperties: text },
    free: open,
    anything: { 'x-kubernetes-preserve-unknown-fields': true },
    mixed: { ...open, properties: { name: text, inner: closed({ name: text }) } },
    bare: { type: 'object' },
  }),
});

const pod = { containers: [{ name: 'web', image: 'web:1' }] };
const selector = { matchLabels: { app: 'web' } };
const workload = { selector, template: { metadata: { labels: { app: 'web' } }, spec: pod } };
const job = { template: { spec: { ...pod, restartPolicy: 'Never' } } };
const storage = { accessModes: ['ReadWriteOnce'] };
const target = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
const inSpace = (apiVersion, kind, fields) => manifest(apiVersion, kind, 'space/valid', fields);

/** Objects that the server accepts, of each kind whose names are checked and of some whose names are free. */
export const VALID = [
  manifest('v1', 'Namespace', 'valid'),
  inSpace('v1', 'ConfigMap', { data: { a: 'b' }, binaryData: { c: 'aGk=' } }),
  inSpace('v1', 'Secret', { data: { a: 'aGk=' } }),
  inSpace('v1', 'ServiceAccount'),
  inSpace('v1', 'Endpoints'),
  inSpace('v1', 'Pod', { spec: pod }),
  inSpace('v1', 'Service', { spec: { type: 'ClusterIP', ports: [{ port: 80, protocol: 'TCP', targetPort: 'http' }] } }),
  inSpace('v1', 'ResourceQuota', { spec: { hard: { cpu: '2' }, scopes: ['NotTerminating'] } }),
  inSpace('v1', 'LimitRange', { spec: { limits: [{ type: 'Container', default: { memory: '1Gi' } }] } }),
  inSpace('v1', 'PersistentVolumeClaim', { spec: { ...storage, resources: { requests: { storage: '1Gi' } } } }),
  manifest('v1', 'PersistentVolume', 'valid', {
    spec: { ...storage, capacity: { storage: '1Gi' }, hostPath: { path: '/data' } },
  }),
  ...['Deployment', 'DaemonSet', 'ReplicaSet', 'StatefulSet'].map((kind) =>
    inSpace('apps/v1', kind, { spec: workload }),
  ),
  inSpace('batch/v1', 'Job', { spec: job }),
  inSpace('batch/v1', 'CronJob', { spec: { schedule: '@daily', jobTemplate: { spec: job } } }),
  inSpace('autoscaling/v2', 'HorizontalPodAutoscaler', { spec: { maxReplicas: 2, scaleTargetRef: target } }),
  inSpace('networking.k8s.io/v1', 'NetworkPolicy', { spec: { podSelector: {}, policyTypes: ['Ingress'] } }),
  inSpace('networking.k8s.io/v1', 'Ingress', { spec: { rules: [{ host: 'example.com' }] } }),
  inSpace('policy/v1', 'PodDisruptionBudget', { spec: { selector, minAvailable: '50%' } }),
  inSpace('rbac.authorization.k8s.io/v1', 'Role', {
    rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }],
  }),
  manifest('scheduling.k8s.io/v1', 'PriorityClass', 'valid', { value: 1 }),
  manifest('storage.k8s.io/v1', 'StorageClass', 'valid', { provisioner: 'example.com/disk' }),
  inSpace('example.com/v1', 'Widget', { spec: { size: 'small' } }),
];

import {
  groupKind,
  isObject,
  type Json,
  type JsonObject,
  type KubeObject,
  own,
  put,
  sameJson,
} from '../../api/object.ts';
import { RBAC_GROUP } from '../../api/stored-type.ts';
import { isRespelling } from '../../enforce/compare/respelling.ts';

// What the API server makes of an object, as far as that can be told without asking it. Each function changes its argument.

const DEFAULTERS: Readonly<Record<string, (object: KubeObject) => void>> = {
  Namespace: ({ metadata }) => {
    metadata.labels = { ...metadata.labels, 'kubernetes.io/metadata.name': metadata.name };
  },
  Secret: (secret) => {
    secret.type ??= 'Opaque';
  },
  LimitRange: ({ spec }) => mapsAt(spec, 'limits').forEach(defaultLimits),
  'NetworkPolicy.networking.k8s.io': ({ spec }) => isObject(spec) && defaultPolicy(spec),
  [`RoleBinding.${RBAC_GROUP}`]: defaultBinding,
  [`ClusterRoleBinding.${RBAC_GROUP}`]: defaultBinding,
};

/** Those of workloads, Services and claims, by the field's name. They are recognised, and never added. */
const USUAL_DEFAULTS: JsonObject = {
  creationTimestamp: null,
  defaultMode: 420,
  dnsPolicy: 'ClusterFirst',
  internalTrafficPolicy: 'Cluster',
  ipFamilyPolicy: 'SingleStack',
  progressDeadlineSeconds: 600,
  protocol: 'TCP',
  replicas: 1,
  resources: {},
  restartPolicy: 'Always',
  revisionHistoryLimit: 10,
  schedulerName: 'default-scheduler',
  securityContext: {},
  sessionAffinity: 'None',
  strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: '25%', maxUnavailable: '25%' } },
  terminationGracePeriodSeconds: 30,
  terminationMessagePath: '/dev/termination-log',
  terminationMessagePolicy: 'File',
  type: 'ClusterIP',
  volumeMode: 'Filesystem',
};

/** An image with a tag other than `latest`, or with a digest alone. */
const IS_PINNED = /^[^@]*:(?!latest(@|$))[^/:@]+(@|$)|^([^@]*\/)?[^/:@]+@/;

const QUANTITY_MAPS = /^(hard|limits|requests|capacity|default|defaultRequest|max|min|maxLimitRequestRatio)$/;

/** `crd` is the kind's, if it has one. */
export function addDefaults(object: KubeObject, crd: KubeObject | undefined): void {
  const version = mapsAt(crd?.spec, 'versions').find(({ name }) => object.apiVersion.endsWith(`/${name}`));
  if (isObject(version?.schema)) addSchemaDefaults(object, version.schema.openAPIV3Schema);
  else own(DEFAULTERS, groupKind(object))?.(object);
}

function addSchemaDefaults(value: Json | undefined, schema: Json | undefined): void {
  if (!isObject(schema)) return;
  if (Array.isArray(value)) for (const item of value) addSchemaDefaults(item, schema.items);
  if (!isObject(value)) return;
  const properties = isObject(schema.properties) ? schema.properties : {};
  for (const [key, field] of Object.entries(properties))
    if (isObject(field) && field.default !== undefined && (own(value, key) ?? null) === null)
      put(value, key, structuredClone(field.default));
  for (const [key, item] of Object.entries(value))
    addSchemaDefaults(item, own(properties, key) ?? schema.additionalProperties);
}

/** For a built-in kind: takes over from the stored object its usual defaults, and its spelling of equal quantities. */
export function keepStored(value: Json | undefined, stored: Json | undefined, field = ''): void {
  if (Array.isArray(value) && Array.isArray(stored))
    for (const [i, item] of value.entries()) keepStored(item, stored[i]);
  if (!isObject(value) || !isObject(stored)) return;
  for (const [key, theirs] of Object.entries(stored)) {
    const ours = own(value, key);
    if (typeof ours === 'object') keepStored(ours, theirs, key);
    else if (ours === undefined ? isUsualDefault(key, stored) : QUANTITY_MAPS.test(field) && isRespelling(ours, theirs))
      put(value, key, theirs);
  }
  // The server leaves out an empty list.
  for (const [key, ours] of Object.entries(value)) if (sameJson(ours, []) && !own(stored, key)) delete value[key];
}

function isUsualDefault(key: string, parent: JsonObject): boolean {
  const value = own(parent, key);
  if (key === 'imagePullPolicy') return value === (IS_PINNED.test(String(parent.image)) ? 'IfNotPresent' : 'Always');
  return Object.hasOwn(USUAL_DEFAULTS, key) && sameJson(USUAL_DEFAULTS[key], value);
}

function defaultBinding(binding: KubeObject): void {
  if (isObject(binding.roleRef)) binding.roleRef.apiGroup ||= RBAC_GROUP;
  for (const subject of mapsAt(binding, 'subjects')) {
    if (subject.kind !== 'ServiceAccount') subject.apiGroup ||= RBAC_GROUP;
    else if (subject.apiGroup === '') delete subject.apiGroup;
  }
}

function defaultPolicy(spec: JsonObject): void {
  const egress = mapsAt(spec, 'egress');
  spec.podSelector ??= {};
  spec.policyTypes ??= egress.length > 0 ? ['Ingress', 'Egress'] : ['Ingress'];
  for (const rule of [...mapsAt(spec, 'ingress'), ...egress])
    for (const port of mapsAt(rule, 'ports')) port.protocol ??= 'TCP';
}

function defaultLimits(limit: JsonObject): void {
  if (limit.type !== 'Container') return;
  const fill = (field: string, from: string): void => {
    if (isObject(limit[from])) limit[field] = { ...limit[from], ...(limit[field] as JsonObject | undefined) };
  };
  fill('default', 'max');
  fill('defaultRequest', 'default');
  fill('defaultRequest', 'min');
}

function mapsAt(parent: Json | undefined, key: string): JsonObject[] {
  const list = isObject(parent) ? parent[key] : undefined;
  return Array.isArray(list) ? list.filter(isObject) : [];
}

import { MARKER_PREFIX } from '../../api/markers.ts';
import {
  groupKind,
  isObject,
  type Json,
  type JsonObject,
  type KubeObject,
  own,
  type StringMap,
} from '../../api/object.ts';

/** Labels and annotations by which the cluster or a tool keeps track of one object. A copy must not carry them. */
const TRACKING = new RegExp(
  [
    /^app\.kubernetes\.io\/(managed-by|instance)$/,
    /^(kubectl|deployment|pv|volume|volume\.beta|batch)\.kubernetes\.io\//,
    /^(meta\.)?helm\.sh\/|(argoproj|fluxcd|k14s)\.io\//,
    /^openshift\.io\/internal-registry-|^(controller-uid|job-name)$/,
  ]
    .map(({ source }) => source)
    .join('|'),
);

/** For each kind, takes out what the cluster has given to this one object. */
const WITHOUT_ASSIGNED: Readonly<Record<string, (object: KubeObject) => JsonObject>> = {
  ServiceAccount: ({ secrets, imagePullSecrets, ...account }) => {
    const { name } = account.metadata;
    const chosen = (references: Json | undefined): Json[] | undefined => {
      const kept = listOf(references).filter((each) => !isGeneratedFor(name, String(each.name)));
      return kept.length > 0 ? kept : undefined;
    };
    return { ...account, secrets: chosen(secrets), imagePullSecrets: chosen(imagePullSecrets) };
  },
  Service: withSpec(({ clusterIP, clusterIPs: _, healthCheckNodePort: __, ports, ...spec }) => ({
    ...spec,
    clusterIP: clusterIP === 'None' ? clusterIP : undefined,
    ports: ports && listOf(ports).map(({ nodePort: _, ...port }) => port),
  })),
  PersistentVolumeClaim: withSpec(({ volumeName: _, ...spec }) => spec),
  'Job.batch': withSpec((spec) => {
    if (spec.manualSelector || !isObject(spec.template) || !isObject(spec.template.metadata)) return spec;
    const metadata = { ...spec.template.metadata, labels: untracked(spec.template.metadata.labels as StringMap) };
    return { ...spec, selector: undefined, template: { ...spec.template, metadata } };
  }),
  'Route.route.openshift.io': (route) => {
    const isGenerated = route.metadata.annotations?.['openshift.io/host.generated'] === 'true';
    return isGenerated ? withSpec(({ host: _, ...spec }) => spec)(route) : route;
  },
};

/** The object as someone would have declared it. */
export function asDeclared(object: KubeObject): KubeObject {
  const { status: _, ...body } = own(WITHOUT_ASSIGNED, groupKind(object))?.(object) ?? object;
  const { name, namespace, labels, annotations } = object.metadata;
  const metadata = {
    ...{ name, namespace, labels: untracked(labels) },
    // A Secret's annotations can hold credentials too.
    annotations: groupKind(object) === 'Secret' ? undefined : untracked(annotations),
  };
  return JSON.parse(JSON.stringify({ ...body, metadata }, (_key, value) => value ?? undefined));
}

function untracked(map: StringMap = {}): StringMap | undefined {
  const kept = Object.entries(map).filter(([key]) => !key.startsWith(MARKER_PREFIX) && !TRACKING.test(key));
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

function withSpec(change: (spec: JsonObject) => JsonObject): (object: KubeObject) => JsonObject {
  return (object) => (isObject(object.spec) ? { ...object, spec: change(object.spec) } : object);
}

function listOf(value: Json | undefined): JsonObject[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

function isGeneratedFor(account: string, secret: string): boolean {
  return secret.startsWith(account) && /^-(token|dockercfg)-\w{5}$/.test(secret.slice(account.length));
}

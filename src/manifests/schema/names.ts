import { groupKind, isObject, type Json, type KubeObject } from '../../api/object.ts';
import { LABEL_KEY, LABEL_VALUE } from '../../select/selector.ts';
import { describePath, type ManifestPath } from '../../template/output/manifest-error.ts';
import type { Finding } from './finding.ts';

interface Rule {
  readonly pattern: RegExp;
  readonly maxLength: number;
  readonly wording: string;
}

const PART = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const AT_THE_ENDS = 'with a letter or digit at each end';

export const DNS_LABEL: Rule = {
  pattern: new RegExp(`^${PART}$`),
  maxLength: 63,
  wording: `lower-case letters, digits and "-", ${AT_THE_ENDS}`,
};
const DNS_SUBDOMAIN: Rule = {
  pattern: new RegExp(`^${PART}(\\.${PART})*$`),
  maxLength: 253,
  wording: `lower-case letters, digits, "-" and ".", ${AT_THE_ENDS}`,
};
const PATH_SEGMENT: Rule = { pattern: /^[^%/]+$/, maxLength: Number.POSITIVE_INFINITY, wording: 'free of "%" and "/"' };
const LABEL_TEXT = `letters, digits, "-", "_" and ".", ${AT_THE_ENDS}`;
const KEY: Rule = {
  pattern: LABEL_KEY,
  maxLength: Number.POSITIVE_INFINITY,
  wording: `up to 63 ${LABEL_TEXT}, after an optional prefix such as example.com/`,
};
const ANNOTATION_KEY: Rule = { ...KEY, pattern: new RegExp(LABEL_KEY, 'iu') };
const VALUE: Rule = { pattern: LABEL_VALUE, maxLength: 63, wording: LABEL_TEXT };
const DATA_KEY: Rule = {
  pattern: /^(?!\.$|\.\.)[-\w.]+$/,
  maxLength: 253,
  wording: 'letters, digits, "-", "_" and ".", and not start with ".."',
};

const KINDS_BY_RULE: readonly (readonly [Rule, string])[] = [
  [DNS_LABEL, 'Namespace Service StatefulSet.apps'],
  [{ ...DNS_SUBDOMAIN, maxLength: 52 }, 'CronJob.batch'],
  [
    DNS_SUBDOMAIN,
    'ConfigMap Endpoints LimitRange PersistentVolume PersistentVolumeClaim Pod ResourceQuota Secret ServiceAccount ' +
      'DaemonSet.apps Deployment.apps ReplicaSet.apps Job.batch HorizontalPodAutoscaler.autoscaling ' +
      'Ingress.networking.k8s.io NetworkPolicy.networking.k8s.io PriorityClass.scheduling.k8s.io ' +
      'StorageClass.storage.k8s.io',
  ],
];

const NAME_RULES: ReadonlyMap<string, Rule> = new Map(
  KINDS_BY_RULE.flatMap(([rule, kinds]) => kinds.split(' ').map((kind) => [kind, rule] as const)),
);

export interface KindTraits {
  readonly namespaced: boolean;
  /** A CRD serves it. */
  readonly custom: boolean;
}

/** The names and keys that every API server refuses. */
export function illegalNames(object: KubeObject, { namespaced, custom }: KindTraits): Finding[] {
  const { name, namespace, labels = {}, annotations } = object.metadata;
  const type = groupKind(object);
  const dataFields = type === 'ConfigMap' || type === 'Secret' ? ['data', 'binaryData', 'stringData'] : [];
  return [
    ...breach(name, NAME_RULES.get(type) ?? (custom ? DNS_SUBDOMAIN : PATH_SEGMENT), ['metadata', 'name']),
    ...(namespaced && namespace ? breach(namespace, DNS_LABEL, ['metadata', 'namespace']) : []),
    ...illegalKeys(labels, KEY, ['metadata', 'labels']),
    ...Object.entries(labels).flatMap(([key, value]) => breach(value, VALUE, ['metadata', 'labels', key])),
    ...illegalKeys(annotations, ANNOTATION_KEY, ['metadata', 'annotations']),
    ...dataFields.flatMap((field) => illegalKeys(object[field], DATA_KEY, [field])),
  ];
}

function illegalKeys(map: Json | undefined, rule: Rule, path: ManifestPath): Finding[] {
  return Object.keys(isObject(map) ? map : {}).flatMap((key) => breach(key, rule, [...path, key], 'the key of '));
}

function breach(text: string, { pattern, maxLength, wording }: Rule, path: ManifestPath, part = ''): Finding[] {
  if (text.length <= maxLength && pattern.test(text)) return [];
  const problem =
    text.length > maxLength ? `has ${text.length} characters, and may have ${maxLength}` : `must be ${wording}`;
  return [{ path, message: `${part}${describePath(path)} ${problem}` }];
}

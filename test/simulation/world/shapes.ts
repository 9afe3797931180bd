import { LRUCache } from 'lru-cache';
import { stringify } from 'yaml';
import { EPOCH } from '../runtime/scheduler.ts';
import { apiVersionOf } from './installation.ts';
import { type Stored, sourceKeyOf } from './objects.ts';
import { GUESTS, type Slot } from './patches.ts';

// A shape describes a template. Its text, for the operator, and its objects, for the oracle, both follow from it.

export type ManagedKind =
  'Namespace' | 'Group' | 'ConfigMap' | 'Secret' | 'ServiceAccount' | 'RoleBinding' | 'PersistentVolumeClaim';

export interface Shape {
  readonly kind: ManagedKind;
  /** Here and in the namespace, `*` stands for the source's name, and `@` for its namespace. */
  readonly name: string;
  readonly namespace?: string;
  /** The enforced content: a data key, a binding's role, a claim's storage class or a Group's member. */
  readonly value?: string;
  /** A label by which other configs can select the object. */
  readonly label?: string;
  /** Has the data key `seed`, which is excluded. */
  readonly seeded?: boolean;
  /** That key's value is random. */
  readonly generated?: boolean;
  /** Has the data key `copy`, which it takes from a Secret that is always there. */
  readonly copied?: boolean;
  readonly immutable?: boolean;
  /** It is a patch, which declares nothing but this. */
  readonly slot?: Exclude<Slot, 'value'>;
  /** Renders only until this second of the run. */
  readonly expires?: (typeof EXPIRIES)[number];
  /** Copies the looked-up ConfigMap's data; or renders if it exists, unless it does, or if it is offered; or needs it. */
  readonly lookup?: 'copy' | 'if' | 'unless' | 'if offered' | 'must';
  /** Renders only for a source with the label `extra`. */
  readonly optional?: boolean;
  /** Is written as JSON, from which the operator cannot tell what it might render. */
  readonly json?: boolean;
  /** Fails for a source with the label `broken`, or does not parse at all. */
  readonly fails?: 'when broken' | 'always';
  /** It fails for a broken source by calling `reject`. */
  readonly rejects?: boolean;
}

export interface Rendering {
  readonly kind: ManagedKind;
  readonly namespace: string;
  readonly name: string;
  readonly value: string | undefined;
}

/** Each is also valid base64, so that it can go in a Secret. */
export const VALUES = ['blue', 'pink', 'gray'];
export const ORIGINAL = 'ConfigMap/platform/original';
export const EXPIRIES = [12, 20, 40] as const;

const LOOKUP = '(lookup "v1" "ConfigMap" "platform" "original")';
const YAML_STYLE = { defaultStringType: 'QUOTE_DOUBLE', defaultKeyType: 'PLAIN' } as const;
const shapesByText = new Map<string, Shape>();
const texts = new LRUCache<string, string>({ max: 5000 });

export function shapeOf(text: string): Shape {
  const shape = shapesByText.get(text);
  if (!shape) throw new Error(`no shape has the text ${text}`);
  return shape;
}

export function textOf(shape: Shape): string {
  const key = JSON.stringify(shape);
  const text = texts.get(key) ?? spell(shape);
  texts.set(key, text);
  shapesByText.set(text, shape);
  return text;
}

function spell(shape: Shape): string {
  const conditions = [
    shape.optional && 'index .Labels "extra"',
    shape.lookup === 'if' && LOOKUP,
    shape.lookup === 'unless' && `not ${LOOKUP}`,
    shape.lookup === 'if offered' && 'lookupAll "v1" "ConfigMap" "platform" "offered=yes"',
    shape.lookup === 'must' && LOOKUP.replace('lookup', 'mustLookup'),
    shape.expires && `before "${new Date(EPOCH + shape.expires * 1000).toISOString()}"`,
  ].filter(Boolean);
  const manifest = (
    shape.json ? JSON.stringify(manifestOf(shape), undefined, 1) : stringify(manifestOf(shape), YAML_STYLE)
  )
    .replaceAll('*', '{{ .Name }}')
    .replaceAll('@', '{{ .Namespace }}')
    .replace('"RANDOM"', '{{ randAlphaNum 8 | quote }}')
    .replace('"TOKEN"', '{{ (lookup "v1" "Secret" "default" "token").data.token | quote }}')
    .replace('"COPY"', `{{ ${LOOKUP}.data | toJson }}`);
  return [
    shape.fails === 'always' && '{{ if }}',
    shape.fails === 'when broken' &&
      `{{ if index .Labels "broken" }}{{ ${shape.rejects ? 'reject' : 'fail'} "broken" }}{{ end }}`,
    ...conditions.map((condition) => `{{ if ${condition} }}`),
    manifest,
    ...conditions.map(() => '{{ end }}'),
  ]
    .filter(Boolean)
    .join('\n');
}

/** What the template gives for a source. `original` is the looked-up ConfigMap, if it exists. */
export function render(
  shape: Shape,
  source: { name: string; namespace?: string; labels?: Record<string, string> },
  original: Stored | undefined,
  now: number,
): Rendering | 'nothing' | 'error' {
  if (shape.fails === 'always' || (shape.fails && source.labels?.broken)) return 'error';
  if (shape.optional && !source.labels?.extra) return 'nothing';
  if (shape.lookup === (original === undefined ? 'if' : 'unless')) return 'nothing';
  if (shape.lookup === 'if offered' && !original?.metadata.labels?.offered) return 'nothing';
  if (shape.lookup === 'must' && !original) return 'error';
  if (shape.expires && now >= shape.expires * 1000) return 'nothing';
  return objectOf(shape, sourceKeyOf(source), original?.data?.value);
}

/** The object that the template gives for a source, when it gives one. */
export function objectOf(shape: Shape, source: string, original?: string): Rendering {
  const value = shape.lookup === 'copy' ? original : shape.slot === 'subject' ? GUESTS.name : shape.value;
  const [name = '', namespace = ''] = source.split('/').reverse();
  return {
    kind: shape.kind,
    namespace: shape.namespace?.replace('*', name).replace('@', namespace) ?? '',
    name: shape.name.replace('*', name),
    value: holdsValue(shape) ? value : undefined,
  };
}

function holdsValue({ kind, slot }: Shape): boolean {
  return slot !== undefined || (kind !== 'Namespace' && kind !== 'ServiceAccount');
}

/** Whether the shape's text also makes sense in mode Patch. */
export function canPatch({ kind, slot, seeded, copied, immutable, lookup }: Shape): boolean {
  return (
    slot !== undefined ||
    ((kind === 'ConfigMap' || kind === 'Secret') && !seeded && !copied && !immutable && lookup !== 'copy')
  );
}

function patchOf({ kind, name, namespace, slot, value }: Shape): object {
  const metadata = { name, ...(namespace && { namespace }), ...(slot === 'label' && { labels: { note: value } }) };
  const content = { label: {}, note: { data: { note: value } }, subject: { subjects: [GUESTS] } }[slot ?? 'label'];
  return { apiVersion: apiVersionOf(kind), kind, metadata, ...content };
}

export function manifestOf(shape: Shape): object {
  if (shape.slot) return patchOf(shape);
  const { kind, name, namespace, label, value } = shape;
  const metadata = { name, ...(namespace && { namespace }), ...(label && { labels: { [label]: 'yes' } }) };
  if (kind === 'Group') return { apiVersion: 'user.openshift.io/v1', kind, metadata, users: [value] };
  if (!holdsValue(shape)) return { apiVersion: 'v1', kind, metadata };
  if (kind === 'PersistentVolumeClaim') {
    const spec = {
      accessModes: ['ReadWriteOnce'],
      resources: { requests: { storage: '1Gi' } },
      storageClassName: value,
    };
    return { apiVersion: 'v1', kind, metadata, spec };
  }
  if (kind === 'RoleBinding') {
    const apiGroup = 'rbac.authorization.k8s.io';
    const roleRef = { apiGroup, kind: 'ClusterRole', name: value };
    return {
      apiVersion: `${apiGroup}/v1`,
      kind,
      metadata,
      roleRef,
      subjects: [{ apiGroup, kind: 'Group', name: 'all' }],
    };
  }
  const seed = shape.generated ? 'RANDOM' : 'init';
  const data =
    shape.lookup === 'copy' ? 'COPY' : { value, ...(shape.seeded && { seed }), ...(shape.copied && { copy: 'TOKEN' }) };
  return { apiVersion: 'v1', kind, metadata, data, ...(shape.immutable && { immutable: true }) };
}

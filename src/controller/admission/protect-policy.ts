import {
  ADOPTING_FIELD_MANAGER,
  FIELD_MANAGER,
  MANAGED_LABEL,
  PATCH_MANAGER_PREFIX,
  PROTECTED_BY_LABEL,
  PROTECTED_UID_LABEL,
  PROTECTION_LABEL,
  PROTECTION_LABELS,
  RECORD_ANNOTATION,
  RETAINED_LABEL,
} from '../../api/markers.ts';
import { groupOf } from '../../api/object.ts';
import { CONTENT_LOCK, DELETION_LOCK, type Lock } from '../../enforce/lock.ts';
import { configId } from '../../enforce/records/digest.ts';
import type { Resource } from '../../kube/resource.ts';
import { allOf, anyOf, celLiteral, marker, recordOn, unchanged } from './cel.ts';
import { type AdmissionPolicy, type Author, assemble, howToLift, MAY_OVERRIDE, rule, writersOf } from './policy.ts';

export interface Coverage {
  readonly resources: readonly Resource[];
  readonly locks: readonly Lock[];
  /** Identities of objects. */
  readonly pausedObjects: readonly string[];
  readonly pausedSources: readonly string[];
  /**
   * Another config writes as an account that this policy does not let pass. A tenant could then stop that config's
   * repairs by creating its object with this config's markers. Otherwise the policy is spared every create.
   */
  readonly guardsCreates: boolean;
}

const USER = 'request.userInfo.username';

/**
 * OpenShift's controllers are known by a right across the cluster too, because on other clusters anyone who may create
 * a namespace can call it openshift-something.
 */
const IS_CONTROLLER = anyOf([
  `${USER} in ${celLiteral(['system:kube-controller-manager', 'system:kube-scheduler', 'system:apiserver'])}`,
  `${USER}.startsWith("system:node:")`,
  `${USER}.startsWith("system:serviceaccount:kube-system:")`,
  allOf([
    `${USER}.startsWith("system:serviceaccount:openshift-")`,
    'authorizer.group(request.resource.group).resource(request.resource.resource).check("list").allowed()',
  ]),
]);

/** `nco diff` and `nco explain` ask what the operator's write would do, as whoever runs them. */
const IS_PREVIEW = allOf([
  'request.dryRun',
  `dyn(request).?options.?fieldManager.orValue("").matches(${celLiteral(`^(${FIELD_MANAGER}$|${ADOPTING_FIELD_MANAGER}$|${PATCH_MANAGER_PREFIX})`)})`,
]);

const MARKERS = [
  ...[MANAGED_LABEL, RETAINED_LABEL, ...PROTECTION_LABELS].map((key) => ['labels', key] as const),
  ['annotations', RECORD_ANNOTATION] as const,
];

/** Kubernetes enforces a quota by its status, so whoever could write that could raise the quota. */
const QUOTA_STATUS_UNCHANGED = anyOf([
  'request.resource.resource != "resourcequotas" || request.resource.group != ""',
  'request.?subResource != optional.of("status")',
  `${marker('oldObject', 'labels', PROTECTION_LABEL)} == optional.of(${celLiteral(DELETION_LOCK.name)})`,
  unchanged(true, ['status']),
]);

function isQuota({ apiVersion, kind }: Resource): boolean {
  return apiVersion === 'v1' && kind === 'ResourceQuota';
}

/** Refuses to delete or change the objects that carry the config's label. */
export function protectPolicy(author: Author, coverage: Coverage): AdmissionPolicy {
  const { config } = author;
  const id = configId(config.key);
  const operations = [...(coverage.guardsCreates ? ['CREATE'] : []), 'UPDATE', 'DELETE'];
  const refusal = (allowed: string, what: string): { expression: string; message: string } => ({
    expression: `${allowed} || variables.paused || variables.preview || variables.controller || variables.override`,
    message: `${config.kind} ${config.name} protects this object, so ${what}. Change the config, or ask an administrator for a pause (nco pause). ${howToLift('protect', config)}`,
  });
  const sameMarkers = MARKERS.map(
    ([field, key]) => `${marker('object', field, key)} == ${marker('oldObject', field, key)}`,
  );
  const keepsManager = anyOf([hasOurManager('object'), `!${hasOurManager('oldObject')}`]);
  return assemble('protect', author, {
    rules: coverage.resources.map(({ apiVersion, plural }) =>
      rule(groupOf(apiVersion), [plural, `${plural}/*`], operations),
    ),
    label: { key: PROTECTED_BY_LABEL, value: id },
    condition: `!(${USER} in ${celLiteral(writersOf(author))}) && ${anyOf([isMarked('oldObject', id), isMarked('object', id)])}`,
    variables: {
      subject: 'oldObject != null ? oldObject : object',
      paused: isPaused(config.key, coverage),
      preview: IS_PREVIEW,
      controller: IS_CONTROLLER,
      override: MAY_OVERRIDE,
    },
    validations: [
      refusal('object != null', 'you may not delete it'),
      refusal(
        `object == null || ${allOf([isMarked('oldObject', id), keepsManager, ...sameMarkers])}`,
        "you may not add, edit or remove nco's labels, its record or its managed fields",
      ),
      // The finalize subresource writes nothing but a Namespace's finalizers, which are in its spec.
      refusal(
        `object == null || oldObject == null || request.?subResource == optional.of("finalize") || ${contentUnchanged(coverage.locks)}`,
        'you may not edit its content or its owners',
      ),
      ...(coverage.resources.some(isQuota) ? [refusal(QUOTA_STATUS_UNCHANGED, 'you may not edit its status')] : []),
    ],
  });
}

/**
 * A copy of the markers protects nothing: they must name this object, or the operator must have written it. Managed
 * fields alone will not do, since a tenant can arrange for a request that passes, such as a scale, to drop ours.
 */
function isMarked(object: string, id: string): string {
  return allOf([
    `${object} != null`,
    `${marker(object, 'labels', PROTECTED_BY_LABEL)} == optional.of(${celLiteral(id)})`,
    anyOf([
      hasOurManager(object),
      `${recordOn(object)}.contains('"protects":"' + ${identityOf(object)} + '"')`,
      `${marker(object, 'labels', PROTECTED_UID_LABEL)} == optional.of(${object}.metadata.?uid.orValue(""))`,
    ]),
  ]);
}

function hasOurManager(object: string): string {
  return `${object}.metadata.?managedFields.orValue([]).exists(entry, entry.?manager.orValue("") in ${celLiteral([FIELD_MANAGER, ADOPTING_FIELD_MANAGER])})`;
}

function identityOf(object: string): string {
  const type = 'request.kind.kind + (request.kind.group == "" ? "" : "." + request.kind.group)';
  return `(${type} + "/" + ${object}.metadata.?namespace.orValue("") + "/" + ${object}.metadata.?name.orValue(""))`;
}

/**
 * An object whose label names a lock that the config no longer has is held whole, until it is written again. A retained
 * one never is, and holds someone's data, so its content is free.
 */
function contentUnchanged(locks: readonly Lock[]): string {
  const name = `${marker('oldObject', 'labels', PROTECTION_LABEL)}.orValue("")`;
  const isRetained = `${marker('oldObject', 'labels', RETAINED_LABEL)}.hasValue()`;
  const known = new Map([...locks, DELETION_LOCK].map((lock) => [lock.name, lock.held]));
  known.delete(CONTENT_LOCK.name);
  const cases = [...known].map(([each, held]) => `${name} == ${celLiteral(each)} ? ${unchanged(held)} : `);
  const retained = `${name} != ${celLiteral(CONTENT_LOCK.name)} && ${isRetained} ? ${unchanged(DELETION_LOCK.held)} : `;
  return `(${cases.join('')}${retained}${unchanged(CONTENT_LOCK.held)})`;
}

function isPaused(configKey: string, { pausedObjects, pausedSources }: Coverage): string {
  const holders = pausedSources.map((source) => JSON.stringify({ config: configKey, source }).slice(1, -1));
  return anyOf([
    ...(pausedObjects.length > 0 ? [`${identityOf('variables.subject')} in ${celLiteral(pausedObjects)}`] : []),
    ...(holders.length > 0
      ? [`${celLiteral(holders)}.exists(holder, ${recordOn('variables.subject')}.contains(holder))`]
      : []),
  ]);
}

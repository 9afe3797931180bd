import {
  MANAGED_LABEL,
  OPEN_LABEL_PREFIX,
  PROTECTED_BY_LABEL,
  PROTECTED_UID_LABEL,
  PROTECTION_LABELS,
  RECORD_ANNOTATION,
  RETAINED_LABEL,
} from '../api/markers.ts';
import { isObject, type Json, own, put, type StringMap, sameJson } from '../api/object.ts';
import { spelling } from './compare/list-items.ts';
import { indexOfApplier, Owners } from './compare/owners.ts';
import { ANY } from './compare/paths.ts';
import { type Rule, Rules } from './compare/rules.ts';
import { freesOwners } from './lock.ts';
import { neverUpdates, type Policy } from './policy.ts';
import { Pool } from './pool.ts';
import { restoration } from './prune/access.ts';
import { Recent } from './recent.ts';
import { configId, digest } from './records/digest.ts';
import { encodeRecord, fitsRecord, managerFor, type ObjectRecord } from './records/record.ts';
import { joinSeal, type Seals } from './records/seals.ts';
import { digestOfFields } from './requests/creation.ts';
import { type Content, contentOf, type Live, type Snapshot } from './snapshot.ts';

/** What one object is to be held to just now: the template's output and our markers, and where each counts. */
export interface Target {
  readonly identity: string;
  readonly content: Content;
  readonly rules: Rules;
  readonly exact: boolean;
  readonly manager: string;
  /** Without its seal. */
  readonly record: string;
  /** Set if we created the object from its template alone: whether that still declares the same fields. */
  readonly posted: 'same fields' | 'other fields' | undefined;
}

export type Holder = Pick<
  ObjectRecord,
  | 'config'
  | 'source'
  | 'policy'
  | 'shared'
  | 'otherSources'
  | 'otherTemplates'
  | 'round'
  | 'self'
  | 'data'
  | 'expires'
  | 'left'
  | 'foreign'
>;

export interface TargetInput {
  readonly identity: string;
  readonly desired: Snapshot;
  readonly policy: Policy;
  readonly holder: Holder;
  readonly adopted: boolean;
  readonly seals: Seals;
  readonly live: Live | undefined;
  readonly previous: ObjectRecord | undefined;
  /** Rewrite the object when only its template's text or position changed, because pruning depends on finding it. */
  readonly tracksTemplate: boolean;
  /** A sharer's rendering is not known, so a label or annotation that nobody renders may still be wanted. */
  readonly keepsKeys?: boolean;
  /** The configs whose protection stays on the object, since they may still want it. */
  readonly protectors?: readonly string[] | undefined;
  /** `live` has been deleted, and what is created in its place may hold more than the template declares. */
  readonly isReplacement?: boolean;
  /** The labels that put the object under an admission policy. */
  readonly protection?: StringMap | undefined;
  /** The replacement takes nothing from `live`. It is then like any new object, and needs no apply after its POST. */
  readonly isFromTemplateAlone?: boolean;
}

const labelRules = (keys: readonly string[], verdict: Rule['verdict']): Rule[] =>
  keys.map((key) => ({ pattern: ['metadata', 'labels', key], verdict }));

const MARKER_RULES: readonly Rule[] = [
  ...labelRules(PROTECTION_LABELS, 'absent'),
  { pattern: ['metadata', 'labels', MANAGED_LABEL], verdict: 'enforced' },
  { pattern: ['metadata', 'annotations', RECORD_ANNOTATION], verdict: 'enforced' },
  { pattern: ['metadata', 'labels', RETAINED_LABEL], verdict: 'absent' },
];

const NO_RECORD: Rule = { pattern: ['metadata', 'annotations', RECORD_ANNOTATION], verdict: 'excluded' };

const NEVER_UPDATE = Rules.of([
  { pattern: [ANY], verdict: 'excluded' },
  { pattern: ['metadata', ANY], verdict: 'excluded' },
]);

const fieldsByBody = new Pool((body) => ({ digest: digestOfFields(contentOf({ body, metadata: '{}' })) }));
const withMarkers = new Recent<Rules, Rules>();

/** OpenShift's controllers add items to these, in every ServiceAccount. */
const SHARED_LISTS = ['secrets', 'imagePullSecrets'];

export function targetFor(input: TargetInput): Target {
  const { identity, policy, holder, live, previous } = input;
  const content = contentOf(input.desired);
  const declared = digestOfDeclared(input.desired, content);
  const fields = live && !input.isFromTemplateAlone ? previous?.fields : declared;
  const rules = neverUpdates(policy) ? NEVER_UPDATE : policy.rules;
  const extra: Rule[] = live ? restoration(input.desired, live, holder.data) : [];
  // A template that copies all of an object's labels copies this one too.
  delete content.metadata.labels[RETAINED_LABEL];
  const labels = followTemplate('labels', content, rules, input, extra);
  const annotations = followTemplate('annotations', content, rules, input, extra);
  const owners = followOwners(content, rules, input, extra);
  const items = identity.startsWith('ServiceAccount/') ? shareLists(content, rules, input, extra) : undefined;

  const fresh: ObjectRecord = {
    v: 2,
    id: previous?.id ?? digest(identity),
    ...holder,
    template: policy.position,
    text: policy.textDigest,
    labels,
    annotations,
    owners,
    items,
    round: live ? previous?.round : holder.round,
    keep: previous?.keep,
    protects: protectedIdentity(input),
    fields: input.isReplacement && !input.isFromTemplateAlone ? undefined : fields,
  };
  const hasMoved = previous && (previous.template !== fresh.template || previous.text !== fresh.text);
  const unmoved =
    hasMoved && !input.tracksTemplate && encodeRecord({ ...fresh, template: previous.template, text: previous.text });
  const record = unmoved && unmoved === live?.record ? unmoved : encodeRecord(fresh);
  content.metadata.labels[MANAGED_LABEL] = 'true';
  shedOwners(content, input, extra);
  // A tenant who fills up the annotations must not be able to stop a repair.
  const isRecorded = !live || fitsRecord(live, record, content.metadata.annotations);
  if (isRecorded) content.metadata.annotations[RECORD_ANNOTATION] = annotationOf(record, input);
  else extra.push(NO_RECORD);
  followAdmission(content, input, isRecorded, extra);
  if (isAggregated(identity, content, live)) extra.push({ pattern: ['rules'], verdict: 'excluded' });
  return {
    identity,
    content,
    rules: withMarkers.get(rules, () => rules.with(MARKER_RULES)).with(extra),
    exact: policy.mode === 'Exact',
    manager: managerFor(input.adopted),
    record,
    posted: fields === undefined ? undefined : fields === declared ? 'same fields' : 'other fields',
  };
}

/** Adds the labels for protection, and spares those that open a Namespace's gates. */
function followAdmission(content: Content, input: TargetInput, isRecorded: boolean, extra: Rule[]): void {
  const { identity, live, protection } = input;
  if (protection) {
    const marks = live && !isRecorded ? { [PROTECTED_UID_LABEL]: live.uid, ...protection } : protection;
    Object.assign(content.metadata.labels, marks);
    extra.push(...labelRules(Object.keys(marks), 'enforced'));
  }
  if (keepsProtection(input)) extra.push(...labelRules(PROTECTION_LABELS, 'excluded'));
  if (!live || !identity.startsWith('Namespace/')) return;
  for (const key of Object.keys(contentOf(live).metadata.labels))
    if (key.startsWith(OPEN_LABEL_PREFIX)) extra.push({ pattern: ['metadata', 'labels', key], verdict: 'excluded' });
}

function keepsProtection({ live, protection, protectors = [] }: TargetInput): boolean {
  if (protection || !live) return false;
  return protectors.some((key) => configId(key) === contentOf(live).metadata.labels[PROTECTED_BY_LABEL]);
}

function protectedIdentity(input: TargetInput): string | undefined {
  return input.protection || (input.previous?.protects && keepsProtection(input)) ? input.identity : undefined;
}

/**
 * A tenant who gave the object an owner before it was protected could have the garbage collector delete it. The owner of
 * a cluster-scoped object is cluster-scoped too, and so not a tenant's to delete.
 */
function shedOwners(
  content: Content,
  { identity, desired, live, policy, protection }: TargetInput,
  extra: Rule[],
): void {
  if (!protection || !live?.metadata.includes('"ownerReferences"')) return;
  if (identity.includes('//') || freesOwners(policy.rules)) return;
  const declared = contentOf(desired).metadata.ownerReferences ?? [];
  const { ownerReferences: existing = [] } = contentOf(live).metadata;
  if (existing.every(({ uid }) => declared.some((owner) => owner.uid === uid))) return;
  content.metadata.ownerReferences = declared;
  extra.push({ pattern: ['metadata', 'ownerReferences'], verdict: 'enforced' });
}

/** The seal that is there is used again, so that a command without the key finds no difference. */
function annotationOf(record: string, { live, identity, seals }: TargetInput): string {
  return live?.isSealed && live.record === record
    ? joinSeal({ seal: live.seal, text: record })
    : seals.seal(identity, record);
}

/** Most objects of one template have the same body, and no metadata that counts. */
function digestOfDeclared({ body }: Snapshot, content: Content): string {
  const { finalizers, ownerReferences } = content.metadata;
  return finalizers === undefined && ownerReferences === undefined
    ? fieldsByBody.get(body).digest
    : digestOfFields(content);
}

/** We have created the object and never applied it, so our fields are under the Update entry of that POST. */
export function isOnlyPosted({ manager, posted }: Target, { managers }: Live): boolean {
  return posted !== undefined && indexOfApplier(managers, manager) < 0;
}

export function ownersOf(target: Target, live: Live): Owners {
  return Owners.of(live.managers, target.manager, isOnlyPosted(target, live));
}

/** The cluster fills in the rules of such a role. */
function isAggregated(identity: string, content: Content, live: Live | undefined): boolean {
  if (!identity.startsWith('ClusterRole.')) return false;
  return Boolean(content.aggregationRule ?? (live && contentOf(live).aggregationRule));
}

/** Enforces, for this one write, the keys whose rendering changed. Gives the digests to record. */
function followTemplate(
  field: 'labels' | 'annotations',
  content: Content,
  rules: Rules,
  { live, previous, keepsKeys }: TargetInput,
  extra: Rule[],
): StringMap | undefined {
  const rendered = content.metadata[field];
  const before = previous?.[field];
  const keys = [...new Set([...Object.keys(rendered), ...Object.keys(before ?? {})])].sort();
  if (keys.length === 0) return undefined;
  const fieldRules = rules.at('metadata').at(field);
  const existing = live && !previous ? contentOf(live).metadata[field] : undefined;
  const digests: StringMap = {};
  for (const key of keys) {
    const value = own(rendered, key);
    const now = value === undefined ? undefined : digest(value);
    const { verdict, decidedAt } = fieldRules.at(key);
    const isUnsure = keepsKeys === true && value === undefined;
    if (isUnsure) extra.push({ pattern: ['metadata', field, key], verdict: 'excluded' });
    const frozen = isUnsure || (verdict === 'excluded' && decidedAt > 1);
    const recorded = frozen && previous ? own(before, key) : now;
    if (recorded !== undefined) put(digests, key, recorded);
    const changed = existing ? own(existing, key) === undefined : now !== own(before, key);
    if (changed && !frozen) extra.push({ pattern: ['metadata', field, key], verdict: now ? 'enforced' : 'absent' });
  }
  return Object.keys(digests).length > 0 ? digests : undefined;
}

/** As `followTemplate`. The list is enforced as a whole, so for that write it holds other people's references too. */
function followOwners(
  content: Content,
  rules: Rules,
  { live, previous }: TargetInput,
  extra: Rule[],
): StringMap | undefined {
  const rendered = content.metadata.ownerReferences ?? [];
  const before = previous?.owners;
  if (!Array.isArray(rendered) || !rendered.every(isObject) || (rendered.length === 0 && !before)) return undefined;
  const { verdict, decidedAt } = rules.at('metadata').at('ownerReferences');
  const digests: StringMap = Object.fromEntries(rendered.map((owner) => [owner.uid, digest(spelling(owner))]));
  const now = rendered.length > 0 ? digests : undefined;
  if (verdict === 'excluded' && decidedAt > 1) return previous ? before : now;
  if (!live || verdict !== 'excluded' || sameJson(now, before)) return now;

  const existing = contentOf(live).metadata.ownerReferences ?? [];
  const staying = existing.filter(({ uid }) => own(before, String(uid)) === undefined || own(now, String(uid)));
  // One that the template renders as before is as others have left it.
  const changed = rendered.filter(({ uid }) => own(now, String(uid)) !== own(before, String(uid)));
  content.metadata.ownerReferences = [...new Map([...staying, ...changed].map((owner) => [owner.uid, owner])).values()];
  extra.push({ pattern: ['metadata', 'ownerReferences'], verdict: 'enforced' });
  return now;
}

/** Declares other people's items along with the template's. Gives the template's names to record. */
function shareLists(
  content: Content,
  rules: Rules,
  { live, previous }: TargetInput,
  extra: Rule[],
): ObjectRecord['items'] {
  const nameOf = (item: Json): string => String(isObject(item) ? item.name : item);
  const listIn = (object: Content | undefined, field: string): Json[] =>
    Array.isArray(object?.[field]) ? object[field] : [];
  const existing = live && contentOf(live);
  const names: Record<string, readonly string[]> = {};
  for (const field of SHARED_LISTS) {
    const declared = new Map(listIn(content, field).map((item) => [nameOf(item), item]));
    const before = previous?.items?.[field] ?? [];
    const recorded = rules.at(field).ignored && previous ? before : [...declared.keys()];
    if (recorded.length > 0) names[field] = recorded;
    if (declared.size === 0 && before.length === 0) {
      extra.push({ pattern: [field], verdict: 'excluded' });
    } else if (existing) {
      const staying = listIn(existing, field).filter(
        (item) => !before.includes(nameOf(item)) || declared.has(nameOf(item)),
      );
      content[field] = [
        ...new Map([...staying.map((item): [string, Json] => [nameOf(item), item]), ...declared]).values(),
      ];
    }
  }
  return Object.keys(names).length > 0 ? names : undefined;
}

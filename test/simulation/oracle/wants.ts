import { EPOCH } from '../runtime/scheduler.ts';
import { type Interventions, interventionsOn } from '../world/interventions.ts';
import {
  CONFIG_KINDS,
  type Guards,
  keyOf,
  keyOfObject,
  RECORD_ANNOTATION,
  type Stored,
  sourceKeyOf,
  type TemplateSpec,
} from '../world/objects.ts';
import type { Slot } from '../world/patches.ts';
import { ORIGINAL, objectOf, type Rendering, render, type Shape, shapeOf } from '../world/shapes.ts';

/** One template's wish for one object, on behalf of one source. */
export interface Claim extends Rendering {
  readonly key: string;
  readonly config: string;
  readonly configUid: string;
  readonly source: string;
  readonly sourceUid: string;
  readonly sourceKind: string;
  readonly shape: Shape;
  readonly template: TemplateSpec;
  /** Of a failure: the template called `reject`, which it does before any lookup. */
  readonly isRejected?: boolean;
  /** Of a failure: the object would not be wanted anyway, because of a retained Namespace. */
  readonly isWithheld?: boolean;
}

export interface ConfigFacts extends Interventions {
  readonly key: string;
  readonly uid: string;
  /** Changes with the spec. */
  readonly version: string;
  readonly sourceKind: string;
  readonly templates: readonly TemplateSpec[];
  /** The user name of its `serviceAccount`, or nothing. */
  readonly user: string;
  readonly invalid: boolean;
  readonly suspended: boolean;
  readonly deleting: boolean;
  readonly gates: boolean;
  /** It is being deleted in a way that leaves its objects. */
  readonly keeps: boolean;
  readonly delayMs: number;
  readonly maxPending: number;
  readonly sources: readonly string[];
  /** The sources for which a template fails. */
  readonly failing: readonly string[];
  /** What each of those templates would render for them, if it worked. */
  readonly failures: readonly Claim[];
  readonly claims: readonly Claim[];
  /** The objects that it renders, but that are not wanted because of a retained Namespace. */
  readonly withheld: readonly string[];
  /** Claims in mode Patch are kept apart, since they never make, keep or delete their objects. */
  readonly patches: readonly Claim[];
}

/** What the configs asked for, from one change of their inputs to the next. */
export interface Moment {
  readonly at: number;
  /** The resourceVersion of the change that began it, if one did. */
  readonly version: string;
  readonly configs: ReadonlyMap<string, ConfigFacts>;
  /** By object. Claims under Audit are left out, since they neither write nor keep anything. */
  readonly claims: ReadonlyMap<string, readonly Claim[]>;
  readonly patches: ReadonlyMap<string, readonly Claim[]>;
}

export interface Inputs {
  readonly defaults: Guards;
  all(kind: string): readonly Stored[];
  get(key: string): Stored | undefined;
  wentWithCrd(config: Stored): boolean;
}

export function momentOf(at: number, version: string, inputs: Inputs): Moment {
  const configs = CONFIG_KINDS.flatMap((kind) => inputs.all(kind)).map((config) => factsOf(config, inputs, at));
  const claims = byObject(
    configs.flatMap((config) => config.claims).filter(({ template }) => template.mode !== 'Audit'),
  );
  const patches = byObject(configs.flatMap((config) => config.patches));
  return { at, version, configs: new Map(configs.map((config) => [config.key, config])), claims, patches };
}

function byObject(claims: readonly Claim[]): Map<string, Claim[]> {
  const groups = new Map<string, Claim[]>();
  for (const claim of claims) groups.set(claim.key, [...(groups.get(claim.key) ?? []), claim]);
  return groups;
}

export function isPatch({ template }: Claim): boolean {
  return template.mode === 'Patch';
}

export function slotOf({ shape }: Claim): Slot {
  return shape.slot ?? 'value';
}

export function neverUpdates({ template: { mode } }: Claim): boolean {
  return mode === 'CreateOnly' || mode === 'Once';
}

export function isTroubled(config: ConfigFacts | undefined): boolean {
  return config !== undefined && (config.invalid || config.suspended || config.failing.length > 0);
}

/** Whether a template that could render the claim's object fails for its source. An expiry holds all the same. */
export function failsFor({ failures }: ConfigFacts, claim: Claim, now: number): boolean {
  const isItsOwn = (failure: Claim): boolean =>
    !failure.isWithheld &&
    failure.key === claim.key &&
    failure.source === claim.source &&
    isPatch(failure) === isPatch(claim);
  return !hasExpired(claim, now) && failures.some(isItsOwn);
}

/** As `failsFor`, but only for the very text that made the claim. */
export function failsItself(config: ConfigFacts, claim: Claim, now: number): boolean {
  const failures = config.failures.filter(({ template }) => template.objectTemplate === claim.template.objectTemplate);
  return failsFor({ ...config, failures }, claim, now);
}

/** Whether the config still has the very text that made the claim. */
export function hasTemplateOf({ templates }: ConfigFacts, { template }: Claim): boolean {
  return templates.some(({ objectTemplate }) => objectTemplate === template.objectTemplate);
}

function hasExpired({ shape }: Claim, now: number): boolean {
  return shape.expires !== undefined && now >= shape.expires * 1000;
}

/** What the config would claim for this source, if it selected it and every condition in its templates held. */
export function possibleClaims(config: ConfigFacts, source: string, sourceUid: string): Claim[] {
  return config.templates.flatMap((template) => {
    const shape = shapeOf(template.objectTemplate);
    const object = objectOf(shape, source);
    const key = keyOf(object.kind, object.namespace, object.name);
    return template.mode === 'Audit'
      ? []
      : {
          ...object,
          key,
          config: config.key,
          configUid: config.uid,
          source,
          sourceUid,
          sourceKind: config.sourceKind,
          shape,
          template,
        };
  });
}

function factsOf(config: Stored, inputs: Inputs, now: number): ConfigFacts {
  const { labelSelector, templates = [], prune, suspend = false, serviceAccount: account } = config.spec ?? {};
  const { delaySeconds = 0, maxPending, keepOnDelete = false } = { ...inputs.defaults, ...prune };
  const { key: label = '', operator } = labelSelector?.matchExpressions[0] ?? {};
  const invalid = operator !== 'Exists';
  const deleting = config.metadata.deletionTimestamp !== undefined;
  const sources = invalid || deleting ? [] : selected(config, label, inputs);
  return {
    key: keyOfObject(config),
    uid: config.metadata.uid ?? '',
    version: `${config.metadata.uid} ${config.metadata.generation}`,
    sourceKind: sourceKindOf(config),
    templates,
    user: account ? `system:serviceaccount:${account.namespace}:${account.name}` : '',
    invalid,
    suspended: suspend,
    deleting,
    gates: config.spec?.gatePods === true,
    keeps: deleting && (keepOnDelete || inputs.wentWithCrd(config)),
    delayMs: delaySeconds * 1000,
    maxPending: (delaySeconds > 0 ? maxPending : undefined) ?? Number.POSITIVE_INFINITY,
    sources: sources.map(({ metadata }) => sourceKeyOf(metadata)),
    ...withoutWithheld(renderAll(config, sources, inputs.get(ORIGINAL), now), inputs),
    ...interventionsOn(config, EPOCH + now),
  };
}

function sourceKindOf({ kind, spec }: Stored): string {
  return spec?.source?.kind ?? kind.replace('Config', '');
}

function selected(config: Stored, label: string, inputs: Inputs): Stored[] {
  const { nameSelector, namespaceSelector } = config.spec ?? {};
  const isExcluded = (name: string): boolean =>
    nameSelector?.exclude.some((each) => name.endsWith(each.slice(1))) ?? false;
  const isAtHome = (namespace = ''): boolean =>
    Object.keys(namespaceSelector?.matchLabels ?? {}).every(
      (key) => inputs.get(`Namespace/${namespace}`)?.metadata.labels?.[key],
    );
  const hasIdentity = (uid?: string): boolean => inputs.all('Identity').some(({ user }) => user?.uid === uid);
  return inputs
    .all(sourceKindOf(config))
    .filter(({ metadata: { labels, name, namespace } }) => labels?.[label] && !isExcluded(name) && isAtHome(namespace))
    .filter(({ metadata }) => config.kind !== 'UserConfig' || hasIdentity(metadata.uid));
}

/** By its record, whatever has become of its labels. A tenant's edit, which writes a policy into it, voids that, as does a copy. */
function isRetainedNamespace({ kind, metadata }: Stored): boolean {
  const { retained, policy } = JSON.parse(metadata.annotations?.[RECORD_ANNOTATION] ?? '{}');
  return kind === 'Namespace' && retained !== undefined && policy !== 'Orphan' && !metadata.name.startsWith('copy-of-');
}

type Renderings = Pick<ConfigFacts, 'claims' | 'patches' | 'failing' | 'failures'>;

/** No binding is wanted for a retained Namespace, and no access in one, unless its source renders that Namespace again. */
function withoutWithheld(all: Renderings, inputs: Inputs): Renderings & Pick<ConfigFacts, 'withheld'> {
  const isWanted = ({ kind, namespace, shape, source, sourceKind, template }: Claim): boolean => {
    if (template.mode === 'Audit') return true;
    const origin = kind === 'RoleBinding' ? inputs.get(`${sourceKind}/${source}`) : undefined;
    if (origin && isRetainedNamespace(origin)) return false;
    const home = kind === 'RoleBinding' || shape.copied ? inputs.get(`Namespace/${namespace}`) : undefined;
    const isBack = (other: Claim): boolean =>
      other.source === source && other.key === `Namespace/${namespace}` && other.template.mode !== 'Audit';
    return !home || !isRetainedNamespace(home) || all.claims.some(isBack);
  };
  const failures = all.failures.map((each) => ({ ...each, isWithheld: !isWanted(each) }));
  const withheld = all.claims.flatMap((each) => (isWanted(each) ? [] : each.key));
  return { ...all, withheld, failures, claims: all.claims.filter(isWanted), patches: all.patches.filter(isWanted) };
}

function renderAll(config: Stored, sources: readonly Stored[], original: Stored | undefined, now: number): Renderings {
  const claims: Claim[] = [];
  const failures: Claim[] = [];
  const owner = { config: keyOfObject(config), configUid: config.metadata.uid ?? '', sourceKind: sourceKindOf(config) };
  for (const template of config.spec?.templates ?? []) {
    const shape = shapeOf(template.objectTemplate);
    for (const object of sources) {
      const { metadata } = object;
      const [source, sourceUid] = [sourceKeyOf(metadata), metadata.uid ?? ''];
      const result = render(shape, metadata, original, now);
      if (result === 'nothing') continue;
      const { kind, namespace, name, value } = result === 'error' ? objectOf(shape, source) : result;
      const key = keyOf(kind, namespace, name);
      (result === 'error' ? failures : claims).push({
        kind,
        namespace,
        name,
        value,
        key,
        source,
        sourceUid,
        shape,
        template,
        isRejected: shape.rejects === true && shape.fails === 'when broken' && !!metadata.labels?.broken,
        ...owner,
      });
    }
  }
  const failing = [...new Set(failures.map(({ source }) => source))];
  return { claims: claims.filter((claim) => !isPatch(claim)), patches: claims.filter(isPatch), failing, failures };
}

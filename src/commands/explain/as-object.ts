import { FIELD_MANAGER, PATCH_MANAGER_PREFIX } from '../../api/markers.ts';
import type { KubeObject } from '../../api/object.ts';
import type { Mode } from '../../api/spec.ts';
import { culpritsOf } from '../../controller/decide/apply/drift.ts';
import { placeOf } from '../../controller/decide/claimants.ts';
import { planFor } from '../../controller/model/revisions.ts';
import { type Claim, writes } from '../../controller/model/rows.ts';
import { secretsAround } from '../../controller/model/secrets.ts';
import { isVisible } from '../../enforce/compare/compare.ts';
import { formatPath } from '../../enforce/compare/paths.ts';
import { isOurManager } from '../../enforce/records/record.ts';
import { redact } from '../../enforce/secrets.ts';
import { contentOf } from '../../enforce/snapshot.ts';
import type { Client } from '../../kube/client.ts';
import { ApiError } from '../../kube/errors.ts';
import type { Resource } from '../../kube/resource.ts';
import { diffLines } from '../common/diff-lines.ts';
import { keyOfObject, type Standing } from '../common/reported.ts';
import { CONFIG_GONE } from '../common/rows.ts';
import { withoutMarkers } from '../dry-run/masking.ts';
import { errorsAsSeenByCaller, type RenderError } from '../dry-run/rights.ts';
import { explainPatch } from './as-patched.ts';
import { unplacedOf } from './as-source.ts';
import type { Examination, Examined } from './examine.ts';
import { recordIn } from './focus.ts';
import { editsOf, type HeldPaths, pathsOf } from './paths.ts';
import { whatPruningDoes } from './pruning.ts';
import { revisionOfSource, type SourceRevision } from './revision.ts';
import { nameOf, standingOf, visibleChange } from './standing.ts';

/** What one config wants of an object, or wanted: without a template, it no longer renders it. */
export interface Interest extends Standing, Partial<HeldPaths> {
  readonly config: string;
  readonly source: string;
  readonly revision?: SourceRevision | undefined;
  readonly template?: number;
  readonly templateName?: string | undefined;
  readonly mode?: Mode;
  readonly excludedPaths?: readonly string[] | undefined;
  /** What the template's `protect` refuses. */
  readonly protection?: string | undefined;
  readonly patch?: true;
  /** What pruning would do to a patch. */
  readonly pruning?: string;
}

export interface Management {
  /** The one that its record names comes first. */
  readonly configs: readonly Interest[];
  /** How many more sources it is patched for, which were not looked at. */
  readonly morePatches?: number | undefined;
  /** Of the templates that might render it. */
  readonly renderErrors: readonly (RenderError & { readonly config: string })[];
  readonly sharedWith?: readonly string[] | undefined;
  readonly adopted?: boolean | undefined;
  readonly differs: readonly string[];
  /** From the object as it is to what the operator would write, with Secret values hidden. */
  readonly diff: readonly string[];
  /** The field managers that hold what differs, or else all but the operator's. The latest comes first. */
  readonly changedBy: readonly { readonly manager: string; readonly time?: string | undefined }[];
  readonly lastRepair?: { readonly time: string; readonly message: string } | undefined;
  readonly pruning?: string | undefined;
}

const EVENTS: Resource = { apiVersion: 'v1', kind: 'Event', plural: 'events', namespaced: true };

/** Undefined for an object that is no config's concern. */
export async function explainObject(examination: Examination, client: Client): Promise<Management | undefined> {
  const { target } = examination;
  const { entry, object } = target;
  const patches = examination.patches.map(explainPatch);
  const configs = [...interestsIn(examination), ...patches.flatMap(({ interests }) => interests)];
  const renderErrors = renderErrorsAround(examination);
  if (configs.length + renderErrors.length === 0) return undefined;

  const change = visibleChange(target);
  const unchecked = entry.claims.filter(
    (claim) => writes(claim) && !['inSync', 'queued'].includes(claim.outcome.state),
  );
  const edits = unchecked.flatMap((claim) => (claim.outcome.reason === 'Conflict' ? [] : editsOf(target, claim)));
  const found = (change && target.found?.filter(isVisible)) ?? edits;
  const secrets = secretsAround(entry);
  const differs = found.map(({ path }) => redact(formatPath(path), secrets));
  const culprits = [...culpritsOf(found), ...patches.flatMap((patch) => patch.culprits)];
  return {
    configs,
    morePatches: patches.reduce((sum, { unread }) => sum + unread, 0) || undefined,
    renderErrors,
    sharedWith: recordIn(target)?.shared,
    adopted: target.ownership?.adopted,
    differs: [...new Set([...differs, ...patches.flatMap((patch) => patch.differs)])],
    diff: [target, ...examination.patches].flatMap(diffOf),
    changedBy: object ? writersOf(object, culprits) : [],
    pruning: whatPruningDoes(examination),
    lastRepair: object && (await lastRepairOf(object, client)),
  };
}

function diffOf(finding: Examined): string[] {
  const { job, before, after } = visibleChange(finding) ?? {};
  if (!job || !before || !after) return [];
  return diffLines(job, withoutMarkers(contentOf(before)), withoutMarkers(contentOf(after)), (_, text) => text);
}

function interestsIn({ model, target }: Examination): Interest[] {
  const { entry, pruner } = target;
  const record = recordIn(target);
  const interests = entry.claims.map((claim) => interestOf(target, claim));
  for (const { key: config, failing } of model.configs.all)
    for (const pair of failing)
      for (const { state, message, ...named } of unplacedOf(pair))
        if (keyOfObject(named) === keyOfObject(nameOf(target)))
          interests.push({ config, source: pair.source, state, message });
  const isRecorded = ({ config, source }: Interest): boolean => config === record?.config && source === record.source;
  if (record && (pruner || !entry.claims.some(writes)) && !interests.some(isRecorded)) {
    const stands = pruner ? standingOf(target, pruner, entry.unwanted?.outcome) : CONFIG_GONE;
    interests.unshift({ config: record.config, source: record.source, ...stands });
  }
  return interests.sort((a, b) => Number(isRecorded(b)) - Number(isRecorded(a)));
}

function interestOf(finding: Examined, claim: Claim): Interest {
  const { pair, policy } = claim;
  const secrets = secretsAround(claim.entry);
  const { held, excluded } = pathsOf(finding, claim);
  return {
    config: pair.config.key,
    source: pair.source,
    revision: revisionOfSource(pair.config, pair.source),
    template: policy.index,
    templateName: policy.name,
    mode: policy.mode,
    protection:
      policy.lock &&
      (policy.lock.limit ? `against deletion only, because ${policy.lock.limit}` : 'against deletion and edits'),
    ...standingOf(finding, pair.config, finding.outcomeOf(claim)),
    held: held.map((path) => redact(path, secrets)),
    excluded: excluded.map((path) => redact(path, secrets)),
    excludedPaths: pair.plan.spec.templates?.[policy.index]?.excludedPaths,
  };
}

function renderErrorsAround({ model, target, patches }: Examination): Management['renderErrors'] {
  const findings = [target, ...patches];
  // An error can be why the object is missing, or why what is ours is no longer rendered.
  const isMissing = !target.object && findings.every(({ entry }) => entry.claims.length === 0);
  const unclaimed = findings.flatMap(({ entry, ownership }) =>
    isMissing || (ownership && entry.claims.length === 0) ? entry : [],
  );
  return model.configs.all.flatMap((config) => {
    const { key, failing } = config;
    return [...failing]
      .flatMap(errorsAsSeenByCaller)
      .filter(({ template, source = '' }) =>
        unclaimed.some((entry) => {
          const sources = planFor(config, source).templates[template]?.reach(placeOf(entry)) ?? [];
          return (entry.kind.patchedBy ?? key) === key && (sources === 'any' || sources.includes(source));
        }),
      )
      .map((error) => ({ config: key, ...error }));
  });
}

function isOperator(manager: string): boolean {
  return isOurManager(manager) || manager.startsWith(PATCH_MANAGER_PREFIX);
}

function writersOf({ metadata }: KubeObject, culprits: readonly string[]): Management['changedBy'] {
  return (metadata.managedFields ?? [])
    .filter(({ manager = '', subresource }) =>
      culprits.length > 0 ? culprits.includes(manager) : !isOperator(manager) && subresource !== 'status',
    )
    .map(({ manager = '', time }) => ({ manager, time }))
    .sort((a, b) => (b.time ?? '').localeCompare(a.time ?? ''));
}

/** A repair takes the trace of an edit off the object, but leaves an Event. Not everyone may read those. */
async function lastRepairOf({ metadata }: KubeObject, client: Client): Promise<Management['lastRepair']> {
  const fieldSelector = `involvedObject.uid=${metadata.uid},reason=Repaired,source=${FIELD_MANAGER}`;
  let last: Management['lastRepair'];
  try {
    await client.list(EVENTS, { namespace: metadata.namespace ?? 'default', fieldSelector }, (event) => {
      const time = String(event.lastTimestamp);
      if (!last || time >= last.time) last = { time, message: String(event.message) };
    });
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
  }
  return last;
}

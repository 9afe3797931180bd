import type { KubeObject } from '../../api/object.ts';
import { openLabel } from '../../controller/admission/gate-policies.ts';
import { isExempt } from '../../controller/admission/policy.ts';
import { outcomeOfError } from '../../controller/decide/errors.ts';
import { describePause, pauseOnSource } from '../../controller/decide/pauses.ts';
import type { Model } from '../../controller/model/model.ts';
import { isPatchEntry } from '../../controller/model/patches.ts';
import { lostRevision, planFor } from '../../controller/model/revisions.ts';
import type { ConfigState, Entry, Pair } from '../../controller/model/rows.ts';
import { failedCollection } from '../../controller/model/sources.ts';
import { retentionsAffecting, withholdsBindings } from '../../controller/model/withholding.ts';
import { redact, secretValues } from '../../enforce/secrets.ts';
import { sourceKey } from '../../select/source.ts';
import { failingOwnClause, failingSurroundings } from '../../select/why-not.ts';
import { findingsOfUnplaced } from '../common/findings.ts';
import type { ObjectName, Standing } from '../common/reported.ts';
import { errorsAsSeenByCaller, type RenderError } from '../dry-run/rights.ts';
import type { Examination } from './examine.ts';
import { revisionOfSource, type SourceRevision } from './revision.ts';
import { nameOf, standingOf } from './standing.ts';

/** What one config makes of a source. */
export interface SourceInConfig {
  readonly config: string;
  readonly selected: boolean;
  /** Why it is not selected. */
  readonly reason?: string | undefined;
  readonly revision?: SourceRevision | undefined;
  /** The pause on the source, if one is in force. */
  readonly paused?: string | undefined;
  /** With `gatePods`, whether the Namespace accepts Pods. */
  readonly gate?: 'open' | 'closed' | undefined;
  /** The source is a retained Namespace. */
  readonly withholdsBindings?: true | undefined;
  /** The retained Namespaces in which its access is left out. */
  readonly withheldIn?: readonly string[] | undefined;
  readonly renderErrors: readonly RenderError[];
  readonly objects: readonly RenderedObject[];
}

export interface RenderedObject extends ObjectName, Standing {
  /** The config holds only some fields of the object. */
  readonly patch?: true | undefined;
}

export function explainSource(examination: Examination): SourceInConfig[] {
  const { model, target, findings, selectors } = examination;
  return [...selectors].map(([config, leftovers]) => {
    const pair = config.pairs.get(sourceKey(target.entry));
    const pause = pauseOnSource(model, config, sourceKey(target.entry));
    const row = (entry: Entry, outcome = entry.unwanted?.outcome): RenderedObject[] => {
      const finding = findings.get(entry);
      const patch = isPatchEntry(entry) ? true : undefined;
      return finding ? [{ ...nameOf(finding), patch, ...standingOf(finding, config, outcome) }] : [];
    };
    const withheldIn = pair ? retentionsAffecting(pair) : [];
    return {
      config: config.key,
      selected: pair !== undefined,
      reason: pair ? undefined : whyNot(model, config, target.object),
      revision: pair || config.revisions ? revisionOfSource(config, sourceKey(target.entry)) : undefined,
      paused: pause && describePause(pause),
      gate: pair && target.object && gateOf(model, config, target.object),
      withholdsBindings: (pair && withholdsBindings(pair)) || undefined,
      withheldIn: withheldIn.length > 0 ? withheldIn : undefined,
      renderErrors: pair ? errorsAsSeenByCaller(pair) : [],
      objects: [
        ...(pair?.claims.flatMap((claim) => row(claim.entry, findings.get(claim.entry)?.outcomeOf(claim))) ?? []),
        ...(pair ? unplacedOf(pair) : []),
        ...leftovers.flatMap((entry) => row(entry)),
      ],
    };
  });
}

/** The objects that were rendered, but are refused or of a kind that is not served. */
export function unplacedOf(pair: Pair): (ObjectName & Standing)[] {
  return findingsOfUnplaced(pair).map(({ result: _, ...object }) => object);
}

function gateOf({ settings }: Model, { key, plan }: ConfigState, { metadata }: KubeObject): SourceInConfig['gate'] {
  if (!plan.spec.gatePods || isExempt(settings.scope, metadata.name)) return undefined;
  return metadata.labels?.[openLabel(key)] === metadata.uid ? 'open' : 'closed';
}

function whyNot({ sources, settings }: Model, config: ConfigState, source: KubeObject | undefined): string {
  const { invalid } = config.plan;
  const error = failedCollection(config.sources)?.watch.error;
  if (invalid) return `the config is invalid: ${invalid}`;
  if (config.life !== 'active') return 'the config is being deleted';
  if (error) return outcomeOfError(error).message;
  if (!source) return 'it does not exist';
  const key = sourceKey(source.metadata);
  if (lostRevision(config, key)) return 'what its revision selects is not known';
  const { spec } = planFor(config, key);
  const identities = [...sources.identitiesOf(source.metadata.uid ?? '')];
  const around = { scope: settings.scope, identities, namespaceOf: sources.namespaceOf };
  const clause = failingOwnClause(spec, source) ?? failingSurroundings(spec, source, around);
  return clause ? redact(clause, secretValues(source)) : 'its namespace does not exist';
}

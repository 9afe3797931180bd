import { ConfigError } from '../../api/errors.ts';
import { isPauseKey, type Malformed, type Pause } from '../../api/interventions.ts';
import type { TypeName } from '../../api/object.ts';
import type { RenderErrorStatus } from '../../api/status.ts';
import { redact } from '../../enforce/secrets.ts';
import { NotServedError } from '../../kube/errors.ts';
import { isProtected } from '../../select/scope.ts';
import { compileSelection } from '../../select/selection.ts';
import { homeOf, type Named } from '../../select/source.ts';
import { outcomeOfError } from '../decide/errors.ts';
import { isListing } from '../model/kinds.ts';
import type { ModelView } from '../model/model.ts';
import { failed, type Outcome, STATE_NAMES, STATES, type State, TARGET_MISSING } from '../model/outcome.ts';
import type { Claim, ConfigState, Entry } from '../model/rows.ts';
import { secretsIn, shownRef } from '../model/secrets.ts';
import { failedCollection, isSynced } from '../model/sources.ts';
import { andMore } from './remarks.ts';

export interface ObjectReport {
  /** `<apiVersion>/<kind>/<namespace>/<name>`. */
  readonly key: string;
  readonly outcome: Outcome;
}

/** Where a whole config stands. */
export interface Summary {
  readonly sources: number;
  /** Those for which a template fails. */
  readonly failedSources: number;
  /** The kind of source, once it is known that none is selected. */
  readonly unselected: string | undefined;
  /** Then one that would be selected, were it not in a system namespace. */
  readonly passedOver?: string | undefined;
  readonly objects: number;
  /** Over the rendered objects and those left to prune. */
  readonly counts: Readonly<Record<State, number>>;
  /** Of the objects, those that a patch names and that do not exist. */
  readonly missingTargets: number;
  /** Every object while there are few; past that, those in trouble, the worst first. */
  readonly listed: readonly ObjectReport[];
  readonly renderErrors: readonly RenderErrorStatus[];
  /** Each of them is a lookup's failure that tends to end by itself. */
  readonly renderErrorsAreTransient: boolean;
  /** What is wrong with the config as a whole. */
  readonly problems: readonly Outcome[];
  /** Those in force, the newest first. */
  readonly pauses: readonly Pause[];
  readonly warnings: readonly string[];
  /** The operator is still working towards this generation. */
  readonly busy: boolean;
}

export const MAX_LISTED = 50;

export function summarise(model: ModelView, config: ConfigState): Summary {
  const counts = Object.fromEntries(STATE_NAMES.map((state) => [state, 0])) as Record<State, number>;
  const reports: ObjectReport[] = [];
  let seen = 0;
  let missingTargets = 0;
  const report = (outcome: Outcome, key: () => string): void => {
    counts[outcome.state]++;
    if (outcome === TARGET_MISSING) missingTargets++;
    if (++seen <= MAX_LISTED || isTrouble(outcome)) reports.push({ key: key(), outcome });
  };

  const shared = new Map<Entry, Claim>();
  const warnings = new Set<string>();
  const standIns = new Set<string>();
  const rejectedKeys = new Set<string>();
  for (const pair of config.pairs.values()) {
    for (const claim of pair.claims) {
      const rival = shared.get(claim.entry);
      if (claim.entry.claims.length === 1) report(claim.outcome, () => keyOf(claim.resource, shownRef(claim.entry)));
      else if (!rival || rank(claim.outcome) < rank(rival.outcome)) shared.set(claim.entry, claim);
    }
    for (const rejected of pair.trouble?.rejected ?? []) {
      const key = redact(keyOf(rejected.type, rejected), secretsIn(pair.inputs));
      if (!rejectedKeys.has(key)) report(rejected.outcome, () => key);
      rejectedKeys.add(key);
    }
    for (const { warning } of pair.inputs) if (warning) warnings.add(warning);
    for (const name of pair.trouble?.standIns ?? []) standIns.add(name);
  }
  for (const [entry, claim] of shared) report(claim.outcome, () => keyOf(claim.resource, shownRef(entry)));
  const objects = seen;
  for (const entry of config.unwanted)
    if (entry.unwanted) report(entry.unwanted.outcome, () => keyOf(entry.kind.resource, shownRef(entry)));

  const listed = seen <= MAX_LISTED ? reports : reports.filter(({ outcome }) => isTrouble(outcome));
  listed.sort((a, b) => rank(a.outcome) - rank(b.outcome) || (a.key < b.key ? -1 : 1));
  const kinds = [...config.kinds.keys()].map((name) => model.kinds.get(name));
  const isSelecting = !isSynced(config.sources) && !failedCollection(config.sources);
  const selectsNothing =
    config.pairs.size === 0 && config.life === 'active' && !config.plan.invalid && isSynced(config.sources);
  return {
    sources: config.pairs.size,
    failedSources: [...config.failing].filter(({ trouble }) => trouble?.errors.length).length,
    unselected: selectsNothing ? config.sources.collections[0].resource.kind : undefined,
    passedOver: selectsNothing ? passedOver(model, config) : undefined,
    objects,
    counts,
    missingTargets,
    listed: listed.slice(0, MAX_LISTED),
    renderErrors: renderErrorsOf(config),
    renderErrorsAreTransient: config.failing.size > 0 && [...config.failing].every(({ trouble }) => trouble?.transient),
    problems: problemsOf(model, config),
    pauses: [...model.interventions.pausesOf(config).values()].sort((a, b) => b.from - a.from),
    warnings: [...[...warnings].sort(), ...describeStandIns([...standIns].sort())],
    busy:
      counts.queued > 0 || config.rendering.size > 0 || isSelecting || kinds.some((kind) => kind && isListing(kind)),
  };
}

function passedOver({ settings: { scope }, sources }: ModelView, config: ConfigState): string | undefined {
  const selects = compileSelection(config.object, { ...scope, allowSystemNamespaces: true });
  for (const [key, source] of config.sources.collections[0].objects) {
    const home = homeOf(config.sources.type, source.metadata);
    if (home && isProtected(scope, home) && selects(source, () => [], sources.namespaceOf)) return key;
  }
  return undefined;
}

/** Of two failures, the one that needs a person comes first. */
function rank({ state, transient }: Outcome): number {
  return STATES[state].rank + (transient ? 0.5 : 0);
}

function describeStandIns(names: readonly string[]): string[] {
  const [first, others] = [names[0], andMore(names.length)];
  return first ? [`the looked-up ${first}${others} has gone, and prune.delaySeconds keeps its last value in use`] : [];
}

function isTrouble({ state, message }: Outcome): boolean {
  return state === 'inSync' || state === 'queued' ? message !== '' : state !== 'skipped';
}

function keyOf({ apiVersion, kind }: TypeName, { namespace = '', name }: Named): string {
  return `${apiVersion}/${kind}/${namespace}/${name}`;
}

function renderErrorsOf({ plan, failing }: ConfigState): RenderErrorStatus[] {
  const unparsed = plan.templates.flatMap(({ template: { syntaxFailure }, policy }) =>
    syntaxFailure
      ? [
          {
            template: policy.index,
            ...(syntaxFailure.line && { line: syntaxFailure.line }),
            message: syntaxFailure.message,
          },
        ]
      : [],
  );
  const others = [...failing]
    .flatMap(({ trouble }) => trouble?.errors ?? [])
    .filter((error) => !unparsed.some(({ template }) => template === error.template));
  // Those that only wait behind a runaway template say less than the failure itself.
  const order = ({ template, source, message }: RenderErrorStatus): string =>
    `${1e6 + template} ${+message.startsWith('waits its turn')} ${source}`;
  return [...unparsed, ...others.sort((a, b) => (order(a) < order(b) ? -1 : 1))];
}

function problemsOf({ configs, kinds, interventions }: ModelView, config: ConfigState): Outcome[] {
  const because = (error: Error, what: string, reason?: string): Outcome => {
    const outcome = outcomeOfError(error, 'WatchFailed');
    return { ...outcome, reason: reason ?? outcome.reason, message: `${what}: ${outcome.message}` };
  };
  const problems: Outcome[] = [];
  const ofLife = config.failures.get('life');
  if (ofLife && config.life === 'leaving') problems.push(ofLife);
  if (configs.watchFailure)
    problems.push(because(configs.watchFailure, 'cannot watch configs, so nothing is pruned', 'WatchFailed'));
  if (config.life === 'active' || config.life === 'leaving') {
    if (config.plan.invalid) problems.push(failed('InvalidConfig', config.plan.invalid));
    const { watch, resource } = failedCollection(config.sources) ?? {};
    if (watch?.error instanceof ConfigError) problems.push(outcomeOfError(watch.error));
    else if (watch?.error)
      problems.push(
        because(watch.error, `cannot watch ${resource?.plural}, so nothing is pruned`, 'SourceAPIUnavailable'),
      );
  }
  for (const name of config.kinds.keys()) {
    const error = [...(kinds.get(name)?.watches.values() ?? [])].find((watch) => watch.error)?.error;
    if (error && !(error instanceof NotServedError)) problems.push(because(error, `cannot watch ${name}`));
  }
  return [...problems, ...interventions.malformedOn(config).map(invalidAnnotation)];
}

export function invalidAnnotation({ key, why }: Malformed): Outcome {
  const effect = isPauseKey(key) ? 'it pauses no repair, and nothing is pruned' : 'it approves nothing';
  return failed('InvalidAnnotation', `the annotation ${key} is malformed, so ${effect}: ${why}`);
}

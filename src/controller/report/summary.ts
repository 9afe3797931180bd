import { ConfigError } from '../../api/errors.ts';
import { isPauseKey, type Malformed, type Pause } from '../../api/interventions.ts';
import type { TypeName } from '../../api/object.ts';
import type { RolloutStatus } from '../../api/rollout-status.ts';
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
import { faultsOf, isOnlyRejected } from '../model/pairs.ts';
import type { Claim, ConfigState, Entry } from '../model/rows.ts';
import { secretsIn, shownRef } from '../model/secrets.ts';
import { failedCollection, isSynced } from '../model/sources.ts';
import { emptyWaves } from '../model/waves.ts';
import { rolloutStatusOf } from '../rollout/standing.ts';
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
  /** For each source that a template rejects, the first such rejection. */
  readonly rejections: readonly RenderErrorStatus[];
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
  readonly rollout?: RolloutStatus | undefined;
  /** The operator is still working towards this generation. */
  readonly busy: boolean;
}

export const MAX_LISTED = 50;

/** Counts outcomes by state, and keeps those that the status may list. */
class Tally {
  readonly counts = Object.fromEntries(STATE_NAMES.map((state) => [state, 0])) as Record<State, number>;
  total = 0;
  missingTargets = 0;
  readonly #reports: ObjectReport[] = [];

  /** `key` is called only for an object that may be listed, which few are in a large config. */
  add(outcome: Outcome, key: () => string): void {
    this.counts[outcome.state]++;
    if (outcome === TARGET_MISSING) this.missingTargets++;
    if (++this.total <= MAX_LISTED || isTrouble(outcome)) this.#reports.push({ key: key(), outcome });
  }

  listed(): ObjectReport[] {
    return this.#reports
      .filter(({ outcome }) => this.total <= MAX_LISTED || isTrouble(outcome))
      .sort((a, b) => rank(a.outcome) - rank(b.outcome) || (a.key < b.key ? -1 : 1))
      .slice(0, MAX_LISTED);
  }
}

/** An object that the config renders several times counts once, with its worst outcome. */
function addClaims(tally: Tally, { health }: ModelView, { pairs }: ConfigState): void {
  const add = (claim: Claim): void =>
    tally.add(health.outcomeOf(claim), () => keyOf(claim.resource, shownRef(claim.entry)));
  const worst = new Map<Entry, Claim>();
  for (const { claims } of pairs.values()) {
    for (const claim of claims) {
      const rival = worst.get(claim.entry);
      if (claim.entry.claims.length === 1) add(claim);
      else if (!rival || rank(health.outcomeOf(claim)) < rank(health.outcomeOf(rival))) worst.set(claim.entry, claim);
    }
  }
  worst.forEach(add);
}

function addRejected(tally: Tally, { pairs }: ConfigState): void {
  const seen = new Set<string>();
  for (const { trouble, inputs } of pairs.values()) {
    for (const rejected of trouble?.rejected ?? []) {
      const key = redact(keyOf(rejected.type, rejected), secretsIn(inputs));
      if (!seen.has(key)) tally.add(rejected.outcome, () => key);
      seen.add(key);
    }
  }
}

function warningsOf({ pairs }: ConfigState): string[] {
  const warnings = new Set<string>();
  const standIns = new Set<string>();
  for (const { trouble, inputs } of pairs.values()) {
    for (const { warning } of inputs) if (warning) warnings.add(warning);
    for (const { name } of trouble?.standIns ?? []) standIns.add(name);
  }
  return [...[...warnings].sort(), ...describeStandIns([...standIns].sort())];
}

/** A misspelt selector would let the next edit skip its wave. While one rolls out, `status.rollout` has the counts. */
function warningsOfWaves({ plan, revisions, pairs, sources }: ConfigState): string[] {
  if (!plan.spec.rollout || plan.invalid || revisions || pairs.size === 0) return [];
  const labels = [...pairs.keys()].map((key) => sources.collections[0].objects.get(key)?.metadata.labels);
  return emptyWaves(plan.spec, labels).map((name) => `wave ${name} takes no source`);
}

export function summarise(model: ModelView, config: ConfigState): Summary {
  const tally = new Tally();
  addClaims(tally, model, config);
  addRejected(tally, config);
  const objects = tally.total;
  for (const entry of config.unwanted)
    if (entry.unwanted) tally.add(entry.unwanted.outcome, () => keyOf(entry.kind.resource, shownRef(entry)));

  const { counts, missingTargets } = tally;
  const kinds = [...config.kinds.keys()].map((name) => model.kinds.get(name));
  const isSelecting = (config.isCatchingUp || !isSynced(config.sources)) && !failedCollection(config.sources);
  const faulty = [...config.failing].filter((pair) => !isOnlyRejected(pair));
  const selectsNothing =
    config.pairs.size === 0 && config.life === 'active' && !config.plan.invalid && isSynced(config.sources);
  return {
    sources: config.pairs.size,
    failedSources: [...config.failing].filter((pair) => faultsOf(pair).length > 0).length,
    rejections: [...config.failing]
      .flatMap(({ trouble }) => trouble?.rejections?.[0] ?? [])
      .sort(({ source: a = '' }, { source: b = '' }) => (a < b ? -1 : 1)),
    unselected: selectsNothing ? config.sources.collections[0].resource.kind : undefined,
    passedOver: selectsNothing ? passedOver(model, config) : undefined,
    objects,
    counts,
    missingTargets,
    listed: tally.listed(),
    renderErrors: renderErrorsOf(config),
    renderErrorsAreTransient: faulty.length > 0 && faulty.every(({ trouble }) => trouble?.transient),
    problems: problemsOf(model, config),
    pauses: [...model.interventions.pausesOf(config).values()].sort((a, b) => b.from - a.from),
    warnings: [...warningsOf(config), ...warningsOfWaves(config)],
    rollout: rolloutStatusOf(model, config),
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
            ...(policy.name && { templateName: policy.name }),
            ...(syntaxFailure.line && { line: syntaxFailure.line }),
            message: syntaxFailure.message,
          },
        ]
      : [],
  );
  const others = [...failing]
    .flatMap(faultsOf)
    .filter((error) => !unparsed.some(({ template }) => template === error.template));
  // An error that only says that its source waits behind a runaway template comes after the failure that caused the
  // wait.
  const order = ({ template, source, message }: RenderErrorStatus): string =>
    `${1e6 + template} ${+message.startsWith('waits its turn')} ${source}`;
  return [...unparsed, ...others.sort((a, b) => (order(a) < order(b) ? -1 : 1))];
}

function problemsOf({ configs, kinds, interventions, rollouts }: ModelView, config: ConfigState): Outcome[] {
  const problems: Outcome[] = [];
  const ofLife = config.failures.get('life');
  if (ofLife && config.life === 'leaving') problems.push(ofLife);
  if (configs.watchFailure)
    problems.push(because(configs.watchFailure, 'cannot watch configs, so nothing is pruned', 'WatchFailed'));
  if (config.life === 'active' || config.life === 'leaving') problems.push(...selectionProblemsOf(config));
  for (const name of config.kinds.keys()) {
    const error = [...(kinds.get(name)?.watches.values() ?? [])].find((watch) => watch.error)?.error;
    if (error && !(error instanceof NotServedError)) problems.push(because(error, `cannot watch ${name}`));
  }
  const unstored = rollouts.of(config)?.failure;
  if (unstored) problems.push(unstored);
  return [...problems, ...interventions.malformedOn(config).map(invalidAnnotation)];
}

function selectionProblemsOf({ plan, sources }: ConfigState): Outcome[] {
  const invalid = plan.invalid ? [failed('InvalidConfig', plan.invalid)] : [];
  const { watch, resource } = failedCollection(sources) ?? {};
  if (!watch?.error) return invalid;
  if (watch.error instanceof ConfigError) return [...invalid, outcomeOfError(watch.error)];
  const what = `cannot watch ${resource?.plural}, so nothing is pruned`;
  return [...invalid, because(watch.error, what, 'SourceAPIUnavailable')];
}

function because(error: Error, what: string, reason?: string): Outcome {
  const outcome = outcomeOfError(error, 'WatchFailed');
  return { ...outcome, reason: reason ?? outcome.reason, message: `${what}: ${outcome.message}` };
}

export function invalidAnnotation({ key, why }: Malformed): Outcome {
  const effect = isPauseKey(key) ? 'it pauses no repair, and nothing is pruned' : 'it approves nothing';
  return failed('InvalidAnnotation', `the annotation ${key} is malformed, so ${effect}: ${why}`);
}

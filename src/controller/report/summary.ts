import type { TypeName } from '../../api/object.ts';
import type { RenderErrorStatus } from '../../api/status.ts';
import { redact } from '../../enforce/secrets.ts';
import { NotServedError } from '../../kube/errors.ts';
import type { Engine } from '../engine.ts';
import type { ConfigState } from '../state/config-state.ts';
import type { Claim, Entry } from '../state/entry.ts';
import { failed, type Outcome, type State } from '../state/outcome.ts';
import { explain, secretsReadBy } from './explain.ts';

export interface ObjectReport {
  /** `<apiVersion>/<kind>/<namespace>/<name>`. */
  readonly key: string;
  readonly outcome: Outcome;
}

/** Where a whole config stands. */
export interface Summary {
  readonly sources: number;
  readonly objects: number;
  /** Over the rendered objects and those left to prune. */
  readonly counts: Readonly<Record<State, number>>;
  /** Every object while there are few; past that, those in trouble, the worst first. */
  readonly listed: readonly ObjectReport[];
  readonly renderErrors: readonly RenderErrorStatus[];
  /** What is wrong with the config as a whole. */
  readonly problems: readonly Outcome[];
  readonly warnings: readonly string[];
  /** The operator is still working towards this generation. */
  readonly busy: boolean;
}

export const MAX_LISTED = 50;

/** Worst first. */
const STATES: readonly State[] = [
  ...(['failed', 'pruneBlocked', 'contested', 'drifted', 'waiting', 'held', 'kept'] as const),
  ...(['deleting', 'prunePending', 'queued', 'skipped', 'inSync'] as const),
];

export function summarise(engine: Engine, config: ConfigState, problems: readonly Outcome[] = []): Summary {
  const counts = Object.fromEntries(STATES.map((state) => [state, 0])) as Record<State, number>;
  const reports: ObjectReport[] = [];
  let seen = 0;
  const report = (outcome: Outcome, key: () => string): void => {
    counts[outcome.state]++;
    if (++seen <= MAX_LISTED || isTrouble(outcome)) reports.push({ key: key(), outcome });
  };

  const shared = new Map<Entry, Claim>();
  const warnings = new Set<string>();
  const unplacedKeys = new Set<string>();
  for (const pair of config.pairs.values()) {
    for (const claim of pair.claims) {
      const rival = shared.get(claim.entry);
      if (claim.entry.claims.length === 1) report(claim.outcome, () => keyOf(claim.resource, claim.entry));
      else if (!rival || rank(claim.outcome) < rank(rival.outcome)) shared.set(claim.entry, claim);
    }
    for (const unplaced of pair.unplaced) {
      const key = redact(keyOf(unplaced.type, unplaced), secretsReadBy(pair));
      if (!unplacedKeys.has(key)) report(unplaced.outcome, () => key);
      unplacedKeys.add(key);
    }
    for (const { warning } of pair.readings ?? []) if (warning) warnings.add(warning);
  }
  for (const [entry, claim] of shared) report(claim.outcome, () => keyOf(claim.resource, entry));
  const objects = seen;
  for (const entry of config.unwanted)
    if (entry.unwanted) report(entry.unwanted.outcome, () => keyOf(entry.kind.resource, entry));

  const listed = seen <= MAX_LISTED ? reports : reports.filter(({ outcome }) => isTrouble(outcome));
  listed.sort((a, b) => rank(a.outcome) - rank(b.outcome) || (a.key < b.key ? -1 : 1));
  const kinds = [...config.kinds.keys()].map((name) => engine.ledger.kinds.get(name));
  const unselected = !engine.sources.isSynced(config.sourceKind) && !engine.sources.failedWatch(config.sourceKind);
  return {
    sources: config.pairs.size,
    objects,
    counts,
    listed: listed.slice(0, MAX_LISTED),
    renderErrors: renderErrorsOf(config),
    problems: [...problems, ...problemsOf(engine, config)],
    warnings: [...warnings].sort(),
    busy: counts.queued > 0 || config.rendering.size > 0 || unselected || kinds.some((kind) => kind?.starting),
  };
}

function rank({ state }: Outcome): number {
  return STATES.indexOf(state);
}

function isTrouble({ state, reason }: Outcome): boolean {
  return !(state === 'inSync' || state === 'queued' || state === 'skipped') || reason === 'DeletionPending';
}

function keyOf({ apiVersion, kind }: TypeName, { namespace, name }: { namespace: string; name: string }): string {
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
    .flatMap(({ errors }) => errors)
    .filter((error) => !unparsed.some(({ template }) => template === error.template));
  // Those that only wait behind a runaway template say less than the failure itself.
  const order = ({ template, source, message }: RenderErrorStatus): string =>
    `${1e6 + template} ${+message.startsWith('waits its turn')} ${source}`;
  return [...unparsed, ...others.sort((a, b) => (order(a) < order(b) ? -1 : 1))];
}

function problemsOf({ sources, ledger }: Engine, config: ConfigState): Outcome[] {
  const problems: Outcome[] = [];
  if (config.phase !== 'deleting') {
    if (config.plan.invalid) problems.push(failed('InvalidConfig', config.plan.invalid));
    const { error, resource } = sources.failedWatch(config.sourceKind) ?? {};
    if (error)
      problems.push(
        failed(
          'SourceAPIUnavailable',
          `cannot watch ${resource?.plural}, so nothing is pruned: ${explain(error).message}`,
        ),
      );
  }
  for (const name of config.kinds.keys()) {
    const error = ledger.kinds.get(name)?.watches.find((watch) => watch.error)?.error;
    if (!error || error instanceof NotServedError) continue;
    const { reason, message } = explain(error, 'WatchFailed');
    problems.push(failed(reason, `cannot watch ${name}: ${message}`));
  }
  return problems;
}

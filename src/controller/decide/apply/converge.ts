import {
  type Baseline,
  baselineOf,
  baselineOfStuck,
  beyond,
  isDropped,
  isStuck,
  joined,
} from '../../../enforce/compare/baseline.ts';
import { type Difference, differences, isVisible } from '../../../enforce/compare/compare.ts';
import { needsTakeover } from '../../../enforce/requests/managers.ts';
import { replacement } from '../../../enforce/requests/requests.ts';
import type { Live } from '../../../enforce/snapshot.ts';
import type { Target } from '../../../enforce/target.ts';
import { ApiError } from '../../../kube/errors.ts';
import { serves } from '../../../kube/resource.ts';
import { isStarvedAccess } from '../../model/activity.ts';
import { failed, IN_SYNC, isWritten, type Outcome, wasInPlace } from '../../model/outcome.ts';
import type { Claim, Entry } from '../../model/rows.ts';
import { writePrecondition } from '../config/lifecycle.ts';
import { depthOf, MAX_OUTPUT_DEPTH } from '../depth.ts';
import { recentFight, slowedFight } from '../fights.ts';
import { recentLoop } from '../loops.ts';
import { deletionPending } from '../prune/deleted.ts';
import { isFromFormerNamespace } from '../prune/disposal.ts';
import { type Action, type Job, jobFor, type Move, SETTLED, type Step, type Update } from '../step.ts';
import type { View } from '../view.ts';
import { blamed, culpritsOf, describeDrift, ignoredByServer, listPaths } from './drift.ts';
import { clashes, type DryRunInput, findBaseline } from './dry-runs.ts';
import type { Holding } from './holder.ts';
import { keptByServer } from './kept.ts';
import { endFormerRole, isBeingReplaced, isImmutable, recreate } from './recreate.ts';
import { outdatedSelfLookup } from './self-lookup.ts';
import type { Wanting } from './sharing.ts';
import { targetOf } from './target.ts';
import { lookupMissing, placesToSpare, sparing } from './unresolved.ts';

const SELF_SELECTING = failed(
  'SelfSelecting',
  `this config's output keeps becoming its next input; stopped after ${MAX_OUTPUT_DEPTH} rounds. ` +
    'Narrow the selector or the lookup, or change the labels that it renders',
);

const FROZEN = failed(
  'Immutable',
  'the server refuses every update, even one that changes no value; look for a webhook that rewrites an immutable field',
);

/** The next step that brings one object to what its holder and its sharers want. */
export function converge(view: View, holding: Holding, wanting: Wanting, sharers: readonly Claim[]): Move {
  const { entry, findings } = view;
  const { holder } = holding;
  const newTo = sharers.find(({ pair }) => !pair.config.kinds.has(entry.kind.name));
  if (newTo) return { step: { do: 'useKind', config: newTo.pair.config, resource: newTo.resource } };
  if (isFromFormerNamespace(view.model, entry)) return { step: { do: 'forgetOld', job: jobFor(holder) } };
  const unresolved = sharers.flatMap(placesToSpare);
  if (entry.live && findings.justWritten && unresolved.length === 0) return settle(view, holder, entry.live);
  const obstacle = entry.live ? undefined : obstacleToCreating(view, holder);
  if (obstacle) return obstacle;

  const target = targetOf(entry, holding, unresolved.length > 0 ? sparing(wanting, unresolved) : wanting);
  const job = jobFor(holder, target.manager);
  if (!entry.live) return create(view, holder, job, target);
  const move = update(view, holder, { job, target, live: entry.live, findings });
  if (move) return move;
  const kept = unresolved.length > 0 ? lookupMissing(entry, targetOf(entry, holding, wanting), unresolved) : undefined;
  return settle(view, holder, entry.live, kept);
}

function obstacleToCreating(view: View, holder: Claim): Move | undefined {
  const { entry } = view;
  if ((depthOf(holder) ?? 0) > MAX_OUTPUT_DEPTH && !isWritten(holder.outcome))
    return { outcome: SELF_SELECTING, step: SETTLED };
  return outdatedSelfLookup(view, holder) ?? writePrecondition(holder.pair.config, entry.kind.name);
}

function create(view: View, holder: Claim, job: Job, target: Target): Move {
  const { recreate: replaced, driftAt } = view.entry.activity;
  if (replaced)
    return { step: { do: 'create', job, target, ...replacement(target, replaced.old), action: { kind: 'recreated' } } };
  const isRepair = driftAt !== undefined && wasInPlace(holder.outcome);
  const action: Action = isRepair ? { kind: 'repaired', summary: 'it was deleted' } : { kind: 'created' };
  return (
    (isRepair ? slowedFight(view) : undefined) ?? {
      step: { do: 'create', job, target, content: target.content, carriesOthers: false, action },
    }
  );
}

/** Undefined when the object is in place. */
function update(view: View, holder: Claim, input: DryRunInput): Move | undefined {
  const { entry, findings } = view;
  const { target, live } = input;
  const all = differences(target, live);
  // An edit voids the answer to a dry run, so a tenant could keep this from ever getting to its write.
  const baseline = isStarvedGrant(entry) ? (entry.baseline ?? '') : baselineFor(input, all, entry.baseline);
  if (typeof baseline !== 'string') return { step: baseline };
  const found = beyond(baseline, all);
  if (found.length === 0)
    return entry.baseline === undefined
      ? { step: { do: 'learnBaseline', baseline } }
      : ignored(view, holder, input, all);

  const action = actionOf(view, holder, found);
  const obstacle =
    (action.kind === 'repaired' ? slowedFight(view) : undefined) ??
    outdatedSelfLookup(view, holder) ??
    writePrecondition(holder.pair.config, entry.kind.name);
  if (obstacle) return obstacle;
  const revoking = isStarvedGrant(entry) ? endFormerRole(holder, input, found) : undefined;
  if (revoking) return revoking;
  const { refusal } = findings;
  if (isBeingReplaced(entry)) return recreate(view, holder, input);
  const change: Update = { target, live, all, baseline, found, action };
  if (!refusal) return write(input, change);
  if (!isImmutable(refusal)) return withoutClashes(input, change, refusal);
  return found.every(({ kind }) => kind === 'claim') ? frozen(view, holder, change) : recreate(view, holder, input);
}

function baselineFor(input: DryRunInput, all: readonly Difference[], known: Baseline): string | Step {
  const baseline = known ?? findBaseline(input, all);
  const { tookOverFor, refusal } = input.findings;
  if (typeof baseline !== 'string' || tookOverFor || refusal) return baseline;
  const kept = keptByServer(input, all, known);
  if (!Array.isArray(kept)) return kept;
  if (kept.length === 0) return baseline;
  return { do: 'learnBaseline', baseline: joined(baseline, baselineOf(kept), baselineOfStuck(kept)) };
}

/** The server refuses even a write that changes no value. A replacement would fare no better, so none is made. */
function frozen(view: View, holder: Claim, { target, live, baseline = '', found }: Update): Move {
  if (target.posted === undefined) return settle(view, holder, live, FROZEN);
  return { step: { do: 'learnBaseline', baseline: joined(baseline, baselineOf(found)) } };
}

function withoutClashes(input: DryRunInput, change: Update, refusal: ApiError): Move {
  const { found } = change;
  const inTheWay = refusal.code === 422 ? clashes(input, found) : [];
  if (!Array.isArray(inTheWay)) return { step: inTheWay };
  const move = write(input, { ...change, found: [...found, ...inTheWay] });
  // Once those fields are ours, they are ordinary leftovers that the next apply removes.
  if (inTheWay.length > 0 && move.step.do === 'takeOver') return move;
  return {
    step: {
      do: 'giveUp',
      error: new ApiError(refusal.code, { ...refusal.status, message: blamed(refusal.message, found) }),
    },
  };
}

/** Answers for the differences that writing does not remove, and that leave the object other than its template says. */
function ignored(view: View, holder: Claim, input: DryRunInput, all: readonly Difference[]): Move | undefined {
  const { entry } = view;
  const stuck = all.filter((difference) => isStuck(entry.baseline, difference));
  if (stuck.length > 0)
    return (
      writePrecondition(holder.pair.config, entry.kind.name) ??
      recreate(view, holder, input, `the server ignores updates to ${listPaths(stuck)}`)
    );
  const dropped = all.filter(isDropped);
  return dropped.length > 0 ? settle(view, holder, input.live, ignoredByServer(dropped)) : undefined;
}

function write({ job, findings }: DryRunInput, update: Update): Move {
  // An apply sets subjects and rules whoever owns them, and needs no version for that.
  const isUrgent = isStarvedGrant(job.entry) && !findings.refusal && update.found.some(({ kind }) => kind === 'set');
  const mustTakeOver =
    !isUrgent &&
    serves(job.resource, 'patch') &&
    (!findings.tookOverFor || findings.refusal) &&
    needsTakeover(update.target, update.live, update.found);
  return { step: { do: mustTakeOver ? 'takeOver' : 'apply', job, ...update } };
}

/** A binding or a Role. A Secret that is still wanted is always written at its version, since it may hold data. */
function isStarvedGrant(entry: Entry): boolean {
  return isStarvedAccess(entry) && entry.kind.type !== 'Secret';
}

function actionOf({ entry }: View, holder: Claim, found: readonly Difference[]): Action {
  const touchedInPlace = entry.activity.driftAt !== undefined && wasInPlace(holder.outcome);
  const touchedWhileDown =
    entry.baseline === undefined && entry.ownership !== undefined && culpritsOf(found).length > 0;
  if ((touchedInPlace || touchedWhileDown) && found.some(({ kind }) => kind !== 'claim'))
    return { kind: 'repaired', summary: describeDrift(found) };
  if (!entry.ownership) return { kind: 'adopted' };
  return { kind: found.some(isVisible) ? 'updated' : 'marked' };
}

function settle(view: View, holder: Claim, live: Live, kept?: Outcome): Move {
  const { recreate, driftAt } = view.entry.activity;
  if (recreate && !isBeingReplaced(view.entry))
    return {
      step: { do: 'forgetOld', job: jobFor(holder) },
    };
  if (driftAt !== undefined) return { step: { do: 'clearDrift' } };
  if (kept) return { outcome: kept, step: SETTLED };
  return (
    recentFight(view) ??
    recentLoop(view, holder) ?? {
      outcome: live.terminating ? { state: 'inSync', ...deletionPending(live) } : IN_SYNC,
      step: SETTLED,
    }
  );
}

import { sameJson } from '../../../api/object.ts';
import { firstExpiry, type PatchPart } from '../../../enforce/patch/record.ts';
import { type DesiredFields, revise } from '../../../enforce/patch/revise.ts';
import type { ObjectRecord } from '../../../enforce/records/record.ts';
import { type Content, contentOf } from '../../../enforce/snapshot.ts';
import { patchParts, unclaimedParts } from '../../model/patches.ts';
import type { Unwanted } from '../../model/rows.ts';
import { configMayPrune } from '../gates/prune/config-may-prune.ts';
import { contendersOf } from '../gates/prune/contenders-are-rendered.ts';
import { isNotPaused } from '../gates/prune/is-not-paused.ts';
import { serverAgrees } from '../gates/prune/server-agrees.ts';
import { objectionToPruning } from '../gates/prune-gates.ts';
import type { Candidate } from '../prune/candidate.ts';
import { barrierOf, hold, holdUntilKnown } from '../prune/candidate.ts';
import { type Contender, eitherOf, isRest, type Move, SETTLED, waitOn } from '../step.ts';
import { acceptableRequest } from './clashes.ts';
import { withdrawDefaults } from './defaults.ts';
import { topicsBeside } from './hold.ts';
import { neighboursOf } from './neighbours.ts';
import { leavesFields } from './orphans.ts';
import { claimsOnField, inTurn, type Patching, requestFor, situationOf, transitionTo } from './request.ts';

/**
 * Withdraws what sources no longer render. Each source's part passes the gates that a prune must pass, and all that do
 * go in one request, since one object can be patched for thousands.
 */
export function withdrawPatch(patching: Patching, unwanted: Unwanted): Move {
  const [all, due, waits]: [Candidate[], Candidate[], Move[]] = [[], [], []];
  const starts = new Map<string, string>();
  for (const part of unclaimedParts(patching.entry)) {
    const candidate = candidateFor(patching, unwanted, part, starts);
    // Its values have been restored, which passed every gate, and only their ownership is left to give back.
    if (part.restored && !(configMayPrune(candidate) ?? isNotPaused(candidate)))
      return recordOnly(patching, patchParts(patching.entry));
    const objection = objectionToPruning(candidate);
    // The server is asked once, for all parts.
    const isDue = !objection || objection.step.do === 'confirm';
    if (!isDue && !isRest(objection.step)) return objection;
    all.push(candidate);
    if (isDue) due.push(candidate);
    else waits.push(objection);
  }
  const move = storeStarts(patching, starts) ?? withdraw(patching, due, all);
  if (move && !isRest(move.step)) return move;
  const [first = { step: SETTLED }, ...others] = move ? [move, ...waits] : waits;
  const steps = [first, ...others].map(({ step }) => step).filter(isRest);
  return { ...first, step: steps.reduce((a, b) => eitherOf(a, b)) };
}

function withdraw(patching: Patching, due: readonly Candidate[], all: readonly Candidate[]): Move | undefined {
  const [first] = due;
  if (!first) return undefined;
  const neighbours = neighboursOf(patching, patching.live);
  if (!neighbours.known) return holdUntilKnown(neighbours);
  const situation = situationOf(patching, neighbours.value);
  const leaves = leavesFields(first);
  const starts = new Map(due.map(({ record }) => [record.source, record.unwantedSince]));
  // A part whose templates fail has come this far because some of its fields have expired, or are another
  // template's subjects. The others stay.
  const desired = [...starts.keys()].map(
    (source): DesiredFields => ({
      source,
      declarations: [],
      leaves,
      keeps: (field) => !claimsOnField(patching, source, field).known,
    }),
  );
  const revised = revise(situation, desired);
  const parts = withStarts(revised.parts, starts);
  const transition = transitionTo(patching, situation.content, parts);
  if (!transition)
    return hold('held', 'another patch is about to take its fields over', waitOn(...topicsBeside(patching)));
  if (changesFrozenData(contentOf(patching.live), transition.content))
    return hold('kept', 'the object is immutable', SETTLED);
  const change = withdrawDefaults(patching, situation, revised) ?? acceptableRequest(patching, situation, transition);
  if ('do' in change) return { step: change };
  const isAnyWhole = parts.filter(({ source }) => starts.has(source)).length < starts.size;
  const action = { kind: isAnyWhole ? 'withdrawn' : 'marked' } as const;
  const check = serverAgrees(first);
  // For every part, since more can fall due while the server is asked.
  if (check?.step.do === 'confirm') return { step: { ...check.step, contenders: contendersOfAll(all) } };
  return check ?? inTurn(patching, { do: 'patch', ...change, action });
}

function contendersOfAll(candidates: readonly Candidate[]): Contender[] {
  const contenders = candidates.flatMap(contendersOf);
  return [...new Map(contenders.map((each) => [JSON.stringify([each.config.key, each.sources]), each])).values()];
}

/** The server would refuse that for good, so a tenant could hold up a deleted config, or what the patch depends on. */
function changesFrozenData(before: Content, after: Content): boolean {
  return before.immutable === true && ['data', 'binaryData'].some((field) => !sameJson(before[field], after[field]));
}

/** The start of a delay is noted in `starts`, so that one request stores those of all parts. */
function candidateFor(patching: Patching, unwanted: Unwanted, part: PatchPart, starts: Map<string, string>): Candidate {
  const { source, unwantedSince } = part;
  const record: ObjectRecord = {
    v: 1,
    id: '',
    config: patching.config.key,
    source,
    template: '',
    text: '',
    unwantedSince,
    expires: firstExpiry(part.fields),
  };
  const store: Candidate['store'] = ({ unwantedSince: start }) => {
    if (start && start !== unwantedSince) starts.set(source, start);
    return undefined;
  };
  return { ...patching, unwanted, record, disposal: 'withdraw', barrier: barrierOf(patching), store };
}

/** When each delay began is stored, so that a restart does not begin the wait again. */
function storeStarts(patching: Patching, starts: ReadonlyMap<string, string>): Move | undefined {
  return starts.size > 0 ? recordOnly(patching, withStarts(patchParts(patching.entry), starts)) : undefined;
}

/** A write that changes no value. */
function recordOnly(patching: Patching, after: readonly PatchPart[]): Move {
  const { live, entry, findings } = patching;
  if (findings.refusal) return { step: { do: 'giveUp', error: findings.refusal } };
  const change = requestFor(patching, { live, content: contentOf(live), before: patchParts(entry), after });
  return inTurn(patching, { do: 'patch', ...change, action: { kind: 'marked' } });
}

function withStarts(parts: readonly PatchPart[], starts: ReadonlyMap<string, string | undefined>): PatchPart[] {
  return parts.map((part) => (starts.has(part.source) ? { ...part, unwantedSince: starts.get(part.source) } : part));
}

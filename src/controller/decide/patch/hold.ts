import { baselineFromPatch, isDropped } from '../../../enforce/compare/baseline.ts';
import { type Place, placeId } from '../../../enforce/compare/places.ts';
import { declaredBy } from '../../../enforce/patch/fields.ts';
import type { Transition } from '../../../enforce/patch/ownership.ts';
import {
  firstExpiry,
  type HeldField,
  hasExpired,
  type PatchPart,
  patchMarker,
  storedPatch,
} from '../../../enforce/patch/record.ts';
import { changesTo } from '../../../enforce/patch/request.ts';
import {
  type Declaration,
  type DesiredFields,
  type Revised,
  revise,
  type Situation,
} from '../../../enforce/patch/revise.ts';
import { isBinding } from '../../../enforce/prune/access.ts';
import { contentOf } from '../../../enforce/snapshot.ts';
import { ApiError } from '../../../kube/errors.ts';
import { isOlder } from '../../../kube/resource.ts';
import { sourceKey } from '../../../select/source.ts';
import type { Unresolved } from '../../../template/contract.ts';
import type { Topic } from '../../model/known.ts';
import { failed, IN_SYNC, type Outcome, QUEUED } from '../../model/outcome.ts';
import type { Claim, Pair } from '../../model/rows.ts';
import { describeDrift, ignoredByServer } from '../apply/drift.ts';
import { dryRun } from '../apply/dry-runs.ts';
import { outdatedSelfLookup } from '../apply/self-lookup.ts';
import { keptForLookup, placesToSpare, storedPath } from '../apply/unresolved.ts';
import { claimsOfSource, failingTemplates, ofRenderings } from '../claimants.ts';
import { writePrecondition } from '../config/lifecycle.ts';
import { recentFight, slowedFight } from '../fights.ts';
import { type Action, type Decision, decisionFor, eitherOf, type Move, type Step, waitFor, waitOn } from '../step.ts';
import { acceptableRequest } from './clashes.ts';
import { withdrawDefaults } from './defaults.ts';
import { auditOf, entriesBeside, managedRecord, neighboursOf } from './neighbours.ts';
import { claimsOnField, inTurn, isRecorded, type Patching, requestFor, situationOf, transitionTo } from './request.ts';

/** How long a repair waits for a template to read the edited target. Someone who keeps editing it must not stop repairs. */
const RENDERING_PATIENCE_MS = 3000;
const SOURCE_RECHECK_MS = 80;
const UNRECORDED: Outcome = {
  state: 'inSync',
  reason: 'Unrecorded',
  message: "the object's annotations have no room for the patch's record, so after a restart it cannot be withdrawn",
};

/** The fields that the claims want, and what keeps fields that they no longer declare from being withdrawn. */
class DesiredPatch {
  readonly all: DesiredFields[] = [];
  readonly declarations = new Map<Claim, Declaration>();
  readonly lookupsMissing = new Map<Claim, Unresolved>();
  readonly doubts: Topic[] = [];
  /** The fields that stay only because their template fails, and only until they expire. */
  readonly inDoubt: HeldField[] = [];

  constructor(patching: Patching, { content, owners }: Situation, claims: readonly Claim[]) {
    const { entry, config } = patching;
    const bySource = new Map<string, Claim[]>();
    for (const claim of claims) {
      const orphan = claim.policy.deletionPolicy === 'Orphan';
      this.declarations.set(claim, {
        ...declaredBy(contentOf(claim.desired), content, owners),
        orphan,
        expires: claim.expires,
        by: isBinding(entry.kind.type) ? { [claim.policy.textDigest]: claim.policy.position } : undefined,
        readsTarget: claim.selfLookup !== undefined || claim.pair === pairOfTarget(patching),
      });
      bySource.set(claim.pair.source, [...(bySource.get(claim.pair.source) ?? []), claim]);
    }
    for (const [source, own] of [...bySource].sort(([a], [b]) => (a < b ? -1 : 1))) {
      own.sort((a, b) => a.policy.index - b.policy.index);
      const keeps = (field: HeldField): boolean => {
        const whole = claimsOnField(patching, source, field);
        if (!whole.known) this.doubts.push(...whole.until);
        if (!whole.known && !hasExpired(field, patching.now.wall)) this.inDoubt.push(field);
        const audit = auditOf(patching, config, source, field);
        if (audit) this.doubts.push(audit.pair);
        return !whole.known || audit !== undefined || own.some((claim) => this.#lacksLookup(claim, field.path));
      };
      const failing = new Set(own[0] && failingTemplates(own[0].pair).map(({ policy }) => policy.textDigest));
      this.all.push({
        source,
        declarations: own.flatMap((claim) => this.declarations.get(claim) ?? []),
        keeps,
        failing,
      });
    }
  }

  #lacksLookup(claim: Claim, place: Place): boolean {
    const gap = placesToSpare(claim).find((each) =>
      storedPath(each).every((step, i) => typeof place[i] !== 'string' || place[i] === step),
    );
    if (gap) this.lookupsMissing.set(claim, gap);
    return gap !== undefined;
  }
}

/** The next step that brings the target to what these claims declare. */
export function holdPatch(patching: Patching, claims: readonly Claim[]): Decision {
  const { entry, config, live } = patching;
  const neighbours = neighboursOf(patching, live);
  if (!neighbours.known) {
    const isNew = claims.some(({ outcome }) => outcome.state === 'skipped');
    return decisionFor(claims, { step: waitOn(...neighbours.until), outcome: isNew ? QUEUED : undefined });
  }
  const situation = situationOf(patching, neighbours.value);
  // The first write replaces a lost record, and with it what that says of the sources that are rendered later.
  const rendered = (situation.lostRecord?.sources ?? 0) > 1 ? ofRenderings(config, config.selectedAt) : undefined;
  if (rendered?.known === false) return decisionFor(claims, { step: waitOn(...rendered.until) });
  const desired = new DesiredPatch(patching, situation, claims);
  const revised = revise(situation, desired.all);
  const transition = transitionTo(patching, situation.content, revised.parts);
  if (transition) return decisionFor(claims, write(patching, situation, transition, revised));
  if (entry.baseline === undefined) return decisionFor(claims, { step: { do: 'learnBaseline', baseline: '' } });
  if (entry.activity.driftAt !== undefined) return decisionFor(claims, { step: { do: 'clearDrift' } });
  return settle(patching, desired, revised);
}

function write(patching: Patching, situation: Situation, transition: Transition, revised: Revised): Move {
  const { held, found } = revised;
  const { entry, config } = patching;
  const { before, after } = transition;
  const holdsSame = before.length > 0 && heldValues(before) === heldValues(after);
  if (holdsSame && found.length > 0 && entry.baseline === undefined)
    return inTurn(patching, learnBaseline(patching, transition, held));
  const obstacle = writePrecondition(config, entry.kind.name) ?? outdatedRendering(patching);
  if (obstacle) return obstacle;
  const change = withdrawDefaults(patching, situation, revised) ?? acceptableRequest(patching, situation, transition);
  if ('do' in change) return { step: change };
  if (holdsSame && found.length === 0 && isRecordOutdated(patching, after))
    return inTurn(patching, { do: 'patch', ...change, action: { kind: 'marked' } });
  // Sources that come one after another to the same object are no fight.
  if (before.length > 0 && after.length > before.length)
    return inTurn(patching, { do: 'patch', ...change, held, action: { kind: 'updated' } });

  const summary = found.length > 0 ? describeDrift(found) : "the patch's markers were changed";
  const action: Action = holdsSame ? { kind: 'repaired', summary } : { kind: 'updated' };
  const symptom = holdsSame ? summary : 'what it renders keeps changing';
  return slowedFight(patching) ?? inTurn(patching, { do: 'patch', ...change, held, action, symptom });
}

/** Equal for records that hold the same values, whatever else they note. */
function heldValues(parts: readonly PatchPart[]): string {
  const valuesOf = ({ fields }: PatchPart): unknown[] =>
    fields.flatMap(({ path, is, free }) => (is === undefined ? [] : [placeId(path), is, free]));
  return JSON.stringify(parts.map((part) => [part.source, valuesOf(part)]));
}

/** The record has more to say, or lacks its seal. Otherwise someone has changed the markers. */
function isRecordOutdated(patching: Patching, parts: readonly PatchPart[]): boolean {
  const { config, live } = patching;
  const stored = storedPatch(contentOf(live).metadata.annotations, live.uid, config);
  return !isRecorded(patching, parts) || stored?.isSealed === false;
}

/** After a restart, only the server can say whether it would store the values any differently. */
function learnBaseline(patching: Patching, transition: Transition, held: Revised['held']): Step {
  const { content } = requestFor(patching, transition);
  const answer = dryRun(patching, changesTo(patching.live, content));
  if ('do' in answer) return answer;
  const baseline = answer instanceof ApiError ? '' : baselineFromPatch(content, contentOf(answer), held);
  return { do: 'learnBaseline', baseline };
}

/** An edit to an object that the template reads may change what is wanted of it, so it is not undone unread. */
function outdatedRendering(patching: Patching): Move | undefined {
  const { entry, now } = patching;
  if (now.elapsed - (entry.activity.driftAt ?? now.elapsed) > RENDERING_PATIENCE_MS) return undefined;
  const [ofLookup] = entry.claims.flatMap((claim) => outdatedSelfLookup(patching, claim) ?? []);
  return ofLookup ?? outdatedSource(patching);
}

/** Set if the target is one of the config's sources. */
function pairOfTarget({ entry, config }: Patching): Pair | undefined {
  return entry.kind.type === config.sources.type ? config.pairs.get(sourceKey(entry)) : undefined;
}

function outdatedSource(patching: Patching): Move | undefined {
  const { entry, config, live } = patching;
  const { sources, rendering } = config;
  const pair = pairOfTarget(patching);
  if (!pair || entry.activity.driftAt === undefined) return undefined;
  const seen = sources.collections[0].objects.get(pair.source)?.metadata.resourceVersion ?? '';
  const isBehind = rendering.has(pair) || isOlder(seen, live.resourceVersion);
  return isBehind ? { step: waitFor(SOURCE_RECHECK_MS, pair) } : undefined;
}

function settle(patching: Patching, desired: DesiredPatch, { conflicts, parts, accepted }: Revised): Decision {
  const { config, live } = patching;
  const isStored = contentOf(live).metadata.annotations[patchMarker(config.key)] !== undefined;
  const fight = recentFight(patching);
  const outcomes = [...desired.declarations].map(([claim, declaration]): [Claim, Outcome] => {
    const [conflict, gap] = [conflicts.get(declaration), desired.lookupsMissing.get(claim)];
    if (conflict) return [claim, failed('Conflict', conflict)];
    if (gap) return [claim, keptForLookup(gap)];
    const dropped = declaration.fields.flatMap(({ id }) => accepted.get(id) ?? []).filter(isDropped);
    if (dropped.length > 0) return [claim, ignoredByServer(dropped)];
    if (fight) return [claim, fight.outcome];
    return [claim, isStored ? IN_SYNC : UNRECORDED];
  });
  const dependsOnOthers = conflicts.size > 0 || parts.some(({ fields }) => fields.some(({ free }) => free));
  const on = [...desired.doubts, ...(dependsOnOthers ? topicsBeside(patching) : [])];
  const expiry = firstExpiry(desired.inDoubt);
  const wait = expiry === undefined ? waitOn(...on) : waitFor(Date.parse(expiry) - patching.now.wall, ...on);
  const step = fight ? eitherOf(fight.step, wait) : wait;
  return {
    step: fight || on.length > 0 ? step : { do: 'settled' },
    outcomes,
    subjects: [...desired.declarations.keys()],
  };
}

/** Whatever could change what others declare on the object. */
export function topicsBeside(patching: Patching): Topic[] {
  const beside = entriesBeside(patching);
  // A holder that fails has no claim, and may recover without making one.
  const records = [managedRecord(patching, patching.live), ...beside.map(({ record }) => record)];
  const holders = records.flatMap((record) => {
    const claims = record && claimsOfSource(patching.model, record.config, record.source);
    return claims?.known === false ? claims.until : [];
  });
  return [...beside, ...[patching.entry, ...beside].flatMap(({ claims }) => claims), ...holders];
}

import { Owners } from '../../../enforce/compare/owners.ts';
import { declaredBy, type Field } from '../../../enforce/patch/fields.ts';
import { describePlace, ownersAt, type Place } from '../../../enforce/patch/places.ts';
import { firstExpiry, type HeldField, hasExpired, patchMarker, storedPatch } from '../../../enforce/patch/record.ts';
import {
  type Declaration,
  type DesiredFields,
  type Revised,
  revise,
  type Situation,
} from '../../../enforce/patch/revise.ts';
import { contentOf } from '../../../enforce/snapshot.ts';
import { isOlder } from '../../../kube/resource.ts';
import { sourceKey } from '../../../select/source.ts';
import type { Unresolved } from '../../../template/contract.ts';
import type { Topic } from '../../model/known.ts';
import { failed, IN_SYNC, type Outcome, QUEUED } from '../../model/outcome.ts';
import { patchParts } from '../../model/patches.ts';
import type { Claim } from '../../model/rows.ts';
import { describeChange } from '../apply/drift.ts';
import { keptForLookup, storedPath } from '../apply/unresolved.ts';
import { ofRenderings } from '../claimants.ts';
import { writePrecondition } from '../config/lifecycle.ts';
import { recentFight, slowedFight } from '../fights.ts';
import {
  type Action,
  type Decision,
  decisionFor,
  eitherOf,
  type Move,
  type PatchChange,
  waitFor,
  waitOn,
} from '../step.ts';
import { auditOf, entriesBeside, neighboursOf } from './neighbours.ts';
import { changeOf, claimsOnField, inTurn, isRecorded, type Patching, situationOf } from './request.ts';

const SOURCE_PATIENCE_MS = 800;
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
    const { config } = patching;
    const bySource = new Map<string, Claim[]>();
    for (const claim of claims) {
      const orphan = claim.policy.deletionPolicy === 'Orphan';
      this.declarations.set(claim, {
        ...declaredBy(contentOf(claim.desired), content, owners),
        orphan,
        expires: claim.expires,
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
      this.all.push({ source, declarations: own.flatMap((claim) => this.declarations.get(claim) ?? []), keeps });
    }
  }

  #lacksLookup(claim: Claim, place: Place): boolean {
    const gap = claim.unresolved?.find((each) =>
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
  const change = changeOf(patching, situation.content, revised.parts);
  if (change) return decisionFor(claims, write(patching, change, revised));
  if (entry.baseline === undefined) return decisionFor(claims, { step: { do: 'learnBaseline', baseline: '' } });
  if (entry.activity.driftAt !== undefined) return decisionFor(claims, { step: { do: 'clearDrift' } });
  return settle(patching, desired, revised);
}

function write(patching: Patching, change: PatchChange, { parts, held, set }: Revised): Move {
  const { entry, config, live } = patching;
  const wasInPlace = isRecorded(patching, parts);
  // After a restart, only the server can say whether it would store the values any differently.
  if (wasInPlace && set.length > 0 && entry.baseline === undefined)
    return inTurn(patching, { do: 'dryRunPatch', ...change, held });
  const obstacle = writePrecondition(config, entry.kind.name) ?? ownSourceIsRendered(patching);
  if (obstacle) return obstacle;
  const stored = storedPatch(contentOf(live).metadata.annotations, live.uid, config);
  if (wasInPlace && set.length === 0 && stored?.isSealed === false)
    return inTurn(patching, { do: 'patch', ...change, held, action: { kind: 'marked' } });
  // Sources that come one after another to the same object are no fight.
  const before = patchParts(entry).length;
  if (before > 0 && parts.length > before)
    return inTurn(patching, { do: 'patch', ...change, held, action: { kind: 'updated' } });

  const slowed = slowedFight(patching);
  if (slowed) return slowed;
  const action: Action = wasInPlace ? { kind: 'repaired', summary: describeEdit(patching, set) } : { kind: 'updated' };
  const symptom = action.kind === 'repaired' ? action.summary : 'what it renders keeps changing';
  return inTurn(patching, { do: 'patch', ...change, held, action, symptom });
}

/** An edit to an object that is its own source may change what is wanted of it, so it is not undone unread. */
function ownSourceIsRendered({ entry, config, live, now }: Patching): Move | undefined {
  const { sources, pairs, rendering } = config;
  const pair = entry.kind.type === sources.type ? pairs.get(sourceKey(entry)) : undefined;
  const { driftAt } = entry.activity;
  if (!pair || driftAt === undefined || now.elapsed - driftAt > SOURCE_PATIENCE_MS) return undefined;
  const seen = sources.collections[0].objects.get(pair.source)?.metadata.resourceVersion ?? '';
  const isBehind = rendering.has(pair) || isOlder(seen, live.resourceVersion);
  return isBehind ? { step: waitFor(SOURCE_PATIENCE_MS / 10, pair) } : undefined;
}

function settle(patching: Patching, desired: DesiredPatch, { conflicts, parts }: Revised): Decision {
  const { config, live } = patching;
  const isStored = contentOf(live).metadata.annotations[patchMarker(config.key)] !== undefined;
  const fight = recentFight(patching);
  const outcomes = [...desired.declarations].map(([claim, declaration]): [Claim, Outcome] => {
    const [conflict, gap] = [conflicts.get(declaration), desired.lookupsMissing.get(claim)];
    if (conflict) return [claim, failed('Conflict', conflict)];
    if (gap) return [claim, keptForLookup(gap)];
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
  return [...beside, ...beside.flatMap(({ claims }) => claims)];
}

function describeEdit({ live }: Patching, set: readonly Field[]): string {
  if (set.length === 0) return "the patch's markers were changed";
  const [content, owners] = [contentOf(live), Owners.of(live.managers, '')];
  const places = set.map(({ place }) => describePlace(place));
  const culprits = [...new Set(set.flatMap(({ place }) => ownersAt(content, owners, place).others))];
  return describeChange(places, culprits);
}

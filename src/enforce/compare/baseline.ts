import { type Json, type JsonObject, sameJson } from '../../api/object.ts';
import { isOurManager } from '../records/record.ts';
import type { Live } from '../snapshot.ts';
import type { Target } from '../target.ts';
import { type DeclaredValue, type Difference, differenceAt, differences, fingerprint, isVisible } from './compare.ts';
import { spelling } from './list-items.ts';
import { Owners } from './owners.ts';
import { isWholeItem, itemsBeside, type Place, placeId, valueAt } from './places.ts';
import { isRespelling, lacksPart } from './respelling.ts';
import { makesHeadless } from './whole.ts';

/**
 * The differences that the server itself makes to our writes: defaults, `1000m` becoming `1`, mutating webhooks.
 * Writing again would not change them, and they count as in sync, except those that `isDropped` or `isStuck` tells
 * apart. Kept as fingerprints of place, wanted value and found value, joined by spaces.
 * Undefined until the server has shown us one of its answers.
 */
export type Baseline = string | undefined;

/** Goes before a fingerprint, in a further word of the baseline, where the server ignores updates. */
const STUCK = '!';

export function beyond(baseline: Baseline, found: readonly Difference[]): readonly Difference[] {
  if (!baseline || found.length === 0) return found;
  const accepted = new Set(baseline.split(' '));
  return found.filter((difference) => !accepted.has(fingerprint(difference)));
}

export function baselineOf(accepted: readonly Difference[]): string {
  return accepted.map(fingerprint).join(' ');
}

export function joined(...baselines: readonly string[]): string {
  return baselines.filter((part) => part !== '').join(' ');
}

export function baselineOfStuck(stuck: readonly Difference[]): string {
  return stuck.map((difference) => STUCK + fingerprint(difference)).join(' ');
}

/** Of a difference within the baseline: the server does not store what the template declares here. */
export function isDropped(difference: Difference): boolean {
  return difference.kind === 'set' && lacksPart(difference.value, difference.found);
}

/** Of a difference within the baseline: the server ignores updates here, so only a new object can be right. */
export function isStuck(baseline: Baseline, difference: Difference): boolean {
  if (difference.kind === 'remove' && makesHeadless(difference.path, difference.found)) return true;
  return baseline?.includes(STUCK) === true && baseline.includes(STUCK + fingerprint(difference));
}

/** Another value is stored. A webhook may have rewritten ours, or the server may have kept an earlier one. */
export function isReplaced(difference: Difference): difference is Difference & { kind: 'set' } {
  return difference.kind === 'set' && !isDropped(difference) && !isRespelling(difference.value, difference.found);
}

/** Admission leaves no field manager, so what it did to a new object looks like our own write, or like nobody's. */
export function mayDateFromCreation(difference: Difference): boolean {
  const { kind, found } = difference;
  if (kind === 'remove') return isUnownedExtra(difference);
  return kind === 'set' && found !== undefined && isUnedited(difference);
}

/** No other field manager has had a hand in it. */
export function isUnedited(difference: Difference): boolean {
  return isVisible(difference) && difference.others.every(isOurManager);
}

/** Undefined if the object is not as it was sent, and has to be looked at again. */
export function baselineFromCreate(found: readonly Difference[]): Baseline {
  return found.some(isDropped) && found.every(isVisible) ? undefined : baselineOf(found);
}

/** Whether only a dry run can tell if these are drift. If our markers need a write anyway, that write will tell. */
export function needsDryRun(baseline: Baseline, found: readonly Difference[]): boolean {
  // Our POST owns the server's defaults too.
  const mayBeDefault = ({ kind, ours, others }: Difference): boolean =>
    kind === 'remove' && !ours && others.every(isOurManager);
  return baseline === undefined && found.length > 0 && (found.every(isVisible) || found.some(mayBeDefault));
}

/** From the answer to a dry run that undid every difference. The run changed who owns what, so that is put back. */
export function baselineFromDryRun(target: Target, live: Live, answer: Live): string {
  return baselineOf(differences(target, { ...answer, managers: live.managers }).filter(isVisible));
}

/** When the server refuses that dry run, what nobody owns is taken to be its own, such as a Job's selector. */
export function baselineWithoutDryRun(found: readonly Difference[]): string {
  return baselineOf(found.filter(isUnownedExtra));
}

/** Undefined if the answer leaves a doubt. `earlier` is the baseline that the write was decided by. */
export function baselineFromUpdate(
  target: Target,
  before: readonly Difference[],
  answer: Live,
  earlier?: Baseline,
): Baseline {
  const known = new Map(before.map(({ place, found }) => [placeId(place), found]));
  const after = differences(target, answer);
  const isUnmoved = (difference: Difference): boolean =>
    isReplaced(difference) && sameJson(known.get(placeId(difference.place)), difference.found);
  const isWrong = after.some((difference) => isDropped(difference) || isStuck(earlier, difference));
  // An apply leaves other people's extras in place, so one that we did not know of proves nothing about the server.
  const hasNewExtra = after.some(({ kind, place }) => kind === 'remove' && !known.has(placeId(place)));
  // A dry run cannot account for our markers or for ownership, so doubting such an answer would only repeat the write.
  const isInDoubt =
    after.every(isVisible) &&
    (isWrong || beyond(earlier, after).some(isUnmoved) || mayBeOutdated(before, after, earlier));
  return hasNewExtra || isInDoubt ? undefined : baselineOf(after);
}

/** The server derives some defaults from the field beside them, and leaves them as they are when that changes. */
function mayBeOutdated(before: readonly Difference[], after: readonly Difference[], earlier: Baseline): boolean {
  const written = new Set(beyond(earlier, before));
  const parentOf = ({ place }: Difference): string => placeId(place.slice(0, -1));
  const parents = new Set([...written].filter(isVisible).map(parentOf));
  const untried = new Set(before.filter((each) => each.kind === 'remove' && !written.has(each)).map(fingerprint));
  return after.some((each) => parents.has(parentOf(each)) && untried.has(fingerprint(each)));
}

/** From the server's answer to a write, or a dry run, of content that had all these fields. */
export function baselineFromPatch(sent: JsonObject, answer: JsonObject, fields: readonly DeclaredValue[]): string {
  const target = { content: answer, owners: Owners.of([], '') };
  return baselineOf(
    fields.flatMap((field) => {
      const difference = differenceAt(target, field);
      if (!difference || !isWholeItem(field.place)) return difference ?? [];
      return { ...difference, found: respeltItem(sent, answer, field.place) };
    }),
  );
}

/** The items that the answer lacks are paired, in order, with those that are new in it. */
function respeltItem(sent: JsonObject, answer: JsonObject, place: Place): Json | undefined {
  const only = (one: JsonObject, other: JsonObject): Json[] => {
    const shared = itemsBeside(other, place).map(spelling);
    return itemsBeside(one, place).filter((item) => {
      const index = shared.indexOf(spelling(item));
      if (index >= 0) shared.splice(index, 1);
      return index < 0;
    });
  };
  return only(answer, sent)[only(sent, answer).indexOf(valueAt(sent, place) ?? null)];
}

export function isUnownedExtra({ kind, ours, others }: Difference): boolean {
  return kind === 'remove' && !ours && others.length === 0;
}

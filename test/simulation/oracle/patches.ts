import { isDeepStrictEqual } from 'node:util';
import type { Call } from '../runtime/call.ts';
import { tokenOf } from '../world/interventions.ts';
import { keyOfObject, type Stored } from '../world/objects.ts';
import { besideSlots, type Part, partsOf, SLOTS, type Slot, valueAt } from '../world/patches.ts';
import { configObjection } from './deletes.ts';
import { type Evidence, policiesOf } from './evidence.ts';
import { breaksPause } from './pauses.ts';
import { type Claim, type Moment, slotOf } from './wants.ts';

/** A write in mode Patch that the server is taking. */
export interface Patch extends Evidence {
  readonly call: Call;
  readonly config: string;
  readonly before: Stored;
  readonly after: Stored;
  readonly now: number;
}

export function objectionToPatch(patch: Patch): string | undefined {
  const { history, call, config, before, after } = patch;
  const own = history.pastPatches(keyOfObject(after)).filter((claim) => claim.config === config);
  if (own.length === 0) return 'the config never patched it';
  if (!isDeepStrictEqual(besideSlots(before), besideSlots(after))) return 'it changed what no patch declares';
  if (breaksPause(patch, call, config, own)) return 'it is paused';
  const staying = partsOf(after).filter((part) => part.config === config);
  const withdrawn = partsOf(before).filter(
    (part) => part.config === config && !staying.some(({ source }) => source === part.source),
  );
  return [
    ...SLOTS.map((slot) => objectionAtSlot(patch, slot, own)),
    ...(isRecordSound(patch, after) ? withdrawn.map((part) => objectionToWithdrawal(patch, part, own)) : []),
  ].find(Boolean);
}

/** Nobody has touched the patches' markers. */
export function isRecordSound({ origins }: Evidence, object: Stored): boolean {
  return !origins.of(object).patchesTouched;
}

function objectionAtSlot(patch: Patch, slot: Slot, own: readonly Claim[]): string | undefined {
  const { history, origins, config, before, after } = patch;
  const [from, to] = [valueAt(before, slot), valueAt(after, slot)];
  const holders = (object: Stored): string[] =>
    partsOf(object).flatMap((part) => (part.slots.includes(slot) ? part.config : []));
  if (from === to && (holders(after).length > 0 || !holders(before).includes(config))) return undefined;
  const declared = own.filter((claim) => slotOf(claim) === slot);
  if (from !== to && declared.length === 0) return `it changed the ${slot}, which the config never declared`;
  if (holders(after).includes(config))
    return declared.some(({ value }) => value === to) ? undefined : `the config never declared the ${slot} ${to}`;

  // After a restore, the operator may still hold the former value that it noted before it.
  if (history.wasRestored) return undefined;
  const { former, applied, seen = [], byPatch } = origins.of(after).slots[slot] ?? {};
  if (to !== undefined && !seen.includes(to)) return `it restored the ${slot} ${to}, which it never had`;
  const isAnyPatch = history.pastPatches(keyOfObject(after)).some(({ value }) => value === from);
  if (from !== to && !byPatch && !isAnyPatch) return `it withdrew someone else's ${slot}`;
  if (!isRecordSound(patch, after)) return undefined;
  // Format 1 did not store the former value of a Secret's key.
  const wasUnstored = after.kind === 'Secret' && slot !== 'label' && origins.of(after).wasInFormat1;
  const expected = wasUnstored && to === undefined ? undefined : former;
  const isLeft = byPatch && to !== former && to !== expected;
  if (from === to) return isLeft && !mayLeave(patch, declared) ? `it left its ${slot}` : undefined;
  const holder = partsOf(after).find(({ slots, freed }) => slots.includes(slot) && !freed.includes(slot));
  if (holder) return `it withdrew the ${slot} that ${holder.config} holds`;
  if (declared.every((claim) => isAlwaysOrphan(patch, claim))) return `it withdrew the ${slot}, which is an orphan`;
  // What another config's Orphan left there is the former value for a patch that came after it.
  const isOrphaned = (claim: Claim): boolean =>
    claim.config !== config &&
    slotOf(claim) === slot &&
    claim.value === to &&
    claim.template.deletionPolicy === 'Orphan';
  const isLater = to !== undefined && (to === applied || history.pastPatches(keyOfObject(after)).some(isOrphaned));
  return to === expected || isLater ? undefined : `it restored the ${slot} ${to}, not ${expected}`;
}

function isAlwaysOrphan({ history }: Evidence, claim: Claim): boolean {
  const policies = [claim.template.deletionPolicy, ...policiesOf(claim, history.present)];
  return policies.every((policy) => policy === 'Orphan');
}

function mayLeave({ history, config, after }: Patch, declared: readonly Claim[]): boolean {
  const isSparing = ({ configs }: Moment): boolean => {
    const { suspended, templates = [] } = configs.get(config) ?? {};
    return suspended || templates.some(({ mode, deletionPolicy }) => mode === 'Patch' && deletionPolicy === 'Orphan');
  };
  const isEnforced = history.pastClaims(keyOfObject(after)).length > 0;
  return (isEnforced && declared.some((claim) => slotOf(claim) !== 'note')) || history.moments.some(isSparing);
}

/** It passes the guards of a prune, so it is right if it is at any moment since the check. */
function objectionToWithdrawal(patch: Patch, part: Part, own: readonly Claim[]): string | undefined {
  const { history, origins, call, before, after, now } = patch;
  const { knowledge, sentAt } = call;
  const key = keyOfObject(before);
  const isOfPart = ({ config, source }: Claim): boolean => config === part.config && source === part.source;
  const isWanted = ({ patches }: Moment): boolean => patches.get(key)?.some(isOfPart) ?? false;
  const wantedAt = origins.of(before).partsWantedAt[`${part.config} ${part.source}`] ?? 0;
  const unwantedAt = Math.max(wantedAt, history.since(wantedAt).find((moment) => !isWanted(moment))?.at ?? now);
  const changesValues = SLOTS.some((slot) => valueAt(before, slot) !== valueAt(after, slot));

  const objectionAt = (moment: Moment): string | undefined => {
    const config = moment.configs.get(part.config);
    const claim = own.findLast(isOfPart);
    if (isWanted(moment)) return `${part.config} wants it for ${part.source}`;
    if (!config || !claim) return 'its config went without withdrawing it';
    const isApproved = config.approved.includes(tokenOf(before, part.unwantedSince, part.source));
    if (!config.deleting && !isApproved && now < unwantedAt + config.delayMs) return 'its delay has not passed';
    // Deleting a suspended config takes only the markers off.
    const suspended = config.suspended && (changesValues || !config.deleting);
    return configObjection({ ...config, suspended }, claim, knowledge.sawOrphaning(config.uid, sentAt), now);
  };
  const objections = knowledge.stillPossible(history.since(knowledge.checkedSince(sentAt)), sentAt).map(objectionAt);
  return objections.includes(undefined)
    ? undefined
    : `it withdrew the patch, but ${[...new Set(objections)].join(', or ')}`;
}

import { keyOfObject, type Stored } from '../world/objects.ts';
import { type Part, partsOf, recordedPartsOf, valueAt } from '../world/patches.ts';
import { isShutOut } from './adoption.ts';
import type { Evidence } from './evidence.ts';
import { mayWait } from './order.ts';
import { isRecordSound } from './patches.ts';
import { type Claim, isTroubled, slotOf } from './wants.ts';

export function isPatched({ cluster }: Evidence, claim: Claim): boolean {
  const object = cluster.get(claim.key);
  return object !== undefined && valueAt(object, slotOf(claim)) === claim.value;
}

/** Whether the patch may not get its field: the object is frozen, or another patch or a template has the field. */
export function patchMayYield(evidence: Evidence, claim: Claim): boolean {
  const { cluster, history } = evidence;
  const object = cluster.get(claim.key);
  if (!object) return false;
  const rivals = history.present.patches.get(claim.key) ?? [];
  return isObstructed(evidence, object, claim) || rivals.some((rival) => isRival(rival, claim));
}

/** Of patches that want different values, one must have its way. */
export function unpatched(evidence: Evidence): string[] {
  const { cluster, history } = evidence;
  return [...history.present.patches].flatMap(([key, claims]) => {
    const object = cluster.get(key);
    const isDue = (claim: Claim): boolean =>
      object !== undefined &&
      !history.present.configs.get(claim.config)?.suspended &&
      !isObstructed(evidence, object, claim) &&
      !claims.some((other) => slotOf(other) === slotOf(claim) && isPatched(evidence, other));
    return claims.filter(isDue).map((claim) => `${key} lacks the ${slotOf(claim)} of ${claim.config}`);
  });
}

/** The parts of patches that their sources no longer render. */
export function leftoverParts({ cluster, history }: Evidence): (Part & { object: Stored })[] {
  return cluster.everything().flatMap((object) => {
    const claims = history.present.patches.get(keyOfObject(object)) ?? [];
    return recordedPartsOf(object)
      .filter((part) => !claims.some(({ config, source }) => config === part.config && source === part.source))
      .map((part) => ({ ...part, object }));
  });
}

function isRival(one: Claim, other: Claim): boolean {
  return slotOf(one) === slotOf(other) && one.value !== other.value;
}

function isObstructed(evidence: Evidence, object: Stored, claim: Claim): boolean {
  const { claims, configs, patches } = evidence.history.present;
  if (isShutOut(evidence, claim) || mayWait(evidence, claim)) return true;
  const slot = slotOf(claim);
  const enforces = ({ value, template: { mode = 'Enforce' } }: Claim): boolean =>
    value !== claim.value && (mode === 'Enforce' || mode === 'Exact');
  const isHeldBack = ({ config, source, slots }: Part): boolean =>
    slots.includes(slot) &&
    (isTroubled(configs.get(config)) ||
      !isRecordSound(evidence, object) ||
      !patches.get(claim.key)?.some((other) => other.config === config && other.source === source)) &&
    (config !== claim.config || source !== claim.source);
  const mayEnforce = (past: Claim): boolean => isTroubled(configs.get(past.config));
  if (slot === 'value' && evidence.history.pastClaims(claim.key).some(mayEnforce)) return true;
  if (object.immutable || (slot === 'value' && claims.get(claim.key)?.some(enforces))) return true;
  return partsOf(object).some(isHeldBack);
}

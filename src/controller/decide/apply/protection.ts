import { PROTECTED_BY_LABEL, PROTECTION_LABEL } from '../../../api/markers.ts';
import type { StringMap } from '../../../api/object.ts';
import { disagreement } from '../../../enforce/compare/disagreement.ts';
import { Pool } from '../../../enforce/pool.ts';
import { configId } from '../../../enforce/records/digest.ts';
import type { Claim, Entry } from '../../model/rows.ts';

const configIds = new Pool(configId);

/**
 * The labels that put the object under one config's policy: its holder's, or else a sharer's. A sharer's policy must let
 * the holder's account pass, or it would stop the repairs.
 */
export function protectionOf({ claims }: Entry, holder: Claim): StringMap | undefined {
  if (claims.length === 1 && !holder.policy.lock) return undefined;
  const { user } = holder.pair.plan;
  const canProtect = (claim: Claim): boolean =>
    claim.policy.lock !== undefined &&
    (user === undefined || user === claim.pair.plan.user) &&
    disagreement(holder, claim) === undefined;
  const protector = holder.policy.lock ? holder : claims.filter(canProtect).sort(byConfigAndTemplate)[0];
  const lock = protector?.policy.lock;
  return lock && { [PROTECTED_BY_LABEL]: configIds.get(protector.pair.config.key), [PROTECTION_LABEL]: lock.name };
}

function byConfigAndTemplate(a: Claim, b: Claim): number {
  const [first, second] = [a.pair.config.key, b.pair.config.key];
  return first === second ? a.policy.index - b.policy.index : first < second ? -1 : 1;
}

import { patches } from '../../../enforce/policy.ts';
import { isBinding } from '../../../enforce/prune/access.ts';
import { stoodBeside } from '../../model/siblings.ts';
import { placeOf } from '../claimants.ts';
import type { Candidate } from '../prune/candidate.ts';

/**
 * Whether a withdrawal leaves all of a part's fields. The record says which fields are orphans, so this is for a spec that
 * is newer than the record. It does not say which template a field came from, so a subject is never left on a guess.
 */
export function leavesFields({ entry, config, unwanted }: Candidate): boolean {
  const { plan } = config;
  if (plan.suspended) return true;
  const last = unwanted.lastClaim?.policy;
  const policies = plan.prunePolicies.filter(({ mode }) => mode === 'Patch');
  const orphans = policies.filter(({ deletionPolicy }) => deletionPolicy === 'Orphan');
  const reaching = plan.templates.filter((each) => patches(each) && each.reach(placeOf(entry)).length > 0);
  const isAccess = isBinding(entry.kind.type);

  if (orphans.some(({ textDigest }) => textDigest === last?.textDigest)) {
    const isNews = last?.deletionPolicy !== 'Orphan';
    const isAlone = reaching.every(({ policy }) => policy.deletionPolicy === 'Orphan');
    return isAccess ? isNews && isAlone : isNews || isAlone;
  }
  if (isAccess || orphans.length === 0 || orphans.length < policies.length) return false;
  // One that stood beside the template which has gone says nothing about that one's fields.
  return plan.invalid !== undefined || reaching.some((each) => !stoodBeside(config, each, last?.textDigest));
}

import { digest } from '../../../../enforce/records/digest.ts';
import { sourcesOfAccess } from '../../../../enforce/records/record.ts';
import type { CompiledTemplate } from '../../../model/plan.ts';
import type { Pair } from '../../../model/rows.ts';
import { stoodBeside } from '../../../model/siblings.ts';
import {
  claimsOfSharer,
  failingTemplates,
  firstUnknown,
  mayStillRender,
  placeOf,
  sourcesReaching,
  spellsOut,
} from '../../claimants.ts';
import type { Candidate } from '../../prune/candidate.ts';
import { holdUntilKnown, isAccess, msUntilExpiry, orUntilExpiry } from '../../prune/candidate.ts';
import type { Move } from '../../step.ts';

/** A config that the record names as a sharer may still want the object, as long as its rendering is not known. */
export function sharersAreRendered(candidate: Candidate): Move | undefined {
  const { entry, model, config, record, barrier } = candidate;
  const counts = (pair: Pair): boolean => !isAccess(candidate) || sharingTemplateFails(candidate, pair);
  const missing = firstUnknown(record.shared ?? [], (key) =>
    claimsOfSharer(model, key, placeOf(entry), { barrier, counts }),
  );
  if (!missing) return undefined;
  // The record names that config, so it takes the object up when this one goes.
  const isLeftToSharer = config.key === record.config || config.life !== 'active';
  return orUntilExpiry(candidate, missing, holdUntilKnown(missing, barrier, isLeftToSharer ? 'kept' : 'held'));
}

/** Only a template that has rendered the access holds it, and the holder's does so only until it expires. */
function sharingTemplateFails(candidate: Candidate, pair: Pair): boolean {
  const { record, unwanted } = candidate;
  const sources = sourcesOfAccess(record);
  if (sources !== 'any' && !sources.includes(digest(pair.source))) return false;
  const hasExpired = pair.config.key === record.config && msUntilExpiry(candidate) <= 0;
  const texts = [record.text, unwanted.lastClaim?.policy.textDigest, ...(record.otherTemplates ?? [])];
  const own = pair.plan.templates.filter(({ policy }) => texts.includes(policy.textDigest));
  const failing = failingTemplates(pair);
  if (own.length > 0)
    return own.some((each) => failing.includes(each) && !(hasExpired && each.policy.textDigest === record.text));
  const suspects = failing.filter((each) => !texts.some((text) => stoodBeside(pair.config, each, text)));
  return !hasExpired && mayBeEdited(candidate, pair, suspects);
}

/** If some templates evidently render the object, one that could be rendering anything is not what its own became. */
function mayBeEdited({ entry }: Candidate, pair: Pair, suspects: readonly CompiledTemplate[]): boolean {
  const evident = pair.plan.templates.filter((template) => {
    const reaching = sourcesReaching([template], placeOf(entry));
    return spellsOut(template, placeOf(entry)) || (reaching !== 'any' && reaching.length > 0);
  });
  if (evident.length > 0) return suspects.some((each) => evident.includes(each));
  return suspects.length > 0 && mayStillRender(pair, entry);
}

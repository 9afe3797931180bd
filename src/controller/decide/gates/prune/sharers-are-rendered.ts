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

/**
 * A record does not name its sharers' templates. If some evidently render the object, only their failures hold access, and
 * not that of one which could be rendering anything. The recorded template's holds it only until it expires. A template
 * that cannot render the object never holds it.
 */
function sharingTemplateFails(candidate: Candidate, pair: Pair): boolean {
  const { entry, record, unwanted } = candidate;
  const sources = sourcesOfAccess(record);
  if (sources !== 'any' && !sources.includes(digest(pair.source))) return false;
  const hasExpired = msUntilExpiry(candidate) <= 0;
  const isRecorded = ({ policy }: CompiledTemplate): boolean =>
    pair.config.key === record.config && policy.textDigest === record.text;
  const spellsItOut = (template: CompiledTemplate): boolean => spellsOut(template, placeOf(entry));
  const evident = pair.plan.templates.filter((template) => {
    const reaching = sourcesReaching([template], placeOf(entry));
    return isRecorded(template) || spellsItOut(template) || (reaching !== 'any' && reaching.length > 0);
  });
  const holds = (template: CompiledTemplate): boolean =>
    evident.includes(template) && !(hasExpired && isRecorded(template));
  const removed = [record.text, unwanted.lastClaim?.policy.textDigest];
  const suspects = failingTemplates(pair).filter(
    (each) => spellsItOut(each) || !removed.some((text) => stoodBeside(pair.config, each, text)),
  );
  return evident.length === 0 ? suspects.length > 0 && mayStillRender(pair, entry) : suspects.some(holds);
}

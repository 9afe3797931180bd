import { templatesInUse } from '../../../model/revisions.ts';
import type { ConfigState, Pair } from '../../../model/rows.ts';
import { failedCollection } from '../../../model/sources.ts';
import { canClaim, claimsOfContender, firstUnknown, placeOf, sourcesReaching } from '../../claimants.ts';
import type { Candidate } from '../../prune/candidate.ts';
import { holdUntilKnown, isAccess } from '../../prune/candidate.ts';
import type { Contender, Move } from '../../step.ts';

/** A config that never had the object may be about to render it. Its errors hold the object, unless that is access. */
export function contendersAreRendered(candidate: Candidate): Move | undefined {
  const { record, barrier } = candidate;
  const hidesClaim = ({ config, source }: Pair): boolean =>
    !isAccess(candidate) && !(config.key === record.config && source === record.source);
  const missing = firstUnknown(contendersOf(candidate), (each) => claimsOfContender(each, barrier, hidesClaim));
  return missing && holdUntilKnown(missing, barrier);
}

/** The configs whose sources and lookups could say that the object, or an orphan in it, is wanted after all. */
export function contendersOf(candidate: Candidate): Contender[] {
  const { entry, model, record } = candidate;
  const counts = (config: ConfigState): boolean =>
    canClaim(config) && !(failedCollection(config.sources) && isAccess(candidate));
  return model.configs.all.filter(counts).flatMap((config) => {
    const templates = templatesInUse(config);
    const orphaning = entry.isNamespace ? templates.filter(({ policy }) => policy.deletionPolicy === 'Orphan') : [];
    const reached = [
      sourcesReaching(templates, placeOf(entry)),
      sourcesReaching(orphaning, { namespace: entry.name }),
      config.key === record.config ? [record.source] : [],
    ];
    const sources: Contender['sources'] = reached.includes('any') ? 'any' : [...new Set(reached.flat())];
    return sources.length > 0 ? [{ config, sources }] : [];
  });
}

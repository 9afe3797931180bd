import { patches } from '../../../../enforce/policy.ts';
import type { CompiledTemplate } from '../../../model/plan.ts';
import { templatesInUse } from '../../../model/revisions.ts';
import { type ConfigState, type Pair, writes } from '../../../model/rows.ts';
import { failedCollection } from '../../../model/sources.ts';
import {
  canClaim,
  claimsOfContender,
  failingTemplates,
  failsToReach,
  firstUnknown,
  placeOf,
  reaches,
  sourcesReaching,
} from '../../claimants.ts';
import type { Candidate } from '../../prune/candidate.ts';
import { holdUntilKnown, isAccess } from '../../prune/candidate.ts';
import type { Contender, Move } from '../../step.ts';

/** A config that never had the object may be about to render it. Its errors hold the object, unless that is access. */
export function contendersAreRendered(candidate: Candidate): Move | undefined {
  const { entry, record, barrier } = candidate;
  const isHolder = ({ config, source }: Pair): boolean => config.key === record.config && source === record.source;
  const hidesClaim = (pair: Pair): boolean => !isAccess(candidate) && !isHolder(pair) && failsForIt(candidate, pair);
  const missing = firstUnknown(contendersOf(candidate), (each) =>
    claimsOfContender(each, placeOf(entry), barrier, hidesClaim),
  );
  return missing && holdUntilKnown(missing, barrier);
}

/** A failing template holds only what it could render: the object, or an orphan in it. */
function failsForIt({ entry, config }: Candidate, pair: Pair): boolean {
  // Another config's Audit keeps nothing alive, whether or not it renders.
  if (pair.config !== config && !failingTemplates(pair).some(writes)) return false;
  const orphaning = failingTemplates(pair).filter(makesOrphans);
  const mayHideOrphan =
    entry.isNamespace && orphaning.some((each) => reaches(each, { namespace: entry.name }, pair.source));
  return mayHideOrphan || failsToReach(pair, placeOf(entry));
}

/** The configs whose sources and lookups could say that the object, or an orphan in it, is wanted after all. */
export function contendersOf(candidate: Candidate): Contender[] {
  const { entry, model, record } = candidate;
  const counts = (config: ConfigState): boolean =>
    canClaim(config) && !(failedCollection(config.sources) && isAccess(candidate));
  return model.configs.all.filter(counts).flatMap((config) => {
    const templates = templatesInUse(config);
    const orphaning = entry.isNamespace ? templates.filter(makesOrphans) : [];
    const reached = [
      sourcesReaching(templates, placeOf(entry)),
      sourcesReaching(orphaning, { namespace: entry.name }),
      config.key === record.config ? [record.source] : [],
    ];
    const sources: Contender['sources'] = reached.includes('any') ? 'any' : [...new Set(reached.flat())];
    return sources.length > 0 ? [{ config, sources }] : [];
  });
}

/** The fields that a patch leaves behind do not save their Namespace. */
function makesOrphans(template: CompiledTemplate): boolean {
  return template.policy.deletionPolicy === 'Orphan' && !patches(template);
}

import { grantsAccess } from '../../../../enforce/prune/access.ts';
import { scopeOfDeletion } from '../../../../enforce/prune/data.ts';
import { isOlder } from '../../../../kube/resource.ts';
import { planFor } from '../../../model/revisions.ts';
import type { Candidate } from '../../prune/candidate.ts';
import { hold } from '../../prune/candidate.ts';
import { mayDeleteData, ownDataIn } from '../../prune/holdings.ts';
import type { Move } from '../../step.ts';
import { waitFor } from '../../step.ts';
import { contendersOf } from './contenders-are-rendered.ts';

/**
 * Watches run apart, and one can fall behind without any error. Someone who relabels a source and then moves the
 * selector has done nothing wrong, even if we hear of the second step first. So the server is asked, last of all.
 */
export function serverAgrees(candidate: Candidate): Move | undefined {
  const { findings, unwanted, config } = candidate;
  if (findings.confirmedAt === false || isSelectedByAnotherWatch(candidate))
    return hold('held', 'a watch is catching up', waitFor(1000));
  if (findings.confirmedAt !== undefined) return undefined;
  const since = Math.max(unwanted.since, config.selectedAt);
  const contenders = contendersOf(candidate);
  return {
    step: { do: 'confirm', contenders, since, deletesData: deletesData(candidate), retained: retentionsOf(candidate) },
  };
}

function retentionsOf({ entry, config, record }: Candidate): string[] {
  const names = grantsAccess(entry.kind.type) ? new Set([entry.namespace, record.source]) : [];
  return [...names].filter((name) => config.retainedNamespaces.has(name));
}

function deletesData(candidate: Candidate): boolean {
  if (candidate.disposal !== 'delete' || !mayDeleteData(candidate)) return false;
  return scopeOfDeletion(candidate.entry.kind.resource) !== undefined || ownDataIn(candidate) !== undefined;
}

/** Configs can watch one kind separately, and another's watch may be the first to show that the source is back. */
function isSelectedByAnotherWatch({ model: { sources }, config, record: { source }, findings }: Candidate): boolean {
  if (findings.confirmedAt === undefined || config.life !== 'active' || config.pairs.has(source)) return false;
  const own = config.sources.collections[0].objects.get(source)?.metadata;
  return sources.ofType(config.sources.type).some(({ collections: [{ objects, watch }] }) => {
    const theirs = watch.healthy ? objects.get(source) : undefined;
    const isAhead = theirs && (!own || isOlder(own.resourceVersion ?? '', theirs.metadata.resourceVersion ?? ''));
    return isAhead && planFor(config, source).selects(theirs, sources.identitiesOf, sources.namespaceOf);
  });
}

import { mayHaveCrd } from '../../../../api/object.ts';
import { crdName } from '../../../../kube/resource.ts';
import { failed } from '../../../model/outcome.ts';
import { templatesInUse } from '../../../model/revisions.ts';
import type { ConfigState, Unwanted } from '../../../model/rows.ts';
import { placeOf, sourcesReaching } from '../../claimants.ts';
import type { Candidate } from '../../prune/candidate.ts';
import { hold } from '../../prune/candidate.ts';
import type { Move } from '../../step.ts';
import { waitFor } from '../../step.ts';

/** After a source CRD is installed anew, its objects get this long to be restored. */
const RESTORE_GRACE_MS = 10 * 60_000;

/** A source that has vanished with its CRD was not deleted by anyone. */
export function sourcesWereMeantToGo(candidate: Candidate): Move | undefined {
  const { model, record } = candidate;
  for (const key of new Set([record.config, ...(record.shared ?? [])])) {
    const config = model.configs.get(key);
    const move = config && sourceMayReturn(candidate, config);
    if (move) return move;
  }
  return undefined;
}

/** Why this config may have the candidate's source again, if it may. */
export function sourceMayReturn(candidate: Candidate, config: ConfigState): Move | undefined {
  const { shared, source } = candidate.record;
  if (config.life !== 'active' || !mayHaveCrd(config.sources.collections[0].resource)) return undefined;
  const isStillSelected = !shared?.includes(config.key) && config.pairs.has(source);
  return isStillSelected ? undefined : crdTrouble(candidate, config);
}

/** A source that went with its CRD leaves no trace in the record of an object that another source has held since. */
function mayHaveOtherSources({ entry, record }: Candidate, config: ConfigState): boolean {
  const sources = sourcesReaching(templatesInUse(config), placeOf(entry));
  return sources === 'any' || sources.some((source) => source !== record.source);
}

/** The last claim may have gone under another kind of source, a sharer's or an edit's. That says nothing about these CRDs. */
function lastClaimUnder({ unwanted: { lastClaim } }: Candidate, { sources }: ConfigState): Unwanted['lastClaim'] {
  return lastClaim?.sourceType === sources.type ? lastClaim : undefined;
}

function crdTrouble(candidate: Candidate, config: ConfigState): Move | undefined {
  const { entry, unwanted, record, findings, now } = candidate;
  const { sources } = config;
  const crds = findings.crds?.get(sources);
  if (!crds) return { step: { do: 'checkCrds', sources, since: unwanted.since } };
  const gone = sources.collections.find((_, i) => !crds[i]?.present);
  if (gone) {
    const outcome = failed(
      'SourceAPIUnavailable',
      `not pruned: the CRD ${crdName(gone.resource)} is being deleted, or is gone`,
    );
    return { outcome, step: waitFor(5000, sources) };
  }
  const installed = crds.flatMap((crd) => (crd.present ? [crd] : []));
  const newest = Math.max(...installed.map(({ created }) => created));
  const { sourceCrds, sourceCreated = '' } = lastClaimUnder(candidate, config) ?? {};
  const isOlder = (entry.live?.created ?? 0) * 1000 < newest;
  const predatesCrds =
    sourceCrds === undefined
      ? isOlder || Date.parse(sourceCreated) < newest
      : sourceCrds !== installed.map(({ uid }) => uid).join();
  const afterMs = newest + RESTORE_GRACE_MS - now.wall;
  // A User is back only with its Identities, which may come later.
  const isBack = sources.kind !== 'User' && !record.shared && sources.collections[0].objects.has(record.source);
  const awaitsSource = (predatesCrds && !isBack) || (isOlder && mayHaveOtherSources(candidate, config));
  if (!awaitsSource || afterMs <= 0) return undefined;
  return hold(
    'kept',
    `its ${sources.collections[0].resource.kind} went with a CRD that is now back, and has ten minutes to be restored`,
    waitFor(afterMs),
  );
}

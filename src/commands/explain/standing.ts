import { readInterventions } from '../../api/interventions.ts';
import { sameJson } from '../../api/object.ts';
import type { Outcome } from '../../controller/model/outcome.ts';
import { isPatchTable } from '../../controller/model/patches.ts';
import type { ConfigState } from '../../controller/model/rows.ts';
import { shownRef } from '../../controller/model/secrets.ts';
import { contentOf } from '../../enforce/snapshot.ts';
import { tokenOf } from '../common/marks.ts';
import { type ObjectName, Reported, type Standing, standing } from '../common/reported.ts';
import { APPROVED, CONFIG_GONE, waitsForGuards } from '../common/rows.ts';
import { withoutMarkers } from '../dry-run/masking.ts';
import type { Change } from '../dry-run/recording-writer.ts';
import { lackOfRights, lackToRender } from '../dry-run/rights.ts';
import type { Examined } from './examine.ts';
import { recordIn } from './focus.ts';

export function nameOf({ entry }: Examined): ObjectName {
  const { resource, namespace, name } = shownRef(entry);
  return { apiVersion: resource.apiVersion, kind: resource.kind, namespace, name };
}

/**
 * Where an object stands for one config. That is the controller's outcome, but for what only the running operator can
 * know: what its own rights allow, who keeps undoing its repairs, and how much else waits to be pruned.
 */
export function standingOf(finding: Examined, config: ConfigState, outcome: Outcome | undefined): Standing {
  // To a caller who may not read its source or a lookup, an object only seems to be no longer rendered.
  const sources = finding.leftovers.map(({ source }) => source);
  const blindness = outcome?.reason === 'PruneHeld' ? lackToRender(config, sources) : undefined;
  const own = blindness ? standing('Unknown', blindness) : decided(finding, config, outcome);
  const reported = new Reported(config.object);
  const told = reported.isCurrent ? reported.about(nameOf(finding)) : undefined;
  // The status is from before the approval, or the object would be gone.
  if (!outcome && finding.change && isApproved(finding, config) && (!told || waitsForGuards(told))) return APPROVED;
  if (told && overrules(told, own)) return told;
  const blocked =
    isOpen(own) && !blindness && finding.pruner && reported.objects.find(({ state }) => state === 'PruneBlocked');
  if (blocked) return standing(blocked.state, blocked.message);
  return own.state === 'Pending' ? withHint(own, reported) : own;
}

/** Whether the dry run leaves the state to what the running operator does next. */
function isOpen({ state }: Standing): boolean {
  return ['Pending', 'PrunePending', 'Unknown'].includes(state);
}

/** Whether the status knows better than the dry run. It alone can know of a fight over an object that is in sync. */
function overrules(told: Standing, own: Standing): boolean {
  if (told.state === 'Contested') return isOpen(own) || own.state === 'InSync';
  return isOpen(own) && told.state !== 'InSync';
}

/** Adds why a pending change may not have been made yet. */
function withHint(own: Standing, { ready, isCurrent }: Reported): Standing {
  const hint =
    isCurrent && ready?.status === 'False'
      ? `its config's status says ${ready.reason}: ${ready.message}`
      : 'if this lasts, check that the operator is running';
  return standing(own.state, [own.message, hint].filter(Boolean).join('; '));
}

/** The change, unless it is to our markers alone. */
export function visibleChange(finding: Examined): Change | undefined {
  const { change, entry } = finding;
  if (change?.verb !== 'update' || !change.before || !change.after) return change;
  const [from, to] = [withoutMarkers(contentOf(change.before)), withoutMarkers(contentOf(change.after))];
  // A sharer whose source is not known has not been rendered here, so its labels would seem to be unwanted.
  const lacksSharer = recordIn(finding)?.shared?.some(
    (key) => !entry.claims.some(({ pair }) => pair.config.key === key),
  );
  return sameJson(from, lacksSharer ? { ...to, metadata: from.metadata } : to) ? undefined : change;
}

function isApproved({ live, leftovers }: Examined, { object }: ConfigState): boolean {
  const { approved } = readInterventions(object.metadata.annotations);
  return leftovers.some((mark) => live && approved.has(tokenOf(live.uid, mark) ?? ''));
}

function decided(finding: Examined, config: ConfigState, outcome: Outcome | undefined): Standing {
  const isPatch = isPatchTable(finding.kind);
  if (isPatch && !outcome && finding.change) return standing('Pending', 'the operator has yet to withdraw the patch');
  const change = visibleChange(finding);
  const lack = outcome && lackOfRights(outcome.message, config);
  if (lack) {
    const exists = finding.entry.knowledge === 'known' && !finding.object ? 'it does not exist, and ' : '';
    return standing('Unknown', exists + lack);
  }
  if (change && (!outcome || outcome.state === 'inSync' || (!isPatch && change.config === finding.pruner)))
    return standing('Pending', `the operator has yet to ${isPatch ? 'patch' : change.verb} it`);
  return outcome ? standing(outcome.reason, outcome.message) : CONFIG_GONE;
}

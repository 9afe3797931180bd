import { recordOf } from '../../../../enforce/records/record.ts';
import { isWatched } from '../../../../select/scope.ts';
import { entriesNamed, INTERVENTIONS_TOPIC } from '../../../model/interventions.ts';
import { configTopic, unknown } from '../../../model/known.ts';
import type { ModelView } from '../../../model/model.ts';
import { isPatchEntry } from '../../../model/patches.ts';
import type { Entry } from '../../../model/rows.ts';
import { shownIdentity } from '../../../model/secrets.ts';
import { claimsOfSource } from '../../claimants.ts';
import { describePause, paused, pauseOnEntry, pauseOnObject } from '../../pauses.ts';
import type { Candidate } from '../../prune/candidate.ts';
import { hold, holdUntilKnown } from '../../prune/candidate.ts';
import { disposalFor } from '../../prune/disposal.ts';
import type { Move } from '../../step.ts';
import { SETTLED, waitOn } from '../../step.ts';
import { sourceMayReturn } from './sources-were-meant-to-go.ts';

/** Deleting a Namespace deletes all that is in it, so the managed objects in it have a say. */
export function namespaceIsUnused(candidate: Candidate): Move | undefined {
  const { entry, model, config, record, disposal } = candidate;
  if (!entry.isNamespace || disposal !== 'delete') return undefined;
  if (!isWatched(model.settings.scope, entry.name))
    return hold('kept', 'what is in it is outside WATCH_NAMESPACE', SETTLED);
  const contents = model.kinds.contentsOf(entry.name);
  if (!contents.known) return holdUntilKnown(contents);
  const objects = [...contents.value];
  const inDoubt = objects.find(({ unwanted, ownership, activity }) => unwanted && !ownership && activity.write);
  if (inDoubt) return holdUntilKnown(unknown('pending', `${shownIdentity(inDoubt)} is being written`, inDoubt));
  const pause = holdsNothingPaused(model, entry.name, objects);
  // A Namespace cannot be the reason for keeping itself.
  if (pause || (config.sources.type === 'Namespace' && record.source === entry.name)) return pause;

  for (const object of objects) {
    const move = stillInUse(candidate, object);
    if (move) return move;
  }
  return undefined;
}

function holdsNothingPaused(model: ModelView, namespace: string, contents: readonly Entry[]): Move | undefined {
  if (!model.interventions.hasPauses) return undefined;
  const searching = model.configs.all.find(
    (config) => config.mayLackKinds && config.life === 'active' && model.interventions.pausesOf(config).size > 0,
  );
  if (searching)
    return holdUntilKnown(
      unknown(
        'pending',
        `the paused objects of ${searching.key} are looked for`,
        configTopic(searching.key),
        INTERVENTIONS_TOPIC,
      ),
    );
  const patched = model.configs.all
    .flatMap((config) => [...model.interventions.pausesOf(config).keys()])
    .flatMap((target) => entriesNamed(model, target))
    .filter((entry) => isPatchEntry(entry) && entry.live && entry.namespace === namespace);
  for (const object of [...contents, ...patched]) {
    const pause = isPatchEntry(object) ? pauseOnObject(model, object) : pauseOnEntry(model, object);
    if (!pause) continue;
    const outcome = paused(`no longer rendered, but it holds ${shownIdentity(object)}, and ${describePause(pause)}`);
    return { outcome, step: waitOn(INTERVENTIONS_TOPIC, object) };
  }
  return undefined;
}

/** Objects that the Namespace's own source has in it, through any config of that kind of source. */
function stillInUse(candidate: Candidate, object: Entry): Move | undefined {
  const { model, config, record } = candidate;
  const inUse = (): Move => hold('kept', `${record.source} still has objects in it`, waitOn(object));
  if (
    object.claims.some(({ pair }) => pair.config.sources.type === config.sources.type && pair.source === record.source)
  )
    return inUse();

  const owner = object.unwanted?.config;
  const theirs = object.ownership && recordOf(object.ownership);
  if (!theirs || owner?.sources.type !== config.sources.type || (theirs.source !== record.source && !record.shared))
    return undefined;
  if (disposalFor(object) === 'leave') return inUse();
  const claims = claimsOfSource(model, owner.key, theirs.source);
  return claims.known ? sourceMayReturn(candidate, owner) : holdUntilKnown(claims, undefined, 'kept');
}

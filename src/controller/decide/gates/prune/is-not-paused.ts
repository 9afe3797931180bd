import { isPauseKey } from '../../../../api/interventions.ts';
import { isPatchEntry } from '../../../model/patches.ts';
import {
  describePause,
  lastToEnd,
  paused,
  pauseOnEntry,
  pauseOnObject,
  pauseOnSource,
  UNTIL_PAUSES_CHANGE,
} from '../../pauses.ts';
import type { Candidate } from '../../prune/candidate.ts';
import { hold } from '../../prune/candidate.ts';
import type { Move } from '../../step.ts';

/**
 * A pause on the object or on its source holds the prune. So does a malformed pause, since it may have been meant for
 * this object.
 */
export function isNotPaused({ model, entry, config, record }: Candidate): Move | undefined {
  const pause = isPatchEntry(entry)
    ? lastToEnd([pauseOnObject(model, entry), pauseOnSource(model, config, record.source)])
    : pauseOnEntry(model, entry);
  if (pause) return { outcome: paused(`no longer rendered, but ${describePause(pause)}`), step: UNTIL_PAUSES_CHANGE };
  const unread = model.interventions.malformedOn(config).find(({ key }) => isPauseKey(key));
  return unread && hold('held', `the malformed annotation ${unread.key} may be meant to pause it`, UNTIL_PAUSES_CHANGE);
}

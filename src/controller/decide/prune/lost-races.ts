import { isAccessObject } from '../../../enforce/prune/access.ts';
import type { ObjectRecord } from '../../../enforce/records/record.ts';
import type { Live } from '../../../enforce/snapshot.ts';
import type { Entry } from '../../model/rows.ts';

const FAIR_RACES = 3;

/**
 * A write names the version that it was decided from, so a tenant who edits access without pause would keep it. After a
 * few lost races it is named by its UID alone, unless an edit could have put data into it.
 */
export function despiteEdits({ kind, activity }: Entry, live: Live, { data }: ObjectRecord): Live {
  const canHoldData = kind.name === 'Secret' && (data === undefined || data.open !== undefined);
  const isStarved = (activity.retry?.failures ?? 0) >= FAIR_RACES && isAccessObject(kind.name, data) && !canHoldData;
  // A request leaves out what is undefined.
  return isStarved ? Object.assign({}, live, { resourceVersion: undefined }) : live;
}

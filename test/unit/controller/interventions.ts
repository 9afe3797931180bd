import { APPROVAL_ANNOTATION, encodeApproval, encodePause, PAUSE_PREFIX } from '../../../src/api/interventions.ts';
import { approvalToken } from '../../../src/controller/decide/prune/approval.ts';
import { recordOf } from '../../../src/enforce/records/record.ts';
import { START } from './clock.ts';

export const HOUR = 3_600_000;

export const annotate = (world, config, annotations) => world.edit(config, { metadata: { annotations } });

/** Replaces the config's annotations with a pause of an hour for each target. */
export function pause(world, config, ...targets) {
  const encode = (target) => encodePause({ target, from: START, until: START + HOUR });
  return annotate(world, config, Object.fromEntries(targets.map((each, i) => [`${PAUSE_PREFIX}-${i}`, encode(each)])));
}

/** The annotation that approves these objects as they now are. */
export function approvalOf(world, ...objects) {
  const tokens = objects.map(world.entry).map((e) => approvalToken(e.live.uid, recordOf(e.ownership).unwantedSince));
  return { [APPROVAL_ANNOTATION]: encodeApproval(tokens) };
}

/** For each object, the write that is due, or else the reason why there is none. */
export const standing = (world, ...objects) =>
  objects.map((object) => world.next(object)).map((next) => (/^(wait|settled)$/.test(next.do) ? next.reason : next.do));

import { beyond } from '../../enforce/baseline.ts';
import { differences } from '../../enforce/compare.ts';
import { isNeverRecreated, mayRecreate } from '../../enforce/disposal.ts';
import { carriesValues, replacement } from '../../enforce/patches.ts';
import { redact } from '../../enforce/secrets.ts';
import { isCausedByOld, withoutAllocations } from '../../enforce/side-by-side.ts';
import type { ApiError } from '../../kube/errors.ts';
import { failed } from '../model/outcome.ts';
import type { Claim, Entry } from '../model/rows.ts';
import { secretsAround } from '../model/secrets.ts';
import { whileHeld } from './deleted.ts';
import { blamed } from './drift.ts';
import { isOwnSource } from './identity.ts';
import { type Move, SETTLED, waitOn } from './step.ts';
import type { Bench } from './trials.ts';
import type { View } from './view.ts';

const IMMUTABLE =
  /immutable|cannot change roleRef|may not (?:be )?change|can ?not be (?:changed|modified)|updates to \w+ spec for fields other|pod updates may not|updates to \w+ are forbidden|cannot be (?:set once created|cleared once set)/i;

/** By what the refusal says, since a webhook or a policy may send it with any code. */
export function isImmutable({ message }: ApiError): boolean {
  // Names and values are quoted, and one such as "immutable-app" must not get its object replaced.
  return IMMUTABLE.test(message.replace(/"(?:[^"\\\n]|\\.)*"|(?<!\w)'[^'\n]*'/g, ''));
}

/** We have deleted it in order to recreate it, and a finalizer holds it. */
export function isBeingReplaced({ live, activity }: Entry): boolean {
  return live?.terminating === true && live.uid === activity.carried?.old.uid;
}

/** Replaces an object whose immutable field must change: try the new one, store the old one, and only then delete. */
export function recreate({ entry, findings }: View, holder: Claim, { job, target, live }: Bench): Move {
  if (isBeingReplaced(entry)) return whileHeld(job, live, 'waiting');
  // With the source gone, nothing would render its replacement.
  const isSource = entry.claims.some(({ pair }) => isOwnSource(entry, pair.config, pair.source));
  if (isSource || !mayRecreate(entry.kind.name, holder.policy, holder.desired, live)) {
    const advice = isNeverRecreated(entry.kind.name)
      ? 'this kind is never recreated, so exclude the path'
      : `${isSource ? 'a source is never recreated, so' : 'set recreate, or'} exclude the path`;
    const cause = redact(
      blamed(findings.refusal?.message ?? '', beyond(entry.baseline, differences(target, live))),
      secretsAround(entry),
    );
    return { outcome: failed('Immutable', `an immutable field must change; ${advice}: ${cause}`), step: SETTLED };
  }
  if (holder.pair.config.rendering.has(holder.pair)) return { step: waitOn(holder.pair) };

  if (!live.terminating && findings.replacement !== 'accepted') {
    const { content } = replacement(target, live);
    if (!findings.replacement)
      return { step: { do: 'tryReplacement', job, content: withoutAllocations(entry.kind.name, content, live) } };
    if (!isCausedByOld(findings.replacement, job.resource.plural, content, live))
      return { step: { do: 'giveUp', error: findings.replacement } };
  }
  const { carried } = entry.activity;
  if (carried && carried.old.resourceVersion !== live.resourceVersion) return { step: { do: 'discard', job } };
  if (!carried || carried.stored === 'unsure')
    return { step: { do: 'carry', job, live, hasValues: carriesValues(target, live) } };
  return { step: { do: 'delete', job, live } };
}

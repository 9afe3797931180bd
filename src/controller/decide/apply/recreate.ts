import { beyond } from '../../../enforce/compare/baseline.ts';
import { type Difference, differences } from '../../../enforce/compare/compare.ts';
import { revocation } from '../../../enforce/prune/access.ts';
import { scopeOfDeletion } from '../../../enforce/prune/data.ts';
import { isNeverRecreated, mayRecreate } from '../../../enforce/prune/disposal.ts';
import { carriesValues, replacement } from '../../../enforce/requests/requests.ts';
import { isCausedByOld, withoutAllocations } from '../../../enforce/requests/side-by-side.ts';
import { redact } from '../../../enforce/secrets.ts';
import type { Live } from '../../../enforce/snapshot.ts';
import type { ApiError } from '../../../kube/errors.ts';
import { failed, type Outcome, QUEUED } from '../../model/outcome.ts';
import type { Claim, Entry } from '../../model/rows.ts';
import { secretsAround } from '../../model/secrets.ts';
import { isOwnSource } from '../depth.ts';
import { whileHeld } from '../prune/deleted.ts';
import { type Move, SETTLED, waitFor, waitOn } from '../step.ts';
import type { View } from '../view.ts';
import { blamed } from './drift.ts';
import type { DryRunInput } from './dry-runs.ts';

/** Nothing announces that a claim has lost its owner. */
const RECHECK_MS = 60_000;

const CATCHING_UP: Outcome = { ...QUEUED, message: 'not recreated while a watch is catching up' };

const IMMUTABLE =
  /immutable|cannot change roleRef|may not (?:be )?change|can ?not be (?:changed|modified)|updates to \w+ spec for fields other|pod updates may not|updates to \w+ are forbidden|cannot be (?:set once created|cleared once set)/i;

/** By what the refusal says, since a webhook or a policy may send it with any code. */
export function isImmutable({ message }: ApiError): boolean {
  // Names and values are quoted, and one such as "immutable-app" must not get its object replaced.
  return IMMUTABLE.test(message.replace(/"(?:[^"\\\n]|\\.)*"|(?<!\w)'[^'\n]*'/g, ''));
}

/** We have deleted it in order to recreate it, and a finalizer holds it. */
export function isBeingReplaced({ live, activity }: Entry): boolean {
  return live?.terminating === true && live.uid === activity.recreate?.old.uid;
}

/** Replaces an object whose immutable field must change: try the new one, store the old one, and only then delete. */
export function recreate(view: View, holder: Claim, { job, target, live }: DryRunInput, why?: string): Move {
  const { entry, findings } = view;
  if (isBeingReplaced(entry)) return whileHeld(job, live, 'waiting');
  // With the source gone, nothing would render its replacement.
  const isSource = entry.claims.some(({ pair }) => isOwnSource(entry, pair.config, pair.source));
  if (isSource || !mayRecreate(entry.kind.name, holder.policy, holder.desired, live)) {
    const advice = isNeverRecreated(entry.kind.name)
      ? 'this kind is never recreated, so exclude the path'
      : `${isSource ? 'a source is never recreated, so' : 'set recreate, or'} exclude the path`;
    const cause = redact(
      blamed(why ?? findings.refusal?.message ?? '', beyond(entry.baseline, differences(target, live))),
      secretsAround(entry),
    );
    return { outcome: failed('Immutable', `an immutable field must change; ${advice}: ${cause}`), step: SETTLED };
  }
  if (holder.pair.config.rendering.has(holder.pair)) return { step: waitOn(holder.pair) };

  if (!live.terminating && findings.replacement !== 'accepted') {
    const { content } = replacement(target, live);
    if (!findings.replacement)
      return { step: { do: 'dryRunCreate', job, content: withoutAllocations(entry.kind.name, content, live) } };
    if (!isCausedByOld(findings.replacement, job.resource.plural, content, live))
      return { step: { do: 'giveUp', error: findings.replacement } };
  }
  const loss = wouldTakeData(view, holder, live);
  if (loss) return loss;
  const { recreate: replaced } = entry.activity;
  if (replaced && replaced.old.resourceVersion !== live.resourceVersion) return { step: { do: 'forgetOld', job } };
  if (!replaced || replaced.phase === 'storing')
    return { step: { do: 'storeOld', job, live, hasValues: carriesValues(target, live) } };
  return serverAgrees(view, holder) ?? { step: { do: 'delete', job, live } };
}

/** As before a prune, the server is asked last of all, since a watch may have missed a suspension or a later edit. */
function serverAgrees({ findings }: View, { pair: { config, source } }: Claim): Move | undefined {
  if (findings.confirmedAt === false) return { outcome: CATCHING_UP, step: waitFor(1000) };
  if (findings.confirmedAt !== undefined) return undefined;
  const contenders = [{ config, sources: [source] }];
  return { step: { do: 'confirm', contenders, since: config.selectedAt, deletesData: false, needsSources: true } };
}

/** A recreate takes several steps, and starts again after each edit. Meanwhile a binding must not grant its old role. */
export function endFormerRole(
  { entry, policy, desired }: Claim,
  { job, live }: DryRunInput,
  found: readonly Difference[],
): Move | undefined {
  const isToBeReplaced =
    found.some(({ kind, path }) => kind === 'set' && path[0] === 'roleRef') &&
    mayRecreate(entry.kind.name, policy, desired, live);
  const operations = isToBeReplaced ? revocation(entry.kind.name, live, undefined) : [];
  return operations.length > 0 ? { step: { do: 'revoke', job, live, operations } } : undefined;
}

/** The garbage collector would delete the claims that the old object owns, and the replacement would start empty. */
function wouldTakeData({ entry, model, findings }: View, { policy }: Claim, live: Live): Move | undefined {
  const isAllowed = policy.deletionPolicy === 'Delete' || model.settings.pruneDefaults.deleteData;
  if (isAllowed || live.terminating || scopeOfDeletion(entry.kind.resource) !== 'dependents') return undefined;
  if (!findings.contents) return { step: { do: 'lookInside', scope: 'dependents', live, isEnough: () => true } };
  const {
    objects: [owned],
    unlisted,
  } = findings.contents;
  if (!owned && unlisted.length === 0) return undefined;
  const what = owned
    ? `would delete the ${owned.kind} ${owned.metadata.name}`
    : 'may delete claims, which cannot be listed';
  const message = `an immutable field must change, but recreating it ${what}; exclude the path, or set deletionPolicy: Delete`;
  return { outcome: failed('Immutable', message), step: waitFor(RECHECK_MS) };
}

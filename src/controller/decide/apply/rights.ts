import { beyond } from '../../../enforce/compare/baseline.ts';
import { type Difference, differences, fingerprint, isVisible } from '../../../enforce/compare/compare.ts';
import { digest } from '../../../enforce/records/digest.ts';
import { redact } from '../../../enforce/secrets.ts';
import type { Live } from '../../../enforce/snapshot.ts';
import { ApiError } from '../../../kube/errors.ts';
import { unknown } from '../../model/known.ts';
import type { Outcome } from '../../model/outcome.ts';
import type { Claim } from '../../model/rows.ts';
import { secretsAround } from '../../model/secrets.ts';
import { outcomeOfError } from '../errors.ts';
import { describeClaim } from '../standing.ts';
import { type Decision, decisionFor, eitherOf, isRest, type Step, waitFor } from '../step.ts';
import type { View } from '../view.ts';
import type { Holding } from './holder.ts';
import { share } from './sharing.ts';
import { targetOf } from './target.ts';

// A shared object is written in one request, as its holder. So a sharer that acts as another account must first
// show, by a dry run as that account, that it could have made its part of the change itself.

/** Nothing announces that an account has been given a right. */
const RETRY_MS = 30_000;

type Write = (view: View, holding: Holding, claims: readonly Claim[]) => Decision;

/** Decides by `write`, among those of the claims whose part may go into the request. */
export function withinRights(view: View, holding: Holding, claims: readonly Claim[], write: Write): Decision {
  const guests = claims.filter((claim) => userOf(claim) !== undefined && userOf(claim) !== userOf(holding.holder));
  if (guests.length === 0) return write(view, holding, claims);
  const hosts = claims.filter((claim) => !guests.includes(claim));
  const { live } = view.entry;
  if (!live) {
    // A dry run needs the object. Until it exists, the guests stand where its holder does.
    const { step, outcomes } = write(view, holding, hosts);
    const outcome = outcomes.find(([subject]) => subject === holding.holder)?.[1];
    return { step, subjects: claims, outcomes: [...outcomes, ...decisionFor(guests, { step, outcome }).outcomes] };
  }

  const refused = new Map<Claim, Outcome>();
  const anyway = new Set(changesFor(view, holding, hosts, live).map(fingerprint));
  for (const guest of guests) {
    const part = changesFor(view, holding, [...hosts, guest], live).filter((each) => !anyway.has(fingerprint(each)));
    const answer = part.length > 0 ? tryAs(view, holding, guest, { live, found: part }) : undefined;
    if (answer && 'do' in answer) return decisionFor([guest], { step: answer });
    if (answer) refused.set(guest, answer);
  }
  // The last write may have left a guest out.
  const { justWritten: _, ...findings } = view.findings;
  const afresh = { ...view, findings };
  if (refused.size === 0) return write(afresh, holding, claims);
  // What a refused guest wrote earlier stays.
  const unsure = holding.unsure ?? unknown('failing', 'a config that shares it lacks a right');
  const entitled = claims.filter((claim) => !refused.has(claim));
  const { step, subjects, outcomes } = write(afresh, { ...holding, unsure }, entitled);
  return {
    step: isRest(step) ? eitherOf(step, waitFor(RETRY_MS)) : step,
    subjects,
    outcomes: [...outcomes, ...refused],
  };
}

/** The dry run, or else the server's refusal of it, if any. */
function tryAs(
  { entry, findings }: View,
  holding: Holding,
  guest: Claim,
  { live, found }: { readonly live: Live; readonly found: readonly Difference[] },
): Step | Outcome | undefined {
  const key = digest(userOf(guest) + found.map(fingerprint).join());
  const answer = findings.dryRuns?.get(key);
  if (!answer) {
    const { manager } = targetOf(entry, holding, holding.holder);
    const job = { entry, resource: holding.holder.resource, config: guest.pair.config, manager };
    return { do: 'dryRunUpdate', job, live, found, key };
  }
  if (!(answer instanceof ApiError)) return undefined;
  const outcome = outcomeOfError(answer);
  return { ...outcome, message: redact(outcome.message, secretsAround(entry)) };
}

function userOf({ pair }: Claim): string | undefined {
  return pair.plan.user;
}

function changesFor({ entry }: View, holding: Holding, claims: readonly Claim[], live: Live): Difference[] {
  const target = targetOf(entry, holding, share(holding.holder, claims, describeClaim));
  return beyond(entry.baseline, differences(target, live)).filter(isVisible);
}

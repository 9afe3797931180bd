import { namespaceTopic } from '../../../model/known.ts';
import { failed, QUEUED } from '../../../model/outcome.ts';
import { isPatchEntry } from '../../../model/patches.ts';
import type { Claim, Pair } from '../../../model/rows.ts';
import { writes } from '../../../model/rows.ts';
import { isSynced } from '../../../model/sources.ts';
import { isTaken, takesSubjectOut } from '../../apply/adoption.ts';
import { failingTemplates, reaches } from '../../claimants.ts';
import type { Move } from '../../step.ts';
import { waitOn } from '../../step.ts';
import type { View } from '../../view.ts';

const NAMES_THE_KIND = /(?<![.\w])(Namespace|Project)/;

/** With `adopt: false` on a Namespace that is someone else's, nothing that the source renders goes into it. */
export function namespaceIsNotTaken(view: View, claim: Claim): Move | undefined {
  const { entry, model } = view;
  const name = isPatchEntry(entry) && entry.kind.type === 'Namespace' ? entry.name : entry.namespace;
  if (!name || !writes(claim) || narrowsOwnBinding(claim)) return undefined;
  for (const { plan, revisions, sources, pairs } of model.configs.all) {
    const { namespaceMakers } = (revisions && pairs.get(claim.pair.source)?.plan) ?? plan;
    const isConcerned = namespaceMakers.length > 0 && sources.type === claim.pair.config.sources.type;
    const pair = isConcerned ? pairs.get(claim.pair.source) : undefined;
    const objection = pair && objectionFrom(view, pair, name);
    if (objection) return objection;
  }
  return undefined;
}

/** A Namespace that has lost its markers counts as someone else's, and the access that we gave in it must still end. */
function narrowsOwnBinding(claim: Claim): boolean {
  const { entry, pair } = claim;
  if (!takesSubjectOut(claim)) return false;
  return entry.record?.config === pair.config.key && entry.record.source === pair.source;
}

function objectionFrom({ entry, model }: View, pair: Pair, name: string): Move | undefined {
  const namespace = model.kinds.namespaceEntry(name);
  const claim = namespace?.claims.find((each) => each.pair === pair && !each.policy.adopt && writes(each));
  const step = waitOn(pair, namespaceTopic(name), ...(claim ? [claim] : []));
  if (claim && isTaken(model, claim)) {
    const message = `the Namespace ${name} is someone else's, and its template sets adopt: false, so nothing is written in it`;
    return { outcome: failed('Conflict', message), step };
  }
  // An object that is already ours passed this gate when it was made, and its repair must not wait.
  if (entry.ownership || (claim && namespace?.ownership)) return undefined;
  // The next gate waits for a Namespace that is known to be missing, and says so.
  if (isSynced(model.sources.namespaces) && !model.sources.namespaceOf(name) && !entry.live) return undefined;
  const waiting = {
    state: 'waiting',
    reason: 'Pending',
    message: `it is not known yet whose the Namespace ${name} is`,
  } as const;
  if (claim) return { outcome: claim.outcome.state === 'queued' ? QUEUED : waiting, step };

  const place = { kind: 'Namespace', namespace: '', name };
  const makers = pair.plan.namespaceMakers.filter((template) => reaches(template, place, pair.source));
  if (makers.length > 0 && pair.config.rendering.has(pair)) return { outcome: QUEUED, step };
  // What a template may render is a guess when it cannot be read, and a guess must not hold a whole namespace up for good.
  const { definitions = '' } = pair.plan.spec;
  const failing = failingTemplates(pair).filter(({ policy }) => NAMES_THE_KIND.test(definitions + policy.text));
  return failing.some((template) => makers.includes(template)) ? { outcome: waiting, step } : undefined;
}

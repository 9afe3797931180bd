import { patches } from '../../../../enforce/policy.ts';
import { isOurCreation, managerFor } from '../../../../enforce/records/record.ts';
import { contentOf, type Live } from '../../../../enforce/snapshot.ts';
import type { Outcome } from '../../../model/outcome.ts';
import { type Claim, writes } from '../../../model/rows.ts';
import { isOwnSource } from '../../depth.ts';
import { orphanMarkOn } from '../../prune/orphan-mark.ts';
import { jobFor, type Move, readFor, SETTLED } from '../../step.ts';
import type { View } from '../../view.ts';

const LEFT_ALONE: Move = {
  outcome: {
    state: 'skipped',
    reason: 'Original',
    message: 'the template looks this object up and did not make it, so it is left alone',
  } satisfies Outcome,
  step: SETTLED,
};

/** A template that looks up an object which it did not make never writes that object, as when it copies it. */
export function isNotItsOwnOriginal(view: View, claim: Claim): Move | undefined {
  const { entry, findings } = view;
  const { selfLookup, pair } = claim;
  if (!selfLookup || !writes(claim) || patches(claim) || isOwnSource(entry, pair.config, pair.source)) return undefined;
  if (hasOtherMaker(claim)) return LEFT_ALONE;
  const { live, ownership } = entry;
  if (live ? !isForeign(view, claim, live) : !selfLookup.foundForeign && !isEmptyCopy(claim)) return undefined;
  // No watch shows an object that lacks our label.
  if (!findings.justRead) return { step: readFor(claim) };
  if (!live || !ownership || entry.claims.some((other) => writes(other) && !other.selfLookup)) return LEFT_ALONE;
  // It was adopted before the template looked it up, and must not be pruned later.
  return { step: { do: 'release', job: jobFor(claim, managerFor(true)), live, action: { kind: 'released' } } };
}

function hasOtherMaker({ entry }: Claim): boolean {
  const { record } = entry;
  return entry.claims.some(
    (other) =>
      writes(other) &&
      !other.selfLookup &&
      (!record || (record.config === other.pair.config.key && record.source === other.pair.source)),
  );
}

/** An Orphan of ours counts as adopted when it is rendered again. */
function isForeign({ entry, model }: View, { pair }: Claim, live: Live): boolean {
  const { ownership, identity } = entry;
  if (ownership?.uid === live.uid) return ownership.adopted && entry.record?.policy !== 'Orphan';
  const mark = orphanMarkOn(model, identity, contentOf(live).metadata.annotations);
  return mark?.config !== pair.config.key && !isOurCreation(live, identity, pair.config.takenOver);
}

/** The original has gone, and all that would be made in its place is an object without its content. */
function isEmptyCopy({ entry, unresolved = [] }: Claim): boolean {
  return unresolved.some(
    ({ path, query }) =>
      path.length === 1 &&
      query.kind === entry.kind.resource.kind &&
      query.namespace === entry.namespace &&
      query.name === entry.name,
  );
}

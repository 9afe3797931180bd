import { patches } from '../../../enforce/policy.ts';
import { onlyDropsSubjects } from '../../../enforce/prune/access.ts';
import { isOurCreation, recordOf } from '../../../enforce/records/record.ts';
import { contentOf } from '../../../enforce/snapshot.ts';
import type { ModelView } from '../../model/model.ts';
import type { Claim } from '../../model/rows.ts';
import { orphanMarkOn } from '../prune/orphan-mark.ts';

/** Whether someone else's object stands where a template with `adopt: false` wants its own. */
export function isTaken(model: ModelView, { entry, policy, pair }: Claim): boolean {
  const { live, ownership, identity } = entry;
  if (policy.adopt || !live) return false;
  const made =
    ownership?.uid === live.uid
      ? recordOf(ownership)
      : orphanMarkOn(model, identity, contentOf(live).metadata.annotations);
  if (!made) return !isOurCreation(live, identity, pair.config.takenOver);
  // Two tenants' names can lead to one Namespace. It is the first one's, also under a config of another name.
  return entry.isNamespace && !(made.source === pair.source && made.config.startsWith(`${pair.config.kind}/`));
}

/** A binding that is otherwise left alone loses a subject at once, unless that write would also let someone in. */
export function takesSubjectOut(claim: Claim): boolean {
  const { entry, desired } = claim;
  return entry.live !== undefined && !patches(claim) && onlyDropsSubjects(entry.kind.type, desired, entry.live);
}

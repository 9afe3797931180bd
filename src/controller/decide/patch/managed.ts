import { mayBePatched } from '../../../enforce/patch/record.ts';
import { spare } from '../../../enforce/patch/sparing.ts';
import { contentOf } from '../../../enforce/snapshot.ts';
import { known, type Maybe, unknown } from '../../model/known.ts';
import { enforces, type Wanting } from '../apply/sharing.ts';
import type { View } from '../view.ts';
import { patchesOn } from './neighbours.ts';

/** What a template wants of a managed object, with room left for the patches on it. */
export function besidePatches(view: View, wanting: Wanting): Maybe<Wanting> {
  const { live } = view.entry;
  if (!live || !mayBePatched(live) || !enforces(wanting)) return known(wanting);
  // Our watch can show a withdrawal before its answer does. Sparing the withdrawn items would put them back.
  const sending = view.model.kinds
    .otherPatchesOf(view.entry)
    .find(({ activity }) => activity.write?.phase === 'sending');
  if (sending) return unknown('pending', 'a patch on it is under way', sending);
  const records = patchesOn(view, live);
  if (!records.known) return records;
  const { policy } = wanting;
  const content = contentOf(wanting.desired);
  const rules = spare(content, live, records.value, policy.mode === 'Exact');
  const { metadata, ...body } = content;
  return known({
    desired: { body: JSON.stringify(body), metadata: JSON.stringify(metadata) },
    policy: { ...policy, rules: policy.rules.with(rules) },
  });
}

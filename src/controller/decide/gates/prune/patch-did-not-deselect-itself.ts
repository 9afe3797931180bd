import type { KubeObject } from '../../../../api/object.ts';
import { withoutOwnPatch } from '../../../../enforce/patch/undo.ts';
import { objectOf } from '../../../../enforce/requests/requests.ts';
import { sourceKey } from '../../../../select/source.ts';
import { namespaceTopic } from '../../../model/known.ts';
import { planFor } from '../../../model/revisions.ts';
import type { Candidate } from '../../prune/candidate.ts';
import { hold } from '../../prune/candidate.ts';
import type { Move } from '../../step.ts';
import { waitOn } from '../../step.ts';

/**
 * Holds a patch whose own labels have deselected its source. The server filters an ObjectConfig's sources by their
 * patched labels, so withdrawing the patch would select the source again, without end.
 */
export function patchDidNotDeselectItself({
  entry,
  model,
  config,
  live,
  record,
  disposal,
}: Candidate): Move | undefined {
  const { life, sources } = config;
  const plan = planFor(config, record.source);
  const isOwnSource = disposal === 'withdraw' && entry.kind.type === sources.type && sourceKey(entry) === record.source;
  if (life !== 'active' || !isOwnSource || sources.collections[0].objects.has(record.source)) return undefined;
  const selects = (object: KubeObject): boolean => plan.selects(object, () => [], model.sources.namespaceOf);
  const patched = objectOf(entry.refAs(), live);
  if (selects(patched) || !selects(withoutOwnPatch(patched, config))) return undefined;
  const why = 'the patch sets a label that takes its source out of labelSelector; spell that key out in the template';
  return hold('kept', why, waitOn(namespaceTopic(entry.namespace)));
}

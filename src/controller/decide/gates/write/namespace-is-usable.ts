import { namespaceTopic } from '../../../model/known.ts';
import type { Outcome } from '../../../model/outcome.ts';
import { failed, NAMESPACE_TERMINATING, QUEUED } from '../../../model/outcome.ts';
import type { Claim } from '../../../model/rows.ts';
import { writes } from '../../../model/rows.ts';
import { isOwnSource } from '../../depth.ts';
import { isAccessEntry } from '../../standing.ts';
import type { Move } from '../../step.ts';
import { readFor, waitOn } from '../../step.ts';
import type { View } from '../../view.ts';

/** Nothing is made in a namespace that is missing or terminating, and only access is still updated there. */
export function namespaceIsUsable({ entry, model }: View, claim: Claim): Move | undefined {
  const name = entry.isNamespace ? entry.name : entry.namespace;
  if (!name) return undefined;
  const { namespaces } = model.sources;
  const [{ watch, objects }] = namespaces.collections;
  if (!watch.synced) return watch.error ? undefined : { outcome: QUEUED, step: waitOn(namespaces) };

  const namespace = objects.get(name);
  // A finalizer can keep access for good, and the server still takes updates. So what it grants is kept up to date.
  if (namespace?.metadata.deletionTimestamp && entry.ownership && isAccessEntry(entry)) {
    if (entry.knowledge !== 'known') return { step: readFor(claim) };
    if (entry.live) return undefined;
  }
  if (namespace?.metadata.deletionTimestamp || (entry.isNamespace && entry.live?.terminating))
    return { outcome: whileTerminating(claim), step: waitOn(namespaceTopic(name)) };
  if (namespace || entry.isNamespace || entry.live || !writes(claim)) return undefined;
  const missing = failed('NamespaceMissing', `the namespace ${name} does not exist`);
  const isComing = model.kinds.namespaceEntry(name)?.claims.some(writes);
  return { outcome: isComing ? { ...missing, state: 'waiting' } : missing, step: waitOn(namespaceTopic(name)) };
}

function whileTerminating(claim: Claim): Outcome {
  const { entry, pair } = claim;
  const willBeRemade = entry.isNamespace && writes(claim) && !isOwnSource(entry, pair.config, pair.source);
  return willBeRemade ? { ...NAMESPACE_TERMINATING, state: 'waiting' } : NAMESPACE_TERMINATING;
}

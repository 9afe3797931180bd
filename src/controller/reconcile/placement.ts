import type { KubeObject } from '../../api/object.ts';
import type { Policy } from '../../enforce/policy.ts';
import { missingValueInName, refusalOf } from '../../enforce/refusals.ts';
import type { Snapshots } from '../../enforce/snapshot.ts';
import { isPathSegment, type Resource } from '../../kube/resource.ts';
import { isWatched, type Scope } from '../../select/scope.ts';
import { explain } from '../report/explain.ts';
import type { Wish } from '../state/ledger.ts';
import { failed, type Outcome } from '../state/outcome.ts';
import type { Unplaced } from '../state/pair.ts';

export type Placement =
  | { readonly kind: 'wish'; readonly wish: Wish }
  | { readonly kind: 'unplaced'; readonly unplaced: Unplaced }
  | { readonly kind: 'error'; readonly message: string };

/** Decides whether a rendered object may become a claim. `resource` is the error if its kind could not be found. */
export function place(
  rendered: KubeObject,
  resource: Resource | Error,
  policy: Policy,
  scope: Scope,
  snapshots: Snapshots,
): Placement {
  const { name, namespace: given = '' } = rendered.metadata;
  const namespace = resource instanceof Error || resource.namespaced ? given : '';
  const object =
    namespace === given ? rendered : { ...rendered, metadata: { ...rendered.metadata, namespace: undefined } };
  const unplaced = (outcome: Outcome): Placement => ({
    kind: 'unplaced',
    unplaced: { type: { apiVersion: object.apiVersion, kind: object.kind }, namespace, name, outcome },
  });

  const refusal = refusalOf(object, policy.text, scope) ?? missingValueInName(object);
  if (refusal) return unplaced(failed('Refused', refusal));
  if (resource instanceof Error) return unplaced(explain(resource, 'DiscoveryFailed'));
  if (resource.namespaced && !namespace) {
    return {
      kind: 'error',
      message: `${object.kind} "${name}" needs metadata.namespace, since its kind is namespaced`,
    };
  }
  if (!isPathSegment(name) || (namespace && !isPathSegment(namespace))) {
    return unplaced(failed('Invalid', 'a name or namespace cannot be "." or "..", or hold a slash'));
  }
  if (namespace && !isWatched(scope, namespace)) {
    return unplaced(failed('OutOfScope', `the namespace ${namespace} is not in WATCH_NAMESPACE`));
  }
  return { kind: 'wish', wish: { policy, resource, namespace, name, desired: snapshots.desired(object) } };
}

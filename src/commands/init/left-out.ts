import { MANAGED_LABEL, UPSTREAM_FIELD_MANAGER } from '../../api/markers.ts';
import { groupKind, type KubeObject } from '../../api/object.ts';
import { isInEveryNamespace } from '../../enforce/prune/data.ts';

/** A field manager's name is all that shows that a controller made an object which it does not own. */
const CONTROLLER = /controller|operator|^(kube-apiserver|olm|catalog)$/i;
/** These write what people have declared. */
const DEPLOYER = /argocd|kustomize|helm|flux|fleet/i;
/** Each is of use only to the cluster, or to a tool, in the namespace where it is. */
const BOOKKEEPING_SECRETS: readonly unknown[] = ['kubernetes.io/service-account-token', 'helm.sh/release.v1'];

/** Why an object is no part of what someone gave its namespace. Undefined if it is. */
export function whyLeftOut(object: KubeObject): string | undefined {
  const { labels, ownerReferences: [owner] = [], deletionTimestamp } = object.metadata;
  if (isInEveryNamespace(object) || object.kind === 'Event') return 'the cluster makes it';
  if (groupKind(object) === 'Secret' && BOOKKEEPING_SECRETS.includes(object.type)) return `it is a ${object.type}`;
  if (labels?.[MANAGED_LABEL] === 'true') return 'a config manages it already';
  if (owner) return `it belongs to ${owner.kind} ${owner.name}`;
  if (deletionTimestamp) return 'it is being deleted';
  const controller = soleControllerOf(object);
  return controller && `${controller} made it`;
}

function soleControllerOf({ metadata: { managedFields = [] } }: KubeObject): string | undefined {
  const writers = managedFields.flatMap(({ manager = '', subresource }) => (subresource ? [] : manager));
  const isController = (name: string): boolean =>
    name === UPSTREAM_FIELD_MANAGER || (CONTROLLER.test(name) && !DEPLOYER.test(name));
  return writers.every(isController) ? writers[0] : undefined;
}

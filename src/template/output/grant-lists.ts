import type { JsonObject } from '../../api/object.ts';
import type { ManifestPath } from './manifest-error.ts';

const RBAC = /^(rbac\.authorization\.k8s|authorization\.openshift)\.io\//;

/** Whether this is the list that says whom a binding lets in, or what a Role allows. The cluster fills an aggregate's. */
export function isGrantList({ apiVersion, kind, aggregationRule }: JsonObject, path: ManifestPath): boolean {
  if (path.length !== 1 || !RBAC.test(String(apiVersion))) return false;
  return String(kind).endsWith('Binding') ? path[0] === 'subjects' : path[0] === 'rules' && !aggregationRule;
}

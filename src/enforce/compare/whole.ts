import { isObject, type Json, type JsonObject, sameJson } from '../../api/object.ts';
import type { Path } from './paths.ts';

/**
 * Whether a field that the template does not declare would void the object, and so goes in every mode. One added rule
 * opens a NetworkPolicy, and one added scope takes every Pod out of a quota.
 */
export function voidsObject(identity: string, path: Path, found: Json, desired: JsonObject): boolean {
  if (path[0] !== 'spec') return false;
  if (identity.startsWith('ResourceQuota/')) return path[1] === 'scopes' || path[1] === 'scopeSelector';
  return identity.startsWith('NetworkPolicy.networking.k8s.io/') && !isPolicyDefault(path, found, desired);
}

/** Knowing these spares a dry run for each policy, which an audit may have no right to make. */
function isPolicyDefault(path: Path, found: Json, { spec }: JsonObject): boolean {
  if (path.length !== 2) return false;
  if (path[1] === 'podSelector') return sameJson(found, {});
  const hasEgress = isObject(spec) && Array.isArray(spec.egress) && spec.egress.length > 0;
  return path[1] === 'policyTypes' && sameJson(found, hasEgress ? ['Ingress', 'Egress'] : ['Ingress']);
}

import { isObject, type Json, type JsonObject, own, sameJson } from '../../api/object.ts';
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

/** What the cluster fills in some time after an object is made, and never lets go of. Even mode Exact leaves it. */
const ASSIGNED: Readonly<Record<string, readonly string[]>> = {
  Pod: ['nodeName', 'ephemeralContainers'],
  PersistentVolumeClaim: ['volumeName', 'storageClassName'],
  PersistentVolume: ['claimRef'],
};

export function isAssignedLater(identity: string, path: Path): boolean {
  if (path[0] !== 'spec') return false;
  return own(ASSIGNED, identity.slice(0, identity.indexOf('/')))?.includes(String(path[1])) ?? false;
}

/** The server keeps a Service headless when a write leaves that out, and who owns the field is then forgotten. */
export function makesHeadless(path: Path, found: Json | undefined): boolean {
  return found === 'None' && path.length === 2 && path[0] === 'spec' && path[1] === 'clusterIP';
}

/** Knowing these spares a dry run for each policy, which an audit may have no right to make. */
function isPolicyDefault(path: Path, found: Json, { spec }: JsonObject): boolean {
  if (path.length !== 2) return false;
  if (path[1] === 'podSelector') return sameJson(found, {});
  const hasEgress = isObject(spec) && Array.isArray(spec.egress) && spec.egress.length > 0;
  return path[1] === 'policyTypes' && sameJson(found, hasEgress ? ['Ingress', 'Egress'] : ['Ingress']);
}

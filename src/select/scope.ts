import { parseBoolean } from '../api/boolean.ts';
import { InputError } from '../api/errors.ts';

/** Where the operator may act. */
export interface Scope {
  readonly allowSystemNamespaces: boolean;
  /** Empty for all namespaces. */
  readonly namespaces: readonly string[];
}

export function scopeFromEnvironment(env: NodeJS.ProcessEnv): Scope {
  const allowSystemNamespaces = parseBoolean('ALLOW_SYSTEM_NAMESPACES', env.ALLOW_SYSTEM_NAMESPACES?.trim() || 'false');
  const namespaces = [...new Set((env.WATCH_NAMESPACE ?? '').split(',').map((name) => name.trim()))].filter(Boolean);
  const invalid = namespaces.find((name) => !/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(name));
  if (invalid !== undefined) throw new InputError(`WATCH_NAMESPACE: "${invalid}" is not a namespace name`);
  return { allowSystemNamespaces, namespaces };
}

export function isWatched(scope: Scope, namespace: string): boolean {
  return scope.namespaces.length === 0 || scope.namespaces.includes(namespace);
}

export function isProtected(scope: Scope, namespace: string): boolean {
  return !scope.allowSystemNamespaces && /^(default$|kube-|openshift-)/.test(namespace);
}

import { parseBoolean } from '../api/boolean.ts';
import { InputError } from '../api/errors.ts';

export const DEFAULT_OPERATOR_NAMESPACE = 'namespace-configuration-operator';
export const SYSTEM_NAMESPACES = /^(default$|kube-|openshift-)/;
const NAMESPACE = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;

/** Where the operator may act. */
export interface Scope {
  readonly allowSystemNamespaces: boolean;
  /** Empty for all namespaces. */
  readonly namespaces: readonly string[];
  /** Where the operator runs and keeps its key, unless that is the usual namespace. */
  readonly operatorNamespace?: string | undefined;
}

export function scopeFromEnvironment(env: NodeJS.ProcessEnv, operatorNamespace?: string): Scope {
  const allowSystemNamespaces = parseBoolean('ALLOW_SYSTEM_NAMESPACES', env.ALLOW_SYSTEM_NAMESPACES?.trim() || 'false');
  const namespaces = [...new Set((env.WATCH_NAMESPACE ?? '').split(',').map((name) => name.trim()))].filter(Boolean);
  const invalid = namespaces.find((name) => !NAMESPACE.test(name));
  if (invalid !== undefined) throw new InputError(`WATCH_NAMESPACE: "${invalid}" is not a namespace name`);
  if (operatorNamespace !== undefined && !NAMESPACE.test(operatorNamespace))
    throw new InputError(`--operator-namespace: "${operatorNamespace}" is not a namespace name`);
  return { allowSystemNamespaces, namespaces, operatorNamespace };
}

export function isWatched(scope: Scope, namespace: string): boolean {
  return scope.namespaces.length === 0 || scope.namespaces.includes(namespace);
}

export function isProtected(scope: Scope, namespace: string): boolean {
  return !scope.allowSystemNamespaces && SYSTEM_NAMESPACES.test(namespace);
}

export interface Guards {
  /** Whether only a template's own text may put an object into this namespace. */
  readonly isGuarded: (namespace: string) => boolean;
  /** The same holds for finding a Secret in this one. */
  readonly privateNamespace: string | undefined;
}

/** Where a source's text, and that of its lookups, may not lead. `home` is the namespace that the source is or is in. */
export function guardsFor(scope: Scope, home: string | undefined): Guards {
  const { operatorNamespace = DEFAULT_OPERATOR_NAMESPACE } = scope;
  return {
    isGuarded: (namespace) => namespace !== home && (namespace === operatorNamespace || isProtected(scope, namespace)),
    privateNamespace: home === operatorNamespace ? undefined : operatorNamespace,
  };
}

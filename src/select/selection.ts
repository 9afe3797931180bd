import { groupKind, isObject, type KubeObject, type StringMap } from '../api/object.ts';
import type { Config } from '../api/spec.ts';
import { checkNamePatterns, failingNameClause } from './names.ts';
import { isProtected, isWatched, type Scope } from './scope.ts';
import { compileSelector } from './selector.ts';
import { homeOf, sourceTypeOf } from './source.ts';

/** Gives the Identities of the User with this UID. */
export type IdentitiesOf = (userUid: string) => Iterable<KubeObject>;

/** Gives the Namespace of this name. */
export type NamespaceOf = (name: string) => KubeObject | undefined;

export type Selection = (source: KubeObject, identitiesOf: IdentitiesOf, namespaceOf: NamespaceOf) => boolean;

/** Throws a ConfigError on an invalid selector. */
export function compileSelection(config: Config, scope: Scope): Selection {
  const { kind, spec = {} } = config;
  const type = groupKind(sourceTypeOf(config));
  const labels = compileSelector('labelSelector', spec.labelSelector);
  const annotations = compileSelector('annotationSelector', spec.annotationSelector);
  const namespaceLabels = compileSelector('namespaceSelector', spec.namespaceSelector);
  const extra = compileSelector('identityExtraFieldSelector', spec.identityExtraFieldSelector);
  checkNamePatterns(config);
  const qualifies = (identity: KubeObject): boolean =>
    (!spec.providerName || identity.providerName === spec.providerName) &&
    extra(isObject(identity.extra) ? (identity.extra as StringMap) : undefined);

  const selectsWithin = (home: string, namespaceOf: NamespaceOf): boolean => {
    if (!isWatched(scope, home) || isProtected(scope, home)) return false;
    if (!spec.namespaceSelector) return true;
    const namespace = namespaceOf(home);
    return namespace !== undefined && namespaceLabels(namespace.metadata.labels);
  };

  return ({ metadata }, identitiesOf, namespaceOf) => {
    if (!labels(metadata.labels) || !annotations(metadata.annotations)) return false;
    if (failingNameClause(spec.nameSelector, metadata.name)) return false;
    if (kind === 'UserConfig') return [...identitiesOf(metadata.uid ?? '')].some(qualifies);
    const home = homeOf(type, metadata);
    return home === undefined || selectsWithin(home, namespaceOf);
  };
}

export function hasNoSelector({ spec = {} }: Config): boolean {
  const { labelSelector, annotationSelector, nameSelector, namespaceSelector, identityExtraFieldSelector } = spec;
  const selectors = [labelSelector, annotationSelector, nameSelector, namespaceSelector, identityExtraFieldSelector];
  return !spec.providerName && !selectors.some(Boolean);
}

export function userUidOf(identity: KubeObject): string | undefined {
  return isObject(identity.user) && typeof identity.user.uid === 'string' ? identity.user.uid : undefined;
}

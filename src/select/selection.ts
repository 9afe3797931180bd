import { isObject, type KubeObject, type StringMap } from '../api/object.ts';
import type { Config } from '../api/spec.ts';
import { isProtected, isWatched, type Scope } from './scope.ts';
import { compileSelector } from './selector.ts';

/** Gives the Identities of the User with this UID. */
export type IdentitiesOf = (userUid: string) => Iterable<KubeObject>;

export type Selection = (source: KubeObject, identitiesOf: IdentitiesOf) => boolean;

/** Throws a ConfigError on an invalid selector. */
export function compileSelection({ kind, spec = {} }: Config, scope: Scope): Selection {
  const labels = compileSelector('labelSelector', spec.labelSelector);
  const annotations = compileSelector('annotationSelector', spec.annotationSelector);
  const extra = compileSelector('identityExtraFieldSelector', spec.identityExtraFieldSelector);
  const qualifies = (identity: KubeObject): boolean =>
    (!spec.providerName || identity.providerName === spec.providerName) &&
    extra(isObject(identity.extra) ? (identity.extra as StringMap) : undefined);

  return ({ metadata }, identitiesOf) => {
    if (!labels(metadata.labels) || !annotations(metadata.annotations)) return false;
    if (kind === 'NamespaceConfig') return isWatched(scope, metadata.name) && !isProtected(scope, metadata.name);
    return kind === 'GroupConfig' || [...identitiesOf(metadata.uid ?? '')].some(qualifies);
  };
}

export function hasNoSelector({ spec = {} }: Config): boolean {
  return !(spec.labelSelector || spec.annotationSelector || spec.identityExtraFieldSelector || spec.providerName);
}

export function userUidOf(identity: KubeObject): string | undefined {
  return isObject(identity.user) && typeof identity.user.uid === 'string' ? identity.user.uid : undefined;
}

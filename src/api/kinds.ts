export const API_GROUP = 'redhatcop.redhat.io';
export const API_VERSION = `${API_GROUP}/v1alpha1`;
export const USER_API_VERSION = 'user.openshift.io/v1';

export type ConfigKind = 'NamespaceConfig' | 'GroupConfig' | 'UserConfig' | 'ObjectConfig';
/** `Object` is whichever kind an ObjectConfig names. */
export type SourceKind = 'Namespace' | 'Group' | 'User' | 'Object';

export interface ConfigKindInfo {
  readonly plural: string;
  readonly finalizer: string;
  readonly source: SourceKind;
}

// The first three finalizers are upstream's, so that switching back works.
export const CONFIG_KINDS: Readonly<Record<ConfigKind, ConfigKindInfo>> = {
  NamespaceConfig: { plural: 'namespaceconfigs', finalizer: 'namespaceconfig-controller', source: 'Namespace' },
  GroupConfig: { plural: 'groupconfigs', finalizer: 'groupconfig-controller', source: 'Group' },
  UserConfig: { plural: 'userconfigs', finalizer: 'userconfig-controller', source: 'User' },
  ObjectConfig: {
    plural: 'objectconfigs',
    finalizer: `nco.${API_GROUP}/objectconfig`,
    source: 'Object',
  },
};

export const CONFIG_KIND_NAMES = Object.keys(CONFIG_KINDS) as readonly ConfigKind[];

export const LEGACY_FINALIZER = 'namespace-config-operator';

export function isConfigKind(kind: string): kind is ConfigKind {
  return Object.hasOwn(CONFIG_KINDS, kind);
}

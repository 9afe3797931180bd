import { ConfigError } from '../api/errors.ts';
import { CONFIG_KINDS, USER_API_VERSION } from '../api/kinds.ts';
import { groupKind, type TypeName } from '../api/object.ts';
import type { Config } from '../api/spec.ts';
import { isProject, storedType } from '../api/stored-type.ts';

export interface Named {
  readonly namespace?: string | undefined;
  readonly name: string;
}

const API_VERSION = /^([a-z0-9][-a-z0-9.]*\/)?[a-z0-9][-a-z0-9]*$/;
const KIND = /^[A-Za-z][-A-Za-z0-9]*$/;

/** What a config selects from. Throws a ConfigError when an ObjectConfig does not say. */
export function sourceTypeOf({ kind, spec }: Config): TypeName {
  const { source: fixed } = CONFIG_KINDS[kind];
  if (fixed !== 'Object') return { apiVersion: fixed === 'Namespace' ? 'v1' : USER_API_VERSION, kind: fixed };
  const source = spec?.source;
  if (!source) throw new ConfigError('spec.source is missing; give the apiVersion and kind to select');
  if (!API_VERSION.test(source.apiVersion))
    throw new ConfigError(`spec.source: "${source.apiVersion}" is not an apiVersion, such as v1 or apps/v1`);
  if (!KIND.test(source.kind)) throw new ConfigError(`spec.source: "${source.kind}" is not a kind, such as Secret`);
  // A list of Projects is empty for whoever lacks the right, and their watch misses one that stops matching its selector.
  return isProject(source) ? storedType(source) : source;
}

/** Throws a ConfigError if the config's selectors do not fit the kind, once that is known to have no namespace. */
export function checkClusterScoped(type: TypeName, selectsNamespaces: boolean): void {
  if (selectsNamespaces && groupKind(type) !== 'Namespace')
    throw new ConfigError(`spec.namespaceSelector cannot be used, since a ${type.kind} has no namespace`);
}

/** How records and the status name a source. A stored format: see docs/reference/markers.md. */
export function sourceKey({ namespace, name }: Named): string {
  return namespace ? [namespace, name].join('/') : name;
}

export function parseSourceKey(key: string): Named {
  const slash = key.indexOf('/');
  return slash < 0 ? { name: key } : { namespace: key.slice(0, slash), name: key.slice(slash + 1) };
}

/** The namespace that a source is in, or that it is. `type` is its group and kind. */
export function homeOf(type: string, { namespace, name }: Named): string | undefined {
  return type === 'Namespace' ? name : namespace || undefined;
}

/** The only namespace in which the config may keep objects for this source, if there is such a limit. */
export function confinementOf({ kind, spec }: Pick<Config, 'kind' | 'spec'>, { namespace }: Named): string | undefined {
  return kind === 'ObjectConfig' && !spec?.crossNamespace ? namespace || undefined : undefined;
}

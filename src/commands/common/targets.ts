import { InputError } from '../../api/errors.ts';
import { API_GROUP, CONFIG_KIND_NAMES, type ConfigKind, isConfigKind } from '../../api/kinds.ts';
import { groupOf } from '../../api/object.ts';
import type { Config } from '../../api/spec.ts';
import { storedType } from '../../api/stored-type.ts';
import { unlessNotFound } from '../../kube/errors.ts';
import { configResource, isPathSegment, type ObjectRef, type Resource } from '../../kube/resource.ts';
import { DNS_LABEL } from '../../manifests/schema/names.ts';
import { suggestion } from '../../manifests/schema/suggest.ts';
import type { Cluster } from './cluster.ts';

/** Reads `KIND/NAME`. The object need not exist. */
export async function resolveTarget(cluster: Cluster, text: string): Promise<ObjectRef> {
  const [kind, name] = split(text);
  if (!kind || !isPathSegment(name))
    throw new InputError(`a target is KIND/NAME, such as namespace/shop, not ${JSON.stringify(text)}`);
  const resource = await resolveStoredKind(cluster, kind);
  if (!resource.namespaced) return { resource, name };
  checkNamespace(cluster.namespace);
  return { resource, namespace: cluster.namespace, name };
}

export function checkNamespace(name: string): void {
  if (!DNS_LABEL.pattern.test(name)) throw new InputError(`${JSON.stringify(name)} cannot be the name of a namespace`);
}

/** Reads `NAME` or `KIND/NAME`, and gives the config as the cluster has it. */
export async function resolveConfig(cluster: Cluster, text: string): Promise<Config> {
  const [kind, name] = split(text);
  if (kind === '' || !isPathSegment(name))
    throw new InputError(`a config is NAME or KIND/NAME, such as namespaceconfig/quotas, not ${JSON.stringify(text)}`);
  const kinds = kind === undefined ? CONFIG_KIND_NAMES : [await resolveConfigKind(cluster, kind)];
  const answers = await Promise.allSettled(
    kinds.map((each) => cluster.client.get({ resource: configResource(each), name })),
  );
  const found = answers.flatMap((answer) => (answer.status === 'fulfilled' && answer.value) || []) as Config[];
  if (found.length > 1) {
    const choices = found.map((config) => `${config.kind.toLowerCase()}/${name}`).join(' or ');
    throw new InputError(`several configs are called ${name}; say ${choices}`);
  }
  if (found[0]) return found[0];
  // A kind whose CRD is not installed has no configs.
  for (const answer of answers) if (answer.status === 'rejected') unlessNotFound(answer.reason);
  throw new InputError(`there is no ${kind === undefined ? 'config' : kinds[0]} called ${name}`);
}

async function resolveConfigKind(cluster: Cluster, spelling: string): Promise<ConfigKind> {
  const { apiVersion, kind } = await resolveKind(cluster, spelling);
  if (groupOf(apiVersion) === API_GROUP && isConfigKind(kind)) return kind;
  throw new InputError(`${kind} is not a kind of config; those are ${CONFIG_KIND_NAMES.join(', ')}`);
}

/**
 * Resolves a kind to the one that it is stored as. So `project/shop` names the Namespace, which is what the operator
 * manages.
 */
export async function resolveStoredKind(cluster: Cluster, spelling: string): Promise<Resource> {
  const named = await resolveKind(cluster, spelling);
  const stored = storedType(named);
  return stored === named ? named : cluster.kinds.resolve(stored);
}

async function resolveKind({ kinds }: Cluster, spelling: string): Promise<Resource> {
  const resource = await kinds.find(spelling);
  if (resource) return resource;
  const { resources, undiscovered } = await kinds.all();
  const names = resources.flatMap((each) => each.names);
  const meant = suggestion(spelling.split('.')[0] ?? '', names);
  const doubt = undiscovered.length > 0 ? `, unless it is in ${undiscovered.join(' or ')}, which did not answer` : '';
  throw new InputError(`the cluster has no kind called ${spelling}${doubt}${meant ? `; did you mean ${meant}?` : ''}`);
}

function split(text: string): [kind: string | undefined, name: string] {
  const slash = text.indexOf('/');
  return slash < 0 ? [undefined, text] : [text.slice(0, slash), text.slice(slash + 1)];
}

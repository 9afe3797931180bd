import { CONFIG_KIND_NAMES } from '../api/kinds.ts';
import { groupKind, type TypeName } from '../api/object.ts';
import type { Config } from '../api/spec.ts';
import type { Client } from '../kube/client.ts';
import { Discovery } from '../kube/discovery.ts';
import { hasCode, unlessNotFound } from '../kube/errors.ts';
import { collectionPath, configResource, NAMESPACES, objectPath, type Resource } from '../kube/resource.ts';
import type { ApiRequest } from '../kube/sender.ts';
import { forEachConfig } from './observe/config-list.ts';
import { checkCrds, checkStore, InstallError } from './store/install.ts';
import { KeyStore } from './store/key.ts';
import { Store } from './store/store.ts';

export interface Home {
  /** Holds the store. */
  readonly namespace: string;
  readonly leaseNamespace: string;
  readonly leaseName: string;
}

const LEASES: Resource = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', plural: 'leases', namespaced: true };
/** The server checks a right before it looks for the object, so an object that does not exist will do. */
const ABSENT = 'nco-rights-check';
const DRY_RUN = { dryRun: 'All' };
const SILENCE_MS = 5000;

/**
 * Rejects unless this replica could lead. A standby must check this before it reports ready, because a rolling upgrade
 * then removes the replica that works. The check changes no config and no Lease.
 */
export async function checkCouldLead(client: Client, home: Home): Promise<void> {
  await checkCrds(client);
  await checkStore(client, home.namespace);
  // If the stored key cannot be read, the replica that works has the only copy.
  await new KeyStore(new Store(client, home.namespace)).read();
  await Promise.all([checkLease(client, home), checkConfigs(client), checkWatch(client, NAMESPACES)]);
}

/**
 * Rejects if this replica may not list a kind that a Ready config uses, and so would do worse than the leader. This
 * must not keep it from leading: when no other replica is left, the remaining configs still need one.
 */
export async function checkKindsInUse(client: Client, namespaces: readonly string[]): Promise<void> {
  const discovery = new Discovery(client);
  const mayList = async (type: TypeName): Promise<void> => {
    const resource = await discovery.resolveAnyVersion(type);
    for (const namespace of resource.namespaced && namespaces.length > 0 ? namespaces : [''])
      await client.list(resource, { namespace, firstOnly: true, metadataOnly: true }, () => {});
  };
  for (const type of await kindsInUse(client))
    await mayList(type).catch((error) => {
      // An API that is down or gone is so for the leader too.
      if (hasCode(error, 403)) throw error;
    });
}

async function kindsInUse(client: Client): Promise<Iterable<TypeName>> {
  const types = new Map<string, TypeName>();
  const note = ({ status: { conditions = [], managedKinds = [] } = {} }: Config): void => {
    if (conditions.some(({ type, status }) => type === 'Ready' && status === 'True'))
      for (const type of managedKinds) types.set(groupKind(type), type);
  };
  await forEachConfig(client, note);
  return types.values();
}

async function checkLease(client: Client, { leaseNamespace: namespace, leaseName: name }: Home): Promise<void> {
  const path = objectPath({ resource: LEASES, namespace, name });
  // No Lease has this version, so an update that is allowed ends in a conflict.
  const lease = { apiVersion: LEASES.apiVersion, kind: LEASES.kind, metadata: { name } };
  const outdated = { ...lease, metadata: { name, resourceVersion: '1' } };
  if (await succeeds(client, { verb: 'get', path }, 404))
    await succeeds(client, { verb: 'update', path, query: DRY_RUN, body: outdated }, 409);
  else
    await succeeds(
      client,
      { verb: 'create', path: collectionPath(LEASES, namespace), query: DRY_RUN, body: lease },
      409,
    );
}

async function checkConfigs(client: Client): Promise<void> {
  const isServed = async (resource: Resource): Promise<boolean> => {
    const patch = {
      verb: 'patch',
      query: DRY_RUN,
      headers: { 'Content-Type': 'application/json-patch+json' },
    } as const;
    const path = objectPath({ resource, name: ABSENT });
    if (!(await checkWatch(client, resource).then(() => true, unlessNotFound))) return false;
    await succeeds(client, { verb: 'get', path }, 404);
    for (const each of [path, `${path}/status`]) await succeeds(client, { ...patch, path: each, body: [] }, 404);
    return true;
  };
  const served = await Promise.all(CONFIG_KIND_NAMES.map((kind) => isServed(configResource(kind))));
  if (!served.includes(true))
    throw new InstallError('no CRD of a config is installed. Run kubectl apply --server-side -f crds/ in this release');
}

async function checkWatch(client: Client, resource: Resource): Promise<void> {
  const resourceVersion = await client.list(resource, { firstOnly: true, metadataOnly: true }, () => {});
  const stop = new AbortController();
  const request = { path: collectionPath(resource), silenceMs: SILENCE_MS, signal: stop.signal };
  await client.watch({ ...request, verb: 'watch', query: { watch: 'true', resourceVersion, timeoutSeconds: '1' } });
  stop.abort();
}

/** False if the server answers with this code. */
async function succeeds(client: Client, request: ApiRequest, code: number): Promise<boolean> {
  try {
    await client.json({ ...request, silenceMs: SILENCE_MS });
    return true;
  } catch (error) {
    if (hasCode(error, code)) return false;
    throw error;
  }
}

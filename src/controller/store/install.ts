import { crdFor } from '../../api/crd.ts';
import { CONFIG_KIND_NAMES } from '../../api/kinds.ts';
import { FIELD_MANAGER } from '../../api/markers.ts';
import { isObject, type Json, type JsonObject, type KubeObject } from '../../api/object.ts';
import type { Client } from '../../kube/client.ts';
import { hasCode, unlessNotFound } from '../../kube/errors.ts';
import { CRDS, NAMESPACES, objectPath } from '../../kube/resource.ts';
import { SECRETS } from './store.ts';

/** The install is not one that this release can run under. The message says what to do. */
export class InstallError extends Error {}

const DRY_RUN = { manager: FIELD_MANAGER, dryRun: true };
/** No Secret has this name. */
const PROBE = 'nco-rights-check';

/** Cached, since the CRDs are slow to build and are needed again for each term and each retry. */
let ownCrds: readonly KubeObject[] | undefined;

/** Rejects if an installed CRD would drop a field of ours. One that is absent has no configs to get wrong. */
export async function checkCrds(client: Client): Promise<void> {
  const check = async (ours: KubeObject): Promise<void> => {
    const { name } = ours.metadata;
    const installed = await client.get({ resource: CRDS, name });
    const lacking = installed && firstLacking(schemaOf(ours), schemaOf(installed), '');
    if (lacking)
      throw new InstallError(
        `the CRD ${name} is not this release's: it lacks ${lacking}. ` +
          'Run kubectl apply --server-side --force-conflicts -f crds/ in this release',
      );
  };
  ownCrds ??= CONFIG_KIND_NAMES.map((kind) => crdFor(kind));
  // Reports the first CRD in order that fails, not the first to answer, so that the message stays the same.
  const results = await Promise.allSettled(ownCrds.map(check));
  for (const result of results) if (result.status === 'rejected') throw result.reason;
}

function schemaOf({ spec }: KubeObject): Json | undefined {
  const [version] = (spec as { versions: { schema?: JsonObject }[] }).versions;
  return version?.schema?.openAPIV3Schema;
}

function firstLacking(ours: Json | undefined, theirs: Json | undefined, path: string): string | undefined {
  if (!isObject(ours)) return undefined;
  if (!isObject(theirs)) return path || 'a schema';
  if (theirs['x-kubernetes-preserve-unknown-fields'] && !theirs.properties) return undefined;
  const [values, allowed] = [ours.enum, theirs.enum];
  const value = Array.isArray(values) && Array.isArray(allowed) && values.find((each) => !allowed.includes(each));
  if (value) return `${path}: ${value}`;
  const fields = isObject(theirs.properties) ? theirs.properties : {};
  for (const [name, field] of Object.entries(isObject(ours.properties) ? ours.properties : {})) {
    const lacking = firstLacking(field, fields[name], `${path}.${name}`);
    if (lacking) return lacking;
  }
  return firstLacking(ours.items, theirs.items, `${path}[]`);
}

/** Rejects unless the operator may keep its store in this namespace, which it creates if need be. */
export async function checkStore(client: Client, namespace: string): Promise<void> {
  const ref = { resource: SECRETS, namespace, name: PROBE };
  const probe = { apiVersion: 'v1', kind: 'Secret', metadata: { namespace, name: PROBE } };
  await Promise.all([
    client.get(ref),
    client.update(ref, probe, DRY_RUN).catch(unlessNotFound),
    client.json({ verb: 'delete', path: objectPath(ref), query: { dryRun: 'All' } }).catch(unlessNotFound),
  ]).catch((error) => {
    if (!hasCode(error, 403)) throw error;
    throw new InstallError(
      `the operator needs the verbs get, list, create, update and delete on secrets in the namespace ${namespace}. ` +
        `Apply this release's Role: nco rbac --namespace ${namespace} -f CONFIGS prints it. ${error.message}`,
    );
  });
  await client.create(SECRETS, probe, DRY_RUN).catch(async (error) => {
    unlessNotFound(error);
    await createNamespace(client, namespace);
  });
}

async function createNamespace(client: Client, name: string): Promise<void> {
  const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name } };
  await client.create(NAMESPACES, namespace, { manager: FIELD_MANAGER }).catch((error) => {
    if (hasCode(error, 403))
      throw new InstallError(`the operator's namespace does not exist. Run kubectl create namespace ${name}`);
    if (!hasCode(error, 409)) throw error;
  });
}

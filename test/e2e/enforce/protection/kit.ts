import { createHash } from 'node:crypto';
import { ApiError, type Client } from '../../../support/client.ts';
import type { Cluster } from '../../../support/cluster.ts';
import { binding, type Manifest, manifest, namespace, role, serviceAccount } from '../../../support/manifests.ts';

export const PREFIX = 'nco.redhatcop.redhat.io/';
export const ADMISSION = 'admissionregistration.k8s.io/v1';

export function idOf(config: string): string {
  return createHash('sha256').update(`NamespaceConfig/${config}`).digest('hex').slice(0, 16);
}

export function policyOf(purpose: string, config: string): Manifest {
  return manifest(ADMISSION, 'ValidatingAdmissionPolicy', `nco-${purpose}-${idOf(config)}`);
}

export function bindingOf(purpose: string, config: string): Manifest {
  return { ...policyOf(purpose, config), kind: 'ValidatingAdmissionPolicyBinding' };
}

/** What a policy said to the request, or `allowed`. Any other failure is thrown. */
export async function verdictOn(request: Promise<unknown>): Promise<string> {
  try {
    await request;
    return 'allowed';
  } catch (error) {
    const isPolicy = error instanceof ApiError && error.code === 403 && error.message.includes('denied request');
    if (isPolicy) return error.message;
    throw error;
  }
}

export function pod(path: string): Manifest {
  return manifest('v1', 'Pod', path, { spec: { containers: [{ name: 'web', image: 'web:1' }] } });
}

export async function tryPod(client: Client, where: string): Promise<string> {
  return verdictOn(client.request('POST', `/api/v1/namespaces/${where}/pods?dryRun=All`, pod(`${where}/trial`)));
}

export async function tryDelete(client: Client, object: Manifest): Promise<string> {
  return verdictOn(client.request('DELETE', `${await client.pathOf(object)}?dryRun=All`));
}

/** In this namespace, alice has `admin` and bob has every verb on everything. */
export async function addTenants({ admin }: Cluster, name: string, labels?: Record<string, string>): Promise<Manifest> {
  const everything = role(`${name}/everything`, [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }]);
  const made = await admin.apply(namespace(name, labels));
  await admin.applyAll(
    serviceAccount(`${name}/default`),
    everything,
    binding(`${name}/alice`, 'admin', 'alice'),
    binding(`${name}/bob`, everything, 'bob'),
  );
  return made;
}
